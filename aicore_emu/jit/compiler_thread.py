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

from llvmlite.binding import ffi

SECONDS_TO_NOTICE = 0.05
loading = threading.RLock()
"""Held while code is added to the process."""
_compiling = threading.RLock()
_llvm = ffi.lib._lock._lock
_is_unwanted: ContextVar[Callable[[], bool]] = ContextVar("is_unwanted", default=lambda: False)
_forking = threading.local()


class _Unwanted(BaseException):
    """Not an `Exception`, which Numba would take for a mistake in the code."""


@contextmanager
def given_up_when(is_unwanted: Callable[[], bool]) -> Iterator[None]:
    """Leaves the block early if that comes true while the block waits for the compiler."""
    token = _is_unwanted.set(is_unwanted)
    try:
        with suppress(_Unwanted):
            yield
    finally:
        _is_unwanted.reset(token)


def stop_if_unwanted() -> None:
    if _is_unwanted.get()():
        raise _Unwanted


def run(compile_code: Callable[[], bytes]) -> bytes:
    outcomes: SimpleQueue[bytes | BaseException] = SimpleQueue()
    caller_left = threading.Event()

    def work() -> None:
        try:
            with given_up_when(caller_left.is_set), _compiling:
                stop_if_unwanted()
                outcomes.put(compile_code())
        except BaseException as error:
            outcomes.put(error)

    thread = threading.Thread(target=work, name="aicore_emu compiler", daemon=True)
    try:
        thread.start()
        outcome = None
        while outcome is None:
            stop_if_unwanted()
            with suppress(Empty):
                outcome = outcomes.get(timeout=SECONDS_TO_NOTICE)
    finally:
        caller_left.set()
    thread.join()
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _before_fork() -> None:
    """Waits for the compiler. A child has no thread that could finish its work or unlock it."""
    _forking.held = held = ExitStack()
    held.enter_context(_compiling)
    held.enter_context(loading)
    # The program may use Numba for itself too.
    numba = sys.modules.get("numba.core.compiler_lock")
    if numba_lock := getattr(numba, "global_compiler_lock", None):
        held.enter_context(numba_lock)
    held.enter_context(_llvm)


def _after_fork() -> None:
    _forking.held.close()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
# After Ctrl-C the thread may be inside LLVM, which must not be torn down under it.
atexit.register(_llvm.acquire, timeout=10)
