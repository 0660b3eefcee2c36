"""PyTorch's own threads as an executor."""

import ctypes
import functools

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
def _openmp_team(parallel: int, threads: int) -> _core.Executor | None:
    return _core.OpenMpTeam(parallel, threads) if threads > 1 else None


def torch_executor(threads: int | None = None) -> _core.Executor | None:
    """Without a number, PyTorch's own threads, or as many of ours if it cannot share them."""
    if threads is not None:
        return executor(threads)
    count = torch.get_num_threads()
    return _openmp_team(_GOMP_PARALLEL, count) if _GOMP_PARALLEL else executor(count)
