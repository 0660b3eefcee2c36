"""The kinds of image that pass between the steps of a transform."""

import sys
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
import torch

from ..._image.files import OpenFile
from ..._image.pillow import is_pil, loaded

Holder: TypeAlias = Literal["pil", "tensor", "Image", "Video"]  # the last two are tv_tensors


class Kind(NamedTuple):
    """What a step's behaviour depends on, apart from the image's size."""

    holder: Holder
    channels: int
    dtype: torch.dtype = torch.uint8

    @property
    def is_float(self) -> bool:
        return self.dtype is not torch.uint8


# Pillow and torchvision treat every other mode in a way of its own: alpha is premultiplied for a
# resize, a palette is never filtered, and so on.
PIL_KINDS = {"RGB": Kind("pil", 3), "L": Kind("pil", 1)}
# The kinds that a pipeline may start from.
SOURCES = [Kind(holder, channels) for holder in get_args(Holder) for channels in (3, 1)]


class Unmade:
    """A file or a pipeline's output, in the place of the image that a step of the user's gets.

    That image is made only if such a step comes, since the next pipeline can do without it.
    """

    __slots__ = ("info", "kind", "pixels")

    def __init__(self, pixels: Any, kind: Kind, info: Any) -> None:
        self.pixels = pixels
        self.kind = kind
        self.info = info  # a PIL image's, or the file that has it

    def made(self) -> Any:
        pixels, kind = self.pixels, self.kind
        if type(pixels) is OpenFile:
            image = pixels.in_rgb()
            if kind.holder == "pil":
                return image
            tensor = torch.from_numpy(np.array(image)).movedim(2, 0)
            return tensor if kind.holder == "tensor" else tensor.as_subclass(tv_class(kind.holder))
        image = sys.modules["PIL.Image"].fromarray(pixels if kind.channels == 3 else pixels[..., 0])
        if image.readonly:  # Pillow borrows a grey array, but a user's step may write to its pixels
            image = image.copy()
        image.info = dict(self.info.info() if type(self.info) is OpenFile else self.info)
        return image


def as_source(image: Any) -> tuple[Any, Kind | None]:
    """The image as a pipeline should get it, and its kind if that is one of SOURCES."""
    if type(image) is Unmade:
        return image.pixels, image.kind
    holder: Any = "tensor"
    if is_pil(image):
        return image, PIL_KINDS.get(loaded(image).mode)  # loading can change the mode
    if type(image) is not torch.Tensor:
        holder = type(image).__name__
        if holder not in ("Image", "Video") or type(image) is not tv_class(holder):
            return image, None
        # A tv_tensor answers each question through Python, which is slow.
        image = image.as_subclass(torch.Tensor)
    is_pixels = image.dtype is torch.uint8 and image.is_cpu and image.ndim in (3, 4)
    is_source = is_pixels and image.shape[-3] in (1, 3) and len(image) > 0
    return image, Kind(holder, image.shape[-3]) if is_source else None


def tv_class(name: str) -> Any:
    """None unless torchvision has been imported, and has it."""
    return getattr(sys.modules.get("torchvision.tv_tensors"), name, None)
