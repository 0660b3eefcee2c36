"""GroupNorm on tensors, with gradients."""

# mypy: allow-untyped-calls

import itertools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, is_grad_enabled
from torch._C import _has_storage
from torch._functorch.utils import unwrap_dead_wrappers
from torch.nn import functional

from .._arrays import introduced_torch, wrong_type
from .._core import are_usual
from . import operators
from .routes import (
    is_traced,
    is_watched,
    needs_pytorchs_operators,
    suggests_channels_last,
    suits_kernel,
)

introduced_torch()


def unfused_group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
    activation: str | None,
) -> Tensor:
    """With PyTorch's own operators. TorchScript can compile it."""
    # Eager quantization converts only the types that it knows. Our layer stays in float between
    # its quantized neighbours, which take any scale.
    is_quantized = isinstance(input, Tensor) and input.is_quantized
    floats = input.dequantize() if is_quantized else input
    output = functional.group_norm(floats, num_groups, weight, bias, eps)
    if activation is not None:
        if activation not in ["silu", "relu"]:
            raise ValueError(f"activation is '{activation}', but must be one of 'silu', 'relu'")
        output = functional.silu(output) if activation == "silu" else functional.relu(output)
    if is_quantized:  # in seven bits, since x86's quantized convolutions can overflow with eight
        return torch.quantize_per_tensor_dynamic(output, input.dtype, reduce_range=True)
    return output


def tensor_group_norm(
    input: Tensor,
    num_groups: int,
    weight: Any,
    bias: Any,
    eps: float,
    activation: str | None,
    channels_last: bool = False,
    threads: int | None = None,
) -> Tensor:
    """`channels_last` asks for such a result, whatever the input's strides."""
    watched, order = is_watched(), None
    # One look tells that dense CPU tensors need none of these questions, which take a microsecond.
    if watched or channels_last or not are_usual(input, weight, bias):
        if not suits_kernel(input, weight, bias) or (watched and needs_pytorchs_operators()):
            if not isinstance(input, (Tensor, torch.fx.Proxy)):
                raise wrong_type("input", input, "a tensor")
            return unfused_group_norm(input, num_groups, weight, bias, eps, activation)
        order = channels_last or suggests_channels_last(input)
        if not watched:  # a tensor that has outlived a torch.func transform
            input, weight, bias = unwrap_dead_wrappers((input, weight, bias))
    options = num_groups, eps, activation, order, threads
    output: Tensor
    if watched:
        output = operators.forward_operator(input, weight, bias, *options)[0]
    elif is_grad_enabled():
        # The operator would do here too, but takes longer to call than a small tensor does.
        output = _apply(input, weight, bias, options)
    else:
        output = operators.forward(input, weight, bias, options, False)[0]
    return output


class _GroupNorm(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, input: Tensor, weight: Any, bias: Any, options: Any) -> Tensor:
        output, context.moments = operators.forward(input, weight, bias, options, True)
        context.save_for_backward(input, weight, bias)
        context.options = options
        return output

    @staticmethod
    def backward(context: Any, grad_output: Tensor) -> tuple[Any, ...]:
        """It serves the operator too, which saves its moments as a fourth tensor."""
        sources, options, wanted = context.saved_tensors, context.options, context.needs_input_grad
        by_operator = is_traced() or type(grad_output) is not Tensor or len(sources) == 4
        # A hook on saved tensors may have given the input other strides.
        if options[3] is None and (by_operator or not are_usual(sources[0], None, None)):
            options = *options[:3], suggests_channels_last(sources[0]), options[4]
        # PyTorch's operators take over under create_graph=True, since the backward kernel cannot be
        # differentiated, and under vmap, whose batched gradients have no memory for it to read.
        if is_grad_enabled() or not _has_storage(grad_output):
            found = _gradients_by_pytorch(grad_output, sources[:3], wanted, *options[:3])
        elif by_operator:
            # A tracer cannot read a bytearray, so without the tensor the moments are found again.
            sources = (*sources, None)[:4]
            found = operators.backward_operator(grad_output, *sources, wanted[:3], *options)
        else:
            return *operators.backward(grad_output, sources, context.moments, options, wanted), None
        remaining = iter(found)
        return tuple(next(remaining) if is_wanted else None for is_wanted in wanted)


# Function.apply looks for torch.func's transforms, and then calls this. We have looked already, and
# looking again would take a third of a small call.
_apply = super(torch.autograd.Function, _GroupNorm).apply  # type: ignore[misc, unused-ignore]


def _gradients_by_pytorch(
    grad_output: Tensor,
    sources: Sequence[Any],
    wanted: Sequence[bool],
    num_groups: int,
    eps: float,
    activation: str | None,
) -> Sequence[Tensor]:
    create_graph = is_grad_enabled()
    with torch.enable_grad():
        # Autograd stops at these new views. At the tensors themselves it would run their hooks,
        # and follow the input's history back to any earlier use of the same weights.
        views: list[Any] = [source if source is None else source[...] for source in sources]
        output = unfused_group_norm(views[0], num_groups, views[1], views[2], eps, activation)
    return torch.autograd.grad(
        output, list(itertools.compress(views, wanted)), grad_output, create_graph=create_graph
    )


def _save_for_operator(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.mark_non_differentiable(output[1])
    ctx.save_for_backward(*inputs[:3], output[1])
    ctx.options = inputs[3:]


operators.forward_operator.register_autograd(
    lambda context, grad_output, _: _GroupNorm.backward(context, grad_output),
    setup_context=_save_for_operator,
)
