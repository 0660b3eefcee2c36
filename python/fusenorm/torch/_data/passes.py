"""One pass over a loader: where its batches come from, and the iterator that hands them out."""

import collections
import contextlib
import copy
import dataclasses
import functools
import itertools
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .._chance import OwnGenerator
from .batch import Batch, named
from .maker import Keys, Maker


@dataclasses.dataclass
class Progress:
    """How far the loop has got in an epoch."""

    epoch: int = 0
    batches: int = 0  # that it has received
    # What else is needed to go on from there. It holds plain values and tensors.
    more: dict[str, Any] = dataclasses.field(default_factory=dict)
    is_finished: bool = False


class Feed(NamedTuple):
    maker: Maker
    progress: Progress
    batches: Iterator[Batch]  # it begins each as it gives it


def sampled(
    maker: Maker, lists: Iterator[list[Any]], to_skip: int, chance: OwnGenerator
) -> Iterator[Batch]:
    """For a dataset that gives samples by index. The sampler runs in the loop's own thread."""
    for number in itertools.count():
        with chance:
            indices = next(lists, None)
        if indices is None:
            return
        if number < to_skip:
            maker.keys.of(indices)  # which counts the repeats
        else:
            yield maker.begun(indices)


def streamed(maker: Maker, start: Progress, seed: int, *, drop_last: bool) -> Iterator[Batch]:
    """One thread reads the stream in order, and hands each batch to the others."""
    source = maker.plan.source
    thread, size = maker.started(min(1, source.threads)), source.batch_size
    chance = maker.plan.chance("stream", seed, start.epoch)
    reader = _StreamReader(source.dataset, dict(start.more), maker.keys, chance)
    while True:
        batch = Batch(maker.plan, maker.workers)
        batch.submit(functools.partial(reader.read, batch, size, size if drop_last else 1), thread)
        yield batch


class _StreamReader:
    def __init__(self, stream: Any, start: dict[str, Any], keys: Keys, chance: Any) -> None:
        self._stream = stream
        self._start = start
        self._keys = keys
        self._chance = chance
        self._samples: Iterator[Any] | None = None
        self._has_state = all(hasattr(type(stream), n) for n in ("state_dict", "load_state_dict"))
        # Hugging Face's streams take a state only in its own epoch, and then for every pass.
        self._is_sticky = "stream" in start and type(stream).__module__.startswith("datasets.")
        self._to_skip = 0 if "stream" in start else start.get("samples", 0)
        keys.position = start.get("samples", 0)

    def read(self, batch: Batch, most: int, least: int) -> None:
        first, error = self._keys.position, None
        samples: list[Any] = []
        try:
            with self._chance, contextlib.suppress(StopIteration):
                while len(samples) < most and not batch.is_dropped():
                    sample, self._to_skip = self._next(), self._to_skip - 1
                    samples += [sample] * (self._to_skip < 0)
            if self._has_state:
                batch.state["stream"] = copy.deepcopy(self._stream.state_dict())
        except BaseException as raised:
            error = named(raised, f"sample {first + len(samples)}")
        keys = self._keys.of([None] * len(samples))
        batch.state["samples"] = self._keys.position
        if error is not None or len(samples) < least:
            batch.end_with(error or StopIteration())
        else:
            batch.begin(range(first, first + len(samples)), keys, samples)

    def _next(self) -> Any:
        if self._samples is not None:
            return next(self._samples)
        self._samples = iter(())  # what is left if the stream cannot begin
        if self._is_sticky:
            self._stream.set_epoch(self._start["stream"]["epoch"])
        if "stream" in self._start:
            self._stream.load_state_dict(self._start["stream"])
        self._samples = iter(self._stream)
        try:
            return next(self._samples)
        finally:
            if self._is_sticky:
                self._stream.load_state_dict({})


class Pass:
    """An iterator, which like a DataLoader's goes on with the next batch after an error.

    It begins at the first `next`, since a trainer may set the epoch after it has made one. Its
    threads end with the last batch, when it is dropped, and at the program's exit.
    """

    def __init__(
        self, begin: Callable[[], Feed | None], length: Callable[[], int], timeout: float = 0
    ) -> None:
        self._begin: Callable[[], Feed | None] | None = begin
        self._length = length
        self._timeout = timeout
        self._feed: Feed | None = None
        self._begun: collections.deque[Batch] = collections.deque()
        self._lock = threading.Lock()
        self._process = os.getpid()

    def __iter__(self) -> "Pass":
        return self

    def __len__(self) -> int:
        return self._length()

    def __next__(self) -> Any:
        if self._begin is None and self._process != os.getpid():
            raise RuntimeError("this pass's threads were left behind by a fork; start a new one")
        with self._lock:
            if self._begin is not None:
                self._feed, self._begin, self._process = self._begin(), None, os.getpid()
            if self._feed is None or not self._begin_more(self._feed):
                self._finish()
                raise StopIteration
            self._begun[0].wait(self._timeout)
            batch = self._begun.popleft()
            self._feed.progress.batches += 1
            self._feed.progress.more.update(batch.state)
            if not self._begin_more(self._feed):
                self._finish()
            try:
                return batch.result()
            except StopIteration:  # a stream's end
                self._finish()
                raise

    def _begin_more(self, feed: Feed) -> bool:
        """Whether any batch is left."""
        room = max(0, feed.maker.plan.batches_ahead - len(self._begun))
        try:
            self._begun.extend(itertools.islice(feed.batches, room))
        except BaseException as error:
            # The batches before it are still due. After Ctrl-C here, the order is lost.
            is_ours = isinstance(error, Exception)
            self._begun.append(Batch(feed.maker.plan, None))
            self._begun[-1].end_with(error if is_ours else RuntimeError(f"cut by {error!r}"))
            if not is_ours:
                raise
        return bool(self._begun)

    def _finish(self) -> None:
        if self._feed is not None:
            self._feed.progress.is_finished = True
        self._feed = None
        self._begun.clear()
