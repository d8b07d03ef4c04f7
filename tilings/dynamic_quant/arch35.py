"""The vendor's tiling for the 950."""

import math
from typing import NamedTuple

import numpy as np

from aicore_emu.chips import Chip
from aicore_emu.dtypes import DType
from aicore_emu.tiling import Tiling, align_down, align_up, ceil_div
from aicore_tilings.dynamic_quant.params import Params
from aicore_tilings.dynamic_quant.rows import cut_row, split_rows, too_small
from aicore_tilings.dynamic_quant.templates import EMPTY_KEY, key_for, make_tiling

LANES = 64
MAX_STEPS = 16  # of LANES channels, in a block
PER_CHANNEL_RESERVE = 8192


class Choice(NamedTuple):
    template: str
    fields: dict[str, int]
    double_buffer: bool = True


def tile(soc: Chip, params: Params) -> Tiling:
    if 0 in params.shape:
        return make_tiling(soc, EMPTY_KEY, workspace=soc.system_workspace)
    choose = _per_channel if params.mode == "perchannel" else _row_wise
    return finish(soc, params, choose(soc, params))


def finish(soc: Chip, params: Params, choice: Choice) -> Tiling:
    template, fields, double_buffer = choice
    is_default = np.float32(params.dst_type_max) < np.float32(1e-6)
    return make_tiling(
        soc,
        key_for(template, params, double_buffer=double_buffer),
        workspace=workspace(soc, params, template, fields["coreNum"]),
        hasSmooth=params.smooth,
        groupNum=params.experts,
        dstTypeMax=32768.0 if is_default else params.dst_type_max,
        **fields,
    )


def workspace(soc: Chip, params: Params, template: str, cores: int) -> int:
    """It holds partial results: one for each column in split-M, else for each core."""
    slots = math.prod(params.scale_shape) if template == "arch35_perchannel_split_m" else cores
    return soc.system_workspace + 4 * slots * (1 if params.symmetric else 2)


def _row_wise(soc: Chip, params: Params) -> Choice:
    rows, length = params.rows, params.row_length
    room = soc.ub_size - 1024
    row_cost = align_up(length, 16) * (13 if params.smooth else 11)
    chunk = align_down((soc.ub_size - 2048) // (12 if params.smooth else 8), 128)
    if row_cost >= 4 * room and may_slice_rows(params) and rows <= soc.cores // 2:
        return large_multicore(soc, params, soc.cores // rows, chunk)
    if row_cost > room:
        return tile_rows(soc, params, soc.cores, chunk=chunk)
    double_buffer = 2 * row_cost <= room
    load = room // (2 * row_cost) if double_buffer else 1
    return tile_rows(soc, params, soc.cores, load, double_buffer=double_buffer)


def tile_rows(
    soc: Chip,
    params: Params,
    cores: int,
    load: int = 1,
    chunk: int | None = None,
    double_buffer: bool = True,
) -> Choice:
    """Full load, `load` rows at a time; or with a `chunk`, large shape."""
    rows, length = params.rows, params.row_length
    stem = "arch35" + "_moe" * params.moe + "_pertensor" * (params.mode == "pertensor")
    # The split is over all cores, so with fewer rows than cores every started one is a head core.
    fields = {"coreNum": min(cores, rows), "rowLen": length} | split_rows(rows, cores, load)
    if chunk is None:
        return Choice(f"{stem}_full_load", fields, double_buffer)
    return Choice(f"{stem}_large_shape", fields | cut_row(soc, length, chunk))


def may_slice_rows(params: Params) -> bool:
    return params.mode == "pertoken" and not params.moe


def large_multicore(soc: Chip, params: Params, slices: int, chunk: int) -> Choice:
    """Each row is cut into slices, one a core, and the row fields describe those slices."""
    step = 2 if params.dst_dtype is DType.int4 else 1
    short = align_down(params.row_length // slices, step)
    rest = params.row_length - slices * short
    long = short + step if rest else short
    fields = {
        "coreNum": slices * params.rows,
        "rowLen": params.row_length,
        "headCoreNum": slices,
        "rowPerHeadCore": long,
        "rowPerTailCore": short,
        "multiRowNumHeadCore": rest // step or slices,  # how many slices are long
        "multiRowNumTailCore": 1,
    }
    return Choice("arch35_large_multicore", fields | cut_row(soc, long, chunk))


def _per_channel(soc: Chip, params: Params) -> Choice:
    batches, (m, n) = math.prod(params.shape[:-2]), params.shape[-2:]
    room = soc.ub_size - PER_CHANNEL_RESERVE
    steps_that_fit = (room - 4 * m) // (384 * m + 1024)
    if steps_that_fit >= 1:
        template = "arch35_perchannel_full_load"
        width = LANES * min(MAX_STEPS, steps_that_fit, ceil_div(n, LANES))
        block = (room - 4 * m) // (width * (6 * m + 16))
    else:
        recompute = batches * ceil_div(n, LANES) >= soc.cores
        template = "arch35_perchannel_recompute" if recompute else "arch35_perchannel_split_m"
        width = _fullest_width(soc.cores, batches, n) if recompute else LANES
        block = (room - 32 * width) // (6 * width + 4)
        if block < 1:
            raise too_small(soc, f"one row of {width} channels")
    return channel_blocks(params, template, soc.cores, width, block)


def channel_blocks(params: Params, template: str, cores: int, width: int, block: int) -> Choice:
    """A load is `width` channels of `block` batches in full load, and else of `block` rows."""
    batches, (m, n) = math.prod(params.shape[:-2]), params.shape[-2:]
    if template == "arch35_perchannel_full_load":
        m_block, m_blocks, batch_block = 0, 1, block
        blocks_per_column = batch_blocks = ceil_div(batches, batch_block)
        batch_tail = batches - (batch_blocks - 1) * batch_block
    else:
        m_block, m_blocks, batch_tail = block, ceil_div(m, block), 1
        if template == "arch35_perchannel_recompute":
            batch_block, batch_blocks, blocks_per_column = batches, 1, batches
        else:
            batch_block, batch_blocks, blocks_per_column = 1, batches, batches * m_blocks

    n_blocks = ceil_div(n, width)
    blocks = blocks_per_column * n_blocks
    head_blocks = ceil_div(blocks, cores)
    fields = {
        "coreNum": cores,
        "headCoreNum": blocks % cores or cores,  # an even split has only head cores
        "totalBatchLen": batches,
        "mLen": m,
        "mBlockSize": m_block,
        "mTailBlockSize": m - m_block * (m_blocks - 1),
        "mBlockNum": m_blocks,
        "nLen": n,
        "nBlockSize": width,
        "nTailBlockSize": n - width * (n_blocks - 1),
        "nBlockNum": n_blocks,
        "nBaseSize": LANES,
        "nBaseLoopNum": width // LANES,
        "blockPerHead": head_blocks,
        "blockPerTail": head_blocks - 1,
        "totalBlockNum": blocks,
        "batchBlockSize": batch_block,
        "batchTailBlockSize": batch_tail,
        "batchBlockNum": batch_blocks,
    }
    return Choice(template, fields)


def _fullest_width(cores: int, batches: int, n: int) -> int:
    """Of the widths that leave a block for every core, the widest whose last block is fullest."""
    widths = range(MAX_STEPS * LANES, 0, -LANES)
    return max(
        (width for width in widths if batches * ceil_div(n, width) >= cores),
        key=lambda width: (n % width or width) / width,
    )
