"""Batches from threads that write straight into them."""

import collections
import itertools
import operator
import os
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import torch
from torch.utils.data import BatchSampler, RandomSampler, SequentialSampler, default_collate

from .._arrays import wrong_type
from ._fuse import fuse
from ._loader_batch import Batch, Key
from ._loader_memory import PinnedMemory, RecycledMemory, pinned_memory
from ._workers import Workers

# A thread takes the GIL about once for this many files, and a pass that stops waits for them.
_MOST_TASK_SAMPLES = 8
_MOST_DEFAULT_THREADS = 16


class Loader:
    """Gives `(inputs, targets)` for each batch, in place of a `DataLoader` and its processes.

    Each pass is the next epoch, from 0. A sample is `pipeline(image, index, epoch)`, and the nth
    repeat of an index in an epoch is its view n. Batches are the caller's to keep or to change.

    Args:
        samples: Has a length, and gives `(image, target)` by index, to several threads at once. The
            image is anything that a pipeline takes, and at best a JPEG's path or bytes.
        pipeline: A `Pipeline` or a fused transform. Any other transform is fused first. Its `seed`
            changes the augmentation; PyTorch's generators change only the order.
        batch_size, shuffle, sampler, drop_last, pin_memory, generator: As for a `DataLoader`.
        threads: How many make the batches. By default, this process's share of the CPUs, up to 16.
    """

    def __init__(
        self,
        samples: Any,
        pipeline: Callable[..., Any],
        batch_size: int = 1,
        shuffle: bool | None = None,
        *,
        sampler: Iterable[int] | None = None,
        drop_last: bool = False,
        pin_memory: bool = False,
        generator: torch.Generator | None = None,
        threads: int | None = None,
    ) -> None:
        if not (hasattr(samples, "__getitem__") and hasattr(samples, "__len__")):
            raise wrong_type("samples", samples, "a list or a dataset of (image, target)")
        if sampler is not None and shuffle:
            raise ValueError("give shuffle or sampler, but not both")
        if sampler is None and shuffle:
            sampler = RandomSampler(samples, generator=generator)
        self.dataset = samples
        self.sampler = SequentialSampler(samples) if sampler is None else sampler
        self.batch_size = _counted("batch_size", batch_size, least=1)
        self.drop_last = bool(drop_last)
        self.pin_memory = bool(pin_memory)
        self.threads = (
            _default_threads() if threads is None else _counted("threads", threads, least=1)
        )
        self._transform = fuse(pipeline)
        self._epoch = 0
        self._samplers_epoch = 0  # as this loader last left it
        # Beside those being made, the loop holds one batch, and for a moment two.
        self._memory = RecycledMemory(most_idle=self._batches_ahead() + 2)

    def set_epoch(self, epoch: int) -> None:
        """Sets the next pass's epoch, and the sampler's too."""
        self._epoch = _counted("epoch", epoch, least=0)
        if hasattr(self.sampler, "set_epoch"):
            self.sampler.set_epoch(self._epoch)
            self._samplers_epoch = getattr(self.sampler, "epoch", 0)

    def __len__(self) -> int:
        return len(self._batch_sampler())

    def __iter__(self) -> Iterator[tuple[torch.Tensor, Any]]:
        # A loop that was written for a DataLoader sets the sampler's epoch, which is then ours too.
        samplers_epoch = getattr(self.sampler, "epoch", 0)
        is_set = hasattr(self.sampler, "set_epoch") and samplers_epoch != self._samplers_epoch
        self.set_epoch(samplers_epoch if is_set else self._epoch)
        epoch, self._epoch = self._epoch, self._epoch + 1
        memory = (pinned_memory() if self.pin_memory else None) or self._memory
        batches = (
            Batch(self.dataset, self._transform, keys, self._transform._seeded(epoch), memory.empty)
            for keys in _with_views(self._batch_sampler(), len(self.dataset))
        )
        return _Pass(batches, self._batches_ahead(), self._task_samples(), self.threads, memory)

    def _batch_sampler(self) -> BatchSampler:
        return BatchSampler(self.sampler, self.batch_size, self.drop_last)

    def _batches_ahead(self) -> int:
        """Enough to give each thread a sample to do and one to follow."""
        return max(2, -(-2 * self.threads // self.batch_size))

    def _task_samples(self) -> int:
        return max(1, min(_MOST_TASK_SAMPLES, self.batch_size // self.threads))


class _Pass:
    """An iterator, which like a DataLoader's goes on with the next batch after an error.

    Its threads end with the last batch, at an error, when it is dropped, and at the program's exit.
    """

    def __init__(
        self,
        batches: Iterator[Batch],
        ahead: int,
        task_samples: int,
        threads: int,
        memory: RecycledMemory | PinnedMemory,
    ) -> None:
        self._batches = batches
        self._ahead = ahead
        self._task_samples = task_samples
        self._memory = memory
        self._begun: collections.deque[Batch] = collections.deque()
        self._workers = Workers(threads)
        weakref.finalize(self, self._workers.stop)
        self._begin_more()

    def __iter__(self) -> "_Pass":
        return self

    def __next__(self) -> tuple[torch.Tensor, Any]:
        try:
            self._begin_more()
            if not self._begun:
                raise StopIteration
            self._begun[0].wait()
            inputs, targets = self._begun.popleft().result()
            self._begin_more()
            if not self._begun:
                self._workers.stop()
            return inputs, self._memory.keep(default_collate(targets))
        except BaseException:
            self._workers.stop()
            raise

    def _begin_more(self) -> None:
        for batch in itertools.islice(self._batches, self._ahead - len(self._begun)):
            self._workers.submit(batch.tasks(self._task_samples))
            self._begun.append(batch)
        if self._begun:
            self._workers.start()


def _with_views(batches: Iterable[list[Any]], length: int) -> Iterator[list[Key]]:
    counts = np.zeros(length, np.uint32)
    for indices in batches:
        keys = []
        for index in map(operator.index, indices):
            if not 0 <= index < length:
                raise IndexError(f"the sampler gave {index}, but there are {length} samples")
            keys.append(Key(index, counts.item(index)))
            counts[index] = keys[-1].view + 1
        yield keys


def _counted(name: str, value: Any, least: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong_type(name, value, "an integer") from None
    if number < least:
        raise ValueError(f"{name} is {number}, but must be {least} or more")
    return number


def _default_threads() -> int:
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    ranks = int(os.environ.get("LOCAL_WORLD_SIZE", "1"))  # torchrun's, on this machine
    return max(1, min(_MOST_DEFAULT_THREADS, cpus // ranks))
