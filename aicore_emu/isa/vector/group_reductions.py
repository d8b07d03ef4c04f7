"""Reductions of each block of a repeat, or of each pair of lanes."""

from collections.abc import Callable

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import (
    Mask,
    advance,
    is_on,
    iterate_repeats,
    lane_offset,
    touch_strided,
)
from aicore_emu.isa.common.rules import FLOATS, everywhere
from aicore_emu.isa.vector import repeats, trees
from aicore_emu.isa.vector.repeats import Cursor
from aicore_emu.isa.vector.trees import Adder, Enabled
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, larger, traced
from aicore_emu.jit.primitives import move_bytes
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import (
    BLOCK,
    U8,
    U16,
    Operand,
    Template,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Overlap, depends
from aicore_emu.machine.state import Access, Core
from aicore_emu.machine.variants import constant
from aicore_emu.numerics.ranking import Ranking

_DTYPES = everywhere(FLOATS)
_GROUP, _WRITES_ALL = range(2)
"""The variant's constants: the lanes of a group, and whether one with no lane on is written."""


@form_class
class Groups:
    """The second access is src. The others are the runs of outputs that are written."""

    dst: Operand
    src: Operand
    repeat_times: U8
    mask: Mask
    dst_rep_stride: U16 = 1
    src_blk_stride: U16 = 1
    src_rep_stride: U16 = 8
    is_set_mask: Template[bool] = True

    def plan(self, core: Core) -> None:
        if not iterate_repeats(
            core, self.mask, self.repeat_times, self.is_set_mask, self.src.dtype
        ):
            return
        core.figures.dst_start = self.dst.start >> 3
        outputs, first = core.iteration.lanes // constant(core, _GROUP), 0
        for output in range(outputs + 1):
            if output == outputs or not _is_written(core, output):
                if first < output:
                    self.touch_run(core, first, output, outputs)
                    if core.access_count == 1:
                        touch_strided(
                            core, self.src, False, self.src_blk_stride, self.src_rep_stride
                        )
                first = output + 1

    def touch_run(self, core: Core, first: int, stop: int, outputs: int) -> None:
        iteration, size, group = core.iteration, self.dst.dtype.sizeof(), constant(core, _GROUP)
        run = core.touch(self.dst, True, (stop - first) * size, min(outputs * size, BLOCK))
        advance(run.in_rows(iteration.repeats, self.dst_rep_stride * outputs * size), first * size)
        if (
            iteration.last_active < iteration.active
            and iteration.repeats > 1
            and not constant(core, _WRITES_ALL)
        ):
            run.last_length = (iteration.last_active + group - 1) // group * size
            run.extent -= min(run.length - run.last_length, run.row_stride)


def _is_written(core: Core, output: int) -> bool:
    group, written = constant(core, _GROUP), constant(core, _WRITES_ALL) != 0
    for lane in range(output * group, (output + 1) * group):
        if written or is_on(core.iteration, 0, lane):
            return True
    return False


def _run_in(core: Core, run: Access, repeat: int) -> tuple[int, int]:
    """Where a run starts among the outputs of a repeat, and its length, in bytes."""
    length = run.last_length if repeat == run.rows - 1 else run.length
    return run.address - core.figures.dst_start, length


def _loop(reduce: Callable[[Cursor, Lanes, Enabled], Lanes], size: int) -> Callable[[Core], None]:
    """`size` is that of all the outputs of a repeat, which `core.result` has room for."""

    @traced
    def step(accesses: Lanes, repeat: Lanes, on: Enabled, target: Lanes) -> None:
        lanes.store(target, reduce(repeats.cursors(accesses, 2)[1], repeat, on))

    def loop(core: Core) -> None:
        for repeat in range(core.iteration.repeats):
            dst = core.accesses[0]
            whole = _run_in(core, dst, repeat)[1] == size
            target = dst.host + repeat * dst.row_stride if whole else core.result_address
            step(address_of(core.accesses), repeat, trees.enabled(core.iteration, repeat), target)
            for index in range(0 if whole else core.access_count):
                run = core.accesses[index]
                if run.write:
                    start, length = _run_in(core, run, repeat)
                    move_bytes(run.host + repeat * run.row_stride, target + start, length)

    return loop


def _propagation(core: Core) -> None:
    src, group = core.accesses[1], constant(core, _GROUP)
    size = src.element_size
    for index in range(core.access_count):
        run = core.accesses[index]
        for repeat in range(run.rows if run.write else 0):
            start, length = _run_in(core, run, repeat)
            for lane in range(start // size * group, (start + length) // size * group):
                if is_on(core.iteration, repeat, lane):
                    target = repeat * run.row_stride + lane // group * size - start
                    depends(core, run, target, size, src, lane_offset(src, repeat, lane), size)


def _reducer(
    operation: str, dtype: DType, saturate: bool, outputs: int
) -> Callable[[Cursor, Lanes, Enabled], Lanes]:
    adder, ranking = Adder(dtype, saturate), Ranking(dtype, operation == "max")

    def reduce(src: Cursor, repeat: Lanes, on: Enabled) -> Lanes:
        if operation == "sum":
            return adder.tree(adder.load(src, repeat, on), outputs)
        keys = trees.load(src, repeat, on, dtype, ranking.keys, ranking.last)
        return trees.finish(ranking.values(trees.pair_up(keys, larger, outputs)), dtype, saturate)

    return reduce


def _by_groups(unit: str, operation: str, summary: str) -> Instruction[None]:
    def decode(call: Call) -> Variant:
        dtype = rules.shared_dtype(call, _DTYPES)
        group = 2 if unit == "pair" else BLOCK // dtype.sizeof()
        outputs = repeats.lanes_of(dtype) // group
        reduce = _reducer(operation, dtype, rules.saturates(call, dtype), outputs)
        return Variant(
            loop=_loop(reduce, outputs * dtype.sizeof()),
            cost=Cost.UNARY if unit == "pair" else Cost.BLOCK_REDUCE,
            constants=(group, call.family == Family.A950),
            propagation=_propagation,
            overlap=Overlap.IN_RUNS,
        )

    name = f"{unit}_reduce_{operation}"
    return rules.vector_instruction(
        name, name.title().replace("_", ""), summary, Groups, decode=decode, dtypes=_DTYPES
    )


block_reduce_sum = _by_groups("block", "sum", "The sum of each block")
block_reduce_max = _by_groups("block", "max", "The largest lane of each block")
block_reduce_min = _by_groups("block", "min", "The smallest lane of each block")
pair_reduce_sum = _by_groups("pair", "sum", "The sum of each two neighbouring lanes")
