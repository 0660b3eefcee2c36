"""What a loader is given, and what follows from that for the batches of one pass."""

import contextlib
import dataclasses
from collections.abc import Callable
from typing import Any

from torch import Generator
from torch.utils.data import IterableDataset

from .._chance import OwnGenerator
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

READ_AT_ONCE = 8  # by a dataset that has __getitems__
_AS_IS = contextlib.nullcontext()


@dataclasses.dataclass(eq=False)
class Source:
    """A dataset with all that a loader does to it."""

    dataset: Any
    pipeline: Any
    field: Place | None
    threads: int
    batch_size: int
    generator: Generator | None
    sampler: Any  # the one on which a loop would set the epoch, or else the loader's
    is_collated_by_user: bool

    def __post_init__(self) -> None:
        self.is_stream = isinstance(self.dataset, IterableDataset)
        self.views = None if self.pipeline is None else Views(self.pipeline)
        self.memories: dict[int, RecycledMemory] = {}  # by how many batches they keep
        check_dataset(self.dataset, has_pipeline=self.views is not None, threads=self.threads)

    def set_epoch(self, epoch: int) -> None:
        for dataset in innermost(self.dataset):
            if hasattr(type(dataset), "set_epoch"):
                dataset.set_epoch(epoch)


@dataclasses.dataclass(eq=False)
class Plan:
    """It is made anew for each pass, since a folder's transform may have been changed."""

    source: Source
    collate_fn: Callable[[Any], Any] | None  # None is PyTorch's default
    pin_memory: bool = False
    keeps_samples: bool = False  # whether a batch's result is `Samples`
    is_batched: bool = True

    def __post_init__(self) -> None:
        dataset, views, threads = self.source.dataset, self.source.views, self.source.threads
        check_dataset(dataset, has_pipeline=views is not None, threads=threads)
        self.read = reader_of(dataset, views, {})
        self.reads_many = self.is_batched and not self.source.is_stream and reads_many(dataset)
        self._has_own_generators = runs_users_code(dataset) and not resets_generators(dataset)
        # Enough to give each thread a task to do and one to follow. Where one thread has much to
        # do for a whole batch, enough to keep several busy.
        samples_ahead = 2 * threads * (READ_AT_ONCE if self.reads_many else 1)
        self.batches_ahead = max(2, -(-samples_ahead // self.source.batch_size))
        if self.collate_fn is not None or (self.reads_many and views is None):
            self.batches_ahead = max(self.batches_ahead, threads)
        # Beside those being made, the loop holds one batch, and for a moment two.
        most_idle = (self.batches_ahead + 2) * (len(views.chains) if views else 1)
        recycled = self.source.memories.setdefault(most_idle, RecycledMemory(most_idle))
        self.memory = (pinned_memory() if self.pin_memory else None) or recycled

    def chance(self, *parts: object) -> contextlib.AbstractContextManager[Any]:
        """For the user's code that reads samples."""
        return OwnGenerator(*parts) if self._has_own_generators else _AS_IS
