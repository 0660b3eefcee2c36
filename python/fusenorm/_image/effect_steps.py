"""The steps that add effects to a draw, with torchvision's parameters and defaults.

They come after the last crop or resize, and before erasing. Each acts with probability `p`. A warp
keeps the image's size, and shows `fill` where it has no pixels.
"""

import enum
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

from .steps import Interpolation, Step

# (min, max), or one number for a range around the value that changes nothing.
Strength: TypeAlias = float | Sequence[float]
WarpFill: TypeAlias = float | Sequence[float] | None


@dataclass(frozen=True)
class ColorJitter(Step):
    """Changes brightness, contrast, saturation and hue by random amounts, in a random order.

    Each is (min, max), or a strength s: factors from 1 - s to 1 + s, or a hue shift within s.
    """

    brightness: Strength | None = 0
    contrast: Strength | None = 0
    saturation: Strength | None = 0
    hue: Strength | None = 0
    _: KW_ONLY
    p: float = 1.0


@dataclass(frozen=True)
class Grayscale(Step):
    """Turns the image grey, which lets a colour image take a `mean` and `std` of one value.

    The output has a channel for each value of `mean`, or as uint8 `num_output_channels`.
    """

    num_output_channels: int = 1
    _: KW_ONLY
    p: float = 1.0


@dataclass(frozen=True)
class RandomGrayscale(Step):
    """Turns the image grey with probability `p`, and keeps its channels."""

    p: float = 0.1


@dataclass(frozen=True)
class RandomSolarize(Step):
    """Inverts the pixel values from `threshold` up to 255, with probability `p`."""

    threshold: float
    p: float = 0.5


@dataclass(frozen=True)
class RandomPosterize(Step):
    """Keeps only the highest `bits` of each value, with probability `p`."""

    bits: int
    p: float = 0.5


@dataclass(frozen=True)
class RandomInvert(Step):
    """Makes the image's negative with probability `p`."""

    p: float = 0.5


@dataclass(frozen=True)
class RandomAutocontrast(Step):
    """Stretches each channel to reach from 0 to 255, with probability `p`."""

    p: float = 0.5


@dataclass(frozen=True)
class RandomEqualize(Step):
    """Flattens each channel's histogram with probability `p`."""

    p: float = 0.5


@dataclass(frozen=True)
class RandomAdjustSharpness(Step):
    """Sharpens with probability `p`, or blurs if `sharpness_factor` is below 1."""

    sharpness_factor: float
    p: float = 0.5


@dataclass(frozen=True)
class GaussianBlur(Step):
    """Blurs with a `sigma` from (min, max). `kernel_size` is an odd side or (width, height)."""

    kernel_size: int | Sequence[int]
    sigma: float | Sequence[float] = (0.1, 2.0)
    _: KW_ONLY
    p: float = 1.0


@dataclass(frozen=True)
class RandomRotation(Step):
    """Turns the image anticlockwise about `center`, an (x, y) point. `expand` must be False."""

    degrees: Strength
    interpolation: Interpolation = "nearest"
    expand: bool = False
    center: Sequence[float] | None = None
    fill: WarpFill = 0
    _: KW_ONLY
    p: float = 1.0


@dataclass(frozen=True)
class RandomAffine(Step):
    """Shears, scales and turns the image clockwise about `center`, and then shifts it.

    `translate` is the most (x, y), as shares of the width and the height. `shear` is in degrees:
    a range along x, or (min x, max x, min y, max y). A fixed warp has the bits of torchvision's v2,
    or with `rounds_as_v1` those of its classic step.
    """

    degrees: Strength
    translate: Sequence[float] | None = None
    scale: Sequence[float] | None = None
    shear: Strength | None = None
    interpolation: Interpolation = "nearest"
    fill: WarpFill = 0
    center: Sequence[float] | None = None
    _: KW_ONLY
    p: float = 1.0
    rounds_as_v1: bool = False


@dataclass(frozen=True)
class RandAugment(Step):
    """Applies `num_ops` random operations, each with the strength of the bin `magnitude`."""

    num_ops: int = 2
    magnitude: int = 9
    num_magnitude_bins: int = 31
    interpolation: Interpolation = "nearest"
    fill: WarpFill = None
    _: KW_ONLY
    p: float = 1.0


@dataclass(frozen=True)
class TrivialAugmentWide(Step):
    """Applies one random operation with a random strength."""

    num_magnitude_bins: int = 31
    interpolation: Interpolation = "nearest"
    fill: WarpFill = None
    _: KW_ONLY
    p: float = 1.0


@dataclass(frozen=True)
class AutoAugment(Step):
    """Applies a random pair of operations from `policy`, a name or an AutoAugmentPolicy."""

    policy: Literal["imagenet", "cifar10", "svhn"] | enum.Enum = "imagenet"
    interpolation: Interpolation = "nearest"
    fill: WarpFill = None
    _: KW_ONLY
    p: float = 1.0


@dataclass(frozen=True, kw_only=True)
class TimmRandAugment(Step):
    """timm's form of RandAugment.

    In a name such as "rand-m9-mstd0.5-inc1", m is `magnitude`, n `num_layers`, p `op_probability`,
    mstd `magnitude_std`, mmax `magnitude_max` and inc `increasing`. An infinite `magnitude_std`
    makes the magnitude uniform from 0 up. `translate_pct` is the shift at magnitude 10, as a share
    of the image. The `interpolation` "random" is bilinear or bicubic for each warp.
    """

    magnitude: float = 10
    num_layers: int = 2
    op_probability: float = 0.5
    magnitude_std: float = 0
    magnitude_max: float = 10
    increasing: bool = False
    translate_pct: float = 0.45
    interpolation: Interpolation | Literal["random"] = "random"
    fill: WarpFill = 128
    p: float = 1.0
