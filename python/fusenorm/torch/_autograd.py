"""Picks a call's route: the kernel itself, the kernel as a traceable operator, or PyTorch's own.

The kernel itself is first tried through the binding's `usual_layer` calls, which do the least work
but give None for unusual tensors.
"""

# mypy: allow-untyped-calls

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, is_grad_enabled
from torch.nn import functional

from .. import _core
from .._arrays import wrong_type
from .._threads import executor
from . import _operators
from ._routes import (
    is_traced,
    is_unwatched,
    needs_pytorchs_operators,
    suggests_channels_last,
    suits_kernel,
)
from ._threads import torch_team

# num_groups, eps, activation, channels_last (None to follow the input's strides) and threads
_Options = tuple[Any, float, str | None, bool | None, int | None]

_core.prepare_usual_layer(
    torch.empty_like,
    functools.partial(torch.empty_like, memory_format=torch.contiguous_format),
    torch.get_num_threads,
    torch_team,
    executor,
)


def unfused_group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
    activation: str | None,
) -> Tensor:
    """With PyTorch's own operators. TorchScript can compile it."""
    output = functional.group_norm(input, num_groups, weight, bias, eps)
    if activation is None:
        return output
    if activation == "silu":
        return functional.silu(output)
    if activation == "relu":
        return functional.relu(output)
    raise ValueError(f"activation is '{activation}', but must be one of 'silu', 'relu'")


def tensor_group_norm(
    input: Tensor,
    num_groups: int,
    weight: Any,
    bias: Any,
    eps: float,
    activation: str | None,
    layout: str = "nchw",
    threads: int | None = None,
) -> Tensor:
    # The binding checks the usual calls' arguments, so they need not pay for the checks below.
    if layout == "nchw" and is_unwatched():
        options: _Options = num_groups, eps, activation, None, threads
        output: Tensor | None = None
        if not is_grad_enabled():
            output = _core.usual_layer_forward(input, weight, bias, options, False)
        elif type(input) is Tensor and input.is_cpu:
            output = _apply_usual(input, weight, bias, options)
        if output is not None:
            return output
        if suits_kernel(input, weight, bias):
            return _run_eagerly(input, weight, bias, options)
    weight, bias = _as_tensor(weight, "weight"), _as_tensor(bias, "bias")
    if not isinstance(input, (Tensor, torch.fx.Proxy)):
        raise wrong_type("input", input, "a tensor")
    if not isinstance(num_groups, (int, np.integer, torch.SymInt, torch.fx.Proxy)):
        raise TypeError(f"num_groups is {num_groups!r}, but must be an integer")
    if isinstance(input, Tensor) and input.ndim < 2:
        raise ValueError(f"input has shape {tuple(input.shape)}, but must have axes N and C")
    if layout == "nhwc":
        input = input.movedim(-1, 1)
    if not suits_kernel(input, weight, bias) or needs_pytorchs_operators():
        output = unfused_group_norm(input, num_groups, weight, bias, eps, activation)
    else:
        channels_last = layout == "nhwc" or suggests_channels_last(input)
        options = num_groups, eps, activation, channels_last, threads
        if is_traced():
            # A graph keeps the moments, since it may be traced without grad and then run with it.
            output = _operators.forward_operator(input, weight, bias, *options, True)[0]
        else:
            output = _run_eagerly(input, weight, bias, options)
    return output.movedim(1, -1) if layout == "nhwc" else output


