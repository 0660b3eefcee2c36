"""Gemma 3: each image, and with "pan and scan" some crops of it, all resized to one size."""

from typing import Any

from ..._image.draw import Rect
from .._call import Call, Pixels, Size, require, resize, size_of, whole
from .._settings import both_sides

_LIMITS = (
    "pan_and_scan_min_crop_size",
    "pan_and_scan_max_num_crops",
    "pan_and_scan_min_ratio_to_activate",
)
SETTINGS = ("do_pan_and_scan", *_LIMITS)


class _Cropped:
    """Stands in for an image, and gives the rectangle of a slice in place of its pixels."""

    def __init__(self, size: Size) -> None:
        self.shape = (3, *size)

    def __getitem__(self, key: tuple[Any, slice, slice]) -> Rect:
        rows, columns = range(self.shape[1])[key[1]], range(self.shape[2])[key[2]]
        return Rect(rows.start, columns.start, len(rows), len(columns))


def images(call: Call, given: list[Pixels]) -> dict[str, Any]:
    settings = call.settings
    require(settings["do_resize"], "a resize")
    size = both_sides("size", settings)
    scan = getattr(
        call.processor, "pan_and_scan" if call.backend == "pil" else "pan_and_scan_batched"
    )
    sources, draws, counts = [], [], []
    for image in given:
        source, crops = size_of(image), []
        if settings["do_pan_and_scan"]:
            crops = scan(_Cropped(source), **{key: settings[key] for key in _LIMITS})
        draws += [resize(source, size, crop=crop) for crop in (whole(source), *crops)]
        sources += [image] * (1 + len(crops))
        counts.append(len(crops))
    return {"pixel_values": call.listed(sources, draws), "num_crops": counts}
