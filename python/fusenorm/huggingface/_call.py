"""One call of a fused processor: what a family plans with, and what carries the plan out.

Anything here raises a ValueError for what fusenorm cannot do to the bit. The call then goes to the
original.
"""

import functools
import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._image.draw import Draw, Rect
from .._image.pillow import is_pil
from .._image.pipeline import Pipeline, runner_of
from .._image.runner import Runner, fill
from .._image.steps import Fill, Resize, Step
from ._settings import (
    SCALING_SETTINGS,
    Backend,
    Settings,
    filter_of,
    resampling_of,
    scaling_of,
    steps_of,
)

Size: TypeAlias = tuple[int, int]  # height and width
# A PIL image in RGB, or a uint8 array of (height, width, 3) with any strides.
Pixels: TypeAlias = Any
Values: TypeAlias = NDArray[Any]


class Outline(NamedTuple):
    """Stands in for an image in those of the original's functions that only work sizes out."""

    shape: tuple[int, ...]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def size(self) -> tuple[int, ...]:
        return self.shape


def require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"fusenorm needs {what}")


def size_of(image: Pixels) -> Size:
    return (image.height, image.width) if is_pil(image) else image.shape[:2]


def whole(size: Size) -> Rect:
    return Rect(0, 0, *size)


def resize(source: Size, size: Size, window: Rect | None = None, crop: Rect | None = None) -> Draw:
    require(min(size) > 0, "a size above 0")
    return Draw(
        source=source, crop=crop or whole(source), resized=size, window=window or whole(size)
    )


def tiles_of(area: Rect, tile: Size) -> list[Rect]:
    """Row by row. The last of a row or a column may be cut short."""
    return [
        Rect(
            area.top + y, area.left + x, min(tile[0], area.height - y), min(tile[1], area.width - x)
        )
        for y in range(0, area.height, tile[0])
        for x in range(0, area.width, tile[1])
    ]


def empty(*shape: int) -> Values:
    """float32 that begins at a cache line. NumPy, unlike PyTorch, asks for huge pages."""
    count = math.prod(shape)
    memory = np.empty(count + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + count].reshape(shape)


class Call:
    """`processor` is the fused one, and `original` the class that it was made from."""

    def __init__(
        self, processor: Any, original: type, settings: Settings, pool: _core.Executor | None
    ) -> None:
        self.processor = processor
        self.settings = settings
        self.module = sys.modules[original.__module__]
        self.backend: Backend = processor.backend
        self._original = original
        self._pool = pool
        self._resample = settings["resample"]
        self._scaling = _scaling(self.backend, *map(settings.get, SCALING_SETTINGS))
        self._samplers: dict[str, Pipeline] = {}
        require(_resizes_alike(self.backend, self._resample), "the resize of uint8")

    def size_from(self, method: str, shape: tuple[int, ...], *arguments: Any, **more: Any) -> Size:
        """The size to which one of the original's methods would resize an array of this shape."""
        measurer: Any = object.__new__(_measurer_of(self._original))
        vars(measurer).update(vars(self.processor))
        size = getattr(measurer, method)(Outline(shape), *arguments, **more)
        return size.height, size.width

    def draw_of(self, kind: str, size: Size) -> Draw:
        """The resize and the crop that a processor of this kind gives an image."""
        if kind not in self._samplers:
            self._samplers[kind] = _pipeline(self.backend, steps_of(kind, self.settings))
        draw = self._samplers[kind].sample(*size)
        require(min(draw.resized) > 1, "a side that was not rounded up from 0")
        return draw

    def drawn(self, image: Pixels, draw: Draw, padding: Fill = 0) -> Pixels:
        """The pixels themselves, for a second resize."""
        if draw.source == draw.resized and draw.crop == draw.window == whole(draw.source):
            return image
        out = np.empty((1, draw.window.height, draw.window.width, 3), np.uint8)
        job = self._job([image], [draw], ("dtype", "uint8"), ("layout", "nhwc"), ("fill", padding))
        job.aim(out, out.shape, 0, None)
        fill(job, self._pool)
        return out[0]

    def write(
        self, images: Sequence[Pixels], draws: Sequence[Draw], out: Values, place: int = 0
    ) -> None:
        """Fills a batch from `place` on."""
        job = self._job(images, draws, *self._scaling)
        job.aim(out, out.shape, place, None)
        fill(job, self._pool)

    def write_patches(
        self,
        clip: Sequence[Pixels],
        size: Size,
        patches: tuple[int, int, int],
        out: Values,
        place: int,
        layout: str = "nchw",
    ) -> None:
        """Fills rows of patches from `place` on. `patches` are their side, merge and frames."""
        draws = [resize(size_of(clip[0]), size)] * len(clip)
        job = self._job(clip, draws, *self._scaling, ("layout", layout))
        job.aim_at_patches(out, place * out.strides[0], *patches)
        fill(job, self._pool)

    def batch(
        self, images: Sequence[Pixels], draws: Sequence[Draw], size: Size | None = None
    ) -> Values:
        """Each output in the top left corner of a tensor of zeros, of the least size by default."""
        sizes = [draw.window[2:] for draw in draws]
        height, width = size or map(max, zip(*sizes, strict=True))
        out = empty(len(draws), 3, height, width)
        if set(sizes) == {(height, width)}:
            self.write(images, draws, out)
            return out
        for i, (rows, columns) in enumerate(sizes):
            self.write([images[i]], [draws[i]], out[i : i + 1, :, :rows, :columns])
            out[i, :, rows:] = out[i, :, :rows, columns:] = 0
        return out

    def listed(self, images: Sequence[Pixels], draws: Sequence[Draw]) -> Any:
        """Each output at its own size, as `stacked` gives them."""
        if len({draw.window[2:] for draw in draws}) == 1:
            return self.stacked(self.batch(images, draws))
        pairs = zip(images, draws, strict=True)
        return [self.array(self.batch([image], [draw])[0]) for image, draw in pairs]

    def array(self, values: Values) -> Any:
        """In the back end's own type."""
        return values if self.backend == "pil" else sys.modules["torch"].from_numpy(values)

    def stacked(self, values: Values) -> Any:
        """For a list of the original's, which it stacks only if it is asked for tensors."""
        array = self.array(values)
        return list(array) if self.settings.get("return_tensors") is None else array

    def _job(
        self, images: Sequence[Pixels], draws: Sequence[Draw], *options: tuple[str, Any]
    ) -> _core.Job:
        runner = _runner(self.backend, self._resample, *options)
        readable = [runner.readable(image, None) for image in images]
        return _core.Job(runner.native, readable, None, 0, None, list(draws), None)


