"""Logarithms, the exponential and powers."""

import math
from enum import IntEnum

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import formulas
from aicore_emu.isa.library.elementwise import elementwise, require_950
from aicore_emu.isa.library.formulas import (
    Vector,
    clip,
    ln,
    minimum,
    multiply_add,
    polynomial,
    where,
)
from aicore_emu.library import math as scratch
from aicore_emu.library.scratch import Copies
from aicore_emu.machine.forms import Call
from aicore_emu.numerics.formats import RoundMode

_POWERS = rules.everywhere(
    (*rules.FLOATS, DType.int32), (*rules.BFLOAT, *rules.BYTES, DType.int16, *rules.UNSIGNED)
)
_NOT_ON_310P = dict.fromkeys((Family.A2, Family.A950), rules.FLOATS)
_SIGN_BIT = -(2**31)
_SQRT_HALF = 0x3F3504F3
_LN2_HEAD = 0.693145751953125
"""Short, so that its product with an exponent is exact."""


@elementwise("Log", scratch.log, widens=False)
def log(src: Vector) -> Vector:
    """The natural logarithm"""
    return ln(src)


@elementwise("Log2", scratch.log2)
def log2(src: Vector) -> Vector:
    """The logarithm to base 2"""
    return ln(src) * math.log2(math.e)


@elementwise("Log10", scratch.log10, widens=False)
def log10(src: Vector) -> Vector:
    """The logarithm to base 10"""
    return ln(src) * math.log10(math.e)


class TaylorLevel(IntEnum):
    """An enum, so that it picks the variant. Past the last, terms no longer change a float32."""

    L0, L1, L2, L3, L4, L5, L6, L7, L8, L9, L10, L11, L12 = range(13)

    @staticmethod
    def from_int(level: int) -> int:
        return max(0, min(level, 12))


@elementwise("Exp", scratch.exp, _NOT_ON_310P)
def exp(src: Vector, *, taylor_expand_level: TaylorLevel = TaylorLevel.L0) -> Vector:
    """e to the power src. With a level, that of its fraction comes from a Taylor series"""
    if not taylor_expand_level:
        return formulas.exp(src)
    x = clip(src, -110, 90)
    whole = x.to(DType.float32, RoundMode.CAST_FLOOR)
    terms = [1 / math.factorial(n) for n in range(taylor_expand_level + 1)]
    return formulas.exp(whole) * polynomial(x - whole, terms)


def _is_not_zero(x: Vector) -> Vector:
    """True for NaN too."""
    return abs(x).view(DType.int32) > 0


def _ln_in_two_parts(x: Vector) -> tuple[Vector, Vector]:
    """Of a normal number. The second part is what the first loses to rounding."""
    shift = (x.view(DType.int32) - _SQRT_HALF) & -(2**23)
    twos = shift.to(DType.float32) * 2.0**-23
    near_one = (x.view(DType.int32) - shift).view(DType.float32)
    below, above = near_one - 1, near_one + 1
    ratio = below / above
    lost = (multiply_add(-ratio, above, below) - ratio * (near_one - (above - 1))) / above
    square = ratio * ratio
    series = ratio * square * polynomial(square, [2 / n for n in range(3, 13, 2)])
    head, tail = twos * _LN2_HEAD, twos * (math.log(2) - _LN2_HEAD) + 2 * lost * (square + 1)
    for term in (2 * ratio, series):
        total = head + term
        head, tail = total, tail + (term - (total - head))
    total = head + tail
    return total, tail - (total - head)


def _precise_size(size: Vector, exponent: Vector, otherwise: Vector) -> Vector:
    head, tail = _ln_in_two_parts(size)
    product = head * exponent
    lost = multiply_add(head, exponent, -product) + tail * exponent
    rough = formulas.exp(product)
    is_ordinary = (abs(product) < 88.7) & ~(size < 2.0**-126) & (size < math.inf)
    return where(is_ordinary, multiply_add(rough, lost, rough), otherwise)


def _real_power(base: Vector, exponent: Vector, precise: bool) -> Vector:
    """The special values are those of C's `pow`."""
    logarithm = ln(abs(base))
    size = formulas.exp((logarithm * exponent) & _is_not_zero(logarithm) & _is_not_zero(exponent))
    if precise:
        size = _precise_size(abs(base), exponent, size)
    limited = minimum(abs(exponent), 2.0**24)  # any larger float is even
    whole = limited.to(DType.int32, RoundMode.CAST_TRUNC)
    has_fraction = _is_not_zero(limited - whole.to(DType.float32))
    sign_bit = ((base.view(DType.int32) & _SIGN_BIT) * whole) & ~has_fraction
    is_complex = has_fraction & (base < 0) & (base > -math.inf)
    return size | sign_bit | where(is_complex, math.nan, 0)


def _whole_power(base: Vector, exponent: Vector) -> Vector:
    """By squaring. It wraps, and a negative exponent gives 0 unless the base is 1 or -1."""
    dtype, is_signed = base.dtype, base.dtype in (DType.int8, *rules.SIGNED)
    wide = DType.int32 if is_signed else DType.uint32
    base, exponent = (x.to(wide).view(DType.int32) for x in (base, exponent))
    square, total = base, formulas.constant(1, DType.int32)
    for bit in range(dtype.bits - is_signed):
        is_set = minimum(exponent & (1 << bit), 1) if bit < 31 else -(exponent < 0)
        total = total * ((square - 1) * is_set + 1)
        square = square * square
    if is_signed:
        small = clip(base, -2, 2)
        is_unit = (small * small) & 1
        total = where(exponent < 0, total * is_unit, total)
    if dtype.bits == 32:
        return total.view(dtype)
    return (total & (2**dtype.bits - 1)).to(DType[f"uint{dtype.bits}"]).view(dtype)


def _power_scratch(call: Call) -> Copies:
    has_scalar = call.op.src0.is_number or call.op.src1.is_number
    return scratch.power(not has_scalar, not call.op.dst.tensor.dtype.is_float)


@elementwise("Power", _power_scratch, _POWERS, scalars=("src0", "src1"))
def power(src0: Vector, src1: Vector, *, call: Call, precise: bool = False) -> Vector:
    """`src0 ** src1`. Either may be a number. The 950's `precise` keeps more of the logarithm"""
    if precise:
        require_950(call, "precise")
    return _real_power(src0, src1, precise) if src0.dtype.is_float else _whole_power(src0, src1)
