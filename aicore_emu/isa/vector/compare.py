"""Comparisons, which write one bit for each lane."""

import operator
from collections.abc import Callable, Sequence

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, Named
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import (
    BinaryRepeatParams,
    Mask,
    Number,
    UnaryRepeatParams,
    is_on,
    iterate_count,
    iterate_repeats,
    iterate_unmasked,
    lane_offset,
    touch_bits,
    touch_dense,
    touch_strided,
)
from aicore_emu.isa.common.rules import BYTES, FLOATS, LONGS, WORDS
from aicore_emu.isa.vector import repeats, trees
from aicore_emu.isa.vector.lanewise import BINARY_STRIDES, UNARY_STRIDES
from aicore_emu.isa.vector.repeats import Cursor
from aicore_emu.isa.vector.trees import Enabled
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_on_chip
from aicore_emu.machine.hardware import (
    BLOCK,
    REPEAT,
    U8,
    Count,
    Operand,
    Template,
)
from aicore_emu.machine.propagation import Overlap, clears_compare_mask, depends, fills_compare_mask
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant
from aicore_emu.numerics import formats

_DTYPES = {
    Family.A2: (*FLOATS, DType.int32),
    Family.P310: FLOATS,
    Family.A950: (*WORDS, *BYTES, *LONGS),
}
_HONOURS_MASK = 0


class CMPMODE(Named):
    LT = 0
    GT = 1
    EQ = 2
    LE = 3
    GE = 4
    NE = 5


Test = Callable[[Lanes, Lanes], Lanes]
TESTS: dict[CMPMODE, Test] = {
    CMPMODE.LT: operator.lt,
    CMPMODE.GT: operator.gt,
    CMPMODE.EQ: operator.eq,
    CMPMODE.LE: operator.le,
    CMPMODE.GE: operator.ge,
    CMPMODE.NE: lambda first, second: ~(first == second),
}


def _differ_in_order(first: Lanes, second: Lanes) -> Lanes:
    """NE before the 950, which is 0 for NaN."""
    return (first < second) | (first > second)


