"""PyTorch's own threads as an executor."""

import ctypes
import functools

import torch
from torch import get_num_threads

from .. import _core
from .._threads import executor

# The function that starts a team is looked up through PyTorch's own module, which finds the OpenMP
# runtime that PyTorch uses. Its address is 0 if there is none.
_start_team = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", 0)
_GOMP_PARALLEL = ctypes.cast(_start_team, ctypes.c_void_p).value or 0


@functools.cache
def _openmp_team(threads: int) -> _core.Executor | None:
    return _core.OpenMpTeam(_GOMP_PARALLEL, threads) if threads > 1 else None


def torch_executor(threads: int | None = None) -> _core.Executor | None:
    """Without a number, PyTorch's own threads, or as many of ours if it cannot share them."""
    if threads is None and _GOMP_PARALLEL:
        return _openmp_team(get_num_threads())
    return executor(get_num_threads() if threads is None else threads)
