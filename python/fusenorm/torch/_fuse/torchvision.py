"""Reads torchvision's steps, classic and v2."""

import dataclasses
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ..._image.kinds import STEPS
from ..._image.steps import CenterCrop, Resize, filter_name
from .kinds import Kind, tv_class
from .reading import (
    Normalization,
    Padding,
    Parameters,
    Part,
    Unfusable,
    from_pil,
    numbers,
    pixel_fill,
    require,
    resizing,
)

# Our steps of the same names have their parameters, and apart from keywords no others.
_NAMESAKES = {
    name: step for name, step in STEPS.items() if name not in ("Letterbox", "TimmRandAugment")
}


def _namesake(given: Parameters, kind: Kind) -> Part:
    name = given.class_name
    require(kind.holder != "Video" or "Grayscale" not in name, "v2 has its own way with a Video")
    names = [field.name for field in dataclasses.fields(_NAMESAKES[name]) if not field.kw_only]
    ours = {each: _fill(given, kind) if each == "fill" else getattr(given, each) for each in names}
    if "antialias" in ours:
        ours |= resizing(given.interpolation, given.antialias, kind, given.is_v2)
    elif "interpolation" in ours:
        is_bicubic = filter_name(given.interpolation) == "bicubic"
        require(kind.holder == "pil" or not is_bicubic, "tensors have no bicubic warp")
    if "ratio" in ours and given.is_v2:
        is_current = np.allclose(given._log_ratio.exp().tolist(), numbers(given.ratio))
        require(is_current, "its ratio was changed after it was made")
    step: Part = _NAMESAKES[name](**ours | _differences(given, ours))
    if given.is_v2 and kind.holder != "pil" and "antialias" in ours:
        return [{"resampling": "pytorch", "pillow": None}, step]
    return step


def _differences(given: Parameters, parameters: dict[str, Any]) -> dict[str, Any]:
    """The arguments that our step needs in another form. Raises for what it cannot do."""
    match given.class_name:
        case "Resize" if given.size is not None and len(numbers(given.size)) == 1:
            return {"size": numbers(given.size)[0]}
        case "ScaleJitter":
            least, most = numbers(given.scale_range)
            require(least < most, "without randomness, its size depends on float32's rounding")
        case "RandomCrop" if given.padding is not None and given.is_v2:
            left, right, top, bottom = given.padding
            return {"padding": _sides((left, top, right, bottom))}
        case "RandomCrop" if given.padding is not None:
            is_mirrored = given.padding_mode in ("reflect", "symmetric")
            require(not (is_mirrored and given.pad_if_needed), "it may mirror its own padding")
            return {"padding": _sides(given.padding)}
        case "ColorJitter":
            return {name: _range(bounds) or 0 for name, bounds in parameters.items()}
        case "RandomRotation":
            require(not given.expand, "fusenorm lacks expand=True")
            return {"degrees": _range(given.degrees)}
        case "RandomAffine":
            ranges = {name: _range(parameters[name]) for name in ("degrees", "scale", "shear")}
            return {**ranges, "rounds_as_v1": not given.is_v2}
        case "RandAugment" | "TrivialAugmentWide" | "AutoAugment":
            _check_operations(given)
        case "RandomErasing":
            is_noise = given.value is None or isinstance(given.value, str)
            return {"value": "random" if is_noise else numbers(given.value)}
    return {}


def _fill(given: Parameters, kind: Kind) -> int | tuple[int, ...]:
    if not given.is_v2:
        return pixel_fill(given.fill, kind)
    given.ignore("fill")
    by_class = given._fill
    # A PIL image's own class changes from step to step.
    names_pil = any(getattr(key, "__module__", "").startswith("PIL.") for key in by_class)
    require(kind.holder != "pil" or not names_pil, "its fill depends on the image's class")
    return pixel_fill(by_class.get(_class_of(kind), by_class.get("others")), kind)


def _class_of(kind: Kind) -> Any:
    return torch.Tensor if kind.holder == "tensor" else tv_class(kind.holder)


def _range(bounds: Any) -> Any:
    """torchvision draws in float32, which shows in the bits if there is only one value to draw."""
    if bounds is None:
        return None
    values = numbers(bounds)
    return tuple(float(np.float32(v)) for v in values) if len(set(values)) == 1 else values