def _begin_count(core: Core, dst: Operand, count: int, dtype: DType) -> bool:
    per_repeat = REPEAT // dtype.sizeof()
    if constant(core, _HONOURS_MASK):  # the bits past the count are 0, to the end of the repeat
        work = iterate_count(core, count, dtype)
    else:
        if count % per_repeat:
            core.fail(PART_OF_A_REPEAT, count, per_repeat, count % per_repeat)
        work = iterate_unmasked(core, count // per_repeat, dtype)
    if work:
        touch_bits(core, dst, True, per_repeat)
    return work


def _is_short(src: Operand, times: int, block_stride: int, repeat_stride: int) -> bool:
    """Whether whole repeats would run past its end."""
    blocks = (times - 1) * repeat_stride + (REPEAT // BLOCK - 1) * block_stride + 1
    return src.start + 8 * BLOCK * blocks > src.stop


def _either_is_short(src0: Operand, src1: Operand, times: int, strides: BinaryRepeatParams) -> bool:
    return _is_short(src0, times, strides.src0_blk_stride, strides.src0_rep_stride) or _is_short(
        src1, times, strides.src1_blk_stride, strides.src1_rep_stride
    )


def _iterate(
    core: Core, mask: Mask, times: int, is_set_mask: bool, dtype: DType, is_short: bool
) -> bool:
    before = core.mask_low, core.mask_high, core.mask_site
    work = iterate_repeats(core, mask, times, is_set_mask, dtype)
    if constant(core, _HONOURS_MASK):
        return work
    # The mask is held to its range, and no more.
    core.mask_low, core.mask_high, core.mask_site = before
    # Shipped kernels size a source by the mask, and never use the bits of the other lanes.
    if is_short and work and not core.counter_mode and core.iteration.full_repeats == 0:
        core.report(PAST_THE_MASK)
        return work
    return iterate_unmasked(core, times, dtype)


@form_class
class CompareCount:
    dst: Operand
    src0: Operand
    src1: Operand
    cmp_mode: CMPMODE
    count: Count

    def plan(self, core: Core) -> None:
        if _begin_count(core, self.dst, self.count, self.src0.dtype):
            touch_dense(core, self.src0, False)
            touch_dense(core, self.src1, False)


@form_class
class CompareRepeats:
    dst: Operand
    src0: Operand
    src1: Operand
    cmp_mode: CMPMODE
    mask: Mask
    repeat_times: U8
    repeat_params: BinaryRepeatParams = BINARY_STRIDES
    is_set_mask: Template[bool] = True

    def plan(self, core: Core) -> None:
        strides, times = self.repeat_params, self.repeat_times
        is_short = _either_is_short(self.src0, self.src1, times, strides)
        if _iterate(core, self.mask, times, self.is_set_mask, self.src0.dtype, is_short):
            touch_bits(core, self.dst, True, core.iteration.lanes)
            touch_strided(core, self.src0, False, strides.src0_blk_stride, strides.src0_rep_stride)
            touch_strided(core, self.src1, False, strides.src1_blk_stride, strides.src1_rep_stride)


@form_class
class CompareIntoMask:
    """One repeat, whose bits go to the compare mask."""

    src0: Operand
    src1: Operand
    cmp_mode: CMPMODE
    mask: Mask
    repeat_params: BinaryRepeatParams = BINARY_STRIDES
    is_set_mask: Template[bool] = True

    def plan(self, core: Core) -> None:
        strides = self.repeat_params
        is_short = _either_is_short(self.src0, self.src1, 1, strides)
        if _iterate(core, self.mask, 1, self.is_set_mask, self.src0.dtype, is_short):
            if core.iteration.repeats > 1:
                core.fail(PAST_THE_COMPARE_MASK, core.mask_low, core.iteration.lanes)
            core.compare_mask_set = True
            touch_strided(core, self.src0, False, strides.src0_blk_stride, strides.src0_rep_stride)
            touch_strided(core, self.src1, False, strides.src1_blk_stride, strides.src1_rep_stride)


@form_class
class CompareScalarCount:
    dst: Operand
    src0: Operand
    src1_scalar: Number
    cmp_mode: CMPMODE
    count: Count

    def plan(self, core: Core) -> None:
        core.scalar_float, core.scalar_int = self.src1_scalar.real, self.src1_scalar.whole
        if _begin_count(core, self.dst, self.count, self.src0.dtype):
            touch_dense(core, self.src0, False)


@form_class
class CompareScalarRepeats:
    dst: Operand
    src0: Operand
    src1_scalar: Number
    cmp_mode: CMPMODE
    mask: Mask
    repeat_times: U8
    repeat_params: UnaryRepeatParams = UNARY_STRIDES
    is_set_mask: Template[bool] = True

    def plan(self, core: Core) -> None:
        core.scalar_float, core.scalar_int = self.src1_scalar.real, self.src1_scalar.whole
        strides, times = self.repeat_params, self.repeat_times
        is_short = _is_short(self.src0, times, strides.src_blk_stride, strides.src_rep_stride)
        if _iterate(core, self.mask, times, self.is_set_mask, self.src0.dtype, is_short):
            touch_bits(core, self.dst, True, core.iteration.lanes)
            touch_strided(core, self.src0, False, strides.src_blk_stride, strides.src_rep_stride)


def _bits(
    at: Sequence[Cursor], repeat: Lanes, on: Enabled, dtype: DType, test: Test, *scalar: Lanes
) -> Lanes:
    """The bytes that one repeat gives."""
    raws = [trees.load(cursor, repeat, on, dtype, lambda raw: raw, 0) for cursor in at]
    first, second = (formats.widen(raw, dtype) for raw in (*raws, *scalar)[:2])
    bits = test(first, second)
    return (bits & trees.lanes_on(on, bits.count)).view(np.uint8)


def _loop_into_mask(dtype: DType, test: Test) -> Callable[[Core], None]:
    @traced
    def step(accesses: Lanes, repeat: Lanes, on: Enabled, target: Lanes) -> None:
        lanes.store(target, _bits(repeats.cursors(accesses, 2), repeat, on, dtype, test))

    def loop(core: Core) -> None:
        core.compare_mask[1] = 0
        on = trees.enabled(core.iteration, 0)
        step(address_of(core.accesses), 0, on, address_of(core.compare_mask))

    return loop


def _propagation_into_mask(core: Core) -> None:
    clears_compare_mask(core)
    for index in range(core.access_count):
        source = core.accesses[index]
        for lane in range(core.iteration.active):
            if is_on(core.iteration, 0, lane):
                offset = lane_offset(source, 0, lane)
                fills_compare_mask(core, lane, source, offset, source.element_size)


def _loop(dtype: DType, test: Test, sources: int) -> Callable[[Core], None]:
    @traced
    def step(accesses: Lanes, repeat: Lanes, on: Enabled, real: Lanes, whole: Lanes) -> None:
        at: tuple[Cursor, ...] = repeats.cursors(accesses, 1 + sources)
        bits = _bits(at[1:], repeat, on, dtype, test, formats.encode(real, whole, dtype))
        lanes.store(at[0][0] + repeat * at[0][1], bits)

    def loop(core: Core) -> None:
        for repeat in range(core.iteration.repeats):
            on = trees.enabled(core.iteration, repeat)
            step(address_of(core.accesses), repeat, on, core.scalar_float, core.scalar_int)

    return loop


def _propagation(core: Core) -> None:
    dst = core.accesses[0]
    for index in range(1, core.access_count):
        source = core.accesses[index]
        size = source.element_size
        for repeat in range(dst.rows):
            for lane in range(core.iteration.active):
                if is_on(core.iteration, repeat, lane):
                    byte, offset = (
                        repeat * dst.length + (lane >> 3),
                        lane_offset(source, repeat, lane),
                    )
                    depends(core, dst, byte, 1, source, offset, size, target_bits=1 << (lane & 7))


def _decode(call: Call) -> Variant:
    dtype, mode = rules.shared_dtype(call, _DTYPES, "src0", "src1"), call.op.cmp_mode
    into_mask = isinstance(call.op, CompareIntoMask)
    if into_mask:
        rules.require_dtype(call, dtype, rules.everywhere(FLOATS))
    else:
        # Only bytes are documented, but shipped kernels give the wider words that `select` takes.
        rules.require_operand(
            call, "dst", DType.uint8, DType.int8, DType.uint16, DType.uint32, DType.uint64
        )
    on_950 = call.family == Family.A950
    if not (on_950 or dtype.is_float or mode == CMPMODE.EQ):
        raise not_on_chip(call, f"compare {dtype} by {mode}; only by EQ", "cast to float32 first")
    test = _differ_in_order if mode == CMPMODE.NE and not on_950 else TESTS[mode]
    return Variant(
        loop=_loop_into_mask(dtype, test)
        if into_mask
        else _loop(dtype, test, len(rules.operands(call)) - 1),
        cost=Cost.BINARY,
        constants=(on_950,),
        propagation=_propagation_into_mask if into_mask else _propagation,
        overlap=Overlap.IN_PLACE,
    )


compare = rules.vector_instruction(
    "compare",
    "Compare",
    "One bit of dst for each pair of elements; 0 where either is NaN, but for the 950's NE. "
    "With no dst, one repeat goes to the compare mask",
    CompareCount,
    CompareRepeats,
    CompareIntoMask,
    decode=_decode,
    dtypes=_DTYPES,
)
compare_scalar = rules.vector_instruction(
    "compare_scalar",
    "CompareScalar",
    "`compare` with a scalar",
    CompareScalarCount,
    CompareScalarRepeats,
    decode=_decode,
    dtypes=_DTYPES,
)
PART_OF_A_REPEAT = Check(
    FaultKind.FIELD_RANGE,
    "count is {a}, and the chip compares only whole repeats of {b}, so it would drop the last {c}",
    "round the count up to a multiple of {b}",
)
PAST_THE_MASK = Check(
    FaultKind.LOCAL_OVERRUN,
    "this chip reads whole repeats whatever the mask, and so runs past the end of a source; "
    "the bits of the lanes outside the mask may be anything there, and are 0 here",
    "give each source whole repeats of 256 B",
    severity=Severity.WARNING,
)
PAST_THE_COMPARE_MASK = Check(
    FaultKind.FIELD_RANGE,
    "in counter mode the mask counts {a} elements, and the compare mask takes one repeat of {b}",
    "call set_mask_norm first, or compare into a tensor",
)
