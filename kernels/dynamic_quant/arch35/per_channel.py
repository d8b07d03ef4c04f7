"""One scale for each column of each matrix."""

import aicore_emu.lang as asc
from aicore_kernels.common.buffers import pitch_of
from aicore_kernels.common.spans import Share, Span
from aicore_kernels.dynamic_quant import shares
from aicore_kernels.dynamic_quant.arch35 import vector_functions
from aicore_kernels.dynamic_quant.arch35.blocks import (
    batch_block,
    column_block,
    open_matrices,
    row_block,
)
from aicore_kernels.dynamic_quant.arch35.options import read_options, read_target
from aicore_kernels.dynamic_quant.entry import Tensors, template
from aicore_kernels.dynamic_quant.ports import CALC, IN, OUT, Pair, Ports, Window
from aicore_kernels.dynamic_quant.shares import ShareRule
from aicore_tilings.dynamic_quant import DynamicQuantTilingDataArch35 as Tiling


def perchannel_full_load(share: ShareRule = shares.channel_blocks) -> asc.Kernel:
    """All rows of some batches fit UB, so x is read once."""
    return template("arch35_perchannel_full_load", share, _full_load)


def perchannel_recompute(share: ShareRule = shares.channel_blocks) -> asc.Kernel:
    """A core has all rows of its columns, and streams them through UB twice."""
    return template("arch35_perchannel_recompute", share, _recompute)


def perchannel_split_m(share: ShareRule = shares.channel_blocks) -> asc.Kernel:
    """Cores share columns, whose extremes they merge in the workspace with atomic copies."""
    return template("arch35_perchannel_split_m", share, _split_m, cores_meet=True)


def _full_load(gm: Tensors, tiling: Tiling, blocks: Share) -> None:
    options, target = read_options(), read_target(gm.y.dtype, tiling)
    m, most = tiling.mLen, tiling.batchBlockSize
    matrices = open_matrices(options, gm, tiling, m, most)
    scales_out = options.layout.scales(gm.scales, most * tiling.nBlockSize)
    for block in range(blocks.start, blocks.stop):
        across, deep = divmod(block, tiling.batchBlockNum)
        batches, columns = batch_block(tiling, deep), column_block(tiling, across)
        window = matrices.window(batches.start, Span(0, batches.count * m), columns)
        values, smooth = matrices.x.load(window), matrices.load_smooth(Span(0, m))
        results, scales, width = matrices.y.alloc(), scales_out.alloc(), columns.count
        for batch in range(batches.count):
            source = values[batch * m * pitch_of(width, gm.x.dtype) :]
            result = results[batch * m * pitch_of(width, gm.y.dtype) :]
            own = scales.skip(batch * pitch_of(width, asc.float32))
            vector_functions.measure(own, asc.Per.COLUMN, source, smooth, m, width)
            vector_functions.derive(own, own, width, target)
            vector_functions.quantise(result, own, asc.Per.COLUMN, source, smooth, m, width)
        matrices.x.free(values)
        matrices.smooth.free(smooth.tensor)
        matrices.y.store(results, window)
        scales_out.store(scales, matrices.channels(batches.start, columns, batches.count))


def _recompute(gm: Tensors, tiling: Tiling, blocks: Share) -> None:
    options, target = read_options(), read_target(gm.y.dtype, tiling)
    matrices = open_matrices(options, gm, tiling, tiling.mBlockSize)
    running = options.layout.pair("max", "min", CALC, gm.scales, 4 * tiling.nBlockSize)
    scales_out = options.layout.scales(gm.scales, tiling.nBlockSize)
    for block in range(blocks.start, blocks.stop):
        batch, across = divmod(block, tiling.nBlockNum)
        columns, extremes = column_block(tiling, across), running.alloc()
        vector_functions.clear(extremes, columns.count)
        for down in range(tiling.mBlockNum):
            matrices.measure(extremes, batch, row_block(tiling, down), columns, merge=True)
        scales = scales_out.alloc()
        vector_functions.derive(scales, extremes, columns.count, target)
        running.free(extremes)
        for down in range(tiling.mBlockNum):
            matrices.quantise(scales, batch, row_block(tiling, down), columns)
        scales_out.store(scales, matrices.channels(batch, columns))


def _split_m(gm: Tensors, tiling: Tiling, blocks: Share) -> None:
    options, target = read_options(), read_target(gm.y.dtype, tiling)
    merged, size = gm.shared_extremes(tiling.totalBatchLen * tiling.nLen), 4 * tiling.nBlockSize

    matrices = open_matrices(options, gm, tiling, tiling.mBlockSize, with_y=False)
    extremes_out = options.layout.pair("max", "min", OUT, merged, size)
    _clear_workspace(extremes_out, blocks, tiling)
    asc.sync_all()

    for block in range(blocks.start, blocks.stop):
        batch, rows, columns = _locate(tiling, block)
        extremes = extremes_out.alloc()
        matrices.measure(extremes, batch, rows, columns, merge=False)
        _merge_into_workspace(extremes_out, extremes, matrices.channels(batch, columns))
    asc.sync_all()

    options.layout.pipe.reset()
    matrices = open_matrices(options, gm, tiling, tiling.mBlockSize)
    extremes_in = options.layout.pair("max", "min", IN, merged, size)
    scales_out = options.layout.scales(gm.scales, tiling.nBlockSize)
    for block in range(blocks.start, blocks.stop):
        batch, rows, columns = _locate(tiling, block)
        channels = matrices.channels(batch, columns)
        extremes, scales = extremes_in.load(channels), scales_out.alloc()
        vector_functions.derive(scales, extremes, columns.count, target)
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
        vector_functions.clear(extremes, part.count)
        ports.store(extremes, Window(part.start, part.count))


def _merge_into_workspace(ports: Ports, extremes: Pair, window: Window) -> None:
    asc.set_atomic_max(asc.float32)
    ports.first.store(extremes.first, window)
    if extremes.second:
        asc.set_atomic_min(asc.float32)
        ports.second.store(extremes.second, window)
    asc.set_atomic_none()
