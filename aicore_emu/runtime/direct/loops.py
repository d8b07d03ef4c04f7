"""A compiled loop over independent units of work, which host threads take a chunk at a time."""

from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

import numpy as np
from llvmlite import ir

from aicore_emu.jit import lanes
from aicore_emu.jit.cache import Native
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.threads import MAX_THREADS, Worker

S = TypeVar("S", bound=Struct)

_CHUNK_BYTES = 1 << 19
"""Enough to pay for waking a thread, and for the cold start of a stream from memory."""
_CHUNKS_PER_CALL = 64
"""The calling thread comes back to Python after so many, to handle Ctrl-C."""


@struct
class _WorkQueue(Struct):
    job: int
    next: int
    units: int
    chunk: int


@struct
class _WorkerCall(Struct):
    queue: int
    chunks: int


@traced
def _fetch_add(counter: Lanes, amount: Lanes) -> Lanes:
    at = lanes.pointer(counter, ir.IntType(64))
    return amount.like(lanes.builder().atomic_rmw("add", at, amount.value, "monotonic"))


def address(array: np.ndarray | None) -> int:
    """Of a contiguous array's first byte, or 0."""
    return 0 if array is None else int(array.ctypes.data)


class Loop(Generic[S]):
    """`body(job, unit)`, compiled. Units may run in any order, and at the same time."""

    def __init__(self, body: Callable[[S, int], None], job_type: type[S], label: str) -> None:
        counter = vars(_WorkQueue)["next"].offset

        def work(call: _WorkerCall) -> None:
            queue = _WorkQueue.at(call.queue)
            job, units, chunk = job_type.at(queue.job), queue.units, queue.chunk
            for _ in range(call.chunks):
                first = _fetch_add(call.queue + counter, chunk)
                if first >= units:
                    return
                for unit in range(first, min(first + chunk, units)):
                    body(job, unit)

        self._native = Native(work, _WorkerCall, label)

    def run(self, job: S, units: int, unit_bytes: int, threads: int, owners: object) -> None:
        """`owners` holds the memory that the job points to, for a thread that outlasts the call."""
        chunk = max(1, _CHUNK_BYTES // max(1, unit_bytes))
        queue = _WorkQueue(address_of(job), 0, units, chunk)
        useful_threads = min(units // chunk, units * unit_bytes // _CHUNK_BYTES)
        workers = [Worker.hire() for _ in range(min(threads, useful_threads, MAX_THREADS) - 1)]
        done: SimpleQueue[None] = SimpleQueue()
        call = _WorkerCall(address_of(queue), _CHUNKS_PER_CALL if chunk > 1 else 1)
        try:
            for worker in workers:
                worker.submit(partial(self._run_on_worker, worker, queue, done, (job, owners)))
            while queue.next < units:
                self._native.call(address_of(call))
        finally:
            queue.next = units  # after Ctrl-C, the others end with the chunk that they are on
        for _ in workers:
            done.get()

    def _run_on_worker(
        self, worker: Worker, queue: _WorkQueue, done: SimpleQueue[None], owners: Any
    ) -> None:
        call = _WorkerCall(address_of(queue), queue.units)
        self._native.call(address_of(call))
        worker.dismiss()
        done.put(None)
