"""A dataset that gives a pipeline each sample's index and the epoch."""

import copy
import operator
from collections.abc import Mapping
from multiprocessing.context import get_spawning_popen
from typing import Any

from torch.utils.data import Dataset, IterableDataset

from .._arrays import wrong_type
from .._pipeline import Pipeline
from ._repeats import RepeatWatch
from ._shared import SharedIntegers

_SharedEpoch = SharedIntegers  # its name in the pickles of version 0.1


class PipelineDataset(Dataset[Any]):
    """Runs `pipeline` on the image in each of `dataset`'s samples.

    A sample's bits depend on its index and the epoch alone, whichever worker or rank loads it. It
    warns once if that makes the augmentation repeat. The public attributes of `dataset`, such as
    `classes`, can be read through it.

    Args:
        dataset: Has a length, and gives samples by index.
        field: Where the image is in a sample. By default it is a tuple's or a list's first item, a
            dictionary's "image", or else the whole sample.
    """

    def __init__(self, dataset: Any, pipeline: Pipeline, *, field: int | str | None = None) -> None:
        if isinstance(dataset, IterableDataset) or not hasattr(dataset, "__getitem__"):
            raise TypeError(
                "dataset must give samples by index; in a stream, call the pipeline yourself with "
                "each sample's own number"
            )
        if not callable(pipeline):
            raise wrong_type("pipeline", pipeline, "a Pipeline")
        self.dataset = dataset
        self.pipeline = pipeline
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
        field = self._field
        if field is None and not isinstance(sample, tuple | list | Mapping):
            return self.pipeline(sample, place, epoch)
        if field is None:
            field = "image" if isinstance(sample, Mapping) else 0
        if isinstance(sample, Mapping) and field not in sample:
            raise ValueError(f"a sample has {list(sample)} but no {field!r}; name one with field=")
        items: Any = dict(sample) if isinstance(sample, Mapping) else list(sample)
        items[field] = self.pipeline(sample[field], place, epoch)
        if not isinstance(sample, tuple):
            return items
        return sample._make(items) if hasattr(sample, "_make") else tuple(items)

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

    def _new_watch(self) -> RepeatWatch | None:
        return (
            RepeatWatch(operator.length_hint(self.dataset)) if _is_random(self.pipeline) else None
        )


def _is_random(pipeline: object) -> bool:
    """False for any other callable, of which nothing is known."""
    return isinstance(pipeline, Pipeline) and pipeline._is_random
