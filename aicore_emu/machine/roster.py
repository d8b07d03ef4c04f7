"""Which core starts next, and a compiled loop that runs one core after another.

A core leaves the host's caches full of its data, so the Python around each is slow. A *shift* runs
cores with no Python between them, until one has something to tell the host or to ask of it.
"""

import ctypes
from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import Annotated

import numpy as np

from aicore_emu.jit import lanes
from aicore_emu.jit.cache import Entry, Native
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import call_native, move_bytes, peek
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.cores import Carrier, CoreRun
from aicore_emu.machine.runaway import SLICE
from aicore_emu.machine.state import MAX_ALLOCATIONS, AllocationRecord, Core

_MOST_CORES = 64
_RECORD_SIZE = ctypes.sizeof(AllocationRecord)
_NONE = -1


class Roster:
    """The cores that have not started. Any thread may take the next."""

    def __init__(self, runs: Sequence[CoreRun]) -> None:
        self._unstarted = deque(runs)

    def __bool__(self) -> bool:
        return bool(self._unstarted)

    def clear(self) -> None:
        self._unstarted.clear()

    def start_next(self) -> CoreRun | None:
        """The core that has now ended or waits, if the scheduler has to know of one."""
        if run := self._take():
            run.advance()
        return run

    def _take(self) -> CoreRun | None:
        try:
            return self._unstarted.popleft()
        except IndexError:
            return None


@struct
class Common(Struct):
    """To all shifts of a launch."""

    next: int
    count: int
    program: int
    first_state: int
    state_size: int


@struct
class Outcome(Struct):
    index: int
    work: int
    total_accesses: int


@struct
class Progress(Struct):
    """Of one shift."""

    common: int
    core: int
    host: int
    unfinished: int
    """The index of the core that is running, or that the host has to finish."""
    has_asked: bool
    outcome_count: int
    outcomes: Annotated[list[Outcome], _MOST_CORES]
    allocation_bytes: int
    allocations: Annotated[list[AllocationRecord], MAX_ALLOCATIONS]
    """Those of every core that has an outcome."""


@traced
def _take_next(common: Lanes) -> Lanes:
    one = lanes.constant(1, np.int64).value
    return common.like(
        lanes.builder().atomic_rmw("add", lanes.pointer(common, one.type), one, "monotonic")
    )


def run_cores(progress: Progress) -> None:
    common, core, work = Common.at(progress.common), Core.at(progress.core), 0
    while progress.outcome_count < _MOST_CORES and work < SLICE * 8:  # then it hears Ctrl-C
        index = _take_next(progress.common)
        if index >= common.count:
            return
        move_bytes(progress.core, common.first_state, common.state_size)
        progress.unfinished = core.index = core.block = index
        core.host = progress.host
        call_native(common.program, core)
        if progress.has_asked or core.finding_count or core.queued or core.cross.used:
            return
        if not _allocates_like_the_others(progress, core):
            return
        outcome = progress.outcomes[progress.outcome_count]
        outcome.index, outcome.work, outcome.total_accesses = index, core.work, core.total_accesses
        progress.outcome_count += 1
        progress.unfinished = _NONE
        work += core.work


def _allocates_like_the_others(progress: Progress, core: Core) -> bool:
    ours, theirs = address_of(core.allocations), address_of(progress.allocations)
    size = core.allocation_count * _RECORD_SIZE
    if not progress.outcome_count:
        move_bytes(theirs, ours, size)
        progress.allocation_bytes = size
    at = 0
    while at < size and peek(ours + at, np.int64) == peek(theirs + at, np.int64):
        at += 8
    return at == size and size == progress.allocation_bytes


@cache
def compiled_shift() -> Native:
    return Native(run_cores, Progress, "the machine")


class _Shift:
    """It stands in for a `CoreRun` on its carrier, until a core needs its own."""

    def __init__(self, runs: Sequence[CoreRun], common: Common) -> None:
        self.runs, self.prototype = runs, runs[0].prototype
        self.hardware, self.carrier = self.prototype.take_hardware(), Carrier.hire(self)
        self.progress = Progress(
            address_of(common), address_of(self.hardware.core), self.carrier.host, _NONE
        )
        self.last: CoreRun | None = None
        self.error: BaseException | None = None

    def serve(self) -> bool:
        self.progress.has_asked = True
        return self._hand_over().serve()

    def _hand_over(self) -> CoreRun:
        if not self.last:
            run = self.runs[self.progress.unfinished]
            run.occupy(self.hardware, self.carrier)
            self.last = run
        return self.last

    def run(self) -> None:
        try:
            reason = compiled_shift().call(address_of(self.progress))
            if self.progress.unfinished != _NONE:
                self._hand_over().conclude(reason)
        except BaseException as error:
            self.error = self.error or error
        if self.last:
            self.last.error = self.last.error or self.error
            self.last.vacate()
        else:
            self.prototype.give_back(self.hardware)

    def record_outcomes(self) -> None:
        progress = self.progress
        allocations = ctypes.string_at(address_of(progress.allocations), progress.allocation_bytes)
        for outcome in progress.outcomes[: progress.outcome_count]:
            run = self.runs[outcome.index]
            run.work, run.total_accesses = outcome.work, outcome.total_accesses
            run.allocations = allocations


class _RosterOfShifts(Roster):
    def __init__(self, runs: Sequence[CoreRun]) -> None:
        compiled_shift()
        first = runs[0]
        program = ctypes.cast(first.program, ctypes.c_void_p).value  # type: ignore[arg-type]
        state = address_of(first.prototype.core), len(first.prototype.bytes)
        self._runs, self._common = runs, Common(0, len(runs), program, *state)

    def __bool__(self) -> bool:
        return self._common.next < self._common.count

    def clear(self) -> None:
        self._common.count = 0

    def start_next(self) -> CoreRun | None:
        shift = _Shift(self._runs, self._common)
        shift.carrier.resume(shift.run)
        if not (shift.last and shift.last.live):
            shift.carrier.dismiss()
        if shift.error and not shift.last:
            raise shift.error
        shift.record_outcomes()
        return shift.last


def roster_of(runs: Sequence[CoreRun]) -> Roster:
    """Shifts take cores of one kind, with compiled code and no observer to start and finish."""
    first = runs[0]
    if len(runs) == 1 or first.observers or first.prototype.core.mixed:
        return Roster(runs)
    alike = isinstance(first.program, Entry) and all(run.program is first.program for run in runs)
    return _RosterOfShifts(runs) if alike else Roster(runs)
