"""The trigonometric functions and their inverses."""

import math
from fractions import Fraction

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.library.elementwise import elementwise, require_950
from aicore_emu.isa.library.formulas import (
    Vector,
    minimum,
    odd_polynomial,
    sqrt,
    times_sign,
    where,
)
from aicore_emu.library import math as scratch
from aicore_emu.library.scratch import Copies
from aicore_emu.machine.forms import Call
from aicore_emu.numerics.formats import RoundMode

# Each is fitted at the Chebyshev points of its range.
_SINE = (-0.16666667, 0.008333333, -0.0001984108, 2.7535916e-06, -2.4067596e-08)
"""Up to pi / 2."""
_ARCSINE = (0.16666666, 0.07500094, 0.044599403, 0.031100662, 0.017149238, 0.033690847)
"""Up to 1 / 2."""
_ARCTANGENT = (
    *(-0.3333333, 0.1999974, -0.14278568, 0.110337645, -0.0865688),
    *(0.06250169, -0.03587154, 0.013507771, -0.0023869972),
)
"""Up to 1."""

_PI = Fraction("3.14159265358979323846264338327950288419716939937510582097494459230781640628")
_ROUNDER = 1.5 * 2**23
"""A sum with this is a whole number, which its low bits hold."""
_ORDINARY_RANGE = 65504


def _parts(number: Fraction, bits: int, count: int) -> list[float]:
    """Short numbers, the largest first, whose products with other short numbers are exact."""
    parts = []
    for _ in range(count):
        unit = Fraction(2) ** (math.frexp(number)[1] - bits)
        parts.append(round(number / unit) * unit)
        number -= parts[-1]
    return [*map(float, parts), float(number)]


def small_sine(x: Vector) -> Vector:
    """Up to pi / 2 either way."""
    return odd_polynomial(x, _SINE)


def _sine(x: Vector, is_cosine: bool = False) -> Vector:
    """Cody and Waite's reduction by the nearest zero. Every other zero turns the sign."""
    scaled = x * (1 / math.pi)
    count = (scaled + 0.5 if is_cosine else scaled) + _ROUNDER
    zero = count - _ROUNDER - 0.5 if is_cosine else count - _ROUNDER
    for part in _parts(_PI, 8, 4):
        x = x + zero * -part
    sign_bit = count.view(DType.int32) * -(2**31)
    return (small_sine(x).view(DType.int32) + sign_bit).view(DType.float32)


def _within_a_turn(x: Vector) -> Vector:
    """Payne and Hanek's reduction: exact partial products, summed as 32-bit fractions of a turn."""
    scaled = x * 2.0**-50  # so that the last parts of 1 / (2 pi) are in float32's range
    high = (scaled.view(DType.int32) & -(2**12)).view(DType.float32)
    low, fractions = scaled - high, []
    for part in _parts(2**50 / (2 * _PI), 12, 13)[:-1]:
        for turns in (high * part, low * part):
            rest = turns - turns.to(DType.float32, RoundMode.CAST_RINT)
            fractions.append((rest * 2.0**32).to(DType.int32, RoundMode.CAST_RINT))
    total = sum(fractions[1:], fractions[0]).to(DType.float32)
    return where(abs(x) > _ORDINARY_RANGE, total * (math.pi / 2**31) + x * 0, x)


def _angle(src: Vector, full_range: bool, call: Call) -> Vector:
    if not full_range:
        return src
    require_950(call, "full_range")
    return _within_a_turn(src)


def _scratch(call: Call) -> Copies:
    return scratch.in_registers if call.family == Family.A950 else scratch.sin


@elementwise("Sin", _scratch)
def sin(src: Vector, *, call: Call, full_range: bool = False) -> Vector:
    """The sine, up to 65504 either way. With the 950's `full_range`, of any number"""
    return _sine(_angle(src, full_range, call))


@elementwise("Cos", _scratch)
def cos(src: Vector, *, call: Call, full_range: bool = False) -> Vector:
    """The cosine, in the range of `sin`"""
    return _sine(_angle(src, full_range, call), is_cosine=True)


@elementwise("Tan", scratch.tan)
def tan(src: Vector) -> Vector:
    """The tangent, up to 65504 either way"""
    return _sine(src) / _sine(src, is_cosine=True)


def _small_arcsine(size: Vector, is_steep: Vector) -> Vector:
    """Where the arcsine is steep, half of its distance from a right angle."""
    return odd_polynomial(where(is_steep, sqrt(size * -0.5 + 0.5), size), _ARCSINE)


@elementwise("Asin", scratch.asin)
def asin(src: Vector) -> Vector:
    """The inverse of `sin`"""
    size = abs(src)
    is_steep = size > 0.5
    angle = _small_arcsine(size, is_steep)
    return times_sign(where(is_steep, angle * -2 + math.pi / 2, angle), src)


@elementwise("Acos", scratch.acos)
def acos(src: Vector) -> Vector:
    """The inverse of `cos`"""
    size = abs(src)
    is_steep = size > 0.5
    angle = times_sign(_small_arcsine(size, is_steep), src)
    return where(is_steep, 2 * angle + where(src < 0, math.pi, 0), math.pi / 2 - angle)


@elementwise("Atan", scratch.atan)
def atan(src: Vector) -> Vector:
    """The inverse of `tan`"""
    size = abs(src)
    angle = odd_polynomial(minimum(size, 1 / size), _ARCTANGENT)
    return times_sign(where(size > 1, math.pi / 2 - angle, angle), src)
