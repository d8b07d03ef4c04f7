"""The templates that load some padded rows, and then quantise them one by one."""

from collections.abc import Callable
from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_kernels.common.buffers import (
    carve,
    new_buffer,
    pitch_of,
)
from aicore_kernels.common.ordering import barrier, read_result
from aicore_kernels.common.spans import Share
from aicore_kernels.dynamic_quant import shares
from aicore_kernels.dynamic_quant.b910 import recipes
from aicore_kernels.dynamic_quant.b910.steps import (
    FLOATS_PER_BLOCK,
    apply_affine,
    find_extremes,
    find_peaks,
    multiply,
    round_to_half,
    store,
    widen,
    widen_next,
)
from aicore_kernels.dynamic_quant.copies import load_group_ends, new_layout
from aicore_kernels.dynamic_quant.entry import Body, Tensors, row_length, template
from aicore_kernels.dynamic_quant.ports import (
    IN,
    OUT,
    Layout,
    Pair,
    Port,
    Window,
    whole_rows,
)
from aicore_kernels.dynamic_quant.scalars import Affine, top
from aicore_kernels.dynamic_quant.scales import record, store_scales
from aicore_kernels.dynamic_quant.shares import ShareRule
from aicore_tilings.dynamic_quant import DynamicQuantTilingData

_SECOND_IS_CONSTANT = asc.BinaryRepeatParams(src1_blk_stride=0, src1_rep_stride=0)


def single_buffer(share: ShareRule = shares.head_and_tail) -> asc.Kernel:
    """Keys 0 and 1, for rows that fit UB only once."""
    body = _row_by_row(_through_scalar_unit, asymmetric_via=asc.int32)
    return template("b910_single_buffer", share, body)


def double_buffer(share: ShareRule = shares.head_and_tail) -> asc.Kernel:
    """Keys 2 and 3, which fetch the next load before they compute the present one."""
    body = _row_by_row(_on_vector_unit, asymmetric_via=asc.float32, ahead=1)
    return template("b910_double_buffer", share, body)


def moe(share: ShareRule = shares.head_and_tail) -> asc.Kernel:
    """Key 7, in which each row takes the smooth scales of its expert group."""
    body = _row_by_row(_through_scalar_unit, asymmetric_via=asc.int32, grouped=True)
    return template("b910_moe", share, body)


@dataclass(frozen=True)
class _Smoothing:
    """One row of `smooth_scales`, kept as float32."""

    port: Port
    factors: asc.TBuf

    def load(self, group: int, length: int) -> None:
        if self.port.used:
            self.port.fetch(Window(group * length, length))
            widen_next(self.factors.get(asc.float32), self.port, length)


@dataclass(frozen=True)
class _Scratch:
    """Where a row is worked on.

    A row ends by reading the first half of `spare`, and the next starts by writing elsewhere. So
    no barrier is needed between rows.
    """

    length: int
    smoothing: _Smoothing
    values: asc.LocalTensor
    spare: asc.LocalTensor
    top: asc.LocalTensor
    inverse_top: asc.LocalTensor
    result: asc.LocalTensor
    multiplier: asc.LocalTensor
    peak: asc.LocalTensor

    def take(self, x: asc.LocalTensor) -> None:
        widen(self.values, x, self.length)
        if self.smoothing.port.used:
            multiply(self.values, self.smoothing.factors.get(asc.float32), self.length)


def _new_scratch(layout: Layout, gm: Tensors, length: int, smooth: bool) -> _Scratch:
    pipe, pitch = layout.pipe, pitch_of(length, gm.x.dtype)
    values = new_buffer(pipe, "values", 4 * asc.align_up(pitch, 64)).get(asc.float32)
    spare = new_buffer(pipe, "spare", 4 * pitch).get(asc.float32)

    constants = new_buffer(pipe, "constants", 512)
    largest, at = carve(constants, 0, "top", FLOATS_PER_BLOCK)
    inverse, at = carve(constants, at, "1 / top", FLOATS_PER_BLOCK)
    result, at = carve(constants, at, "result", FLOATS_PER_BLOCK)
    multiplier, at = carve(constants, at, "multiplier", FLOATS_PER_BLOCK)
    peak, at = carve(constants, at, "peak", 8 * FLOATS_PER_BLOCK)
    asc.duplicate(largest, top(gm.y.dtype), FLOATS_PER_BLOCK)
    asc.duplicate(inverse, asc.f32(1 / top(gm.y.dtype)), FLOATS_PER_BLOCK)

    port = layout.port("smooth_scales", IN, gm.smooth_scales, 2 * pitch, smooth)
    smoothing = _Smoothing(port, new_buffer(pipe, "smooth", 4 * pitch if smooth else 0))
    return _Scratch(length, smoothing, values, spare, largest, inverse, result, multiplier, peak)


@dataclass(frozen=True)
class _Row:
    """One row of a load, and where its results go."""

    index: int
    x: asc.LocalTensor
    y: asc.LocalTensor
    scales: Pair


