"""Picks a call's route: the kernel itself, the kernel as a traceable operator, or PyTorch's own."""

# mypy: allow-untyped-calls

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.nn import functional

from .._arrays import wrong_type
from . import _operators

_PLAIN_TYPES = (Tensor, torch.nn.Parameter, type(None))
# An older torch.compile may fail on code that asks whether a torch.func transform is active.
_COMPILER_SEES_TRANSFORMS = torch.__version__ >= "2.13"
_is_exporting = getattr(torch.compiler, "is_exporting", lambda: False)  # since PyTorch 2.7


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
    if type(weight) not in _PLAIN_TYPES or type(bias) not in _PLAIN_TYPES:
        weight, bias = _as_tensor(weight, "weight"), _as_tensor(bias, "bias")
    if not isinstance(input, (Tensor, torch.fx.Proxy)):
        raise wrong_type("input", input, "a tensor")
    if not isinstance(num_groups, (int, np.integer, torch.SymInt, torch.fx.Proxy)):
        raise TypeError(f"num_groups is {num_groups!r}, but must be an integer")
    if isinstance(input, Tensor) and input.ndim < 2:
        raise ValueError(f"input has shape {tuple(input.shape)}, but must have axes N and C")
    if layout == "nhwc":
        input = input.movedim(-1, 1)
    if _is_for_pytorch(input, weight, bias):
        output = unfused_group_norm(input, num_groups, weight, bias, eps, activation)
    else:
        channels_last = layout == "nhwc" or _suggests_channels_last(input)
        output = _run(input, weight, bias, num_groups, eps, activation, channels_last, threads)
    return output.movedim(1, -1) if layout == "nhwc" else output


def _suggests_channels_last(input: Tensor) -> bool:
    """PyTorch's `suggest_memory_format`, which sets the strides of `nn.GroupNorm`'s results.

    It is channels-last if the axes nest in memory as N, ..., C, with or without gaps.
    """
    if input.ndim not in (4, 5):
        return False
    sizes, strides = input.shape, input.stride()
    if strides[1] == 0:
        return False
    extent = 0  # of the axes inside this one
    for axis in (1, *range(input.ndim - 1, 1, -1), 0):
        if sizes[axis] == 0 or strides[axis] < extent:
            return False
        if axis == 0 and extent == strides[1]:  # a sample is one element, so either order fits
            return False
        extent = strides[axis] * sizes[axis]
    return True


def _as_tensor(weights: Any, name: str) -> Any:
    if isinstance(weights, np.ndarray):
        if weights.dtype.name == "bfloat16":
            return torch.from_numpy(weights.copy().view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(weights.copy())
    if weights is None or isinstance(weights, (Tensor, torch.fx.Proxy)):
        return weights
    raise wrong_type(name, weights)


def _is_for_pytorch(input: Tensor, weight: Tensor | None, bias: Tensor | None) -> bool:
    """Whether the kernel cannot take these tensors, or a tracer needs PyTorch's own operators."""
    return (
        type(input) not in _PLAIN_TYPES
        or type(weight) not in _PLAIN_TYPES
        or type(bias) not in _PLAIN_TYPES
        or not input.is_cpu
        or input.dtype == torch.float64
        or input.layout != torch.strided
        or input.is_nested
        or input.is_quantized
        or _is_in_func_transform()
        or forward_ad._current_level >= 0
        or torch.jit.is_tracing()  # type: ignore[attr-defined, unused-ignore]
        or _is_exporting()
    )


def _is_in_func_transform() -> bool:
    if not _COMPILER_SEES_TRANSFORMS and torch.compiler.is_compiling():
        return False
    return torch._C._are_functorch_transforms_active()


def _run(input: Tensor, weight: Tensor | None, bias: Tensor | None, *options: Any) -> Tensor:
    needs_grad = torch.is_grad_enabled() and (
        input.requires_grad
        or (weight is not None and weight.requires_grad)
        or (bias is not None and bias.requires_grad)
    )
    is_traced = _is_traced()
    # The last argument keeps the moments for a backward pass. A traced graph always does, since it
    # may be traced without grad and then run with it.
    arguments: tuple[Any, ...] = (input, weight, bias, *options, needs_grad or is_traced)
    output: Tensor
    if is_traced:
        output = _operators.forward_operator(*arguments)[0]
    elif needs_grad:
        # An autograd.Function costs far less to call than a custom operator.
        output = _GroupNorm.apply(*arguments)
    else:
        output = _operators.forward(*arguments)[0]
    return output


def _is_traced() -> bool:
    return torch.compiler.is_compiling() or torch._C._len_torch_dispatch_stack() > 0


def _save(context: Any, arguments: tuple[Any, ...], outputs: list[Tensor]) -> None:
    context.save_for_backward(*arguments[:3], outputs[1])
    context.options = arguments[3:-1]


def _gradients(
    context: Any, grad_output: Tensor, kernel: Callable[..., list[Tensor]]
) -> tuple[Any, ...]:
    """One for each argument of the forward call."""
    input, weight, bias, moments = context.saved_tensors
    wanted = list(context.needs_input_grad[:3])
    # PyTorch's operators take over under create_graph=True, since the backward kernel cannot be
    # differentiated, and under vmap, whose batched gradients have no memory for it to read.
    if torch.is_grad_enabled() or not torch._C._has_storage(grad_output):
        num_groups, eps, activation, _, _ = context.options
        create_graph = torch.is_grad_enabled()
        with torch.enable_grad():
            # Autograd stops at these new views. At the saved tensors themselves it would run their
            # hooks, and follow the input's history back to any earlier use of the same weights.
            views: list[Any] = [t if t is None else t[...] for t in (input, weight, bias)]
            output = unfused_group_norm(views[0], num_groups, views[1], views[2], eps, activation)
        sources = [view for view, is_wanted in zip(views, wanted, strict=True) if is_wanted]
        gradients = list(
            torch.autograd.grad(output, sources, grad_output, create_graph=create_graph)
        )
    else:
        gradients = kernel(grad_output, input, weight, bias, moments, *context.options, wanted)
    return *_operators.spread(gradients, wanted), *[None] * (len(context.options) + 1)


class _GroupNorm(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *arguments: Any) -> Tensor:
        outputs = _operators.forward(*arguments)
        _save(context, arguments, outputs)
        return outputs[0]

    @staticmethod
    def backward(context: Any, grad_output: Tensor) -> tuple[Any, ...]:
        kernel = _operators.backward_operator if _is_traced() else _operators.backward
        return _gradients(context, grad_output, kernel)


def _save_for_operator(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    ctx.mark_non_differentiable(output[1])
    _save(ctx, inputs, output)


def _differentiate_operator(context: Any, grad_outputs: list[Tensor]) -> tuple[Any, ...]:
    return _gradients(context, grad_outputs[0], _operators.backward_operator)


_operators.forward_operator.register_autograd(
    _differentiate_operator, setup_context=_save_for_operator
)
