"""The compiled loop. x is [batch, M, N], and a unit of work is a tile of one matrix.

A tile that holds whole slices is measured and quantised in one go, while it is in the cache.
Otherwise each tile is one *part* of its slices: a first pass measures all tiles, and in a second
each merges the parts' extremes for itself.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from aicore_emu.isa.vector_functions.registers import LANES
from aicore_emu.jit.lanes import traced
from aicore_emu.jit.primitives import inlined, peek, poke
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.lang import Lanes, Per
from aicore_emu.runtime.direct.loops import Loop
from aicore_emu.runtime.direct.memory import reserve
from aicore_kernels.dynamic_quant.direct.arithmetic import Recipe, derivation
from aicore_kernels.dynamic_quant.direct.steps import RUNNING_BYTES, steps_of
from aicore_kernels.dynamic_quant.recipes import target_of
from aicore_kernels.dynamic_quant.scalars import Extremes

MOST_SLICES = 4096
"""Of a tile."""
MEASURE, QUANTISE = 1, 2
_TABLE = 4 * MOST_SLICES


@struct
class Job(Struct):
    x: int
    smooth: int
    group_ends: int
    y: int
    scale: int
    offset: int
    extremes: int
    """Between two passes: float32 [2, parts, slices], the highs and then the lows."""
    passes: int
    m: int
    n: int
    height: int
    width: int
    bands: int
    strips: int
    parts: int
    slices: int
    groups: int
    ahead: int
    """Bytes of x from what is read to what is prefetched."""
    dst_type_max: float


@dataclass(frozen=True)
class _Tile:
    top: int
    """Counted through all the matrices."""
    rows: int
    left: int
    columns: int
    part: int
    first_slice: int
    slices: int


@traced
def _room() -> tuple[Lanes, ...]:
    """For running values, and for each slice its high, low, multiplier and offset."""
    return reserve(RUNNING_BYTES * MOST_SLICES // LANES), *(reserve(_TABLE) for _ in range(4))


def _group_of(job: Job, row: int, least: int) -> int:
    """The first group, from `least` on, that ends after the row."""
    if peek(job.group_ends + 8 * least, np.int64) > row:
        return least
    most = job.groups - 1
    while least < most:
        middle = (least + most) >> 1
        if peek(job.group_ends + 8 * middle, np.int64) > row:
            most = middle
        else:
            least = middle + 1
    return least


@cache
def loop_of(recipe: Recipe) -> Loop[Job]:
    start, measure, store_extremes, park, resume, hold, quantise = steps_of(recipe)
    derive, target, symmetric = derivation(recipe), recipe.target, recipe.symmetric
    by_row, by_column = recipe.per == Per.ROW, recipe.per == Per.COLUMN
    grouped, y_bits = recipe.smooth and not by_column, target.bits

    def tile_of(job: Job, unit: int) -> _Tile:
        strip, band = unit % job.strips, unit // job.strips % job.bands
        if by_column:  # or else threads would fault in the same fresh pages of y at the same time
            band, strip = unit % job.bands, unit // job.bands % job.strips
        batch = unit // (job.strips * job.bands)
        top, left = band * job.height, strip * job.width
        rows, columns = min(job.height, job.m - top), min(job.width, job.n - left)
        if by_column:
            first = batch * job.n + left
            return _Tile(batch * job.m + top, rows, left, columns, band, first, columns)
        if by_row:
            return _Tile(top, rows, left, columns, strip, top, rows)
        return _Tile(top, rows, left, columns, unit, 0, 1)

    @inlined
    def row_of(job: Job, tile: _Tile, row: int, group: int, ahead: int) -> tuple[int, int, int]:
        x = job.x + 2 * (row * job.n + tile.left)
        factor = row % job.m if by_column else group * job.n + tile.left
        return x, job.smooth + 2 * factor, x + ahead

    def measure_along(job: Job, tile: _Tile, highs: int, lows: int, ahead: int) -> None:
        whole, group, running = tile.columns & -LANES, 0, start()
        for index in range(tile.rows):
            if grouped:
                group = _group_of(job, tile.top + index, group)
            row = row_of(job, tile, tile.top + index, group, ahead)
            for column in range(0, whole, LANES):
                running = measure(running, row, column)
            if whole < tile.columns:
                running = measure(running, row, whole, tile.columns - whole)
            if by_row:
                store_extremes(running, highs + 4 * index, lows + 4 * index)
                running = start()
        if not by_row:
            store_extremes(running, highs, lows)

    def measure_down(job: Job, tile: _Tile, highs: int, lows: int, room: int) -> None:
        whole = tile.columns & -LANES
        for column in range(0, tile.columns, LANES):
            park(start(), room, column)
        for index in range(tile.rows):
            row = row_of(job, tile, tile.top + index, 0, job.ahead)
            for column in range(0, whole, LANES):
                park(measure(resume(room, column), row, column), room, column)
            if whole < tile.columns:
                park(measure(resume(room, whole), row, whole, tile.columns - whole), room, whole)
        for column in range(0, tile.columns, LANES):
            length = min(LANES, tile.columns - column)
            store_extremes(resume(room, column), highs + 4 * column, lows + 4 * column, length)

    @inlined
    def extremes_at(highs: int, lows: int, at: int) -> Extremes:
        high = peek(highs + at, np.float32)
        return Extremes(high, -high if symmetric else peek(lows + at, np.float32))

    def merge_parts(job: Job, tile: _Tile, highs: int, lows: int) -> None:
        all_lows = job.extremes + 4 * job.parts * job.slices
        for index in range(tile.slices):
            at = 4 * (tile.first_slice + index)
            found = extremes_at(job.extremes, all_lows, at)
            for part in range(1, job.parts):
                found = found.merged(
                    extremes_at(job.extremes, all_lows, at + 4 * part * job.slices)
                )
            poke(highs + 4 * index, np.float32, found.high)
            poke(lows + 4 * index, np.float32, found.low)

    def derive_all(job: Job, tile: _Tile, tables: tuple[int, int, int, int]) -> None:
        """Separate from the passes over x, so that the divisions of many rows overlap."""
        highs, lows, multipliers, offsets = tables
        to = target_of(target, job.dst_type_max)
        scale, offset = job.scale + 4 * tile.first_slice, job.offset + 4 * tile.first_slice
        if tile.part:  # the first part's tile writes the outputs
            scale, offset = highs, lows
        for index in range(tile.slices):
            at = 4 * index
            affine = derive(extremes_at(highs, lows, at), to)
            poke(multipliers + at, np.float32, affine.multiplier)
            poke(scale + at, np.float32, affine.scale)
            if not symmetric:
                poke(offsets + at, np.float32, affine.offset)
                poke(offset + at, np.float32, affine.offset)
        if by_column:  # lanes past the end must not hold subnormals, which are slow
            for index in range(tile.slices, tile.slices + LANES - 1 & -LANES):
                poke(multipliers + 4 * index, np.float32, 1.0)
                poke(offsets + 4 * index, np.float32, 0.0)

    def quantise_all(job: Job, tile: _Tile, multipliers: int, offsets: int) -> None:
        whole, group = tile.columns & -LANES, 0
        for index in range(tile.rows):
            if grouped:
                group = _group_of(job, tile.top + index, group)
            row = row_of(job, tile, tile.top + index, group, job.ahead)
            y = job.y + (((tile.top + index) * job.n + tile.left) * y_bits >> 3)
            at = 4 * index if by_row else 0
            held = hold(multipliers + at, offsets + at)
            for column in range(0, whole, LANES):
                quantise(y, held, row, column)
            if whole < tile.columns:
                quantise(y, held, row, whole, tile.columns - whole)

    def body(job: Job, unit: int) -> None:
        tile = tile_of(job, unit)
        room, highs, lows, multipliers, offsets = _room()
        if job.passes == MEASURE:
            highs = job.extremes + 4 * (tile.part * job.slices + tile.first_slice)
            lows = highs + 4 * job.parts * job.slices
        if job.passes == QUANTISE:
            merge_parts(job, tile, highs, lows)
        elif by_column:
            measure_down(job, tile, highs, lows, room)
        else:
            measure_along(job, tile, highs, lows, job.ahead if job.passes == MEASURE else 0)
        if job.passes & QUANTISE:
            derive_all(job, tile, (highs, lows, multipliers, offsets))
            quantise_all(job, tile, multipliers, offsets)

    return Loop(body, Job, "dynamic_quant for the direct engine")
