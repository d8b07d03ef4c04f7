"""Each chip's recipe, put together from the functions that its kernels and instructions use."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from aicore_emu import DType, Family
from aicore_emu.isa.vector_functions.registers import Registers
from aicore_emu.jit.lanes import traced
from aicore_emu.lang import Lanes, Per, f16, f32
from aicore_emu.numerics import formats
from aicore_emu.numerics.formats import RoundMode
from aicore_kernels.dynamic_quant import recipes
from aicore_kernels.dynamic_quant.b910.recipes import from_extremes, from_multiplier
from aicore_kernels.dynamic_quant.p310.recipes import affine_of
from aicore_kernels.dynamic_quant.recipes import Target
from aicore_kernels.dynamic_quant.scalars import Affine, Extremes


@dataclass(frozen=True)
class Recipe:
    """All that a compiled loop is specialised for."""

    family: Family
    source: DType
    target: DType
    per: Per
    symmetric: bool
    smooth: bool
    stores_reciprocal: bool
    """The 910B's templates that find the scale on the scalar unit, from the multiplier."""


def derivation(recipe: Recipe) -> Callable[[Extremes, Target], Affine]:
    """From a slice's extremes to its scale. The 950 divides x by the `multiplier`."""
    symmetric, dtype = recipe.symmetric, recipe.target

    def on_310p(extremes: Extremes, to: Target) -> Affine:
        return affine_of(extremes, symmetric)

    def asymmetric_910b(extremes: Extremes, to: Target) -> Affine:
        return from_extremes(extremes, dtype)

    def reciprocal_910b(extremes: Extremes, to: Target) -> Affine:
        return from_multiplier(f32(to.top / extremes.high))

    def symmetric_910b(extremes: Extremes, to: Target) -> Affine:
        return Affine(f32(to.top / extremes.high), _symmetric_scale(extremes, to))

    def symmetric_950(extremes: Extremes, to: Target) -> Affine:
        scale = _symmetric_scale(extremes, to)
        return Affine(scale, scale)

    def asymmetric_950(extremes: Extremes, to: Target) -> Affine:
        scale, offset = _scale_and_offset(extremes, to)
        return Affine(scale, scale, offset)

    if recipe.family is Family.P310:
        return on_310p
    if recipe.family is Family.A950:
        return symmetric_950 if symmetric else asymmetric_950
    if not symmetric:
        return asymmetric_910b
    return reciprocal_910b if recipe.stores_reciprocal else symmetric_910b


def _in_registers(arithmetic: Callable[..., object], *numbers: Any) -> tuple[Lanes, ...]:
    results = Registers(count=0).compute(arithmetic, [n.astype(np.float32) for n in numbers])
    return tuple(result.astype(np.float64) for result in results)


@traced
def _symmetric_scale(extremes: Extremes, to: Target) -> Lanes:
    return _in_registers(recipes.symmetric_scale, extremes.high, to.inverse_top)[0]


@traced
def _scale_and_offset(extremes: Extremes, to: Target) -> tuple[Lanes, ...]:
    numbers = extremes.high, extremes.low, to.top, to.inverse_width
    return _in_registers(recipes.scale_and_offset, *numbers)


def quantised(
    recipe: Recipe, x: Lanes, smooth: Lanes | None, multiplier: Lanes, offset: Lanes | None
) -> Lanes:
    """Raw y from raw x and smooth."""
    registers = Registers(x.count)
    x = registers.widen(x, recipe.source)
    smooth = None if smooth is None else registers.widen(smooth, recipe.source)
    if recipe.family is Family.P310:
        y = _half(x * f16(multiplier).astype(np.float32))
        y = y if offset is None else _half(y + f16(offset).astype(np.float32))
        return formats.to_integer(y, recipe.target, RoundMode.CAST_ROUND)
    if recipe.family is Family.A950:
        wide = [
            None if n is None else registers.widen(n, DType.float32) for n in (multiplier, offset)
        ]
        (y,) = registers.compute(recipes.quantised, [x, smooth, *wide])
    else:
        y = recipes.smoothed(x, smooth) * multiplier
        y = y if offset is None else y + offset
    return registers.narrow(y, recipe.target)


def _half(wide: Lanes) -> Lanes:
    return formats.widen(formats.narrow(wide, DType.float16), DType.float16)
