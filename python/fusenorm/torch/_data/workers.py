"""A loader's threads. Python's ThreadPoolExecutor would wait at exit for a task that is stuck."""

import ctypes
import os
import queue
import threading
import time
from collections.abc import Callable

import torch

_MOST_DEFAULT_THREADS = 16
# PyTorch aborts if the program ends while a thread is inside it, so a short wait is worth it.
_SECONDS_TO_STOP = 1.0


class Workers:
    """Runs tasks in order. They do not raise, and look at `is_stopping` between samples."""

    def __init__(self, count: int) -> None:
        self.is_stopping = False
        self._tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._threads = [
            threading.Thread(target=self._work, name="fusenorm-loader", daemon=True)
            for _ in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, task: Callable[[], None]) -> None:
        self._tasks.put(task)

    def stop(self) -> None:
        self.is_stopping = True
        for _ in self._threads:
            self._tasks.put(None)
        deadline = time.monotonic() + _SECONDS_TO_STOP
        # The garbage collector can call this on a worker, which may hold what the others wait for.
        for thread in [] if threading.current_thread() in self._threads else self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _work(self) -> None:
        _use_one_thread_for_pytorch()
        while (task := self._tasks.get()) is not None:
            if not self.is_stopping:
                task()
            del task  # it holds a batch's memory


def default_threads() -> int:
    """This rank's share of the machine, as far as it may run there."""
    machine = os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else machine
    ranks = int(os.environ.get("LOCAL_WORLD_SIZE", "1"))  # torchrun's, on this machine
    return max(1, min(_MOST_DEFAULT_THREADS, allowed, machine // ranks))


def _use_one_thread_for_pytorch() -> None:
    """As in a DataLoader's worker, or each of ours would start a team as large as the machine.

    torch.set_num_threads would reach other threads too. OpenMP's own call is for this one alone.
    """
    if torch.get_num_threads() > 1:  # which also keeps PyTorch from setting it later
        getattr(ctypes.CDLL(torch._C.__file__), "omp_set_num_threads", int)(1)
