"""x as [batch, M, N] in blocks, for the per-channel templates."""

from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_kernels.common.buffers import size_of
from aicore_kernels.common.spans import Span
from aicore_kernels.dynamic_quant.arch35 import vector_functions
from aicore_kernels.dynamic_quant.arch35.options import Options
from aicore_kernels.dynamic_quant.entry import Tensors
from aicore_kernels.dynamic_quant.ports import IN, OUT, Pair, Port, Window
from aicore_tilings.dynamic_quant import DynamicQuantTilingDataArch35 as Tiling


def _block(index: int, count: int, size: int, last_size: int) -> Span:
    return Span(index * size, last_size if index == count - 1 else size)


def batch_block(tiling: Tiling, index: int) -> Span:
    return _block(index, tiling.batchBlockNum, tiling.batchBlockSize, tiling.batchTailBlockSize)


def row_block(tiling: Tiling, index: int) -> Span:
    return _block(index, tiling.mBlockNum, tiling.mBlockSize, tiling.mTailBlockSize)


def column_block(tiling: Tiling, index: int) -> Span:
    return _block(index, tiling.nBlockNum, tiling.nBlockSize, tiling.nTailBlockSize)


@dataclass(frozen=True)
class Matrices:
    x: Port
    smooth: Port
    y: Port
    m: int
    n: int

    def window(self, batch: int, rows: Span, columns: Span) -> Window:
        """Of x or y. The rows may run on into later batches."""
        start = (batch * self.m + rows.start) * self.n + columns.start
        return Window(start, columns.count, rows.count, self.n)

    def channels(self, batch: int, columns: Span, batches: int = 1) -> Window:
        """Of scale, or of anything else with a value for each channel."""
        return Window(batch * self.n + columns.start, columns.count, batches, self.n)

    def load_smooth(self, rows: Span) -> asc.Tile:
        return asc.Tile(self.smooth.load(Window(rows.start, rows.count)), asc.Per.ROW)

    def measure(self, extremes: Pair, batch: int, rows: Span, columns: Span, merge: bool) -> None:
        x, smooth = self.x.load(self.window(batch, rows, columns)), self.load_smooth(rows)
        vector_functions.measure(
            extremes, asc.Per.COLUMN, x, smooth, rows.count, columns.count, merge
        )
        self.x.free(x)
        self.smooth.free(smooth.tensor)

    def quantise(self, scales: Pair, batch: int, rows: Span, columns: Span) -> None:
        window = self.window(batch, rows, columns)
        x, smooth, y = self.x.load(window), self.load_smooth(rows), self.y.alloc()
        vector_functions.quantise(y, scales, asc.Per.COLUMN, x, smooth, rows.count, columns.count)
        self.x.free(x)
        self.smooth.free(smooth.tensor)
        self.y.store(y, window)


def open_matrices(
    options: Options, gm: Tensors, tiling: Tiling, rows: int, batches: int = 1, with_y: bool = True
) -> Matrices:
    """With buffers for so many rows of so many batches. A phase that only measures leaves y out."""
    layout, elements = options.layout, batches * rows * tiling.nBlockSize
    return Matrices(
        layout.port("x", IN, gm.x, 2 * elements),
        layout.port("smooth", IN, gm.smooth_scales, 2 * rows, options.smooth),
        layout.port("y", OUT, gm.y, size_of(elements, gm.y.dtype), with_y),
        tiling.mLen,
        tiling.nLen,
    )
