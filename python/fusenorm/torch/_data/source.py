"""A dataset with all that a loader does to it, and the threads that make its batches."""

import operator
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from torch.utils.data import IterableDataset

from .._chance import Key, for_this_rank
from .batch import READ_AT_ONCE, Batch, Plan
from .memory import RecycledMemory, pinned_memory
from .readers import (
    check_dataset,
    innermost,
    reader_of,
    reads_many,
    resets_generators,
    runs_users_code,
)
from .samples import Place
from .views import Views
from .workers import Workers


class Source:
    def __init__(self, dataset: Any, pipeline: Any, field: Place | None) -> None:
        self.dataset = dataset
        self.pipeline = pipeline
        self.field = field
        self.is_stream = isinstance(dataset, IterableDataset)
        self.views = None if pipeline is None else Views(pipeline)
        self.memories: dict[int, RecycledMemory] = {}  # by how many batches they keep

    def __reduce__(self) -> tuple[Any, ...]:
        return Source, (self.dataset, self.pipeline, self.field)

    def set_epoch(self, epoch: int) -> None:
        for dataset in innermost(self.dataset):
            if hasattr(type(dataset), "set_epoch"):
                dataset.set_epoch(epoch)


class Maker:
    """Makes the batches of one epoch. Its threads end when it goes."""

    def __init__(
        self,
        source: Source,
        seed: int,
        epoch: int,
        threads: int,
        batch_size: int,
        collate_fn: Callable[[Any], Any] | None,
        *,
        pin_memory: bool = False,
        keeps_samples: bool = False,
        is_batched: bool = True,
    ) -> None:
        dataset, views = source.dataset, source.views
        check_dataset(dataset, has_pipeline=views is not None, threads=threads)
        is_whole = is_batched and not source.is_stream and reads_many(dataset)
        # Enough to give each thread a task to do and one to follow. Where one thread has much to
        # do for a whole batch, enough to keep several busy.
        self.batches_ahead = max(
            2, -(-2 * threads * (READ_AT_ONCE if is_whole else 1) // batch_size)
        )
        if collate_fn is not None or (is_whole and views is None):
            self.batches_ahead = max(self.batches_ahead, threads)
        # Beside those being made, the loop holds one batch, and for a moment two.
        most_idle = (self.batches_ahead + 2) * (len(views.chains) if views else 1)
        memory = source.memories.setdefault(most_idle, RecycledMemory(most_idle))
        self.plan = Plan(
            reader_of(dataset, views, {}),  # now, since a folder's transform may have been changed
            dataset.__getitems__ if is_whole else None,
            runs_users_code(dataset) and not resets_generators(dataset),
            views,
            source.field,
            collate_fn,
            (pinned_memory() if pin_memory else None) or memory,
            threads,
            keeps_samples,
        )
        self.keys = Keys(for_this_rank(seed), epoch, 0 if source.is_stream else _length(dataset))
        self.workers = self.started(threads)

    def started(self, threads: int) -> Workers | None:
        workers = Workers(threads) if threads else None
        if workers:
            weakref.finalize(self, workers.stop)
        return workers

    def begun(self, indices: Sequence[Any]) -> Batch:
        batch = Batch(self.plan, self.workers)
        batch.begin(indices, self.keys.of(indices))
        return batch


class Keys:
    """The nth repeat of an index within an epoch is its view n."""

    def __init__(self, seed: int, epoch: int, length: int) -> None:
        self.position = 0  # how many samples have had a key
        self._seed = seed
        self._epoch = epoch
        self._counts = np.zeros(length, np.uint32).data  # untouched pages cost nothing

    def of(self, indices: Sequence[Any]) -> list[Key]:
        """A sample with no place in a dataset, such as a stream's, goes by its position."""
        keys, counts, places = [], self._counts, range(len(self._counts))
        for position, index in enumerate(indices, self.position):
            try:
                place = places[operator.index(index)]
            except (TypeError, IndexError):
                keys.append(Key(position, self._epoch, 0, self._seed))
            else:
                keys.append(Key(place, self._epoch, counts[place], self._seed))
                counts[place] += 1
        self.position += len(keys)
        return keys


def _length(dataset: Any) -> int:
    # A dataset that makes up its samples may claim any length.
    length = len(dataset) if hasattr(type(dataset), "__len__") else 0
    return length if length < 2**31 else 0
