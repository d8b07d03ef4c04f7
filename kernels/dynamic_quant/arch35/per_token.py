"""One scale for each row."""

import aicore_emu.lang as asc
from aicore_kernels.dynamic_quant.arch35.exchange import quantise_together
from aicore_kernels.dynamic_quant.arch35.options import read_options
from aicore_kernels.dynamic_quant.arch35.ports import OUT, Layout, Pair, Window
from aicore_kernels.dynamic_quant.arch35.rows import FIRST, Steps, open_rows
from aicore_kernels.dynamic_quant.shares import (
    Chunks,
    Share,
    Span,
    deal,
    head_and_tail,
    row_chunks,
    single_rows,
)
from aicore_tilings.dynamic_quant import DynamicQuantTilingDataArch35 as Tiling


@asc.kernel(auto_sync=False)
def full_load(
    x: asc.Tensor,
    smooth_scales: asc.Tensor,
    group_index: asc.Tensor,
    y: asc.Tensor,
    scale: asc.Tensor,
    offset: asc.Tensor,
    tiling: Tiling,
) -> None:
    """Whole rows fit UB, so x is read once."""
    share, length = head_and_tail(tiling, asc.get_block_idx()), tiling.rowLen
    if not share.count:
        return
    layout = Layout(asc.TPipe(), read_options())
    rows = open_rows(
        layout, x, smooth_scales, group_index, y, tiling, share.per_load, length, asc.Per.ROW
    )
    scales_out = layout.pair("scale", "offset", OUT, Pair(scale, offset), 4 * share.per_load)
    held, steps = FIRST, Steps(measure=True, derive=True, quantise=True)
    for index in range(share.loads):
        load, scales = share.load(index), scales_out.alloc()
        held = rows.release(rows.process(load, Span(0, length), steps, scales, held))
        scales_out.store(scales, Window(load.start, load.count))


@asc.kernel(auto_sync=False)
def large_shape(
    x: asc.Tensor,
    smooth_scales: asc.Tensor,
    group_index: asc.Tensor,
    y: asc.Tensor,
    scale: asc.Tensor,
    offset: asc.Tensor,
    tiling: Tiling,
) -> None:
    """A row passes through UB twice, in chunks. The last may be quantised on its first visit."""
    share, chunks = single_rows(tiling, asc.get_block_idx()), row_chunks(tiling)
    if not share.count:
        return
    layout = Layout(asc.TPipe(), read_options())
    rows = open_rows(layout, x, smooth_scales, group_index, y, tiling, 1, chunks.size, asc.Per.ROW)
    scales_out = layout.pair("scale", "offset", OUT, Pair(scale, offset), 256)
    read_twice = chunks.whole if layout.options.moe else chunks.count - 1
    held = FIRST
    for row in range(share.start, share.stop):
        scales = scales_out.alloc()
        for index in range(chunks.count):
            last = index == chunks.count - 1
            steps = Steps(measure=True, merge=index > 0, derive=last, quantise=index >= read_twice)
            held = rows.process(Span(row, 1), chunks.chunk(index), steps, scales, held)
            held = rows.release(held)
        for index in range(read_twice):
            steps = Steps(quantise=True)
            held = rows.process(Span(row, 1), chunks.chunk(index), steps, scales, held)
            held = rows.release(held)
        scales_out.store(scales, Window(row, 1))


@asc.kernel(auto_sync=False)
def large_multicore(
    x: asc.Tensor,
    smooth_scales: asc.Tensor,
    y: asc.Tensor,
    scale: asc.Tensor,
    offset: asc.Tensor,
    workspace: asc.Tensor,
    tiling: Tiling,
) -> None:
    """Few and very long rows, each cut among several cores. The row fields describe the parts."""
    core, cores_a_row, size = asc.get_block_idx(), tiling.headCoreNum, tiling.innerLoopEle
    if core >= tiling.coreNum:
        asc.sync_all()
        return
    row, place = divmod(core, cores_a_row)
    part = deal(place, tiling.multiRowNumHeadCore, tiling.rowPerHeadCore, tiling.rowPerTailCore)
    layout = Layout(asc.TPipe(), read_options())
    quantise_together(
        layout,
        open_rows(layout, x, smooth_scales, asc.NO_TENSOR, y, tiling, 1, size, asc.Per.TILE),
        share=Share(row, 1, 1),
        first=part.start,
        chunks=Chunks(size, part.count // size, part.count % size),
        keep=False,
        peers=Span(core - place, cores_a_row),
        cores=tiling.coreNum,
        outputs=Pair(scale, offset).skip(row),
        workspace=workspace,
    )
