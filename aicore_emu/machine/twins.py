"""In a dry run, most cores issue what their neighbour did, at other addresses in GM.

A *leader* runs in full, and writes a script. Each next core still runs its kernel, since equal
shares prove nothing, but its instructions are only compared with that script. If all are equal, but
for one distance in each tensor, the core is a *twin*: it has no fault, as the leader had none, and
the observers give it the leader's records, moved. Any other core starts again, as the next leader.
"""

import ctypes
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache, partial
from typing import Protocol

from aicore_emu.in_force import recordings
from aicore_emu.jit.byte_buffer import ByteBuffer, address_in
from aicore_emu.jit.cache import Native
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine import runaway, scripts
from aicore_emu.machine.cores import CoreRun
from aicore_emu.machine.roster import Roster
from aicore_emu.machine.scripts import Script
from aicore_emu.machine.state import Core

FEWEST_CORES = 4
_MOST_LEADERS_IN_VAIN = 3
"""In a row. The cores after them write no scripts."""


@struct
class Move(Struct):
    """Asks compiled code for a twin's copy of an observer's records."""

    distances: int
    """The address of `Script.distances`."""
    core: int
    """The twin's index."""
    source: int
    size: int
    target: ByteBuffer

    def distance_list(self, tensors: int) -> list[int]:
        return (ctypes.c_int64 * tensors).from_address(self.distances)[:]

    def of(self, records: bytes, mover: Native) -> bytes:
        self.source, self.size = address_in(records), len(records)
        if mover.call(address_of(self)) is not None:
            raise MemoryError("the host is out of memory")
        return self.target.take()


class TwinObserver(Protocol):
    """An observer whose records of a twin follow from those of its leader."""

    def can_copy(self, leader: CoreRun) -> bool:
        """Whether it found no fault, and nothing that it recorded hangs on an address in GM."""

    def copy(self, leader: CoreRun, twin: CoreRun, move: Move) -> None:
        """Takes the place of `start` and `finish`."""


@cache
def _natives() -> tuple[Native, Native]:
    return Native(scripts.lead, Core, "the machine"), Native(scripts.follow, Core, "the machine")


class TwinRoster(Roster):
    """For a dry run of compiled code that does not poll, on cores of one kind.

    While coverage is recorded, the cores must run one at a time.
    """

    def __init__(self, runs: Sequence[CoreRun], observers: Sequence[TwinObserver]) -> None:
        super().__init__(runs)
        self._lead, self._follow = _natives()
        self._observers, self._leaders_in_vain = observers, 0
        # Coverage takes back the counts of a core that starts again, so no other may run meanwhile.
        self._turn = threading.Lock() if recordings else nullcontext()

    def start_next(self) -> CoreRun | None:
        with self._turn:
            return self._start_next()

    def _start_next(self) -> CoreRun | None:
        if self._leaders_in_vain >= _MOST_LEADERS_IN_VAIN:
            return super().start_next()
        if not (leader := self._take()):
            return None
        script, program = Script(issue=leader.prototype.core.issue), leader.program
        leader.program = partial(self._run_leader, program, script)
        move = Move(distances=address_of(script.distances))
        self._leaders_in_vain += 1
        try:
            leader.advance()
            if not script.abandoned and self._can_lead(leader):
                self._settle_twins(leader, program, script, move)
        finally:
            script.abandoned = True  # a leader that waits goes on later
            script.lines.release()
            move.target.release()
        return leader

    def _run_leader(
        self, program: Callable[[int], bytes | None], script: Script, address: int
    ) -> bytes | None:
        core = Core.at(address)
        core.issue, core.script = self._lead.address, address_of(script)
        return program(address)

    def _can_lead(self, run: CoreRun) -> bool:
        if run.live or run.halted or run.error or run.faults or run.cross_flags:
            return False
        return all(observer.can_copy(run) for observer in self._observers)

    def _settle_twins(
        self, leader: CoreRun, program: Callable[[int], bytes | None], script: Script, move: Move
    ) -> None:
        """Takes cores until one differs."""
        core = Core.from_buffer_copy(leader.prototype.core)
        core.issue = core.host = self._follow.address
        core.script, core.observer_count = address_of(script), 0
        # A core that has more to do might be running away, which only a full run can tell.
        limit = leader.prototype.work_limit or runaway.limit(core, False, 0)
        core.work_limit = own_limit = min(limit, leader.work + runaway.SLICE) - script.work
        while twin := self._take():
            core.index, core.block = twin.index, twin.block
            core.work = script.position = script.measured = 0
            take_back_counts = recordings[0].checkpoint() if recordings else None
            stopped = program(address_of(core)) is not None or core.finding_count
            if stopped or script.position != script.lines.size or core.work > own_limit:
                if take_back_counts:
                    take_back_counts()
                self._unstarted.appendleft(twin)
                return
            twin.work, twin.total_accesses = script.work + core.work, leader.total_accesses
            twin.allocations, move.core = leader.allocations, twin.index
            for observer in self._observers:
                observer.copy(leader, twin, move)
            self._leaders_in_vain = 0
