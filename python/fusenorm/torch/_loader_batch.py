"""One batch of a loader, which several threads fill at once."""

import contextlib
import functools
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch

from .._files import as_entry, is_file
from .._pipeline import Pipeline
from ._fuse import FusedTransform
from ._workers import Task


class Key(NamedTuple):
    sample: int  # the index
    view: int


class Batch:
    """`empty` gives the memory of a tensor with this shape and type."""

    def __init__(
        self,
        samples: Any,
        transform: FusedTransform,
        keys: list[Key],
        epoch: int,
        empty: Callable[[tuple[int, ...], torch.dtype], torch.Tensor],
    ) -> None:
        self._samples = samples
        self._transform = transform
        self._keys = keys
        self._epoch = epoch
        self._empty = empty
        self._lock = threading.Lock()
        self._inputs: torch.Tensor | None = None  # the first result to arrive gives its shape
        self._targets: list[Any] = [None] * len(keys)
        self._errors: dict[int, BaseException] = {}
        self._tasks_left = 0
        self._finished = threading.Event()

    def tasks(self, length: int) -> list[Task]:
        """Each does `length` neighbouring samples. Call it once."""
        places = range(len(self._keys))
        runs = [list(places[start : start + length]) for start in places[::length]]
        self._tasks_left = len(runs)
        return [functools.partial(self._task, run) for run in runs]

    def wait(self) -> None:
        # Without a timeout, Ctrl-C does not end the wait on every system.
        while not self._finished.wait(0.1):
            pass

    def result(self) -> tuple[torch.Tensor, list[Any]]:
        """Raises the error of the first sample that failed."""
        # A worker or a traceback may still refer to this object, but must not hold the memory.
        inputs, self._inputs = self._inputs, None
        if self._errors:
            raise self._errors.pop(min(self._errors))
        assert inputs is not None
        return inputs, self._targets

    def _task(self, places: list[int], stopping: threading.Event) -> bool:
        """Takes from `places` what it does."""
        # Files wait here to share one call, which gives up the GIL and takes it back only once.
        files: dict[int, Any] = {}
        while places and not stopping.is_set():
            place, image = places.pop(0), None
            try:
                image, self._targets[place] = self._samples[self._keys[place].sample]
                image = as_entry(image)
            except BaseException as error:
                self._fail(place, image, error)
                places.clear()
                break
            if is_file(image) and self._inputs is not None:
                files[place] = image
                continue
            self._run_files(files)
            self._run(place, image)
        self._run_files(files)
        if places:
            return False
        with self._lock:
            self._tasks_left -= 1
            if self._tasks_left == 0:
                self._finished.set()
        return True

    def _run_files(self, files: dict[int, Any]) -> None:
        """Empties `files`, whose places are neighbours."""
        if not files:
            return
        first, images = min(files), list(files.values())
        pipeline = self._transform._as_one_pipeline(images[0])
        if pipeline is None or not self._ran_together(pipeline, first, images):
            for place, image in files.items():
                self._run(place, image)
        files.clear()

    def _ran_together(self, pipeline: Pipeline, first: int, images: list[Any]) -> bool:
        """If not, the transform itself is to try each image: it may cope, or name the bad one."""
        if self._inputs is None:
            return False
        places = slice(first, first + len(images))
        indices, views = zip(*self._keys[places], strict=True)
        try:
            pipeline.batch(images, indices, self._epoch, views=views, out=self._inputs[places])
        except Exception:
            return False
        return True

    def _run(self, place: int, image: Any) -> None:
        index, view = self._keys[place]
        try:
            pipeline = None if is_file(image) else self._transform._as_one_pipeline(image)
            if pipeline is None or not self._ran_together(pipeline, place, [image]):
                self._store(place, self._transform._run_sample(image, (index, self._epoch, view)))
        except BaseException as error:
            self._fail(place, image, error)

    def _store(self, place: int, result: Any) -> None:
        result = _as_tensor(result)
        with self._lock:
            if self._inputs is None:
                self._inputs = self._empty((len(self._keys), *result.shape), result.dtype)
        slot = self._inputs[place]
        if (result.shape, result.dtype) != (slot.shape, slot.dtype):
            raise ValueError(
                f"its result is {tuple(result.shape)} of {result.dtype}, but another in the batch "
                f"is {tuple(slot.shape)} of {slot.dtype}; end the steps with a crop or a fixed size"
            )
        # PyTorch's copy would start a team of threads from each of ours.
        np.copyto(_bytes_of(slot), _bytes_of(result))

    def _fail(self, place: int, image: Any, error: BaseException) -> None:
        where = f"sample {self._keys[place].sample}"
        if isinstance(image, str) and repr(image) not in str(error):
            where += f", {image!r}"
        if _is_from_a_transform(image, self._samples):
            where += (
                ", which the dataset's own transform has already made a float tensor (leave that"
                " transform out, or pass an ImageFolder's samples)"
            )
        self._errors[place] = _named(error, where)
        self._errors[place].__cause__ = error


def _is_from_a_transform(image: Any, samples: Any) -> bool:
    has_transform = getattr(samples, "transform", None) is not None
    return has_transform and isinstance(image, torch.Tensor) and image.is_floating_point()


def _named(error: BaseException, where: str) -> BaseException:
    """An error of the same type if that can be made from a message, with `where` in front."""
    # A StopIteration would end the user's loop as if all were well.
    if not isinstance(error, StopIteration):
        with contextlib.suppress(Exception):
            named = type(error)(f"{where}: {error}")
            if where.partition(",")[0] in str(named):
                return named
    return RuntimeError(f"{where}: {error!r}")


def _as_tensor(result: Any) -> torch.Tensor:
    if isinstance(result, torch.Tensor):
        return result.detach().as_subclass(torch.Tensor)
    if not isinstance(result, np.ndarray):
        raise TypeError(
            f"the transform gave a {type(result).__name__}, but must give one tensor or array"
        )
    if result.dtype.name == "bfloat16":  # PyTorch does not know NumPy's
        return torch.from_numpy(result.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(np.require(result, requirements=["C", "W"]))


def _bytes_of(tensor: torch.Tensor) -> Any:
    return tensor.contiguous().view(-1).view(torch.uint8).numpy()
