"""Entering and leaving a vector function, its barriers, and the registers of a Python kernel."""

from dataclasses import dataclass
from typing import Any, ClassVar

from aicore_emu.dtypes import DType, Named
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.registers import transfers
from aicore_emu.isa.registers.operands import MaskRegister, UnalignRegister, VectorRegister
from aicore_emu.isa.registers.steps import passes_over, register_instruction
from aicore_emu.jit.cache import Native
from aicore_emu.jit.primitives import call_native, cold, fill_bytes
from aicore_emu.machine import stalls
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_on_chip
from aicore_emu.machine.hardware import Memory, Operand, PipeID
from aicore_emu.machine.instruction import Constructed, Instruction
from aicore_emu.machine.queueing import flush
from aicore_emu.machine.registers import (
    ACCESS_KINDS,
    LOAD,
    MOST_DEPTH,
    MOST_REGISTERS,
    REGISTER_SIZE,
    STORE,
    UNSET,
    WIDTH,
    Register,
    RegisterFile,
    Step,
    barrier,
    file_of,
    issue_step,
)
from aicore_emu.machine.scripts import Script
from aicore_emu.machine.state import POISON, Core, Request
from aicore_emu.machine.variants import constant
from aicore_emu.tiling.arithmetic import ceil_div

_MOST_IN_A_SWEEP = 1023, 63
"""What the clock's trace holds: of plain operations and divisions, and of the other two."""


@form_class
class Enter:
    def plan(self, core: Core) -> None:
        if not core.registers:
            core.ask_host(Request.REGISTERS)
        file = file_of(core)
        if file.depth == MOST_DEPTH:
            core.fail(TOO_DEEP, MOST_DEPTH)
        file.taken_before[file.depth] = file.taken
        file.depth += 1
        if file.depth == 1:
            _begin(core, file)


def _begin(core: Core, file: RegisterFile) -> None:
    if core.when_stalled and stalls.holds_up(core, PipeID.PIPE_V):
        core.fail(stalls.WHILE_STALLED)
    flush(core)
    if core.script:  # steps pass the script by, so this core can have no twin
        Script.at(core.script).abandoned = True
    file.outer_issue, core.issue = core.issue, constant(core, 0)
    file.find_buffer, file.follow_transfer = constant(core, 1), constant(core, 2)
    file.site, core.pipe = core.site, PipeID.PIPE_V
    file.used_count = file.open_stores = 0
    file.work[0] = file.work[1] = file.work[2] = file.work[3] = 0
    file.transfers += 1
    file.begun, core.in_vector_function = file.transfers, True
    for index in range(ACCESS_KINDS * ACCESS_KINDS):
        file.barriers[index] = file.begun


def _decode_enter(call: Call) -> Variant:
    if passes_over(call):
        return Variant(ignored=True)
    parts = issue_step, transfers.find_buffer, transfers.follow_transfer
    addresses = tuple(Native(part, Core, "registers").address for part in parts)
    return Variant(cost=Cost.NONE, constants=addresses)


enter: Instruction[None] = Instruction(
    "reg.enter", "Reg::asc_vf_call", "Begin a vector function", Enter, decode=_decode_enter
)


@form_class
class Leave:
    pass


def _leave(core: Core) -> None:
    file = file_of(core)
    file.depth -= 1
    file.taken = file.taken_before[file.depth]
    if file.depth:
        return
    core.issue, core.site, core.in_vector_function = file.outer_issue, file.site, False
    if file.open_stores > 0:
        core.report(NEVER_FLUSHED, site=file.open_site)
    core.total_accesses += file.used_count
    if core.observer_count:
        _show_the_clock(core, file)


@cold
def _show_the_clock(core: Core, file: RegisterFile) -> None:
    """As one job, which touches each of its buffers. The checks have seen every transfer."""
    core.access_count = core.sync_count = 0
    core.pipe = PipeID.PIPE_V
    for index in range(file.used_count):
        index_of_buffer = file.used[index].buffer
        used = core.buffers[index_of_buffer]
        whole = Operand(
            index_of_buffer, used.generation, 8 * used.start, 8 * used.stop, DType.uint8, Memory.UB
        )
        core.touch(whole, file.used[index].written, used.stop - used.start)
    plain, slow_casts, divisions, stores = file.work[0], file.work[1], file.work[2], file.work[3]
    sweeps = max(
        ceil_div(max(plain, divisions, 1), _MOST_IN_A_SWEEP[0]),
        ceil_div(max(slow_casts, stores), _MOST_IN_A_SWEEP[1]),
    )
    each, half = core.figures.vector_function, sweeps // 2
    each.plain, each.slow_casts = (plain + half) // sweeps, (slow_casts + half) // sweeps
    each.divisions, each.stores = (divisions + half) // sweeps, (stores + half) // sweeps
    core.iteration.repeats, each.per_line, each.lines = sweeps, 0, 0
    for index in range(core.observer_count):
        core.observing = core.observer_states[index]
        if core.observing != file.checker:
            call_native(core.observers[index], core)


