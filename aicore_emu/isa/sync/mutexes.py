"""The 950's mutexes. A pipe that locks one waits for the pipe that last unlocked it."""

from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.sync.flags import lacks_pipes
from aicore_emu.jit import words
from aicore_emu.jit.primitives import lowest_bit
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Variant, form_class, not_on_chip
from aicore_emu.machine.hardware import MUTEX_IDS, PipeID, Range, Template, flag_of_mutex
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core, SyncKind

MutexId = Annotated[int, Range(0, MUTEX_IDS - 1)]
_FIRST_SYSTEM_ID = 28


@form_class
class Lock:
    pipe: Template[PipeID]
    mutex_id: MutexId

    def plan(self, core: Core) -> None:
        mutexes, bit, flag = core.mutexes, 1 << self.mutex_id, flag_of_mutex(self.mutex_id)
        if mutexes.locked & bit:
            core.fail(LOCKED_TWICE, self.mutex_id, other_site=core.flag_sites[flag])
        previous = core.mutex_pipes[self.mutex_id]
        # A mutex does not order a pipe after itself.
        if mutexes.used & bit and previous != self.pipe:
            core.sync(SyncKind.LOCK, previous * MUTEX_IDS + self.mutex_id)
        mutexes.locked |= bit
        mutexes.used |= bit
        core.mutex_pipes[self.mutex_id], core.flag_sites[flag] = self.pipe, core.site


@form_class
class Unlock:
    pipe: Template[PipeID]
    mutex_id: MutexId

    def plan(self, core: Core) -> None:
        bit = 1 << self.mutex_id
        if not core.mutexes.locked & bit or core.mutex_pipes[self.mutex_id] != self.pipe:
            core.fail(NOT_LOCKED, self.mutex_id)
        core.mutexes.locked &= ~bit
        core.sync(SyncKind.UNLOCK, self.mutex_id)


@form_class
class AllocMutex:
    def plan(self, core: Core) -> None:
        found = lowest_bit(~core.mutexes.reserved)
        if found >= _FIRST_SYSTEM_ID:
            core.fail(NO_FREE_MUTEX, _FIRST_SYSTEM_ID)
        core.mutexes.reserved |= 1 << found
        words.write(core.result_address, found)


@form_class
class ReleaseMutex:
    mutex_id: MutexId

    def plan(self, core: Core) -> None:
        core.mutexes.reserved &= ~(1 << self.mutex_id)


def report_left_locked(core: Core) -> None:
    locked = core.mutexes.locked
    while locked:
        mutex = lowest_bit(locked)
        core.report(LEFT_LOCKED, mutex, site=core.flag_sites[flag_of_mutex(mutex)])
        locked &= locked - 1


def _decode(call: Call) -> Variant:
    if call.family != Family.A950:
        raise not_on_chip(call, "use a mutex", "use set_flag and wait_flag")
    if not isinstance(call.op, Lock | Unlock):
        return Variant()
    if call.op.pipe == PipeID.PIPE_ALL:
        raise not_on_chip(call, "lock a mutex for PIPE_ALL", "name one pipe")
    return Variant(call.op.pipe, ignored=lacks_pipes(call, call.op.pipe))


mutex_lock: Instruction[None] = Instruction(
    "mutex_lock",
    "Mutex::Lock",
    "On the 950, hold a pipe until the pipe that last had the mutex has unlocked it",
    Lock,
    decode=_decode,
)
mutex_unlock: Instruction[None] = Instruction(
    "mutex_unlock",
    "Mutex::Unlock",
    "Unlock a mutex once the pipe has drained",
    Unlock,
    decode=_decode,
)
alloc_mutex_id: Instruction[int] = Instruction(
    "alloc_mutex_id",
    "AllocMutexID",
    "Reserve the lowest free mutex",
    AllocMutex,
    decode=_decode,
    returns=int,
)
release_mutex_id: Instruction[None] = Instruction(
    "release_mutex_id", "ReleaseMutexID", "Give a reserved mutex back", ReleaseMutex, decode=_decode
)

_IN_PAIRS = "follow each lock with an unlock on the same pipe, before the mutex's next lock"
LOCKED_TWICE = Check(FaultKind.QUEUE_MISUSE, "mutex {a} is locked already", _IN_PAIRS)
NOT_LOCKED = Check(FaultKind.QUEUE_MISUSE, "this pipe has not locked mutex {a}", _IN_PAIRS)
NO_FREE_MUTEX = Check(
    FaultKind.QUEUE_MISUSE, "all {a} mutexes are taken", "release each after its last use"
)
LEFT_LOCKED = Check(
    FaultKind.FLAG_LEFT_SET,
    "mutex {a} is still locked when the kernel ends, which disturbs the next kernel",
    _IN_PAIRS,
    severity=Severity.WARNING,
)
