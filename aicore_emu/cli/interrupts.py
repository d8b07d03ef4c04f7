"""Ending a command on Ctrl-C, even in the middle of one long call into a library."""

import os
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_SECONDS_TO_HEAR = 0.4


@contextmanager
def prompt_interrupts(give_up: Callable[[], int]) -> Iterator[None]:
    """Python acts on a signal only between two calls, and one of a reference may take minutes.

    Where it has not acted soon, the process ends with the status that `give_up` returns.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    heard = threading.Event()

    def interrupt(*_: Any) -> None:
        heard.set()
        raise KeyboardInterrupt

    def watch() -> None:
        while signals := listener.recv(64):
            # A debugger puts its own handler in.
            if signal.SIGINT in signals and signal.getsignal(signal.SIGINT) is interrupt:
                while not heard.wait(_SECONDS_TO_HEAR):
                    if not _is_writing():
                        status = give_up()
                        sys.stdout.flush()
                        os._exit(status)

    listener, bell = socket.socketpair()
    bell.setblocking(False)
    watcher = threading.Thread(target=watch, name="aicore_emu interrupts", daemon=True)
    watcher.start()
    signal.signal(signal.SIGINT, interrupt)
    before = signal.set_wakeup_fd(bell.fileno(), warn_on_full_buffer=False)
    try:
        yield
    finally:
        heard.set()
        signal.set_wakeup_fd(before)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        bell.shutdown(socket.SHUT_WR)
        watcher.join()
        bell.close()
        listener.close()


def _is_writing() -> bool:
    """Whether the main thread may have a file half written, which only it can remove."""
    frame = sys._current_frames()[threading.main_thread().ident or 0]
    return any(each.f_code.co_name == "write_tensors" for each, _ in traceback.walk_stack(frame))
