"""Where batches of requests run. `processes.py` and `cluster.py` hand them to workers."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, Protocol

from aicore_emu.errors import EmulatorError

if TYPE_CHECKING:
    from aicore_emu.sweeps.evaluate import Batch, BatchResult

_log = logging.getLogger("aicore_emu")
_BATCH_SECONDS = 0.1
BATCHES_IN_FLIGHT = 4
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
                yield from self._one_by_one(batch)
                continue
            fitting = int(_BATCH_SECONDS * len(rows) / max(seconds, 1e-6))
            size = max(1, min(fitting, 2 * size, self.largest_batch))
            self.on_stamps(stamps)
            yield rows

    def _one_by_one(self, batch: Batch) -> Iterator[Batch]:
        for request in batch:
            for _ in range(self.attempts):
                with suppress(*self.worker_errors):
                    rows, _, stamps = self.collect(self.submit([request]))
                    self.on_stamps(stamps)
                    break
            else:
                rows = [self.evaluator.crashed(request)]
            yield rows
