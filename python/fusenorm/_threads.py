"""The pools behind the `threads` argument."""

import functools
import operator
import os
from typing import Literal

from . import _core

_MAX_THREADS = 1024
_is_away_from_caller = False


def set_thread_placement(placement: Literal["system", "away_from_caller"]) -> None:
    """Chooses where the workers behind `threads=` run, in every later call in this process.

    "system", the default, leaves that to the operating system. With "away_from_caller", a worker
    that wakes on its caller's CPU moves to another. It calls sched_setaffinity to do so, for which
    a seccomp filter may kill the process.
    """
    global _is_away_from_caller
    if placement not in ("system", "away_from_caller"):
        error = ValueError if isinstance(placement, str) else TypeError
        raise error(f"placement is {placement!r}, but must be 'system' or 'away_from_caller'")
    _is_away_from_caller = placement == "away_from_caller"


def executor(threads: int) -> _core.Executor | None:
    try:
        count = operator.index(threads)
    except TypeError:
        raise TypeError(f"threads is {threads!r}, but must be an integer") from None
    if not 1 <= count <= _MAX_THREADS:
        raise ValueError(f"threads is {count}, but must be from 1 to {_MAX_THREADS}")
    return _pool(count, _is_away_from_caller) if count > 1 else None


@functools.lru_cache(maxsize=4)
def _pool(threads: int, is_away_from_caller: bool) -> _core.Executor:
    return _core.ThreadPool(threads, is_away_from_caller)


# A forked child has none of its parent's threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
