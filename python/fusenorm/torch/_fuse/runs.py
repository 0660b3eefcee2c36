"""Finds the runs of steps that one pipeline can do, with the result that they have in turn."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from ..._image.effect_steps import (
    ColorJitter,
    GaussianBlur,
    Grayscale,
    RandomAffine,
    RandomRotation,
)
from ..._image.pillow import installed_pillow
from ..._image.pipeline import Pipeline, runner_of
from ..._image.runner import Runner
from ..._image.steps import (
    CenterCrop,
    RandomCrop,
    RandomErasing,
    RandomHorizontalFlip,
    RandomResizedCrop,
    RandomVerticalFlip,
    RandomZoomOut,
    Step,
)
from .annotations import Moves
from .kinds import Kind
from .output import Output
from .parts import Parts
from .reading import Normalization, Padding, Part, Unfusable, library_of, numbers, require
from .steps import read

_FLIPS = (RandomHorizontalFlip, RandomVerticalFlip)


class Run(NamedTuple):
    pipeline: Pipeline
    runner: Runner  # the pipeline's
    end: int  # the place of the first step after it
    kind: Kind  # of its result
    why_it_ends: str
    libraries: set[str | None]  # that its steps are from
    has_plain_tensor: bool  # whether one of its steps gets the image as one
    is_channels_last: bool
    moves: Moves | None = None  # if it is for a sample with annotations

    def takes(self, parts: Parts) -> bool:
        return self.libraries <= {"v2"} and not (parts.has_tensor_first and self.has_plain_tensor)


@dataclasses.dataclass(frozen=True)
class _Draft:
    """A run so far."""

    source: Kind
    kind: Kind
    options: dict[str, Any]
    steps: tuple[Step, ...] = ()
    normalization: Normalization | None = None
    layout: str | None = None  # once an Output step has chosen it

    def pipeline(self) -> Pipeline:
        options: dict[str, Any] = {"dtype": self.kind.dtype, **self.options}
        if self.kind.is_float:
            mean, std = self.normalization or ((0,) * self.kind.channels, (1,) * self.kind.channels)
            options |= {"mean": mean, "std": std}
        # Between two pipelines, an (H, W, C) array stands in for a PIL image.
        is_pil = self.kind.holder == "pil"
        options |= {"layout": "nhwc"} if is_pil or self.layout not in (None, "nchw") else {}
        return Pipeline(self.steps, output="numpy" if is_pil else "torch", **options)


def longest_run(steps: Sequence[Any], start: int, source: Kind, is_draft: bool) -> Run | str:
    """The run that begins at `start` for this kind of image, or else why there is none."""
    # Each run has a seed of its own, or like steps in two of them would draw alike.
    options = {"seed": start, "pillow": installed_pillow(), "files": "rgb", "draft": is_draft}
    draft, end, reason, pipeline = _Draft(source, source, options), start, "", None
    has_plain_tensor = False
    while end < len(steps):
        try:
            part, count = _next_part(steps, end, draft.kind)
            longer = _extended(draft, part)
            require(not source.is_float, "it works on floats")
            pipeline = longer.pipeline()
        except (Unfusable, TypeError, ValueError) as error:
            reason = str(error)
            break
        has_plain_tensor = has_plain_tensor or draft.kind.holder == "tensor"
        draft, end = longer, end + count
    if pipeline is None:
        return reason
    if not draft.steps and _pixels_of(draft.kind) == _pixels_of(source):
        return "it leaves the pixels as they are"
    libraries = {library_of(step) for step in steps[start:end] if type(step) is not Output}
    facts = libraries, has_plain_tensor, draft.layout == "channels_last"
    return Run(pipeline, runner_of(pipeline), end, draft.kind, reason, *facts)


def annotated_run(
    run: Run | str, steps: Sequence[Any], start: int, source: Any, is_draft: bool
) -> Run | str:
    """As much of `run` as masks, boxes and key points can follow."""
    if isinstance(run, str):
        return run
    moves = Moves(steps[start : run.end])
    if start + moves.count == run.end:
        return run._replace(moves=moves)
    shorter = longest_run(steps[: start + moves.count], start, source, is_draft)
    shorter = annotated_run(shorter, steps, start, source, is_draft)
    return (
        moves.why_no_more
        if isinstance(shorter, str)
        else shorter._replace(why_it_ends=moves.why_no_more)
    )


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
    require(draft.layout is None, "it follows the output's options")
    if isinstance(part, dict):
        return dataclasses.replace(draft, options=draft.options | part)
    if isinstance(part, Output):
        require(draft.kind.holder != "pil", "it does not get a tensor")
        is_first = part.dtype in (None, draft.kind.dtype) or draft.kind.dtype is torch.float32
        require(is_first, "it does not get float32")
        kind = draft.kind._replace(dtype=part.dtype or draft.kind.dtype)
        return dataclasses.replace(draft, kind=kind, layout=part.layout)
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
        not _is_fixed_and_inexact(step, draft.kind.holder == "pil"),
        "it has no randomness, and our bits may differ",
    )
    if isinstance(step, Grayscale):
        kind = draft.kind._replace(channels=step.num_output_channels)
        draft = dataclasses.replace(draft, kind=kind)
    return dataclasses.replace(draft, steps=(*draft.steps, step))


def _normalized(draft: _Draft, normalization: Normalization) -> _Draft:
    require(draft.kind.is_float, "it does not get floats")
    require(draft.kind.dtype is torch.float32, "it rounds each operation to 16 bits")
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
    # A centred crop rounds an odd margin to one side. RandomResizedCrop falls back on one, and
    # RandomZoomOut rounds its margins down.
    if isinstance(step, CenterCrop | RandomResizedCrop | RandomZoomOut):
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


def _is_fixed_and_inexact(step: Step, is_on_pil: bool) -> bool:
    """Whether it always does the same, and we would miss its bits on a PIL image, or on a tensor
    differ by more than rounding."""
    is_exact_warp = is_on_pil and getattr(step, "interpolation", None) == "nearest"
    if isinstance(step, GaussianBlur) and is_on_pil:
        ranges = [numbers(step.sigma)]
    elif isinstance(step, ColorJitter) and step.hue and not is_on_pil:
        ranges = [
            numbers(each) for each in (step.brightness, step.contrast, step.saturation, step.hue)
        ]
    elif isinstance(step, RandomRotation) and not is_exact_warp:
        ranges = [numbers(step.degrees)]
    elif isinstance(step, RandomAffine) and not is_exact_warp:
        shear, shifts = numbers(step.shear or 0), (0, *numbers(step.translate or 0))
        ranges = [numbers(step.degrees), numbers(step.scale or 1), shear[:2], shear[2:], shifts]
    else:
        return False
    return step.p == 1 and all(len(set(bounds)) <= 1 for bounds in ranges)
