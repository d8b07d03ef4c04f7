"""Whole numbers, and what is left over."""

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.library.calls import REALS
from aicore_emu.isa.library.elementwise import elementwise, require_950
from aicore_emu.isa.library.formulas import Vector, maximum, multiply_add, times_sign, where
from aicore_emu.library import math as scratch
from aicore_emu.machine.forms import Call
from aicore_emu.numerics.formats import RoundMode

_EXPONENT = 0x7F800000


def _whole(x: Vector, mode: RoundMode, call: Call) -> Vector:
    """The 310P must go through int32, which limits its range."""
    through = DType.int32 if call.family == Family.P310 else DType.float32
    return x.to(through, mode).to(DType.float32)


@elementwise("Floor", scratch.floor)
def floor(src: Vector, *, call: Call) -> Vector:
    """The nearest whole number that is not above src"""
    return _whole(src, RoundMode.CAST_FLOOR, call)


@elementwise("Ceil", scratch.ceil)
def ceil(src: Vector, *, call: Call) -> Vector:
    """The nearest whole number that is not below src"""
    return _whole(src, RoundMode.CAST_CEIL, call)


@elementwise("Trunc", scratch.trunc)
def trunc(src: Vector, *, call: Call) -> Vector:
    """The nearest whole number toward zero"""
    return _whole(src, RoundMode.CAST_TRUNC, call)


@elementwise("Round", scratch.round)
def round_(src: Vector, *, call: Call) -> Vector:
    """The nearest whole number; of two, the even one"""
    if call.family != Family.P310:
        return _whole(src, RoundMode.CAST_RINT, call)
    return where(abs(src) < 2.0**23, _whole(src, RoundMode.CAST_RINT, call), src)


@elementwise("Rint", scratch.in_registers, rules.only_950(REALS))
def rint(src: Vector, *, call: Call) -> Vector:
    """As `round`"""
    return _whole(src, RoundMode.CAST_RINT, call)


@elementwise("Frac", scratch.frac)
def frac(src: Vector, *, call: Call) -> Vector:
    """`src - trunc(src)`"""
    return src - _whole(src, RoundMode.CAST_TRUNC, call)


def _exact_remainder(dividend: Vector, divisor: Vector) -> Vector:
    """Long division. Each round scales the divisor so that its quotient is an exact float32."""
    rest, unit = abs(dividend), abs(divisor).view(DType.int32)
    for _ in range(12):
        gap = (rest.view(DType.int32) & _EXPONENT) - (unit & _EXPONENT)
        part = (unit + maximum(gap - (22 << 23), 0)).view(DType.float32)
        rest = multiply_add(-(rest / part).to(DType.float32, RoundMode.CAST_TRUNC), part, rest)
        rest = rest + where(rest < 0, part, 0)  # the quotient may have been rounded up
    return where(abs(dividend) < abs(divisor), dividend, times_sign(rest, dividend))


@elementwise("Fmod", scratch.fmod)
def fmod(src0: Vector, src1: Vector, *, call: Call, precise: bool = False) -> Vector:
    """`src0 - trunc(src0 / src1) * src1`, rounded at each step. With the 950's `precise`, exact"""
    if precise:
        require_950(call, "precise")
        return _exact_remainder(src0, src1)
    return src0 - _whole(src0 / src1, RoundMode.CAST_TRUNC, call) * src1
