"""Reductions of all the lanes of each repeat."""

from collections.abc import Callable

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, Named
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Mask, iterate_repeats, touch_strided
from aicore_emu.isa.common.rules import FLOATS, SIGNED, UNSIGNED, everywhere, vector_instruction
from aicore_emu.isa.vector import repeats, trees
from aicore_emu.isa.vector.repeats import Cursor
from aicore_emu.isa.vector.trees import Adder, Enabled
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_on_chip
from aicore_emu.machine.hardware import (
    U8,
    U16,
    Operand,
    Template,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.machine.queueing import Queueing, queueable
from aicore_emu.machine.state import Core, Extreme
from aicore_emu.machine.variants import constant
from aicore_emu.numerics import formats
from aicore_emu.numerics.ranking import Ranking, best, first_lane

_DTYPES = everywhere(FLOATS, (*SIGNED, *UNSIGNED))
WIDER_SUMS = {DType.int16: DType.int32, DType.uint16: DType.uint32}
_OUTPUT_BYTES = 0
"""Which constant of the variant holds the size of one repeat's output."""


class ReduceOrder(Named):
    ORDER_VALUE_INDEX = 0
    ORDER_INDEX_VALUE = 1
    ORDER_ONLY_VALUE = 2
    ORDER_ONLY_INDEX = 3


@form_class
class WholeSum:
    dst: Operand
    src: Operand
    mask: Mask
    repeat_times: U8
    dst_rep_stride: U16 = 1
    src_blk_stride: U16 = 1
    src_rep_stride: U16 = 8
    is_set_mask: Template[bool] = True

    def plan(self, core: Core) -> None:
        _plan_whole(core, self)


@form_class
class WholeExtreme:
    dst: Operand
    src: Operand
    mask: Mask
    repeat_times: U8
    dst_rep_stride: U16 = 1
    src_blk_stride: U16 = 1
    src_rep_stride: U16 = 8
    order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX
    is_set_mask: Template[bool] = True

    def plan(self, core: Core) -> None:
        _plan_whole(core, self)
        core.extreme_set |= core.access_count > 0
        # The loop may run later, on a core that has only the scalar operand of this one.
        core.scalar_int = address_of(core.extreme)


def _plan_whole(core: Core, op: WholeSum | WholeExtreme) -> None:
    if iterate_repeats(core, op.mask, op.repeat_times, op.is_set_mask, op.src.dtype):
        size = constant(core, _OUTPUT_BYTES)
        core.touch(op.dst, True, size, size).in_rows(
            core.iteration.repeats, op.dst_rep_stride * size
        )
        touch_strided(core, op.src, False, op.src_blk_stride, op.src_rep_stride)


def _whole_loop(reduce: Callable[[Cursor, Lanes, Enabled], Lanes]) -> Callable[[Core], None]:
    """`reduce` gives the output of one repeat of the source."""

    @traced
    def begin(accesses: Lanes) -> tuple[Cursor, ...]:
        return repeats.cursors(accesses, 2)

    @traced
    def step(at: tuple[Cursor, Cursor], repeat: Lanes, on: Enabled) -> None:
        lanes.store(at[0][0] + repeat * at[0][1], reduce(at[1], repeat, on))

    def loop(core: Core) -> None:
        iteration, at = core.iteration, begin(address_of(core.accesses))
        for repeat in range(iteration.full_repeats):
            step(at, repeat, (0, -1, -1))
        for repeat in range(iteration.full_repeats, iteration.repeats):
            step(at, repeat, trees.enabled(iteration, repeat))

    return queueable(loop, Queueing.OPAQUE)


def _extreme_loop(
    ranking: Ranking, output: Callable[[Lanes, Callable[[], Lanes]], Lanes]
) -> Callable[[Core], None]:
    """`output` gets the key of a repeat's winner, and a function that finds its lane."""
    dtype = ranking.dtype

    @traced
    def begin(accesses: Lanes) -> tuple[Cursor, ...]:
        return repeats.cursors(accesses, 2)

    @traced
    def step(at: tuple[Cursor, Cursor], repeat: Lanes, on: Enabled, leader: Lanes) -> Lanes:
        """`leader` is the winner so far: its key in the upper half, and its index in the lower."""
        keys = trees.load(at[1], repeat, on, dtype, ranking.keys, ranking.last)
        winner = best(keys)

        def lane() -> Lanes:
            return first_lane((keys == winner) & trees.lanes_on(on, keys.count))

        lanes.store(at[0][0] + repeat * at[0][1], output(winner, lane))
        key = winner.astype(np.int64) << 32
        return lanes.branch(
            (key > leader) | (repeat == 0),
            lambda: key | repeat * keys.count + lane(),
            lambda: leader,
        )

    @traced
    def value_of(leader: Lanes) -> Lanes:
        raw = ranking.values((leader >> 32).astype(f"i{dtype.sizeof()}"))
        return formats.widen(raw, dtype).astype(np.float64)

    def loop(core: Core) -> None:
        iteration, at, leader = core.iteration, begin(address_of(core.accesses)), 0
        for repeat in range(iteration.full_repeats):
            leader = step(at, repeat, (0, -1, -1), leader)
        for repeat in range(iteration.full_repeats, iteration.repeats):
            leader = step(at, repeat, trees.enabled(iteration, repeat), leader)
        register = Extreme.at(core.scalar_int)
        register.value, register.index = value_of(leader), leader & 0xFFFFFFFF

    return queueable(loop, Queueing.OPAQUE)


def _variant(loop: Callable[[Core], None], size: int) -> Variant:
    return Variant(
        loop=loop,
        cost=Cost.WHOLE_REDUCE,
        constants=(size,),
        propagation=Propagation.ROWS,
        overlap=Overlap.IN_PLACE,
    )


def _decode_whole_sum(call: Call) -> Variant:
    dtype = rules.shared_dtype(call, _DTYPES, "src")
    total = WIDER_SUMS.get(dtype, dtype)
    if total == dtype:
        rules.common_dtype(call)
    elif call.op.dst.dtype != total:
        what = f"sum {dtype} into {call.op.dst.dtype} with {call.name}"
        raise not_on_chip(call, what, f"give it a dst of {total}")
    adder = Adder(total, rules.saturates(call, total))

    def reduce(src: Cursor, repeat: Lanes, on: Enabled) -> Lanes:
        raw = trees.load(src, repeat, on, dtype, lambda raw: raw, 0)
        return adder.tree(raw if total == dtype else raw.astype(total.storage))

    return _variant(_whole_loop(reduce), total.sizeof())


def _whole_extreme(name: str, ascend_c: str, largest: bool) -> Instruction[None]:
    def decode(call: Call) -> Variant:
        dtype, order = rules.shared_dtype(call, _DTYPES), call.op.order
        ranking, saturate = Ranking(dtype, largest), rules.saturates(call, dtype)
        alone = {ReduceOrder.ORDER_ONLY_VALUE: dtype.sizeof(), ReduceOrder.ORDER_ONLY_INDEX: 4}
        if call.family == Family.P310 and order in alone:
            raise not_on_chip(call, f"run {name} with {order}; it writes only pairs")

        def output(winner: Lanes, lane: Callable[[], Lanes]) -> Lanes:
            value = trees.finish(ranking.values(winner), dtype, saturate)
            if order == ReduceOrder.ORDER_ONLY_VALUE:
                return value
            if order == ReduceOrder.ORDER_ONLY_INDEX:
                return lane().astype(np.uint32)
            pair = [value.view(winner.dtype), lane().astype(winner.dtype)]
            return lanes.stack(pair if order == ReduceOrder.ORDER_VALUE_INDEX else pair[::-1])

        size = alone.get(order, 2 * dtype.sizeof())
        return _variant(_extreme_loop(ranking, output), size)

    summary = f"The {'largest' if largest else 'smallest'} lane of each repeat, and its index"
    return vector_instruction(name, ascend_c, summary, WholeExtreme, decode=decode, dtypes=_DTYPES)


whole_reduce_max = _whole_extreme("whole_reduce_max", "WholeReduceMax", True)
whole_reduce_min = _whole_extreme("whole_reduce_min", "WholeReduceMin", False)
whole_reduce_sum = vector_instruction(
    "whole_reduce_sum",
    "WholeReduceSum",
    "The sum of each repeat. That of 16-bit integers has 32 bits",
    WholeSum,
    decode=_decode_whole_sum,
    dtypes=_DTYPES,
)
