"""Welford's running means and variances: one for each lane, and then one for all."""

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.calls import LibraryForm, on_950
from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.library.norms import rows
from aicore_emu.isa.library.norms.definitions import defines
from aicore_emu.isa.library.norms.layers import WITH_BFLOAT
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.library.strided import copy_rows, spread_column
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.vector.cast import cast
from aicore_emu.jit.words import value_class
from aicore_emu.library import norms
from aicore_emu.library.norms import FLOATS_IN_BLOCK
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, form_class, not_on_chip
from aicore_emu.machine.hardware import Count, PipeID, Template
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.numerics.formats import RoundMode
from aicore_emu.tiling.arithmetic import align_down, align_up

_MOMENTS = ("mean", "variance", "input_mean", "input_variance")
_GRANULE = 16
"""So many elements fill whole blocks in every dtype."""


@value_class
class WelfordUpdateParam:
    """`n_rec` is 1 over the number of this update."""

    rn_length: Count = 1
    ab_length: Count = 0
    ab_compute_length: Count = 0
    n_rec: float = 0.0


@value_class
class WelfordFinalizePara:
    """Each of `ab_length` lanes had `rn_length` updates, or else those of its head or tail."""

    rn_length: Count = 0
    ab_length: Count = 0
    head_count: Count = 0
    head_count_length: Count = 0
    tail_count: Count = 0
    tail_count_length: Count = 0
    ab_rec: float = 0.0
    r_rec: float = 0.0
    r_rec_with_correction: float = 0.0


@form_class
class _Moments(LibraryForm):
    mean: Tensor
    variance: Tensor
    input_mean: Tensor
    input_variance: Tensor


@form_class
class Update(_Moments):
    src: Tensor
    para: WelfordUpdateParam
    shared_tmp_buffer: Tensor = SPARE_UB
    is_reuse_source: bool = False
    is_inplace: bool = False


@form_class
class Finalize(_Moments):
    para: WelfordFinalizePara
    counts: Tensor = scratch.NOT_GIVEN
    shared_tmp_buffer: Tensor = SPARE_UB
    is_correction: Template[bool] = False


@routine
def _pass_on(dst: Tensor, src: Tensor, start: int, stop: int) -> None:
    if dst.start != src.start:
        copy_rows(dst[start:], src[start:], 1, stop - start, 0, 0)