def _row_by_row(
    symmetric: Callable[[_Scratch, _Row], None],
    asymmetric_via: asc.DType,
    ahead: int = 0,
    grouped: bool = False,
) -> Body:
    """The arguments are fixed when the kernel is compiled. `ahead` counts loads fetched early."""

    def body(gm: Tensors, tiling: DynamicQuantTilingData, share: Share) -> None:
        length = row_length(tiling.rowLen)
        x_pitch, y_pitch = pitch_of(length, gm.x.dtype), pitch_of(length, gm.y.dtype)

        layout = new_layout(1, not gm.symmetric)
        x_in = layout.with_depth(1 + ahead).port("x", IN, gm.x, 2 * share.per_load * x_pitch)
        y_out = layout.port("y", OUT, gm.y, share.per_load * y_pitch)  # a byte even for an int4
        scales_out = layout.scales(gm.scales, share.per_load)
        scratch = _new_scratch(layout, gm, length, tiling.hasSmooth != 0)
        if grouped:
            ends = load_group_ends(
                layout.pipe, gm.group_index, tiling.groupNum, tiling.alignGroupNum
            )
            group = shares.BEFORE_GROUPS
        else:
            scratch.smoothing.load(0, length)

        for step in range(share.loads + ahead):
            if step < share.loads:
                x_in.fetch(whole_rows(share.load(step), length))
            if step < ahead:
                continue
            rows = share.load(step - ahead)
            x, y, scales = x_in.take(), y_out.alloc(), scales_out.alloc()
            for index in range(rows.count):
                if grouped and (index == 0 or rows.start + index >= group.end):
                    group = group.advance_to(rows.start + index, ends)
                    scratch.smoothing.load(group.index, length)
                row = _Row(index, x[index * x_pitch :], y[index * y_pitch :], scales)
                if gm.symmetric:
                    symmetric(scratch, row)
                else:
                    _asymmetric(scratch, row, asymmetric_via)
            x_in.free(x)
            y_out.store(y, whole_rows(rows, length))
            store_scales(scales_out, scales, rows)

    return body


def _through_scalar_unit(ub: _Scratch, row: _Row) -> None:
    """`910b_sym_recip`."""
    ub.take(row.x)
    find_peaks(ub.result, ub.values, ub.spare, 1, ub.length)
    asc.div(ub.multiplier, ub.top, ub.result, 1)
    _finish(ub, row, recipes.from_multiplier(read_result(ub.multiplier)), asc.int32)


def _asymmetric(ub: _Scratch, row: _Row, via: asc.DType) -> None:
    """`910b_asym`."""
    ub.take(row.x)
    extremes = find_extremes(ub.result, ub.values, ub.spare, ub.length)
    _finish(ub, row, recipes.from_extremes(extremes, row.y.dtype), via)


def _finish(ub: _Scratch, row: _Row, affine: Affine, via: asc.DType) -> None:
    record(row.scales, row.index, affine)
    apply_affine(ub.values, affine, not row.scales.second, ub.length)
    store(row.y, round_to_half(ub.values, ub.spare, via, ub.length), ub.length)


def _on_vector_unit(ub: _Scratch, row: _Row) -> None:
    """`910b_sym_mul`, with no trip to the scalar unit."""
    asc.brcb(ub.peak, _take_peak(ub, row.x), 1, asc.BrcbRepeatParams(1, 8))
    barrier()
    asc.div(ub.multiplier, ub.top, ub.peak, FLOATS_PER_BLOCK)
    barrier()
    asc.set_mask_count()  # the mask is now the whole count, and the strides still hold
    asc.mul(ub.values, ub.values, ub.multiplier, ub.length, 1, _SECOND_IS_CONSTANT)
    asc.set_mask_norm()
    barrier()
    halves = round_to_half(ub.values, ub.spare, asc.int16, ub.length)

    # A vector instruction starts on a block, so the mask picks the row's lane of that block.
    lane = row.index % FLOATS_PER_BLOCK
    asc.mul(row.scales.first[row.index - lane :], ub.peak, ub.inverse_top, [1 << lane, 0], 1)
    store(row.y, halves, ub.length)


def _take_peak(ub: _Scratch, x: asc.LocalTensor) -> asc.LocalTensor:
    """Widen the row, and return a tensor that starts with its peak."""
    if x.dtype != asc.half or ub.smoothing.port.used:
        ub.take(x)
        find_peaks(ub.result, ub.values, ub.spare, 1, ub.length)
        return ub.result
    # In float16 a repeat has twice the lanes. The peak lands in x, which has served by then.
    asc.cast(ub.values, x, asc.RoundMode.CAST_NONE, ub.length)
    second_half = ub.spare.reinterpret_cast(asc.half)[ub.spare.get_size() :]
    find_peaks(x, x, second_half, 1, ub.length)
    widen(ub.spare, x, ub.length)  # one element would do, but the vendor's kernel casts the row
    return ub.spare
