"""Compiling on a thread of its own, so that Ctrl-C and forks never leave the compiler half-way.

Raised inside Numba, a KeyboardInterrupt would wait for LLVM, or be swallowed by a finaliser, or
cut an import short. Here the caller only waits, and the compiler stops at its next safe point.
"""

import atexit
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from queue import Empty, SimpleQueue
from typing import TypeVar

from llvmlite.binding import ffi

T = TypeVar("T")
POLL_SECONDS = 0.05
load_lock = threading.RLock()
"""Held while code is added to the process."""
compile_lock = threading.RLock()
_llvm_lock = ffi.lib._lock._lock
_is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=lambda: False)
_forking = threading.local()


class _Cancelled(BaseException):
    """Not an `Exception`, which Numba would report as an error in the code."""


@contextmanager
def cancelled_when(is_cancelled: Callable[[], bool]) -> Iterator[None]:
    """Leaves the block, without an error, if `is_cancelled()` while it waits for the compiler."""
    token = _is_cancelled.set(is_cancelled)
    try:
        with suppress(_Cancelled):
            yield
    finally:
        _is_cancelled.reset(token)


def stop_if_cancelled() -> None:
    if _is_cancelled.get()():
        raise _Cancelled


def run(compile_code: Callable[[], T]) -> T:
    outcomes: SimpleQueue[T | BaseException] = SimpleQueue()
    caller_left = threading.Event()

    def work() -> None:
        try:
            with cancelled_when(caller_left.is_set), compile_lock:
                stop_if_cancelled()
                outcomes.put(compile_code())
        except BaseException as error:
            outcomes.put(error)

    thread = threading.Thread(target=work, name="aicore_emu compiler", daemon=True)
    try:
        thread.start()
        outcome = None
        while outcome is None:
            stop_if_cancelled()
            with suppress(Empty):
                outcome = outcomes.get(timeout=POLL_SECONDS)
    finally:
        caller_left.set()
    thread.join()
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _before_fork() -> None:
    """Waits for the compiler. A child has no thread that could finish its work or unlock it."""
    _forking.held = held = ExitStack()
    held.enter_context(compile_lock)
    held.enter_context(load_lock)
    # The program may use Numba for itself too.
    numba = sys.modules.get("numba.core.compiler_lock")
    if numba_lock := getattr(numba, "global_compiler_lock", None):
        held.enter_context(numba_lock)
    held.enter_context(_llvm_lock)


def _after_fork() -> None:
    _forking.held.close()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
# After Ctrl-C the thread may be inside LLVM, which must not be torn down under it.
atexit.register(_llvm_lock.acquire, timeout=10)
