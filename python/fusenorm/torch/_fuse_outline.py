"""The stages of a fused transform for the usual image, for people to read."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .._pipeline import Pipeline
from ._fuse_images import Kind
from ._fuse_runs import longest_run

_TAKE_PIL = ("ToTensor", "PILToTensor", "ToImage", "MaybeToTensor", "MaybePILToTensor")
_TAKE_TENSORS = ("ToDtype", "ConvertImageDtype", "Normalize", "ToPILImage")
_GIVE_FLOATS = ("ToTensor", "MaybeToTensor", "ToDtype", "ConvertImageDtype", "Normalize")


class Stage(NamedTuple):
    step: Any
    remark: str

    def __str__(self) -> str:
        text = " ".join(repr(self.step).split())
        return f"{text}  # {self.remark}" if self.remark else text


def outline(steps: Sequence[Any]) -> Iterator[Stage]:
    """For RGB. Only a call shows what a user's step returns, so the steps after it must tell."""
    names = [type(step).__name__ for step in steps]
    place, kind, remark = 0, usual_kind(steps), ""
    while place < len(steps):
        run = longest_run(steps, place, kind)
        if not isinstance(run, str):
            yield Stage(run.pipeline, remark)
            place, kind = run.end, run.kind
            remark = f"apart from the one before: {run.why_it_ends}"
            continue
        yield Stage(steps[place], "" if isinstance(steps[place], Pipeline) else f"not fused: {run}")
        if names[place] in _GIVE_FLOATS:
            kind = Kind("tensor", kind.channels, is_float=True)
        elif names[place] == "ToPILImage":
            kind = Kind("pil", kind.channels)
        elif not kind.is_float:
            kind = _expected(names[place + 1 :], kind)
        place, remark = place + 1, ""


def usual_kind(steps: Sequence[Any]) -> Kind:
    """The kind of RGB image that a transform is written for."""
    return _expected([type(step).__name__ for step in steps], Kind("pil", 3))


def _expected(names: Sequence[str], otherwise: Kind) -> Kind:
    """The kind of image that steps of these names are written for."""
    for name in names:
        if name in _TAKE_PIL:
            return otherwise._replace(holder="pil")
        if name in _TAKE_TENSORS:
            return otherwise._replace(holder="tensor")
    return otherwise