def _as_tensor(weights: Any, name: str) -> Any:
    if isinstance(weights, np.ndarray):
        if weights.dtype.name == "bfloat16":
            return torch.from_numpy(weights.copy().view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(weights.copy())
    if weights is None or isinstance(weights, (Tensor, torch.fx.Proxy)):
        return weights
    raise wrong_type(name, weights)


def _resolved(input: Tensor, options: _Options) -> tuple[Any, float, str | None, bool, int | None]:
    num_groups, eps, activation, channels_last, threads = options
    if channels_last is None:
        channels_last = suggests_channels_last(input)
    return num_groups, eps, activation, channels_last, threads


def _run_eagerly(input: Tensor, weight: Any, bias: Any, options: _Options) -> Tensor:
    needs_grad = is_grad_enabled() and (
        input.requires_grad
        or (weight is not None and weight.requires_grad)
        or (bias is not None and bias.requires_grad)
    )
    if not needs_grad:
        return _operators.forward(input, weight, bias, *_resolved(input, options), False)[0]
    # An autograd.Function costs far less to call than a custom operator.
    output: Tensor = _GroupNorm.apply(input, weight, bias, options)
    return output


def gradients_by_pytorch(
    grad_output: Tensor,
    sources: Sequence[Any],
    wanted: Sequence[bool],
    num_groups: int,
    eps: float,
    activation: str | None,
) -> list[Any]:
    """For the input, the weight and the bias, with None for each that is not wanted."""
    create_graph = is_grad_enabled()
    with torch.enable_grad():
        # Autograd stops at these new views. At the tensors themselves it would run their hooks,
        # and follow the input's history back to any earlier use of the same weights.
        views: list[Any] = [source if source is None else source[...] for source in sources]
        output = unfused_group_norm(views[0], num_groups, views[1], views[2], eps, activation)
    gradients = torch.autograd.grad(
        output, list(itertools.compress(views, wanted)), grad_output, create_graph=create_graph
    )
    return _operators.spread(gradients, wanted)


def _gradients(
    context: Any,
    grad_output: Tensor,
    sources: Sequence[Any],
    moments: Tensor,
    kernel: Callable[..., list[Tensor]],
) -> list[Any]:
    """For the input, the weight and the bias."""
    wanted = list(context.needs_input_grad[:3])
    # PyTorch's operators take over under create_graph=True, since the backward kernel cannot be
    # differentiated, and under vmap, whose batched gradients have no memory for it to read.
    if is_grad_enabled() or not torch._C._has_storage(grad_output):
        return gradients_by_pytorch(grad_output, sources, wanted, *context.options[:3])
    options = _resolved(sources[0], context.options)
    return _operators.spread(kernel(grad_output, *sources, moments, *options, wanted), wanted)


class _GroupNorm(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, input: Tensor, weight: Any, bias: Any, options: _Options) -> Tensor:
        resolved = _resolved(input, options)
        output, context.moments = _operators.forward(input, weight, bias, *resolved, True)
        context.save_for_backward(input, weight, bias)
        context.options = options
        return output

    @staticmethod
    def backward(context: Any, grad_output: Tensor) -> tuple[Any, ...]:
        return *_eager_gradients(context, grad_output, context.saved_tensors), None


class _UsualGroupNorm(torch.autograd.Function):
    """Gives None for unusual arguments."""

    @staticmethod
    def forward(context: Any, input: Tensor, weight: Any, bias: Any, options: _Options) -> Any:
        result = _core.usual_layer_forward(input, weight, bias, options, True)
        if result is None:
            return None
        output, context.moments = result
        context.save_for_backward(input, weight, bias)
        context.options = options
        return output

    @staticmethod
    def backward(context: Any, grad_output: Tensor) -> tuple[Any, ...]:
        input, weight, bias = sources = context.saved_tensors
        if not (is_grad_enabled() or is_traced()):
            options, moments, wanted = context.options, context.moments, context.needs_input_grad
            gradients = _core.usual_layer_backward(
                grad_output, input, weight, bias, options, moments, wanted
            )
            if gradients is not None:
                return gradients
        return *_eager_gradients(context, grad_output, sources), None


# Function.apply first prepares for torch.func's transforms, and none is active on this route.
_apply_usual = super(torch.autograd.Function, _UsualGroupNorm).apply  # type: ignore[misc, unused-ignore]
# Autograd calls this method, whose only work is to find `backward` and call it. That takes 3% of a
# small training step.
_UsualGroupNorm._backward_cls.apply = _UsualGroupNorm.backward  # type: ignore[attr-defined, unused-ignore]


def _eager_gradients(context: Any, grad_output: Tensor, sources: Sequence[Any]) -> list[Any]:
    """For a forward call that no tracer saw."""
    if is_traced():
        # A tracer cannot read a bytearray, so its graph finds the moments again.
        options = _resolved(sources[0], context.options)
        moments = _operators.forward_operator(*sources, *options, True)[1]
        return _gradients(context, grad_output, sources, moments, _operators.backward_operator)
    moments = context.moments
    if type(moments) is bytearray:
        moments = torch.frombuffer(moments, dtype=torch.float64).view(len(sources[0]), -1, 3)
    return _gradients(context, grad_output, sources, moments, _operators.backward)


def _save_for_operator(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    ctx.mark_non_differentiable(output[1])
    ctx.save_for_backward(*inputs[:3], output[1])
    ctx.options = inputs[3:-1]


def _differentiate_operator(context: Any, grad_outputs: list[Tensor]) -> tuple[Any, ...]:
    *sources, moments = context.saved_tensors
    gradients = _gradients(context, grad_outputs[0], sources, moments, _operators.backward_operator)
    return *gradients, *[None] * (len(context.options) + 1)


_operators.forward_operator.register_autograd(
    _differentiate_operator, setup_context=_save_for_operator
)
