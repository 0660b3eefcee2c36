"""From the kinds of image that users hold to uint8 arrays."""

import functools
import os
import sys
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import is_tensor, wrong_type

if TYPE_CHECKING:
    import PIL.Image
    import torch

Image: TypeAlias = "NDArray[Any] | torch.Tensor | PIL.Image.Image"


def is_pil(image: object) -> "TypeGuard[PIL.Image.Image]":
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(image, module.Image)


def as_array(image: Any) -> Any:
    """Any image but a PIL one."""
    if isinstance(image, np.ndarray) or is_tensor(image):
        return image
    if hasattr(image, "__array__") or hasattr(image, "__array_interface__"):
        return np.asarray(image)
    expected = "a NumPy array, a PIL image or a tensor"
    if isinstance(image, str | bytes | os.PathLike):
        expected += "; decode it first, with PIL.Image.open for one"
    raise wrong_type("image", image, expected)


def pil_pixels(image: "PIL.Image.Image", pipeline: _core.Pipeline) -> NDArray[np.uint8]:
    """As (H, W) or (H, W, C). `image` must be loaded, since loading can change its mode."""
    if image.mode == "F" or image.mode.startswith("I"):
        raise TypeError(
            f"image has the mode {image.mode}, but pixels must be 8-bit: take np.asarray(image), "
            "scale intensities to 0..255, but leave a mask's labels as they are if they are below "
            "256, and convert it to uint8"
        )
    if image.mode == "La":
        image = image.convert("LA")
    mode = _plain_mode(image, pipeline)
    # `fromarray` and the readers of uncompressed files borrow memory, though never for RGB.
    # `readonly` is no sure sign of that, since callers clear it.
    owns_memory = not image.readonly and (mode == "RGB" or image.format in ("JPEG", "PNG"))
    if image.mode != mode:
        image, owns_memory = image.convert(mode), True
    # Pillow keeps RGB in four bytes a pixel, which will do only if the fourth is ignored.
    if mode != "RGB" or pipeline.output_channels(4) == 3:
        lent = _lent_pixels(image, owns_memory)
        if lent is not None:
            return lent
    return np.asarray(image)


def _plain_mode(image: "PIL.Image.Image", pipeline: _core.Pipeline) -> str:
    """L, RGB or RGBA."""
    # A palette may hold alpha, and Pillow warns if a conversion to RGB drops it.
    if image.mode in ("RGBA", "RGBa", "P", "PA"):
        return "RGBA"
    if image.mode == "LA" and pipeline.output_channels(4) == 4:
        return "RGBA"
    # A PNG may name one colour as transparent. That makes alpha only for a pipeline that needs it.
    if "transparency" in image.info and pipeline.output_channels(1) == 4:
        return "RGBA"
    return "L" if image.mode in ("1", "L", "LA") else "RGB"


def _lent_pixels(image: "PIL.Image.Image", owns_memory: bool) -> NDArray[np.uint8] | None:
    """Pillow's own memory, which it lends if the rows lie in one block, without padding."""
    if not _lends_safely(sys.modules["PIL"].__version__):
        return None
    core = sys.modules["PIL.Image"].core
    (width, height), channels = image.size, 1 if image.mode == "L" else 4
    if not 0 < height * width * channels <= core.get_block_size() or core.get_alignment() != 1:
        return None
    if not owns_memory:
        image = image.copy()  # Pillow crashes if it is asked to lend what it has borrowed
    try:
        _, capsule = image.__arrow_c_array__()
    except ValueError:
        return None
    return _core.arrow_pixels(capsule, height, width, channels)


@functools.cache
def _lends_safely(pillow_version: str) -> bool:
    """Pillow 11.2 was the first to lend, but never freed an image that it had lent."""
    return tuple(map(int, pillow_version.split(".")[:2])) >= (11, 3)
