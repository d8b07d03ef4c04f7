"""Where Arange's edges are."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.operators.sweeping import Axis
from aicore_emu.tiling import Tiling


def edges(soc: Chip, tile: Callable[[Mapping[str, Any]], Tiling | None]) -> Iterator[Axis]:
    """Lengths of a block, a repeat and a tile, on one core and on all."""
    long = tile({"end": 1 << 24})
    fields = long.fields if long else {}
    unit = fields.get("unitNum") or fields.get("ubOneLoopNum", 0)
    sizes = (1, 4, 8, 16, 32, 64, 128, unit, 2 * unit)
    marks = [size * cores for size in sizes for cores in (1, soc.cores)]
    yield Axis(at=lambda n: {"end": n}, search=range(1, 1 << 24), marks=marks)
