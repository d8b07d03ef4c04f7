"""The forms and the loop of instructions in which lane i of dst comes from lane i of the rest."""

from collections.abc import Callable, Sequence
from dataclasses import field

import numpy as np

from aicore_emu.dtypes import DType, log2_bits
from aicore_emu.isa.common.addressing import (
    BinaryRepeatParams,
    Mask,
    Number,
    UnaryRepeatParams,
    iterate_count,
    iterate_repeats,
    touch_dense,
    touch_strided,
)
from aicore_emu.isa.common.look_ahead import next_stretch, turns_back
from aicore_emu.isa.vector import repeats
from aicore_emu.isa.vector.repeats import Cursor
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, splat, traced
from aicore_emu.jit.primitives import prefetch
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.forms import form_class
from aicore_emu.machine.hardware import (
    BLOCK,
    U8,
    Count,
    Operand,
    Template,
)
from aicore_emu.machine.kept_plans import PlanKind, plan_kind
from aicore_emu.machine.queueing import Fold, LaneFunction, Queueing, queueable
from aicore_emu.machine.state import Core
from aicore_emu.numerics import formats

_PACE = 64
"""Bytes prefetched for each repeat: about what the host's memory delivers in that time."""
UNARY_STRIDES = UnaryRepeatParams()
BINARY_STRIDES = BinaryRepeatParams()


def wider(first: Operand, second: Operand) -> DType:
    return first.dtype if log2_bits(first.dtype) >= log2_bits(second.dtype) else second.dtype


def plan_unary_count(core: Core, dst: Operand, src: Operand, count: int) -> None:
    if iterate_count(core, count, wider(dst, src)):
        touch_dense(core, dst, True)
        touch_dense(core, src, False)


def plan_unary_repeats(
    core: Core,
    dst: Operand,
    src: Operand,
    mask: Mask,
    repeat_times: int,
    strides: UnaryRepeatParams,
    is_set_mask: bool,
) -> None:
    if iterate_repeats(core, mask, repeat_times, is_set_mask, wider(dst, src)):
        touch_strided(core, dst, True, strides.dst_blk_stride, strides.dst_rep_stride)
        touch_strided(core, src, False, strides.src_blk_stride, strides.src_rep_stride)


@form_class
class UnaryCount:
    dst: Operand
    src: Operand
    count: Count

    @plan_kind(PlanKind.MOVABLE)
    def plan(self, core: Core) -> None:
        plan_unary_count(core, self.dst, self.src, self.count)


@form_class
class UnaryRepeats:
    dst: Operand
    src: Operand
    mask: Mask
    repeat_times: U8
    repeat_params: UnaryRepeatParams = UNARY_STRIDES
    is_set_mask: Template[bool] = True

    @plan_kind(PlanKind.MOVABLE)
    def plan(self, core: Core) -> None:
        strides = self.repeat_params
        plan_unary_repeats(
            core, self.dst, self.src, self.mask, self.repeat_times, strides, self.is_set_mask
        )


@form_class
class ScalarCount:
    dst: Operand
    src: Operand
    scalar: Number
    count: Count
    is_set_mask: Template[bool] = field(default=True, kw_only=True)

    @plan_kind(PlanKind.MOVABLE)
    def plan(self, core: Core) -> None:
        core.scalar_float, core.scalar_int = self.scalar.real, self.scalar.whole
        plan_unary_count(core, self.dst, self.src, self.count)


@form_class
class ScalarRepeats:
    dst: Operand
    src: Operand
    scalar: Number
    mask: Mask
    repeat_times: U8
    repeat_params: UnaryRepeatParams = UNARY_STRIDES
    is_set_mask: Template[bool] = True

    @plan_kind(PlanKind.MOVABLE)
    def plan(self, core: Core) -> None:
        core.scalar_float, core.scalar_int = self.scalar.real, self.scalar.whole
        strides = self.repeat_params
        plan_unary_repeats(
            core, self.dst, self.src, self.mask, self.repeat_times, strides, self.is_set_mask
        )


@form_class
class BinaryCount:
    dst: Operand
    src0: Operand
    src1: Operand
    count: Count
    is_set_mask: Template[bool] = field(default=True, kw_only=True)

    @plan_kind(PlanKind.MOVABLE)
    def plan(self, core: Core) -> None:
        if iterate_count(core, self.count, wider(self.dst, self.src0)):
            touch_dense(core, self.dst, True)
            touch_dense(core, self.src0, False)
            touch_dense(core, self.src1, False)


@form_class
class BinaryRepeats:
    dst: Operand
    src0: Operand
    src1: Operand
    mask: Mask
    repeat_times: U8
    repeat_params: BinaryRepeatParams = BINARY_STRIDES
    is_set_mask: Template[bool] = True

    @plan_kind(PlanKind.MOVABLE)
    def plan(self, core: Core) -> None:
        strides, widest = self.repeat_params, wider(self.dst, self.src0)
        if iterate_repeats(core, self.mask, self.repeat_times, self.is_set_mask, widest):
            touch_strided(core, self.dst, True, strides.dst_blk_stride, strides.dst_rep_stride)
            touch_strided(core, self.src0, False, strides.src0_blk_stride, strides.src0_rep_stride)
            touch_strided(core, self.src1, False, strides.src1_blk_stride, strides.src1_rep_stride)


UNARY = (UnaryCount, UnaryRepeats)
WITH_SCALAR = (ScalarCount, ScalarRepeats)
BINARY = (BinaryCount, BinaryRepeats)


