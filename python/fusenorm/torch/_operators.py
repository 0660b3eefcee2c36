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

# On an axis of size 1, nn.GroupNorm's gradient has the input's stride in PyTorch 2.16, and the
# usual stride in 2.13.
_GRADIENT_COPIES_STRIDES = torch.__version__ >= "2.16"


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
    options = (num_groups, weight, bias, eps, activation)
    inputs = _core.GroupNormInputs(input, *options)  # which checks them before anything is copied
    arranged = _arranged(input, channels_last)
    if arranged is not input:
        inputs = _core.GroupNormInputs(arranged, *options)
    outputs = _forward_outputs(input, num_groups, channels_last, wants_moments)
    moments_out = to_dlpack(outputs[1]) if wants_moments else None
    _core.group_norm(inputs, None, moments_out, to_dlpack(outputs[0]), _executor(threads))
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
    outputs = _backward_outputs(input, weight, bias, channels_last, wanted)
    _core.group_norm_backward(
        _core.GroupNormInputs(input, num_groups, weight, bias, eps, activation),
        _arranged(grad_output, channels_last),
        to_dlpack(moments),
        tuple(spread([to_dlpack(output) for output in outputs], wanted)),
        _executor(threads),
    )
    return outputs


def spread(gradients: list[Any], wanted: list[bool]) -> list[Any]:
    """With None in the place of each that is not wanted."""
    remaining = iter(gradients)
    return [next(remaining) if is_wanted else None for is_wanted in wanted]


def _executor(threads: int | None) -> _core.Executor | None:
    return torch_executor() if threads is None else executor(threads)


def _arranged(tensor: Tensor, channels_last: bool) -> Tensor:
    """Dense in that order. The binding could make the copy, but PyTorch transposes faster."""
    if not channels_last:
        return tensor.contiguous()
    if tensor.ndim == 4:
        return tensor.contiguous(memory_format=torch.channels_last)
    if tensor.ndim == 5:
        return tensor.contiguous(memory_format=torch.channels_last_3d)
    return tensor.movedim(1, -1).contiguous().movedim(-1, 1)


def _forward_outputs(
    input: Tensor, num_groups: int, channels_last: bool, wants_moments: bool
) -> list[Tensor]:
    output = empty_like(input, channels_last)
    if not wants_moments:
        return [output]
    shape = (input.shape[0], num_groups, 3)
    return [output, torch.empty(shape, dtype=torch.float64, device=input.device)]


def _backward_outputs(
    arranged: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    channels_last: bool,
    wanted: list[bool],
) -> list[Tensor]:
    sources: tuple[Any, ...] = (arranged, weight, bias)
    return [
        torch.empty_like(source)
        if _GRADIENT_COPIES_STRIDES
        else empty_like(source, channels_last and source is arranged)
        for source in itertools.compress(sources, wanted)
    ]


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
    return _backward_outputs(_arranged(input, channels_last), weight, bias, channels_last, wanted)
