"""What the readers of other libraries' steps share. A reader gives a step's meaning as a Part."""

import sys
import types
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import torch

from ..._image.steps import Step, filter_name, frozen
from .kinds import Kind
from .output import Output


class Unfusable(Exception):
    """Its text says why, for the fused transform's repr."""


class Normalization(NamedTuple):
    mean: tuple[float, ...]
    std: tuple[float, ...]


class Padding(NamedTuple):
    sides: tuple[int, int, int, int]  # left, top, right, bottom
    fill: int | tuple[int, ...]
    mode: Any


# A Kind stands for a step that only converts the image to it, and a list for one that does several
# things in turn. A dict has those of a pipeline's options that give it the step's own arithmetic.
Part: TypeAlias = "Step | Kind | Normalization | Padding | dict[str, Any] | Output | list[Part]"


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Unfusable(reason)


def library_of(step: object) -> str | None:
    """Who defines the step's very class: "classic", "v2", "timm", "torch", or None.

    A class's module tells, so no library is imported. A user's subclass has the user's module.
    """
    module = type(step).__module__
    if getattr(sys.modules.get(module), type(step).__qualname__, None) is not type(step):
        return None
    for library, package in [
        ("v2", "torchvision.transforms.v2."),
        ("classic", "torchvision.transforms."),
        ("timm", "timm.data."),
        ("torch", "torch.nn."),
    ]:
        if module.startswith(package):
            return library
    return None


def is_altered(step: object) -> bool:
    """Whether it has a hook, something of its own in place of its class's, or a patched class."""
    own = vars(step)
    if own.get("_forward_hooks") or own.get("_forward_pre_hooks"):
        return True
    library = type(step).__module__.partition(".")[0]
    methods = (each for each in vars(type(step)).values() if isinstance(each, types.FunctionType))
    return any(hasattr(type(step), name) for name in own) or not all(
        is_from(library, method) for method in methods
    )


def is_from(library: str, function: Any) -> bool:
    return getattr(function, "__module__", "").partition(".")[0] == library


class Parameters:
    """A step's attributes. It notes which were read, so that a new one is never overlooked."""

    def __init__(self, step: Any) -> None:
        require(not is_altered(step), "it has a hook, or a replaced method")
        self._step = step
        self.class_name, self.is_v2 = type(step).__name__, library_of(step) == "v2"
        # A fused step never works in the caller's memory, so `inplace` changes nothing.
        self._unread = {n for n in vars(step) if n[0] != "_"} - {"training", "inplace"}

    def __getattr__(self, name: str) -> Any:
        require(hasattr(self._step, name), f"this version of it has no {name}")
        self._unread.discard(name)
        return getattr(self._step, name)

    def ignore(self, *names: str) -> None:
        self._unread -= set(names)

    def check_all_read(self) -> None:
        require(not self._unread, f"fusenorm lacks its {', '.join(sorted(self._unread))}")


def numbers(value: Any) -> tuple[Any, ...]:
    """One number or several, as a tuple."""
    values = frozen(value)
    values = values if isinstance(values, Sequence) else (values,)
    require(all(isinstance(v, int | float) for v in values), f"{value!r} is not plain numbers")
    return tuple(values)


def resizing(interpolation: Any, antialias: Any, kind: Kind, is_v2: bool = False) -> dict[str, Any]:
    """The arguments for one of our steps that resize."""
    name = filter_name(interpolation)
    if kind.holder == "pil":
        return {"interpolation": name, "antialias": True}  # Pillow always antialiases
    # The classic steps resize in floats. Where a filter overshoots, that is more than rounding.
    require(
        name == "bilinear" or (is_v2 and name == "bicubic" and antialias),
        f"on tensors, this {name} filter is not ours",
    )
    return {"interpolation": name, "antialias": bool(antialias)}


def pixel_fill(fill: Any, kind: Kind) -> int | tuple[int, ...]:
    values = numbers(0 if fill is None else fill)
    require(len(values) in (1, kind.channels), "its fill does not match the image's channels")
    require(all(value in range(256) for value in values), "its fill is not a pixel value")
    return int(values[0]) if len(set(values)) == 1 else tuple(map(int, values))


def from_pil(kind: Kind, *, is_float: bool) -> Kind:
    require(kind.holder == "pil", "it does not get a PIL image")
    return Kind("tensor", kind.channels, torch.float32 if is_float else torch.uint8)
