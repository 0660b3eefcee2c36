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
from .readers import check_dataset, reader_of, reads_many, runs_users_code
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
        check_dataset(dataset, has_pipeline=pipeline is not None)

    def __reduce__(self) -> tuple[Any, ...]:
        return Source, (self.dataset, self.pipeline, self.field)

    def set_epoch(self, epoch: int) -> None:
        if hasattr(type(self.dataset), "set_epoch"):
            self.dataset.set_epoch(epoch)


class Maker:
    """Makes the batches of one epoch. Its threads start with the first, and end when it goes."""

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
    ) -> None:
        dataset, views = source.dataset, source.views
        is_whole = not source.is_stream and reads_many(dataset)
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
            runs_users_code(dataset),
            views,
            source.field,
            collate_fn,
            (pinned_memory() if pin_memory else None) or memory,
            threads,
            keeps_samples,
        )
        self.keys = Keys(for_this_rank(seed), epoch, 0 if source.is_stream else _length(dataset))
        self._workers: Workers | None = None

    def started(self, threads: int) -> Workers:
        workers = Workers(threads)
        weakref.finalize(self, workers.stop)
        return workers

    def workers(self) -> Workers:
        self._workers = self._workers or self.started(self.plan.threads)
        return self._workers

    def begun(self, indices: Sequence[Any], *, is_threaded: bool = True) -> Batch:
        batch = Batch(self.plan, self.workers() if is_threaded else None)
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
