"""PyTorch's own threads as an executor."""

import ctypes
import functools
from collections.abc import Callable

import torch

from .. import _core
from .._threads import executor


def _find_gomp_parallel() -> int | None:
    """The address of the function that starts a team, or None if PyTorch has no OpenMP."""
    try:
        # Looking it up through PyTorch's own module finds the OpenMP runtime that PyTorch uses.
        parallel = ctypes.CDLL(torch._C.__file__).GOMP_parallel
    except (AttributeError, OSError):
        return None
    return ctypes.cast(parallel, ctypes.c_void_p).value


_GOMP_PARALLEL = _find_gomp_parallel()


@functools.cache
def _openmp_team(threads: int) -> _core.Executor | None:
    return _core.OpenMpTeam(_GOMP_PARALLEL, threads) if _GOMP_PARALLEL and threads > 1 else None


# Gives that many of PyTorch's threads, or of our own if it cannot share them.
torch_team: Callable[[int], _core.Executor | None] = _openmp_team if _GOMP_PARALLEL else executor


def torch_executor(threads: int | None = None) -> _core.Executor | None:
    """PyTorch's own threads, unless a number is given."""
    return torch_team(torch.get_num_threads()) if threads is None else executor(threads)
