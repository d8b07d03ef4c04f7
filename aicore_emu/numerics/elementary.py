"""Division, roots, exp, ln and the fused multiply-add, on wide lanes.

Those that return float64 leave the one rounding to `rounded`. Nothing here calls the host's maths
library, so every host gives the same bits.
"""

import math
from collections.abc import Sequence

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, larger, smaller, where
from aicore_emu.numerics import formats
from aicore_emu.numerics.formats import RoundMode

# ln 2 in two parts. The first is short, so that its product with an exponent is exact.
_LN2_HEAD = float.fromhex("0x1.62e42feep-1")
_LN2_TAIL = float.fromhex("0x1.a39ef35793c76p-33")
_ROUNDER = 1.5 * 2**52
"""A sum with this is a whole number, which its low bits hold."""
_SQRT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_MANTISSA = 52
_LN_TOO_CLOSE = {
    "0x1.827a74p-7": 1,
    "0x1.2f1fd6p+3": -1,
    "0x1.bacb4ap+25": 1,
    "0x1.b121a6p+76": 1,
    "0x1.6351d8p+95": 1,
}
"""Of all float32 values, those whose logarithm is too near a tie for float64, and on which side."""


def rounded(values: Lanes, dtype: DType, saturate: bool = False) -> Lanes:
    """Raw lanes from wide or float64 ones, rounded once."""
    if values.dtype == np.float64:
        mode = RoundMode.CAST_RINT if dtype == DType.float32 else RoundMode.CAST_ODD
        values = formats.from_double(values, mode)
    return formats.narrow(values, dtype, saturate=saturate)


def flush(raw: Lanes, dtype: DType) -> Lanes:
    """A subnormal becomes a zero of the same sign."""
    if dtype == DType.float32:
        return formats.flush(raw)
    return where((raw & 0x7FFF) >> formats.FORMATS[dtype].mantissa == 0, raw & 0x8000, raw)


def divide(dividend: Lanes, divisor: Lanes) -> Lanes:
    """Integers round toward zero and wrap, and a divisor of 0 gives all ones."""
    if dividend.dtype.kind == "f":
        return dividend / divisor
    dividend, divisor = lanes.broadcast(dividend, divisor)
    zero, builder = divisor == 0, lanes.builder()
    if dividend.dtype.kind == "u":
        quotient = dividend.like(builder.udiv(dividend.value, where(zero, 1, divisor).value))
    else:
        # The host traps on a divisor of 0, and on the least integer over -1.
        safe = where(zero | (divisor == -1), 1, divisor)
        quotient = dividend.like(builder.sdiv(dividend.value, safe.value))
        quotient = where(divisor == -1, -quotient, quotient)
    return where(zero, ~np.zeros((), dividend.dtype), quotient)


def sqrt(wide: Lanes) -> Lanes:
    return wide.intrinsic("sqrt")


def reciprocal(wide: Lanes) -> Lanes:
    return divide(*lanes.broadcast(1, wide))


def _polynomial(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    """The constant term comes first."""
    total = x * coefficients[-1] + coefficients[-2]
    for coefficient in reversed(coefficients[:-2]):
        total = total * x + coefficient
    return total


def exp(wide: Lanes) -> Lanes:
    x = smaller(larger(wide, -110), 90).astype(np.float64)  # past these, 0 and infinity
    shifted = x * (1 / math.log(2)) + _ROUNDER
    twos = shifted - _ROUNDER
    rest = x - twos * _LN2_HEAD - twos * _LN2_TAIL
    series = _polynomial(rest, [1 / math.factorial(n) for n in range(14)])
    result = (series.view(np.int64) + (shifted.view(np.int64) << _MANTISSA)).view(np.float64)
    return where(wide == wide, result, np.nan)


def ln(wide: Lanes) -> Lanes:
    x = wide.astype(np.float64)
    exponent = (x.view(np.int64) - _SQRT_HALF) >> _MANTISSA
    near_one = (x.view(np.int64) - (exponent << _MANTISSA)).view(np.float64)
    twos, ratio = exponent.astype(np.int32).astype(np.float64), (near_one - 1) / (near_one + 1)
    square = ratio * ratio
    series = square * _polynomial(square, [2 / n for n in range(3, 25, 2)])
    result = twos * _LN2_HEAD + (2 * ratio + (ratio * series + twos * _LN2_TAIL))
    for value, side in _LN_TOO_CLOSE.items():
        result = where(wide == float.fromhex(value), result + side * 2.0**-40, result)
    special = where(wide == 0, -np.inf, where(wide < 0, np.nan, x))
    return where((wide > 0) & (wide < np.inf), result, special)


def _estimate(wide: Lanes, index_bits: int, root: bool) -> Lanes:
    """A table indexed by the leading bits, which holds 8 bits of the value at each midpoint."""
    x, ignored = wide.astype(np.float64), 1 << (_MANTISSA - index_bits)
    midpoint = (x.view(np.int64) & -ignored | ignored >> 1).view(np.float64)
    ordinary = ((wide if root else abs(wide)) > 0) & (abs(wide) < np.inf)
    x = where(ordinary, midpoint, x)
    exact, step = 1 / (sqrt(x) if root else x), 1 << (_MANTISSA - 8)
    return where(ordinary, (exact.view(np.int64) + (step >> 1) & -step).view(np.float64), exact)


def estimate_reciprocal(wide: Lanes) -> Lanes:
    return _estimate(wide, 8, root=False)


def estimate_rsqrt(wide: Lanes) -> Lanes:
    return _estimate(wide, 7, root=True)


def fused(first: Lanes, second: Lanes, addend: Lanes) -> Lanes:
    """`first * second + addend`, rounded to odd in float64, where the product is exact."""
    product = first.astype(np.float64) * second.astype(np.float64)
    addend = addend.astype(np.float64)
    total = product + addend
    taken = total - product
    lost = (product - (total - taken)) + (addend - taken)
    toward_zero = total.view(np.int64) - ((lost < 0) ^ (total < 0)).astype(np.int64)
    return where(abs(lost) > 0, (toward_zero | 1).view(np.float64), total)
