"""Each tile is staged in L0C through the backdoor, converted into L1, and read back from there.

The backdoor's calls drain every pipe, so only the words need a flag.
"""

import aicore_emu.lang as asc
from aicore_emu.lang import HardEvent, QuantModes, TPosition
from aicore_kernels.common.spans import core_span
from aicore_kernels.library import dequant_mode, l0c_to_l1, load_row
from aicore_tilings.fixpipe_dequant import FixpipeDequantTilingData


@asc.kernel(cores="cube", auto_sync=False)
def fixpipe_dequant(
    acc: asc.GlobalTensor,
    deq: asc.GlobalTensor,
    y: asc.GlobalTensor,
    tiling: FixpipeDequantTilingData,
) -> None:
    m, n, tile_m, tile_n = tiling.m, tiling.n, tiling.tileM, tiling.tileN
    mode, relu = dequant_mode(y.dtype, tiling.isPerColumn != 0), tiling.relu != 0
    pipe = asc.TPipe()
    sums = asc.TBuf(TPosition.CO1)
    results = asc.TBuf(TPosition.A1)
    scales = asc.TBuf(TPosition.C1)
    pipe.init_buffer(sums, tile_m * tile_n * 4)
    pipe.init_buffer(results, tile_m * tile_n * y.dtype.sizeof())
    pipe.init_buffer(scales, tile_n * 8)
    l0c, l1, words = sums.get(asc.int32), results.get(y.dtype), scales.get(asc.uint64)
    word = 0 if mode.per_column else deq.get_int(0)

    core, across = asc.get_block_idx(), asc.ceil_div(n, tile_n)
    own = core_span(core, tiling.headCoreNum, tiling.tilesPerHeadCore, tiling.tilesPerTailCore)
    for tile in range(own.start, own.stop):
        top, left = tile // across * tile_m, tile % across * tile_n
        rows, columns = min(tile_m, m - top), min(tile_n, n - left)
        pitch = asc.align_up(rows, 16)
        matrix = asc.NzMatrix(rows, columns, n, pitch)
        asc.preload(l0c, acc[top * n + left :], matrix)
        if mode.per_column and (across > 1 or tile == own.start):
            load_row(words, deq[left:], columns)
            asc.set_flag(HardEvent.MTE2_FIX)
            asc.wait_flag(HardEvent.MTE2_FIX)

        # Whole blocks of output, so that an 8-bit strip is never the narrow kind.
        width = asc.align_up(columns, 32 // y.dtype.sizeof())
        params = asc.FixpipeParamsV220(width, rows, pitch, pitch, relu, mode, word)
        if mode == QuantModes.VDEQF16 and not relu:
            l0c_to_l1(l1, l0c, words, rows, columns, pitch, n)
        elif mode.per_column:
            asc.fixpipe(l1, l0c, words, params, asc.FixpipeConfig.CFG_NZ)
        else:
            asc.fixpipe(l1, l0c, params, asc.FixpipeConfig.CFG_NZ)
        asc.read_back(y[top * n + left :], l1, matrix)
