"""Reads torchvision's steps, classic and v2."""

import dataclasses
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ..._image import effect_steps as effects
from ..._image import steps
from .kinds import Kind, tv_class
from .reading import (
    Normalization,
    Options,
    Padding,
    Parameters,
    Part,
    Unfusable,
    filter_name,
    from_pil,
    library_of,
    numbers,
    pixel_fill,
    require,
    resizing,
)

# The steps whose parameters are ours as they stand.
_ALIKE: dict[str, Any] = {
    step.__name__: step
    for step in (
        steps.RandomHorizontalFlip,
        steps.RandomVerticalFlip,
        effects.RandomGrayscale,
        effects.RandomSolarize,
        effects.RandomPosterize,
        effects.RandomInvert,
        effects.RandomAutocontrast,
        effects.RandomEqualize,
        effects.RandomAdjustSharpness,
    )
}


def read(step: Any, kind: Kind) -> Part:
    """What the step does to this kind of image."""
    name, is_v2 = type(step).__name__, library_of(step) == "v2"
    require(name in _ALIKE or name in _READERS, "fusenorm has no such step")
    require(kind.holder != "Video" or "Grayscale" not in name, "v2 has its own way with a Video")
    given = Parameters(step)
    part: Part
    if name in _ALIKE:
        fields = dataclasses.fields(_ALIKE[name])
        part = _ALIKE[name](**{field.name: getattr(given, field.name) for field in fields})
    else:
        part = _READERS[name](given, kind, is_v2)
    given.check_all_read()
    # Whether they keep its class depends on what they draw.
    require(is_v2 or kind.holder in ("pil", "tensor"), "it is a classic step on a tv_tensor")
    if is_v2 and kind.holder != "pil" and hasattr(part, "antialias"):
        return [Options({"resampling": "pytorch", "pillow": None}), part]
    if is_v2 and name in ("ToDtype", "ConvertImageDtype") and not kind.is_float:
        return [Options({"scaling": "multiply"} if part != kind else {}), part]
    return part


def _fill(given: Parameters, kind: Kind, is_v2: bool) -> int | tuple[int, ...]:
    if not is_v2:
        return pixel_fill(given.fill, kind)
    given.ignore("fill")
    by_class = given._fill
    # A PIL image's own class changes from step to step.
    names_pil = any(getattr(key, "__module__", "").startswith("PIL.") for key in by_class)
    require(kind.holder != "pil" or not names_pil, "its fill depends on the image's class")
    return pixel_fill(by_class.get(_class_of(kind), by_class.get("others")), kind)


def _class_of(kind: Kind) -> Any:
    return torch.Tensor if kind.holder == "tensor" else tv_class(kind.holder)


def _warping(given: Parameters, kind: Kind, is_v2: bool) -> dict[str, Any]:
    name = filter_name(given.interpolation)
    require(kind.holder == "pil" or name != "bicubic", "tensors have no bicubic warp")
    return {"interpolation": name, "fill": _fill(given, kind, is_v2)}


def _range(bounds: Any) -> Any:
    """torchvision draws in float32, which shows in the bits if there is only one value to draw."""
    if bounds is None:
        return None
    values = numbers(bounds)
    return tuple(float(np.float32(v)) for v in values) if len(set(values)) == 1 else values


def _ratio(given: Parameters, is_v2: bool) -> tuple[float, ...]:
    ratio = numbers(given.ratio)
    is_current = not is_v2 or np.allclose(given._log_ratio.exp().tolist(), ratio)
    require(is_current, "its ratio was changed after it was made")
    return ratio


def _sides(padding: Any) -> tuple[int, int, int, int]:
    values = numbers(padding)
    require(len(values) in (1, 2, 4), "its padding does not have 1, 2 or 4 values")
    require(min(values) >= 0, "its padding is negative")
    left, top, right, bottom = (values * 4)[:4]
    return left, top, right, bottom


