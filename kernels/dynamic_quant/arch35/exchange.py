"""Slices that span cores: each core measures its part, and quantises it after a barrier."""

import aicore_emu.lang as asc
from aicore_kernels.common.spans import Share, Span
from aicore_kernels.dynamic_quant.arch35 import vector_functions
from aicore_kernels.dynamic_quant.arch35.rows import Rows, Steps
from aicore_kernels.dynamic_quant.ports import CALC, IN, OUT, Layout, Pair, Window
from aicore_kernels.dynamic_quant.shares import Chunks

_SLOTS = 64
_BYTES = 4 * _SLOTS


def partial_result(value: asc.Lanes) -> asc.Lanes:
    return value


_highest = asc.vector_reduce(partial_result, "max")
_lowest = asc.vector_reduce(partial_result, "min")


def quantise_together(
    layout: Layout,
    rows: Rows,
    share: Share,
    first: int,
    chunks: Chunks,
    keep: bool,
    core: int,
    peers: Span,
    slots: Pair,
    outputs: Pair,
) -> None:
    """This core's part is `Rows.run_pass`'s. `slots` has one for each core. `peers` are the cores
    that share this one's slice, and the first of them writes `outputs`."""
    asymmetric = layout.asymmetric
    partial_out = layout.pair("own max", "own min", OUT, slots, _BYTES)
    partials_in = layout.pair("peers' max", "peers' min", IN, slots, _BYTES)
    scales_out = layout.scales(outputs, _SLOTS)
    highest = layout.port("max", CALC, slots.first, _BYTES, asymmetric)
    lowest = layout.port("min", CALC, slots.second, _BYTES, asymmetric)

    own = partial_out.alloc()
    vector_functions.clear(own, 1)
    rows.run_pass(share, first, chunks, Steps(measure=True, merge=True), own, keep)
    if not asymmetric:  # the largest peak gives the largest scale, so cores exchange scales
        vector_functions.derive(own, own, 1, rows.target)
    partial_out.store(own, Window(core, 1))

    asc.sync_all()

    scales = scales_out.alloc()
    merged = Pair(highest.alloc(), lowest.alloc()) if asymmetric else scales
    for start in range(peers.start, peers.stop, _SLOTS):
        count, later = min(_SLOTS, peers.stop - start), start > peers.start
        theirs = partials_in.load(Window(start, count))
        _highest(asc.Tile(merged.first, asc.Per.TILE), theirs.first, 1, count, later)
        if asymmetric:
            _lowest(asc.Tile(merged.second, asc.Per.TILE), theirs.second, 1, count, later)
        partials_in.free(theirs)
    if asymmetric:
        vector_functions.derive(scales, merged, 1, rows.target)
        highest.free(merged.first)
        lowest.free(merged.second)

    rows.run_pass(share, first, chunks, Steps(quantise=True), scales, keep)
    if core == peers.start:
        scales_out.store(scales, Window(0, 1))
    else:
        scales_out.free(scales)
