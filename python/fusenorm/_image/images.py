"""The kinds of image that users hold."""

import operator
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias

from numpy.typing import NDArray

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
