"""ReduceSum, ReduceMax and ReduceMin: library routines on a chip, one instruction each here."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import (
    Mask,
    is_on,
    iterate_count,
    iterate_repeats,
    touch_dense,
    touch_strided,
)
from aicore_emu.isa.common.rules import (
    FLOATS,
    LONGS,
    SIGNED,
    UNSIGNED,
    everywhere,
    vector_instruction,
)
from aicore_emu.isa.sync import flags
from aicore_emu.isa.vector import repeats, trees
from aicore_emu.isa.vector.extreme_register import NO_INDEX
from aicore_emu.isa.vector.repeats import Cursor
from aicore_emu.isa.vector.trees import Adder, Enabled
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, larger, traced
from aicore_emu.jit.primitives import fill_bytes
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import (
    BLOCK,
    REPEAT,
    U16,
    Count,
    HardEvent,
    Operand,
    PipeID,
    flag_bit,
    flag_of,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.machine.state import POISON, Core, SyncKind
from aicore_emu.machine.variants import constant
from aicore_emu.numerics import formats
from aicore_emu.numerics.ranking import Ranking, best, first_lane

_DTYPES = everywhere(FLOATS, (*SIGNED, *UNSIGNED, *LONGS))
_SUMS = everywhere(FLOATS, LONGS)
_PARTIALS, _ENDING = range(2)
"""The variant's constants: the elements of tmp for each repeat, and the `Ending`."""
_LANEWISE_REPEATS = 4
"""Up to here the 950 adds repeats lane by lane."""


class Order(IntEnum):
    """How the sums of the repeats are added up."""

    LEFT_TO_RIGHT = 0
    TREES = 1
    TREES_THEN_TAIL = 2
    LANEWISE_IF_SHORT = 3


class Ending(IntEnum):
    """How the result gets to dst."""

    VECTOR_STORE = 0
    SCALAR_STORE = 1
    BODY_THEN_TAIL = 2
    """PIPE_S reads the sum of the whole repeats from dst. Any partial one is summed after that."""


def _tmp_bytes(partials: int, count: int, size: int, with_index: bool) -> int:
    """To trace an index back, the partial results of every round are kept."""
    total = count * partials * size + BLOCK - 1 & -BLOCK
    while with_index and count > 1:
        count = (count * partials * size + REPEAT - 1) // REPEAT
        total += count * partials * size + BLOCK - 1 & -BLOCK
    return total


