"""PyTorch's own threads as an executor."""

import ctypes
import functools

import torch

from .. import _core
from .._threads import executor


def torch_executor(threads: int | None = None) -> _core.Executor | None:
    """PyTorch's own threads, unless a number is given."""
    if threads is not None:
        return executor(threads)
    threads = torch.get_num_threads()
    if threads == 1:
        return None
    return _team(threads) or executor(threads)


@functools.cache
def _team(threads: int) -> _core.Executor | None:
    """None if PyTorch was built without OpenMP."""
    try:
        # Looking it up through PyTorch's own module finds the OpenMP runtime that PyTorch uses.
        parallel = ctypes.CDLL(torch._C.__file__).GOMP_parallel
    except (AttributeError, OSError):
        return None
    address = ctypes.cast(parallel, ctypes.c_void_p).value
    return _core.OpenMpTeam(address, threads) if address else None
