"""The formats of block-scaled data, which only casts on registers read and write."""

import numpy as np

from aicore_emu.jit.lanes import Lanes, larger, smaller, where
from aicore_emu.numerics import formats
from aicore_emu.numerics.formats import RoundMode


def from_float4(codes: Lanes, e2m1: bool) -> Lanes:
    """Wide lanes, from the low four bits of each. The other format is e1m2."""
    bits = codes.astype(np.int32)
    steps = (bits & 7).astype(np.float32)
    size = larger(larger(steps * 0.5, steps - 2), steps * 2 - 8) if e2m1 else steps * 0.25
    return where(bits & 8 != 0, -size, size)


def to_float4(wide: Lanes, e2m1: bool, mode: RoundMode) -> Lanes:
    """These formats always saturate, and NaN gives 0."""
    most = 6 if e2m1 else 1.75
    clamped = where(wide == wide, smaller(larger(wide, -most), most), 0)

    def steps_of(size: float) -> Lanes:
        return abs(formats.integral(clamped / size, mode))

    if e2m1:
        above_two = where(abs(clamped) < 4, steps_of(1) + 2, steps_of(2) + 4)
        steps = where(abs(clamped) < 2, steps_of(0.5), above_two)
    else:
        steps = steps_of(0.25)
    return (steps.astype(np.int32) | clamped.view(np.int32) >> 31 & 8).astype(np.int8)


def e8m0_to_bfloat16(codes: Lanes) -> Lanes:
    """The mantissa's top bit makes 2^-127 of the least code, and NaN of the greatest."""
    bits = codes.astype(np.uint16) << 7
    return where((codes == 0) | (codes == 0xFF), bits | 0x40, bits)


def bfloat16_to_e8m0(raw: Lanes) -> Lanes:
    """The exponent alone. Infinity gives the largest value."""
    return where(raw & 0x7FFF == 0x7F80, 0xFE, raw >> 7).astype(np.uint8)