def _sides(padding: Any) -> tuple[int, int, int, int]:
    values = numbers(padding)
    require(len(values) in (1, 2, 4), "its padding does not have 1, 2 or 4 values")
    require(min(values) >= 0, "its padding is negative")
    left, top, right, bottom = (values * 4)[:4]
    return left, top, right, bottom


def _check_operations(given: Parameters) -> None:
    """v2 keeps a policy's operations in a table that users edit. The classic class has them too."""
    name = given.class_name
    if name == "AutoAugment":
        policies = given._policies if given.is_v2 else given.policies
        require(policies == given._get_policies(given.policy), "it has policies of its own")
    if not given.is_v2:
        return
    sizes = (31, (90, 70))[: 1 if name == "TrivialAugmentWide" else 2]
    classic = getattr(sys.modules["torchvision.transforms"], name)._augmentation_space(None, *sizes)
    table = given._AUGMENTATION_SPACE
    require(table.keys() == classic.keys(), "it has operations of its own")
    for operation, (strengths_for, is_signed) in table.items():
        strengths, (usual, is_usually_signed) = strengths_for(31, 90, 70), classic[operation]
        usual = usual / 255 if operation == "Solarize" else usual
        strengths = torch.zeros(()) if strengths is None else strengths.float()
        is_usual = strengths.shape == usual.shape and torch.allclose(strengths, usual.float())
        require(is_usual and is_signed == is_usually_signed, f"its {operation} was changed")


def _normalize(given: Parameters, kind: Kind) -> Part:
    mean, std = numbers(given.mean), numbers(given.std)
    require({len(mean), len(std)} <= {1, kind.channels}, "its constants do not match the channels")
    return Normalization(mean * (kind.channels // len(mean)), std * (kind.channels // len(std)))


def _converted(given: Parameters, kind: Kind, dtype: Any, *, scales: bool) -> Part:
    require(kind.holder != "pil", "it does not get a tensor")
    if dtype in (None, kind.dtype):
        return kind
    # A pipeline computes in float32, and rounds once at the end.
    is_first = kind.dtype is torch.float32 or (kind.dtype is torch.uint8 and scales)
    if not is_first or dtype not in (torch.float32, torch.float16, torch.bfloat16):
        raise Unfusable("only the scaling of uint8 to floats, and rounding to 16 bits, are fused")
    scaling = {"scaling": "multiply"} if given.is_v2 and not kind.is_float else {}
    return [scaling, kind._replace(dtype=dtype)]


def _to_dtype(given: Parameters, kind: Kind) -> Part:
    dtype = given.dtype
    if isinstance(dtype, dict):
        own = _class_of(kind)
        require(own in dtype or "others" in dtype, "it has no type for this image")
        dtype = dtype.get(own, dtype.get("others"))
    return _converted(given, kind, dtype, scales=given.scale)


def _rgb(given: Parameters, kind: Kind) -> Part:
    require(kind.channels == 3, "it gets a grey image")
    return kind


def _classification_preset(given: Parameters, kind: Kind) -> Part:
    """What a classifier's `weights.transforms()` returns."""
    (size,), (crop_size,) = numbers(given.resize_size), numbers(given.crop_size)
    return [
        Resize(size, **resizing(given.interpolation, given.antialias, kind)),
        CenterCrop(crop_size),
        Kind("tensor", kind.channels, torch.float32),
        _normalize(given, kind),
    ]


READERS: dict[str, Callable[[Parameters, Kind], Part]] = {
    **dict.fromkeys(_NAMESAKES, _namesake),
    "Pad": lambda given, kind: Padding(
        _sides(given.padding), _fill(given, kind), given.padding_mode
    ),
    "Normalize": _normalize,
    "ToTensor": lambda _, kind: from_pil(kind, is_float=True),
    "PILToTensor": lambda _, kind: from_pil(kind, is_float=False),
    "ToImage": lambda _, kind: kind if kind.holder == "Video" else kind._replace(holder="Image"),
    "ToPureTensor": lambda _, kind: (
        kind if kind.holder == "pil" else kind._replace(holder="tensor")
    ),
    "ToDtype": _to_dtype,
    "ConvertImageDtype": lambda given, kind: _converted(given, kind, given.dtype, scales=True),
    "RGB": _rgb,
    "ImageClassification": _classification_preset,
    "Identity": lambda _, kind: kind,
}
