"""One transform or several, which all start from one decoding of a sample's image."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from ..._arrays import wrong_type
from ..._image.files import OpenFile, is_file
from ..._image.pillow import is_pil
from ..._image.pipeline import Pipeline, runner_of
from ..._image.yuv import Yuv
from .._chance import Key
from .._fuse.chain import Passage, Slot
from .._fuse.kinds import tv_class
from .._fuse.output import Output
from .._fuse.parts import ANNOTATIONS
from .._fuse.transform import chain_of, fuse
from .samples import Path, replaced

_PLAIN_TYPES = (int, str, bytes, float, PurePath)
# After only these, a mask that was left as it is still fits its image, or can be scaled to.
_KEEP_PLACES = {
    *("ToTensor", "PILToTensor", "ToImage", "ToPILImage", "ToPureTensor", "MaybeToTensor", "RGB"),
    *("ToDtype", "ConvertImageDtype", "Normalize", "Output", "Identity", "Resize", "Letterbox"),
    *("ColorJitter", "Grayscale", "RandomGrayscale", "GaussianBlur", "RandomAdjustSharpness"),
    *("RandomInvert", "RandomSolarize", "RandomPosterize", "RandomAutocontrast", "RandomEqualize"),
    *("RandomPhotometricDistort", "RandomErasing"),
}


class Views:
    def __init__(self, given: Any) -> None:
        self.given = given
        self._is_list = isinstance(given, list | tuple) and not callable(given)
        transforms = given if self._is_list else [given]
        if not transforms:
            raise wrong_type("pipeline", given, "a Pipeline or a transform, or a list of them")
        fused = {id(transform): fuse(transform) for transform in transforms}
        self.chains = [chain_of(fused[id(transform)]) for transform in transforms]
        self.max_pixels = min(chain.max_pixels for chain in self.chains)
        outputs = [s for chain in self.chains for s in chain.steps if type(s) is Output]
        self.is_channels_last = any(step.layout == "channels_last" for step in outputs)
        self._take_samples = all(chain.takes_samples for chain in self.chains)
        self._keep_places = all(_keeps_places(s) for chain in self.chains for s in chain.steps)

    def take_whole(self, sample: Any, moved: Sequence[Path], image: Any) -> bool:
        """Whether the sample has parts that must move with its image. Raises if they cannot.

        `moved` has the image's place, and those of any other parts that are taken care of.
        """
        if not _pictures_in(sample):
            return False
        for path in moved:
            sample = replaced(sample, path, None)
        others = _pictures_in(sample)
        classes = {name: tv_class(name) or () for name in (*ANNOTATIONS, "Image", "Video")}
        names = [name for name in classes for part in others if isinstance(part, classes[name])]
        if names and self._take_samples:
            return True
        names = [name for name in names if name in ANNOTATIONS]
        # Whoever names some parts knows that the others stay.
        if not self._keep_places and others and len(moved) == 1:
            sizes = _sizes_of(image)
            is_placed = [isinstance(part, str) or sizes & _sizes_of(part) for part in others]
            names += ["mask, a second image or boxes"] * any(is_placed)
        if names:
            raise ValueError(
                f"it holds a {names[0]}, which would stay behind as its image moves. Leave that "
                "out, or give it its tv_tensors class and use a torchvision v2 transform, or name "
                "it in a PipelineDataset's mask= or boxes= and use a Pipeline"
            )
        return False

    def passages(
        self,
        sample: Any,
        path: Path | None,
        image: Any,
        keys: Sequence[Key],
        slots: Sequence[Slot] | None = None,
    ) -> Iterator[Passage]:
        """One for each view. `path` is None for the image alone, or else its place in the sample.

        A loader may give `slots`.
        """
        is_unpacked = path is not None and type(sample) is tuple
        for view, chain in enumerate(self.chains):
            given = chain.standing_for(image, is_alone=path is None)
            given = given if path is None else replaced(sample, path, given)
            slot = slots[view] if slots else None
            yield chain.passage(given, keys[view], is_unpacked, slot)

    def joined(self, results: list[Any]) -> Any:
        return results if self._is_list else results[0]


_AS_IT_IS = Pipeline(files="rgb")


def _pictures_in(sample: Any) -> list[Any]:
    """Its PIL images and arrays of two axes or more; and the key of any file or plain boxes."""
    if isinstance(sample, (tuple, list)):
        items, keys = sample, []
    elif isinstance(sample, (dict, Mapping)):
        items = list(sample.values())
        keys = [key for key in ("boxes", "bytes") if key in sample and _is_placed(sample, key)]
    else:
        return [sample] if getattr(sample, "ndim", 0) >= 2 or is_pil(sample) else []
    return keys + [
        each for item in items if not isinstance(item, _PLAIN_TYPES) for each in _pictures_in(item)
    ]


def _is_placed(sample: Mapping[Any, Any], key: str) -> bool:
    return is_file(sample) if key == "bytes" else getattr(sample[key], "ndim", 0) == 2


def _sizes_of(picture: Any) -> set[tuple[int, ...]]:
    """What its height and width may be."""
    if isinstance(picture, OpenFile | Yuv):
        return {runner_of(_AS_IT_IS).job(picture, 0, 0, 0).shape(0)[1:]}
    if is_pil(picture):
        return {picture.size[::-1]}
    shape = tuple(getattr(picture, "shape", ()))
    pairs = [shape[-2:], shape[:2]] if len(shape) == 3 else [shape[-2:]]
    return {pair for pair in pairs if len(pair) == 2}


def _keeps_places(step: Any) -> bool:
    inner = runner_of(step).steps if isinstance(step, Pipeline) else None
    inner = step.transforms if type(step).__name__ == "RandomApply" else inner
    return type(step).__name__ in _KEEP_PLACES if inner is None else all(map(_keeps_places, inner))
