"""Filling a register with one value, and making masks."""

import numpy as np

from aicore_emu.dtypes import DType, Named
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.registers.operands import (
    Field,
    MaskMergeMode,
    MaskRegister,
    VectorRegister,
    unsigned,
)
from aicore_emu.isa.registers.steps import (
    FREE,
    Follow,
    operation,
    register_instruction,
    shared_dtype,
)
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.forms import Call, form_class
from aicore_emu.machine.registers import WIDTH, Step
from aicore_emu.machine.state import Core


class HighLowPart(Named):
    LOWEST = 0
    HIGHEST = 1


@form_class
class Fill:
    dst: VectorRegister
    scalar: Number


@form_class
class MaskedFill:
    dst: VectorRegister
    scalar: Number
    mask: MaskRegister
    mode: MaskMergeMode = MaskMergeMode.ZEROING


@form_class
class FillFromLane:
    dst: VectorRegister
    src: VectorRegister
    mask: MaskRegister
    mode: MaskMergeMode = MaskMergeMode.ZEROING
    pos: HighLowPart = HighLowPart.LOWEST


def _decode_duplicate(call: Call) -> Step:
    shared_dtype(call, tuple(DType))
    count, mode = Field.of(call, "dst").lane_count, getattr(call.op, "mode", None)
    if not isinstance(call.op, FillFromLane):
        return operation(call, lambda value: lanes.splat(value, count), ["scalar"], masked=mode)
    lane = count - 1 if call.op.pos == HighLowPart.HIGHEST else 0
    return operation(
        call, lambda src: src[[lane] * count], ["src"], masked=mode, follow=Follow.MOVES
    )


duplicate = register_instruction(
    "duplicate",
    "Duplicate",
    "Fill with a number, or with the first element of src",
    Fill,
    MaskedFill,
    FillFromLane,
    decode=_decode_duplicate,
)


class MaskPattern(Named):
    ALL = 0
    VL1 = 1
    VL2 = 2
    VL3 = 3
    VL4 = 4
    VL8 = 5
    VL16 = 6
    VL32 = 7
    VL64 = 8
    VL128 = 9
    M3 = 10
    M4 = 11
    H = 12
    Q = 13
    ALLF = 15


def _chosen_by(pattern: MaskPattern, count: int) -> tuple[bool, ...]:
    if pattern.name.startswith("M"):
        return tuple(lane % int(pattern.name[1:]) == 0 for lane in range(count))
    parts = {"ALL": count, "H": count // 2, "Q": count // 4, "ALLF": 0}
    first = parts[pattern.name] if pattern.name in parts else int(pattern.name[2:])
    return tuple(lane < first for lane in range(count))


def _lane_count(call: Call) -> int:
    count: int = WIDTH * (1 + call.op.pair) // call.op.dtype.sizeof()
    return min(count, WIDTH)


@form_class
class CreateMask:
    dst: MaskRegister
    dtype: DType
    pattern: MaskPattern = MaskPattern.ALL
    pair: bool = False


def _decode_create(call: Call) -> Step:
    chosen = _chosen_by(call.op.pattern, _lane_count(call))
    return operation(call, lambda: lanes.constant(chosen, np.uint8) != 0, (), work=FREE)


create_mask = register_instruction(
    "create_mask",
    "CreateMask",
    "Enable a fixed pattern of elements",
    CreateMask,
    decode=_decode_create,
)


@form_class
class UpdateMask:
    dst: MaskRegister
    dtype: DType
    count: int
    pair: bool = False


def _decode_update(call: Call) -> Step:
    dst, left, count = Field.of(call, "dst"), Field.of(call, "count"), _lane_count(call)
    element = unsigned(WIDTH // count)

    @traced
    def update(record: Lanes) -> Lanes:
        given = left.values(record) & 0xFFFFFFFF  # the chip's count is a uint32
        taken = lanes.smaller(given, count)
        on = lanes.constant(range(count), np.int32) < taken.astype(np.int32)
        dst.write(record, on.astype(element))
        return given - taken

    def run(core: Core) -> None:
        core.result[0] = update(address_of(core.operands))

    return Step(run, writes=dst.places)


update_mask = register_instruction(
    "update_mask",
    "UpdateMask",
    "Enable the first `count` elements, and return how many are left for later registers",
    UpdateMask,
    decode=_decode_update,
    returns=int,
)
