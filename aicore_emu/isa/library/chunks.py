"""Issues a formula's steps, on as many elements at a time as the scratch holds.

The steps are data, so this one loop is compiled once and serves every element-wise call.
"""

import ctypes
from functools import cache

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.binary import issue_binary
from aicore_emu.isa.library.calls import WHOLE
from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.library.operands import PARTLY_OVERLAPS
from aicore_emu.isa.library.steps import MOST_OPERANDS, NO_PLACE, Schedule, Step
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.vector import arithmetic
from aicore_emu.isa.vector.cast import cast
from aicore_emu.isa.vector.moves import duplicate
from aicore_emu.isa.vector.multiply_add import axpy
from aicore_emu.jit import words
from aicore_emu.jit.primitives import call_native
from aicore_emu.jit.structs import address_of
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import BLOCK, PipeID
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant
from aicore_emu.tiling.arithmetic import align_down, align_up


@value_class
class Value:
    """An operand of an element-wise call: a tensor, or one number for every element."""

    tensor: Tensor
    number: Number
    is_number: bool

    @staticmethod
    def from_Tensor(tensor: Tensor) -> "Value":
        return Value(tensor, Number(0.0, 0), False)

    @staticmethod
    def from_int(number: int) -> "Value":
        return Value(scratch.SPARE_UB, Number.from_int(number), True)

    @staticmethod
    def from_float(number: float) -> "Value":
        return Value(scratch.SPARE_UB, Number.from_float(number), True)

    from_bool = from_int


@value_class
class Steps:
    """A `Schedule`, in the host's memory."""

    address: int
    length: int
    slots: int
    widest: int

    @staticmethod
    def of(schedule: Schedule) -> "Steps":
        address = lasting(b"".join(words.pack(Step, step) for step in schedule.steps))
        return Steps(address, len(schedule.steps), schedule.slots, schedule.widest)


@value_class
class Recipe:
    """All that decoding a call has settled. Its address is the variant's first constant."""

    operands: int
    apart: Steps
    in_place: Steps
    form: int
    in_registers: int
    """On the 950, the id of the form that does all the steps as one instruction. Otherwise 0."""
    granule: int
    """So many elements fill whole blocks in every dtype."""
    least: int
    per_element: float
    extra: int
    at_once: bool
    """These four describe the vendor's scratch, in bytes."""
    gives_up_source: bool
    bare: int
    """The bytes that the call can do with, which may be fewer than the `least` that it asks for."""


@value_class
class _AfterOperands:
    count: int
    shared_tmp_buffer: Tensor


_STEP_BYTES, VALUE_BYTES = words.packing(Step).size, words.packing(Value).size
_Operands = tuple[Value, Value, Value, Value]


@cache
def _buffer(data: bytes) -> ctypes.Array[ctypes.c_char]:
    return ctypes.create_string_buffer(data)


def lasting(data: bytes) -> int:
    """The address of a copy that lives as long as the process."""
    return ctypes.addressof(_buffer(data))


@routine
def run(core: Core) -> None:
    recipe, record = words.read(Recipe, constant(core, 0)), address_of(core.operands)
    operands = (  # copies, since the steps overwrite the record; those past the last go unused
        words.read(Value, record),
        words.read(Value, record + VALUE_BYTES),
        words.read(Value, record + 2 * VALUE_BYTES),
        words.read(Value, record + 3 * VALUE_BYTES),
    )
    rest = words.read(_AfterOperands, record + recipe.operands * VALUE_BYTES)
    outer, core.library_call = core.library_call, core.form
    _carry_out(core, recipe, operands, rest.count, rest.shared_tmp_buffer)
    core.library_call = outer


