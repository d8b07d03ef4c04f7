"""Host threads that outlive a launch."""

import os
import threading
from collections.abc import Callable
from queue import SimpleQueue

MAX_THREADS = 1024
_idle: list["Worker"] = []
os.register_at_fork(after_in_child=_idle.clear)


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Worker:
    """A thread that one launch has to itself: a suspended core can only go on where it began."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()
        threading.Thread(target=self._serve, name="aicore_emu", daemon=True).start()

    @staticmethod
    def hire() -> "Worker":
        try:
            return _idle.pop()
        except IndexError:
            return Worker()

    def submit(self, job: Callable[[], object]) -> None:
        self._jobs.put(job)

    def dismiss(self) -> None:
        """Only once its jobs are done."""
        _idle.append(self)

    def _serve(self) -> None:
        while True:
            self._jobs.get()()
