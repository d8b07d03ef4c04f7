"""Flags and barriers within a core."""

from aicore_emu.chips import Family
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.jit import words
from aicore_emu.jit.primitives import cold, fill_bytes, lowest_bit
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Variant, form_class, not_on_chip
from aicore_emu.machine.hardware import (
    EVENT_IDS,
    CoreKind,
    EventId,
    HardEvent,
    PipeID,
    Template,
    flag_bit,
    flag_event,
    flag_of,
    flag_waiting_pipe,
    setting_pipe,
    waiting_pipe,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.kept_plans import PlanKind, plan_kind
from aicore_emu.machine.queueing import flush
from aicore_emu.machine.stalls import NEVER_SET, SET_TWICE
from aicore_emu.machine.state import Core, Request, SyncKind

_EVENTS = len(PipeID) ** 2
_FIRST_SYSTEM_ID = 6
_SHARED_PIPES = {PipeID.PIPE_S, PipeID.PIPE_MTE2, PipeID.PIPE_MTE3, PipeID.PIPE_ALL}
_CUBE_PIPES = {PipeID.PIPE_M, PipeID.PIPE_MTE1}
_PIPES = {
    CoreKind.VECTOR: {*_SHARED_PIPES, PipeID.PIPE_V},
    CoreKind.CUBE: {*_SHARED_PIPES, *_CUBE_PIPES, PipeID.PIPE_FIX},
    CoreKind.UNIFIED: {*_SHARED_PIPES, *_CUBE_PIPES, PipeID.PIPE_V},
}


def lacks_pipes(call: Call, *pipes: PipeID) -> bool:
    """True where a mixed kernel meets what is meant for its other kind of core."""
    for pipe in pipes:
        if pipe not in _PIPES[call.kind] and not call.mixed:
            kind = "" if call.family == Family.P310 else f" on a {call.kind.name.lower()} core"
            raise not_on_chip(call, f"use {pipe}{kind}")
    return not _PIPES[call.kind].issuperset(pipes)


def raise_flag(core: Core, flag: int) -> None:
    if core.raised[flag_event(flag)] & flag_bit(flag):
        core.fail(SET_TWICE, flag, other_site=core.flag_sites[flag])
    if core.early_waits and core.owed[flag]:
        core.early_waits -= 1
        core.owed[flag] -= 1
    else:
        core.raised[flag_event(flag)] |= flag_bit(flag)
    core.flag_sites[flag] = core.site
    core.sync(SyncKind.SET, flag)


def await_flag(core: Core, flag: int) -> None:
    if not core.raised[flag_event(flag)] & flag_bit(flag):
        core.fail(NEVER_SET, flag, flag_waiting_pipe(flag))
    core.raised[flag_event(flag)] &= ~flag_bit(flag)
    core.sync(SyncKind.WAIT, flag)


@cold
def _wait_early(core: Core, flag: int) -> None:
    """Only the waiting pipe stalls, so the set may still come."""
    if not core.early_waits:
        fill_bytes(address_of(core.owed), 0, 8 * _EVENTS * EVENT_IDS)
    if not core.when_stalled:
        flush(core)
        core.enqueue = 0  # from here on the order of the loops is the backlog's business
        core.ask_host(Request.BACKLOG)
    core.early_waits += 1
    core.owed[flag] += 1
    core.sync(SyncKind.WAIT, flag)


def free_id(core: Core, event: int) -> int:
    found = lowest_bit(~core.reserved[event])
    if found >= EVENT_IDS:
        core.fail(NO_FREE_ID, event)
    return found


def release_all_ids(core: Core) -> None:
    for event in range(_EVENTS):
        core.reserved[event] = 0


def report_flags_left_set(core: Core) -> None:
    for event in range(_EVENTS):
        raised = core.raised[event]
        while raised:
            flag = flag_of(event, lowest_bit(raised))
            core.report(LEFT_SET, flag, site=core.flag_sites[flag])
            raised &= raised - 1


def _is_barrier(event: int) -> bool:
    """An event from a pipe to itself."""
    return setting_pipe(event) == waiting_pipe(event)


@form_class
class SetFlag:
    event: Template[HardEvent]
    event_id: EventId = 0

    def plan(self, core: Core) -> None:
        if _is_barrier(self.event):
            core.sync(SyncKind.BARRIER, waiting_pipe(self.event))
            return
        if self.event_id >= _FIRST_SYSTEM_ID and core.auto_sync:
            # An id that the pipe has handed out is the kernel's to use.
            taken = core.reserved[self.event]
            if not taken >> self.event_id & 1 and lowest_bit(~taken) != self.event_id:
                core.report(SYSTEM_ID, flag_of(self.event, self.event_id))
        raise_flag(core, flag_of(self.event, self.event_id))


@form_class
class WaitFlag:
    event: Template[HardEvent]
    event_id: EventId = 0

    def plan(self, core: Core) -> None:
        if _is_barrier(self.event):
            return
        flag = flag_of(self.event, self.event_id)
        if (
            core.raised[self.event] >> self.event_id & 1
            or waiting_pipe(self.event) == PipeID.PIPE_S
        ):
            await_flag(core, flag)
        else:
            _wait_early(core, flag)


@form_class
class Barrier:
    pipe: Template[PipeID]

    @plan_kind(PlanKind.ORDERING)
    def plan(self, core: Core) -> None:
        core.sync(SyncKind.BARRIER, self.pipe)


@form_class
class FetchId:
    event: Template[HardEvent]

    def plan(self, core: Core) -> None:
        words.write(core.result_address, free_id(core, self.event))


@form_class
class AllocId:
    event: Template[HardEvent]

    def plan(self, core: Core) -> None:
        found = free_id(core, self.event)
        core.reserved[self.event] |= 1 << found
        words.write(core.result_address, found)


@form_class
class ReleaseId:
    event: Template[HardEvent]
    event_id: EventId

    def plan(self, core: Core) -> None:
        if not core.reserved[self.event] >> self.event_id & 1:
            core.report(NOT_RESERVED, flag_of(self.event, self.event_id))
        core.reserved[self.event] &= ~(1 << self.event_id)


def _decode_flag(call: Call) -> Variant:
    source, target = call.op.event.pipes
    pipe = source if isinstance(call.op, SetFlag) else target
    return Variant(pipe, ignored=lacks_pipes(call, source, target))


def _decode_barrier(call: Call) -> Variant:
    if call.op.pipe == PipeID.PIPE_S:
        raise not_on_chip(
            call, "put a barrier on PIPE_S, which orders itself", "remove the barrier"
        )
    return Variant(call.op.pipe, ignored=lacks_pipes(call, call.op.pipe))


set_flag: Instruction[None] = Instruction(
    "set_flag",
    "SetFlag",
    "Raise a flag once the first pipe has drained",
    SetFlag,
    decode=_decode_flag,
)
wait_flag: Instruction[None] = Instruction(
    "wait_flag",
    "WaitFlag",
    "Hold the second pipe until the flag is up",
    WaitFlag,
    decode=_decode_flag,
)
pipe_barrier: Instruction[None] = Instruction(
    "pipe_barrier",
    "PipeBarrier",
    "Finish a pipe's work before its next",
    Barrier,
    decode=_decode_barrier,
)
fetch_event_id: Instruction[int] = Instruction(
    "fetch_event_id",
    "TPipe::FetchEventID",
    "The lowest free id, not reserved",
    FetchId,
    returns=int,
)
alloc_event_id: Instruction[int] = Instruction(
    "alloc_event_id", "TPipe::AllocEventID", "Reserve the lowest free id", AllocId, returns=int
)
release_event_id: Instruction[None] = Instruction(
    "release_event_id", "TPipe::ReleaseEventID", "Give a reserved id back", ReleaseId
)


SYSTEM_ID = Check(
    FaultKind.RESERVED_ID,
    "{a:flag} is set, but id 6 is kept for the system and id 7 for auto-sync",
    "use an id from 0 to 5, or take one from alloc_event_id",
    severity=Severity.WARNING,
)
LEFT_SET = Check(
    FaultKind.FLAG_LEFT_SET,
    "{a:flag} is still set when the kernel ends, which disturbs the next kernel",
    "add the matching wait_flag",
    severity=Severity.WARNING,
)
NO_FREE_ID = Check(
    FaultKind.QUEUE_MISUSE,
    "all 8 ids of {a:event} are taken; each enqueued or freed buffer holds one",
    "use at most 8 buffers at one position, or release ids",
)
NOT_RESERVED = Check(
    FaultKind.QUEUE_MISUSE,
    "{a:flag} is released, but was not reserved",
    "release only the ids of alloc_event_id, and each of them once",
    severity=Severity.WARNING,
)
