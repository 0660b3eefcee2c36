"""Runs a transform of torchvision's or timm's as pipelines."""

import operator
import threading
from collections.abc import Callable
from numbers import Integral, Number
from typing import Any, SupportsIndex

import numpy as np
import torch

from .._arrays import wrong_type
from .._files import MAX_PIXELS, as_entry, decoded, is_file, naming, size_in_header
from .._pipeline import Pipeline
from ._fuse_images import SOURCES, Kind, as_kind, as_source
from ._fuse_outline import outline, usual_kind
from ._fuse_reading import library_of
from ._fuse_runs import Run, longest_run
from ._fuse_steps import flattened, ignores_labels

_Key = tuple[int | None, int, int]  # index, epoch and view


class _RandomIndex(threading.local):
    """Each thread refills one tensor, which is much quicker than making one for each image."""

    def __init__(self) -> None:
        with torch.inference_mode(False):  # or it could not be refilled outside that mode
            self._tensor = torch.empty((), dtype=torch.int64, device="cpu")

    def draw(self) -> int:
        return int(self._tensor.random_().item())


_random_index = _RandomIndex()


def fuse(transform: Callable[..., Any], *, seed: int | None = None) -> "FusedTransform":
    """Returns a quicker transform with the same distribution, to be called as before.

    Each run of steps that fusenorm knows becomes one `Pipeline`. Any other step runs itself, on
    the kind of image that it got before. Print the result to see which, and why. The steps are
    read now, so fuse again after changing one.

    Args:
        transform: torchvision's, classic or v2; timm's; or a `Pipeline`.
        seed: Gives other draws to calls that have an `index`, as a `Loader`'s do, since those do
            not use PyTorch's generator. It is 0 unless the transform was fused with another.
    """
    if isinstance(transform, FusedTransform):
        return transform if seed is None else FusedTransform(transform._original, seed)
    if isinstance(transform, type) or not callable(transform):
        raise wrong_type("transform", transform, "a transform, such as a Compose of steps")
    return FusedTransform(transform, 0 if seed is None else seed)


