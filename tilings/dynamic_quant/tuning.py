"""The tilings that `tune` may try: each template that computes the request, with its sizes free."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from aicore_emu.chips import Chip, Family
from aicore_emu.operators.sweeping import Space, core_counts, ladder
from aicore_emu.tiling import Tiling, align_up, ceil_div
from aicore_tilings.dynamic_quant import arch35, b910, p310
from aicore_tilings.dynamic_quant.params import Params
from aicore_tilings.dynamic_quant.rows import MAX_ROWS_PER_LOAD, cut_row

_LEAST_BYTES = 3
"""Of UB for an element: its input and its output. The dry run finds what really fits."""
_CHUNK_GRAIN = 128


def spaces(soc: Chip, params: Params) -> Iterator[Space]:
    if all(params.shape):
        yield from _BY_FAMILY[soc.family](soc, params)


def _loads(soc: Chip, params: Params, grain: int = 1) -> list[int]:
    fit = soc.ub_size // (_LEAST_BYTES * params.row_length)
    return ladder(min(fit, align_up(params.rows, grain), MAX_ROWS_PER_LOAD), grain)


def _chunks(soc: Chip, length: int, bytes_each: int) -> list[int]:
    """The sizes that cut a row most evenly into each number of chunks."""
    least = ceil_div(length * bytes_each, soc.ub_size)
    counts = {least * times // 2 + more for times in (2, 3, 4, 6) for more in range(3)}
    return sorted({align_up(ceil_div(length, count), _CHUNK_GRAIN) for count in counts})


def _on_a2(soc: Chip, params: Params) -> Iterator[Space]:
    rows, length = params.rows, params.row_length

    def build(template: str, **knobs: Any) -> Tiling:
        _, fields = b910.tile_rows(soc, params, template, **knobs)
        if template == "b910_multi_row":  # whose tail cores always take one row fewer
            fields["rowPerHeadCore"] = rows // fields["coreNum"] + 1
        return b910.finish(soc, params, (template, fields))

    whole = ["b910_moe"] if params.moe else ["b910_single_buffer", "b910_double_buffer"]
    whole += b910.whole_load_templates(params)
    cores = core_counts(min(soc.cores, rows))
    for template in whole:
        yield Space(
            knobs={"cores": cores, "load": _loads(soc, params)}, build=partial(build, template)
        )
    chunked = "b910_moe_large_shape" if params.moe else "b910_large_shape"
    chunks = [chunk for chunk in _chunks(soc, length, 11) if chunk <= length]
    yield Space(knobs={"cores": cores, "chunk": chunks}, build=partial(build, chunked))


def _on_310p(soc: Chip, params: Params) -> Iterator[Space]:
    cores, eight = core_counts(soc.cores), p310.SCALES_PER_BLOCK

    def build(cores: int, patch: int = eight, chunk: int = 0) -> Tiling:
        chunks = cut_row(soc, params.row_length, chunk) if chunk else {}
        return p310.tile_patches(soc, params, cores, patch, chunks)

    yield Space(knobs={"cores": cores, "patch": _loads(soc, params, eight)}, build=build)
    if params.row_length > p310.CHUNK:
        chunks = _chunks(soc, params.row_length, 5 * eight)
        yield Space(knobs={"cores": cores, "chunk": chunks}, build=build)


def _on_950(soc: Chip, params: Params) -> Iterator[Space]:
    if params.mode == "perchannel":
        yield from _per_channel(soc, params)
        return
    rows, length = params.rows, params.row_length

    def build(**knobs: Any) -> Tiling:
        return arch35.finish(soc, params, arch35.tile_rows(soc, params, **knobs))

    def split(slices: int, chunk: int) -> Tiling:
        return arch35.finish(soc, params, arch35.large_multicore(soc, params, slices, chunk))

    cores, chunks = core_counts(min(soc.cores, rows)), _chunks(soc, length, 6)
    for double_buffer in (True, False):
        knobs = {"cores": cores, "load": _loads(soc, params)}
        yield Space(knobs=knobs, build=partial(build, double_buffer=double_buffer))
    yield Space(knobs={"cores": cores, "chunk": [c for c in chunks if c <= length]}, build=build)
    if arch35.may_slice_rows(params):
        slices = range(2, min(soc.cores // rows, length // _CHUNK_GRAIN) + 1)
        yield Space(knobs={"slices": slices, "chunk": chunks}, build=split)


def _per_channel(soc: Chip, params: Params) -> Iterator[Space]:
    batches, (m, n) = math.prod(params.shape[:-2]), params.shape[-2:]
    lanes = arch35.LANES
    widths = ladder(min(align_up(n, lanes), lanes * arch35.MAX_STEPS), lanes)
    fit = soc.ub_size // (_LEAST_BYTES * lanes)

    def build(template: str, cores: int, width: int, block: int) -> Tiling:
        choice = arch35.channel_blocks(params, template, cores, width, block)
        return arch35.finish(soc, params, choice)

    for kind, most in (("full_load", min(batches, fit // m)), ("recompute", m), ("split_m", m)):
        knobs = {"cores": core_counts(soc.cores), "width": widths, "block": ladder(min(most, fit))}
        yield Space(knobs=knobs, build=partial(build, f"arch35_perchannel_{kind}"))


_BY_FAMILY = {Family.A2: _on_a2, Family.P310: _on_310p, Family.A950: _on_950}
