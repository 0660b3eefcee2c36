"""A dataset's epoch, which a process shares with its loader workers."""

# mypy: allow-untyped-calls

import os
import weakref
from multiprocessing.context import get_spawning_popen

import torch
from torch.utils.data import get_worker_info


class SharedEpoch:
    """It is in memory that a process shares with the loader workers that it starts.

    Ranks that were started from one parent inherit its memory too, yet each must keep its own
    epoch. So a process moves to memory of its own before it sets one or starts a worker.
    """

    def __init__(self, stored: torch.Tensor | None = None) -> None:
        self._owner: int | None = None
        self._value = torch.tensor([-1], device="cpu") if stored is None else stored
        _INSTANCES.add(self)

    def get(self) -> int | None:
        """None until one is set."""
        epoch = int(self._value.numpy()[0])
        return None if epoch < 0 else epoch

    def set(self, epoch: int) -> None:
        self._take_ownership()
        self._value.numpy()[0] = epoch

    def stored(self) -> torch.Tensor:
        """For a pickle: the memory itself for a spawned worker, and otherwise a copy."""
        self._take_ownership()
        return self._value if get_spawning_popen() is not None else self._value.clone()

    def _take_ownership(self) -> None:
        if self._owner != os.getpid() and get_worker_info() is None:
            with torch.inference_mode(False):
                self._value = self._value.clone().share_memory_()
            self._owner = os.getpid()


_INSTANCES: weakref.WeakSet[SharedEpoch] = weakref.WeakSet()


def _prepare_to_fork() -> None:
    for epoch in list(_INSTANCES):
        epoch._take_ownership()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_prepare_to_fork)