@defines("WelfordUpdate", Update, ("src",), WITH_BFLOAT, floats=_MOMENTS)
def welford_update(core: Core, op: Update) -> None:
    """Take src into each lane's mean and sum of squared deviations"""
    length, size = op.para.ab_compute_length, op.src.dtype.sizeof()
    rows.check_rows(core, length, align_up(op.para.ab_length, _GRANULE), op.src.dtype)
    if op.para.rn_length != 1:
        core.fail(MANY_ROWS, op.para.rn_length)
    least = norms.welford_update_bytes(1, size, op.is_reuse_source, on_950(core))
    wanted = 2 * align_up(length, _GRANULE)
    if op.is_reuse_source and size == 4:  # the caller counts on one plane at most
        wanted = max(wanted // 2, 2 * _GRANULE)
    space = scratch.take_floats(core, op.shared_tmp_buffer, least, 2 * _GRANULE, wanted)
    scratch.require_both_outside(core, space, op.mean, op.variance, length)
    scratch.require_both_outside(core, space, op.input_mean, op.src, length)
    step = align_down(space.get_size() // 2, _GRANULE)
    for at in range(0, length, step):
        count, before, after = min(step, length - at), space, space[step:]
        x = rows.widened(before, op.src[at:], count)
        rows.apply(Op.SUB, before, x, op.input_mean[at:], count)
        rows.scale(after, before, op.para.n_rec, count)
        rows.apply(Op.ADD, op.mean[at:], op.input_mean[at:], after, count)
        rows.apply(Op.SUB, after, rows.widened(after, op.src[at:], count), op.mean[at:], count)
        rows.apply(Op.MUL, after, after, before, count)
        rows.apply(Op.ADD, op.variance[at:], op.input_variance[at:], after, count)
    if op.is_inplace and length < op.para.ab_length:
        _pass_on(op.mean, op.input_mean, length, op.para.ab_length)
        _pass_on(op.variance, op.input_variance, length, op.para.ab_length)
    scratch.give_up(space)
    if op.is_reuse_source:
        scratch.give_up_source(op.src[:length], op.mean[:length])


def _is_even(op: Finalize) -> bool:
    """Whether every lane had as many updates."""
    return scratch.is_spare(op.counts) and op.para.tail_count_length == 0


@routine
def _weigh(op: Finalize, terms: Tensor, weights: Tensor, at: int, count: int) -> None:
    """By how many updates each lane had."""
    head = min(op.para.head_count_length - at, count)
    if _is_even(op):
        rows.fill(weights, float(op.para.rn_length), count)
    elif scratch.is_spare(op.counts):
        rows.fill(weights, float(op.para.tail_count), count)
        if head > 0:
            rows.fill(weights, float(op.para.head_count), head)
    else:
        cast(weights, op.counts[at:], RoundMode.CAST_NONE, count)
        pipe_barrier(PipeID.PIPE_V)
    rows.apply(Op.MUL, terms, terms, weights, count)


def _check_finalize(call: Call) -> None:
    if call.op.is_correction and call.family != Family.A950:
        raise not_on_chip(call, "correct the variance in welford_finalize", "pass it as r_rec")
    if call.op.counts.dtype != SPARE_UB.dtype:
        rules.require_operand(call, "counts", DType.int32)


@defines(
    "WelfordFinalize", Finalize, _MOMENTS, rules.everywhere((DType.float32,)), check=_check_finalize
)
def welford_finalize(core: Core, op: Finalize) -> None:
    """One mean and one variance, from those of the lanes and any `counts` of their updates"""
    para, length = op.para, op.para.ab_length
    rows.check_rows(core, length, align_up(length, FLOATS_IN_BLOCK), DType.float32)
    least = norms.welford_finalize_bytes(length, on_950(core))
    most = norms.FLOATS_IN_REPEAT
    space = scratch.take_floats(core, op.shared_tmp_buffer, least, 3 * FLOATS_IN_BLOCK, 3 * most)
    scratch.require_both_outside(core, space, op.input_mean, op.input_variance, length)
    step = min(most, align_down(space.get_size() // 3, FLOATS_IN_BLOCK))
    totals, terms, weights, width = space, space[step:], space[2 * step :], min(step, length)
    for of_variance in (False, True):
        rows.fill(totals, 0.0, width)
        for at in range(0, length, step):
            count = min(step, length - at)
            if of_variance:
                spread_column(terms, op.mean, 1, count, 0, 0)
                pipe_barrier(PipeID.PIPE_V)
                rows.apply(Op.SUB, terms, op.input_mean[at:], terms, count)
                rows.apply(Op.MUL, terms, terms, terms, count)
                _weigh(op, terms, weights, at, count)
                rows.apply(Op.ADD, terms, terms, op.input_variance[at:], count)
                factor = para.r_rec_with_correction if op.is_correction else para.r_rec
                rows.scale(terms, terms, factor, count)
            elif _is_even(op):
                rows.scale(terms, op.input_mean[at:], para.ab_rec, count)
            else:
                rows.scale(terms, op.input_mean[at:], para.r_rec, count)
                _weigh(op, terms, weights, at, count)
            rows.apply(Op.ADD, totals, totals, terms, count)
        rows.reduce_short_rows(Op.ADD, op.variance if of_variance else op.mean, totals, 1, width, 0)
    scratch.give_up(space)


MANY_ROWS = Check(FaultKind.FIELD_RANGE, "rn_length is {a}, and must be 1")
