"""The hyperbolic functions and their inverses. Near zero each avoids a difference that cancels."""

import math

from aicore_emu.isa.library.elementwise import elementwise
from aicore_emu.isa.library.formulas import (
    Vector,
    clip,
    exp,
    ln,
    minimum,
    odd_polynomial,
    sqrt,
    times_sign,
    where,
)
from aicore_emu.library import math as scratch

_TANH = (-0.3333333, 0.13332915, -0.05387395, 0.02111096, -0.0062691197)
"""Fitted up to 0.6."""
_SINH = tuple(1 / math.factorial(n) for n in (3, 5, 7, 9))
_LARGE = 1e9
"""From here on, asinh and acosh are the logarithm of twice the source."""


def _half_exp(x: Vector) -> Vector:
    """Finite a little further than `exp(x) / 2`."""
    root = exp(x * 0.5)
    return root * 0.5 * root


def _ln_1_plus(x: Vector) -> Vector:
    """What the sum loses is put back to first order. Of a large x it loses nothing that matters."""
    limited, total = minimum(x, 2.0**20), x + 1
    return ln(total) - (limited + 1 - 1 - limited) / total


@elementwise("Sinh", scratch.sinh)
def sinh(src: Vector) -> Vector:
    """The hyperbolic sine"""
    size = abs(src)
    rising = _half_exp(size)
    return times_sign(where(size < 1, odd_polynomial(size, _SINH), rising - 0.25 / rising), src)


@elementwise("Cosh", scratch.cosh)
def cosh(src: Vector) -> Vector:
    """The hyperbolic cosine"""
    rising = _half_exp(abs(src))
    return rising + 0.25 / rising


@elementwise("Tanh", scratch.tanh)
def tanh(src: Vector) -> Vector:
    """The hyperbolic tangent"""
    x = clip(src, -10, 10)
    power = exp(2 * x)
    far = (power - 1) / (power + 1)
    return where(abs(x) < 0.6, odd_polynomial(x, _TANH), far)


@elementwise("Asinh", scratch.asinh)
def asinh(src: Vector) -> Vector:
    """The inverse of `sinh`"""
    size = abs(src)
    square = size * size
    ordinary = _ln_1_plus(size + square / (sqrt(square + 1) + 1))
    return times_sign(where(size < _LARGE, ordinary, ln(size) + math.log(2)), src)


@elementwise("Acosh", scratch.acosh)
def acosh(src: Vector) -> Vector:
    """The inverse of `cosh`"""
    excess = src - 1
    ordinary = _ln_1_plus(excess + sqrt(excess) * sqrt(src + 1))
    return where(src < _LARGE, ordinary, ln(src) + math.log(2))


@elementwise("Atanh", scratch.atanh)
def atanh(src: Vector) -> Vector:
    """The inverse of `tanh`"""
    size = abs(src)
    return times_sign(0.5 * _ln_1_plus(2 * size / (1 - size)), src)
