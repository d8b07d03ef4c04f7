"""Flags and barriers between cores. A core only counts and asks; `cross_core` answers."""

from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.errors import FaultKind
from aicore_emu.isa.sync.flags import lacks_pipes
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Variant, When, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import (
    CoreKind,
    PipeID,
    Range,
    Template,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import CROSS_IDS, CROSS_MODES, KERNEL_IDS, Core, Request, SyncKind
from aicore_emu.machine.variants import constant

FlagId = Annotated[int, Range(0, KERNEL_IDS - 1)]
Mode = Annotated[int, Range(0, CROSS_MODES - 1)]
_ONE_VECTOR_CORE = 4
"""A mode that only the 950 has."""
_WITH_CUBE = 0
"""Which constant says that cube cores take part in `sync_all`."""


@form_class
class CrossSet:
    flag_id: FlagId
    mode_id: Template[Mode]
    pipe: Template[PipeID]

    def plan(self, core: Core) -> None:
        mode = self.mode_id
        if mode >= CROSS_MODES:
            core.fail(MODE_NOT_EMULATED if mode == _ONE_VECTOR_CORE else NO_SUCH_MODE, mode)
        if mode == 0 and core.block_dim > core.physical_blocks:
            core.fail(TOO_MANY_TO_SET, core.block_dim, core.physical_blocks)
        if mode != 0 and not core.mixed:
            core.fail(NO_PARTNER, mode)
        if mode == 1 and core.kind == CoreKind.CUBE:
            core.fail(NOT_FOR_CUBE)
        core.cross.used = True
        core.cross.sets[mode * CROSS_IDS + self.flag_id] += 1
        core.cross.set_sites[self.flag_id] = core.site
        core.sync(SyncKind.CROSS_SET, mode * CROSS_IDS + self.flag_id)


@form_class
class CrossWait:
    """The 950 holds only the pipe that is named. The other chips hold the whole core."""

    flag_id: FlagId
    mode_id: Template[int] = 0
    pipe: Template[PipeID] = PipeID.PIPE_S

    def plan(self, core: Core) -> None:
        core.cross.used = True
        core.cross.waits[self.flag_id] += 1
        core.sync(SyncKind.CROSS_WAIT, self.flag_id)


def await_flag(core: Core) -> None:
    flag = core.syncs[0].subject
    if core.cross.waits[flag] > core.cross.arrived[flag]:
        core.ask_host(Request.CROSS_WAIT, flag)


def _decode_flag(call: Call) -> Variant:
    if call.family == Family.P310:
        raise not_on_chip(call, f"run {call.name}, as it has no cross-core flags")
    pipe = call.op.pipe
    if isinstance(call.op, CrossWait):
        alone = call.family == Family.A950 and pipe != PipeID.PIPE_ALL
        held = pipe if alone and not lacks_pipes(call, pipe) else PipeID.PIPE_S
        return Variant(held, loop=await_flag, when=When.ALWAYS)
    if pipe in (PipeID.PIPE_S, PipeID.PIPE_ALL):
        repair = "name the pipe whose work the other cores wait for"
        raise not_on_chip(call, f"set a cross-core flag from {pipe}", repair)
    ranges = {"mode_id": Range(0, _ONE_VECTOR_CORE)} if call.family == Family.A950 else {}
    return Variant(pipe, ranges=ranges, ignored=lacks_pipes(call, pipe))


cross_core_set_flag: Instruction[None] = Instruction(
    "cross_core_set_flag",
    "CrossCoreSetFlag",
    "Signal other cores once the pipe has drained",
    CrossSet,
    decode=_decode_flag,
)
cross_core_wait_flag: Instruction[None] = Instruction(
    "cross_core_wait_flag",
    "CrossCoreWaitFlag",
    "Hold the core, or on the 950 the pipe, until its counter for the id is positive, and lower it",
    CrossWait,
    decode=_decode_flag,
)


@form_class
class SyncAll:
    is_aiv_only: Template[bool] = True

    def plan(self, core: Core) -> None:
        if core.block_dim > core.physical_blocks:
            core.fail(TOO_MANY_TO_SYNC, core.block_dim, core.physical_blocks)
        if not (self.is_aiv_only or core.mixed or core.kind == CoreKind.UNIFIED):
            core.fail(NO_VECTOR_CORES if core.kind == CoreKind.CUBE else NO_CUBE_CORES)
        core.cross.called_sync_all = True
        core.sync(SyncKind.BARRIER, PipeID.PIPE_ALL)
        core.sync(SyncKind.SYNC_ALL, constant(core, _WITH_CUBE))


def _wait_for_all(core: Core) -> None:
    core.ask_host(Request.SYNC_ALL, constant(core, _WITH_CUBE))


def _decode_sync_all(call: Call) -> Variant:
    with_cube = not call.op.is_aiv_only and (call.mixed or call.kind == CoreKind.CUBE)
    ignored = call.kind == CoreKind.CUBE and not with_cube
    return Variant(loop=_wait_for_all, when=When.ALWAYS, constants=(with_cube,), ignored=ignored)


sync_all: Instruction[None] = Instruction(
    "sync_all",
    "SyncAll",
    "Drain every pipe, and wait for all cores",
    SyncAll,
    decode=_decode_sync_all,
)


NO_SUCH_MODE = Check(FaultKind.FIELD_RANGE, "mode_id is {a}, and the chip has 0, 1, 2 and 4")
MODE_NOT_EMULATED = Check(
    FaultKind.NOT_EMULATED, not_emulated("cross-core mode 4").message, "use mode 2"
)
TOO_MANY_TO_SET = Check(
    FaultKind.DEADLOCK,
    "mode 0 needs a set from {a} blocks, but the chip runs only {b} at a time",
    "lower the block dim to {b}",
)
TOO_MANY_TO_SYNC = Check(
    FaultKind.DEADLOCK,
    "sync_all waits for {a} blocks, but the chip runs only {b} at a time, so it would never end",
    "lower the block dim to {b}",
)
NO_CUBE_CORES = Check(
    FaultKind.DEADLOCK,
    "sync_all(False) also waits for the cube cores, and this kernel runs on none",
    'call sync_all(), or launch with cores="mixed"',
)
NO_VECTOR_CORES = Check(
    FaultKind.DEADLOCK,
    "sync_all(False) also waits for the vector cores, and this kernel runs on none",
    'use a cross-core flag in mode 0, or launch with cores="mixed"',
)
NO_PARTNER = Check(
    FaultKind.DEADLOCK,
    "mode {a} signals within a block of one cube core and two vector cores, and this block is one "
    "core",
    'launch with cores="mixed", or use mode 0',
)
NOT_FOR_CUBE = Check(
    FaultKind.NOT_ON_CHIP,
    "mode 1 joins the two vector cores of a block, and a cube core cannot set it",
    "use mode 2, or set it under `if is_vector_core():`",
)
