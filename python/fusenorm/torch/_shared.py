"""Integers that a process shares with its loader workers."""

# mypy: allow-untyped-calls

import os
import weakref

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import get_worker_info


class SharedIntegers:
    """An int64 array in memory that a process shares with the loader workers that it starts.

    Ranks that were started from one parent inherit its memory too, yet each must keep its own
    values. So a process moves to memory of its own before it sets them or starts a worker.
    """

    _owner: int | None
    _values: torch.Tensor

    def __init__(self, count: int) -> None:
        self.__setstate__((torch.zeros(count, dtype=torch.int64, device="cpu"),))

    def view(self) -> NDArray[np.int64]:
        """Do not keep it, since the values may move."""
        return self._values.numpy()

    def owned_view(self) -> NDArray[np.int64]:
        """For writing what no other rank may see."""
        self._take_ownership()
        return self.view()

    def _take_ownership(self) -> None:
        if self._owner != os.getpid() and get_worker_info() is None:
            with torch.inference_mode(False):
                self._values = self._values.clone().share_memory_()
            self._owner = os.getpid()

    def __getstate__(self) -> tuple[torch.Tensor]:
        self._take_ownership()
        return (self._values,)

    def __setstate__(self, state: tuple[torch.Tensor]) -> None:
        self._owner = None
        self._values = state[0].view(-1)  # version 0.1 pickled a scalar
        _INSTANCES.add(self)


_INSTANCES: weakref.WeakSet[SharedIntegers] = weakref.WeakSet()


def _prepare_to_fork() -> None:
    for integers in list(_INSTANCES):
        integers._take_ownership()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_prepare_to_fork)
