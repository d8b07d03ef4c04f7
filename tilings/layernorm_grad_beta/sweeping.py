"""Where LayerNormGradBeta's edges are."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.operators.sweeping import Axis
from aicore_emu.tiling import Tiling

_BLOCK = 16  # elements, of the narrower dtype


def edges(soc: Chip, tile: Callable[[Mapping[str, Any]], Tiling | None]) -> Iterator[Axis]:
    cores = soc.cores
    lengths = (_BLOCK, 64, 128, _BLOCK * cores, 64 * cores, 255 * 64)
    aligned = range(_BLOCK, 1 << 17, _BLOCK)
    yield Axis(at=lambda n: {"shape": (1, 3, n)}, search=aligned, marks=lengths, step=_BLOCK)
    yield Axis(at=lambda n: {"shape": (1, 3, n)}, marks=(1, *lengths))
    yield Axis(at=lambda n: {"shape": (1, n, 256)}, search=range(1, 8192), marks=(1, cores, 255))
