"""The stages of a fused transform for the usual RGB image, for people to read."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from ..._image.pipeline import Pipeline
from .kinds import Kind
from .reading import library_of
from .runs import annotated_run, longest_run

_TAKE_PIL = ("ToTensor", "PILToTensor", "ToImage", "MaybeToTensor", "MaybePILToTensor")
_TAKE_TENSORS = ("ToDtype", "ConvertImageDtype", "Normalize", "ToPILImage")
_GIVE_FLOATS = ("ToTensor", "MaybeToTensor", "ToDtype", "ConvertImageDtype", "Normalize")


def outline(steps: Sequence[Any], is_draft: bool) -> Iterator[tuple[Any, str]]:
    """With remarks. Only a call shows what a user's step returns, so later steps must tell."""
    names = [type(step).__name__ for step in steps]
    place, kind, remark = 0, usual_kind(steps), ""
    while place < len(steps):
        run = longest_run(steps, place, kind, is_draft)
        if not isinstance(run, str):
            annotated = annotated_run(run, steps, place, kind, is_draft)
            end = place if isinstance(annotated, str) else annotated.end
            if end < run.end and run.libraries <= {"v2"}:
                why = getattr(annotated, "why_it_ends", annotated)
                remark += "; " * bool(remark)
                remark += f"with masks or boxes, it ends before {names[end]}: {why}"
            yield run.pipeline, remark
            place, kind = run.end, run.kind
            remark = f"apart from the one before: {run.why_it_ends}"
            continue
        yield steps[place], "" if isinstance(steps[place], Pipeline) else f"not fused: {run}"
        if names[place] in _GIVE_FLOATS:
            kind = Kind("tensor", kind.channels, torch.float32)
        elif names[place] == "ToPILImage":
            kind = Kind("pil", kind.channels)
        elif not kind.is_float:
            kind = _expected(names[place + 1 :], kind)
        place, remark = place + 1, ""


def usual_kind(steps: Sequence[Any]) -> Kind:
    """The kind of RGB image that a transform is written for. A user's step may make a tensor."""
    known = itertools.takewhile(lambda step: library_of(step) and not hasattr(step, "lambd"), steps)
    return _expected([type(step).__name__ for step in known], Kind("pil", 3))


def _expected(names: Sequence[str], otherwise: Kind) -> Kind:
    """The kind of image that steps of these names are written for."""
    for name in names:
        if name in _TAKE_PIL:
            return otherwise._replace(holder="pil")
        if name in _TAKE_TENSORS:
            return otherwise._replace(holder="tensor")
    return otherwise
