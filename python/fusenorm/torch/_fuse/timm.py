"""Reads timm's own steps. The others in its transforms are torchvision's."""

import math
import sys
from collections.abc import Callable
from typing import Any

from ..._image.effect_steps import TimmRandAugment
from ..._image.steps import RandomErasing, RandomResizedCrop, filter_name
from .kinds import Kind
from .reading import (
    Parameters,
    Part,
    from_pil,
    is_from,
    library_of,
    numbers,
    pixel_fill,
    require,
    resizing,
)

# RandAugment's two standard lists have these operations, and those that "inc1" replaces.
_SHARED = ("AutoContrast", "Equalize", "Invert", "Rotate", "SolarizeAdd")
_SHIFTS = ("ShearX", "ShearY", "TranslateXRel", "TranslateYRel")
_GRADED = ("Posterize", "Solarize", "Color", "Contrast", "Brightness", "Sharpness")
_PLAIN = sorted([*_SHARED, *_SHIFTS, *_GRADED])
_INCREASING = sorted([*_SHARED, *_SHIFTS, *(f"{name}Increasing" for name in _GRADED)])


def _filter(interpolation: Any) -> Any:
    if not isinstance(interpolation, tuple | list):
        return filter_name(interpolation)
    names = sorted(map(filter_name, interpolation))
    require(names == ["bicubic", "bilinear"], "it has a choice of filters of its own")
    return "random"


def _crop(given: Parameters, kind: Kind) -> Part:
    how = resizing(_filter(given.interpolation), True, kind)
    return RandomResizedCrop(given.size, given.scale, given.ratio, **how)


def _settings(operation: Any, kind: Kind) -> dict[str, Any]:
    """What one of RandAugment's operations holds, as TimmRandAugment's arguments."""
    given, module = Parameters(operation), sys.modules[type(operation).__module__]
    standard = module.NAME_TO_OP[given.name], module.LEVEL_TO_ARG[given.name]
    is_timms = all(each is None or is_from("timm", each) for each in standard)
    require(is_timms and (given.aug_fn, given.level_fn) == standard, "it has operations of its own")
    require(set(given.kwargs) == {"fillcolor", "resample"}, "its warps have other arguments")
    # timm hands the fill straight to Pillow, for which a single number is a shade of red.
    fill = numbers(given.kwargs["fillcolor"])
    require(len(fill) == kind.channels, "its fill does not match the image's channels")
    settings = {
        "magnitude": given.magnitude,
        "op_probability": given.prob,
        "magnitude_std": given.magnitude_std,
        "magnitude_max": given.magnitude_max or 10,
        "translate_pct": given.hparams.get("translate_pct", 0.45),
        "interpolation": _filter(given.kwargs["resample"]),
        "fill": pixel_fill(fill, kind),
    }
    given.check_all_read()
    return settings


def _rand_augment(given: Parameters, kind: Kind) -> Part:
    require(kind.holder == "pil", "it does not get a PIL image")
    require(given.choice_weights is None, "its operations have weights")
    are_timms = all(library_of(op) == "timm" and hasattr(op, "aug_fn") for op in given.ops)
    names = sorted(op.name for op in given.ops) if are_timms else []
    require(names in (_PLAIN, _INCREASING), "it has operations of its own")
    first, *others = (_settings(op, kind) for op in given.ops)
    require(all(other == first for other in others), "its operations differ in their settings")
    return TimmRandAugment(num_layers=given.num_layers, increasing=names == _INCREASING, **first)


def _erasing(given: Parameters, kind: Kind) -> Part:
    given.ignore("mode", "num_splits")  # one is in the flags below, and the other is for batches
    require(given.min_count == given.max_count == 1, "it may erase several boxes")
    require(not given.rand_color, "fusenorm lacks mode='rand'")
    require(str(given.device) == "cpu", "its device is not the CPU")
    return RandomErasing(
        given.probability,
        (given.min_area, given.max_area),
        tuple(map(math.exp, given.log_aspect_ratio)),
        "random" if given.per_pixel else 0,
    )


def _maybe_from_pil(kind: Kind, *, is_float: bool) -> Kind:
    return from_pil(kind, is_float=is_float) if kind.holder == "pil" else kind


READERS: dict[str, Callable[[Parameters, Kind], Part]] = {
    "RandomResizedCropAndInterpolation": _crop,
    "RandAugment": _rand_augment,
    "RandomErasing": _erasing,
    "MaybeToTensor": lambda _, kind: _maybe_from_pil(kind, is_float=True),
    "MaybePILToTensor": lambda _, kind: _maybe_from_pil(kind, is_float=False),
}