def _resize(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    size = None if given.size is None else numbers(given.size)
    return steps.Resize(
        size[0] if size and len(size) == 1 else size,
        max_size=given.max_size,
        **resizing(given.interpolation, given.antialias, kind, is_v2),
    )


def _random_resized_crop(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    how = resizing(given.interpolation, given.antialias, kind, is_v2)
    return steps.RandomResizedCrop(given.size, given.scale, _ratio(given, is_v2), **how)


def _random_resize(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    how = resizing(given.interpolation, given.antialias, kind, is_v2)
    return steps.RandomResize(given.min_size, given.max_size, **how)


def _random_shortest_size(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    how = resizing(given.interpolation, given.antialias, kind, is_v2)
    return steps.RandomShortestSize(given.min_size, given.max_size, **how)


def _scale_jitter(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    least, most = numbers(given.scale_range)
    require(least < most, "without randomness, its size depends on float32's rounding")
    how = resizing(given.interpolation, given.antialias, kind, is_v2)
    return steps.ScaleJitter(given.target_size, (least, most), **how)


def _random_crop(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    padding = None
    if given.padding is not None and is_v2:
        left, right, top, bottom = given.padding
        padding = _sides((left, top, right, bottom))
    elif given.padding is not None:
        padding = _sides(given.padding)
        is_mirrored = given.padding_mode in ("reflect", "symmetric")
        require(not (is_mirrored and given.pad_if_needed), "it may mirror its own padding")
    fill = _fill(given, kind, is_v2)
    return steps.RandomCrop(given.size, padding, given.pad_if_needed, fill, given.padding_mode)


def _color_jitter(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    names = ("brightness", "contrast", "saturation", "hue")
    return effects.ColorJitter(**{name: _range(getattr(given, name)) or 0 for name in names})


def _random_rotation(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    require(not given.expand, "fusenorm lacks expand=True")
    how = _warping(given, kind, is_v2)
    return effects.RandomRotation(_range(given.degrees), center=given.center, **how)


def _random_affine(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    return effects.RandomAffine(
        _range(given.degrees),
        translate=given.translate,
        scale=_range(given.scale),
        shear=_range(given.shear),
        center=given.center,
        rounds_as_v1=not is_v2,
        **_warping(given, kind, is_v2),
    )


def _check_operations(given: Parameters, name: str, is_v2: bool) -> None:
    """v2 keeps a policy's operations in a table that users edit. The classic class has them too."""
    if not is_v2:
        return
    sizes = (31, (90, 70))[: 1 if name == "TrivialAugmentWide" else 2]
    classic = getattr(sys.modules["torchvision.transforms"], name)._augmentation_space(None, *sizes)
    table = given._AUGMENTATION_SPACE
    require(table.keys() == classic.keys(), "it has operations of its own")
    for operation, (strengths_for, is_signed) in table.items():
        strengths, (usual, is_usually_signed) = strengths_for(31, 90, 70), classic[operation]
        usual = usual / 255 if operation == "Solarize" else usual
        is_usual = (
            usual.ndim == 0
            if strengths is None
            else (
                strengths.shape == usual.shape and torch.allclose(strengths.float(), usual.float())
            )
        )
        require(is_usual and is_signed == is_usually_signed, f"its {operation} was changed")


def _rand_augment(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    _check_operations(given, "RandAugment", is_v2)
    how = _warping(given, kind, is_v2)
    return effects.RandAugment(given.num_ops, given.magnitude, given.num_magnitude_bins, **how)


def _trivial_augment_wide(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    _check_operations(given, "TrivialAugmentWide", is_v2)
    return effects.TrivialAugmentWide(given.num_magnitude_bins, **_warping(given, kind, is_v2))


def _auto_augment(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    _check_operations(given, "AutoAugment", is_v2)
    policies = given._policies if is_v2 else given.policies
    require(policies == given._get_policies(given.policy), "it has policies of its own")
    return effects.AutoAugment(given.policy.value, **_warping(given, kind, is_v2))


def _random_erasing(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    is_noise = given.value is None or isinstance(given.value, str)
    value: Any = "random" if is_noise else numbers(given.value)
    return steps.RandomErasing(given.p, given.scale, _ratio(given, is_v2), value)


def _normalize(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    mean, std = numbers(given.mean), numbers(given.std)
    require({len(mean), len(std)} <= {1, kind.channels}, "its constants do not match the channels")
    return Normalization(mean * (kind.channels // len(mean)), std * (kind.channels // len(std)))


def _converted(kind: Kind, dtype: Any, *, scales: bool) -> Kind:
    require(kind.holder != "pil", "it does not get a tensor")
    if dtype in (None, kind.dtype):
        return kind
    # A pipeline computes in float32, and rounds once at the end.
    is_first = kind.dtype is torch.float32 or (kind.dtype is torch.uint8 and scales)
    if not is_first or dtype not in (torch.float32, torch.float16, torch.bfloat16):
        raise Unfusable("only the scaling of uint8 to floats, and rounding to 16 bits, are fused")
    return kind._replace(dtype=dtype)


def _to_dtype(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    dtype = given.dtype
    if isinstance(dtype, dict):
        own = _class_of(kind)
        require(own in dtype or "others" in dtype, "it has no type for this image")
        dtype = dtype.get(own, dtype.get("others"))
    return _converted(kind, dtype, scales=given.scale)


def _to_pure_tensor(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    return kind if kind.holder == "pil" else kind._replace(holder="tensor")


def _rgb(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    require(kind.channels == 3, "it gets a grey image")
    return kind


def _classification_preset(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    """What a classifier's `weights.transforms()` returns."""
    (size,), (crop_size,) = numbers(given.resize_size), numbers(given.crop_size)
    return [
        steps.Resize(size, **resizing(given.interpolation, given.antialias, kind)),
        steps.CenterCrop(crop_size),
        Kind("tensor", kind.channels, torch.float32),
        _normalize(given, kind, is_v2),
    ]


_READERS: dict[str, Callable[[Parameters, Kind, bool], Part]] = {
    "Resize": _resize,
    "RandomResizedCrop": _random_resized_crop,
    "RandomResize": _random_resize,
    "RandomShortestSize": _random_shortest_size,
    "ScaleJitter": _scale_jitter,
    "CenterCrop": lambda given, *_: steps.CenterCrop(given.size),
    "RandomCrop": _random_crop,
    "Pad": lambda given, kind, is_v2: Padding(
        _sides(given.padding), _fill(given, kind, is_v2), given.padding_mode
    ),
    "RandomZoomOut": lambda given, kind, is_v2: steps.RandomZoomOut(
        _fill(given, kind, is_v2), given.side_range, given.p
    ),
    "ColorJitter": _color_jitter,
    "Grayscale": lambda given, *_: effects.Grayscale(given.num_output_channels),
    "GaussianBlur": lambda given, *_: effects.GaussianBlur(given.kernel_size, given.sigma),
    "RandomRotation": _random_rotation,
    "RandomAffine": _random_affine,
    "RandAugment": _rand_augment,
    "TrivialAugmentWide": _trivial_augment_wide,
    "AutoAugment": _auto_augment,
    "RandomErasing": _random_erasing,
    "Normalize": _normalize,
    "ToTensor": lambda _, kind, __: from_pil(kind, is_float=True),
    "PILToTensor": lambda _, kind, __: from_pil(kind, is_float=False),
    "ToImage": lambda _, kind, __: (
        kind if kind.holder == "Video" else kind._replace(holder="Image")
    ),
    "ToPureTensor": _to_pure_tensor,
    "ToDtype": _to_dtype,
    "ConvertImageDtype": lambda given, kind, _: _converted(kind, given.dtype, scales=True),
    "RGB": _rgb,
    "ImageClassification": _classification_preset,
    "Identity": lambda _, kind, __: kind,
}
