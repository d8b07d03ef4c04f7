"""The hyperbolic functions and their inverses."""

from aicore_emu.isa.library.elementwise import elementwise
from aicore_emu.isa.library.formulas import Vector, clip, exp, polynomial, where
from aicore_emu.library import math as scratch


@elementwise("Tanh", scratch.tanh)
def tanh(src: Vector) -> Vector:
    """The hyperbolic tangent"""
    x = clip(src, -10, 10)
    square = x * x
    near_zero = x * polynomial(square, [1, -1 / 3, 2 / 15, -17 / 315, 62 / 2835])
    power = exp(2 * x)
    return where(square < 0.06, near_zero, (power - 1) / (power + 1))
