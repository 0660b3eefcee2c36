"""The kernels on tensors, as plain functions and as operators that a compiler can trace.

`channels_last` is an argument, so that an output's strides never depend on those that a compiler
gives the inputs.
"""

import itertools
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined, unused-ignore]

from .. import _core
from .._arrays import empty_like
from .._threads import executor
from ._threads import torch_executor


def forward(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    num_groups: int,
    eps: float,
    activation: str | None,
    channels_last: bool,
    threads: int | None,
    wants_moments: bool,
) -> list[Tensor]:
    """The result, and then the moments if they are wanted."""
    outputs = _forward_outputs(input, num_groups, channels_last, wants_moments)
    _core.group_norm(
        _arranged(input, channels_last),
        num_groups,
        weight,
        bias,
        eps,
        activation,
        "nchw",
        None,
        None,
        to_dlpack(outputs[1]) if wants_moments else None,
        None,
        to_dlpack(outputs[0]),
        torch_executor() if threads is None else executor(threads),
    )
    return outputs


def backward(
    grad_output: Tensor,
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    moments: Tensor,
    num_groups: int,
    eps: float,
    activation: str | None,
    channels_last: bool,
    threads: int | None,
    wanted: list[bool],
) -> list[Tensor]:
    """Those of the gradients for the input, the weight and the bias that are wanted."""
    input = _arranged(input, channels_last)
    outputs = _backward_outputs(input, weight, bias, wanted)
    grad_input, grad_weight, grad_bias = spread([to_dlpack(output) for output in outputs], wanted)
    _core.group_norm_backward(
        _arranged(grad_output, channels_last),
        input,
        num_groups,
        weight,
        bias,
        eps,
        activation,
        "nchw",
        None,
        to_dlpack(moments),
        None,
        grad_input,
        grad_weight,
        grad_bias,
        torch_executor() if threads is None else executor(threads),
    )
    return outputs


def spread(gradients: list[Any], wanted: list[bool]) -> list[Any]:
    """With None in the place of each that is not wanted."""
    remaining = iter(gradients)
    return [next(remaining) if is_wanted else None for is_wanted in wanted]


def _arranged(tensor: Tensor, channels_last: bool) -> Tensor:
    """The binding would copy it too, but PyTorch transposes faster."""
    if not channels_last:
        return tensor.contiguous()
    if tensor.ndim == 4:
        return tensor.contiguous(memory_format=torch.channels_last)
    return tensor.movedim(1, -1).contiguous().movedim(-1, 1)


def _forward_outputs(
    input: Tensor, num_groups: int, channels_last: bool, wants_moments: bool
) -> list[Tensor]:
    output = empty_like(input, channels_last)
    if not wants_moments:
        return [output]
    is_valid = num_groups > 0 and input.shape[1] % num_groups == 0  # or else the kernel says why
    shape = (input.shape[0], num_groups if is_valid else 0, 3)
    return [output, torch.empty(shape, dtype=torch.float64, device=input.device)]


def _backward_outputs(
    arranged: Tensor, weight: Tensor | None, bias: Tensor | None, wanted: list[bool]
) -> list[Tensor]:
    """As in PyTorch, the input's gradient has its strides even on axes of size 1."""
    sources: tuple[Any, ...] = (arranged, weight, bias)
    return [torch.empty_like(source) for source in itertools.compress(sources, wanted)]


# Older versions of PyTorch cannot infer a schema from these annotations.
_OPTIONS = "SymInt num_groups, float eps, str? activation, bool channels_last, int? threads"
forward_operator = torch.library.custom_op(
    "fusenorm::group_norm",
    forward,
    mutates_args=(),
    device_types="cpu",
    schema="(Tensor input, Tensor? weight, Tensor? bias, "
    f"{_OPTIONS}, bool wants_moments) -> Tensor[]",
)
backward_operator = torch.library.custom_op(
    "fusenorm::group_norm_backward",
    backward,
    mutates_args=(),
    device_types="cpu",
    schema="(Tensor grad_output, Tensor input, Tensor? weight, Tensor? bias, Tensor moments, "
    f"{_OPTIONS}, bool[] wanted) -> Tensor[]",
)


@forward_operator.register_fake
def _(input: Tensor, *arguments: Any) -> list[Tensor]:
    _, _, num_groups, _, _, channels_last, _, wants_moments = arguments
    return _forward_outputs(input, num_groups, channels_last, wants_moments)


@backward_operator.register_fake
def _(grad_output: Tensor, input: Tensor, *arguments: Any) -> list[Tensor]:
    weight, bias, _, _, _, _, channels_last, _, wanted = arguments
    return _backward_outputs(_arranged(input, channels_last), weight, bias, wanted)
