"""From the kinds of image that users hold to uint8 arrays."""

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
    if image.mode == "F" or image.mode.startswith("I"):
        raise TypeError(
            f"image has the mode {image.mode}, but pixels must be 8-bit: scale np.asarray(image) "
            "to 0..255 (>> 8 for 16 bits) and convert it to uint8"
        )
    if image.mode == "La":
        image = image.convert("LA")
    if image.mode not in ("L", "RGB", "RGBA"):
        image = image.convert(_plain_mode(image.mode, pipeline.keeps_alpha))
    # Pillow keeps RGB in four bytes a pixel.
    if image.mode != "RGB" or pipeline.ignores_alpha:
        lent = _lent_pixels(image)
        if lent is not None:
            return lent
    return np.asarray(image)


def _plain_mode(mode: str, keeps_alpha: bool) -> str:
    # A palette may hold alpha, and Pillow warns if a conversion to RGB drops it.
    if mode in ("P", "PA", "RGBa") or (mode == "LA" and keeps_alpha):
        return "RGBA"
    return "L" if mode in ("1", "LA") else "RGB"


def _lent_pixels(image: "PIL.Image.Image") -> NDArray[np.uint8] | None:
    """Pillow's own memory, which it lends from version 11.2 on if the rows lie in one block."""
    if not hasattr(image, "__arrow_c_array__") or 0 in image.size:
        return None
    image.load()
    # Pillow's export allows neither for memory that it has borrowed nor for padded rows.
    if image.readonly or sys.modules["PIL.Image"].core.get_alignment() != 1:
        return None
    try:
        _, capsule = image.__arrow_c_array__()
    except ValueError:
        return None
    return _core.arrow_pixels(capsule, image.height, image.width, 1 if image.mode == "L" else 4)
