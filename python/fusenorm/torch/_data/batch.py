"""One batch of a loader, which several threads fill at once."""

# mypy: allow-untyped-calls

import contextlib
import functools
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_map_only
from torch.utils.data._utils.collate import collate, default_collate, default_collate_fn_map

from ..._image.files import MAX_PIXELS, FolderPath, open_files
from .._chance import Key, OwnGenerator
from .._fuse.chain import Passage, finish
from .memory import Slots
from .plan import READ_AT_ONCE, Plan
from .samples import image_path, part_at, replaced
from .views import Views
from .workers import Workers

# A thread takes the GIL about twice for this many files.
_MOST_TASK_SAMPLES = 16
_MOST_SHOWN_INDICES = 16


class Samples(list[Any]):
    """A batch's samples for a DataLoader of somebody else's, with what `collate_samples` gives."""

    collated: Callable[[], Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def collate_samples(samples: list[Any]) -> Any:
    """As `default_collate`, but it does not copy images that were written into one batch."""
    return samples.collated() if type(samples) is Samples else default_collate(samples)


class Batch:
    def __init__(self, plan: Plan, workers: Workers | None) -> None:
        """Without `workers`, `wait` does all the work."""
        self.state: dict[str, Any] = {}  # a stream's, after this batch
        self._is_done = threading.Event()
        self._tasks: list[Callable[[], None]] = []
        self._plan = plan
        self._workers = workers
        self._errors: dict[int, BaseException] = {}
        self._result: Any = None

    def begin(self, indices: Sequence[Any], keys: list[Key], samples: Any = None) -> None:
        """`samples` are given if they have been read already."""
        plan, count = self._plan, len(keys)
        self._indices, self._keys, self._are_read = indices, keys, samples is not None
        self._samples = [None] * count if samples is None else samples
        self._slots: list[Slots] = []  # for each view
        self._is_channels_last = False
        length = max(1, min(_MOST_TASK_SAMPLES, count // max(1, plan.source.threads)))
        if plan.reads_many:
            # Its random draws must not depend on the threads. With no transform to come, it may
            # give something other than a list, which cannot be joined.
            length = READ_AT_ONCE if plan.source.views else max(1, count)
        parts = [range(count)[start : start + length] for start in range(0, count or 1, length)]
        self._parts_left, self._lock = len(parts), threading.Lock()
        for places in parts:
            self.submit(functools.partial(self._work, places), self._workers)

    def submit(self, task: Callable[[], None], workers: Workers | None) -> None:
        workers.submit(task) if workers else self._tasks.append(task)

    def is_dropped(self) -> bool:
        return self._workers is not None and self._workers.is_stopping

    def wait(self, timeout: float = 0) -> "Batch":
        while self._tasks:
            self._tasks.pop(0)()
        start = time.monotonic()
        # Without a limit, Ctrl-C does not end the wait on every system.
        while not self._is_done.wait(0.1):
            if 0 < timeout < time.monotonic() - start:
                raise RuntimeError(
                    f"no batch came within the loader's timeout of {timeout} seconds"
                )
        return self

    def end_with(self, error: BaseException) -> None:
        self._errors[0] = error
        self._is_done.set()

    def result(self) -> Any:
        """Raises the error of the first sample that failed. Call it once, when it is done."""
        # A worker or a traceback may still refer to this object, but must not hold the memory.
        result, self._result = self._result, None
        for error in self._errors.values():
            traceback.clear_frames(error.__traceback__)
        if self._errors:
            raise self._errors.pop(min(self._errors))
        return result

    def _work(self, places: range) -> None:
        try:
            self._transform(self._read(places))
        except BaseException as error:
            self._fail(places, error)
        with self._lock:
            self._parts_left -= 1
            if self._parts_left > 0:
                return
        samples, slots = self._samples, self._slots
        self._samples, self._slots = [], []
        try:
            if not (self._errors or self.is_dropped()):
                self._result = self._plan.memory.keep(self._collated(samples, slots))
        except BaseException as error:
            self._fail(range(len(self._keys)), error)
        del samples, slots
        self._is_done.set()

    def _read(self, places: range) -> dict[int, Views]:
        """Gives the transforms that the samples need."""
        plan, start, stop = self._plan, places.start, places.stop
        views = plan.source.views
        if plan.reads_many:
            with plan.chance("read", self._keys[start:stop]):
                samples = plan.source.dataset.__getitems__(list(self._indices[start:stop]))
            if views is None:
                self._samples = samples
            else:
                self._samples[start:stop] = [samples[place] for place in range(len(places))]
        if plan.reads_many or self._are_read:
            return dict.fromkeys(places, views) if views else {}
        needs = {}
        for place in places:
            if self.is_dropped():
                return {}
            try:
                with plan.chance("read", self._keys[place]):
                    self._samples[place], views = plan.read(self._indices[place])
            except BaseException as error:
                self._fail([place], error)
                break
            if views is not None:
                needs[place] = views
        return needs

    def _transform(self, needs: dict[int, Views]) -> None:
        paths, images = {}, []
        for place in needs:
            try:
                path = image_path(self._samples[place], self._plan.source.field)
                images.append(part_at(self._samples[place], path, "field"))
                paths[place] = path
            except Exception as error:
                self._fail([place], error)
        max_pixels = min((views.max_pixels for views in needs.values()), default=MAX_PIXELS)
        passages: list[Passage] = []
        begun = []
        opened = open_files(images, max_pixels)
        for (place, path), file, image in zip(paths.items(), images, opened, strict=True):
            views, sample = needs[place], self._samples[place]
            try:
                if isinstance(image, Exception):
                    raise image
                is_whole = views.take_whole(sample, [path], image)
            except Exception as error:
                self._fail([place], error, file)
                continue
            begun.append((place, file, len(passages), views, () if is_whole else path))
            passages += self._passages(place, views, path if is_whole else None, image)
        results = finish(passages)
        for place, file, first, views, path in begun:
            own = results[first : first + len(views.chains)]
            for result in own:
                if isinstance(result, Exception):
                    self._fail([place], result, file)
            self._samples[place] = replaced(self._samples[place], path, views.joined(own))

    def _passages(self, place: int, views: Views, path: Any, image: Any) -> Iterator[Passage]:
        key, count = self._keys[place], len(views.chains)
        keys = (
            [key] if count == 1 else [key._replace(view=key.view * count + v) for v in range(count)]
        )
        if self._plan.collate_fn is None and not self._slots:
            self._is_channels_last = views.is_channels_last
            with self._lock:
                empty = self._plan.memory.empty
                self._slots = self._slots or [Slots(len(self._keys), empty) for _ in keys]
        slots = [functools.partial(each.aim, place) for each in self._slots]
        return views.passages(self._samples[place], path, image, keys, slots)

    def _collated(self, samples: Any, slots: list[Slots]) -> Any:
        if self._plan.collate_fn is not None:
            with OwnGenerator("collate", self._keys[:1]):
                return self._plan.collate_fn(samples)
        ways: dict[Any, Any] = {
            **default_collate_fn_map,
            Slots: lambda column, **_: column[0].tensor,
        }
        if self._is_channels_last:
            ways[torch.Tensor] = _stacked_channels_last
        # A sample that took another way through the steps has a tensor of its own.
        is_mixed = any(0 < len(each.filled) < len(samples) for each in slots)
        plain = (
            _with_tensors(samples) if slots and (is_mixed or self._plan.keeps_samples) else samples
        )
        collated = functools.partial(collate, plain if is_mixed else samples, collate_fn_map=ways)
        if not self._plan.keeps_samples:
            return collated()
        result = Samples(plain)
        result.collated = collated
        return result

    def _fail(self, places: Sequence[int], error: BaseException, file: Any = None) -> None:
        if type(file) is FolderPath and type(error) is ValueError:
            error = _BadFile(*error.args).with_traceback(error.__traceback__)
        shown = ", ".join(str(self._indices[place]) for place in places[:_MOST_SHOWN_INDICES])
        where = f"sample {shown}" if len(places) == 1 else f"samples {shown}"
        named_error = named(error, where + ", ..." * (len(places) > _MOST_SHOWN_INDICES))
        self._errors.setdefault(places[0] if places else 0, named_error)


class _BadFile(OSError, ValueError):
    """An ImageFolder raises the first for a damaged file, and a pipeline the second."""


def named(error: BaseException, where: str) -> BaseException:
    """The same error, with `where` before its message, or in a note if it has none."""
    if isinstance(error, StopIteration):  # it would end the user's loop as if all were well
        cause, error = error, RuntimeError(repr(error))
        error.__cause__ = cause
    if isinstance(error, OSError) and isinstance(error.strerror, str):
        error.strerror = f"{where}: {error.strerror}"
    elif len(error.args) == 1 and isinstance(error.args[0], str):
        error.args = (f"{where}: {error.args[0]}",)
    with contextlib.suppress(Exception):  # its own __str__ may fail
        if where not in str(error):
            vars(error).setdefault("__notes__", []).append(f"in {where}")
    return error


def _with_tensors(samples: list[Any]) -> list[Any]:
    return [
        tree_map_only(Slots, lambda slots, place=place: slots.tensor[place], sample)  # type: ignore[misc, unused-ignore]
        for place, sample in enumerate(samples)
    ]


def _stacked_channels_last(tensors: list[torch.Tensor], **_: Any) -> Any:
    first = tensors[0]
    if not (first.ndim >= 3 and first.stride(-3) == 1 < first.shape[-3]):
        return default_collate(tensors)
    return default_collate([tensor.movedim(-3, -1) for tensor in tensors]).movedim(-1, -3)
