"""The kinds of image that pass between the steps of a transform."""

import sys
from typing import Any, Literal, NamedTuple

import torch

from .._images import is_pil


class Kind(NamedTuple):
    """What a step's behaviour depends on, apart from the image's size."""

    holder: Literal["pil", "tensor", "tv_tensor"]
    channels: int
    is_float: bool = False


# Pillow and torchvision treat every other mode in a way of its own: alpha is premultiplied for a
# resize, a palette is never filtered, and so on.
_PIL_KINDS = {"RGB": Kind("pil", 3), "L": Kind("pil", 1)}
_TENSOR_KINDS = {channels: Kind("tensor", channels) for channels in (3, 1)}
_TV_TENSOR_KINDS = {channels: Kind("tv_tensor", channels) for channels in (3, 1)}
# The kinds that a pipeline may start from.
SOURCES = (*_PIL_KINDS.values(), *_TENSOR_KINDS.values(), *_TV_TENSOR_KINDS.values())


def as_source(image: Any) -> tuple[Any, Kind | None]:
    """The image as a pipeline should get it, and its kind if that is one of SOURCES."""
    if type(image) is torch.Tensor:
        kinds = _TENSOR_KINDS
    elif is_pil(image):
        image.load()  # which can change its mode
        return image, _PIL_KINDS.get(image.mode)
    elif type(image) is tv_image_class():
        # A tv_tensor answers each question through Python, which is slow.
        image, kinds = image.as_subclass(torch.Tensor), _TV_TENSOR_KINDS
    else:
        return image, None
    is_pixels = image.dtype is torch.uint8 and image.is_cpu and image.ndim == 3
    return image, kinds.get(image.shape[0]) if is_pixels else None


def as_kind(pixels: Any, kind: Kind, info: dict[Any, Any]) -> Any:
    """A pipeline's output as the original steps would give it. `info` is for a PIL image."""
    if kind.holder == "tensor":
        return pixels
    if kind.holder == "tv_tensor":
        return pixels.as_subclass(tv_image_class())
    image = sys.modules["PIL.Image"].fromarray(pixels if kind.channels == 3 else pixels[:, :, 0])
    if image.readonly:  # Pillow borrows a grey array, but a user's step may write to its pixels
        image = image.copy()
    image.info = info.copy()
    return image


def tv_image_class() -> Any:
    return getattr(sys.modules.get("torchvision.tv_tensors"), "Image", None)
