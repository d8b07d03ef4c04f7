"""The recipes as vector functions: measure a slice, derive its scale, and quantise it."""

import math

import aicore_emu.lang as asc
from aicore_kernels.dynamic_quant import recipes
from aicore_kernels.dynamic_quant.ports import Pair
from aicore_kernels.dynamic_quant.recipes import Target

_peak = asc.vector_reduce(recipes.magnitude, "max")
_bounds = asc.vector_reduce(recipes.bounds, "max", "min")
_symmetric_scale = asc.vector_map(recipes.symmetric_scale)
_scale_and_offset = asc.vector_map(recipes.scale_and_offset, results=2)
_quantised = asc.vector_map(recipes.quantised)


@asc.routine
def clear(extremes: Pair, count: int) -> None:
    """Values that any measurement replaces when it is merged in."""
    asc.duplicate(extremes.first, -math.inf, count)
    if extremes.second:
        asc.duplicate(extremes.second, math.inf, count)


@asc.routine
def measure(
    extremes: Pair,
    per: asc.Per,
    x: asc.Tensor,
    smooth: asc.Tile,
    rows: int,
    columns: int,
    merge: bool = False,
) -> None:
    """The peak of each slice, or its maximum and its minimum."""
    high = asc.Tile(extremes.first, per)
    if extremes.second:
        _bounds(high, asc.Tile(extremes.second, per), x, smooth, rows, columns, merge)
    else:
        _peak(high, x, smooth, rows, columns, merge)


@asc.routine
def derive(scales: Pair, extremes: Pair, count: int, to: Target) -> None:
    """Scale and offset, which may take the place of the extremes."""
    high, low = extremes.first, extremes.second
    if low:
        _scale_and_offset(
            scales.first, scales.second, high, low, to.top, to.inverse_width, 1, count
        )
    else:
        _symmetric_scale(scales.first, high, to.inverse_top, 1, count)


@asc.routine
def quantise(
    y: asc.Tensor,
    scales: Pair,
    per: asc.Per,
    x: asc.Tensor,
    smooth: asc.Tile,
    rows: int,
    columns: int,
) -> None:
    scale, offset = asc.Tile(scales.first, per), asc.Tile(scales.second, per)
    _quantised(y, x, smooth, scale, offset, rows, columns)
