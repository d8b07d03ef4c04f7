"""x as rows, for the per-token and per-tensor templates: one load, and passes over many."""

from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_kernels.common.buffers import pitch_of
from aicore_kernels.common.spans import Share, Span
from aicore_kernels.dynamic_quant.arch35 import vector_functions
from aicore_kernels.dynamic_quant.arch35.options import Options, read_target
from aicore_kernels.dynamic_quant.entry import Tensors, row_length
from aicore_kernels.dynamic_quant.ports import IN, OUT, Pair, Port, Window
from aicore_kernels.dynamic_quant.recipes import Target
from aicore_kernels.dynamic_quant.shares import BEFORE_GROUPS, Chunks, Group
from aicore_tilings.dynamic_quant import DynamicQuantTilingDataArch35 as Tiling


@dataclass(frozen=True)
class Steps:
    """What happens to a load while it is in UB."""

    measure: bool = False
    merge: bool = False
    """The measurement adds to that of earlier loads."""
    derive: bool = False
    quantise: bool = False


@dataclass(frozen=True)
class Smoothing:
    """The group of the last row, and its smooth scales if they are still in UB."""

    group: Group
    local: asc.Tensor


FIRST = Smoothing(BEFORE_GROUPS, asc.NO_TENSOR)
_ALL_ROWS = Group(0, 2**63 - 1)


@dataclass(frozen=True)
class Rows:
    x: Port
    smooth: Port
    y: Port
    group_ends: asc.Tensor
    """Left out where all rows share their smooth scales."""
    length: int
    target: Target
    per: asc.Per
    """Whether each row has its own scale, or a whole load has one."""

    def process(
        self, rows: Span, columns: Span, steps: Steps, scales: Pair, held: Smoothing
    ) -> Smoothing:
        """One load. `scales` holds the extremes until scale and offset are derived from them."""
        width = columns.count
        window = Window(rows.start * self.length + columns.start, width, rows.count, self.length)
        x = self.x.load(window)
        y = self.y.alloc() if steps.quantise else asc.NO_TENSOR
        row = rows.start
        while row < rows.stop:  # a group at a time
            held = self.smoothing(row, columns, held)
            done, count = row - rows.start, min(held.group.end, rows.stop) - row
            own = scales.skip(done if self.per == asc.Per.ROW else 0)
            source = x[done * pitch_of(width, x.dtype) :]
            smooth = asc.Tile(held.local, asc.Per.COLUMN)
            if steps.measure:
                vector_functions.measure(own, self.per, source, smooth, count, width, steps.merge)
            if steps.derive:
                vector_functions.derive(own, own, count, self.target)
            if steps.quantise:
                result = y[done * pitch_of(width, y.dtype) :]
                vector_functions.quantise(result, own, self.per, source, smooth, count, width)
            row += count
        self.x.free(x)
        self.y.store(y, window)
        return held

    def smoothing(self, row: int, columns: Span, held: Smoothing) -> Smoothing:
        group = held.group.advance_to(row, self.group_ends) if self.group_ends else _ALL_ROWS
        if held.local and group.index == held.group.index:
            return held
        self.smooth.free(held.local)
        window = Window(group.index * self.length + columns.start, columns.count)
        return Smoothing(group, self.smooth.load(window))

    def release(self, held: Smoothing) -> Smoothing:
        """The next load fetches its smooth scales anew."""
        self.smooth.free(held.local)
        return Smoothing(held.group, asc.NO_TENSOR)

    def run_pass(
        self, share: Share, first: int, chunks: Chunks, steps: Steps, scales: Pair, keep: bool
    ) -> None:
        """Every load of a share, in `chunks` from column `first`. `keep` is for a single chunk,
        whose smooth scales then stay in UB until the group changes."""
        held = FIRST
        for load in range(share.loads):
            for index in range(chunks.count):
                chunk = chunks.chunk(index)
                columns = Span(first + chunk.start, chunk.count)
                held = self.process(share.load(load), columns, steps, scales, held)
                if not keep:
                    held = self.release(held)
        self.release(held)


def open_rows(
    options: Options,
    gm: Tensors,
    tiling: Tiling,
    group_ends: asc.Tensor,
    rows: int,
    columns: int,
    per: asc.Per,
) -> Rows:
    """With buffers for loads of so many rows and columns. y gets a byte even for int4."""
    layout, row_bytes = options.layout, 2 * pitch_of(columns, gm.x.dtype)
    if options.moe and not group_ends:
        raise ValueError("the tiling key is for expert groups, but there is no group_index")
    return Rows(
        layout.port("x", IN, gm.x, rows * row_bytes),
        layout.port("smooth", IN, gm.smooth_scales, row_bytes, options.smooth),
        layout.port("y", OUT, gm.y, rows * pitch_of(columns, gm.y.dtype)),
        group_ends if options.moe else asc.NO_TENSOR,
        row_length(tiling.rowLen),
        read_target(gm.y.dtype, tiling),
        per,
    )
