"""The kinds of image that users hold."""

import operator
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arrays import is_tensor, wrong_type
from .files import File
from .yuv import Yuv

if TYPE_CHECKING:
    import PIL.Image
    import torch

Image: TypeAlias = "NDArray[Any] | torch.Tensor | PIL.Image.Image | Yuv | File"
Orientation: TypeAlias = SupportsIndex | Literal["exif"]


def checked_orientation(orientation: Any) -> int | Literal["exif"]:
    if isinstance(orientation, str) and orientation == "exif":
        return "exif"
    message = f"orientation is {orientation!r}, but must be from 1 to 8, as in EXIF, or 'exif'"
    if isinstance(orientation, bool) or not hasattr(orientation, "__index__"):
        raise (ValueError if isinstance(orientation, str) else TypeError)(message)
    if not 1 <= operator.index(orientation) <= 8:
        raise ValueError(message)
    return operator.index(orientation)


def as_array(image: Any) -> Any:
    """Any image but a PIL one, a frame or a file."""
    if isinstance(image, np.ndarray | _core.Image) or is_tensor(image):
        return image
    if hasattr(image, "__array__") or hasattr(image, "__array_interface__"):
        return np.asarray(image)
    expected = "a NumPy array, a PIL image, a tensor, a Yuv, or a file"
    raise wrong_type("image", image, expected)
