"""What a processor's settings mean for a pipeline. `from_huggingface` and `fuse` share this."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np

from .._image.pillow import installed_pillow
from .._image.steps import CenterCrop, Resize, ScaleJitter, Step, frozen

Backend: TypeAlias = Literal["pil", "torchvision"]
Settings: TypeAlias = Mapping[str, Any]

SCALING_SETTINGS = ("do_rescale", "rescale_factor", "do_normalize", "image_mean", "image_std")
_FILTERS = {0: "nearest", 1: "lanczos", 2: "bilinear", 3: "bicubic"}

# The processors that make one image of each, and their classes' defaults.
ANY_PROCESSOR = {
    "do_resize": True,
    "size": None,
    "default_to_square": True,  # what a lone number for `size` means: both sides, or the short one
    "resample": 3,
    "do_center_crop": False,
    "crop_size": None,
    "do_rescale": True,
    "rescale_factor": 1 / 255,
    "do_normalize": True,
    "image_mean": 0.5,
    "image_std": 0.5,
    "do_convert_rgb": False,
}
_IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}
_OPENAI = {
    "image_mean": (0.48145466, 0.4578275, 0.40821073),
    "image_std": (0.26862954, 0.26130258, 0.27577711),
    "do_convert_rgb": True,
}
_SHORT_SIDE = {"default_to_square": False}
_CROPS = {"do_center_crop": True, "crop_size": 224}
_DETR = {**_IMAGENET, **_SHORT_SIDE, "size": 800, "max_size": 1333, "resample": 2}
PROCESSORS: dict[str, dict[str, Any]] = {
    "Beit": {"size": 224, "crop_size": 224},
    "Bit": {**_OPENAI, **_SHORT_SIDE, **_CROPS, "size": 224},
    "Blip": {**_OPENAI, "size": 384},
    "CLIP": {**_OPENAI, **_SHORT_SIDE, **_CROPS, "size": 224},
    "ConditionalDetr": _DETR,
    "ConvNext": {**_SHORT_SIDE, "size": 384, "crop_pct": 224 / 256},
    "DeformableDetr": _DETR,
    "DeiT": {**_CROPS, "size": 256},
    "Detr": _DETR,
    "MobileNetV1": {**_SHORT_SIDE, **_CROPS, "size": 256, "resample": 2},
    "MobileNetV2": {**_SHORT_SIDE, **_CROPS, "size": 256, "resample": 2},
    "RTDetr": {
        **_IMAGENET,
        **_SHORT_SIDE,
        "size": (640, 640),
        "resample": 2,
        "do_normalize": False,
    },
    "Segformer": {**_IMAGENET, "size": 512, "resample": 2},
    "Siglip": {**_SHORT_SIDE, "size": (224, 224), "do_convert_rgb": True},
    "ViT": {"size": 224, "resample": 2},
}
DETECTORS = ("ConditionalDetr", "DeformableDetr", "Detr", "RTDetr")


def unknown(key: str, value: Any) -> ValueError:
    advice = "; leave it out, and call batch(images, pad=(height, width))" * (key == "pad_size")
    return ValueError(f"fusenorm does not know the setting {key}={value!r}{advice}")


def steps_of(kind: str, settings: Settings) -> tuple[Step, ...]:
    """The resize and the crop of a processor that makes one image of each."""
    steps = _resize_steps(kind, settings) if settings["do_resize"] else ()
    if not settings.get("do_center_crop"):
        return steps
    if kind in (*DETECTORS, "Segformer"):  # they ignore it
        raise unknown("do_center_crop", settings["do_center_crop"])
    return (*steps, CenterCrop(both_sides("crop_size", settings), rounding="huggingface"))


def filter_of(resample: Any) -> Any:
    if not isinstance(resample, int) or resample not in _FILTERS:
        raise unknown("resample", resample)
    return _FILTERS[resample]


def both_sides(key: str, settings: Settings) -> tuple[int, int]:
    sides = _sides(key, settings[key], is_square=True)
    if sides.keys() != {"height", "width"}:
        raise unknown(key, settings[key])
    return sides["height"], sides["width"]


def resampling_of(backend: Backend) -> dict[str, Any]:
    """The pipeline's options that give this back end's resize."""
    # Without Pillow there is nothing to agree with, so its newest version stands in.
    return {"pillow": installed_pillow() or 13} if backend == "pil" else {"resampling": "pytorch"}


def scaling_of(backend: Backend, settings: Settings) -> dict[str, Any]:
    """The pipeline's options that give this back end's values."""
    rescales, factor = settings["do_rescale"], settings["rescale_factor"]
    if rescales and not (isinstance(factor, float) and factor > 0):
        raise unknown("rescale_factor", factor)
    if not settings["do_normalize"]:
        if not rescales:  # the pixels would stay integers
            raise unknown("do_rescale", rescales)
        return {"scaling": _scaling_by(backend, factor)}
    mean, std = (_by_channel(key, settings[key]) for key in ("image_mean", "image_std"))
    if rescales and backend == "pil":
        return {"mean": mean, "std": std, "scaling": _scaling_by(backend, factor)}
    if rescales:  # torchvision's back end scales the constants, and not the pixels
        mean, std = map(
            tuple, (np.array([mean, std], np.float32) * np.float32(1 / factor)).tolist()
        )
    return {"mean": mean, "std": std, "scaling": "none"}


def _scaling_by(backend: Backend, factor: float) -> str:
    """Ours that gives each pixel the float32 that the back end's multiplication does."""
    if backend == "torchvision" and np.float32(factor) == np.float32(1 / 255):
        return "multiply"
    pixels = np.arange(256, dtype=np.float32)
    in_doubles = (pixels.astype(np.float64) * factor).astype(np.float32)
    if backend == "pil" and np.array_equal(in_doubles, pixels / np.float32(255)):
        return "divide"
    raise unknown("rescale_factor", factor)


