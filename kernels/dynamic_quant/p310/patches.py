"""The 310P's templates. A load is a patch of rows, or one chunk of each row of a patch."""

from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_kernels.common.buffers import new_buffer
from aicore_kernels.common.spans import Share, Span
from aicore_kernels.dynamic_quant import shares
from aicore_kernels.dynamic_quant.entry import Tensors, row_length, template
from aicore_kernels.dynamic_quant.p310.copies import copy_in, copy_out
from aicore_kernels.dynamic_quant.p310.recipes import Recipe
from aicore_kernels.dynamic_quant.ports import (
    IN,
    OUT,
    Layout,
    Pair,
    Port,
    Ports,
    Window,
    whole_rows,
)
from aicore_kernels.dynamic_quant.scalars import Extremes
from aicore_kernels.dynamic_quant.scales import record, store_scales
from aicore_kernels.dynamic_quant.shares import Chunks, ShareRule
from aicore_tilings.dynamic_quant import DynamicQuantTilingData


def aligned(share: ShareRule = shares.patches) -> asc.Kernel:
    """Key 10100, for rows that fill whole patches."""
    return template("p310_aligned", share, _whole_rows)


def unaligned(share: ShareRule = shares.patches_and_rest) -> asc.Kernel:
    """Key 11000, in which the last core also takes a short patch."""
    return template("p310_unaligned", share, _whole_rows)


def large(share: ShareRule = shares.patches_and_rest) -> asc.Kernel:
    """Key 11001, for rows that are cut into chunks and read twice."""
    return template("p310_large", share, _chunked_rows)


@dataclass(frozen=True)
class _Buffers:
    x_in: Port
    y_out: Port
    scales_out: Ports
    recipe: Recipe


def _new_buffers(gm: Tensors, rows: int, x_length: int, y_length: int, scales: int) -> _Buffers:
    layout = Layout(asc.TPipe(), 1, not gm.symmetric, copy_in, copy_out)
    return _Buffers(
        layout.with_depth(2).port("x", IN, gm.x, 2 * rows * x_length),
        layout.port("y", OUT, gm.y, rows * y_length),
        layout.scales(gm.scales, scales),
        Recipe(gm.symmetric, new_buffer(layout.pipe, "spare", 2 * x_length).get(asc.half)),
    )


def _whole_rows(gm: Tensors, tiling: DynamicQuantTilingData, share: Share) -> None:
    length = row_length(tiling.sizeH)
    ub = _new_buffers(gm, share.per_load, tiling.sizeX, tiling.sizeZOut, tiling.sizeCopyRow)
    ub.x_in.fetch(whole_rows(share.load(0), length))
    for load in range(share.loads):
        if load + 1 < share.loads:
            ub.x_in.fetch(whole_rows(share.load(load + 1), length))
        rows = share.load(load)
        x, y, scales = ub.x_in.take(), ub.y_out.alloc(), ub.scales_out.alloc()
        for row in range(rows.count):
            at = row * length
            affine = ub.recipe.affine(ub.recipe.extremes(x[at:], length))
            record(scales, row, affine)
            ub.recipe.quantise(y[at:], x[at:], affine, length)
        ub.x_in.free(x)
        ub.y_out.store(y, whole_rows(rows, length))
        store_scales(ub.scales_out, scales, rows)


@dataclass(frozen=True)
class _Running:
    """The extremes so far of a patch's rows. They wait where their scales and offsets will go."""

    slots: Pair

    def get(self, row: int) -> Extremes:
        high = self.slots.first.get_value(row, steers=False)
        second = self.slots.second
        return Extremes(high, second.get_value(row, steers=False) if second else -high)

    def put(self, row: int, extremes: Extremes) -> None:
        self.slots.set_values(row, extremes.high, extremes.low)


def _chunked_rows(gm: Tensors, tiling: DynamicQuantTilingData, share: Share) -> None:
    length, chunks = row_length(tiling.sizeH), shares.row_chunks(tiling)
    ub = _new_buffers(gm, share.per_load, chunks.size, chunks.size, tiling.sizeCopyRow)
    for load in range(share.loads):
        rows, scales = share.load(load), ub.scales_out.alloc()
        running = _Running(scales)
        _first_pass(ub, running, rows, length, chunks)
        for row in range(rows.count):
            affine = ub.recipe.affine(running.get(row))
            record(scales, row, affine)
            for index in range(chunks.whole):
                window = Window((rows.start + row) * length + index * chunks.size, chunks.size)
                x, y = ub.x_in.load(window), ub.y_out.alloc()
                ub.recipe.quantise(y, x, affine, chunks.size)
                ub.x_in.free(x)
                ub.y_out.store(y, window)
        store_scales(ub.scales_out, scales, rows)


def _first_pass(ub: _Buffers, running: _Running, rows: Span, length: int, chunks: Chunks) -> None:
    """Find the extremes of all the rows, and quantise their tail chunks while those are in UB."""
    for index in range(chunks.count):
        chunk = chunks.chunk(index)
        window = Window(rows.start * length + chunk.start, chunk.count, rows.count, length)
        x = ub.x_in.load(window)
        for row in range(rows.count):
            found = ub.recipe.extremes(x[row * chunk.count :], chunk.count)
            running.put(row, running.get(row).merged(found) if index else found)
        if index == chunks.whole:
            y = ub.y_out.alloc()
            for row in range(rows.count):
                at = row * chunk.count
                ub.recipe.quantise(y[at:], x[at:], ub.recipe.affine(running.get(row)), chunk.count)
            ub.y_out.store(y, window)
        ub.x_in.free(x)
