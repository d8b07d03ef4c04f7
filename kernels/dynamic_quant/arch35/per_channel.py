"""One scale for each column of each matrix."""

import aicore_emu.lang as asc
from aicore_kernels.dynamic_quant.arch35 import sweeps
from aicore_kernels.dynamic_quant.arch35.blocks import (
    batch_block,
    column_block,
    open_matrices,
    own_blocks,
    row_block,
)
from aicore_kernels.dynamic_quant.arch35.options import read_options
from aicore_kernels.dynamic_quant.arch35.ports import (
    CALC,
    IN,
    OUT,
    Layout,
    Pair,
    Ports,
    Window,
    halves,
    local_pitch,
)
from aicore_kernels.dynamic_quant.recipes import target_of
from aicore_kernels.dynamic_quant.shares import Share, Span
from aicore_tilings.dynamic_quant import DynamicQuantTilingDataArch35 as Tiling


@asc.kernel(auto_sync=False)
def full_load(
    x: asc.Tensor,
    smooth_scales: asc.Tensor,
    y: asc.Tensor,
    scale: asc.Tensor,
    offset: asc.Tensor,
    tiling: Tiling,
) -> None:
    """All rows of some batches fit UB, so x is read once."""
    m, most, blocks = tiling.mLen, tiling.batchBlockSize, own_blocks(tiling)
    if not blocks.count:
        return
    layout, target = Layout(asc.TPipe(), read_options()), target_of(y.dtype, tiling.dstTypeMax)
    matrices = open_matrices(layout, x, smooth_scales, y, tiling, m, most)
    size = 4 * most * tiling.nBlockSize
    scales_out = layout.pair("scale", "offset", OUT, Pair(scale, offset), size)
    for block in range(blocks.start, blocks.stop):
        across, deep = divmod(block, tiling.batchBlockNum)
        batches, columns = batch_block(tiling, deep), column_block(tiling, across)
        window = matrices.window(batches.start, Span(0, batches.count * m), columns)
        values, smooth = matrices.x.load(window), matrices.load_smooth(Span(0, m))
        results, scales, width = matrices.y.alloc(), scales_out.alloc(), columns.count
        for batch in range(batches.count):
            source = values[batch * m * local_pitch(width, x.dtype) :]
            result = results[batch * m * local_pitch(width, y.dtype) :]
            own = scales.skip(batch * local_pitch(width, asc.float32))
            sweeps.measure(own, asc.Per.COLUMN, source, smooth, m, width)
            sweeps.derive(own, own, width, target)
            sweeps.quantise(result, own, asc.Per.COLUMN, source, smooth, m, width)
        matrices.x.free(values)
        matrices.smooth.free(smooth.tensor)
        matrices.y.store(results, window)
        scales_out.store(scales, matrices.channels(batches.start, columns, batches.count))


@asc.kernel(auto_sync=False)
def recompute(
    x: asc.Tensor,
    smooth_scales: asc.Tensor,
    y: asc.Tensor,
    scale: asc.Tensor,
    offset: asc.Tensor,
    tiling: Tiling,
) -> None:
    """A core has all rows of its columns, and streams them through UB twice."""
    blocks, size, outputs = own_blocks(tiling), 4 * tiling.nBlockSize, Pair(scale, offset)
    if not blocks.count:
        return
    layout, target = Layout(asc.TPipe(), read_options()), target_of(y.dtype, tiling.dstTypeMax)
    matrices = open_matrices(layout, x, smooth_scales, y, tiling, tiling.mBlockSize)
    running = layout.pair("max", "min", CALC, outputs, size)
    scales_out = layout.pair("scale", "offset", OUT, outputs, size)
    for block in range(blocks.start, blocks.stop):
        batch, across = divmod(block, tiling.nBlockNum)
        columns, extremes = column_block(tiling, across), running.alloc()
        sweeps.clear(extremes, columns.count)
        for down in range(tiling.mBlockNum):
            matrices.measure(extremes, batch, row_block(tiling, down), columns, merge=True)
        scales = scales_out.alloc()
        sweeps.derive(scales, extremes, columns.count, target)
        running.free(extremes)
        for down in range(tiling.mBlockNum):
            matrices.quantise(scales, batch, row_block(tiling, down), columns)
        scales_out.store(scales, matrices.channels(batch, columns))


@asc.kernel(auto_sync=False)
def split_m(
    x: asc.Tensor,
    smooth_scales: asc.Tensor,
    y: asc.Tensor,
    scale: asc.Tensor,
    offset: asc.Tensor,
    workspace: asc.Tensor,
    tiling: Tiling,
) -> None:
    """Cores share columns, whose extremes they merge in the workspace with atomic copies."""
    layout, target = Layout(asc.TPipe(), read_options()), target_of(y.dtype, tiling.dstTypeMax)
    blocks, size = own_blocks(tiling), 4 * tiling.nBlockSize
    merged = halves(workspace, tiling.totalBatchLen * tiling.nLen)

    matrices = open_matrices(layout, x, smooth_scales, asc.NO_TENSOR, tiling, tiling.mBlockSize)
    extremes_out = layout.pair("max", "min", OUT, merged, size)
    _clear_workspace(extremes_out, blocks, tiling)
    asc.sync_all()

    for block in range(blocks.start, blocks.stop):
        batch, rows, columns = _locate(tiling, block)
        extremes = extremes_out.alloc()
        matrices.measure(extremes, batch, rows, columns, merge=False)
        _merge_into_workspace(extremes_out, extremes, matrices.channels(batch, columns))
    asc.sync_all()

    layout.pipe.reset()
    matrices = open_matrices(layout, x, smooth_scales, y, tiling, tiling.mBlockSize)
    extremes_in = layout.pair("max", "min", IN, merged, size)
    scales_out = layout.pair("scale", "offset", OUT, Pair(scale, offset), size)
    for block in range(blocks.start, blocks.stop):
        batch, rows, columns = _locate(tiling, block)
        channels = matrices.channels(batch, columns)
        extremes, scales = extremes_in.load(channels), scales_out.alloc()
        sweeps.derive(scales, extremes, columns.count, target)
        extremes_in.free(extremes)
        matrices.quantise(scales, batch, rows, columns)
        if rows.start == 0:
            scales_out.store(scales, channels)
        else:
            scales_out.free(scales)


def _locate(tiling: Tiling, block: int) -> tuple[int, Span, Span]:
    """The batch, the rows and the columns of one of split-M's blocks."""
    strip, down = divmod(block, tiling.mBlockNum)
    batch, across = divmod(strip, tiling.nBlockNum)
    return batch, row_block(tiling, down), column_block(tiling, across)


def _clear_workspace(ports: Ports, blocks: Span, tiling: Tiling) -> None:
    """A batch falls to the core that has its last block."""
    per_batch = tiling.mBlockNum * tiling.nBlockNum
    first, stop = blocks.start // per_batch, blocks.stop // per_batch
    channels = Share(first * tiling.nLen, (stop - first) * tiling.nLen, tiling.nBlockSize)
    for index in range(channels.loads):
        part, extremes = channels.load(index), ports.alloc()
        sweeps.clear(extremes, part.count)
        ports.store(extremes, Window(part.start, part.count))


def _merge_into_workspace(ports: Ports, extremes: Pair, window: Window) -> None:
    asc.set_atomic_max(asc.float32)
    ports.first.store(extremes.first, window)
    if extremes.second:
        asc.set_atomic_min(asc.float32)
        ports.second.store(extremes.second, window)
    asc.set_atomic_none()
