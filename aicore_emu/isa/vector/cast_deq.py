"""CastDeq from int16 to bytes. Each block of src gives 16 bytes, which fill half a block of dst."""

from collections.abc import Callable

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import (
    Mask,
    UnaryRepeatParams,
    advance,
    iterate_count,
    iterate_repeats,
    lane_offset,
    touch_strided,
)
from aicore_emu.isa.scalar.modes import DeqSource
from aicore_emu.isa.vector.lanewise import UNARY_STRIDES
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import peek, poke
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_emulated
from aicore_emu.machine.hardware import BLOCK, REPEAT, U8, Count, Memory, Operand, Template
from aicore_emu.machine.propagation import depends
from aicore_emu.machine.state import Core
from aicore_emu.numerics.quantisation_words import OFFSET_AT, SCALE_MASK, SIGNED_AT

_DTYPES = rules.everywhere((DType.int16,))
_HALF = BLOCK // 2
"""The lanes in a block of src, and so the words in a table."""


@form_class
class DeqCount:
    dst: Operand
    src: Operand
    count: Count
    is_vec_deq: Template[bool] = True
    half_block: Template[bool] = True

    def plan(self, core: Core) -> None:
        if iterate_count(core, self.count, self.src.dtype):
            _plan(core, self, UNARY_STRIDES)


@form_class
class DeqRepeats:
    dst: Operand
    src: Operand
    mask: Mask
    repeat_times: U8
    repeat_params: UnaryRepeatParams = UNARY_STRIDES
    is_set_mask: Template[bool] = True
    is_vec_deq: Template[bool] = True
    half_block: Template[bool] = True

    def plan(self, core: Core) -> None:
        if iterate_repeats(core, self.mask, self.repeat_times, self.is_set_mask, self.src.dtype):
            _plan(core, self, self.repeat_params)


def _plan(core: Core, op: DeqCount | DeqRepeats, strides: UnaryRepeatParams) -> None:
    """A row of dst is half a block."""
    iteration, step = core.iteration, strides.dst_blk_stride * BLOCK
    if core.deq_source != (DeqSource.TABLE if op.is_vec_deq else DeqSource.WORD):
        core.fail(NO_TABLE if op.is_vec_deq else NO_WORD)
    count, planes = iteration.last_active, iteration.repeats
    if iteration.active == iteration.lanes and strides.dst_rep_stride * BLOCK == 8 * step:
        count, planes = count + (planes - 1) * iteration.lanes, 1
    if iteration.sparse or (planes > 1 and (count != iteration.active or count % _HALF)):
        core.fail(RAGGED)
    dst = core.touch(op.dst, True, min(count, _HALF)).in_rows((count + _HALF - 1) // _HALF, step)
    dst.last_length = (count - 1) % _HALF + 1
    dst.extent -= dst.length - dst.last_length
    advance(dst.in_planes(planes, strides.dst_rep_stride * BLOCK), _HALF if op.half_block else 0)
    touch_strided(core, op.src, False, strides.src_blk_stride, strides.src_rep_stride)
    if op.is_vec_deq:
        buffer, generation, start = core.deq_table[0], core.deq_table[1], core.deq_table[2]
        table = Operand(buffer, generation, start, start + 8 * REPEAT, DType.uint64, Memory.UB)
        core.touch(table, False, 8 * _HALF)


@traced
def _quantised(value: Lanes, word: Lanes) -> Lanes:
    scale = (word & SCALE_MASK).astype(np.uint32).view(np.float32).astype(np.float64)
    offset = word << 55 - OFFSET_AT >> 55
    exact = value.astype(np.float64) * scale + offset.astype(np.float64)
    least = (-128 * (word >> SIGNED_AT & 1)).astype(np.float64)
    held = lanes.where(exact > least, lanes.where(exact < least + 255, exact, least + 255), least)
    return held.intrinsic("rint").astype(np.int64)


def _each_lane(action: Callable[[Core, int, int, int], None]) -> Callable[[Core], None]:
    """`action` gets the offsets of a lane in dst, in src and in the table."""

    def visit(core: Core) -> None:
        iteration, dst = core.iteration, core.accesses[0]
        for repeat in range(iteration.repeats):
            is_last = repeat == iteration.repeats - 1
            for lane in range(iteration.last_active if is_last else iteration.active):
                target = repeat * dst.plane_stride + lane // _HALF * dst.row_stride + lane % _HALF
                action(core, target, lane_offset(core.accesses[1], repeat, lane), lane % _HALF * 8)

    return visit


def _compute(core: Core, target: int, source: int, entry: int) -> None:
    word = peek(core.accesses[2].host + entry, np.int64) if core.access_count > 2 else core.deq_word
    value = peek(core.accesses[1].host + source, np.int16)
    poke(core.accesses[0].host + target, np.uint8, _quantised(value, word) & 0xFF)


def _propagate(core: Core, target: int, source: int, entry: int) -> None:
    depends(core, core.accesses[0], target, 1, core.accesses[1], source, 2)
    if core.access_count > 2:
        depends(core, core.accesses[0], target, 1, core.accesses[2], entry, 8)


def _decode(call: Call) -> Variant:
    if call.op.src.dtype == DType.int32:
        raise not_emulated(f"{call.name} from int32", "use cast, which does the same")
    rules.shared_dtype(call, _DTYPES, "src")
    rules.require_operand(call, "dst", *rules.BYTES)
    return Variant(loop=_each_lane(_compute), cost=Cost.CAST, propagation=_each_lane(_propagate))


cast_deq = rules.vector_instruction(
    "cast_deq",
    "CastDeq",
    "`src * scale + offset` as bytes, into the second half of each block of dst, or without "
    "`half_block` the first. `set_deq_scale` gives the figures",
    DeqCount,
    DeqRepeats,
    decode=_decode,
    dtypes=_DTYPES,
)

NO_WORD = Check(
    FaultKind.UNSET_REGISTER,
    "without is_vec_deq, the call needs a scale, an offset and a sign",
    "pass all three to set_deq_scale first",
)
NO_TABLE = Check(
    FaultKind.UNSET_REGISTER,
    "with is_vec_deq, the call needs a table of 16 words",
    "pass that tensor to set_deq_scale first",
)
RAGGED = Check(
    FaultKind.NOT_EMULATED,
    not_emulated(
        "this call with gaps in its mask, or with part of a block in each repeat,"
    ).message,
    "use the count form",
)
