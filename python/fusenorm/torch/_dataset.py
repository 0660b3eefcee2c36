"""A dataset that gives a pipeline each sample's index and the epoch."""

# mypy: allow-untyped-calls

import copy
import operator
import os
import weakref
from collections.abc import Mapping
from typing import Any

import torch
from torch.utils.data import Dataset, IterableDataset, get_worker_info

from .._arrays import wrong_type
from .._pipeline import Pipeline


class PipelineDataset(Dataset[Any]):
    """Runs `pipeline` on the image in each of `dataset`'s samples.

    A sample's bits depend on its index and the epoch alone, whichever worker or rank loads it.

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
        self._epoch = _SharedEpoch()

    def set_epoch(self, epoch: int) -> None:
        """Call it before each epoch's loop. It reaches persistent workers too."""
        if not 0 <= operator.index(epoch) < 2**63:
            raise ValueError(f"epoch is {epoch}, but must be from 0 to 2**63 - 1")
        self._epoch.set(operator.index(epoch))

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> Any:
        sample = self.dataset[index]
        place = index + len(self) if index < 0 else index
        field = self._field
        if field is None and not isinstance(sample, tuple | list | Mapping):
            return self.pipeline(sample, place, self._epoch.get())
        if field is None:
            field = "image" if isinstance(sample, Mapping) else 0
        if isinstance(sample, Mapping) and field not in sample:
            raise ValueError(f"a sample has {list(sample)} but no {field!r}; name one with field=")
        items: Any = dict(sample) if isinstance(sample, Mapping) else list(sample)
        items[field] = self.pipeline(sample[field], place, self._epoch.get())
        if not isinstance(sample, tuple):
            return items
        return sample._make(items) if hasattr(sample, "_make") else tuple(items)

    def __copy__(self) -> "PipelineDataset":
        """The copy has an epoch of its own."""
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self), _epoch=copy.deepcopy(self._epoch))
        return duplicate


class _SharedEpoch:
    """A number in memory that a process shares with the loader workers that it starts.

    Ranks that were started from one parent inherit its memory too, yet each must keep its own
    epoch. So a process moves to memory of its own before it writes or starts a worker.
    """

    _owner: int | None
    _value: torch.Tensor

    def __init__(self) -> None:
        self.__setstate__((torch.zeros((), dtype=torch.int64, device="cpu"),))

    def get(self) -> int:
        return int(self._value)

    def set(self, epoch: int) -> None:
        self.take_ownership()
        self._value.fill_(epoch)

    def take_ownership(self) -> None:
        if self._owner != os.getpid() and get_worker_info() is None:
            with torch.inference_mode(False):
                self._value = self._value.clone().share_memory_()
            self._owner = os.getpid()

    def __getstate__(self) -> tuple[torch.Tensor]:
        self.take_ownership()
        return (self._value,)

    def __setstate__(self, state: tuple[torch.Tensor]) -> None:
        self._owner = None
        self._value = state[0]
        _EPOCHS.add(self)


_EPOCHS: weakref.WeakSet[_SharedEpoch] = weakref.WeakSet()


def _prepare_to_fork() -> None:
    for epoch in list(_EPOCHS):
        epoch.take_ownership()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_prepare_to_fork)
