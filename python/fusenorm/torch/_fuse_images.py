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
# The kinds that a pipeline may start from.
SOURCES = (
    *_PIL_KINDS.values(),
    *(Kind("tensor", channels) for channels in (3, 1)),
    *(Kind("tv_tensor", channels) for channels in (3, 1)),
)


def source_kind(image: Any) -> Kind | None:
    """One of SOURCES, or None for anything else."""
    if is_pil(image):
        image.load()  # which can change its mode
        return _PIL_KINDS.get(image.mode)
    is_plain = type(image) is torch.Tensor
    if not is_plain and type(image) is not tv_image_class():
        return None
    # A tv_tensor answers each question through Python, which is slow.
    tensor = image if is_plain else image.as_subclass(torch.Tensor)
    if tensor.dtype != torch.uint8 or not tensor.is_cpu or tensor.ndim != 3:
        return None
    channels = tensor.shape[0]
    return Kind("tensor" if is_plain else "tv_tensor", channels) if channels in (1, 3) else None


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