@routine
def _carry_out(core: Core, recipe: Recipe, operands: _Operands, count: int, tmp: Tensor) -> None:
    source = operands[0].tensor
    for place in range(recipe.operands - 1, 0, -1):
        if not operands[place].is_number:
            source = operands[place].tensor
    count = source.get_size() if count == WHOLE else count
    if count < 0:
        core.fail(NEGATIVE_COUNT, count)
    if count == 0:
        return
    in_place = _is_in_place(core, recipe, operands, count)
    if recipe.in_registers:
        if not scratch.is_spare(tmp):
            tmp = _scratch(core, recipe, operands, count, tmp)
        core.operands[recipe.operands * VALUE_BYTES // words.WORD] = count
        core.key, core.form = core.key - recipe.form + recipe.in_registers, recipe.in_registers
        call_native(core.issue, core)
        pipe_barrier(PipeID.PIPE_V)
        scratch.give_up(tmp)
    else:
        steps = recipe.in_place if in_place else recipe.apart
        _in_chunks(core, recipe, steps, operands, count, tmp)
    if recipe.gives_up_source and not in_place:
        scratch.discard(source, count * source.dtype.sizeof())


@routine
def _scratch(core: Core, recipe: Recipe, operands: _Operands, count: int, tmp: Tensor) -> Tensor:
    """What the call may use. Past the vendor's most, a `shared_tmp_buffer` stays the caller's."""
    most = max(int(recipe.per_element * count) + recipe.extra, recipe.least)
    if most == 0:
        return scratch.SPARE_UB
    space = scratch.given_or_spare(tmp).reinterpret_cast(DType.uint8)
    needed = most if recipe.at_once else scratch.make_do(core, space, recipe.least, recipe.bare)
    held = scratch.require(core, space, needed)
    if scratch.is_spare(tmp):
        return space
    space = space[: min(held, align_up(most, BLOCK))]
    for place in range(recipe.operands):
        if _overlaps(operands[place], count, space, held):
            core.fail(scratch.IN_THE_SCRATCH, buffer=space.buffer)
    return space


@routine
def _in_chunks(
    core: Core, recipe: Recipe, steps: Steps, operands: _Operands, count: int, tmp: Tensor
) -> None:
    space = _scratch(core, recipe, operands, count, tmp)
    chunk, per_element = align_up(count, recipe.granule), steps.slots * steps.widest
    if per_element:
        chunk = min(chunk, align_down(space.get_size() // per_element, recipe.granule))
    if chunk == 0:
        core.fail(NEEDS_ITS_SOURCE, buffer=operands[0].tensor.buffer)
    for start in range(0, count, chunk):
        for index in range(steps.length):
            step = words.read(Step, steps.address + index * _STEP_BYTES)
            _issue(step, operands, space, chunk * steps.widest, start, min(chunk, count - start))
            pipe_barrier(PipeID.PIPE_V)
    scratch.give_up_used(tmp, space, chunk * per_element)


def _overlaps(operand: Value, count: int, other: Tensor, other_count: int) -> bool:
    """Within both views: to pass the end of one is another fault."""
    one = operand.tensor[:count]
    shared = min(one.stop, other[:other_count].stop) - max(one.start, other.start)
    return shared > 0 and not operand.is_number


def _is_in_place(core: Core, recipe: Recipe, operands: _Operands, count: int) -> bool:
    """Whether dst is also a source. Any other overlap is a fault."""
    dst, found = operands[0].tensor, False
    for place in range(1, recipe.operands):
        if _overlaps(operands[place], count, dst, count):
            src, found = operands[place].tensor, True
            if src.start != dst.start or src.dtype.bits != dst.dtype.bits:
                core.fail(PARTLY_OVERLAPS, buffer=dst.buffer)
    return found


def _tensor(place: int, operands: _Operands, space: Tensor, slot_bytes: int, start: int) -> Tensor:
    if NO_PLACE < place < MOST_OPERANDS:
        return operands[place].tensor[start:]
    return space[(place - MOST_OPERANDS) * slot_bytes :]


@routine
def _issue(
    step: Step, operands: _Operands, space: Tensor, slot_bytes: int, start: int, elements: int
) -> None:
    dst = _tensor(step.target, operands, space, slot_bytes, start).reinterpret_cast(step.dtype)
    a = _tensor(step.first, operands, space, slot_bytes, start).reinterpret_cast(step.source_dtype)
    b = _tensor(step.second, operands, space, slot_bytes, start).reinterpret_cast(step.dtype)
    is_operand = NO_PLACE < step.second < MOST_OPERANDS
    scalar = operands[step.second].number if is_operand else step.constant
    op, count = step.op, elements * step.lanes
    if op <= Op.OR:
        issue_binary(op, dst, a, b, count)
    elif op == Op.ADDS:
        arithmetic.adds(dst, a, scalar, count)
    elif op == Op.MULS:
        arithmetic.muls(dst, a, scalar, count)
    elif op == Op.MAXS:
        arithmetic.maxs(dst, a, scalar, count)
    elif op == Op.MINS:
        arithmetic.mins(dst, a, scalar, count)
    elif op == Op.DUPLICATE:
        duplicate(dst, scalar, count)
    elif op == Op.ABS:
        arithmetic.abs_(dst, a, count)
    elif op == Op.NOT:
        arithmetic.bitwise_not(dst, a, count)
    elif op == Op.EXP:
        arithmetic.exp(dst, a, count)
    elif op == Op.LN:
        arithmetic.ln(dst, a, count)
    elif op == Op.SQRT:
        arithmetic.sqrt(dst, a, count)
    elif op == Op.MULTIPLY_ADD:
        axpy(dst, a, scalar, count)
    else:
        cast(dst, a, step.mode, count)


NEGATIVE_COUNT = Check(FaultKind.FIELD_RANGE, "count is {a}, and cannot be negative")
NEEDS_ITS_SOURCE = Check(
    FaultKind.OPERAND_OVERLAP,
    "the call has no scratch, so it writes dst while it still needs the source in {buffer}",
    "give dst a place of its own",
)
