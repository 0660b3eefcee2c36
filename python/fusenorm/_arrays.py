"""NumPy arrays and tensors alike, without importing PyTorch for those who don't use it."""

import functools
import sys
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from . import _core

if TYPE_CHECKING:
    import torch

Array: TypeAlias = "NDArray[Any] | torch.Tensor"


def wrong_type(name: str, value: object, expected: str = "a NumPy array or a tensor") -> TypeError:
    return TypeError(f"{name} is of type {type(value).__name__}, but must be {expected}")


def is_tensor(value: object) -> "TypeGuard[torch.Tensor]":
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


@functools.cache
def introduced_torch() -> Any:
    """PyTorch, whose ordinary tensors the binding can read by itself from now on."""
    torch = sys.modules["torch"]
    _core.use_torch(torch.Tensor, torch.nn.Parameter)
    return torch


def export_tensor(tensor: object, name: str, is_output: bool) -> Any:
    """A DLPack capsule of the tensor's own memory. The binding calls it for what it cannot read."""
    if not is_tensor(tensor):
        raise wrong_type(name, tensor)
    torch = introduced_torch()
    if not tensor.is_cpu:
        raise ValueError(f"{name} is on the device {tensor.device}, but must be on the CPU")
    if tensor.is_neg() or tensor._is_zerotensor():  # lazy: its values are not in its memory
        if is_output:
            raise ValueError(f"{name} is a lazy view, which cannot be written")
        tensor = tensor.clone()
    try:
        # A fake tensor has a shape but no memory, and so has a parameter that sharding has freed.
        storage = tensor.untyped_storage()
        has_memory = storage.device.type == "cpu" and storage.data_ptr() != 0
        if not has_memory and tensor.numel() > 0:
            raise BufferError("it has no memory")
        # Unlike Tensor.numpy, this takes bfloat16 and leaves the storage resizable.
        return torch.utils.dlpack.to_dlpack(tensor)
    except (RuntimeError, BufferError) as error:
        raise TypeError(f"{name} must be an ordinary dense tensor: {error}") from None


def refuse_grad(array: Any, name: str) -> None:
    if getattr(array, "requires_grad", False) and sys.modules["torch"].is_grad_enabled():
        raise ValueError(
            f"{name} requires grad, but autograd cannot follow this call; "
            "detach it or use torch.no_grad()"
        )


def mark_written(tensor: "torch.Tensor", name: str) -> None:
    """Lets autograd notice if it still needs the values that the tensor had."""
    refuse_grad(tensor, name)
    if not tensor.is_inference():
        introduced_torch().autograd.graph.increment_version(tensor)


def empty_like(array: Any, channels_last: bool) -> Any:
    """A dense array of the same kind, shape and type."""
    if isinstance(array, np.ndarray):
        if not channels_last:
            return np.empty(array.shape, array.dtype)
        stored = np.empty((len(array), *array.shape[2:], array.shape[1]), array.dtype)
        return stored.transpose(0, -1, *range(1, array.ndim - 1))
    torch = sys.modules["torch"]
    if not channels_last:
        return torch.empty_like(array, memory_format=torch.contiguous_format)
    if array.ndim == 4:
        return torch.empty_like(array, memory_format=torch.channels_last)
    order = (0, *range(2, array.ndim), 1)
    return torch.empty_permuted(array.shape, order, dtype=array.dtype, device=array.device)


def dense_copy(array: Any, channels_last: bool) -> Any:
    """The binding calls it for an input whose strides the GroupNorm kernels do not take."""
    copy = empty_like(array, channels_last)
    copy[...] = array
    return copy


def converted_like(example: object, array: NDArray[Any]) -> Any:
    """`array`, as a tensor if `example` is one."""
    return sys.modules["torch"].from_numpy(array) if is_tensor(example) else array
