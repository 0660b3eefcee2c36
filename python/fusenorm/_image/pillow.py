"""From a PIL image to one that the binding reads: Pillow's own rows, or a way to convert them."""

import functools
import importlib
import os
import sys
import threading
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from .. import _core

if TYPE_CHECKING:
    import PIL.Image

# The major versions whose memory the binding knows. Their capsules also keep the pixels alive.
_READABLE_VERSIONS = {"11": 11, "12": 12, "13": 13}
_CHANNELS = {"L": 1, "RGB": 3, "RGBA": 4}
# The plain mode that each pixel begins with, as Pillow holds them.
_HOLDS = {"L": "L", "LA": "L", "RGB": "RGB", "RGBX": "RGB", "RGBA": "RGBA"}

# Pillow loads an image at its first use, and two threads must not do that at once. Objects share
# these locks by their address.
_locks: dict[int, threading.RLock] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_locks.clear)


def lock_of(shared: object) -> threading.RLock:
    place = id(shared) % 1021
    return _locks.get(place) or _locks.setdefault(place, threading.RLock())


def is_pil(image: object) -> "TypeGuard[PIL.Image.Image]":
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(image, module.Image)


def loaded(image: "PIL.Image.Image") -> "PIL.Image.Image":
    with lock_of(image):
        image.load()
    return image


def installed_pillow() -> int | None:
    """The `pillow` option that gives the installed Pillow's bits. None if there is none."""
    try:
        version = importlib.import_module("PIL").__version__
    except ImportError:
        return None
    return 13 if int(version.partition(".")[0]) >= 13 else 12


def exif_orientation(image: "PIL.Image.Image") -> int:
    """As `ImageOps.exif_transpose` reads it: any value but 2 to 8 leaves the image as it is."""
    with lock_of(image):
        orientation = image.getexif().get(0x0112, 1)
    return int(orientation) if orientation in range(2, 9) else 1


def refuse_deep(image: "PIL.Image.Image", error: type[Exception]) -> None:
    """Pillow's conversion to RGB would clip such pixels at 255."""
    if image.mode == "F" or image.mode.startswith("I"):
        raise error(
            f"image has the mode {image.mode}, but pixels must be 8-bit: take np.asarray of the "
            "PIL image, scale intensities to 0..255, but leave a mask's labels as they are if they "
            "are below 256, and convert it to uint8"
        )


def laid_over(image: "PIL.Image.Image", background: int | tuple[int, ...]) -> "PIL.Image.Image":
    if image.mode not in ("RGBA", "LA", "PA") and "transparency" not in image.info:
        return image
    pillow = sys.modules["PIL.Image"]
    under = pillow.new("RGBA", image.size, tuple(np.resize(background, 3).tolist()))
    return pillow.alpha_composite(under, image.convert("RGBA"))  # type: ignore[no-any-return]


def pil_image(
    image: "PIL.Image.Image", pipeline: _core.Pipeline, has_background: bool
) -> _core.Image:
    """`image` must be loaded, since loading can change its mode."""
    refuse_deep(image, TypeError)
    mode = _plain_mode(image, pipeline, has_background)
    rows = _rows(image, mode)
    if rows is not None:
        return rows
    convert = functools.partial(_converted, image, mode)
    return _core.unconverted(
        convert, image.height, image.width, _CHANNELS[mode], bool(image.readonly)
    )


def _plain_mode(image: "PIL.Image.Image", pipeline: _core.Pipeline, has_background: bool) -> str:
    """L, RGB or RGBA."""
    mode = image.mode
    # As for transformers, a palette's alpha counts only if the image names it as transparency.
    if mode == "P" and has_background and "transparency" not in image.info:
        return "RGBA" if pipeline.output_channels(1) == 4 else "RGB"
    # A palette may hold alpha, and Pillow warns if a conversion to RGB drops it.
    if mode in ("RGBA", "RGBa", "P", "PA"):
        return "RGBA"
    lays_over = has_background and pipeline.output_channels(3) != 1
    if mode in ("LA", "La") and (lays_over or pipeline.output_channels(4) == 4):
        return "RGBA"
    # A PNG may name one colour as transparent. That makes alpha only for a pipeline that needs it.
    if "transparency" in image.info and (lays_over or pipeline.output_channels(1) == 4):
        return "RGBA"
    return "L" if mode in ("1", "L", "LA", "La") else "RGB"


def _rows(image: "PIL.Image.Image", mode: str) -> _core.Image | None:
    """The image where it lies, if that can be read as `mode`."""
    version = _READABLE_VERSIONS.get(sys.modules["PIL"].__version__.partition(".")[0])
    if version is None or _HOLDS.get(image.mode) != mode:
        return None
    (width, height), bands = image.size, len(image.mode)
    return _core.pillow_rows(image.getim(), version, height, width, bands, _CHANNELS[mode])


def _converted(image: "PIL.Image.Image", mode: str, box: tuple[int, int, int, int]) -> Any:
    """The pixels in `box`, or else all of them, in memory of their own."""
    left, top, right, bottom = box
    area = (right - left) * (bottom - top)
    # Pillow takes a crop above its limit for an attack.
    limit = sys.modules["PIL.Image"].MAX_IMAGE_PIXELS or area
    if area < image.width * image.height and area <= limit:
        image = image.crop(box)
    if image.mode == "La":
        image = image.convert("LA")
    if image.mode == mode:
        return np.asarray(image)
    image = image.convert(mode)
    return _rows(image, mode) or np.asarray(image)
