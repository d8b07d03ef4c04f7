"""Pipes that wait for a flag whose `set_flag` comes later in the program.

The scalar pipe goes on issuing meanwhile. What it gives a stalled pipe is planned and admitted at
once, but joins a backlog; it is observed and carried out when the flag is up. Values, checks and
time thus see an order that a chip could take.
"""

import ctypes
from collections.abc import Iterator
from functools import cache
from typing import Annotated

import numpy as np

from aicore_emu.errors import FaultKind
from aicore_emu.jit.cache import Native
from aicore_emu.jit.primitives import cold, move_bytes
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.faults import Check, describe_flag, site_at
from aicore_emu.machine.forms import not_emulated
from aicore_emu.machine.hardware import (
    EVENT_IDS,
    MUTEX_IDS,
    PipeID,
    flag_bit,
    flag_event,
    flag_setting_pipe,
    flag_waiting_pipe,
    setting_pipe,
    waiting_pipe,
)
from aicore_emu.machine.issue import carry_out
from aicore_emu.machine.state import Access, Core, Finding, SyncKind
from aicore_emu.machine.variants import Decoded

MAX_BACKLOG = 1024
_EVENTS = 64
_EVERY_PIPE = 0xFF
_SCALAR = 1 << PipeID.PIPE_S


def _part(first: str, after: str) -> tuple[int, int]:
    start = getattr(Core, first).offset
    return start, getattr(Core, after).offset - start


# The parts of a core that describe its present instruction, as an offset and a size.
_CALL, _MODES_AND_PLAN = _part("key", "index"), _part("family", "tensor_count")
_ACCESSES = _part("accesses", "queues")


@struct
class _Snapshot(Struct):
    call: Annotated[list[bool], _CALL[1]]
    modes_and_plan: Annotated[list[bool], _MODES_AND_PLAN[1]]
    accesses: Annotated[list[bool], _ACCESSES[1]]


@struct
class _Needs(Struct):
    """What an instruction needs before it can be carried out."""

    pipes: int
    """A bit for each pipe that must have nothing earlier in the backlog."""
    flags: Annotated[list[int], _EVENTS]
    """For each event, a bit for each id that must be up."""
    access_count: int
    done: bool


@struct
class _Backlog(Struct):
    count: int
    stalled: int
    """A bit for each pipe with something in the backlog."""
    phase: int
    up: Annotated[list[int], _EVENTS]
    """As `Core.raised`, but after what has been carried out, not what has been issued."""
    present: _Snapshot
    needs: Annotated[list[_Needs], MAX_BACKLOG + 1]
    snapshots: Annotated[list[_Snapshot], MAX_BACKLOG]


def holds_up(core: Core, pipe: int) -> bool:
    """During a stall, whether that pipe is one that waits."""
    return _Backlog.at(core.backlog).stalled >> pipe & 1 != 0


def _move(core: Core, part: tuple[int, int], kept: int, save: bool) -> None:
    live = address_of(core) + part[0]
    move_bytes(kept if save else live, live if save else kept, part[1])


@cold
def _exchange(core: Core, snapshot: _Snapshot, save: bool) -> None:
    _move(core, _CALL, address_of(snapshot.call), save)
    _move(core, _MODES_AND_PLAN, address_of(snapshot.modes_and_plan), save)
    _move(core, _ACCESSES, address_of(snapshot.accesses), save)


def _find_needs(core: Core, needs: _Needs) -> None:
    needs.pipes, needs.access_count, needs.done = 0, core.access_count, False
    for event in range(_EVENTS):
        needs.flags[event] = 0
    for index in range(core.access_count):
        needs.pipes |= 1 << core.accesses[index].pipe
    if core.access_count and Decoded.at(core.variant).returns:
        needs.pipes |= _SCALAR
    for index in range(core.sync_count):
        kind, subject = core.syncs[index].kind, core.syncs[index].subject
        if kind == SyncKind.SET:
            needs.pipes |= 1 << flag_setting_pipe(subject)
        elif kind == SyncKind.WAIT:
            needs.pipes |= 1 << flag_waiting_pipe(subject)
            needs.flags[flag_event(subject)] |= flag_bit(subject)
        elif kind == SyncKind.ORDER:
            needs.pipes |= 1 << setting_pipe(subject) | 1 << waiting_pipe(subject)
        elif kind == SyncKind.BARRIER:
            needs.pipes |= _EVERY_PIPE if subject == PipeID.PIPE_ALL else 1 << subject
        elif kind == SyncKind.CROSS_SET or kind == SyncKind.CROSS_WAIT or kind == SyncKind.UNLOCK:
            needs.pipes |= 1 << core.pipe
        elif kind == SyncKind.LOCK:
            needs.pipes |= 1 << core.pipe | 1 << subject // MUTEX_IDS


def _is_ready(backlog: _Backlog, needs: _Needs, stalled: int) -> bool:
    missing = needs.pipes & stalled
    for event in range(_EVENTS):
        missing |= needs.flags[event] & ~backlog.up[event]
    return not missing


