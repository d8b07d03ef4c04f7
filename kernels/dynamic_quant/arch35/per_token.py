"""One scale for each row."""

import aicore_emu.lang as asc
from aicore_kernels.common.spans import Share, Span
from aicore_kernels.dynamic_quant import shares
from aicore_kernels.dynamic_quant.arch35.exchange import quantise_together
from aicore_kernels.dynamic_quant.arch35.options import read_options
from aicore_kernels.dynamic_quant.arch35.rows import FIRST, Steps, open_rows
from aicore_kernels.dynamic_quant.entry import Tensors, template
from aicore_kernels.dynamic_quant.ports import Window
from aicore_kernels.dynamic_quant.shares import Chunks, ShareRule
from aicore_tilings.dynamic_quant import DynamicQuantTilingDataArch35 as Tiling


def full_load(share: ShareRule = shares.head_and_tail) -> asc.Kernel:
    """Whole rows fit UB, so x is read once."""
    return template("arch35_full_load", share, _full_load)


def moe_full_load(share: ShareRule = shares.head_and_tail) -> asc.Kernel:
    """As `full_load`. Smooth scales are also fetched at each change of group."""
    return template("arch35_moe_full_load", share, _full_load)


def large_shape(share: ShareRule = shares.single_rows) -> asc.Kernel:
    """A row passes through UB twice, in chunks. The last is quantised on its first visit."""
    return template("arch35_large_shape", share, _large_shape)


def moe_large_shape(share: ShareRule = shares.single_rows) -> asc.Kernel:
    """As `large_shape`, but only a tail chunk is quantised on its first visit."""
    return template("arch35_moe_large_shape", share, _large_shape)


def large_multicore(share: ShareRule = shares.row_parts) -> asc.Kernel:
    """Few and very long rows, each cut among several cores. A share is in elements of a row."""
    return template("arch35_large_multicore", share, _large_multicore, cores_meet=True)


def _full_load(gm: Tensors, tiling: Tiling, share: Share) -> None:
    options, length = read_options(), tiling.rowLen
    rows = open_rows(options, gm, tiling, gm.group_index, share.per_load, length, asc.Per.ROW)
    scales_out = options.layout.scales(gm.scales, share.per_load)
    held, steps = FIRST, Steps(measure=True, derive=True, quantise=True)
    for index in range(share.loads):
        load, scales = share.load(index), scales_out.alloc()
        held = rows.release(rows.process(load, Span(0, length), steps, scales, held))
        scales_out.store(scales, Window(load.start, load.count))


def _large_shape(gm: Tensors, tiling: Tiling, share: Share) -> None:
    options, chunks = read_options(), shares.row_chunks(tiling)
    rows = open_rows(options, gm, tiling, gm.group_index, 1, chunks.size, asc.Per.ROW)
    scales_out = options.layout.scales(gm.scales, 64)
    read_twice = chunks.whole if options.moe else chunks.count - 1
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


def _large_multicore(gm: Tensors, tiling: Tiling, part: Share) -> None:
    core, cores_a_row = asc.get_block_idx(), tiling.headCoreNum
    if core >= tiling.coreNum:
        asc.sync_all()
        return
    row, place = divmod(core, cores_a_row)
    options, size = read_options(), max(1, part.per_load)  # 0 where a rule leaves this core idle
    quantise_together(
        options.layout,
        open_rows(options, gm, tiling, asc.NO_TENSOR, 1, size, asc.Per.TILE),
        share=Share(row, 1, 1),
        first=part.start,
        chunks=Chunks(size, part.count // size, part.count % size),
        keep=False,
        core=core,
        peers=Span(core - place, cores_a_row),
        slots=gm.shared_extremes(tiling.coreNum),
        outputs=gm.scales.skip(row),
    )