def _resize_steps(kind: str, settings: Settings) -> tuple[Step, ...]:
    interpolation = filter_of(settings["resample"])
    sides = _sides("size", settings["size"], is_square=bool(settings.get("default_to_square")))
    if isinstance(settings["size"], int) and "shortest_edge" in sides and settings.get("max_size"):
        sides["longest_edge"] = settings["max_size"]
    short = sides.get("shortest_edge", 0)
    if kind == "ConvNext":
        if short >= 384:
            return (Resize((short, short), interpolation),)
        if not settings["crop_pct"]:
            raise unknown("crop_pct", settings["crop_pct"])
        if short:
            resize = Resize(int(short / settings["crop_pct"]), interpolation)
            return resize, CenterCrop(short, rounding="huggingface")
    elif sides.keys() == {"shortest_edge", "longest_edge"}:
        return (Resize(short, interpolation, sides["longest_edge"], rounding="huggingface"),)
    elif sides.keys() == {"shortest_edge"} and kind not in DETECTORS:
        return (Resize(short, interpolation, rounding="huggingface"),)
    elif sides.keys() == {"height", "width"}:
        return (Resize((sides["height"], sides["width"]), interpolation),)
    elif sides.keys() == {"max_height", "max_width"}:
        # With a factor of 1 it fits the image into the box, and rounds as transformers does.
        return (ScaleJitter((sides["max_width"], sides["max_height"]), (1, 1), interpolation),)
    raise unknown("size", settings["size"])


def _sides(name: str, size: Any, *, is_square: bool) -> dict[str, int]:
    """Any form of a size, as the dictionary that transformers makes of it."""
    if isinstance(size, int):
        return {"height": size, "width": size} if is_square else {"shortest_edge": size}
    if isinstance(size, list | tuple) and len(size) == 2:
        return {"height": size[0], "width": size[1]}
    if type(size).__name__ == "SizeDict":
        size = vars(size)
    if not isinstance(size, Mapping):
        raise ValueError(f"{name} is {size!r}, but must be a number, two of them, or a dict")
    return {key: side for key, side in size.items() if side is not None}


def _by_channel(key: str, constants: Any) -> tuple[Any, ...]:
    values = frozen(constants)
    if isinstance(values, int | float):
        return (values,) * 3
    if not isinstance(values, tuple):
        raise unknown(key, constants)
    return values
