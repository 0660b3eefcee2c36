"""The pools behind the `threads` argument."""

import functools
import operator
import os

from . import _core

_MAX_THREADS = 1024


def executor(threads: int) -> _core.Executor | None:
    try:
        count = operator.index(threads)
    except TypeError:
        raise TypeError(f"threads is {threads!r}, but must be an integer") from None
    if not 1 <= count <= _MAX_THREADS:
        raise ValueError(f"threads is {count}, but must be from 1 to {_MAX_THREADS}")
    return _pool(count) if count > 1 else None


@functools.lru_cache(maxsize=4)
def _pool(threads: int) -> _core.Executor:
    return _core.ThreadPool(threads)


# A forked child has none of its parent's threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
