"""Vector instructions that fill or rearrange, and compute nothing."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules, ub_scratch
from aicore_emu.isa.common.addressing import (
    Mask,
    Number,
    iterate_count,
    iterate_long_repeats,
    iterate_repeats,
    iterate_unmasked,
    touch_dense,
    touch_strided,
)
from aicore_emu.isa.common.rules import BYTES, FLOAT8, LONGS, WORDS, everywhere, vector_instruction
from aicore_emu.isa.vector.elements import moved_dtypes
from aicore_emu.isa.vector.lanewise import lanewise_loop, scalar_of
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import move_bytes
from aicore_emu.jit.words import value_class
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import (
    BLOCK,
    REPEAT,
    U8,
    U16,
    Count,
    Operand,
    Range,
    Template,
)
from aicore_emu.machine.propagation import Overlap, Propagation, depends
from aicore_emu.machine.queueing import LaneFunction, Queueing, queueable
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant

_FILLS = everywhere(WORDS, (*BYTES, *LONGS, *FLOAT8))
_BROADCASTS = moved_dtypes(*BYTES, *LONGS)
_COPIES = {Family.A2: WORDS, Family.A950: _FILLS[Family.A950]}
U12 = Annotated[int, Range(0, 4095)]


@form_class
class DuplicateCount:
    dst: Operand
    scalar: Number
    count: Count

    def plan(self, core: Core) -> None:
        core.scalar_float, core.scalar_int = self.scalar.real, self.scalar.whole
        if iterate_count(core, self.count, self.dst.dtype):
            touch_dense(core, self.dst, True)


@form_class
class DuplicateRepeats:
    dst: Operand
    scalar: Number
    mask: Mask
    repeat_times: U8
    dst_block_stride: U16 = 1
    dst_repeat_stride: U8 = 8
    is_set_mask: Template[bool] = True

    def plan(self, core: Core) -> None:
        core.scalar_float, core.scalar_int = self.scalar.real, self.scalar.whole
        if iterate_repeats(core, self.mask, self.repeat_times, self.is_set_mask, self.dst.dtype):
            touch_strided(core, self.dst, True, self.dst_block_stride, self.dst_repeat_stride)


def _decode_duplicate(call: Call) -> Variant:
    dtype = rules.shared_dtype(call, _FILLS)
    loop = lanewise_loop(lambda raw: raw, dtype, (), scalar_of(dtype), fuses=True)
    return Variant(loop=loop, cost=Cost.UNARY)


duplicate = vector_instruction(
    "duplicate",
    "Duplicate",
    "Fill with a scalar",
    DuplicateCount,
    DuplicateRepeats,
    decode=_decode_duplicate,
    dtypes=_FILLS,
)


@value_class
class CopyRepeatParams:
    """In 32-byte blocks, start to start: between the blocks of a repeat, then between repeats."""

    dst_stride: U16 = 1
    src_stride: U16 = 1
    dst_repeat_size: U12 = 8
    src_repeat_size: U12 = 8


_COPY_STRIDES = CopyRepeatParams()


@form_class
class CopyRepeats:
    dst: Operand
    src: Operand
    mask: Mask
    repeat_times: U8
    repeat_params: CopyRepeatParams = _COPY_STRIDES
    is_set_mask: Template[bool] = True

    def plan(self, core: Core) -> None:
        strides, iteration = self.repeat_params, core.iteration
        work = iterate_repeats(core, self.mask, self.repeat_times, self.is_set_mask, self.dst.dtype)
        if work and self.repeat_times:
            passes = (
                iteration.repeats * self.repeat_times if core.counter_mode else iteration.repeats
            )
            if core.counter_mode:
                iterate_long_repeats(core, core.mask_low, self.repeat_times)
            touch_strided(core, self.dst, True, strides.dst_stride, strides.dst_repeat_size)
            touch_strided(core, self.src, False, strides.src_stride, strides.src_repeat_size)
            iteration.repeats = passes


@traced
def _fill_repeat(target: Lanes, source: Lanes) -> None:
    block = lanes.load(source, np.uint64, BLOCK // 8)
    lanes.store(target, lanes.concatenate([block] * (REPEAT // BLOCK)))


def _copy_long_repeats(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    spreads = dst.block_stride == BLOCK and src.block_stride == 0
    bulk = dst.length & -REPEAT if spreads else 0
    for row in range(dst.rows):
        target, source = dst.host + row * dst.row_stride, src.host + row * src.row_stride
        for done in range(0, bulk, REPEAT):
            _fill_repeat(target + done, source)
        target += bulk
        for done in range(bulk, dst.length, BLOCK):
            move_bytes(target, source, min(dst.length - done, BLOCK))
            target, source = target + dst.block_stride, source + src.block_stride


def _as_bits(dtype: DType) -> DType:
    """Moves of one width share a loop."""
    return DType[f"uint{dtype.bits}"]


def _decode_copy(call: Call) -> Variant:
    bits = _as_bits(rules.shared_dtype(call, _COPIES, count_only_bits=()))
    by_lanes = lanewise_loop(lambda raw: raw, bits, [bits])

    def loop(core: Core) -> None:
        if core.counter_mode:
            _copy_long_repeats(core)
        else:
            by_lanes(core)

    queueable(loop, Queueing.LANES, LaneFunction(lambda raw: raw, bits, (bits,)))
    return Variant(
        loop=loop, cost=Cost.UNARY, propagation=Propagation.BYTES, overlap=Overlap.IN_PLACE
    )


copy = vector_instruction(
    "copy",
    "Copy",
    "Copy lanes within UB. In counter mode the count is that of each repeat",
    CopyRepeats,
    decode=_decode_copy,
    dtypes=_COPIES,
)


@value_class
class BrcbRepeatParams:
    """In 32-byte blocks, start to start."""

    dst_blk_stride: U16 = 1
    dst_rep_stride: U16 = 8


_BRCB_STRIDES = BrcbRepeatParams()
_BORROWS_UB = 0
"""Which constant of the variant says so."""


@form_class
class FillBlocks:
    dst: Operand
    src: Operand
    repeat_times: U8
    repeat_params: BrcbRepeatParams = _BRCB_STRIDES

    def plan(self, core: Core) -> None:
        strides = self.repeat_params
        if iterate_unmasked(core, self.repeat_times, self.dst.dtype):
            touch_strided(core, self.dst, True, strides.dst_blk_stride, strides.dst_rep_stride)
            length = 8 * self.src.dtype.sizeof()
            core.touch(self.src, False, length).in_rows(self.repeat_times, length)
            if constant(core, _BORROWS_UB):
                ub_scratch.borrow(core)


def _broadcast_loop(size: int) -> Callable[[Core], None]:
    element = np.dtype(f"u{size}")

    @traced
    def step(target: Lanes, block_stride: Lanes, source: Lanes) -> None:
        for block in range(8):
            value = lanes.load(source + block * size, element)
            lanes.store(target + block * block_stride, lanes.splat(value, BLOCK // size))

    def loop(core: Core) -> None:
        dst, source = core.accesses[0], core.accesses[1].host
        target, row_stride, block_stride = dst.host, dst.row_stride, dst.block_stride
        for repeat in range(dst.rows):
            step(target + repeat * row_stride, block_stride, source + repeat * 8 * size)

    return queueable(loop, Queueing.BROADCAST)


def _broadcast_propagation(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    size = src.length >> 3
    for repeat in range(dst.rows):
        for block in range(8):
            target = repeat * dst.row_stride + block * dst.block_stride
            depends(core, dst, target, BLOCK, src, (8 * repeat + block) * size, size)


def _decode_brcb(call: Call) -> Variant:
    dtype = rules.shared_dtype(call, _BROADCASTS)
    return Variant(
        loop=_broadcast_loop(dtype.sizeof()),
        cost=Cost.UNARY,
        constants=(call.family == Family.P310,),
        propagation=_broadcast_propagation,
        overlap=Overlap.NONE,
    )


brcb = vector_instruction(
    "brcb",
    "Brcb",
    "Fill a block with each element, eight to a repeat",
    FillBlocks,
    decode=_decode_brcb,
    dtypes=_BROADCASTS,
)