leave = register_instruction(
    "vector_function",
    "asc_vf_call",
    "End a vector function",
    Leave,
    decode=lambda _: Step(_leave),
    cost=Cost.VECTOR_FUNCTION,
)


class MemType(Named):
    VEC_STORE = STORE
    VEC_LOAD = LOAD
    SCALAR_STORE = 2
    SCALAR_LOAD = 3
    VEC_ALL = 4
    SCALAR_ALL = 5


@form_class
class LocalMemBar:
    src: MemType
    dst: MemType


def _bar(file: RegisterFile, sources: int, targets: int) -> None:
    """Each has a bit for each kind of access."""
    file.transfers += 1
    if sources >> STORE & targets >> LOAD & 1:
        file.earlier_store_then_load = barrier(file, STORE, LOAD)
    for earlier in range(ACCESS_KINDS):
        until = file.transfers if sources >> earlier & 1 else 0
        for between in range(ACCESS_KINDS):  # what a source has waited for, the targets do too
            if sources >> between & 1 and barrier(file, earlier, between) < file.latest[between]:
                until = max(until, barrier(file, earlier, between))
        for later in range(ACCESS_KINDS):
            if targets >> later & 1 and until > barrier(file, earlier, later):
                file.barriers[ACCESS_KINDS * earlier + later] = until


def _kinds(named: MemType) -> int:
    prefix = named.name.removesuffix("ALL")
    return sum(1 << kind for kind in range(ACCESS_KINDS) if MemType(kind).name.startswith(prefix))


def _decode_bar(call: Call) -> Step:
    names = call.op.src.name, call.op.dst.name
    units, uses = zip(*(name.split("_") for name in names), strict=True)
    if "VEC" not in units or uses == ("LOAD", "LOAD") or uses.count("ALL") == 1:
        raise not_on_chip(call, f"run {call.name} from {names[0]} to {names[1]}")
    sources, targets = _kinds(call.op.src), _kinds(call.op.dst)

    def run(core: Core) -> None:
        if file_of(core).checker:
            _bar(file_of(core), sources, targets)

    return Step(run)


local_mem_bar = register_instruction(
    "local_mem_bar",
    "LocalMemBar",
    "Later accesses to UB of the kind dst wait for earlier ones of the kind src",
    LocalMemBar,
    decode=_decode_bar,
)


@form_class
class NewVector:
    dtype: DType
    pair: bool = False


@form_class
class NewOther:
    pass


def _take(core: Core, count: int) -> None:
    file = file_of(core)
    if file.taken + count > MOST_REGISTERS:
        core.fail(TOO_MANY, MOST_REGISTERS)
    core.result[0] = file.pool + file.taken * REGISTER_SIZE
    file.taken += count
    for index in range(count):
        fill_bytes(core.result[0] + index * REGISTER_SIZE, POISON, WIDTH)
        register = Register.at(core.result[0], index)
        register.code, register.after, register.address, register.held = UNSET, 0, -1, 0


def _new_vector(core: Core) -> None:
    _take(core, 1 + core.operands[1])
    core.result[1], core.result[2] = core.operands[0], core.operands[1]


def _new_other(core: Core) -> None:
    _take(core, 1)


def _decode_vector(call: Call) -> Step:
    if call.op.pair and call.op.dtype.bits != 64:
        raise not_on_chip(call, f"hold {call.op.dtype} in a pair of registers", "leave out pair")
    return Step(_new_vector)


@dataclass(frozen=True, init=False)
class RegTensor(Constructed, VectorRegister):
    """`RegTensor(dtype, pair=False)`."""

    create: ClassVar[Instruction[Any]] = register_instruction(
        "RegTensor",
        "RegTensor",
        "A register of 256 bytes, or a pair that holds 64 elements of 64 bits",
        NewVector,
        decode=_decode_vector,
        returns=VectorRegister,
    )


@dataclass(frozen=True, init=False)
class MaskReg(Constructed, MaskRegister):
    """`MaskReg()`."""

    create: ClassVar[Instruction[Any]] = register_instruction(
        "MaskReg",
        "MaskReg",
        "A bit for each byte of a register; of an element's bits, only the lowest counts",
        NewOther,
        decode=lambda _: Step(_new_other),
        returns=MaskRegister,
    )


@dataclass(frozen=True, init=False)
class UnalignReg(Constructed, UnalignRegister):
    """`UnalignReg()`."""

    create: ClassVar[Instruction[Any]] = register_instruction(
        "UnalignReg",
        "UnalignReg",
        "Carries the odd bytes from one unaligned load or store to the next",
        NewOther,
        decode=lambda _: Step(_new_other),
        returns=UnalignRegister,
    )


TOO_DEEP = Check(FaultKind.NOT_EMULATED, "vector functions nest more than {a} deep")
TOO_MANY = Check(
    FaultKind.CAPACITY,
    "this vector function has made more than {a} registers",
    "make them before the loop, or in a vector function of their own, which frees them",
)
NEVER_FLUSHED = Check(
    FaultKind.UNSET_REGISTER,
    "the last bytes of this store stay in the unaligned register, and never reach UB",
    "call reg.store_unalign_post after the last store",
    severity=Severity.WARNING,
)
