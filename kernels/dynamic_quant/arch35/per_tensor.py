"""One scale for all of x."""

import aicore_emu.lang as asc
from aicore_kernels.common.spans import Share, Span
from aicore_kernels.dynamic_quant import shares
from aicore_kernels.dynamic_quant.arch35.exchange import quantise_together
from aicore_kernels.dynamic_quant.arch35.options import read_options
from aicore_kernels.dynamic_quant.arch35.rows import open_rows
from aicore_kernels.dynamic_quant.copies import load_group_ends
from aicore_kernels.dynamic_quant.entry import Body, Tensors, template
from aicore_kernels.dynamic_quant.shares import Chunks, ShareRule
from aicore_tilings.dynamic_quant import DynamicQuantTilingDataArch35 as Tiling


def pertensor_full_load(share: ShareRule = shares.head_and_tail) -> asc.Kernel:
    """A load is some whole rows. Every row is read twice."""
    return template(
        "arch35_pertensor_full_load", share, _per_tensor(chunked=False), cores_meet=True
    )


def moe_pertensor_full_load(share: ShareRule = shares.head_and_tail) -> asc.Kernel:
    """It also holds `group_index` in UB, and keeps smooth scales until the group changes."""
    return template(
        "arch35_moe_pertensor_full_load", share, _per_tensor(chunked=False), cores_meet=True
    )


def pertensor_large_shape(share: ShareRule = shares.single_rows) -> asc.Kernel:
    """A load is a chunk of one row. Every chunk is read twice."""
    return template(
        "arch35_pertensor_large_shape", share, _per_tensor(chunked=True), cores_meet=True
    )


def moe_pertensor_large_shape(share: ShareRule = shares.single_rows) -> asc.Kernel:
    """As `pertensor_large_shape`, with the smooth scales of each row's group."""
    return template(
        "arch35_moe_pertensor_large_shape", share, _per_tensor(chunked=True), cores_meet=True
    )


def _per_tensor(chunked: bool) -> Body:
    def body(gm: Tensors, tiling: Tiling, share: Share) -> None:
        core, cores = asc.get_block_idx(), tiling.coreNum
        if core >= cores:
            asc.sync_all()
            return
        options = read_options()
        if chunked:
            own, chunks = Share(share.start, share.count, 1), shares.row_chunks(tiling)
        else:
            own, chunks = share, Chunks(tiling.rowLen, 1, 0)
        ends, holds_groups = gm.group_index, options.moe and not chunked
        if holds_groups:
            ends = load_group_ends(options.layout.pipe, ends, tiling.groupNum, tiling.groupNum)
        quantise_together(
            options.layout,
            open_rows(options, gm, tiling, ends, own.per_load, chunks.size, asc.Per.TILE),
            own,
            first=0,
            chunks=chunks,
            keep=holds_groups,
            core=core,
            peers=Span(0, cores),
            slots=gm.shared_extremes(cores),
            outputs=gm.scales,
        )

    return body
