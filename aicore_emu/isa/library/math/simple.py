"""Signs, limits, bits and multiply-adds."""

import math

from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.rules import BFLOAT, BYTES, FLOATS, LONGS, WORDS, everywhere, only_950
from aicore_emu.isa.library.calls import REALS
from aicore_emu.isa.library.elementwise import elementwise
from aicore_emu.isa.library.formulas import (
    Vector,
    clip,
    maximum,
    minimum,
    multiply_add,
    sqrt,
    where,
)
from aicore_emu.isa.library.math.logical import is_infinite
from aicore_emu.library import math as scratch
from aicore_emu.library.scratch import Copies
from aicore_emu.machine.forms import Call, not_on_chip

_NUMBERS = only_950(everywhere((*WORDS, *BYTES, *LONGS)))
_INTEGERS = only_950(everywhere((*BYTES, *rules.SIGNED, *rules.UNSIGNED, *LONGS)))
_SMALLEST_NORMAL = 2.0**-126


@elementwise("Sign", scratch.sign, everywhere(FLOATS, (DType.int64,)))
def sign(src: Vector) -> Vector:
    """1, -1, or 0 for zero and NaN"""
    return ((src < 0) - (src > 0)).to(src.dtype) if src.dtype.is_float else clip(src, -1, 1)


@elementwise("ClampMax", scratch.clamp, widens=False, scalars=("scalar",))
def clamp_max(src: Vector, scalar: Vector) -> Vector:
    """src, but no more than `scalar`"""
    return minimum(src, scalar)


@elementwise("ClampMin", scratch.clamp, widens=False, scalars=("scalar",))
def clamp_min(src: Vector, scalar: Vector) -> Vector:
    """src, but no less than `scalar`"""
    return maximum(src, scalar)


@elementwise("Clamp", scratch.in_registers, _NUMBERS, widens=False, scalars=("low", "high"))
def clamp(src: Vector, low: Vector, high: Vector) -> Vector:
    """src, held between two tensors or numbers. If they cross, `high`"""
    return clip(src, low, high)


def _axpy_scratch(call: Call) -> Copies:
    return scratch.axpy if call.op.dst.tensor.dtype == DType.float16 else scratch.in_registers


@elementwise("Axpy", _axpy_scratch, widens=False, scalars=("scalar",), any_dtype=("dst",))
def axpy(dst: Vector, src: Vector, scalar: Vector, *, call: Call) -> Vector:
    """`dst += src * scalar`, computed in float32. From float16, dst may be float32"""
    if dst.dtype not in (src.dtype, DType.float32):
        raise not_on_chip(call, f"run axpy from {src.dtype} to {dst.dtype}", "cast first")
    if dst.dtype == DType.float32:
        return multiply_add(src, scalar, dst)
    return src.to(DType.float32) * scalar.to(DType.float32) + dst.to(DType.float32)


@elementwise("Fma", scratch.in_registers, only_950(REALS), widens=False)
def fma(src0: Vector, src1: Vector, src2: Vector) -> Vector:
    """`src0 * src1 + src2`, rounded once"""
    return multiply_add(src0, src1, src2)


@elementwise("Hypot", scratch.in_registers, only_950(everywhere(FLOATS, BFLOAT)))
def hypot(src0: Vector, src1: Vector) -> Vector:
    """The root of the sum of the squares. Infinity wins over NaN"""
    first, second = abs(src0), abs(src1)
    larger = maximum(first, second)
    ratio = minimum(first, second) / maximum(larger, _SMALLEST_NORMAL)
    return where(is_infinite(src0) | is_infinite(src1), math.inf, larger * sqrt(ratio * ratio + 1))


def _differing_bits(first: Vector, second: Vector) -> Vector:
    return (first | second) & ~(first & second)


@elementwise("Xor", scratch.xor, everywhere((DType.int16, DType.uint16)))
def xor(src0: Vector, src1: Vector) -> Vector:
    """Bits set in just one"""
    return _differing_bits(src0, src1)


@elementwise("BitwiseXor", scratch.in_registers, _INTEGERS)
def bitwise_xor(src0: Vector, src1: Vector) -> Vector:
    """Bits set in just one"""
    return _differing_bits(src0, src1)


@elementwise("BitwiseAnd", scratch.in_registers, _INTEGERS)
def bitwise_and(src0: Vector, src1: Vector) -> Vector:
    """Bits set in both"""
    return src0 & src1


@elementwise("BitwiseOr", scratch.in_registers, _INTEGERS)
def bitwise_or(src0: Vector, src1: Vector) -> Vector:
    """Bits set in either"""
    return src0 | src1


@elementwise("BitwiseNot", scratch.in_registers, _INTEGERS)
def bitwise_not(src: Vector) -> Vector:
    """Every bit flipped"""
    return ~src
