"""The kernels on tensors, as plain functions and as operators that a compiler can trace."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from .. import _core
from .._arrays import empty_like
from .torch_threads import torch_executor

# num_groups, eps, activation, channels_last and threads. `channels_last` is among them so that an
# output's strides never depend on those that a compiler gives the inputs. It is None for an input
# that has a new tensor's strides, which its outputs then copy.
Options: TypeAlias = tuple[int, float, str | None, bool | None, int | None]

# On an axis of size 1, nn.GroupNorm's gradient has the input's stride in PyTorch 2.16, and the
# usual stride in 2.13.
_GRADIENT_COPIES_STRIDES = torch.__version__ >= "2.16"

_EMPTY_LIKE: dict[bool | None, Any] = {
    None: torch.empty_like,
    False: partial(empty_like, channels_last=False),
    True: partial(empty_like, channels_last=True),
}


def forward(
    input: Tensor, weight: Any, bias: Any, options: Options, wants_moments: bool
) -> tuple[Tensor, Any]:
    """The result, and the moments as a bytearray."""
    out, pool = _EMPTY_LIKE[options[3]], torch_executor(options[4])
    return _core.group_norm(
        input, weight, bias, options, None, None, out, wants_moments or None, pool
    )


def backward(
    grad_output: Tensor,
    sources: Sequence[Any],
    moments: Any,
    options: Options,
    wanted: Sequence[bool],
) -> tuple[Any, Any, Any]:
    """The gradients for the input, the weight and the bias. One that is not wanted is None."""
    input, weight, bias = sources
    for_input = torch.empty_like if options[3] is None else _gradient_allocator(input, options[3])
    outs = (
        for_input if wanted[0] else None,
        torch.empty_like if wanted[1] else None,
        torch.empty_like if wanted[2] else None,
    )
    return _core.group_norm_backward(
        grad_output, input, weight, bias, options, None, moments, outs, torch_executor(options[4])
    )


def _gradient_allocator(input: Tensor, channels_last: bool) -> Any:
    in_memory_order = input.movedim(1, -1) if channels_last else input
    copies_strides = _GRADIENT_COPIES_STRIDES and in_memory_order.is_contiguous()
    return _EMPTY_LIKE[None if copies_strides else channels_last]


# An operator takes the options one by one, and returns nothing but tensors.
_OPTIONS = "SymInt num_groups, float eps, str? activation, bool channels_last, int? threads"


@torch.library.custom_op(
    "fusenorm::group_norm",
    mutates_args=(),
    device_types="cpu",
    schema=f"(Tensor input, Tensor? weight, Tensor? bias, {_OPTIONS}) -> (Tensor, Tensor)",
)
def forward_operator(input: Tensor, weight: Any, bias: Any, *options: Any) -> tuple[Tensor, Tensor]:
    # A graph keeps the moments, since it may be traced without grad and then run with it.
    output, moments = forward(input, weight, bias, options, True)
    return output, torch.from_numpy(np.ndarray((len(input), options[0], 3), np.float64, moments))


@torch.library.custom_op(
    "fusenorm::group_norm_backward",
    mutates_args=(),
    device_types="cpu",
    schema="(Tensor grad_output, Tensor input, Tensor? weight, Tensor? bias, Tensor? moments, "
    f"bool[] wanted, {_OPTIONS}) -> Tensor[]",
)
def backward_operator(grad_output: Tensor, *arguments: Any) -> list[Tensor]:
    moments, wanted = arguments[3:5]
    gradients = backward(grad_output, arguments[:3], moments, arguments[5:], wanted)
    return list(itertools.compress(gradients, wanted))


@forward_operator.register_fake
def _(input: Tensor, weight: Any, bias: Any, *options: Any) -> tuple[Tensor, Tensor]:
    num_groups, _, _, channels_last, _ = options
    moments = input.new_empty((input.shape[0], num_groups, 3), dtype=torch.float64)
    return empty_like(input, channels_last), moments


@backward_operator.register_fake
def _(grad_output: Tensor, input: Tensor, weight: Any, bias: Any, *rest: Any) -> list[Tensor]:
    _, wanted, _, _, _, channels_last, _ = rest
    dx = [_gradient_allocator(input, channels_last)(input)] if wanted[0] else []
    return dx + [torch.empty_like(each) for each in itertools.compress((weight, bias), wanted[1:])]
