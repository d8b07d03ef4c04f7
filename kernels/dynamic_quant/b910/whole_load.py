"""The two templates in which a load is one long vector: its rows lie end to end, unpadded.

Both are symmetric only, and compute `910b_sym_mul`: `y = x * (top / peak)`, and
`scale = peak * (1 / top)`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_emu.lang import HardEvent
from aicore_kernels.common.buffers import (
    BLOCK,
    carve,
    new_buffer,
    new_queue,
)
from aicore_kernels.common.ordering import barrier, read_result
from aicore_kernels.common.spans import Share
from aicore_kernels.dynamic_quant import shares
from aicore_kernels.dynamic_quant.b910.steps import (
    FLOATS_PER_BLOCK,
    find_peaks,
    multiply,
    round_to_half,
    store,
    widen,
    widen_next,
)
from aicore_kernels.dynamic_quant.copies import copy_in, copy_out, new_layout
from aicore_kernels.dynamic_quant.entry import Tensors, row_length, template
from aicore_kernels.dynamic_quant.ports import (
    IN,
    OUT,
    Window,
)
from aicore_kernels.dynamic_quant.scalars import top
from aicore_kernels.dynamic_quant.shares import ShareRule
from aicore_tilings.dynamic_quant import DynamicQuantTilingData

_LANES = 64
_MOST_ROWS = 192
_STAGED_ROWS = 32
_FIRST_IS_CONSTANT = asc.BinaryRepeatParams(src0_blk_stride=0, src0_rep_stride=0)


def multi_row(share: ShareRule = shares.tail_one_fewer) -> asc.Kernel:
    """Key 10. One slab and no queues: four flags let the copies overlap the arithmetic."""
    return template("b910_multi_row", share, _multi_row)


def single_row(share: ShareRule = shares.equal_loads) -> asc.Kernel:
    """Key 100, for a few rows of the usual lengths. Despite its name it loads up to 4."""
    return template("b910_single_row", share, _single_row)


@dataclass(frozen=True)
class _Slab:
    x: asc.LocalTensor
    values: asc.LocalTensor
    spare: asc.LocalTensor
    y: asc.LocalTensor
    peaks: asc.LocalTensor
    multipliers: asc.LocalTensor
    scale: asc.LocalTensor
    top: asc.LocalTensor
    inverse_top: asc.LocalTensor
    staging: asc.LocalTensor
    smooth: asc.LocalTensor


def _carve_slab(gm: Tensors, tiling: DynamicQuantTilingData, rows: int, length: int) -> _Slab:
    slab = new_buffer(asc.TPipe(), "slab", asc.u32(tiling.ubSize - 1024))
    count = asc.u32(asc.align_up(rows * length, BLOCK))
    x, at = carve(slab, 0, "x", count, gm.x.dtype)
    values, at = carve(slab, at, "values", count)
    spare, at = carve(slab, at, "spare", count)
    y, at = carve(slab, at, "y", count, asc.int8)
    peaks, at = carve(slab, at, "peaks", _MOST_ROWS)
    multipliers, at = carve(slab, at, "multipliers", _MOST_ROWS)
    scale, at = carve(slab, at, "scale", _MOST_ROWS)
    largest, at = carve(slab, at, "top", FLOATS_PER_BLOCK)
    inverse, at = carve(slab, at, "1 / top", FLOATS_PER_BLOCK)
    staging, at = carve(slab, at, "staging", _STAGED_ROWS * FLOATS_PER_BLOCK)
    smooth = values[:0]
    if tiling.hasSmooth:
        smooth, at = carve(slab, at, "smooth", asc.align_up(length, BLOCK))
    y = y.reinterpret_cast(gm.y.dtype)
    return _Slab(x, values, spare, y, peaks, multipliers, scale, largest, inverse, staging, smooth)


def _multi_row(gm: Tensors, tiling: DynamicQuantTilingData, share: Share) -> None:
    _require_symmetric(gm)
    length = row_length(tiling.rowLen)
    ub = _carve_slab(gm, tiling, share.per_load, length)
    asc.duplicate(ub.top, top(gm.y.dtype), FLOATS_PER_BLOCK)
    asc.duplicate(ub.inverse_top, asc.f32(1 / top(gm.y.dtype)), FLOATS_PER_BLOCK)
    if tiling.hasSmooth:
        copy_in(ub.x, gm.smooth_scales, Window(0, length))
        asc.set_flag(HardEvent.MTE2_V)
        asc.wait_flag(HardEvent.MTE2_V)
        widen(ub.smooth, ub.x, length)

    asc.set_flag(HardEvent.V_MTE2)  # x is free
    asc.set_flag(HardEvent.MTE3_V)  # y and scale are free
    for load in range(share.loads):
        rows = share.load(load)
        count = rows.count * length
        elements = Window(rows.start * length, count)

        asc.wait_flag(HardEvent.V_MTE2)
        copy_in(ub.x, gm.x, elements)
        asc.set_flag(HardEvent.MTE2_V)

        asc.wait_flag(HardEvent.MTE2_V)
        widen(ub.values, ub.x, count)
        asc.set_flag(HardEvent.V_MTE2)
        if tiling.hasSmooth:
            factors = ub.smooth
            if rows.count > 1:
                factors = _repeat_row(ub.spare, ub.smooth, rows.count, length)
            multiply(ub.values, factors, count)
        halves = _quantise_slab(ub, rows.count, length)

        asc.wait_flag(HardEvent.MTE3_V)
        _with_constant(asc.mul, ub.scale, ub.inverse_top, ub.peaks, rows.count)
        store(ub.y, halves, count)
        barrier()
        asc.set_flag(HardEvent.V_MTE3)

        asc.wait_flag(HardEvent.V_MTE3)
        copy_out(gm.y, ub.y, elements)
        copy_out(gm.scale, ub.scale, Window(rows.start, rows.count))
        asc.set_flag(HardEvent.MTE3_V)
    asc.wait_flag(HardEvent.V_MTE2)
    asc.wait_flag(HardEvent.MTE3_V)


def _quantise_slab(ub: _Slab, rows: int, length: int) -> asc.LocalTensor:
    """From the values to the peaks, and to y as float16."""
    find_peaks(ub.peaks, ub.values, ub.spare, rows, length)
    _with_constant(asc.div, ub.multipliers, ub.top, ub.peaks, rows)
    barrier()
    if rows > 1:
        _fill_rows(ub.spare, ub.multipliers, ub.staging, rows, length)
    else:
        asc.duplicate(ub.spare, read_result(ub.multipliers), length)
        barrier()
    multiply(ub.values, ub.spare, rows * length)
    return round_to_half(ub.values, ub.spare, asc.int16, rows * length)


def _single_row(gm: Tensors, tiling: DynamicQuantTilingData, share: Share) -> None:
    _require_symmetric(gm)
    length = row_length(tiling.rowLen)
    most, slots = asc.u32(share.per_load * length), asc.align_up(share.per_load, FLOATS_PER_BLOCK)
    smooth_size = 4 * length if tiling.hasSmooth else 0

    layout = new_layout(1, asymmetric=False)
    pipe, x_in = layout.pipe, layout.port("x", IN, gm.x, 4 * most)
    out = new_queue(pipe, OUT, "y and scale", most + 4 * share.per_load + BLOCK)
    scratch = new_buffer(pipe, "scratch", 4 * most + 64 * slots + smooth_size)
    values, at = carve(scratch, 0, "values", most)
    staging, at = carve(scratch, at, "staging", slots * FLOATS_PER_BLOCK)
    half_peaks, at = carve(scratch, at, "float16 peaks", slots, asc.half)
    peaks, at = carve(scratch, at, "peaks", slots)
    multipliers, at = carve(scratch, at, "multipliers", slots)
    smooth = values[:0]
    if tiling.hasSmooth:
        smooth, at = carve(scratch, at, "smooth", length)
        smooth_in = x_in.reading(gm.smooth_scales)
        smooth_in.fetch(Window(0, length))
        widen_next(smooth, smooth_in, length)

    for load in range(share.loads):
        rows = share.load(load)
        count = rows.count * length
        elements = Window(rows.start * length, count)

        x = x_in.load(elements)
        widen(values, x, count)
        spare = x.reinterpret_cast(asc.float32)  # x's buffer has room for floats
        if tiling.hasSmooth:
            multiply(values, _repeat_row(spare, smooth, rows.count, length), count)
        if x.dtype == asc.half and not tiling.hasSmooth:
            find_peaks(half_peaks, x, x, rows.count, length)
            widen(peaks, half_peaks, rows.count)
        else:
            find_peaks(peaks, values, spare, rows.count, length)

        results = out.alloc_tensor(asc.int8)
        y = results[:most].reinterpret_cast(gm.y.dtype)
        scale = results[asc.align_up(most, BLOCK) :].reinterpret_cast(asc.float32)
        asc.muls(scale, peaks, asc.f32(1 / top(y.dtype)), rows.count)
        barrier()
        asc.duplicate(multipliers, top(y.dtype), rows.count)
        barrier()
        asc.div(multipliers, multipliers, peaks, rows.count)
        barrier()
        _fill_rows(spare, multipliers, staging, rows.count, length)
        multiply(values, spare, count)
        store(y, round_to_half(values, spare, asc.int32, count), count)
        barrier()
        x_in.free(x)
        out.enque(results)

        results = out.deque(asc.int8)
        copy_out(gm.y, y, elements)
        copy_out(gm.scale, scale, Window(rows.start, rows.count))
        out.free_tensor(results)


def _require_symmetric(gm: Tensors) -> None:
    if not gm.symmetric:
        raise ValueError("keys 10 and 100 are symmetric only, and would leave offset unwritten")


def _with_constant(
    operation: Callable[..., None],
    dst: asc.LocalTensor,
    constant: asc.LocalTensor,
    src: asc.LocalTensor,
    count: int,
) -> None:
    """`operation(constant, src)`, where `constant` is one block that every lane reads."""
    operation(
        dst, constant, src, min(count, _LANES), asc.ceil_div(count, _LANES), _FIRST_IS_CONSTANT
    )


def _fill_rows(
    dst: asc.LocalTensor, column: asc.LocalTensor, staging: asc.LocalTensor, rows: int, length: int
) -> None:
    """Fill row r of `dst` with `column[r]`, by way of one block of `staging` for each row."""
    at_once = staging.get_size() // FLOATS_PER_BLOCK
    for first in range(0, rows, at_once):
        some = min(at_once, rows - first)
        asc.brcb(staging, column[first:], asc.ceil_div(some, 8), asc.BrcbRepeatParams(1, 8))
        barrier()
        _spread(dst[first * length :], staging, some, length, block_stride=0, row_stride=1)


def _repeat_row(dst: asc.LocalTensor, row: asc.LocalTensor, rows: int, length: int) -> asc.Tensor:
    _spread(dst, row, rows, length, block_stride=1, row_stride=0)
    return dst


def _spread(
    dst: asc.LocalTensor,
    src: asc.LocalTensor,
    rows: int,
    length: int,
    block_stride: int,
    row_stride: int,
) -> None:
    """Write adjacent rows, reading `src` with these strides in blocks."""
    strides = asc.CopyRepeatParams(1, block_stride, length // FLOATS_PER_BLOCK, row_stride)
    asc.set_mask_count()  # the mask is now the length of a repeat, so a repeat is a row
    asc.copy(dst, src, length, rows, strides)
    asc.set_mask_norm()
    asc.reset_mask()
    barrier()
