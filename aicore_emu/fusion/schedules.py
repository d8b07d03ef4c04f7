"""The schedules that the process has worked out, and the launches that use them."""

import ctypes
import itertools
import math
import os
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from aicore_emu.fusion.accounts import Account
from aicore_emu.fusion.loops import Formula, fused_loop
from aicore_emu.fusion.queue import (
    SHAPE_SIZE,
    SLOTS,
    Queue,
    Schedule,
    Shape,
    Shared,
    enqueue,
    first_slot,
    run_queue,
)
from aicore_emu.fusion.scheduling import Piece, schedule
from aicore_emu.fusion.window import written_out
from aicore_emu.jit.cache import Native, Unit
from aicore_emu.jit.structs import Struct, address_of
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.state import Core

_MOST_BYTES = 32 << 20
_QUEUE_SIZE = ctypes.sizeof(Queue)


class NotCached(Exception):
    """The code would have to be compiled, which the kernel has not yet earned."""


class _Schedules:
    """A table that only grows, so that cores can read it while one is added."""

    def __init__(self) -> None:
        self.slots = np.zeros(SLOTS, np.int64)
        self.kept: dict[tuple[bytes, bool], object] = {}
        self.size = 0

    @property
    def is_full(self) -> bool:
        return self.size > _MOST_BYTES or len(self.kept) >= SLOTS // 2

    def add(self, queue: Queue, count: int, ends: bool, deadline: float, compiles: bool) -> None:
        """Gives up at the deadline. The loops that it has compiled by then serve a later try."""
        shapes = ctypes.string_at(address_of(queue.shapes), count * SHAPE_SIZE)
        if (shapes, ends) in self.kept or self.is_full:
            return
        loops = written_out(queue.shapes[:count])
        order, saved = schedule(loops, ends)
        for formula in dict.fromkeys(step.formula for step in order if isinstance(step, Piece)):
            if time.monotonic() > deadline:
                return
            if formula not in _fused_loops:
                _fused_loops[formula] = _load(fused_loop(formula), Queue, "a fused loop", compiles)
        steps, tables = _steps(order, loops)
        made = Schedule(key=queue.key, count=count, ends=ends, saved=saved)
        made.shapes = np.frombuffer(shapes, np.uint8).ctypes.data
        made.steps, made.step_count = steps.ctypes.data, len(steps)
        self.kept[shapes, ends] = made, steps, tables
        self.size += len(shapes) + steps.nbytes + sum(table.nbytes for table in tables)
        slot = first_slot(queue.key)
        while self.slots[slot]:
            slot = (slot + 1) % SLOTS
        self.slots[slot] = address_of(made)


def _steps(
    order: list[int | Piece], loops: list[tuple[Shape, int]]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """An array of `Step`, and the tables of pieces and of shapes that it points to."""
    steps: list[list[int]] = []
    tables = []
    for formula, group in itertools.groupby(order, lambda step: getattr(step, "formula", None)):
        if formula:
            tables.append(np.array([p.words for p in group if isinstance(p, Piece)], np.int64))
            steps.append([_fused_loops[formula], tables[-1].ctypes.data, len(tables[-1])])
        else:
            plain = [loops[index] for index in group if isinstance(index, int)]
            tables.append(np.frombuffer(b"".join(bytes(shape) for shape, _ in plain), np.uint8))
            addresses = itertools.count(tables[-1].ctypes.data, SHAPE_SIZE)
            steps += ([0, next(addresses), values] for _, values in plain)
    return np.array(steps, np.int64), tables


def _load(function: Callable[[Any], None], state: type[Struct], label: str, compiles: bool) -> int:
    if not (compiles or Unit(function, state).find()):
        raise NotCached
    return Native(function, state, label).address


_fused_loops: dict[Formula, int] = {}
_queue_code: list[int] = []
_schedules = _Schedules()
_lock = threading.Lock()


def _unlock_in_child() -> None:
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_unlock_in_child)


class Fusion:
    """For one launch, whose cores start as `core`. `forced` fuses whatever that costs."""

    def __init__(self, account: Account, core: Core, forced: bool) -> None:
        global _schedules
        self.compiles = forced or account.may_compile
        if not _queue_code:
            _queue_code[:] = [
                _load(function, Core, "the loop queue", self.compiles)
                for function in (enqueue, run_queue)
            ]
        if _schedules.is_full:
            _schedules = _Schedules()
        self.account, self.forced, self.schedules = account, forced, _schedules
        self.shared = Shared(_schedules.slots.ctypes.data, self._may_ask())
        self.shared.savings = address_of(account.savings)
        core.fusion = address_of(self.shared)
        core.enqueue, core.flush_queue = _queue_code

    def _may_ask(self) -> bool:
        can_get_code = self.compiles or not self.account.needs_compiler
        return (
            (self.forced or self.account.credit > 0) and can_get_code and not self.schedules.is_full
        )

    def serve(self, core: Core) -> None:
        if not core.loop_queue:
            _give_queue(core)
            return
        with _lock:
            if self._may_ask():
                began = time.monotonic()
                deadline = math.inf if self.forced else began + self.account.credit
                queue = Queue.at(core.loop_queue)
                try:
                    self.schedules.add(queue, core.queued, core.ending, deadline, self.compiles)
                except NotCached:
                    self.account.needs_compiler = True
                self.account.spent += time.monotonic() - began
            self.shared.may_ask = self._may_ask()


def _give_queue(core: Core) -> None:
    """It lives as long as the core's memories. Its pages are touched only as it fills."""
    queue = vars(core)["queue"] = Queue.from_buffer(np.zeros(_QUEUE_SIZE, np.uint8).data)
    queue.ub, queue.own_values = core.memories[Memory.UB], address_of(queue.values)
    core.loop_queue = address_of(queue)