def _plan_result(core: Core, dst: Operand, tmp: Operand, with_index: bool) -> None:
    """Follows the access to src. That to dst comes last."""
    size = dst.dtype.sizeof()
    result = 2 * size if with_index else size
    if with_index and size == 2 and core.accesses[0].extent > size << 16:
        core.fail(INDEX_TOO_LARGE, core.accesses[0].extent // size)
    needed = _tmp_bytes(constant(core, _PARTIALS), core.iteration.repeats, size, with_index)
    if needed:
        _check_partials(core, tmp, constant(core, _PARTIALS) * size)
        if needed > (tmp.stop - tmp.start) >> 3:
            held = max(tmp.stop - tmp.start, 0) >> 3
            core.fail(SMALL_TMP, needed // size, held // size, buffer=tmp.buffer)
        # All of it is undefined afterwards, but for dst where that lies inside.
        at = (dst.start - tmp.start) >> 3
        before, after = (at, needed - at - result) if 0 <= at < needed else (needed, 0)
        core.touch(tmp, True, needed).with_undefined_ends(before, max(after, 0))
    _plan_store(core, dst, result)


def _check_partials(core: Core, tmp: Operand, size: int) -> None:
    """Each repeat leaves `size` bytes in tmp, which may be src while no later repeat reads them."""
    src, start = core.accesses[0], tmp.start >> 3
    if src.address < start + core.iteration.repeats * size and start < src.address + src.extent:
        for repeat in range(1, core.iteration.repeats):
            if _is_read_by(core, repeat, start, start + repeat * size):
                core.fail(TMP_OVER_SRC, repeat, buffer=tmp.buffer)


def _is_read_by(core: Core, repeat: int, start: int, stop: int) -> bool:
    """Whether an enabled lane of this repeat of src lies in these bytes of UB."""
    src = core.accesses[0]
    row, size = src.address + repeat * src.row_stride, src.element_size
    for lane in range(
        max((start - row) // size, 0), min((stop - row) // size, core.iteration.active)
    ):
        if is_on(core.iteration, repeat, lane):
            return True
    return False


def _pass_flag(core: Core, event: int) -> None:
    """A set and its wait inside the call, on the lowest id that is not reserved."""
    flag = flag_of(event, flags.free_id(core, event))
    if core.raised[event] & flag_bit(flag):
        core.fail(FLAG_IN_USE, flag, other_site=core.flag_sites[flag])
    core.sync(SyncKind.ORDER, event)


def _plan_store(core: Core, dst: Operand, size: int) -> None:
    ending, iteration = constant(core, _ENDING), core.iteration
    has_tail = ending == Ending.BODY_THEN_TAIL and 0 < iteration.full_repeats < iteration.repeats
    if has_tail and _is_read_by(
        core, iteration.full_repeats, dst.start >> 3, (dst.start >> 3) + size
    ):
        core.fail(DST_OVER_TAIL, buffer=dst.buffer)
    if ending == Ending.SCALAR_STORE or has_tail:
        _pass_flag(core, HardEvent.V_S)
    if has_tail:
        _pass_flag(core, HardEvent.S_V)
    store = core.touch(dst, True, size, size)
    if ending == Ending.SCALAR_STORE:
        store.pipe = PipeID.PIPE_S
        _pass_flag(core, HardEvent.S_V)
        _pass_flag(core, HardEvent.S_MTE3)
    elif ending == Ending.BODY_THEN_TAIL and not has_tail:
        _pass_flag(core, HardEvent.V_S)


@form_class
class SumCount:
    dst: Operand
    src: Operand
    shared_tmp_buffer: Operand
    count: Count

    def plan(self, core: Core) -> None:
        _plan_count(core, self, False)
        core.accumulator_set |= self.count > 0


@form_class
class SumRepeats:
    dst: Operand
    src: Operand
    shared_tmp_buffer: Operand
    mask: Mask
    repeat_times: Count
    src_rep_stride: U16

    def plan(self, core: Core) -> None:
        _plan_repeats(core, self, False)


@form_class
class ExtremeCount(SumCount):
    cal_index: bool = False

    def plan(self, core: Core) -> None:
        _plan_count(core, self, self.cal_index)
        core.extreme_set |= core.access_count > 0


@form_class
class ExtremeRepeats(SumRepeats):
    cal_index: bool = False

    def plan(self, core: Core) -> None:
        _plan_repeats(core, self, self.cal_index)
        core.extreme_set |= core.access_count > 0


def _plan_count(core: Core, op: SumCount, with_index: bool) -> None:
    if iterate_count(core, op.count, op.src.dtype):
        touch_dense(core, op.src, False)
        _plan_result(core, op.dst, op.shared_tmp_buffer, with_index)


def _plan_repeats(core: Core, op: SumRepeats, with_index: bool) -> None:
    if iterate_repeats(core, op.mask, op.repeat_times, True, op.src.dtype):
        touch_strided(core, op.src, False, 1, op.src_rep_stride)
        _plan_result(core, op.dst, op.shared_tmp_buffer, with_index)


@traced
def _source(accesses: Lanes) -> Cursor:
    return repeats.cursors(accesses, 1)[0]


def _clobber_tmp(core: Core) -> int:
    """What a chip leaves in tmp is not defined, so nothing may come to rely on it. Gives dst."""
    if core.access_count == 3:
        fill_bytes(core.accesses[1].host, POISON, core.accesses[1].length)
    return core.accesses[core.access_count - 1].host


def _sum_loop(adder: Adder, order: Order, keeps_sum: bool) -> Callable[[Core], None]:
    dtype, size, count = adder.dtype, adder.dtype.sizeof(), repeats.lanes_of(adder.dtype)
    load, add, tree = traced(adder.load), traced(adder.add), traced(adder.tree)
    store = traced(lanes.store)
    in_a_row, tail_apart = order == Order.LEFT_TO_RIGHT, order == Order.TREES_THEN_TAIL
    lanewise = order == Order.LANEWISE_IF_SHORT

    @traced
    def as_real(raw: Lanes) -> Lanes:
        return formats.widen(raw, dtype)[0].astype(np.float64)

    def sum_of(core: Core, repeat: int) -> Lanes:
        src = _source(address_of(core.accesses))
        return tree(load(src, repeat, trees.enabled(core.iteration, repeat)))

    def by_trees(core: Core, sums: int) -> Lanes:
        tmp = core.accesses[1].host
        total = sum_of(core, 0)
        for repeat in range(sums):
            store(tmp + repeat * size, sum_of(core, repeat) if repeat else total)
        while sums > 1:
            for group in range((sums + count - 1) // count):
                on = min(sums - group * count, count), -1, -1
                total = tree(load((tmp, REPEAT, BLOCK), group, on))
                store(tmp + group * size, total)
            sums = (sums + count - 1) // count
        return total

    def total_of(core: Core) -> Lanes:
        iteration = core.iteration
        if in_a_row:
            total = sum_of(core, 0)
            for repeat in range(1, iteration.repeats):
                total = add(total, sum_of(core, repeat))
            return total
        if lanewise:  # noqa: SIM102 (decided at compile time)
            if iteration.repeats <= _LANEWISE_REPEATS:
                src = _source(address_of(core.accesses))
                sums = load(src, 0, trees.enabled(iteration, 0))
                for repeat in range(1, iteration.repeats):
                    sums = add(sums, load(src, repeat, trees.enabled(iteration, repeat)))
                return tree(sums)
        if tail_apart:  # noqa: SIM102
            if 0 < iteration.full_repeats < iteration.repeats:
                tail = sum_of(core, iteration.full_repeats)
                return add(by_trees(core, iteration.full_repeats), tail)
        return by_trees(core, iteration.repeats)

    def loop(core: Core) -> None:
        total = total_of(core)
        store(_clobber_tmp(core), total)
        if keeps_sum:
            core.accumulator = as_real(total)

    return loop


def _decode_sum(call: Call) -> Variant:
    dtype, by_count = rules.shared_dtype(call, _SUMS), isinstance(call.op, SumCount)
    order = _COUNT_ORDERS[call.family] if by_count else Order.TREES
    loop = _sum_loop(Adder(dtype, rules.saturates(call, dtype)), order, by_count)
    return Variant(
        loop=loop,
        cost=Cost.FULL_REDUCE,
        constants=(order != Order.LEFT_TO_RIGHT, _SUM_ENDINGS.get(order, Ending.VECTOR_STORE)),
        propagation=Propagation.INTO_ACCUMULATOR if by_count else Propagation.ALL,
        overlap=Overlap.IN_PLAN,
    )


_COUNT_ORDERS = {
    Family.A2: Order.LEFT_TO_RIGHT,
    Family.P310: Order.TREES_THEN_TAIL,
    Family.A950: Order.LANEWISE_IF_SHORT,
}
_SUM_ENDINGS = {
    Order.LEFT_TO_RIGHT: Ending.SCALAR_STORE,
    Order.TREES_THEN_TAIL: Ending.BODY_THEN_TAIL,
}


def _extreme_loop(ranking: Ranking, saturate: bool, with_index: bool) -> Callable[[Core], None]:
    dtype, size, count = ranking.dtype, ranking.dtype.sizeof(), repeats.lanes_of(ranking.dtype)
    merge, best_of = traced(larger), traced(lambda keys: best(keys).astype(np.int64))

    @traced
    def load(src: Cursor, repeat: Lanes, on: Enabled) -> Lanes:
        return trees.load(src, repeat, on, dtype, ranking.keys, ranking.last)

    @traced
    def find(src: Cursor, repeat: Lanes, on: Enabled, winner: Lanes) -> Lanes:
        keys = load(src, repeat, on)
        return first_lane((keys == winner.astype(keys.dtype)) & trees.lanes_on(on, count))

    @traced
    def store(dst: Lanes, winner: Lanes, index: Lanes) -> None:
        lanes.store(dst, trees.finish(ranking.values(winner.astype(f"i{size}")), dtype, saturate))
        if with_index:
            lanes.store(dst + size, index.astype(f"i{size}"))

    @traced
    def value_of(winner: Lanes) -> Lanes:
        return formats.widen(ranking.values(winner.astype(f"i{size}")), dtype).astype(np.float64)

    def loop(core: Core) -> None:
        iteration, src = core.iteration, _source(address_of(core.accesses))
        keys = load(src, iteration.repeats - 1, trees.enabled(iteration, iteration.repeats - 1))
        for repeat in range(iteration.full_repeats):
            keys = merge(keys, load(src, repeat, (0, -1, -1)))
        for repeat in range(iteration.full_repeats, iteration.repeats - 1):
            keys = merge(keys, load(src, repeat, trees.enabled(iteration, repeat)))
        winner, index = best_of(keys), 0
        if with_index:
            for repeat in range(iteration.repeats):
                lane = find(src, repeat, trees.enabled(iteration, repeat), winner)
                if lane < count:
                    index = repeat * src[1] // size + lane
                    break
        store(_clobber_tmp(core), winner, index)
        core.extreme.value, core.extreme.index = value_of(winner), NO_INDEX

    return loop


def _extreme(name: str, ascend_c: str, largest: bool) -> Instruction[None]:
    def decode(call: Call) -> Variant:
        dtype, with_index = rules.shared_dtype(call, _DTYPES), call.op.cal_index
        loop = _extreme_loop(Ranking(dtype, largest), rules.saturates(call, dtype), with_index)
        partials = 0 if call.family == Family.A950 else 2
        scalar_store = call.family == Family.A2 and not with_index
        ending = Ending.SCALAR_STORE if scalar_store else Ending.VECTOR_STORE
        return Variant(
            loop=loop, cost=Cost.FULL_REDUCE, constants=(partials, ending), overlap=Overlap.IN_PLAN
        )

    summary = f"The {'largest' if largest else 'smallest'} element; with `cal_index`, its index too"
    return vector_instruction(
        name, ascend_c, summary, ExtremeCount, ExtremeRepeats, decode=decode, dtypes=_DTYPES
    )


reduce_max = _extreme("reduce_max", "ReduceMax", True)
reduce_min = _extreme("reduce_min", "ReduceMin", False)
reduce_sum = vector_instruction(
    "reduce_sum",
    "ReduceSum",
    "The sum of all elements",
    SumCount,
    SumRepeats,
    decode=_decode_sum,
    dtypes=_SUMS,
)


SMALL_TMP = Check(
    FaultKind.LOCAL_OVERRUN,
    "the reduction needs {a} elements of shared_tmp_buffer, and this view of {buffer} has {b}",
    "enlarge it, or pass src itself if that may be overwritten",
)
TMP_OVER_SRC = Check(
    FaultKind.OPERAND_OVERLAP,
    "partial results in shared_tmp_buffer overwrite what repeat {a} has yet to read from {buffer}",
    "give shared_tmp_buffer a place of its own",
)
DST_OVER_TAIL = Check(
    FaultKind.OPERAND_OVERLAP,
    "dst takes the sum of the whole repeats before the rest of src, where it lies, has been read",
    "give dst a place of its own",
)
FLAG_IN_USE = Check(
    FaultKind.FLAG_SET_TWICE,
    "this call sets and waits for {a:flag} itself, and that flag is still up",
    "wait for the flag before this call, or take its id from alloc_event_id",
)
INDEX_TOO_LARGE = Check(
    FaultKind.FIELD_RANGE,
    "src spans {a} elements, and a 16-bit index reaches only 65535",
    "reduce it in parts",
)
