"""The 910B's arithmetic on the scalar unit. Each `f32` is one rounded operation."""

import aicore_emu.lang as asc
from aicore_emu.lang import f32
from aicore_kernels.dynamic_quant.scalars import EPSILON, Affine, Extremes, steps, top


def from_multiplier(multiplier: float) -> Affine:
    """`910b_sym_recip`: the scale is the reciprocal of `top / peak`."""
    return Affine(multiplier, f32(1 / f32(multiplier)))


def from_extremes(extremes: Extremes, dtype: asc.DType) -> Affine:
    """`910b_asym`: the highest value goes to the top of the dtype, and the lowest to its bottom."""
    step = f32(f32(extremes.high - extremes.low) / steps(dtype))
    scale = f32(step if step > EPSILON else EPSILON)
    return Affine(f32(1 / scale), scale, f32(top(dtype) - f32(extremes.high / scale)))
