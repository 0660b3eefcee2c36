"""One pass over a loader: where its batches come from, and the iterator that hands them out."""

import collections
import copy
import dataclasses
import functools
import itertools
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .._chance import OwnGenerator
from .batch import Batch, named
from .source import Keys, Maker
from .workers import Workers


@dataclasses.dataclass
class Progress:
    """How far the loop has got in an epoch."""

    epoch: int = 0
    batches: int = 0  # that it has received
    # What else is needed to go on from there. It holds plain values and tensors.
    more: dict[str, Any] = dataclasses.field(default_factory=dict)
    is_finished: bool = False


class Feed:
    """Begins one batch after another."""

    def __init__(self, maker: Maker, progress: Progress) -> None:
        self.maker = maker
        self.progress = progress

    def next(self) -> Batch | None:
        raise NotImplementedError

    def note_received(self, batch: Batch) -> None:
        self.progress.batches += 1


class SampledFeed(Feed):
    """For a dataset that gives samples by index. The sampler runs in the loop's own thread."""

    def __init__(
        self,
        maker: Maker,
        progress: Progress,
        batches: Iterable[Any],
        chance: OwnGenerator,
        after_first: Callable[[], None],
    ) -> None:
        super().__init__(maker, progress)
        self._chance = chance
        self._batches = _in_turn(batches, after_first)
        self._to_skip = progress.batches

    def next(self) -> Batch | None:
        while True:
            with self._chance:
                indices = next(self._batches, None)
            if indices is None or self._to_skip == 0:
                return None if indices is None else self.maker.begun(indices)
            self.maker.keys.of(indices)  # which counts the repeats
            self._to_skip -= 1


def _in_turn(batches: Iterable[Any], after_first: Callable[[], None]) -> Iterator[list[Any]]:
    for number, indices in enumerate(batches):
        if number == 0:
            after_first()
        yield list(indices)  # a sampler may refill its list


class StreamFeed(Feed):
    """One thread reads the stream in order, and hands each batch to the others."""

    def __init__(
        self, maker: Maker, progress: Progress, stream: Any, size: int, drop_last: bool, seed: int
    ) -> None:
        super().__init__(maker, progress)
        self._thread = maker.started(1)
        self._reader = _StreamReader(stream, copy.copy(progress), maker.keys, self._thread, seed)
        self._sizes = size, size if drop_last else 1

    def next(self) -> Batch:
        batch = Batch(self.maker.plan, self.maker.workers())
        self._thread.submit(functools.partial(self._reader.read, batch, *self._sizes))
        return batch

    def note_received(self, batch: Batch) -> None:
        super().note_received(batch)
        self.progress.more = self._reader.states.popleft()


class _StreamReader:
    def __init__(
        self, stream: Any, start: Progress, keys: Keys, thread: Workers, seed: int
    ) -> None:
        self.states: collections.deque[dict[str, Any]] = collections.deque()  # after each batch
        self._stream = stream
        self._has_state = all(hasattr(type(stream), n) for n in ("state_dict", "load_state_dict"))
        self._keys = keys
        self._keys.position = start.more.get("samples", 0)
        self._samples = self._from(start.more, thread)
        self._chance = OwnGenerator("stream", seed, start.epoch)

    def read(self, batch: Batch, most: int, least: int) -> None:
        first, error = self._keys.position, None
        samples: list[Any] = []
        state: dict[str, Any] = {}
        try:
            with self._chance:
                samples.extend(itertools.islice(self._samples, most))
            if self._has_state:
                state["stream"] = copy.deepcopy(self._stream.state_dict())
        except BaseException as raised:
            error = named(raised, f"sample {first + len(samples)}")
        keys = self._keys.of([None] * len(samples))
        self.states.append({**state, "samples": self._keys.position})
        if error is not None or len(samples) < least:
            batch.end_with(error or StopIteration())
        else:
            batch.begin(range(first, first + len(samples)), keys, samples)

    def _from(self, state: dict[str, Any], thread: Workers) -> Iterator[Any]:
        stream = self._stream
        own: Any = state.get("stream")
        # Hugging Face's streams take a state only in its own epoch, and then for every pass.
        is_sticky = own is not None and type(stream).__module__.startswith("datasets.")
        if is_sticky:
            stream.set_epoch(own["epoch"])
        if own is not None:
            stream.load_state_dict(own)
        samples = iter(stream)
        first = list(itertools.islice(samples, 1))
        if is_sticky:
            stream.load_state_dict({})
        to_skip = state.get("samples", 0) if own is None else 0
        for number, sample in enumerate(itertools.chain(first, samples)):
            if thread.is_stopping:
                return
            if number >= to_skip:
                yield sample


class Pass:
    """An iterator, which like a DataLoader's goes on with the next batch after an error.

    It begins at the first `next`, since a trainer may set the epoch after it has made one. Its
    threads end with the last batch, when it is dropped, and at the program's exit.
    """

    def __init__(self, begin: Callable[[], Feed], timeout: float = 0) -> None:
        self._begin: Callable[[], Feed] | None = begin
        self._timeout = timeout
        self._feed: Feed | None = None
        self._is_fed = True  # until the sampler has ended
        self._begun: collections.deque[Batch] = collections.deque()
        self._lock = threading.Lock()
        self._process = os.getpid()

    def __iter__(self) -> "Pass":
        return self

    def __next__(self) -> Any:
        if self._begin is None and self._process != os.getpid():
            raise RuntimeError("this pass's threads were left behind by a fork; start a new one")
        with self._lock:
            if self._begin is not None:
                self._feed, self._begin, self._process = self._begin(), None, os.getpid()
            if self._feed is None or not self._begin_more(self._feed):
                self._finish()
                raise StopIteration
            wait_for(self._begun[0], self._timeout)
            batch = self._begun.popleft()
            self._feed.note_received(batch)
            if not self._begin_more(self._feed):
                self._finish()
            try:
                return batch.result()
            except StopIteration:  # a stream's end
                self._finish()
                raise

    def _begin_more(self, feed: Feed) -> bool:
        """Whether any batch is left."""
        while self._is_fed and len(self._begun) < feed.maker.batches_ahead:
            try:
                batch = feed.next()
            except BaseException as error:
                # The batches before it are still due. After Ctrl-C here, the order is lost.
                self._is_fed, is_ours = False, isinstance(error, Exception)
                self._begun.append(Batch(feed.maker.plan, None))
                self._begun[-1].end_with(error if is_ours else RuntimeError(f"cut by {error!r}"))
                if not is_ours:
                    raise
            else:
                self._is_fed = batch is not None
                self._begun.extend([batch] if batch else [])
        return bool(self._begun)

    def _finish(self) -> None:
        if self._feed is not None:
            self._feed.progress.is_finished = True
        self._feed = None
        self._begun.clear()


def wait_for(batch: Batch, timeout: float = 0) -> None:
    start = time.monotonic()
    # Without a limit, Ctrl-C does not end the wait on every system.
    while not batch.is_done.wait(0.1):
        if 0 < timeout < time.monotonic() - start:
            raise RuntimeError(f"no batch came within the loader's timeout of {timeout} seconds")
