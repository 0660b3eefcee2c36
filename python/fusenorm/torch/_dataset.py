"""A dataset that gives a pipeline each sample's index and the epoch."""

import copy
import operator
from collections.abc import Sequence
from multiprocessing.context import get_spawning_popen
from typing import Any

from torch.utils.data import Dataset, IterableDataset

from .._arrays import wrong_type
from .._pipeline import Pipeline
from ._annotations import Annotations
from ._repeats import RepeatWatch
from ._samples import Path, Place, image_path, part_at, replaced
from ._shared import SharedIntegers

_SharedEpoch = SharedIntegers  # its name in the pickles of version 0.1


class PipelineDataset(Dataset[Any]):
    """Runs `pipeline` on the image in each of `dataset`'s samples.

    A sample's bits depend on its index and the epoch alone, whichever worker or rank loads it. It
    warns once if that makes the augmentation repeat. The public attributes of `dataset`, such as
    `classes`, can be read through it.

    Args:
        dataset: Has a length, and gives samples by index.
        pipeline: With a list, the nth pipeline makes the sample's view n. The image is then
            replaced by a list of results, and so is each place that the arguments below name.
        field: Where the image is in a sample. By default it is a tuple's or a list's first item, a
            dictionary's "image", or else the whole sample. Here and below, a place is a position, a
            key, or a tuple of them for a nested sample, such as (1, "boxes").
        mask: Where the labels are: uint8 or bool of shape (H, W) or (N, H, W), or a PIL image.
            They follow the image's crops, resize, flips and warps, and come out as uint8.
        mask_fill: The label for what lies outside the image.
        boxes: Where the (N, 4) boxes are, which `Draw.boxes_to_output` maps.
        per_box: A list of the places that have an entry for each box, such as its label. Boxes that
            leave the output are dropped from them all. Without it, such a box stays, as zeros.
        min_box_size: With `per_box`, a box is also dropped if a side is shorter in the output.
    """

    _annotations: Annotations | None = None  # the pickles of version 0.1 lack it

    def __init__(
        self,
        dataset: Any,
        pipeline: Pipeline | Sequence[Pipeline],
        *,
        field: Place | None = None,
        mask: Place | None = None,
        mask_fill: int = 0,
        boxes: Place | None = None,
        per_box: list[Place] | None = None,
        min_box_size: float = 1,
    ) -> None:
        if isinstance(dataset, IterableDataset) or not hasattr(dataset, "__getitem__"):
            raise TypeError(
                "dataset must give samples by index; in a stream, call the pipeline yourself with "
                "each sample's own number"
            )
        annotations = Annotations(mask, mask_fill, boxes, per_box, min_box_size)
        if mask is not None or boxes is not None:
            self._annotations = annotations
        for each in _listed(pipeline) or [pipeline]:
            if not callable(each):
                raise wrong_type("pipeline", each, "a Pipeline, or a list of one or more")
            if self._annotations is not None and not isinstance(each, Pipeline):
                raise wrong_type("pipeline", each, "a Pipeline, whose draws masks and boxes follow")
        self.dataset = dataset
        self.pipeline: Any = pipeline
        self._field = field
        self._epoch = SharedIntegers(1)
        self._repeats = self._new_watch()

    def set_epoch(self, epoch: int) -> None:
        """Call it before each epoch's loop. It reaches persistent workers too."""
        if not 0 <= operator.index(epoch) < 2**63:
            raise ValueError(f"epoch is {epoch}, but must be from 0 to 2**63 - 1")
        self._epoch.owned_view()[0] = operator.index(epoch)
        if self._repeats is not None:
            self._repeats.start_epoch()

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> Any:
        sample = self.dataset[index]
        place = index + len(self) if index < 0 else index
        epoch = int(self._epoch.view()[0])
        if self._repeats is not None and _is_random(self.pipeline):
            self._repeats.note_load(operator.index(place))
        views = [
            self._new_parts(sample, pipeline, place, epoch, view)
            for view, pipeline in enumerate(_listed(self.pipeline))
        ]
        for path, part in views[0].items():
            each = part if callable(self.pipeline) else [parts[path] for parts in views]
            sample = replaced(sample, path, each)
        return sample

    def __getattr__(self, name: str) -> Any:
        # Not the private ones: a loader that found `__getitems__` would bypass the pipeline.
        if name.startswith("_") or "dataset" not in vars(self):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.dataset, name)

    def __copy__(self) -> "PipelineDataset":
        """The copy has an epoch of its own."""
        duplicate = object.__new__(type(self))
        vars(duplicate).update(
            vars(self), _epoch=copy.deepcopy(self._epoch), _repeats=self._new_watch()
        )
        return duplicate

    def __getstate__(self) -> dict[str, Any]:
        """The record of what was loaded goes to spawned workers, but not into files or copies."""
        is_for_worker = get_spawning_popen() is not None
        return {k: v for k, v in vars(self).items() if k != "_repeats" or is_for_worker}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_repeats" not in state:
            self._repeats = self._new_watch()

    def _new_parts(
        self, sample: Any, pipeline: Pipeline, index: int, epoch: int, view: int
    ) -> dict[Path, Any]:
        path = image_path(sample, self._field)
        image = part_at(sample, path, "field")
        # A user's own callable need not know of views.
        key: dict[str, Any] = {"view": view} if view > 0 else {}
        parts = {path: pipeline(image, index, epoch, **key)}
        if self._annotations is not None:
            # Masks and boxes are those of the upright image.
            size = pipeline._size_of(image, pipeline._orientation)
            draw = pipeline.sample(*size, index, epoch, view=view, orientation=1)
            parts.update(self._annotations.moved(sample, pipeline, draw))
        return parts

    def _new_watch(self) -> RepeatWatch | None:
        return (
            RepeatWatch(operator.length_hint(self.dataset)) if _is_random(self.pipeline) else None
        )


def _listed(pipeline: Any) -> Sequence[Any]:
    return pipeline if isinstance(pipeline, list | tuple) and not callable(pipeline) else [pipeline]


def _is_random(pipeline: object) -> bool:
    """False for any other callable, of which nothing is known."""
    return any(isinstance(each, Pipeline) and each._is_random for each in _listed(pipeline))
