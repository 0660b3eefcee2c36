"""The result of a norm that has computed the activation which is expected to follow it.

One example run cannot show that a model always follows a norm with the same activation: it may
have other branches, or get hooks later. So the model's own code stays as it is, and the norm
returns a stand-in for its usual result. The expected activation takes the finished tensor from the
stand-in. Any other use makes it compute the usual result after all.
"""

# mypy: allow-untyped-calls

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils._pytree import tree_map_only

from ._autograd import gradients_by_pytorch, tensor_group_norm
from ._routes import runs_eagerly


class Activation(NamedTuple):
    name: str
    is_in_place: bool


_ACTIVATIONS: dict[Any, Activation] = {
    functional.silu: Activation("silu", False),
    functional.relu: Activation("relu", False),
    torch.relu: Activation("relu", False),
    Tensor.relu: Activation("relu", False),
    torch.relu_: Activation("relu", True),
    Tensor.relu_: Activation("relu", True),
}
# Their answers do not depend on a tensor's values.
QUESTIONS: set[Any] = {Tensor.size, Tensor.dim, Tensor.numel} | {
    getattr(Tensor, name).__get__ for name in ("shape", "ndim", "dtype", "device")
}


def activation_in(function: Any, args: Any, kwargs: dict[str, Any]) -> Activation | None:
    """What a call applies to its only argument, if the kernel can do that too."""
    activation = _ACTIVATIONS.get(function) if len(args) == 1 else None
    if activation and kwargs.get("inplace"):
        return Activation(activation.name, True)
    return activation


def group_norm_before_activation(
    input: Tensor, num_groups: int, weight: Any, bias: Any, eps: float, activation: str | None
) -> Tensor:
    """Acts as the result without the activation."""
    if activation is None or not runs_eagerly(input, weight, bias):
        return tensor_group_norm(input, num_groups, weight, bias, eps, None)
    activated = tensor_group_norm(input, num_groups, weight, bias, eps, activation)
    sources = input, weight, bias
    call = _Call(sources, _versions(sources), num_groups, eps, activation, activated)
    stand_in: Tensor = _Link.apply(call, *sources) if activated.requires_grad else _StandIn(call)
    return stand_in


class _Call(NamedTuple):
    sources: tuple[Any, Any, Any]  # the input, the weight and the bias
    versions: list[int]
    num_groups: int
    eps: float
    activation: str
    activated: Tensor

    def unchanged_sources(self) -> tuple[Any, Any, Any]:
        if _versions(self.sources) != self.versions:
            raise RuntimeError(
                f"a fused GroupNorm's result is used for more than its {self.activation}, after "
                "its input or weights were changed in place; set that layer's activation to None"
            )
        return self.sources


def _versions(tensors: tuple[Any, ...]) -> list[int]:
    return [tensor._version for tensor in tensors if not (tensor is None or tensor.is_inference())]


class _StandIn(Tensor):
    """It has no memory, so nothing can read wrong values from it."""

    _call: _Call
    _value: Tensor | None  # what it stands for, from the first time that is needed
    _is_activation_taken: bool

    def __new__(cls, call: _Call) -> "_StandIn":
        like = call.activated
        self: _StandIn = Tensor._make_wrapper_subclass(
            cls, like.shape, like.stride(), dtype=like.dtype
        )
        self._call, self._value, self._is_activation_taken = call, None, False
        return self

    @classmethod
    def __torch_function__(
        cls, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if activation := activation_in(function, args, kwargs):
            activated = args[0]._take(activation)
            if activated is not None:
                return activated
        elif function in QUESTIONS and args[0]._value is None:
            return function(args[0]._call.activated, *args[1:], **kwargs)
        args, kwargs = tree_map_only(cls, cls._as_plain, (args, kwargs))
        return function(*args, **kwargs)

    @classmethod
    def __torch_dispatch__(  # type: ignore[override, unused-ignore]
        cls, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        args, kwargs = tree_map_only(cls, cls._values, (args, kwargs or {}))
        return function(*args, **kwargs)

    def _take(self, activation: Activation) -> Tensor | None:
        """The activated tensor, if that is just what the activation would give now."""
        call = self._call
        if activation.name != call.activation or self._is_activation_taken:
            return None
        # These differ if the norm and the activation lie on two sides of a checkpoint or no_grad.
        with torch._C.DisableTorchFunctionSubclass():
            needs_grad = torch.is_grad_enabled() and self.requires_grad
        if self._value is not None or needs_grad != call.activated.requires_grad:
            return None
        self._is_activation_taken = True
        if activation.is_in_place:
            self._value = call.activated
        return call.activated

    def _as_plain(self) -> Tensor:
        if self._value is None:
            # Copying joins the result to this tensor's place in the graph, whatever the mode now.
            is_inference = self._call.activated.is_inference()
            with (
                torch._C.DisableTorchFunctionSubclass(),
                torch.inference_mode(is_inference),
                torch.enable_grad(),
            ):
                self._value = self.clone()
        return self._value

    def _values(self) -> Tensor:
        if self._value is not None:
            return self._value
        input, weight, bias = self._call.unchanged_sources()
        with torch.no_grad():
            return tensor_group_norm(
                input, self._call.num_groups, weight, bias, self._call.eps, None
            )


class _Link(torch.autograd.Function):
    """Gives a stand-in its place in the graph. Its backward runs only after an unexpected use."""

    @staticmethod
    def forward(context: Any, call: _Call, *sources: Any) -> Tensor:
        context.call = call
        return _StandIn(call)

    @staticmethod
    def backward(context: Any, grad_output: Tensor) -> tuple[Any, ...]:
        call, wanted = context.call, context.needs_input_grad[1:]
        sources = call.unchanged_sources()
        return None, *gradients_by_pytorch(
            grad_output, sources, wanted, call.num_groups, call.eps, None
        )
