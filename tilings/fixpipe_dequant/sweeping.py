"""Where the edges of `fixpipe_dequant` are."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.operators.sweeping import Axis
from aicore_emu.tiling import Tiling


def edges(soc: Chip, tile: Callable[[Mapping[str, Any]], Tiling | None]) -> Iterator[Axis]:
    """A fractal, the usual tile sizes, and a tile for each core."""
    sizes = (1, 16, 32, 128, 256, 512, 256 * soc.cube_cores)
    yield Axis(at=lambda m: {"shape": (m, 48)}, marks=sizes)
    yield Axis(at=lambda n: {"shape": (17, n)}, marks=sizes)
