"""Reductions within one register. The results come first in dst, and zeros follow."""

import operator

import numpy as np

from aicore_emu.dtypes import DType, Named
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.rules import FLOATS, LONGS, SIGNED, UNSIGNED
from aicore_emu.isa.registers.arithmetic import Unary, ascend_c_name, zeroing
from aicore_emu.isa.registers.operands import (
    Field,
    MaskMergeMode,
    MaskRegister,
    VectorRegister,
    enabled,
    mask_codes,
    unsigned,
    worst,
)
from aicore_emu.isa.registers.steps import operation, register_instruction, shared_dtype
from aicore_emu.isa.vector.repeat_reductions import WIDER_SUMS
from aicore_emu.isa.vector.trees import Adder, finish, pair_up
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, larger, where
from aicore_emu.machine.forms import Call, form_class
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.registers import WIDTH, Step
from aicore_emu.numerics import formats, ranking
from aicore_emu.numerics.ranking import Ranking


class ReduceType(Named):
    SUM = 0
    MAX = 1
    MIN = 2


@form_class
class Reduction:
    dst: VectorRegister
    src: VectorRegister
    mask: MaskRegister
    kind: ReduceType = ReduceType.SUM
    mode: MaskMergeMode = MaskMergeMode.ZEROING


def padded(values: Lanes, count: int) -> Lanes:
    both = lanes.concatenate([values, lanes.constant([0] * values.count, values.dtype)])
    return both[[min(lane, values.count) for lane in range(count)]]


def enabled_codes(codes: Lanes, codes_of_mask: Lanes, mask: Lanes, count: int) -> Lanes:
    """The code of each element, or 0 where it is certain not to take part."""
    own = where(enabled(mask, count), worst(codes, count), 0)
    return larger(own, mask_codes(codes_of_mask, count))


def _extreme_and_index(raw: Lanes, keys: Lanes, order: Ranking, saturate: bool) -> Lanes:
    dtype, top = order.dtype, ranking.best(keys)
    winners = keys == top
    if dtype.is_float:  # the first NaN, whichever has the largest key
        wide = formats.widen(raw, dtype)
        winners = winners | (wide != wide) & (keys != order.last)
    value = finish(order.values(top), dtype, saturate).view(unsigned(dtype.sizeof()))
    return lanes.stack([value, ranking.first_lane(winners).astype(value.dtype)])


def _reduction(
    name: str, summary: str, form: type, dtypes: tuple[DType, ...], group_bytes: int | None
) -> Instruction[None]:
    """Each group gives one result. Without `group_bytes`, a group is two elements."""

    def decode(call: Call) -> Step:
        dtype, kind = shared_dtype(call, dtypes, "src"), getattr(call.op, "kind", ReduceType.SUM)
        target = WIDER_SUMS.get(dtype, dtype) if kind == ReduceType.SUM else dtype
        if target == dtype:
            shared_dtype(call, dtypes)
        rules.require_operand(call, "dst", target)
        zeroing(call)
        count, room = Field.of(call, "src").lane_count, Field.of(call, "dst").lane_count
        results = WIDTH // group_bytes if group_bytes else count // 2
        saturate, order = rules.saturates(call, dtype), Ranking(dtype, kind == ReduceType.MAX)
        indexed = kind != ReduceType.SUM and results == 1

        def reduced(raw: Lanes, on: Lanes) -> Lanes:
            if kind == ReduceType.SUM:
                terms = where(on, raw, 0).astype(formats.raw_type(target))
                add = Adder(dtype, saturate).add if dtype.is_float else operator.add
                return pair_up(terms, add, results)
            keys = where(on, order.keys(raw), order.last)
            if indexed:
                return _extreme_and_index(raw, keys, order, saturate)
            return finish(order.values(pair_up(keys, larger, results)), dtype, saturate)

        def compute(raw: Lanes, mask: Lanes) -> Lanes:
            return padded(reduced(raw, enabled(mask, count)), room)

        def follow(codes: list[Lanes], values: list[Lanes]) -> Lanes:
            found = worst(enabled_codes(codes[0], codes[1], values[1], count), results)
            return padded(found[[0, 0]] if indexed else found, room).view(np.uint8)

        return operation(call, compute, ("src", "mask"), follow=follow)

    return register_instruction(
        name, ascend_c_name(name), summary, form, decode=decode, dtypes=dtypes
    )


reduce = _reduction(
    "reduce",
    "The sum, or the extreme and then the bits of its index. 16-bit integers sum to 32 bits",
    Reduction,
    (*FLOATS, *SIGNED, *UNSIGNED, *LONGS),
    WIDTH,
)
reduce_data_block = _reduction(
    "reduce_data_block",
    "The sum or the extreme of each 32 B",
    Reduction,
    (*FLOATS, *SIGNED, *UNSIGNED),
    BLOCK,
)
pair_reduce_elem = _reduction(
    "pair_reduce_elem", "The sum of each two neighbours", Unary, FLOATS, None
)
