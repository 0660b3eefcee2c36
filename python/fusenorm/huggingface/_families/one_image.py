"""The processors that make one image of each: those of `from_huggingface`, and Pixtral's."""

import sys
from typing import Any

import numpy as np

from .._call import Call, Pixels, require, resize, size_of
from .._settings import both_sides

SETTINGS = ("do_center_crop", "crop_pct", "do_reduce_labels")
DETECTOR_SETTINGS = ("do_pad", "pad_size", "format", "do_convert_annotations")
PIXTRAL_SETTINGS = ("do_pad", "patch_size")


def plain(kind: str, call: Call, images: list[Pixels], *labels: Any) -> dict[str, Any]:
    require(all(each is None for each in labels), "images without labels")
    draws = [call.draw_of(kind, size_of(image)) for image in images]
    return {"pixel_values": call.listed(images, draws)}


def detector(kind: str, call: Call, images: list[Pixels], *labels: Any) -> dict[str, Any]:
    require(all(each is None for each in labels), "images without labels")
    settings = call.settings
    finished = call.stacked if call.backend == "pil" else call.array
    draws = [call.draw_of(kind, size_of(image)) for image in images]
    if not settings["do_pad"]:
        require(len({draw.resized for draw in draws}) == 1, "outputs of one size")
        return {"pixel_values": finished(call.batch(images, draws))}
    size = None if settings["pad_size"] is None else both_sides("pad_size", settings)
    values = call.batch(images, draws, size)
    mask = np.empty((len(images), *values.shape[2:]), np.int64)
    for each, (height, width) in zip(mask, (draw.resized for draw in draws), strict=True):
        each[:height, :width] = 1
        each[height:] = each[:height, width:] = 0
    return {"pixel_mask": finished(mask), "pixel_values": finished(values)}


def pixtral(call: Call, images: list[Pixels]) -> dict[str, Any]:
    settings = call.settings
    height, width = both_sides("patch_size", settings)
    patch = call.module.SizeDict(height=height, width=width)
    sizes = [size_of(image) for image in images]
    if settings["do_resize"]:
        sizes = [call.size_from("resize", (3, *size), settings["size"], patch) for size in sizes]
    draws = [resize(size_of(image), size) for image, size in zip(images, sizes, strict=True)]
    values = (
        call.array(call.batch(images, draws)) if settings["do_pad"] else call.listed(images, draws)
    )
    as_shape = tuple if call.backend == "pil" else sys.modules["torch"].Size
    return {"pixel_values": values, "image_sizes": list(map(as_shape, sizes))}
