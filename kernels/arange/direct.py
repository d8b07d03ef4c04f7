"""Arange on the direct engine. Where cores and tiles start shows in the values, so both stay."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from aicore_emu import Case, DType, Family
from aicore_emu.isa.vector.cast import convert
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.numerics import elementary, formats
from aicore_emu.numerics.formats import RoundMode
from aicore_emu.runtime.direct import memory
from aicore_emu.runtime.direct.engine import require_own_tiling
from aicore_emu.runtime.direct.loops import Loop, address
from aicore_emu.tiling import ceil_div
from aicore_kernels.arange.kernels import to_float32
from aicore_kernels.common.spans import core_span
from aicore_tilings.arange import STRATEGIES, Params, dumps

_LANES = 32
Arithmetic = Callable[[DType, Lanes, tuple[Lanes, ...], Lanes], Lanes]
"""Values from the dtype, the address of start and step, the tile's place, and indices in it.

The place is the first element of the core, that of the tile, and the address of the tile's offset.
All but `_exact` give float32.
"""


@struct
class _Job(Struct):
    out: int
    scalars: int
    offsets: int
    length: int
    head_cores: int
    head: int
    tail: int
    tile: int
    tiles_per_core: int


def _scalars(at: Lanes, dtype: DType) -> tuple[Lanes, Lanes]:
    pair = lanes.load(at, formats.raw_type(dtype), 2)
    return pair[0], pair[1]


def _exact(dtype: DType, scalars: Lanes, place: tuple[Lanes, ...], index: Lanes) -> Lanes:
    start, step = _scalars(scalars, dtype)
    return index.astype(step.dtype) * step + (start + place[1].astype(step.dtype) * step)


def _accumulated(dtype: DType, scalars: Lanes, place: tuple[Lanes, ...], index: Lanes) -> Lanes:
    start, step = _scalars(scalars, DType.float32)
    origin = start + place[0].astype(np.float32) * step
    return index.astype(np.float32) * step + origin + lanes.load(place[2], np.float32)


def _scaled(dtype: DType, scalars: Lanes, place: tuple[Lanes, ...], index: Lanes) -> Lanes:
    start, step = _scalars(scalars, DType.float32)
    position = index.astype(np.float32) + place[1].astype(np.float32)
    return position * step + start


def _fused(dtype: DType, scalars: Lanes, place: tuple[Lanes, ...], index: Lanes) -> Lanes:
    start, step = _scalars(scalars, DType.float32)
    position = index.astype(np.float32) + place[1].astype(np.float32)
    return elementary.fused(*lanes.broadcast(position, step, start)).astype(np.float32)


def _narrow(values: Lanes, dtype: DType, ties_away: bool, saturate: bool) -> Lanes:
    if dtype == DType.float32 or not ties_away:
        return formats.narrow(values, dtype, saturate=saturate)
    if dtype.bits > 8:
        return convert(values, DType.float32, dtype, RoundMode.CAST_ROUND, saturate)
    halves = formats.narrow(values, DType.float16)
    return convert(halves, DType.float16, dtype, RoundMode.CAST_ROUND, False)


def program(case: Case[Params]) -> Callable[[Mapping[str, np.ndarray], int], None]:
    require_own_tiling(case, STRATEGIES)
    given, fields, dtype = case.extra_arguments, case.tiling.fields, case.params.out_dtype
    length, cores = case.params.length, case.tiling.block_dim
    arithmetic: Arithmetic
    if case.tiling.tiling_key in dumps.RANGE_DTYPES:
        share, tile = fields["numOfPerCore"], fields["ubOneLoopNum"]
        heads, head, tail = 0, 0, share
        floats = _fused if case.soc.family is Family.A950 else _scaled
        arithmetic, storage = (floats, np.float32) if dtype.is_float else (_exact, dtype.storage)
        scalars: Any = np.array([fields["start"], fields["delta"]], storage)
    else:
        tile, heads = fields["unitNum"], fields.get("formerNum", 0)
        head, tail = fields.get("formerLength", 0), fields.get("tailLength", length)
        if "formerNum" in fields and dtype is DType.int32:
            arithmetic, scalars = _exact, np.array([given["start"][0], given["step"][0]])
        else:
            arithmetic = _accumulated
            pair = given["start"][0], given["step"][0]
            scalars = np.array([n if dtype.is_float else to_float32(int(n)) for n in pair], "f4")
    tiles = ceil_div(max(head, tail), tile)
    saturate = case.params.saturate and dtype in (DType.float16, DType.bfloat16)

    def run(gm: Mapping[str, np.ndarray], threads: int) -> None:
        offsets = np.zeros(tiles, np.float32)
        if arithmetic is _accumulated:
            with np.errstate(all="ignore"):
                offsets[1:] = np.float32(tile) * scalars[1]
                np.add.accumulate(offsets, out=offsets)  # in order, each sum rounded
        arrays = gm["out"], scalars, offsets
        job = _Job(*map(address, arrays), length, heads, head, tail, tile, tiles)
        tile_bytes = min(tile, max(head, tail)) * dtype.sizeof()
        _loop_of(arithmetic, dtype, saturate).run(job, cores * tiles, tile_bytes, threads, arrays)

    return run


@cache
def _loop_of(arithmetic: Arithmetic, dtype: DType, saturate: bool) -> Loop[_Job]:
    @traced
    def fill(
        out: Lanes, scalars: Lanes, place: tuple[Lanes, ...], at: Lanes, length: Lanes | None = None
    ) -> None:
        index = lanes.constant(range(_LANES), np.int32) + at.astype(np.int32)
        values = arithmetic(dtype, scalars, place, index)
        if arithmetic is not _exact:
            values = _narrow(values, dtype, arithmetic is _accumulated, saturate)
        memory.store(memory.place(out, place[1] + at, dtype), values, dtype, length)

    def body(job: _Job, unit: int) -> None:
        out, scalars, tile = job.out, job.scalars, unit % job.tiles_per_core
        share = core_span(unit // job.tiles_per_core, job.head_cores, job.head, job.tail)
        first = share.start + tile * job.tile
        count = max(0, min(job.tile, min(share.stop, job.length) - first))
        place, whole = (share.start, first, job.offsets + 4 * tile), count & -_LANES
        for at in range(0, whole, _LANES):
            fill(out, scalars, place, at)
        if whole < count:
            fill(out, scalars, place, whole, count - whole)

    return Loop(body, _Job, "arange for the direct engine")
