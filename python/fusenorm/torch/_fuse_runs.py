"""Finds the runs of steps that one pipeline can do, with the result that they have in turn."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._effect_steps import GaussianBlur, Grayscale, RandomAffine, RandomRotation
from .._pillow import installed_pillow
from .._pipeline import Pipeline
from .._steps import (
    CenterCrop,
    RandomCrop,
    RandomErasing,
    RandomHorizontalFlip,
    RandomResizedCrop,
    RandomVerticalFlip,
    Step,
)
from ._fuse_images import Kind
from ._fuse_reading import Normalization, Padding, Part, Unfusable, numbers, require
from ._fuse_steps import read

_FLIPS = (RandomHorizontalFlip, RandomVerticalFlip)


class Run(NamedTuple):
    pipeline: Pipeline
    end: int  # the place of the first step after it
    kind: Kind  # of its result
    why_it_ends: str


@dataclasses.dataclass(frozen=True)
class _Draft:
    """A run so far."""

    source: Kind
    kind: Kind
    steps: tuple[Step, ...] = ()
    normalization: Normalization | None = None

    def pipeline(self, seed: int = 0) -> Pipeline:
        options: dict[str, Any] = {"dtype": "uint8"}
        if self.kind.is_float:
            mean, std = self.normalization or ((0,) * self.kind.channels, (1,) * self.kind.channels)
            options = {"mean": mean, "std": std}
        # Between two pipelines, an (H, W, C) array stands in for a PIL image.
        options |= {"layout": "nhwc"} if self.kind.holder == "pil" else {"output": "torch"}
        return Pipeline(self.steps, seed=seed, pillow=installed_pillow(), **options)


def longest_run(steps: Sequence[Any], start: int, source: Kind) -> Run | str:
    """The run that begins at `start` for this kind of image, or else why there is none."""
    draft, end, reason, pipeline = _Draft(source, source), start, "", None
    while end < len(steps):
        try:
            part, count = _next_part(steps, end, draft.kind)
            longer = _extended(draft, part)
            require(not source.is_float, "it works on floats")
            # Each run has a seed of its own, or like steps in two of them would draw alike.
            pipeline = longer.pipeline(seed=start)
        except (Unfusable, TypeError, ValueError) as error:
            reason = str(error)
            break
        draft, end = longer, end + count
    if pipeline is None:
        return reason
    if not draft.steps and _pixels_of(draft.kind) == _pixels_of(source):
        return "it leaves the pixels as they are"
    return Run(pipeline, end, draft.kind, reason)


def _pixels_of(kind: Kind) -> tuple[bool, bool]:
    return kind.holder == "pil", kind.is_float


def _next_part(steps: Sequence[Any], place: int, kind: Kind) -> tuple[Part, int]:
    """With the number of steps that it stands for: a Pad joins a RandomCrop that follows it."""
    part = read(steps[place], kind)
    if not isinstance(part, Padding) or place + 1 == len(steps):
        return part, 1
    try:
        crop = read(steps[place + 1], kind)
    except Unfusable:
        return part, 1
    if not isinstance(crop, RandomCrop) or crop.padding or crop.pad_if_needed:
        return part, 1
    return RandomCrop(crop.size, part.sides, False, part.fill, part.mode), 2


def _extended(draft: _Draft, part: Part) -> _Draft:
    if isinstance(part, list):
        return functools.reduce(_extended, part, draft)
    if isinstance(part, Kind):
        return dataclasses.replace(draft, kind=part)
    if isinstance(part, Normalization):
        return _normalized(draft, part)
    if isinstance(part, RandomErasing):
        require(draft.kind.is_float, "it does not get floats")
    elif not isinstance(part, _FLIPS):
        require(not draft.kind.is_float, "it works on floats")
    step = _padding_crop(draft, part) if isinstance(part, Padding) else part
    for earlier in draft.steps:
        if isinstance(earlier, _FLIPS):
            require(_flip_may_follow(earlier, step), "the flip before it cannot move past it")
        elif isinstance(earlier, Grayscale):
            _check_after_grayscale(draft, step)
    require(
        draft.kind.holder != "pil" or not _is_fixed_and_inexact(step),
        "it has no randomness, and our bits may be one level off",
    )
    if isinstance(step, Grayscale):
        kind = draft.kind._replace(channels=step.num_output_channels)
        draft = dataclasses.replace(draft, kind=kind)
    return dataclasses.replace(draft, steps=(*draft.steps, step))


def _normalized(draft: _Draft, normalization: Normalization) -> _Draft:
    require(draft.kind.is_float, "it does not get floats")
    require(draft.normalization is None, "it is a second Normalize")
    steps = list(draft.steps)
    for place, step in enumerate(steps):
        # A pipeline erases last, so it must write what Normalize would make of the value.
        if isinstance(step, RandomErasing):
            require(step.value != "random", "it comes after erasing with noise")
            value, mean, std = (np.array(v, np.float32) for v in (step.value, *normalization))
            require(std.all(), "its std is 0")
            steps[place] = dataclasses.replace(step, value=((value - mean) / std).tolist())
    return dataclasses.replace(draft, steps=tuple(steps), normalization=normalization)


def _padding_crop(draft: _Draft, padding: Padding) -> Step:
    """Pad, as a crop that takes all of the padded image."""
    try:
        _, height, width = Pipeline(draft.steps).output_shape()
    except ValueError:
        raise Unfusable("it neither follows a fixed size nor precedes a RandomCrop") from None
    left, top, right, bottom = padding.sides
    size = (top + height + bottom, left + width + right)
    return RandomCrop(size, padding.sides, False, padding.fill, padding.mode)


def _flip_may_follow(flip: Step, step: Step) -> bool:
    """A pipeline flips after its crops and its resize, which must not tell the sides apart."""
    # A centred crop rounds an odd margin to one side. RandomResizedCrop falls back on one.
    if isinstance(step, CenterCrop | RandomResizedCrop):
        return False
    if isinstance(step, RandomCrop):
        left, top, right, bottom = numbers(step.padding or (0, 0, 0, 0))
        return bool(left == right if isinstance(flip, RandomHorizontalFlip) else top == bottom)
    is_resize = hasattr(step, "antialias")
    return not is_resize or vars(step)["interpolation"] != "nearest"


def _check_after_grayscale(draft: _Draft, step: Step) -> None:
    require(not isinstance(step, Grayscale), "it is a second Grayscale")
    # A grey source stays in one channel until it is written.
    has_colour = isinstance(getattr(step, "fill", 0), tuple)
    require(draft.source.channels == 3 or not has_colour, "it fills a grey image with a colour")


def _is_fixed_and_inexact(step: Step) -> bool:
    """Whether it always does the same, in a way for which we do not promise Pillow's bits."""
    if isinstance(step, GaussianBlur):
        ranges = [numbers(step.sigma)]
    elif isinstance(step, RandomRotation) and step.interpolation != "nearest":
        ranges = [numbers(step.degrees)]
    elif isinstance(step, RandomAffine) and step.interpolation != "nearest":
        shear, shifts = numbers(step.shear or 0), (0, *numbers(step.translate or 0))
        ranges = [numbers(step.degrees), numbers(step.scale or 1), shear[:2], shear[2:], shifts]
    else:
        return False
    return step.p == 1 and all(len(set(bounds)) <= 1 for bounds in ranges)
