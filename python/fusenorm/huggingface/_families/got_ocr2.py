"""GOT-OCR2 and InternVL: each image as tiles on the grid that fits it best, and an overview."""

from typing import Any

from .._call import Call, Pixels, require, resize, size_of, tiles_of, whole
from .._settings import both_sides

SETTINGS = ("crop_to_patches", "min_patches", "max_patches")


def images(call: Call, given: list[Pixels]) -> dict[str, Any]:
    settings = call.settings
    require(settings["do_resize"], "a resize")
    tile = both_sides("size", settings)
    sources, draws, counts = [], [], []
    for image in given:
        source, columns, rows = size_of(image), 1, 1
        if settings["crop_to_patches"]:
            limits = settings["min_patches"], settings["max_patches"]
            columns, rows = call.module.get_optimal_tiled_canvas(source, tile, *limits)
        grid = rows * tile[0], columns * tile[1]
        own = [resize(source, grid, window) for window in tiles_of(whole(grid), tile)]
        if len(own) > 1:
            own.append(resize(source, tile))
        draws += own
        sources += [image] * len(own)
        counts.append(len(own))
    return {"pixel_values": call.listed(sources, draws), "num_patches": counts}
