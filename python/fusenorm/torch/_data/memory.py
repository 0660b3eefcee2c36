"""The memory of a loader's batches."""

import collections
import math
import threading
import warnings
import weakref
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data._utils.pin_memory import pin_memory
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined, unused-ignore]

from ... import _core

Empty: TypeAlias = Callable[[tuple[int, ...], torch.dtype], torch.Tensor]

_ALIGNMENT = 64


class Slots:
    """One view's tensor for a batch. Until that is done, it stands in each sample for its own part.

    A tensor for each sample would cost more, since PyTorch lets go of the GIL to make or free one.
    """

    def __init__(self, count: int, empty: Empty) -> None:
        self.filled: list[int] = []
        self._count = count
        self._empty = empty
        self._lock = threading.Lock()
        self._form: tuple[tuple[int, ...], str, bool] | None = None  # the first sample to come's

    def aim(self, place: int, job: _core.Job, shape: tuple[int, ...], *form: Any) -> "Slots":
        """`form` is the name of the type, and whether the batch is to be channels-last."""
        if self._form is None:
            self._allocate(job.shape(0), shape, *form)
        if self._form != (shape, *form):
            raise ValueError(
                f"its result is {shape} of {form[0]}, but another in the batch is {self._shown}; "
                "end the steps with a crop or a fixed size, or give the loader a collate_fn"
            )
        job.aim(self._images, self._images_shape, place * self._frames, None)
        self.filled.append(place)
        return self

    def _allocate(
        self, of_image: tuple[int, ...], shape: tuple[int, ...], dtype: str, is_channels_last: bool
    ) -> None:
        with self._lock:
            if self._form is not None:
                return
            stored = self._empty((self._count, *shape), getattr(torch, dtype))
            self.tensor = stored.movedim(-1, -3) if is_channels_last else stored
            self._frames = math.prod(shape) // math.prod(of_image)
            self._images_shape = (self._count * self._frames, *of_image)
            self._images = to_dlpack(stored.view(self._images_shape))
            self._shown = f"{shape} of {dtype}"
            self._form = shape, dtype, is_channels_last


class RecycledMemory:
    """Uses a batch's memory again once nothing refers to it.

    New memory costs a page fault for every 4 KB, which takes longer than writing the batch does.
    """

    def __init__(self, most_idle: int) -> None:
        self._most_idle = most_idle
        # By the power of two above their size, so that small views do not take large ones' memory.
        self._idle: dict[int, collections.deque[NDArray[np.uint8]]] = {}

    def empty(self, shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
        count = math.prod(shape) * dtype.itemsize
        idle = self._idle.setdefault(count.bit_length(), collections.deque(maxlen=self._most_idle))
        try:
            while len(block := idle.pop()) < count + _ALIGNMENT:
                pass
        except IndexError:
            block = np.empty(count + _ALIGNMENT, np.uint8)
        start = -block.ctypes.data % _ALIGNMENT
        # The tensor's storage alone refers to this slice, and every view refers to the storage.
        lent = block[start : start + count]
        weakref.finalize(lent, idle.append, block).atexit = False
        return torch.from_numpy(lent).view(dtype).view(shape)

    def keep(self, batch: Any) -> Any:
        return batch


class PinnedMemory:
    """Leaves the recycling to PyTorch, which knows when a copy to the device has ended."""

    def __init__(self, accelerator: Any) -> None:
        self._accelerator = accelerator
        # A new thread would pin through device 0, and so start every rank's context there.
        self._device = accelerator.current_device()

    def empty(self, shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
        with self._accelerator.device(self._device):
            return torch.empty(shape, dtype=dtype, device="cpu", pin_memory=True)

    def keep(self, batch: Any) -> Any:
        """With all its tensors in this kind of memory."""
        with self._accelerator.device(self._device):
            return pin_memory(batch)  # type: ignore[no-untyped-call, unused-ignore]


def pinned_memory() -> PinnedMemory | None:
    for accelerator in torch.cuda, torch.xpu:
        if accelerator.is_available():
            return PinnedMemory(accelerator)
    warnings.warn("pin_memory is set, but there is no accelerator, so it is ignored", stacklevel=6)
    return None
