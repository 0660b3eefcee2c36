"""LLaVA-NeXT and LLaVA-OneVision: an overview, and the tiles of the image on a black canvas."""

import dataclasses
from typing import Any, TypeAlias

from ..._image.draw import Draw, Rect
from .._call import Call, Outline, Pixels, empty, require, resize, size_of, tiles_of, whole

SETTINGS = ("image_grid_pinpoints", "do_center_crop", "do_pad")

# A draw of the image, and the tiles into which its window is cut.
_Canvas: TypeAlias = tuple[Draw, list[Rect]]


def images(call: Call, given: list[Pixels], counts: list[int] | None = None) -> dict[str, Any]:
    """OneVision has `counts` of images for each prompt, and tiles only those that stand alone."""
    alone = [True] * len(given) if counts is None else [n == 1 for n in counts for _ in range(n)]
    plans = [
        (_tiled if is_alone else _squared)(call, image)
        for image, is_alone in zip(given, alone, strict=True)
    ]
    lengths = [sum(len(tiles) for _, tiles in plan) for plan in plans]
    size = call.draw_of("CLIP", plans[0][0][1][0][2:]).window[2:]
    values = empty(len(given), max(lengths), 3, *size)
    for i, (image, plan) in enumerate(zip(given, plans, strict=True)):
        padding = 0 if alone[i] else tuple(int(x * 255) for x in call.processor.image_mean)
        place = i * max(lengths)
        for canvas in plan:
            source, draws = _draws_of(call, image, canvas, padding)
            call.write([source] * len(draws), draws, values.reshape(-1, 3, *size), place)
            place += len(draws)
        values[i, lengths[i] :] = 0
    unpadded = (call.array(each[:length]) for each, length in zip(values, lengths, strict=True))
    return {
        "pixel_values": call.stacked(values) if call.settings["do_pad"] else list(unpadded),
        "image_sizes": [size_of(image) for image in given],
        **({} if counts is None else {"batch_num_images": counts}),
    }


def _tiled(call: Call, image: Pixels) -> list[_Canvas]:
    settings, source = call.settings, size_of(image)
    size, crop, grids = settings["size"], settings["crop_size"], settings["image_grid_pinpoints"]
    require(isinstance(grids, list), "a list of grids")
    overview = (
        (size.height, size.width) if size.height and size.width else (size.shortest_edge,) * 2
    )
    side = (crop and crop.height) or overview[0]
    grid = call.module.select_best_resolution(source, grids)
    fitted = call.module.get_patch_output_size(Outline((3, *source)), grid, "channels_first")
    # The original fits the resized image again to find the padding, and may round another way.
    again = call.module.get_patch_output_size(Outline((3, *fitted)), grid, "channels_first")
    rows, columns = grid[0] - again[0], grid[1] - again[1]
    canvas = Rect(-(rows // 2), -(columns // 2), fitted[0] + rows, fitted[1] + columns)
    return [
        (resize(source, overview), [whole(overview)]),
        (resize(source, fitted, canvas), tiles_of(whole(canvas[2:]), (side, side))),
    ]


def _squared(call: Call, image: Pixels) -> list[_Canvas]:
    height, width = source = size_of(image)
    side = max(source)
    square = Rect(-((side - height) // 2), -((side - width) // 2), side, side)
    return [(resize(source, source, square), [whole((side, side))])]


def _draws_of(
    call: Call, image: Pixels, canvas: _Canvas, padding: Any
) -> tuple[Pixels, list[Draw]]:
    """Each tile goes on to be resized and cropped, though with a model's settings to no effect."""
    draw, tiles = canvas
    later = {size: call.draw_of("CLIP", size) for size in {tile[2:] for tile in tiles}}
    if padding == 0 and all(
        each.resized == size == each.window[2:] for size, each in later.items()
    ):
        top, left = draw.window[:2]
        windows = (Rect(top + tile.top, left + tile.left, *tile[2:]) for tile in tiles)
        return image, [dataclasses.replace(draw, window=window) for window in windows]
    pixels = call.drawn(image, draw, padding)
    # Without a resize too, a draw's crop is the whole image and its window does the cropping.
    return pixels, [
        dataclasses.replace(later[tile[2:]], source=size_of(pixels), crop=tile) for tile in tiles
    ]