@functools.lru_cache(maxsize=64)
def _pipeline(backend: Backend, steps: tuple[Step, ...], *options: tuple[str, Any]) -> Pipeline:
    return Pipeline(steps, input_layout="nhwc", **resampling_of(backend), **dict(options))


@functools.lru_cache(maxsize=64)
def _runner(backend: Backend, resample: int, *options: tuple[str, Any]) -> Runner:
    """For any draw. Its step only names the filter."""
    return runner_of(_pipeline(backend, (Resize(1, filter_of(resample)),), *options))


@functools.lru_cache(maxsize=64)
def _scaling(backend: Backend, *settings: Any) -> tuple[tuple[str, Any], ...]:
    options = scaling_of(backend, dict(zip(SCALING_SETTINGS, settings, strict=True)))
    require(len(options.get("mean", "rgb")) == 3, "three channels")
    return tuple(options.items())


def _backend_class(backend: Backend) -> Any:
    backends = sys.modules["transformers.image_processing_backends"]
    return backends.PilBackend if backend == "pil" else backends.TorchvisionBackend


@functools.cache
def _measurer_of(original: Any) -> type:
    """The original's class, with a back end whose `resize` gives the size that it is asked for."""
    backend = _backend_class(object.__new__(original).backend)
    measuring = type("Measuring", (backend,), {"resize": lambda _, image, size, *__, **___: size})
    return type("Measurer", (original, measuring), {})


@functools.cache
def _resizes_alike(backend: Backend, resample: int) -> bool:
    """torchvision resizes in floats on some CPUs, and its older versions have no Lanczos filter."""
    steps = (Resize((34, 13), filter_of(resample)),)
    pixels = np.random.default_rng(0).integers(0, 256, (3, 21, 30), np.uint8)
    given = pixels if backend == "pil" else sys.modules["torch"].from_numpy(pixels)
    size = sys.modules["transformers.image_utils"].SizeDict(height=34, width=13)
    theirs = _backend_class(backend)().resize(given, size, resample)
    ours = _pipeline(backend, steps, ("dtype", "uint8"))(pixels.transpose(1, 2, 0))
    return np.array_equal(ours, theirs)
