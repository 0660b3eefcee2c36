"""From an image processor of Hugging Face's transformers to a pipeline."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arrays import wrong_type
from ._image.pillow import installed_pillow
from ._image.pipeline import Pipeline
from ._image.steps import CenterCrop, Resize, Step, frozen

_FILTERS = {0: "nearest", 1: "lanczos", 2: "bilinear", 3: "bicubic"}

# What a processor's class supplies where its config is silent.
_ANY = {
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
_PROCESSORS: dict[str, dict[str, Any]] = {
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
_NEVER_CROP = ("ConditionalDetr", "DeformableDetr", "Detr", "RTDetr", "Segformer")

_TYPE_KEYS = ("image_processor_type", "feature_extractor_type")
# These concern labels, batches or the library itself, and change no image's values.
_IGNORED = {
    *_TYPE_KEYS,
    *("processor_class", "_processor_class", "_valid_processor_keys", "transformers_version"),
    *("format", "do_convert_annotations", "return_segmentation_masks"),
    *("do_reduce_labels", "reduce_labels", "do_pad", "pad_and_return_pixel_mask"),
    *("device", "disable_grouping", "return_tensors", "image_seq_length"),
}
# These are known only with this value.
_REQUIRED = {"do_rescale": True, "data_format": "channels_first", "use_square_size": False}


def from_huggingface(processor: Any, **options: Any) -> Pipeline:
    """A pipeline that gives the bits of an image processor's Pillow back end.

    A processor or a setting that it does not know is refused by name. For a processor that pads its
    batches, as DETR's does, call `pipeline.batch(images, pad=True)`.

    Args:
        processor: An image processor, a processor that has one, or its config as a dict, such as
            the contents of `preprocessor_config.json`. transformers is not imported.
        options: Further arguments of `Pipeline`, such as `output="torch"` or `dtype`.
    """
    kind, config = _settings(_config_of(processor))
    steps = _resize_steps(kind, config) if config["do_resize"] else []
    if config["do_center_crop"]:
        sides = _sides("crop_size", config["crop_size"], is_square=True)
        if sides.keys() != {"height", "width"}:
            raise _unknown(kind, "crop_size", config["crop_size"])
        steps.append(CenterCrop((sides["height"], sides["width"]), rounding="huggingface"))
    # Without Pillow there is nothing to agree with, so its newest version stands in.
    chosen: dict[str, Any] = {"pillow": installed_pillow() or 13}
    if config["do_normalize"]:
        chosen.update(mean=_by_channel(config["image_mean"]), std=_by_channel(config["image_std"]))
    if config["do_convert_rgb"]:
        chosen.update(background=255)
    return Pipeline(steps, **{**chosen, **options})


def _config_of(processor: Any) -> Mapping[str, Any]:
    if isinstance(processor, Mapping):
        inner = processor.get("image_processor")
        return inner if isinstance(inner, Mapping) else processor
    processor = getattr(processor, "image_processor", processor)
    if not hasattr(processor, "to_dict"):
        raise wrong_type("processor", processor, "an image processor, or its config as a dict")
    # By its own class, since a subclass may do anything.
    return {**processor.to_dict(), "image_processor_type": type(processor).__name__}


def _settings(config: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The kind of processor, and all its settings."""
    name = next((str(config[key]) for key in _TYPE_KEYS if config.get(key)), None)
    if name is None:
        raise ValueError(
            "the config does not name its processor; add the key 'image_processor_type', with a "
            "value such as 'ViTImageProcessor', or pass what AutoImageProcessor loads"
        )
    full_name = name.removesuffix("Pil").removesuffix("Fast")
    kind = full_name.removesuffix("ImageProcessor").removesuffix("FeatureExtractor")
    if kind not in _PROCESSORS or kind == full_name:
        raise ValueError(
            f"fusenorm does not know the processor {name}; it knows those of "
            f"{', '.join(_PROCESSORS)}"
        )
    defaults = {**_ANY, **_PROCESSORS[kind]}
    given = {k: v for k, v in config.items() if v is not None and k not in _IGNORED}
    for key, value in given.items():
        is_known = value == _REQUIRED[key] if key in _REQUIRED else key in defaults
        if key == "rescale_factor":
            is_known = _scales_as_we_do(value)
        if not is_known or (key == "do_center_crop" and value and kind in _NEVER_CROP):
            raise _unknown(kind, key, value)
    return kind, {**defaults, **given}


def _scales_as_we_do(factor: Any) -> bool:
    """Whether each pixel times the factor rounds to the same float32 as the pixel over 255."""
    if not isinstance(factor, float):
        return False
    pixels = np.arange(256)
    scaled = (pixels * factor).astype(np.float32)
    return bool((scaled == pixels.astype(np.float32) / np.float32(255)).all())


def _resize_steps(kind: str, config: Mapping[str, Any]) -> list[Step]:
    resample = config["resample"]
    if not isinstance(resample, int) or resample not in _FILTERS:
        raise _unknown(kind, "resample", resample)
    interpolation: Any = _FILTERS[resample]
    sides = _sides("size", config["size"], is_square=config["default_to_square"])
    if isinstance(config["size"], int) and "shortest_edge" in sides and "max_size" in config:
        sides["longest_edge"] = config["max_size"]
    short = sides.get("shortest_edge")
    if kind == "ConvNext" and short is not None:
        if short >= 384:
            return [Resize((short, short), interpolation)]
        return [
            Resize(int(short / config["crop_pct"]), interpolation),
            CenterCrop(short, rounding="huggingface"),
        ]
    if short is not None and sides.keys() <= {"shortest_edge", "longest_edge"}:
        return [Resize(short, interpolation, sides.get("longest_edge"), rounding="huggingface")]
    if kind != "ConvNext" and sides.keys() == {"height", "width"}:
        return [Resize((sides["height"], sides["width"]), interpolation)]
    raise _unknown(kind, "size", config["size"])


def _sides(name: str, size: Any, *, is_square: bool) -> dict[str, int]:
    """Any form of a size, as the dictionary that transformers makes of it."""
    if isinstance(size, int):
        return {"height": size, "width": size} if is_square else {"shortest_edge": size}
    if isinstance(size, list | tuple) and len(size) == 2:
        return {"height": size[0], "width": size[1]}
    if not isinstance(size, Mapping):
        raise ValueError(f"{name} is {size!r}, but must be a number, two of them, or a dict")
    return {key: side for key, side in size.items() if side is not None}


def _by_channel(constants: Any) -> Any:
    constants = frozen(constants)
    return constants if isinstance(constants, tuple) else (constants,) * 3


def _unknown(kind: str, key: str, value: Any) -> ValueError:
    advice = "; leave it out, and call batch(images, pad=(height, width))" * (key == "pad_size")
    return ValueError(f"fusenorm does not know {kind}'s setting {key}={value!r}{advice}")
