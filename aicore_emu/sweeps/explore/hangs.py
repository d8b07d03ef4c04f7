"""Stopping a Python tiling that never returns. The guards of `cpp/host.py` stop one in C++."""

import ctypes
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

SECONDS_LIMIT = 4
"""Of CPU time, so that a busy machine changes nothing."""
_SECONDS_BETWEEN_LOOKS = 0.25
_watched: dict[int, float] = {}
"""For each thread that is in a tiling, the CPU time by which that must end."""


class Hung(BaseException):
    """No `Exception`, so that the tiling does not catch it."""


def _watch() -> None:
    while True:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        for thread, due in list(_watched.items()):
            if time.process_time() > due and _watched.pop(thread, 0) > 0:
                # A signal would reach only the main thread, where Dask runs no task.
                raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
                raise_in(ctypes.c_ulong(thread), ctypes.py_object(Hung))


@cache
def _start_watching(process: int) -> None:
    threading.Thread(target=_watch, name="aicore_emu watchdog", daemon=True).start()


@contextmanager
def time_limit() -> Iterator[None]:
    _start_watching(os.getpid())
    _watched[threading.get_ident()] = time.process_time() + SECONDS_LIMIT
    try:
        yield
    finally:
        _watched.pop(threading.get_ident(), None)
