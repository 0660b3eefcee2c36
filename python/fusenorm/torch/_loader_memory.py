"""The memory of a loader's batches."""

import collections
import math
import warnings
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

_ALIGNMENT = 64


class RecycledMemory:
    """Uses a batch's memory again once nothing refers to it.

    New memory costs a page fault for every 4 KB, which takes longer than writing the batch does.
    """

    def __init__(self, most_idle: int) -> None:
        self._idle: collections.deque[NDArray[np.uint8]] = collections.deque(maxlen=most_idle)

    def empty(self, shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
        count = math.prod(shape) * dtype.itemsize
        block = self._take(count + _ALIGNMENT)
        start = -block.ctypes.data % _ALIGNMENT
        # The tensor's storage alone refers to this slice, and every view refers to the storage.
        lent = block[start : start + count]
        weakref.finalize(lent, self._idle.append, block).atexit = False
        return torch.from_numpy(lent).view(dtype).view(shape)

    def keep(self, targets: Any) -> Any:
        return targets

    def _take(self, count: int) -> NDArray[np.uint8]:
        try:
            while len(block := self._idle.pop()) < count:
                pass
        except IndexError:
            return np.empty(count, np.uint8)
        return block

    def __reduce__(self) -> tuple[Any, ...]:
        return RecycledMemory, (self._idle.maxlen,)


class PinnedMemory:
    """Leaves the recycling to PyTorch, which knows when a copy to the device has ended."""

    def __init__(self, accelerator: Any) -> None:
        self._accelerator = accelerator
        # A new thread would pin through device 0, and so start every rank's context there.
        self._device = accelerator.current_device()

    def empty(self, shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
        with self._accelerator.device(self._device):
            return torch.empty(shape, dtype=dtype, device="cpu", pin_memory=True)

    def keep(self, targets: Any) -> Any:
        """The collated targets, with their tensors in this kind of memory."""
        if isinstance(targets, torch.Tensor):
            return targets.pin_memory()
        if isinstance(targets, Mapping):
            return {name: self.keep(value) for name, value in targets.items()}
        if isinstance(targets, list):
            return [self.keep(value) for value in targets]
        if isinstance(targets, tuple) and hasattr(targets, "_fields"):
            return type(targets)(*map(self.keep, targets))
        return targets


def pinned_memory() -> PinnedMemory | None:
    for accelerator in torch.cuda, torch.xpu:
        if accelerator.is_available():
            return PinnedMemory(accelerator)
    warnings.warn("pin_memory is set, but there is no accelerator, so it is ignored", stacklevel=3)
    return None
