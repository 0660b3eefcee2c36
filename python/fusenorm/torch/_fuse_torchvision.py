"""Reads torchvision's steps, classic and v2."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from .. import _effect_steps as effects
from .. import _steps as steps
from ._fuse_images import Kind, tv_image_class
from ._fuse_reading import (
    Normalization,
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
_NOT_IMAGES = ("Mask", "BoundingBoxes", "KeyPoints", "Video")


def knows(step: Any) -> bool:
    return type(step).__name__ in _ALIKE or type(step).__name__ in _READERS


def read(step: Any, kind: Kind) -> Part:
    """What the step does to this kind of image."""
    name, is_v2 = type(step).__name__, library_of(step) == "v2"
    require(knows(step), "fusenorm has no such step")
    given = Parameters(step)
    part: Part
    if name in _ALIKE:
        fields = dataclasses.fields(_ALIKE[name])
        part = _ALIKE[name](**{field.name: getattr(given, field.name) for field in fields})
    else:
        part = _READERS[name](given, kind, is_v2)
    given.check_all_read()
    # Whether they keep its class depends on what they draw.
    require(is_v2 or kind.holder != "tv_tensor", "it is a classic step on a tv_tensor")
    return part


def _fill(given: Parameters, kind: Kind, is_v2: bool) -> int | tuple[int, ...]:
    if not is_v2:
        return pixel_fill(given.fill, kind)
    given.ignore("fill")
    by_class = given._fill
    require(
        all(key == "others" or getattr(key, "__name__", "") in _NOT_IMAGES for key in by_class),
        "its fill depends on the image's class",
    )
    return pixel_fill(by_class.get("others"), kind)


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
        **resizing(given.interpolation, given.antialias, kind),
    )


def _random_resized_crop(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    how = resizing(given.interpolation, given.antialias, kind)
    return steps.RandomResizedCrop(given.size, given.scale, _ratio(given, is_v2), **how)


def _random_resize(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    how = resizing(given.interpolation, given.antialias, kind)
    return steps.RandomResize(given.min_size, given.max_size, **how)


def _random_shortest_size(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    how = resizing(given.interpolation, given.antialias, kind)
    return steps.RandomShortestSize(given.min_size, given.max_size, **how)


def _scale_jitter(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    least, most = numbers(given.scale_range)
    require(least < most, "without randomness, its size depends on float32's rounding")
    how = resizing(given.interpolation, given.antialias, kind)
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
        **_warping(given, kind, is_v2),
    )


def _rand_augment(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    how = _warping(given, kind, is_v2)
    return effects.RandAugment(given.num_ops, given.magnitude, given.num_magnitude_bins, **how)


def _trivial_augment_wide(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    return effects.TrivialAugmentWide(given.num_magnitude_bins, **_warping(given, kind, is_v2))


def _auto_augment(given: Parameters, kind: Kind, is_v2: bool) -> Part:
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
    if dtype in (None, torch.float32 if kind.is_float else torch.uint8):
        return kind
    if dtype != torch.float32 or not scales:
        raise Unfusable("only the scaling of uint8 to float32 is fused")
    return kind._replace(is_float=True)


def _to_dtype(given: Parameters, kind: Kind, is_v2: bool) -> Part:
    dtype = given.dtype
    if isinstance(dtype, dict):
        own = tv_image_class() if kind.holder == "tv_tensor" else torch.Tensor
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
        Kind("tensor", kind.channels, is_float=True),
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
    "ToImage": lambda _, kind, __: kind._replace(holder="tv_tensor"),
    "ToPureTensor": _to_pure_tensor,
    "ToDtype": _to_dtype,
    "ConvertImageDtype": lambda given, kind, _: _converted(kind, given.dtype, scales=True),
    "RGB": _rgb,
    "ImageClassification": _classification_preset,
    "Identity": lambda _, kind, __: kind,
}
