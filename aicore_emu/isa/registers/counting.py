"""Instructions that count: indices, running totals and histograms."""

import operator

import numpy as np

from aicore_emu.dtypes import DType, Named
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.common.rules import BYTES, FLOATS, SIGNED, UNSIGNED
from aicore_emu.isa.registers.operands import (
    Field,
    MaskRegister,
    VectorRegister,
    enabled,
    mask_codes,
    worst,
)
from aicore_emu.isa.registers.reductions import enabled_codes
from aicore_emu.isa.registers.steps import Compute, operation, register_instruction, shared_dtype
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, larger
from aicore_emu.machine.forms import Call, form_class
from aicore_emu.machine.registers import WIDTH, Step, Work
from aicore_emu.numerics import formats

_INDICES = (*FLOATS, DType.int8, *SIGNED, DType.int64)
_COUNTS = (*BYTES, *SIGNED, *UNSIGNED)


class IndexOrder(Named):
    INCREASE_ORDER = 0
    DECREASE_ORDER = 1


@form_class
class Arange:
    dst: VectorRegister
    scalar: Number
    order: IndexOrder = IndexOrder.INCREASE_ORDER


def _decode_arange(call: Call) -> Step:
    dtype, count = shared_dtype(call, _INDICES), Field.of(call, "dst").lane_count
    step = -1 if call.op.order == IndexOrder.DECREASE_ORDER else 1
    saturate = rules.saturates(call, dtype)

    def compute(least: Lanes) -> Lanes:
        wide = formats.widen(least, dtype)
        steps = lanes.constant(np.arange(count)[::step].astype(wide.dtype), wide.dtype)
        return formats.narrow(steps + wide, dtype, saturate=saturate)

    return operation(call, compute, ["scalar"], work=Work(plain=1 if dtype.is_float else 2))


arange = register_instruction(
    "arange",
    "Arange",
    "Count up from the scalar, or down to it",
    Arange,
    decode=_decode_arange,
    dtypes=_INDICES,
)


def _delayed(values: Lanes, by: int) -> Lanes:
    zeros = lanes.constant([0] * values.count, values.dtype)
    return lanes.concatenate([zeros, values])[values.count - by : 2 * values.count - by]


def _running(values: Lanes, combine: Compute) -> Lanes:
    """Each lane, combined with all before it."""
    for power in range(values.count.bit_length() - 1):
        values = combine(values, _delayed(values, 1 << power))
    return values


@form_class
class Unsqueeze:
    dst: VectorRegister
    mask: MaskRegister


def _decode_unsqueeze(call: Call) -> Step:
    dtype, count = shared_dtype(call, _COUNTS), Field.of(call, "dst").lane_count

    def compute(mask: Lanes) -> Lanes:
        ones = enabled(mask, count).astype(np.uint8)
        return _running(_delayed(ones, 1), operator.add).astype(dtype.storage)

    def follow(codes: list[Lanes], _: list[Lanes]) -> Lanes:
        return _running(_delayed(mask_codes(codes[0], count), 1), larger)

    return operation(call, compute, ["mask"], follow=follow, work=Work(plain=4))


unsqueeze = register_instruction(
    "unsqueeze",
    "Unsqueeze",
    "For each element, how many before it the mask enables",
    Unsqueeze,
    decode=_decode_unsqueeze,
    dtypes=_COUNTS,
)


class HistogramsBinType(Named):
    BIN0 = 0
    """The values 0 to 127."""
    BIN1 = 1


class HistogramsType(Named):
    FREQUENCY = 0
    ACCUMULATE = 1
    """A bin also counts all smaller values."""


@form_class
class Histogram:
    dst: VectorRegister
    src: VectorRegister
    mask: MaskRegister
    bins: HistogramsBinType = HistogramsBinType.BIN0
    kind: HistogramsType = HistogramsType.FREQUENCY


def _follow_histogram(codes: list[Lanes], values: list[Lanes]) -> Lanes:
    spoilt = worst(enabled_codes(codes[1], codes[2], values[2], WIDTH), 1)[0]
    return larger(worst(codes[0], codes[0].count), spoilt)


def _decode_histograms(call: Call) -> Step:
    rules.require_operand(call, "src", DType.uint8)
    rules.require_operand(call, "dst", DType.uint16)
    start, accumulates = 128 * call.op.bins, call.op.kind == HistogramsType.ACCUMULATE

    def compute(dst: Lanes, src: Lanes, mask: Lanes) -> Lanes:
        table, ones = lanes.spill(lanes.constant([0] * 256, np.uint16)), mask & 1
        for lane in range(WIDTH):
            entry = table + 2 * src[lane].astype(np.int64)
            lanes.store(entry, lanes.load(entry, np.uint16) + ones[lane].astype(np.uint16))
        counts = lanes.load(table, np.uint16, 256)
        return dst + (_running(counts, operator.add) if accumulates else counts)[start:][:128]

    reads = ("dst", "src", "mask")
    return operation(call, compute, reads, follow=_follow_histogram, work=Work(plain=8))


histograms = register_instruction(
    "histograms",
    "Histograms",
    "Add to 128 uint16 bins how often each uint8 occurs",
    Histogram,
    decode=_decode_histograms,
)
