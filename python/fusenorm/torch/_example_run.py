"""Runs a model once, to see which norms feed nothing but an activation."""

# mypy: allow-untyped-calls

import contextlib
import gc
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from .._arrays import wrong_type
from ._stand_in import QUESTIONS, Activation, activation_in


def activations_after(
    layers: list[nn.Module], model: nn.Module, example_inputs: Any
) -> dict[nn.Module, str]:
    """The layers whose every result went to the same activation and nowhere else."""
    args, kwargs = tree_map_only(Tensor, Tensor.clone, _as_arguments(example_inputs))
    records: dict[nn.Module, list[_Record]] = {layer: [] for layer in layers}

    def watch(layer: nn.Module, inputs: Any, output: Tensor) -> Tensor:
        records[layer].append(_Record())
        return records[layer][-1].watched(output) if type(output) is Tensor else output

    with contextlib.ExitStack() as stack:
        for layer in layers:
            # Before the user's hooks, so that what they do with the result counts too.
            stack.enter_context(layer.register_forward_hook(watch, prepend=True))
        stack.enter_context(_state_kept(model))
        with torch.no_grad():
            result = model(*args, **kwargs)
        gc.collect()
        found = {layer: {r.lone_activation() for r in its} for layer, its in records.items()}
        del result  # only now, so that a norm's output in it has counted as kept
    return {
        layer: name for layer, names in found.items() if len(names) == 1 for name in names if name
    }


class _Record:
    """What happens to one result of a norm."""

    def __init__(self) -> None:
        self.uses: list[Activation | None] = []
        self._tensor: Callable[[], object] = lambda: None

    def watched(self, output: Tensor) -> Tensor:
        watched = output.as_subclass(_Watched)
        watched.record, watched.plain = self, output
        self._tensor = weakref.ref(watched)
        return watched

    def lone_activation(self) -> str | None:
        first = self.uses[0] if self.uses else None
        if first is None:
            return None
        # After an activation in place, whoever uses or keeps the tensor has the activated one.
        is_alone = first.is_in_place or (len(self.uses) == 1 and self._tensor() is None)
        return first.name if is_alone else None


class _Watched(Tensor):
    record: _Record
    plain: Tensor

    @classmethod
    def __torch_function__(
        cls, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}

        def use(tensor: _Watched) -> Tensor:
            if function not in QUESTIONS:
                tensor.record.uses.append(activation_in(function, args, kwargs))
            return tensor.plain

        plain_args, plain_kwargs = tree_map_only(cls, use, (args, kwargs))
        return function(*plain_args, **plain_kwargs)


def _as_arguments(example_inputs: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if isinstance(example_inputs, Tensor):
        return (example_inputs,), {}
    if isinstance(example_inputs, tuple | list):
        return tuple(example_inputs), {}
    if isinstance(example_inputs, Mapping):
        return (), dict(example_inputs)
    raise wrong_type("example_inputs", example_inputs, "a tuple or a dict of the model's arguments")


@contextlib.contextmanager
def _state_kept(model: nn.Module) -> Iterator[None]:
    """Puts back the buffers, such as BatchNorm's statistics, and the random generators."""
    buffers = [
        (module, name, buffer, buffer.clone())
        for module in model.modules()
        for name, buffer in module.named_buffers(recurse=False)
        if not nn.parameter.is_lazy(buffer)
    ]
    gpus = {parameter.device.index for parameter in model.parameters() if parameter.is_cuda}
    try:
        with torch.random.fork_rng(sorted(gpus)):
            yield
    finally:
        for module, name, buffer, values in buffers:
            setattr(module, name, buffer)
            if buffer.shape != values.shape:
                buffer.data = values
            elif not (buffer.is_meta or torch.equal(buffer, values)):
                buffer.data.copy_(values)
