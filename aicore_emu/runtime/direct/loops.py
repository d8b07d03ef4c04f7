"""A compiled loop over independent units of work, which host threads take a piece at a time."""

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

_PIECE_BYTES = 1 << 19
"""Enough to pay for waking a thread, and for the cold start of a stream from memory."""
_PIECES_UNHEARD = 64
"""The calling thread comes back to Python after so many, to hear Ctrl-C."""


@struct
class _Pile(Struct):
    job: int
    next: int
    units: int
    piece: int


@struct
class _Turn(Struct):
    pile: int
    pieces: int


@traced
def _take(counter: Lanes, amount: Lanes) -> Lanes:
    at = lanes.pointer(counter, ir.IntType(64))
    return amount.like(lanes.builder().atomic_rmw("add", at, amount.value, "monotonic"))


def address(array: np.ndarray | None) -> int:
    """Of a contiguous array's first byte, or 0."""
    return 0 if array is None else int(array.ctypes.data)


class Loop(Generic[S]):
    """`body(job, unit)`, compiled. Units may run in any order, and at the same time."""

    def __init__(self, body: Callable[[S, int], None], job_type: type[S], label: str) -> None:
        counter = vars(_Pile)["next"].offset

        def work(turn: _Turn) -> None:
            pile = _Pile.at(turn.pile)
            job, units, piece = job_type.at(pile.job), pile.units, pile.piece
            for _ in range(turn.pieces):
                first = _take(turn.pile + counter, piece)
                if first >= units:
                    return
                for unit in range(first, min(first + piece, units)):
                    body(job, unit)

        self._native = Native(work, _Turn, label)

    def run(self, job: S, units: int, unit_bytes: int, threads: int, owners: object) -> None:
        """`owners` holds the memory that the job points to, for a thread that outlasts the call."""
        piece = max(1, _PIECE_BYTES // max(1, unit_bytes))
        pile = _Pile(address_of(job), 0, units, piece)
        worth_it = min(units // piece, units * unit_bytes // _PIECE_BYTES)
        workers = [Worker.hire() for _ in range(min(threads, worth_it, MAX_THREADS) - 1)]
        done: SimpleQueue[None] = SimpleQueue()
        turn = _Turn(address_of(pile), _PIECES_UNHEARD if piece > 1 else 1)
        try:
            for worker in workers:
                worker.submit(partial(self._help, worker, pile, done, (job, owners)))
            while pile.next < units:
                self._native.call(address_of(turn))
        finally:
            pile.next = units  # after Ctrl-C, the others end with the piece that they are on
        for _ in workers:
            done.get()

    def _help(self, worker: Worker, pile: _Pile, done: SimpleQueue[None], owners: Any) -> None:
        turn = _Turn(address_of(pile), pile.units)
        self._native.call(address_of(turn))
        worker.dismiss()
        done.put(None)