def followed_by(forms: Sequence[type], step: Callable[[Core], None]) -> tuple[type, ...]:
    """Forms with the same arguments, whose plans end with one more step."""

    def extended(form: type) -> type:
        first_steps = vars(form)["plan"]

        def plan(op: object, core: Core) -> None:
            first_steps(op, core)
            step(core)

        body = {"plan": plan, "__module__": __name__}
        return form_class(type(form.__name__ + step.__name__, (form,), body))

    return tuple(map(extended, forms))


def scalar_of(dtype: DType) -> Callable[[Lanes, Lanes], Lanes]:
    return lambda real, whole: formats.encode(real, whole, dtype)


def _unmasked_repeats(core: Core, sources: int) -> int:
    """Leading repeats with every lane on, if dst is dense and each source dense or one block."""
    iteration = core.iteration
    if (
        iteration.sparse
        or iteration.active < iteration.lanes
        or core.accesses[0].block_stride != BLOCK
    ):
        return 0
    for index in range(1, 1 + sources):
        if core.accesses[index].block_stride > BLOCK:
            return 0
    return iteration.repeats - (iteration.last_active < iteration.lanes)


def lanewise_loop(
    compute: Callable[..., Lanes],
    dst: DType,
    sources: Sequence[DType],
    scalar: Callable[[Lanes, Lanes], Lanes] | None = None,
    fold: Fold | None = None,
    takes_bits: bool = False,
    fuses: bool = False,
) -> Callable[[Core], None]:
    """`compute` maps the sources' raw lanes, and then any scalar, to raw lanes of `dst`.

    `scalar` makes that operand from `core.scalar_float` and `core.scalar_int`. `fold` adds a fast
    path for folding many repeats of src0 into one of src1. With `takes_bits`, the access after the
    sources has a bit for each lane, and `compute` gets those last. `fuses` promises what a
    `LaneFunction` must.
    """
    sources, count = tuple(sources), repeats.lanes_of(dst, *sources)
    source_count, accumulates = len(sources), fold is not None
    # A cast seldom repeats one block, so it leaves that to the masked step and compiles sooner.
    spreads = all(source.bits == dst.bits for source in sources)
    function = LaneFunction(compute, dst, sources, scalar, fold)
    fold = fold or Fold(compute)
    combine, enter, leave = traced(fold.combine), fold.enter, fold.leave

    @traced
    def begin(accesses: Lanes, real: Lanes, whole: Lanes) -> tuple[tuple[Cursor, ...], Lanes]:
        operand = scalar(real, whole) if scalar else whole
        return repeats.cursors(accesses, 1 + len(sources) + takes_bits), operand

    def result(raws: list[Lanes], operand: Lanes, last: Cursor, repeat: Lanes) -> Lanes:
        if scalar:
            raws.append(operand)
        if takes_bits:
            raws.append(lanes.load(last[0] + repeat * last[1], np.uint8, count // 8).view(bool))
        return splat(compute(*raws), count)

    @traced
    def step_spread(at: Sequence[Cursor], operand: Lanes, repeat: Lanes) -> None:
        raws = [repeats.load_spread(at[1 + i], repeat, t, count) for i, t in enumerate(sources)]
        repeats.store_whole(at[0], repeat, result(raws, operand, at[-1], repeat), dst)

    @traced
    def step_dense(at: Sequence[Cursor], operand: Lanes, repeat: Lanes) -> None:
        raws = [repeats.load_whole(at[1 + i], repeat, t, count) for i, t in enumerate(sources)]
        repeats.store_whole(at[0], repeat, result(raws, operand, at[-1], repeat), dst)

    @traced
    def step_masked(
        at: Sequence[Cursor], operand: Lanes, repeat: Lanes, active: Lanes, low: Lanes, high: Lanes
    ) -> None:
        raws = [
            repeats.load_blocks(at[1 + i], repeat, t, count, active) for i, t in enumerate(sources)
        ]
        on = repeats.enabled(count, active, low, high)
        repeats.store_blocks(at[0], repeat, result(raws, operand, at[-1], repeat), dst, active, on)

    @traced
    def load(cursor: Cursor, repeat: Lanes) -> Lanes:
        return enter(repeats.load_whole(cursor, repeat, dst, count))

    @traced
    def store(cursor: Cursor, repeat: Lanes, raw: Lanes) -> None:
        repeats.store_whole(cursor, repeat, leave(raw), dst)

    def loop(core: Core) -> None:
        iteration = core.iteration
        at, operand = begin(address_of(core.accesses), core.scalar_float, core.scalar_int)
        whole, last, low, high = (
            iteration.full_repeats,
            iteration.repeats - 1,
            iteration.low,
            iteration.high,
        )
        first = 0
        ahead, pace = next_stretch(core, whole, _PACE)
        if accumulates:  # noqa: SIM102 (decided at compile time)
            if at[0][0] == at[2][0] and at[0][1] == 0 and at[2][1] == 0 and whole > 1:
                total = load(at[0], 0)
                for repeat in range(whole):
                    prefetch(ahead + repeat * pace)
                    total = combine(load(at[1], repeat), total)
                store(at[0], 0, total)
                first = whole
        repeat, step = (whole - 1, -1) if turns_back(core, whole - first) else (first, 1)
        for done in range(first, whole):
            prefetch(ahead + done * pace)
            step_dense(at, operand, repeat)
            repeat += step
        if spreads and not whole:
            whole = _unmasked_repeats(core, source_count)
            for repeat in range(whole):
                step_spread(at, operand, repeat)
        for repeat in range(whole, last + 1):
            active = iteration.last_active if repeat == last else iteration.active
            step_masked(at, operand, repeat, active, low, high)

    return queueable(loop, Queueing.LANES, function) if fuses else loop
