"""Where batches of requests run: here, or in local processes. `cluster.py` adds Dask.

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
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any, Protocol

from aicore_emu.errors import EmulatorError

if TYPE_CHECKING:
    from aicore_emu.sweeps.evaluate import Batch, BatchResult

_log = logging.getLogger("aicore_emu")
_BATCH_SECONDS = 0.1
_BATCHES_IN_FLIGHT = 4
"""Batches in flight for each worker. This, not the size of the sweep, bounds the memory."""


class BatchRunner(Protocol):
    """What a pool needs of an `Evaluator`."""

    def run_batch(self, batch: Batch) -> BatchResult: ...

    def crashed(self, request: bytes) -> bytes:
        """The row for a request whose worker died."""


class Pool:
    """Evaluates in this process. Subclasses hand the batches to workers."""

    worker_errors: tuple[type[BaseException], ...] = ()
    """What a batch raises when its worker has died."""
    pool_errors: tuple[type[BaseException], ...] = ()
    """What it raises when the pool as a whole is gone."""
    attempts = 2
    """How often a case on its own may lose its worker before it is held to be the cause."""
    largest_batch = 512

    def __init__(self, evaluator: BatchRunner) -> None:
        self.evaluator = evaluator
        self.on_stamps: Callable[[dict[str, str]], None] = lambda stamps: None
        """Called with the versions of the files behind a batch, before its rows are yielded."""

    def submit(self, batch: Batch) -> Any:
        future: Future[BatchResult] = Future()
        future.set_result(self.evaluator.run_batch(batch))
        return future

    def collect(self, future: Any) -> BatchResult:
        return future.result()

    def window(self) -> int:
        return 1

    def recover(self) -> None:
        """Makes the pool usable after a death."""

    def close(self) -> None:
        """Stops the workers at once."""

    def map(self, requests: Iterable[bytes]) -> Iterator[Batch]:
        """The rows in the order of the requests, in batches sized to take a moment each."""
        try:
            yield from self._map(iter(requests))
        except self.pool_errors as error:
            raise EmulatorError(f"lost the scheduler: {error}") from error

    def _map(self, source: Iterator[bytes]) -> Iterator[Batch]:
        size = 1
        pending: deque[tuple[Batch, Any]] = deque()
        while True:
            while len(pending) < self.window() and (batch := list(islice(source, size))):
                pending.append((batch, self.submit(batch)))
            if not pending:
                return
            batch, future = pending.popleft()
            try:
                rows, seconds, stamps = self.collect(future)
            except self.worker_errors:
                _log.warning("a worker died; its cases are run again")
                self.recover()
                yield from self._one_by_one(batch)
                pending = deque(
                    (each, self._resubmit_if_failed(each, future)) for each, future in pending
                )
                continue
            fitting = int(_BATCH_SECONDS * len(rows) / max(seconds, 1e-6))
            size = max(1, min(fitting, 2 * size, self.largest_batch))
            self.on_stamps(stamps)
            yield rows

    def _resubmit_if_failed(self, batch: Batch, future: Any) -> Any:
        return self.submit(batch) if future.done() and future.exception() else future

    def _one_by_one(self, batch: Batch) -> Iterator[Batch]:
        for request in batch:
            for _ in range(self.attempts):
                try:
                    rows, _, stamps = self.collect(self.submit([request]))
                    self.on_stamps(stamps)
                    break
                except self.worker_errors:
                    self.recover()
            else:
                rows = [self.evaluator.crashed(request)]
            yield rows


class ProcessPool(Pool):
    """With `may_fork`, the workers start as copies of this process, and so load nothing again."""

    worker_errors = (BrokenExecutor,)

    def __init__(self, evaluator: BatchRunner, workers: int, *, may_fork: bool = False) -> None:
        super().__init__(evaluator)
        self.workers, self._may_fork = workers, may_fork
        self._start()

    def _start(self) -> None:
        self._theirs, self._lifeline = multiprocessing.Pipe(duplex=False)
        if self._may_fork and _is_safe_to_fork():
            method, start = "fork", partial(_start_forked, self._lifeline, self.evaluator)
        else:
            method, start = "spawn", partial(_start_fresh, pickle.dumps(self.evaluator))
        context = multiprocessing.get_context(method)
        self._executor = ProcessPoolExecutor(self.workers, context, start, (self._theirs,))

    def submit(self, batch: Batch) -> Any:
        try:
            with _sigint_blocked():
                return self._executor.submit(_run_batch, batch)
        except BrokenExecutor as error:
            future: Future[BatchResult] = Future()
            future.set_exception(error)
            return future

    def spread(self, cases: int) -> None:
        """Keeps the batches so small that no worker is left alone for long with the last."""
        self.largest_batch = min(self.largest_batch, 1 + cases // (4 * self.window()))

    def window(self) -> int:
        return _BATCHES_IN_FLIGHT * self.workers

    def recover(self) -> None:
        self.close()
        self._start()
        try:
            self.submit([]).result()
        except BrokenExecutor:
            raise EmulatorError("worker processes die as they start; try --jobs 1") from None

    def close(self) -> None:
        self._lifeline.close()
        # One that is starting, or is in a long call that holds the GIL, would not notice.
        for worker in list((self._executor._processes or {}).values()):
            worker.kill()
        self._executor.shutdown()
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
def _sigint_blocked() -> Iterator[None]:
    """Workers started in this block ignore Ctrl-C from their first line on."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


_run: Callable[[Batch], BatchResult]


def _start_fresh(evaluator: bytes, lifeline: Connection) -> None:
    global _run
    _become_worker(lifeline)
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    _run = pickle.loads(evaluator).run_batch


def _start_forked(parents_end: Connection, evaluator: BatchRunner, lifeline: Connection) -> None:
    global _run
    gc.freeze()  # a collection would copy every page that it looks at
    parents_end.close()
    signal.set_wakeup_fd(-1)
    # The parent's streams and handlers may draw on its progress bar, under locks of their own.
    sys.stdout = sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115
    _log.handlers.clear()
    _log.setLevel(logging.WARNING)
    _become_worker(lifeline)
    _run = evaluator.run_batch


def _become_worker(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()
    os.dup2(2, 1)  # what a strategy prints must not get into the parent's report


def _exit_with_parent(lifeline: Connection) -> None:
    """The parent never writes: it closes its end, or dies."""
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(0)


def _run_batch(batch: Batch) -> BatchResult:
    return _run(batch)
