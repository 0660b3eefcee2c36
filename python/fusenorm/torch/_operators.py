"""The kernels on tensors, as plain functions and as operators that a compiler can trace.

`channels_last` is an argument, so that an output's strides never depend on those that a compiler
gives the inputs.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined, unused-ignore]

from .. import _core
from .._arrays import empty_like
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
    # This checks them before anything is allocated.
    inputs = _core.GroupNormInputs(input, num_groups, weight, bias, eps, activation)
    outputs = _forward_outputs(input, num_groups, channels_last, wants_moments)
    moments_out = to_dlpack(outputs[1]) if wants_moments else None
    _core.group_norm(inputs, None, moments_out, to_dlpack(outputs[0]), torch_executor(threads))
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
    outputs = _backward_outputs(input, weight, bias, channels_last, wanted)
    _core.group_norm_backward(
        _core.GroupNormInputs(input, num_groups, weight, bias, eps, activation),
        grad_output,
        moments,
        tuple(spread([to_dlpack(output) for output in outputs], wanted)),
        torch_executor(threads),
    )
    return outputs


def spread(gradients: Sequence[Any], wanted: Sequence[bool]) -> list[Any]:
    """With None in the place of each that is not wanted."""
    remaining = iter(gradients)
    return [next(remaining) if is_wanted else None for is_wanted in wanted]


def _is_dense(tensor: Tensor, channels_last: bool) -> bool:
    if channels_last and tensor.ndim == 4:
        return tensor.is_contiguous(memory_format=torch.channels_last)
    return (tensor.movedim(1, -1) if channels_last else tensor).is_contiguous()


def _forward_outputs(
    input: Tensor, num_groups: int, channels_last: bool, wants_moments: bool
) -> list[Tensor]:
    output = empty_like(input, channels_last)
    if not wants_moments:
        return [output]
    shape = (input.shape[0], num_groups, 3)
    return [output, input.new_empty(shape, dtype=torch.float64)]


def _backward_outputs(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    channels_last: bool,
    wanted: list[bool],
) -> list[Tensor]:
    outputs = []
    if wanted[0]:
        keeps_strides = _GRADIENT_COPIES_STRIDES and _is_dense(input, channels_last)
        outputs.append(
            torch.empty_like(input) if keeps_strides else empty_like(input, channels_last)
        )
    weights: tuple[Any, ...] = (weight, bias)
    return outputs + [torch.empty_like(each) for each in itertools.compress(weights, wanted[1:])]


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
    return _backward_outputs(input, weight, bias, channels_last, wanted)
