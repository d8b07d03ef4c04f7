"""A pool of local processes, any of which may die at any moment.

The standard pools send all results through one pipe, and wait for ever if a worker dies while it
writes. Here each worker has its own, so its death is always seen and costs only its own batch.

Fresh workers import this module before NumPy, to hold its libraries to one thread.
"""

from __future__ import annotations

import gc
import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

from aicore_emu.errors import EmulatorError
from aicore_emu.sweeps.pools import BATCHES_IN_FLIGHT, BatchRunner, Pool

if TYPE_CHECKING:
    from aicore_emu.sweeps.evaluate import Batch, BatchResult

_log = logging.getLogger("aicore_emu")


class _WorkerDied(Exception):
    pass


class _Worker:
    """The parent's handle on one process, which runs one batch at a time."""

    def __init__(self, method: str, prepare: Callable[[], BatchRunner]) -> None:
        self._pipe, theirs = multiprocessing.Pipe()
        self._is_ready = False
        context = multiprocessing.get_context(method)
        self.process = context.Process(target=_serve, args=(prepare, theirs))  # type: ignore[attr-defined]
        with theirs, _sigint_blocked(method):
            self.process.start()

    def run_batch(self, batch: Batch) -> BatchResult:
        try:
            self._is_ready = self._is_ready or self._pipe.recv()
            self._pipe.send(batch)
            answer = self._pipe.recv()
        except (EOFError, OSError):
            self.stop()
            if not self._is_ready:
                raise EmulatorError("worker processes die as they start; try --jobs 1") from None
            raise _WorkerDied from None
        if isinstance(answer, BaseException):
            raise answer
        return answer

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self._pipe.close()


class ProcessPool(Pool):
    """With `may_fork`, the first workers are copies of this process, and so load nothing again."""

    worker_errors = (_WorkerDied,)

    def __init__(self, evaluator: BatchRunner, workers: int, *, may_fork: bool = False) -> None:
        super().__init__(evaluator)
        self.workers = workers
        self._theirs, self._lifeline = multiprocessing.Pipe(duplex=False)
        self._fresh = partial(_prepare_fresh, pickle.dumps(evaluator), self._theirs)
        self._started: set[_Worker] = set()
        if may_fork and _is_safe_to_fork():
            forked = partial(_prepare_forked, evaluator, self._theirs, self._lifeline)
            self._started = {_Worker("fork", forked) for _ in range(workers)}
        self._idle = list(self._started)
        self._hiring = threading.Lock()
        self._threads = ThreadPoolExecutor(workers, "aicore_emu pool")

    def submit(self, batch: Batch) -> Future[BatchResult]:
        return self._threads.submit(self._run_batch, batch)

    def _run_batch(self, batch: Batch) -> BatchResult:
        worker = self._hire()
        try:
            return worker.run_batch(batch)
        finally:
            self._idle.append(worker)

    def _hire(self) -> _Worker:
        with self._hiring:
            if self._lifeline.closed:
                raise _WorkerDied
            while self._idle:
                worker = self._idle.pop()
                if worker.process.is_alive():
                    return worker
                worker.stop()
                self._started.remove(worker)
            worker = _Worker("spawn", self._fresh)
            self._started.add(worker)
            return worker

    def spread(self, cases: int) -> None:
        """Keeps the batches so small that no worker is left alone for long with the last."""
        self.largest_batch = min(self.largest_batch, 1 + cases // (4 * self.window()))

    def window(self) -> int:
        return BATCHES_IN_FLIGHT * self.workers

    def close(self) -> None:
        with self._hiring:
            self._lifeline.close()
        # One that is starting, or is in a long call that holds the GIL, would not notice.
        for worker in self._started:
            worker.process.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._started:
            worker.stop()
        self._theirs.close()


def _is_safe_to_fork() -> bool:
    """A fork copies the locks that other threads hold. No worker needs one of our threads'."""
    return sys.platform == "linux" and all(
        thread is threading.current_thread()
        or thread.name.startswith("aicore_emu")
        or type(thread).__module__.startswith("rich.")  # which draws the progress bar
        for thread in threading.enumerate()
    )


@contextmanager
def _sigint_blocked(method: str) -> Iterator[None]:
    """Workers started in this block ignore Ctrl-C from their first line on."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    if method == "spawn":
        resource_tracker.ensure_running()  # starting it would unblock the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(prepare: Callable[[], BatchRunner], pipe: Connection) -> None:
    runner = prepare()
    with suppress(EOFError, OSError):  # the parent has gone
        pipe.send(True)
        while True:
            pipe.send(_answer(runner, pipe.recv()))


def _answer(runner: BatchRunner, batch: Batch) -> BatchResult | BaseException:
    try:
        return runner.run_batch(batch)
    except BaseException as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return error


def _prepare_fresh(evaluator: bytes, lifeline: Connection) -> BatchRunner:
    _become_worker(lifeline)
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    return pickle.loads(evaluator)


def _prepare_forked(
    evaluator: BatchRunner, lifeline: Connection, parents_end: Connection
) -> BatchRunner:
    gc.freeze()  # a collection would copy every page that it looks at
    parents_end.close()
    signal.set_wakeup_fd(-1)
    # The parent's streams and handlers may draw on its progress bar, under locks of their own.
    sys.stdout = sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115
    _log.handlers.clear()
    _log.setLevel(logging.WARNING)
    _become_worker(lifeline)
    return evaluator


def _become_worker(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()
    os.dup2(2, 1)  # what a strategy prints must not get into the parent's report


def _exit_with_parent(lifeline: Connection) -> None:
    """The parent never writes: it closes its end, or dies."""
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(0)
