"""The threads of one pass over a loader."""

import collections
import threading
from collections.abc import Callable

# A task does not raise. It ends early once the event is set, and returns whether it is finished.
Task = Callable[[threading.Event], bool]


class Workers:
    """Runs tasks in order. What is unfinished at `stop` goes on after the next `start`."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._tasks: collections.deque[Task] = collections.deque()
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def submit(self, tasks: list[Task]) -> None:
        with self._changed:
            self._tasks.extend(tasks)
            self._changed.notify(len(tasks))

    def start(self) -> None:
        if self._stopping.is_set():
            self.stop()  # Ctrl-C may have cut the last one short
            self._stopping.clear()
        while len(self._threads) < self._count:
            # Python would wait for other threads before it runs the exit handler that stops them.
            thread = threading.Thread(target=self._work, name="fusenorm-loader", daemon=True)
            thread.start()
            self._threads.append(thread)

    def stop(self) -> None:
        """Waits until the threads have ended."""
        self._stopping.set()
        # In a forked child they are gone, and one of them may have held the lock.
        threads = [thread for thread in self._threads if thread.is_alive()]
        if threads:
            with self._changed:
                self._changed.notify_all()
        # The garbage collector can call this on a worker, which may hold what the others wait for.
        if threading.current_thread() not in threads:
            for thread in threads:
                thread.join()
            self._threads.clear()

    def _work(self) -> None:
        while self._run_next():
            pass

    def _run_next(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._tasks or self._stopping.is_set())
            if self._stopping.is_set():
                return False
            task = self._tasks.popleft()
        if not task(self._stopping):
            self._tasks.appendleft(task)
        return True
