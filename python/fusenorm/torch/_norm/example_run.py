"""Runs a model once, to see which norms feed nothing but an activation."""

# mypy: allow-untyped-calls

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.weak import WeakTensorKeyDictionary

from ..._arrays import wrong_type

_RELUS = functional.relu, torch.relu, torch.relu_, Tensor.relu, Tensor.relu_
_ACTIVATIONS: dict[Any, str] = {functional.silu: "silu", **dict.fromkeys(_RELUS, "relu")}


def activations_after(
    layers: list[nn.Module], model: nn.Module, example_inputs: Any
) -> dict[nn.Module, str]:
    """The layers whose every result went to the same activation and nowhere else."""
    args, kwargs = tree_map_only(Tensor, Tensor.clone, _as_arguments(example_inputs))
    if isinstance(model, nn.DataParallel):  # which functional_call refuses
        model = model.module
    # The run gets copies of the buffers, such as BatchNorm's statistics, and of the generators.
    buffers = {n: b.clone() for n, b in model.named_buffers() if not nn.parameter.is_lazy(b)}
    gpus = {parameter.device.index for parameter in model.parameters() if parameter.is_cuda}
    watcher = _Watcher()
    with contextlib.ExitStack() as stack, torch.random.fork_rng(sorted(gpus)), torch.no_grad():
        for layer in layers:
            # Before the user's hooks, so that what they do with the result counts too.
            stack.enter_context(layer.register_forward_hook(watcher.watch, prepend=True))
        with watcher:
            torch.func.functional_call(model, buffers, args, kwargs)
    return {
        layer: name
        for layer, results in watcher.uses_by_layer.items()
        for name in ("silu", "relu")
        if all(uses == [name] for uses in results)
    }


class _Watcher(TorchFunctionMode):
    """Lists the uses of each result of a norm: an activation's name, or None for any other."""

    def __init__(self) -> None:
        super().__init__()
        self.uses_by_layer: dict[nn.Module, list[list[str | None]]] = {}
        self._uses_by_result = WeakTensorKeyDictionary()

    def watch(self, layer: nn.Module, inputs: Any, result: Tensor) -> None:
        self._uses_by_result[result] = []
        self.uses_by_layer.setdefault(layer, []).append(self._uses_by_result[result])

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        output = function(*args, **(kwargs or {}))
        if not any(isinstance(leaf, Tensor) for leaf in tree_leaves(output)):
            return output  # a look at the shape, for instance
        for leaf in tree_leaves((args, kwargs)):
            if isinstance(leaf, Tensor) and leaf in self._uses_by_result:
                self._uses_by_result[leaf].append(_ACTIVATIONS.get(function))
                if output is leaf:  # in place, so later uses are of another value
                    del self._uses_by_result[leaf]
        return output


def _as_arguments(example_inputs: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if isinstance(example_inputs, Tensor):
        return (example_inputs,), {}
    if isinstance(example_inputs, tuple | list):
        return tuple(example_inputs), {}
    if isinstance(example_inputs, Mapping):
        return (), dict(example_inputs)
    raise wrong_type("example_inputs", example_inputs, "a tuple or a dict of the model's arguments")
