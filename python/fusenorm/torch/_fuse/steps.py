"""Takes a transform apart, and hands each of its steps to its library's reader."""

import dataclasses
from typing import Any

from ..._image.effect_steps import Grayscale
from . import timm, torchvision
from .kinds import Kind
from .output import Output
from .reading import Parameters, Part, Unfusable, is_altered, library_of, require


def flattened(transform: Any) -> list[Any]:
    """The steps that it runs one after another."""
    match library_of(transform), type(transform).__name__:
        case "classic" | "v2", "Compose" if not is_altered(transform):
            inner = transform.transforms
        case "torch", "Sequential" if not is_altered(transform):
            inner = transform
        case _:
            return [transform]
    return [step for each in inner for step in flattened(each)]


def read(step: Any, kind: Kind) -> Part:
    """What the step does to this kind of image. Raises Unfusable if we cannot do the same."""
    if type(step) is Output:
        return step
    library, name = library_of(step), type(step).__name__
    if library in ("classic", "v2", "timm"):
        reader = (timm if library == "timm" else torchvision).READERS.get(name)
        require(reader or name == "RandomApply", "fusenorm has no such step")
        given = Parameters(step)
        part = reader(given, kind) if reader else _random_apply(given, kind)
        given.check_all_read()
        # Whether they keep its class depends on what they draw.
        is_plain = kind.holder in ("pil", "tensor")
        require(is_plain or given.is_v2 or not reader, f"it is a {library} step on a tv_tensor")
        return part
    for base in type(step).__mro__[1:]:
        is_theirs = base.__module__.startswith(("torchvision.", "timm."))
        require(not is_theirs, f"it is a subclass of {base.__name__}")
    raise Unfusable("fusenorm has no such step")


def _random_apply(given: Parameters, kind: Kind) -> Part:
    inner = [step for each in given.transforms for step in flattened(each)]
    require(len(inner) == 1, "it holds several steps")
    try:
        part: Any = read(inner[0], kind)
    except Unfusable as error:
        raise Unfusable(f"of the step in it: {error}") from None
    require(hasattr(part, "p"), "the step in it is not an effect")
    changes_channels = isinstance(part, Grayscale) and part.num_output_channels != kind.channels
    require(not changes_channels, "it leaves the number of channels to chance")
    by_chance: Part = dataclasses.replace(part, p=part.p * given.p)
    return by_chance
