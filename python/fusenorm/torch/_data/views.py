"""One transform or several, which all start from one decoding of a sample's image."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import torch

from ..._arrays import wrong_type
from ..._image.kinds import has_effects
from ..._image.pillow import is_pil
from ..._image.pipeline import Pipeline, runner_of
from ..._image.steps import CenterCrop, Letterbox, RandomErasing, Resize
from .._chance import Key
from .._fuse.chain import Passage, Slot
from .._fuse.kinds import tv_class
from .._fuse.output import Output
from .._fuse.parts import ANNOTATIONS
from .._fuse.transform import chain_of, fuse, takes_whole_samples
from .samples import Path, part_at, replaced

_PLAIN_TYPES = (int, str, bytes, float, PurePath)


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
        self._take_samples = all(map(takes_whole_samples, fused.values()))
        steps = (s for chain in self.chains for each in chain.runners for s in each.steps)
        self._move_at_random = any(map(_moves_at_random, steps))

    def take_whole(self, sample: Any, path: Path, image: Any) -> bool:
        """Whether the sample has parts that must move with its image. Raises if they cannot."""
        if not (others := _pictures_in(sample)):
            return False
        others = [part for part in others if part is not part_at(sample, path, "field")]
        names = [n for n in ANNOTATIONS for part in others if isinstance(part, tv_class(n) or ())]
        if names and self._take_samples:
            return True
        if not names and others and self._move_at_random:
            size = runner_of(_AS_IT_IS).job(image, 0, 0, 0).shape(0)[1:]
            names = ["mask or a second image" for part in others if size in _sizes_of(part)]
        if names:
            raise ValueError(
                f"it holds a {names[0]}, which would stay behind as its image moves: use a "
                "torchvision v2 transform, and give each mask or box its tv_tensors class; or name "
                "them in a PipelineDataset's mask= and boxes="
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

        Only a loader gives `slots`, which may be empty. Its samples have generators of their own.
        """
        is_unpacked = path is not None and type(sample) is tuple
        for view, chain in enumerate(self.chains):
            given = chain.standing_for(image, is_alone=path is None)
            given = given if path is None else replaced(sample, path, given)
            slot = slots[view] if slots else None
            yield chain.passage(given, keys[view], is_unpacked, slot, slots is not None)

    def joined(self, results: list[Any]) -> Any:
        return results if self._is_list else results[0]


_AS_IT_IS = Pipeline(files="rgb")


def _pictures_in(sample: Any) -> list[Any]:
    """Its arrays, tensors and PIL images."""
    if not isinstance(sample, (tuple, list, dict, Mapping)):
        return [sample] if isinstance(sample, torch.Tensor | np.ndarray) or is_pil(sample) else []
    items = sample if isinstance(sample, (tuple, list)) else sample.values()
    return [
        each for item in items if not isinstance(item, _PLAIN_TYPES) for each in _pictures_in(item)
    ]


def _sizes_of(picture: Any) -> tuple[Any, ...]:
    """What its height and width may be."""
    if is_pil(picture):
        return (picture.size[::-1],)
    shape = tuple(picture.shape)
    return shape[-2:], shape[:2]


def _moves_at_random(step: Any) -> bool:
    if has_effects(step):
        return hasattr(step, "interpolation")  # which only the warps have
    return not isinstance(step, Resize | CenterCrop | Letterbox | RandomErasing)
