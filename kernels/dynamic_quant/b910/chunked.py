"""The templates for rows that do not fit UB. One pass finds a row's extremes, a chunk at a time,
and a second reads the row again to quantise it."""

from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_kernels.common.buffers import (
    BLOCK,
    new_buffer,
)
from aicore_kernels.common.ordering import read_result
from aicore_kernels.common.spans import Share, Span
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
    widen_next,
)
from aicore_kernels.dynamic_quant.copies import load_group_ends, new_layout
from aicore_kernels.dynamic_quant.entry import Body, Tensors, row_length, template
from aicore_kernels.dynamic_quant.ports import (
    IN,
    OUT,
    Layout,
    Port,
    Window,
)
from aicore_kernels.dynamic_quant.scalars import NO_VALUES, Affine, Extremes, top
from aicore_kernels.dynamic_quant.scales import record, store_scales
from aicore_kernels.dynamic_quant.shares import Chunks, ShareRule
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
    prefetch: bool
    x_in: Port
    smooth_in: Port
    y_out: Port
    values: asc.LocalTensor
    spare: asc.LocalTensor
    result: asc.LocalTensor

    def reduce(self, row: _Row) -> Affine:
        """The first pass. It leaves the last chunk in `values`."""
        extremes = NO_VALUES
        for index in range(self.chunks.count):
            chunk = self._take(row, index, self.chunks.count)
            extremes = extremes.merged(self._extremes(chunk.count))
        dtype = self.y_out.tensor.dtype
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
        y = self.y_out.alloc()
        store(y, halves, chunk.count)
        self.y_out.store(y, Window(row.start + chunk.start, chunk.count))

    def _take(self, row: _Row, index: int, count: int) -> Span:
        """Bring one of a pass's `count` chunks into `values`, widened and smoothed."""
        chunk = self.chunks.chunk(index)
        if index == 0 or not self.prefetch:
            self._fetch(row, chunk)
        if self.prefetch and index + 1 < count:
            self._fetch(row, self.chunks.chunk(index + 1))
        widen_next(self.values, self.x_in, chunk.count)
        if self.smooth_in.used:
            widen_next(self.spare, self.smooth_in, chunk.count)
            multiply(self.values, self.spare, chunk.count)
        return chunk

    def _fetch(self, row: _Row, chunk: Span) -> None:
        self.x_in.fetch(Window(row.start + chunk.start, chunk.count))
        self.smooth_in.fetch(Window(row.smooth_start + chunk.start, chunk.count))

    def _extremes(self, count: int) -> Extremes:
        if not self.symmetric:
            return find_extremes(self.result, self.values, self.spare, count)
        find_peaks(self.result, self.values, self.spare, 1, count)
        peak = read_result(self.result)
        return Extremes(peak, -peak)


def _new_passes(layout: Layout, gm: Tensors, tiling: DynamicQuantTilingData) -> _Passes:
    pipe, chunks, smooth = layout.pipe, shares.row_chunks(tiling), tiling.hasSmooth != 0
    return _Passes(
        chunks,
        gm.symmetric,
        prefetch=layout.depth > 1 and gm.symmetric,
        x_in=layout.port("x", IN, gm.x, 2 * chunks.size),
        smooth_in=layout.port("smooth_scales", IN, gm.smooth_scales, 2 * chunks.size, smooth),
        y_out=layout.port("y", OUT, gm.y, chunks.size),
        values=new_buffer(pipe, "values", 4 * chunks.size).get(asc.float32),
        spare=new_buffer(pipe, "spare", 4 * chunks.size).get(asc.float32),
        result=new_buffer(pipe, "result", BLOCK).get(asc.float32),
    )


def _chunked(buffers: int, grouped: bool) -> Body:
    def body(gm: Tensors, tiling: DynamicQuantTilingData, share: Share) -> None:
        length = row_length(tiling.rowLen)
        layout = new_layout(buffers, not gm.symmetric)
        passes = _new_passes(layout, gm, tiling)
        chunks, group = passes.chunks, shares.BEFORE_GROUPS
        used = (buffers * (5 if passes.smooth_in.used else 3) + 8) * chunks.size + BLOCK
        if grouped:
            ends = load_group_ends(
                layout.pipe, gm.group_index, tiling.groupNum, tiling.alignGroupNum
            )
            used += 4 * tiling.alignGroupNum

        # Scales wait in what is left of UB, and leave in batches.
        room = asc.u32(tiling.ubSize - 1024 - used) // (4 if gm.symmetric else 8)
        batch = min(asc.align_up(share.count, FLOATS_PER_BLOCK), room)
        batches = Share(share.start, share.count, batch)
        scales_out = layout.with_depth(1).scales(gm.scales, batch)

        for number in range(batches.loads):
            rows, scales = batches.load(number), scales_out.alloc()
            for index in range(rows.start, rows.stop):
                if grouped:
                    group = group.advance_to(index, ends)
                row = _Row(index * length, group.index * length if grouped else 0)
                affine = passes.reduce(row)
                record(scales, index - rows.start, affine)
                if grouped and gm.symmetric and chunks.tail:
                    passes.send(row, chunks.chunk(chunks.whole), affine)
                    passes.quantise(row, affine, chunks.whole)
                else:
                    passes.quantise(row, affine, chunks.count)
            store_scales(scales_out, scales, rows)

    return body