class FusedTransform:
    """What `fuse` returns. It can be pickled if the original can.

    Attributes:
        stages: For an RGB image, the pipelines, and between them the steps that run themselves.
    """

    def __init__(self, transform: Callable[..., Any], seed: int = 0) -> None:
        self._original = transform
        self._seed = _checked("seed", seed)
        self._steps = _steps_of(transform)
        self._outline = tuple(outline(self._steps))
        self.stages: tuple[Any, ...] = tuple(stage.step for stage in self._outline)
        self._may_take_labels = not _takes_only_an_image(transform)
        self._ignores_labels = ignores_labels(transform)
        self._file_kind = usual_kind(self._steps)  # what a file stands for
        # A user's step may return any kind of image, so each place has a run for every kind.
        self._runs: list[dict[Kind | None, Run]] = []
        for place in range(len(self._steps)):
            runs = {kind: longest_run(self._steps, place, kind) for kind in SOURCES}
            self._runs.append({kind: run for kind, run in runs.items() if isinstance(run, Run)})

    def __call__(
        self,
        image: Any,
        *others: Any,
        index: SupportsIndex | None = None,
        epoch: SupportsIndex = 0,
        view: SupportsIndex = 0,
    ) -> Any:
        """Without `index`, the draws come from PyTorch's generator.

        If the first stage is a pipeline, the image may also be a file's bytes or path.

        `index` and `epoch` may also follow the image, as for a `Pipeline`. But a v2 transform or
        a user's own may take a whole sample that way, so there a lone integer is a label.
        """
        if others and self._are_a_key(others):
            if index is not None or (len(others) == 2 and epoch != 0):
                raise TypeError("index or epoch is given twice")
            index, epoch, others = others[0], others[1] if len(others) == 2 else epoch, ()
        key = (
            None if index is None else _checked("index", index),
            self._seeded(_checked("epoch", epoch)),
            _checked("view", view),
        )
        if not others:
            return self._run(image, key)
        are_labels = all(isinstance(other, Number | str) for other in others)
        if self._ignores_labels and are_labels and as_source(image)[1]:
            return self._run(image, key), *others
        if index is not None:
            raise ValueError(
                "index is given, but this sample goes to the original transform, which takes "
                "none; for masks and boxes, use a Pipeline's draw"
            )
        return self._original(image, *others)

    def __repr__(self) -> str:
        return "".join(["fuse(\n", *(f"    {stage}\n" for stage in self._outline), ")"])

    def __reduce__(self) -> tuple[Any, ...]:
        return FusedTransform, (self._original, self._seed)

    def _seeded(self, epoch: int) -> int:
        """The pipelines' own seeds tell them apart, so ours moves the epoch far away instead."""
        return (epoch + self._seed * 0x9E3779B97F4A7C15) % 2**64

    def _are_a_key(self, others: tuple[Any, ...]) -> bool:
        if self._may_take_labels:
            return len(others) == 2 and all(isinstance(other, Integral) for other in others)
        return len(others) <= 2 and all(hasattr(other, "__index__") for other in others)

    def _as_one_pipeline(self, image: Any) -> Pipeline | None:
        """The pipeline that does all the steps for this image, and gives a tensor or an array."""
        if len(self._steps) == 1 and type(self._steps[0]) is Pipeline:
            return self._steps[0]
        run = self._first_run(image)
        is_whole = run and run.end == len(self._steps) and run.kind.holder != "pil"
        return run.pipeline if run and is_whole else None

    def _run_sample(self, image: Any, key: _Key) -> Any:
        """For a loader, where a file stands for its image even if the first step runs itself."""
        takes_files = self._first_run(image) or (
            self._steps and isinstance(self._steps[0], Pipeline)
        )
        return self._run(self._decoded(image) if is_file(image) and not takes_files else image, key)

    def _first_run(self, image: Any) -> Run | None:
        if not self._runs or not _may_fuse():
            return None
        return self._runs[0].get(self._file_kind if is_file(image) else as_source(image)[1])

    def _decoded(self, file: Any) -> Any:
        entry = as_entry(file)
        with naming(entry, None):
            image = decoded(entry)
        if self._file_kind.holder == "pil":
            return image
        return torch.from_numpy(np.array(image)).permute(2, 0, 1)

    def _run(self, image: Any, key: _Key) -> Any:
        may_fuse, place = _may_fuse(), 0
        if is_file(image) and (run := self._first_run(image)):
            try:
                image, place = as_kind(_call(run.pipeline, image, key), run.kind, {}), run.end
            except ValueError:
                if not _is_too_small(image, run.pipeline):
                    raise
                image = self._decoded(image)
        while place < len(self._steps):
            if may_fuse and self._runs[place]:
                image, place = self._run_pipelines(image, place, key)
                if place == len(self._steps):
                    break
            step = self._steps[place]
            if isinstance(step, Pipeline):
                # The user's pipelines may have one seed, so each gets views of its own.
                shift = 0 if len(self._steps) == 1 else (place + 1) << 32
                image = _call(step, image, (key[0], key[1], key[2] ^ shift))
            else:
                image = step(image)
            place += 1
        return image

    def _run_pipelines(self, image: Any, place: int, key: _Key) -> tuple[Any, int]:
        """Goes as far as pipelines take this image, and returns the result and its place."""
        pixels, kind = as_source(image)
        start = place
        while place < len(self._steps) and (run := self._runs[place].get(kind)):
            try:
                pixels = _call(run.pipeline, pixels, key)
            except ValueError:
                # The image is too small for a step. The original copes, or has its own error.
                break
            place, kind = run.end, run.kind
        if kind is None or place == start:
            return image, place
        return as_kind(pixels, kind, image.info if kind.holder == "pil" else {}), place


def _may_fuse() -> bool:
    """ToTensor gives the default type, and the steps after it compute in that."""
    return torch.get_default_dtype() is torch.float32


def _is_too_small(file: Any, pipeline: Pipeline) -> bool:
    """Whether the pipeline refuses an image of this file's size, rather than the file."""
    size = None
    try:
        size = size_in_header(as_entry(file), 1, MAX_PIXELS)
        pipeline.sample(*size, 0)
    except ValueError:
        return size is not None
    return False


def _steps_of(transform: Any) -> list[Any]:
    return [
        step
        for each in flattened(transform)
        for step in (each._steps if isinstance(each, FusedTransform) else [each])
    ]


def _takes_only_an_image(transform: object) -> bool:
    return isinstance(transform, Pipeline) or library_of(transform) in ("classic", "timm", "torch")


def _checked(name: str, value: SupportsIndex) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong_type(name, value, "an integer") from None
    if not 0 <= number < 2**64:
        raise ValueError(f"{name} is {number}, but must be from 0 to 2**64 - 1")
    return number


def _call(pipeline: Pipeline, image: Any, key: _Key) -> Any:
    index, epoch, view = key
    if index is None and pipeline._is_random:
        index = _random_index.draw()
    return pipeline(image, index, epoch, view=view)
