"""The two kernels: Fixpipe writes the results, or hands the sums to the vector cores."""

import aicore_emu.lang as asc
from aicore_emu.lang import GlobalTensor, HardEvent, PipeID, QuantModes
from aicore_kernels.library import dequant_mode, load_row
from aicore_kernels.quant_matmul.cube import multiply, open_cube
from aicore_kernels.quant_matmul.tiles import tile_at, tile_count
from aicore_kernels.quant_matmul.vector import dequantise, load_columns, open_vector
from aicore_tilings.quant_matmul import QuantMatmulTilingData as Tiling
from aicore_tilings.quant_matmul.structs import SLOTS

_FILLED, _EMPTIED = 0, 1
_WITHIN_BLOCK = 2


@asc.kernel(cores="cube", auto_sync=False)
def cube_only(
    x1: GlobalTensor,
    x2: GlobalTensor,
    scale: GlobalTensor,
    bias: GlobalTensor,
    y: GlobalTensor,
    tiling: Tiling,
) -> None:
    """`scale` holds packed words."""
    pipe, mode = asc.TPipe(), dequant_mode(y.dtype, tiling.isPerTensor == 0)
    cube = open_cube(pipe, x1, x2, bias, tiling)
    scales = asc.TBuf(asc.TPosition.C1)
    pipe.init_buffer(scales, tiling.baseN * 8)
    words = scales.get(asc.uint64)
    word = 0 if mode.per_column or mode == QuantModes.NoQuant else scale.get_int(0)

    asc.set_flag(HardEvent.FIX_MTE2)
    for index in range(asc.get_block_idx(), tile_count(tiling), tiling.usedCoreNum):
        tile = tile_at(tiling, index)
        sums, pitch = multiply(cube, tiling, tile), asc.align_up(tile.rows, 16)
        params = asc.FixpipeParamsV220(tile.columns, tile.rows, pitch, tiling.n, False, mode, word)
        if mode.per_column:
            # After the operands, so that none of their copies queues behind the last Fixpipe.
            asc.wait_flag(HardEvent.FIX_MTE2)
            load_row(words, scale[tile.left :], tile.columns)
            asc.set_flag(HardEvent.MTE2_FIX)
            asc.wait_flag(HardEvent.MTE2_FIX)
            asc.fixpipe(y[tile.y_start :], sums, words, params)
            asc.set_flag(HardEvent.FIX_MTE2)
        else:
            asc.fixpipe(y[tile.y_start :], sums, params)
        cube.sums.free_tensor(sums)
    asc.wait_flag(HardEvent.FIX_MTE2)


def _slot(workspace: GlobalTensor, tiling: Tiling, block: int, turn: int) -> GlobalTensor:
    size = tiling.baseM * tiling.baseN
    start = (block * SLOTS + turn % SLOTS) * size
    return workspace.reinterpret_cast(asc.int32)[start : start + size]


@asc.kernel(cores="mixed", auto_sync=False)
def cube_and_vector(
    x1: GlobalTensor,
    x2: GlobalTensor,
    scale: GlobalTensor,
    pertoken_scale: GlobalTensor,
    bias: GlobalTensor,
    y: GlobalTensor,
    workspace: GlobalTensor,
    tiling: Tiling,
) -> None:
    """The cube core fills its slots of the workspace in turn, and its vector cores empty them."""
    pipe, cores = asc.TPipe(), tiling.usedCoreNum
    block = asc.get_block_idx() // asc.get_task_ratio()
    turns = asc.ceil_div(tile_count(tiling) - block, cores)
    if asc.is_cube_core():
        cube = open_cube(pipe, x1, x2, bias, tiling)
        for turn in range(turns):
            tile = tile_at(tiling, block + turn * cores)
            sums = multiply(cube, tiling, tile)
            if turn >= SLOTS:
                asc.cross_core_wait_flag(_EMPTIED)
            height, width = asc.align_up(tile.rows, 16), asc.align_up(tile.columns, 16)
            params = asc.FixpipeParamsV220(tile.columns, tile.rows, height, width)
            asc.fixpipe(_slot(workspace, tiling, block, turn), sums, params)
            asc.cross_core_set_flag(_FILLED, _WITHIN_BLOCK, PipeID.PIPE_FIX)
            cube.sums.free_tensor(sums)
        return

    vector = open_vector(pipe, scale, pertoken_scale, bias, y, tiling)
    for turn in range(turns):
        tile, slot = tile_at(tiling, block + turn * cores), _slot(workspace, tiling, block, turn)
        half = asc.ceil_div(tile.rows, 2)
        first = asc.get_sub_block_idx() * half
        stop = min(first + half, tile.rows)
        if first < stop:
            load_columns(vector, tiling, tile)
        asc.cross_core_wait_flag(_FILLED)
        for top in range(first, stop, tiling.ubRows):
            dequantise(vector, tiling, tile, slot, top, min(tiling.ubRows, stop - top))
        if turn + SLOTS < turns:
            asc.cross_core_set_flag(_EMPTIED, _WITHIN_BLOCK, PipeID.PIPE_MTE2)
