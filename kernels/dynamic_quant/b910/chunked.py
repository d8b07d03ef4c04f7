"""The templates for rows that do not fit UB. One pass finds a row's extremes, a chunk at a time,
and a second reads the row again to quantise it."""

from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_kernels.dynamic_quant import shares
from aicore_kernels.dynamic_quant.b910 import recipes
from aicore_kernels.dynamic_quant.b910.copies import (
    copy_out,
    load_group_ends,
    new_inlet,
    new_outlet,
)
from aicore_kernels.dynamic_quant.b910.steps import (
    FLOATS_PER_BLOCK,
    apply_affine,
    find_extremes,
    find_peaks,
    multiply,
    round_to_half,
    store,
    widen_next,
)
from aicore_kernels.dynamic_quant.buffers import (
    BLOCK,
    Inlet,
    Outlet,
    Window,
    new_buffer,
    new_scales_outlet,
)
from aicore_kernels.dynamic_quant.entry import Body, Tensors, row_length, template
from aicore_kernels.dynamic_quant.ordering import read_result
from aicore_kernels.dynamic_quant.scalars import NO_VALUES, Affine, Extremes, top
from aicore_kernels.dynamic_quant.shares import Chunks, Share, ShareRule, Span
from aicore_tilings.dynamic_quant import DynamicQuantTilingData


def large_shape(share: ShareRule = shares.single_rows) -> asc.Kernel:
    """Key 6. It has two buffers a queue, and when symmetric fetches one chunk ahead."""
    return template("b910_large_shape", share, _chunked(buffers=2, grouped=False))


def moe_large_shape(share: ShareRule = shares.single_rows) -> asc.Kernel:
    """Key 8, for expert groups. When symmetric it quantises the tail chunk before it leaves UB."""
    return template("b910_moe_large_shape", share, _chunked(buffers=1, grouped=True))


@dataclass(frozen=True)
class _Row:
    """Where a row starts in x and y, and where its smooth scales start."""

    start: int
    smooth_start: int


@dataclass(frozen=True)
class _Passes:
    chunks: Chunks
    symmetric: bool
    smooth: bool
    prefetch: bool
    x_in: Inlet
    smooth_in: Inlet
    y_out: Outlet
    values: asc.LocalTensor
    spare: asc.LocalTensor
    result: asc.LocalTensor

    def reduce(self, row: _Row) -> Affine:
        """The first pass. It leaves the last chunk in `values`."""
        extremes = NO_VALUES
        for index in range(self.chunks.count):
            chunk = self._take(row, index, self.chunks.count)
            extremes = extremes.merged(self._extremes(chunk.count))
        dtype = self.y_out.target.dtype
        if self.symmetric:
            return recipes.from_multiplier(asc.f32(top(dtype) / extremes.high))
        return recipes.from_extremes(extremes, dtype)

    def quantise(self, row: _Row, affine: Affine, count: int) -> None:
        """The second pass, over the first `count` chunks."""
        for index in range(count):
            self.send(row, self._take(row, index, count), affine)

    def send(self, row: _Row, chunk: Span, affine: Affine) -> None:
        """Quantise the chunk that is in `values`."""
        apply_affine(self.values, affine, self.symmetric, chunk.count)
        halves = round_to_half(self.values, self.spare, asc.int32, chunk.count)
        y = self.y_out.blank()
        store(y, halves, chunk.count)
        self.y_out.send(y, Window(row.start + chunk.start, chunk.count))

    def _take(self, row: _Row, index: int, count: int) -> Span:
        """Bring one of a pass's `count` chunks into `values`, widened and smoothed."""
        chunk = self.chunks.chunk(index)
        if index == 0 or not self.prefetch:
            self._fetch(row, chunk)
        if self.prefetch and index + 1 < count:
            self._fetch(row, self.chunks.chunk(index + 1))
        widen_next(self.values, self.x_in, chunk.count)
        if self.smooth:
            widen_next(self.spare, self.smooth_in, chunk.count)
            multiply(self.values, self.spare, chunk.count)
        return chunk

    def _fetch(self, row: _Row, chunk: Span) -> None:
        self.x_in.fetch(Window(row.start + chunk.start, chunk.count))
        if self.smooth:
            self.smooth_in.fetch(Window(row.smooth_start + chunk.start, chunk.count))

    def _extremes(self, count: int) -> Extremes:
        if not self.symmetric:
            return find_extremes(self.result, self.values, self.spare, count)
        find_peaks(self.result, self.values, self.spare, 1, count)
        peak = read_result(self.result)
        return Extremes(peak, -peak)


def _new_passes(
    pipe: asc.TPipe, gm: Tensors, tiling: DynamicQuantTilingData, buffers: int
) -> _Passes:
    chunks, smooth = shares.row_chunks(tiling), tiling.hasSmooth != 0
    smooth_size = 2 * chunks.size if smooth else 0
    return _Passes(
        chunks,
        gm.symmetric,
        smooth,
        prefetch=buffers > 1 and gm.symmetric,
        x_in=new_inlet(pipe, "x", gm.x, 2 * chunks.size, buffers),
        smooth_in=new_inlet(pipe, "smooth_scales", gm.smooth_scales, smooth_size, buffers),
        y_out=new_outlet(pipe, "y", gm.y, chunks.size, buffers),
        values=new_buffer(pipe, "values", 4 * chunks.size).get(asc.float32),
        spare=new_buffer(pipe, "spare", 4 * chunks.size).get(asc.float32),
        result=new_buffer(pipe, "result", BLOCK).get(asc.float32),
    )


def _chunked(buffers: int, grouped: bool) -> Body:
    def body(gm: Tensors, tiling: DynamicQuantTilingData, share: Share) -> None:
        length = row_length(tiling.rowLen)
        pipe = asc.TPipe()
        passes = _new_passes(pipe, gm, tiling, buffers)
        chunks, group = passes.chunks, shares.BEFORE_GROUPS
        used = (buffers * (5 if passes.smooth else 3) + 8) * chunks.size + BLOCK
        if grouped:
            ends = load_group_ends(pipe, gm, tiling)
            used += 4 * tiling.alignGroupNum

        # Scales wait in what is left of UB, and leave in batches.
        room = asc.u32(tiling.ubSize - 1024 - used) // (4 if gm.symmetric else 8)
        batch = min(asc.align_up(share.count, FLOATS_PER_BLOCK), room)
        batches = Share(share.start, share.count, batch)
        scales_out = new_scales_outlet(pipe, gm, batch, copy_out)

        for number in range(batches.loads):
            rows, scales = batches.load(number), scales_out.blank()
            for index in range(rows.start, rows.stop):
                if grouped:
                    group = group.advance_to(index, ends)
                row = _Row(index * length, group.index * length if grouped else 0)
                affine = passes.reduce(row)
                scales.record(index - rows.start, affine)
                if grouped and gm.symmetric and chunks.tail:
                    passes.send(row, chunks.chunk(chunks.whole), affine)
                    passes.quantise(row, affine, chunks.whole)
                else:
                    passes.quantise(row, affine, chunks.count)
            scales_out.send(scales, rows)

    return body
