"""GroupNorm on NumPy arrays and tensors."""

import sys
from functools import partial
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

from .. import _core
from .._arrays import Array, converted_like, empty_like, is_tensor, refuse_grad, wrong_type
from .._threads import executor

ArrayT = TypeVar("ArrayT", bound=Array)
Activation: TypeAlias = Literal["silu", "relu"] | None
Layout: TypeAlias = Literal["nchw", "nhwc", "nc4hw4"]


def group_norm(
    input: ArrayT,
    num_groups: int,
    weight: "Array | None" = None,
    bias: "Array | None" = None,
    eps: float = 1e-5,
    *,
    activation: Activation = None,
    layout: Layout = "nchw",
    channels: int | None = None,
    moments: "Array | None" = None,
    moments_out: "Array | None" = None,
    part: tuple[int, int] | None = None,
    out: "ArrayT | None" = None,
    threads: int | None = None,
) -> ArrayT:
    """As `torch.nn.functional.group_norm`, followed by `activation` in the same pass.

    The result is of the input's kind and type, and channels-last if the input is. Autograd follows
    a call on tensors unless it has `moments`, `moments_out`, `part`, `out` or the nc4hw4 layout.

    Args:
        input: float32, float16 or bfloat16.
        weight, bias: Of shape (C,), in the input's type or float32.
        layout: The input's axes: (N, C, ...), (N, ..., C) or (N, ceil(C / 4), ..., 4).
        channels: C, which only the nc4hw4 layout needs.
        moments: To normalize with, in place of the input's own; see `group_moments`.
        moments_out: Receives the input's moments, for `group_norm_backward`.
        part: (index, count), for callers that own their threads. The `count` calls write disjoint
            parts of `out`.
        out: Receives the result. It may be `input`.
        threads: By default one for NumPy arrays, and PyTorch's own threads for tensors.
    """
    if moments is not None and moments_out is not None:
        raise ValueError("give moments or moments_out, but not both")
    result: Any
    if out is None:
        _refuse_part(part)
        is_plain = moments is None and moments_out is None and channels is None
        if is_plain and is_tensor(input) and layout in ("nchw", "nhwc"):
            from .autograd import tensor_group_norm

            is_nhwc = layout == "nhwc" and input.ndim > 1
            result = input.movedim(-1, 1) if is_nhwc else input
            weights = _as_tensor(weight, "weight"), _as_tensor(bias, "bias")
            result = tensor_group_norm(
                result, num_groups, *weights, eps, activation, is_nhwc, threads
            )
            return result.movedim(1, -1) if is_nhwc else result  # type: ignore[no-any-return]
    _check(input=input, weight=weight, bias=bias, moments=moments, moments_out=moments_out, out=out)
    options, form = (num_groups, eps, activation), (layout, channels, part)
    result = partial(_empty_result, layout=layout) if out is None else out
    pool = _executor_for(input, threads)
    return _core.group_norm(  # type: ignore[no-any-return]
        input, weight, bias, options, form, moments, result, moments_out, pool
    )[0]


def group_norm_backward(
    grad_output: "Array",
    input: "Array",
    num_groups: int,
    weight: "Array | None" = None,
    bias: "Array | None" = None,
    eps: float = 1e-5,
    *,
    activation: Activation = None,
    layout: Layout = "nchw",
    channels: int | None = None,
    moments: "Array | None" = None,
    part: tuple[int, int] | None = None,
    out: "tuple[Array | None, Array | None, Array | None] | None" = None,
    threads: int | None = None,
) -> tuple[Any, Any, Any]:
    """The gradients for the input, the weight and the bias of a `group_norm` call.

    The gradient of a weight or bias that is None is None. The other arguments are the forward
    call's, but for these.

    Args:
        moments: The forward call's `moments_out`, which saves a pass over the input.
        out: Receives the three gradients; one that is None is not computed. The first may be
            `grad_output`.
    """
    if out is None:
        _refuse_part(part)
        allocate: Any = partial(_empty_result, layout=layout)
        out = allocate, None if weight is None else allocate, None if bias is None else allocate
    elif not isinstance(out, tuple | list) or len(out) != 3:
        raise TypeError("out must be three arrays or Nones, for the input, the weight and the bias")
    else:
        _check(**{f"out[{place}]": array for place, array in enumerate(out)})
    _check(grad_output=grad_output, input=input, weight=weight, bias=bias, moments=moments)
    options, form = (num_groups, eps, activation), (layout, channels, part)
    pool = _executor_for(input, threads)
    return _core.group_norm_backward(
        grad_output, input, weight, bias, options, form, moments, tuple(out), pool
    )


def group_moments(
    input: "Array",
    num_groups: int,
    *,
    layout: Layout = "nchw",
    channels: int | None = None,
    part: tuple[int, int] | None = None,
    out: "Array | None" = None,
    threads: int | None = None,
) -> Any:
    """Each group's count, mean and population variance, as float64 of shape (N, num_groups, 3).

    For a tensor that is processed in tiles: take each tile's moments, merge them, and give the
    result to `group_norm` with each tile.
    """
    if out is None:
        _refuse_part(part)
    _check(input=input, out=out)
    options, form = (num_groups, 0.0, None), (layout, channels, part)
    into, pool = np.empty if out is None else out, _executor_for(input, threads)
    moments = _core.group_norm(input, None, None, options, form, None, None, into, pool)[1]
    return converted_like(input, moments) if out is None else out


def merge_moments(a: ArrayT, b: "Array") -> ArrayT:
    """The moments of two disjoint regions together. Zeros are the identity."""
    _check(a=a, b=b)
    return converted_like(a, _core.merge_moments(a, b, np.empty))  # type: ignore[no-any-return]


def _refuse_part(part: object) -> None:
    if part is not None:
        raise ValueError("part needs out=, which all the parts share")


def _check(**arrays: object) -> None:
    for name, array in arrays.items():
        if callable(array):  # which the binding would ask to make an output
            raise wrong_type(name, array)
        refuse_grad(array, name)


def _as_tensor(weights: Any, name: str) -> Any:
    torch = sys.modules["torch"]
    if isinstance(weights, np.ndarray):
        if weights.dtype.name == "bfloat16":
            return torch.from_numpy(weights.copy().view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(weights.copy())
    if weights is None or isinstance(weights, (torch.Tensor, torch.fx.Proxy)):
        return weights
    raise wrong_type(name, weights)


def _empty_result(array: Any, layout: str) -> Any:
    """Channels-last if an (N, C, ...) array's channels lie closer together than its last axis."""
    strides = array.strides if isinstance(array, np.ndarray) else array.stride()
    has_spatial_axes = layout == "nchw" and len(strides) > 2
    return empty_like(array, has_spatial_axes and 0 < abs(strides[1]) < abs(strides[-1]))


def _executor_for(input: object, threads: int | None) -> _core.Executor | None:
    if threads is not None:
        return executor(threads)
    if not is_tensor(input):
        return None
    from .torch_threads import torch_executor

    return torch_executor()
