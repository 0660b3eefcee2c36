"""The threads that make one epoch's batches, and the keys of its samples."""

import operator
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._chance import Key, for_this_rank
from .batch import Batch
from .plan import Plan
from .workers import Workers


class Maker:
    """Its threads end when it goes, so nothing that they hold refers to it."""

    def __init__(self, plan: Plan, seed: int, epoch: int) -> None:
        self.plan, source = plan, plan.source
        has_length = not source.is_stream and hasattr(type(source.dataset), "__len__")
        self.keys = Keys(for_this_rank(seed), epoch, len(source.dataset) if has_length else 0)
        self.workers = self.started(source.threads)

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
        # Untouched pages cost nothing. A dataset that makes up its samples may claim any length.
        self._counts = np.zeros(length if length < 2**31 else 0, np.uint32).data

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
