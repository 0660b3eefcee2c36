"""Idefics3 and SmolVLM: each image is resized twice, and gives its tiles and then an overview."""

from typing import Any

import numpy as np

from .._call import Call, Pixels, Size, empty, require, resize, size_of, tiles_of, whole

SETTINGS = ("max_image_size", "do_image_splitting", "do_pad", "return_row_col_info")


def images(call: Call, samples: list[list[Pixels]]) -> dict[str, Any]:
    require(call.settings["do_pad"] and any(samples), "a padded batch")
    side = call.settings["max_image_size"]["longest_edge"]
    tile = side, side
    sizes = [[_sizes(call, size_of(image), side) for image in sample] for sample in samples]
    grids = [
        [(0, 0) if last == tile else (last[0] // side, last[1] // side) for _, last in each]
        for each in sizes
    ]
    lengths = [sum(rows * columns + 1 for rows, columns in each) for each in grids]
    values = empty(len(samples), max(lengths), 3, *tile)
    mask = np.empty((len(samples), max(lengths), *tile), np.int64)
    for i, sample in enumerate(samples):
        place = i * max(lengths)
        for image, (first, last) in zip(sample, sizes[i], strict=True):
            pixels = call.drawn(image, resize(size_of(image), first))
            draws = [resize(first, tile)]
            if last != tile:
                pixels = call.drawn(pixels, resize(first, last))
                draws = [resize(last, last, window) for window in tiles_of(whole(last), tile)]
                draws.append(resize(last, tile))
            call.write([pixels] * len(draws), draws, values.reshape(-1, 3, *tile), place)
            place += len(draws)
        values[i, lengths[i] :] = mask[i, lengths[i] :] = 0
        mask[i, : lengths[i]] = 1
    data = {"pixel_values": call.array(values), "pixel_attention_mask": call.array(mask)}
    if call.settings["return_row_col_info"]:
        data["rows"], data["cols"] = (
            [[grid[axis] for grid in each] for each in grids] for axis in (0, 1)
        )
    return data


def _sizes(call: Call, size: Size, side: int) -> tuple[Size, Size]:
    """After the first resize, and after the second, which makes whole tiles."""
    if call.settings["do_resize"]:
        size = call.size_from("resize", (3, *size), call.settings["size"])
    if not call.settings["do_image_splitting"]:
        return size, (side, side)
    return size, call.size_from("resize_for_vision_encoder", (3, *size), side)
