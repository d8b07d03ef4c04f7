"""One step over 64 elements of a row. In a row's last step, `length` says how many exist."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from aicore_emu import DType
from aicore_emu.host_memory import LINE
from aicore_emu.isa.vector_functions.folds import Fold, Term
from aicore_emu.isa.vector_functions.registers import LANES
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import traced, where
from aicore_emu.jit.primitives import prefetch
from aicore_emu.lang import Lanes, Per
from aicore_emu.numerics import formats
from aicore_emu.runtime.direct import memory
from aicore_emu.runtime.direct.memory import place
from aicore_kernels.dynamic_quant import recipes
from aicore_kernels.dynamic_quant.direct.arithmetic import Recipe, quantised

Running = Sequence[Lanes]
Row = tuple[Lanes, Lanes, Lanes]
"""The addresses of a row of x and of its smooth scales, and of what to prefetch meanwhile."""
RUNNING_BYTES = 3 * 4 * LANES
"""The most that a step's running values take."""


class Steps(NamedTuple):
    """Traced functions. Measuring keeps running values, in registers or parked in memory."""

    start: Any
    measure: Any
    extremes: Any
    park: Any
    resume: Any
    hold: Any
    quantise: Any


def steps_of(recipe: Recipe) -> Steps:
    source, by_column = recipe.source, recipe.per == Per.COLUMN
    # Without smooth scales the raw bits are compared, and nothing is widened.
    term = Term(0, not recipe.smooth, DType.float32 if recipe.smooth else source, recipe.symmetric)
    folds = [
        Fold(reduction, term) for reduction in (["max"] if recipe.symmetric else ["max", "min"])
    ]
    accumulators = list(dict.fromkeys(each for fold in folds for each in fold.accumulators))
    parked = LANES * term.unsigned.itemsize

    def read(row: Row, column: Lanes, length: Lanes | None) -> tuple[Lanes, Lanes | None]:
        for line in range(0, LANES * source.sizeof(), LINE):
            prefetch(place(row[2], column, source) + line)
        x = memory.load(place(row[0], column, source), source, LANES, length)
        if not recipe.smooth:
            return x, None
        if by_column:
            return x, lanes.load(row[1], x.dtype)
        return x, memory.load(place(row[1], column, source), source, LANES, length)

    @traced
    def start() -> Running:
        return tuple(accumulator.start(LANES) for accumulator in accumulators)

    @traced
    def measure(running: Running, row: Row, column: Lanes, length: Lanes | None = None) -> Running:
        values, smooth = read(row, column, length)
        if smooth is not None:
            wide = formats.widen(values, source), formats.widen(smooth, source)
            values = recipes.magnitude(*wide) if recipe.symmetric else recipes.smoothed(*wide)
        totals = [each.add(now, values) for each, now in zip(accumulators, running, strict=True)]
        if length is None:
            return tuple(totals)
        on = memory.first_lanes(length, LANES)
        return tuple(where(on, total, now) for total, now in zip(totals, running, strict=True))

    @traced
    def extremes(running: Running, highs: Lanes, lows: Lanes, length: Lanes | None = None) -> None:
        """Store them as float32: one of each, or one for each of `length` columns."""
        totals = {
            accumulator: now if by_column else accumulator.across(now)
            for accumulator, now in zip(accumulators, running, strict=True)
        }
        for fold, address in zip(folds, (highs, lows), strict=False):
            memory.store(address, fold.result(totals), DType.float32, length)

    def spot(room: Lanes, column: Lanes, index: int) -> Lanes:
        return room + column * (len(accumulators) * term.unsigned.itemsize) + index * parked

    @traced
    def park(running: Running, room: Lanes, column: Lanes) -> None:
        for index, now in enumerate(running):
            lanes.store(spot(room, column, index), now)

    @traced
    def resume(room: Lanes, column: Lanes) -> Running:
        places = (spot(room, column, index) for index in range(len(accumulators)))
        return tuple(lanes.load(address, term.unsigned, LANES) for address in places)

    @traced
    def hold(multipliers: Lanes, offsets: Lanes) -> tuple[Lanes, ...]:
        """A row's multiplier and offset, or where those of the columns are."""
        addresses = (multipliers,) if recipe.symmetric else (multipliers, offsets)
        return tuple(at if by_column else lanes.load(at, np.float32) for at in addresses)

    @traced
    def quantise(
        y: Lanes, held: Sequence[Lanes], row: Row, column: Lanes, length: Lanes | None = None
    ) -> None:
        if by_column:
            held = [lanes.load(at + 4 * column, np.float32, LANES) for at in held]
        offset = None if recipe.symmetric else held[1]
        raw = quantised(recipe, *read(row, column, length), held[0], offset)
        memory.store(place(y, column, recipe.target), raw, recipe.target, length)

    return Steps(start, measure, extremes, park, resume, hold, quantise)
