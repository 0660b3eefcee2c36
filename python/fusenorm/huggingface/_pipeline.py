"""From an image processor, or its config, to a pipeline."""

from collections.abc import Mapping
from typing import Any

from .._arrays import wrong_type
from .._image.pipeline import Pipeline
from ._settings import (
    ANY_PROCESSOR,
    DETECTORS,
    PROCESSORS,
    Backend,
    Settings,
    resampling_of,
    scaling_of,
    steps_of,
    unknown,
)

_TYPE_KEYS = ("image_processor_type", "feature_extractor_type")
# These concern labels, batches or the library itself, and change no image's values.
_IGNORED = {
    *_TYPE_KEYS,
    *("processor_class", "transformers_version"),
    *("format", "do_convert_annotations", "return_segmentation_masks"),
    *("do_reduce_labels", "reduce_labels", "do_pad", "pad_and_return_pixel_mask"),
    *("device", "disable_grouping", "return_tensors", "image_seq_length"),
}
# These are known only with this value.
_REQUIRED = {"data_format": "channels_first", "use_square_size": False}


def from_huggingface(processor: Any, *, backend: Backend | None = None, **options: Any) -> Pipeline:
    """A pipeline that gives the bits of an image processor, for one that makes one image of each.

    A processor or a setting that it does not know is refused by name. For a processor that pads its
    batches, as DETR's does, call `pipeline.batch(images, pad=True)`. To replace the processor
    itself, or for a vision-language model, use `fusenorm.huggingface.fuse`.

    Args:
        processor: An image processor, a processor that has one, or its config as a dict, such as
            the contents of `preprocessor_config.json`. transformers is not imported.
        backend: Whose bits to give: "pil" or "torchvision". By default it is the processor's own,
            and for a config, which does not tell, "pil".
        options: Further arguments of `Pipeline`, such as `output="torch"` or `dtype`.
    """
    if backend not in (None, "pil", "torchvision"):
        raise ValueError(f"backend is {backend!r}, but must be 'pil' or 'torchvision'")
    config, own_backend = _config_of(processor)
    backend = backend or own_backend
    kind = _kind_of(config)
    settings = _settings_of(kind, config)
    chosen: dict[str, Any] = {"files": "upright_rgb"}
    # An option of the caller's replaces all of ours that it would have to agree with.
    if options.keys().isdisjoint({"pillow", "resampling"}):
        chosen.update(resampling_of(backend))
    brings_constants = not options.keys().isdisjoint({"mean", "std", "normalization"})
    chosen.update(scaling_of("pil" if brings_constants else backend, settings))
    if settings["do_convert_rgb"]:
        chosen.update(background=255)
    return Pipeline(steps_of(kind, settings), **{**chosen, **options})


def _config_of(processor: Any) -> tuple[Settings, Backend]:
    if isinstance(processor, Mapping):
        inner = processor.get("image_processor")
        return inner if isinstance(inner, Mapping) else processor, "pil"
    processor = getattr(processor, "image_processor", processor)
    if not hasattr(processor, "to_dict"):
        raise wrong_type("processor", processor, "an image processor, or its config as a dict")
    name = type(processor).__name__  # its own class, since a subclass may do anything
    # Before version 5 of transformers, only the name tells.
    is_torchvision = getattr(processor, "backend", None) == "torchvision" or name.endswith("Fast")
    config = {**processor.to_dict(), "image_processor_type": name}
    return config, "torchvision" if is_torchvision else "pil"


def _kind_of(config: Settings) -> str:
    name = next((str(config[key]) for key in _TYPE_KEYS if config.get(key)), None)
    if name is None:
        raise ValueError(
            "the config does not name its processor; add the key 'image_processor_type', with a "
            "value such as 'ViTImageProcessor', or pass what AutoImageProcessor loads"
        )
    full_name = name.removesuffix("Pil").removesuffix("Fast")
    kind = full_name.removesuffix("ImageProcessor").removesuffix("FeatureExtractor")
    if kind not in PROCESSORS or kind == full_name:
        raise ValueError(
            f"from_huggingface does not know the processor {name}; it knows those of "
            f"{', '.join(PROCESSORS)}. fusenorm.huggingface.fuse takes others too"
        )
    return kind


def _settings_of(kind: str, config: Settings) -> Settings:
    """As in transformers, a null in the config replaces the class's default."""
    settings = {**ANY_PROCESSOR, **PROCESSORS[kind]}
    for key, value in config.items():
        if key in settings:
            is_unset = value is None and key == "size" and kind in DETECTORS
            settings[key] = settings[key] if is_unset else value
        elif not _changes_nothing(key, value):
            raise unknown(key, value)
    return settings


def _changes_nothing(key: str, value: Any) -> bool:
    if value is None or key in _IGNORED or key.startswith("_"):
        return True
    if key == "auto_map":  # it may name code of the model's own for the images
        return {"AutoImageProcessor", "AutoFeatureExtractor"}.isdisjoint(value)
    return key in _REQUIRED and value == _REQUIRED[key]
