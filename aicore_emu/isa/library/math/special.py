"""The error functions, and the logarithm of the gamma function with its derivative."""

import math

from aicore_emu.dtypes import DType
from aicore_emu.isa.library.elementwise import elementwise
from aicore_emu.isa.library.formulas import (
    Vector,
    exp,
    ln,
    maximum,
    minimum,
    polynomial,
    times_sign,
    where,
)
from aicore_emu.isa.library.math.trigonometric import small_sine
from aicore_emu.library import math as scratch

# Each is fitted at the Chebyshev points of its range.
_ERF = (1.1283791, -0.37612626, 0.11283594, -0.026854211, 0.0051890872, -8.0168643e-4, 7.875875e-5)
"""erf(x) / x in the square of x, up to 1."""
_LN_ERFC = (
    *(-1.8496058, -2.6389534, -0.84320414, -0.041311335),
    *(0.009732538, -0.0018094488, 0.00022403049, -1.3272362e-05),
)
"""ln erfc(1 + x), up to 3."""
_SCALED_ERFC = (
    *(1.2769784, -0.09276398, -0.16603047, 0.16405562, -0.054213222),
    *(-0.008063874, 0.00865847, 0.0013300446, -0.0012554139, -0.0004200623),
)
"""(1 + 2 x) exp(x x) erfc(x) in (x - 2) / (x + 2), up to 10.5."""
_LGAMMA = (
    *(0.42278433, 0.32246703, -0.06735228, 0.0205808, -0.007386174),
    *(0.0028907952, -0.00118586, 0.0005065171, -0.0002538171, 0.000113472845),
)
"""lgamma(2 + x) / x, up to 1 / 2 either way."""
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680)
_DIGAMMA_TAIL = (0, -1 / 12, 1 / 120, -1 / 252, 1 / 240)
_ALL_WHOLE = 2.0**23
"""No larger float32 has a fraction."""


@elementwise("Erf", scratch.erf)
def erf(src: Vector) -> Vector:
    """The error function"""
    x = minimum(abs(src), 4)
    far = 1 - exp(polynomial(x - 1, _LN_ERFC))
    return times_sign(where(x < 1, x * polynomial(x * x, _ERF), far), src)


@elementwise("Erfc", scratch.erfc)
def erfc(src: Vector) -> Vector:
    """`1 - erf(src)`, without the loss of a subtraction"""
    x = minimum(abs(src), 10.5)
    scaled = polynomial((x - 2) / (x + 2), _SCALED_ERFC) / (2 * x + 1)
    head = (x.view(DType.int32) & -(2**12)).view(DType.float32)  # its square is exact
    tail = scaled * exp((head - x) * (head + x)) * exp(-(head * head))
    return where(src < 0, 2 - tail, tail)


def _split(size: Vector) -> tuple[Vector, Vector]:
    """The nearest whole number and the rest, of a number that is not negative."""
    limited = minimum(size, _ALL_WHOLE)
    whole = limited + _ALL_WHOLE - _ALL_WHOLE
    return whole, limited - whole


@elementwise("Lgamma", scratch.lgamma)
def lgamma(src: Vector) -> Vector:
    """The logarithm of the magnitude of the gamma function"""
    x = abs(maximum(src, -_ALL_WHOLE))
    whole, rest = _split(x)
    # gamma(x + 1) = x gamma(x) moves a small x next to 2.
    below = where(whole < 1, x * (x + 1), where(whole < 2, x, 1))
    near = rest * polynomial(rest, _LGAMMA) - ln(below) + where(whole > 2, ln(x - 1), 0)
    inverse, logarithm = 1 / x, ln(x)
    series = inverse * polynomial(inverse * inverse, _STIRLING) + (math.log(2 * math.pi) - 1) / 2
    value = where(whole < 4, near, (x - 0.5) * (logarithm - 1) + series)
    sine = abs(small_sine(rest * math.pi)) * (1 / math.pi)
    return where(src < 0, -(ln(sine) + (logarithm + value)), value)


@elementwise("Digamma", scratch.digamma)
def digamma(src: Vector) -> Vector:
    """The derivative of `lgamma`"""
    is_negative = src < 0
    x = where(is_negative, 1 - src, src)
    # digamma(x + 1) = digamma(x) + 1 / x moves x to where the asymptotic series holds.
    inverse = 1 / (x + 4)
    value = ln(x + 4) + inverse * -0.5 + polynomial(inverse * inverse, _DIGAMMA_TAIL)
    for term in (x + 3, x + 2, x + 1, x):
        value = value - 1 / term
    _, rest = _split(abs(src))
    cosine = small_sine((0.5 - abs(rest)) * math.pi)
    reflection = math.pi * cosine / small_sine(rest * math.pi) + 0 / rest  # NaN at a pole
    return value + where(is_negative, reflection, 0)
