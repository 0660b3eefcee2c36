"""Opens the pickles of earlier versions. All the code that exists only for them is here.

They name private modules that have since moved or gone. Importing any such name imports
`fusenorm.torch` first, which puts a module with what the pickles need in its place.
"""

import sys
import types
from typing import Any

from ._norm.layer import FusedGroupNorm


class _Record:
    """Stands for an object of a private class, and only keeps its state."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.state = state


def dataset_state(state: dict[str, Any]) -> dict[str, Any]:
    """A PipelineDataset's, in today's form. Formats 1 and 2 always have an epoch."""
    if not isinstance(state["_epoch"], _Record):
        return state
    state = dict(state)
    old = getattr(state.pop("_annotations", None), "state", {})
    places = {"mask": None, "mask_fill": 0, "boxes": None, "per_box": None, "min_box_size": 1}
    state["_places"] = tuple(old.get(f"_{name}", usual) for name, usual in places.items())
    return {**state, "_epoch": state["_epoch"].state[0].view(-1)}


def loader_state(state: dict[str, Any]) -> dict[str, Any]:
    """A Loader's, in today's form. Format 2's transform always has a seed."""
    state = dict(state)
    if "arguments" in state:
        return state
    names = ("dataset", "sampler", "batch_size", "drop_last", "pin_memory", "threads")
    arguments = {"pipeline": state.pop("_transform"), **{name: state.pop(name) for name in names}}
    epoch, as_it_left_it = state.pop("_epoch"), state.pop("_samplers_epoch")
    if getattr(arguments["sampler"], "epoch", as_it_left_it) != as_it_left_it:
        epoch = arguments["sampler"].epoch  # the loop has set it
    del state["_memory"]
    return {**state, "arguments": arguments, "seed": None, "next": {"epoch": epoch}}


def _register_old_module(name: str, **classes: object) -> None:
    module = types.ModuleType(f"fusenorm.torch.{name}")
    vars(module).update(classes)
    sys.modules[module.__name__] = module


_register_old_module("_layer", FusedGroupNorm=FusedGroupNorm)
_register_old_module("_annotations", Annotations=_Record)
_register_old_module("_dataset", _SharedEpoch=_Record)
_register_old_module("_loader_memory", RecycledMemory=_Record)
_register_old_module("_shared", SharedIntegers=_Record)
