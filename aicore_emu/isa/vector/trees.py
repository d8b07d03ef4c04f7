"""What the reductions share: one repeat of the source, and the chip's balanced sum."""

from collections.abc import Callable

from aicore_emu.dtypes import DType
from aicore_emu.isa.vector import repeats
from aicore_emu.isa.vector.repeats import Cursor
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, where
from aicore_emu.jit.words import value_class
from aicore_emu.machine.state import Iteration
from aicore_emu.numerics import formats

Enabled = tuple[Lanes, Lanes, Lanes]
"""The active lanes of a repeat, or 0 where it is whole, and the two words of the mask."""


def enabled(iteration: Iteration, repeat: int) -> tuple[int, int, int]:
    """`Enabled`, from `core.iteration`."""
    active = iteration.last_active if repeat == iteration.repeats - 1 else iteration.active
    return 0 if repeat < iteration.full_repeats else active, iteration.low, iteration.high


def lanes_on(on: Enabled, count: int) -> Lanes:
    active, low, high = on
    return repeats.enabled(count, where(active == 0, count, active), low, high)


def load(
    cursor: Cursor,
    repeat: Lanes,
    on: Enabled,
    dtype: DType,
    prepare: Callable[[Lanes], Lanes],
    neutral: int,
) -> Lanes:
    """`prepare` of a repeat's raw lanes, with `neutral` in those that are off."""
    count = repeats.lanes_of(dtype)

    def masked() -> Lanes:
        prepared = prepare(repeats.load_blocks(cursor, repeat, dtype, count, on[0]))
        return where(repeats.enabled(count, *on), prepared, neutral)

    return lanes.branch(
        on[0] != 0, masked, lambda: prepare(repeats.load_whole(cursor, repeat, dtype, count))
    )


def pair_up(values: Lanes, combine: Callable[[Lanes, Lanes], Lanes], results: int) -> Lanes:
    """Combine neighbours, then neighbouring results, until that many are left."""
    while values.count > results:
        values = combine(values[0::2], values[1::2])
    return values


@value_class
class Adder:
    """Sums of raw lanes, rounded at every step."""

    dtype: DType
    saturate: bool

    def add(self, first: Lanes, second: Lanes) -> Lanes:
        total = formats.widen(first, self.dtype) + formats.widen(second, self.dtype)
        return formats.narrow(total, self.dtype, saturate=self.saturate)

    def load(self, cursor: Cursor, repeat: Lanes, on: Enabled) -> Lanes:
        return load(cursor, repeat, on, self.dtype, lambda raw: raw, 0)

    def tree(self, raw: Lanes, results: int = 1) -> Lanes:
        return pair_up(raw, self.add, results)


def finish(raw: Lanes, dtype: DType, saturate: bool) -> Lanes:
    """A maximum or a minimum is saturated once, at the end."""
    return formats.narrow(formats.widen(raw, dtype), dtype, saturate=True) if saturate else raw
