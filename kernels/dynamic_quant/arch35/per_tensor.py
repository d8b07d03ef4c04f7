"""One scale for all of x."""

import aicore_emu.lang as asc
from aicore_kernels.dynamic_quant.arch35.exchange import quantise_together
from aicore_kernels.dynamic_quant.arch35.options import read_options
from aicore_kernels.dynamic_quant.arch35.ports import Layout, Pair
from aicore_kernels.dynamic_quant.arch35.rows import open_rows
from aicore_kernels.dynamic_quant.shares import Chunks, Span, head_and_tail, row_chunks, single_rows
from aicore_tilings.dynamic_quant import DynamicQuantTilingDataArch35 as Tiling


def _template(whole_rows: bool) -> asc.Kernel:
    """Loads are whole rows, or else chunks of one row."""

    @asc.kernel(auto_sync=False)
    def per_tensor(
        x: asc.Tensor,
        smooth_scales: asc.Tensor,
        group_index: asc.Tensor,
        y: asc.Tensor,
        scale: asc.Tensor,
        offset: asc.Tensor,
        workspace: asc.Tensor,
        tiling: Tiling,
    ) -> None:
        core, cores = asc.get_block_idx(), tiling.coreNum
        if core >= cores:
            asc.sync_all()
            return
        layout = Layout(asc.TPipe(), read_options())
        if whole_rows:
            share, chunks = head_and_tail(tiling, core), Chunks(tiling.rowLen, 1, 0)
        else:
            share, chunks = single_rows(tiling, core), row_chunks(tiling)
        ends, holds_groups = group_index, whole_rows and layout.options.moe
        if holds_groups:
            ends = _fetch_group_ends(layout.pipe, group_index, tiling.groupNum)
        rows = open_rows(
            layout, x, smooth_scales, ends, y, tiling, share.per_load, chunks.size, asc.Per.TILE
        )
        quantise_together(
            layout,
            rows,
            share,
            first=0,
            chunks=chunks,
            keep=holds_groups,
            peers=Span(0, cores),
            cores=cores,
            outputs=Pair(scale, offset),
            workspace=workspace,
        )

    return per_tensor


def _fetch_group_ends(pipe: asc.TPipe, group_index: asc.Tensor, groups: int) -> asc.Tensor:
    """Into UB, ready for the scalar unit."""
    buffer = asc.TBuf(name="group_index")
    pipe.init_buffer(buffer, 4 * groups)
    ends = buffer.get(asc.int32)
    asc.data_copy_pad(ends, group_index, asc.DataCopyExtParams(1, 4 * groups))
    event_id = pipe.fetch_event_id(asc.HardEvent.MTE2_S)
    asc.set_flag(asc.HardEvent.MTE2_S, event_id)
    asc.wait_flag(asc.HardEvent.MTE2_S, event_id)
    return ends[:groups]


full_load = _template(whole_rows=True)
large_shape = _template(whole_rows=False)
