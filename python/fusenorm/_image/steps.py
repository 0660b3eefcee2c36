"""The steps of a pipeline, with torchvision's parameters and defaults.

They only hold their parameters, which `Pipeline` checks.
"""

import enum
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias

Size: TypeAlias = int | Sequence[int]
Fill: TypeAlias = int | Sequence[int]
# The enumerations are torchvision's InterpolationMode and Pillow's Resampling, whose values are the
# integers.
Interpolation: TypeAlias = (
    Literal["bilinear", "bicubic", "lanczos", "nearest", "nearest-exact"] | enum.Enum | int
)
Rounding: TypeAlias = Literal["torchvision", "huggingface"]

_PILLOW_FILTERS = dict(enumerate(["nearest", "lanczos", "bilinear", "bicubic", "box", "hamming"]))


def frozen(value: Any) -> Any:
    """Plain, immutable numbers in place of lists, arrays and tensors."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Sequence) and not isinstance(value, str):
        return tuple(frozen(item) for item in value)
    return value


def plain(name: str, value: Any) -> Any:
    """A parameter as the binding reads it. What is unknown is left for the binding to refuse."""
    value = value.name.lower() if isinstance(value, enum.Enum) else frozen(value)
    return filter_name(value) if name == "interpolation" else value


def filter_name(value: Any) -> Any:
    """From torchvision's enumeration or strings, or Pillow's enumeration or integers."""
    value = value.name.lower() if isinstance(value, enum.Enum) else value
    if type(value) is int:
        return _PILLOW_FILTERS.get(value, value)
    return "nearest" if value in ("nearest-exact", "nearest_exact") else value


class Step:
    """The base of the steps, for type annotations. Users cannot add kinds of their own."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, plain(name, value))


@dataclass(frozen=True)
class RandomResizedCrop(Step):
    """Crops a random part of the image and scales it to `size`, a side or (height, width).

    `scale` bounds the crop's share of the area, and `ratio` its width over its height. The
    `interpolation` "random" is bilinear or bicubic for each sample, as in timm.
    """

    size: Size
    scale: Sequence[float] = (0.08, 1.0)
    ratio: Sequence[float] = (3 / 4, 4 / 3)
    interpolation: Interpolation | Literal["random"] = "bilinear"
    antialias: bool = True


@dataclass(frozen=True)
class Resize(Step):
    """Scales the short side to `size` and the long one to at most `max_size`, keeping the shape.

    A `size` of (height, width) is the result's size. With None, the long side becomes `max_size`.
    With both a side and `max_size`, the `rounding` "huggingface" gives DETR's sizes.
    """

    size: Size | None
    interpolation: Interpolation = "bilinear"
    max_size: int | None = None
    antialias: bool = True
    _: KW_ONLY
    rounding: Rounding = "torchvision"


@dataclass(frozen=True)
class RandomResize(Step):
    """Scales the short side to a length from `min_size` up to, but not including, `max_size`."""

    min_size: int
    max_size: int
    interpolation: Interpolation = "bilinear"
    antialias: bool = True


@dataclass(frozen=True)
class RandomShortestSize(Step):
    """Scales the short side to one of `min_size`, or less if the long one would pass `max_size`."""

    min_size: int | Sequence[int]
    max_size: int | None = None
    interpolation: Interpolation = "bilinear"
    antialias: bool = True


@dataclass(frozen=True)
class ScaleJitter(Step):
    """Scales the image to fit `target_size`, times a factor from `scale_range`.

    `target_size` is (width, height), since that is how torchvision uses it.
    """

    target_size: Sequence[int]
    scale_range: Sequence[float] = (0.1, 2.0)
    interpolation: Interpolation = "bilinear"
    antialias: bool = True


@dataclass(frozen=True)
class CenterCrop(Step):
    """Takes the middle of the image, which is padded with pixels of `fill` if it is too small.

    Half an odd margin is rounded to even, or with the `rounding` "huggingface" down.
    """

    size: Size
    _: KW_ONLY
    fill: Fill = 0
    rounding: Rounding = "torchvision"


@dataclass(frozen=True)
class RandomCrop(Step):
    """Pads the image and takes a random part of it.

    `padding` is one number, (left and right, top and bottom) or (left, top, right, bottom).
    """

    size: Size
    padding: int | Sequence[int] | None = None
    pad_if_needed: bool = False
    fill: Fill = 0
    padding_mode: Literal["constant", "edge", "reflect", "symmetric"] = "constant"


@dataclass(frozen=True)
class Letterbox(Step):
    """Scales the image to fit `size`, keeping its shape, and pads it with pixels of `fill`.

    Unless `center`, the image is at the top left. With a `stride`, which must divide `size`, each
    side is padded only up to a multiple of that.
    """

    size: Size
    _: KW_ONLY
    enlarge: bool = True
    fill: Fill = 114
    interpolation: Interpolation = "bilinear"
    antialias: bool = True
    center: bool = True
    stride: int | None = None


@dataclass(frozen=True)
class RandomZoomOut(Step):
    """With probability `p`, lays the image somewhere on a larger canvas of `fill`.

    `side_range` bounds the canvas's sides over the image's. No crop or resize may follow.
    """

    fill: Fill = 0
    side_range: Sequence[float] = (1.0, 4.0)
    p: float = 0.5


@dataclass(frozen=True)
class RandomHorizontalFlip(Step):
    """Exchanges left and right with probability `p`."""

    p: float = 0.5


@dataclass(frozen=True)
class RandomVerticalFlip(Step):
    """Exchanges top and bottom with probability `p`."""

    p: float = 0.5


@dataclass(frozen=True)
class RandomErasing(Step):
    """Overwrites a random box of the normalized output with probability `p`.

    `scale` bounds the box's share of the area, and `ratio` its height over its width. `value` is
    one number, one for each channel, or "random" for standard normal noise.
    """

    p: float = 0.5
    scale: Sequence[float] = (0.02, 0.33)
    ratio: Sequence[float] = (0.3, 3.3)
    value: float | Sequence[float] | Literal["random"] = 0
