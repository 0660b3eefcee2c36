"""Qwen2-VL, its successors and GLM-4V: the patches of all images or videos, in one sequence."""

import math
from typing import Any

import numpy as np

from .._call import Call, Pixels, empty, require, size_of

SETTINGS = ("patch_size", "merge_size", "temporal_patch_size")
# The frames have been sampled by then.
VIDEO_SETTINGS = (
    *SETTINGS,
    *("cap_pixels_per_frame", "max_video_tokens"),
    *("fps", "num_frames", "min_frames", "max_frames"),
)


def images(call: Call, given: list[Pixels]) -> dict[str, Any]:
    values, grids = _patches(call, [[image] for image in given])
    return {"pixel_values": values, "image_grid_thw": grids}


def videos(call: Call, clips: list[list[Pixels]]) -> dict[str, Any]:
    values, grids = _patches(call, clips)
    return {"pixel_values_videos": values, "video_grid_thw": grids}


def _patches(call: Call, clips: list[list[Pixels]]) -> tuple[Any, Any]:
    settings = call.settings
    patches = side, merge, frames = tuple(settings[key] for key in SETTINGS)
    sizes = [size_of(clip[0]) for clip in clips]
    if settings["do_resize"]:
        limits = {
            key: settings.get(key)
            for key in ("size", "resample", "cap_pixels_per_frame", "max_video_tokens")
        }
        limits.update(factor=side * merge, temporal_factor=frames)
        shapes = [(1, len(clip), 3, *size) for clip, size in zip(clips, sizes, strict=True)]
        sizes = [call.size_from("resize", shape, **limits) for shape in shapes]
    require(not any(n % (side * merge) for size in sizes for n in size), "whole blocks of patches")
    grids = [
        (math.ceil(len(clip) / frames), height // side, width // side)
        for clip, (height, width) in zip(clips, sizes, strict=True)
    ]
    values, place = empty(sum(map(math.prod, grids)), 3 * frames * side * side), 0
    for clip, size, grid in zip(clips, sizes, grids, strict=True):
        call.write_patches(clip, size, patches, values, place)
        place += math.prod(grid)
    return call.array(values), call.array(np.array(grids, np.int64))
