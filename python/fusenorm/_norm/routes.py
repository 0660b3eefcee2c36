"""The questions that decide a GroupNorm call's route: about its tensors, and who is watching."""

# mypy: allow-untyped-calls

from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.compiler import is_compiling, is_dynamo_compiling

_TENSOR_TYPES = (Tensor, torch.nn.Parameter)
_WEIGHT_TYPES = (torch.nn.Parameter, Tensor, type(None))
_CHANNELS_LAST_AXES = {4: (1, 3, 2, 0), 5: (1, 4, 3, 2, 0)}  # from the innermost, by rank
# An older torch.compile may fail on code that asks whether a torch.func transform is active.
_COMPILER_SEES_TRANSFORMS = torch.__version__ >= "2.13"
_is_exporting = getattr(torch.compiler, "is_exporting", lambda: False)  # since PyTorch 2.7
_count_dispatch_modes = torch._C._len_torch_dispatch_stack
_are_transforms_active = torch._C._are_functorch_transforms_active
_is_jit_tracing = getattr(torch._C, "_is_tracing", lambda: False)


def suggests_channels_last(input: Tensor) -> bool:
    """PyTorch's `suggest_memory_format`, which sets the strides of `nn.GroupNorm`'s results.

    It is channels-last if the axes nest in memory as N, ..., C, with or without gaps.
    """
    strides = input.stride()
    axes = _CHANNELS_LAST_AXES.get(len(strides))
    if axes is None or not 0 < strides[1] <= strides[-1]:
        return False
    sizes = input.shape
    extent = 0  # of the axes inside this one
    for axis in axes:
        if sizes[axis] == 0 or strides[axis] < extent:
            return False
        if axis == 0 and extent == strides[1]:  # a sample is one element, so either order fits
            return False
        extent = strides[axis] * sizes[axis]
    return True


def suits_kernel(input: Any, weight: Any, bias: Any) -> bool:
    return (
        type(input) in _TENSOR_TYPES
        and type(weight) in _WEIGHT_TYPES
        and type(bias) in _WEIGHT_TYPES
        and input.is_cpu
        and input.layout is torch.strided
        and not input.is_nested
        # PyTorch has no kernel for the other types either, and our error is the clearer.
        and not (input.dtype is torch.float64 or input.is_quantized)
    )


def is_watched() -> bool:
    """Whether a tracer or a transform may be at work."""
    return bool(
        is_dynamo_compiling()
        or _count_dispatch_modes()
        or _are_transforms_active()
        or forward_ad._current_level >= 0
        or _is_jit_tracing()
    )


def needs_pytorchs_operators() -> bool:
    sees_transforms = _COMPILER_SEES_TRANSFORMS or not is_compiling()
    return (
        (sees_transforms and torch._C._are_functorch_transforms_active())
        or forward_ad._current_level >= 0
        or torch.jit.is_tracing()  # type: ignore[attr-defined, unused-ignore]
        or _is_exporting()
    )


def is_traced() -> bool:
    """Every tracer but torch.compile's front end watches through a dispatch mode."""
    return is_dynamo_compiling() or _count_dispatch_modes() > 0