def _shares_bytes_with_backlog(backlog: _Backlog, scalar: Access) -> bool:
    for entry in range(backlog.count):
        for index in range(backlog.needs[entry].access_count):
            other = Access.at(address_of(backlog.snapshots[entry].accesses), index)
            apart = other.host >= scalar.host + scalar.extent
            apart |= scalar.host >= other.host + other.extent
            if (other.write or scalar.write) and other.buffer == scalar.buffer and not apart:
                return True
    return False


@cold
def _run(core: Core, backlog: _Backlog) -> bool:
    """Carry out the present instruction. True if it has set a flag."""
    has_set = False
    for index in range(core.sync_count):
        kind, flag = core.syncs[index].kind, core.syncs[index].subject
        if kind == SyncKind.SET:
            if backlog.up[flag_event(flag)] & flag_bit(flag):
                core.fail(SET_TWICE, flag)
            backlog.up[flag_event(flag)] |= flag_bit(flag)
            has_set = True
        elif kind == SyncKind.WAIT:
            backlog.up[flag_event(flag)] &= ~flag_bit(flag)
    carry_out(core)
    return has_set


def _work_off(core: Core, backlog: _Backlog) -> None:
    _exchange(core, backlog.present, True)
    entry = backlog.stalled = 0
    while entry < backlog.count:
        needs = backlog.needs[entry]
        entry += 1
        if not needs.done and _is_ready(backlog, needs, backlog.stalled):
            needs.done, needs.access_count = True, 0
            _exchange(core, backlog.snapshots[entry - 1], False)
            if _run(core, backlog):
                entry = backlog.stalled = 0
        elif not needs.done:
            backlog.stalled |= needs.pipes
    _exchange(core, backlog.present, False)
    if not backlog.stalled:
        backlog.count = core.when_stalled = 0


def _fail_at_first_wait(core: Core, backlog: _Backlog, other_site: int) -> None:
    entry = 0
    while backlog.needs[entry].done:
        entry += 1
    _exchange(core, backlog.snapshots[entry], False)
    flag = core.syncs[0].subject
    core.fail(NEVER_SET, flag, flag_waiting_pipe(flag), other_site=other_site)


def _carry_out_or_defer(core: Core) -> None:
    backlog = _Backlog.at(core.backlog)
    needs = backlog.needs[backlog.count]
    _find_needs(core, needs)
    ready = _is_ready(backlog, needs, backlog.stalled)
    for index in range(core.access_count):
        access = core.accesses[index]
        if access.pipe == PipeID.PIPE_S and _shares_bytes_with_backlog(backlog, access):
            ready = False
    last = core.syncs[max(core.sync_count - 1, 0)].kind if core.sync_count else SyncKind.FRESH
    if not ready and (needs.pipes & _SCALAR or backlog.count == MAX_BACKLOG):
        _fail_at_first_wait(core, backlog, 0 if last == SyncKind.END else core.site)
    crosses_cores = last == SyncKind.CROSS_SET or last == SyncKind.CROSS_WAIT
    if core.phase != backlog.phase or (crosses_cores and not ready):
        core.fail(WHILE_STALLED)
    if not ready:
        _exchange(core, backlog.snapshots[backlog.count], True)
        backlog.count += 1
        backlog.stalled |= needs.pipes
    elif _run(core, backlog):
        _work_off(core, backlog)


@cache
def _native() -> Native:
    return Native(_carry_out_or_defer, Core, "stalled pipes")


class Stalls:
    """A core's backlog. Its pages are touched only as it fills."""

    def __init__(self) -> None:
        self._memory = np.zeros(ctypes.sizeof(_Backlog), np.uint8)

    def begin(self, core: Core) -> None:
        """The present instruction waits for a flag that is down."""
        core.backlog, core.when_stalled = self._memory.ctypes.data, _native().address
        backlog = _Backlog.at(core.backlog)
        backlog.phase, backlog.up = core.phase, core.raised


def _flags_set(core: Core, _: Finding) -> Iterator[str]:
    flags = [f for f in range(_EVENTS * EVENT_IDS) if core.raised[flag_event(f)] & flag_bit(f)]
    for flag in flags:
        yield f"set: {describe_flag(flag)}, at {site_at(core.flag_sites[flag])}"
    if not flags:
        yield "no flag is set"


NEVER_SET = Check(
    FaultKind.DEADLOCK,
    "{b:pipe} waits for {a:flag}, which nothing has set",
    "call set_flag with the same event and id before the wait",
    details=_flags_set,
)
SET_TWICE = Check(
    FaultKind.FLAG_SET_TWICE,
    "{a:flag} is set while it is still up, which the chip leaves undefined",
    "wait for the first set, or take an id of its own from alloc_event_id",
)
WHILE_STALLED = Check(
    FaultKind.NOT_EMULATED,
    not_emulated("this call, between a wait_flag and its later set_flag,").message,
    "call set_flag before wait_flag",
)
