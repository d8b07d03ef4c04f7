"""The 310P's arithmetic: scale and offset in float32, but y in float16 and in place."""

from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_emu.lang import f32
from aicore_kernels.common.ordering import barrier, read_result
from aicore_kernels.dynamic_quant.scalars import EPSILON, Affine, Extremes, steps, top


@dataclass(frozen=True)
class Recipe:
    """`310p_sym` or `310p_asym`. `spare` holds as many float16 as the longest run of x."""

    symmetric: bool
    spare: asc.LocalTensor

    def extremes(self, x: asc.LocalTensor, count: int) -> Extremes:
        spare = self.spare
        if self.symmetric:
            asc.abs(spare, x, count)
            barrier()
            asc.reduce_max(spare, spare, spare, count)
            peak = read_result(spare)
            return Extremes(peak, -peak)
        asc.reduce_max(spare, x, spare, count)
        high = read_result(spare)
        asc.reduce_min(spare, x, spare, count)
        return Extremes(high, read_result(spare))

    def affine(self, extremes: Extremes) -> Affine:
        return affine_of(extremes, self.symmetric)

    def quantise(self, y: asc.LocalTensor, x: asc.LocalTensor, affine: Affine, count: int) -> None:
        """x is overwritten."""
        asc.muls(x, x, affine.multiplier, count)
        barrier()
        if not self.symmetric:
            asc.adds(x, x, affine.offset, count)
            barrier()
        asc.cast(y, x, asc.RoundMode.CAST_ROUND, count)


def affine_of(extremes: Extremes, symmetric: bool) -> Affine:
    if symmetric:
        peak, largest = extremes.high, top(asc.int8)
        return Affine(_ratio(largest, peak), f32(peak * f32(1 / largest)))
    # The middle of the range goes to 0, so the offset is 0.5 above that of the other chips.
    spread, width = f32(extremes.high - extremes.low), steps(asc.int8)
    multiplier = _ratio(width, spread)
    offset = f32(f32(-f32(extremes.high + extremes.low) * multiplier) * 0.5)
    return Affine(multiplier, f32(spread / width), offset)


def _ratio(target: float, size: float) -> float:
    return 0.0 if size <= EPSILON else f32(target / size)
