"""Arithmetic on whole vectors, which records the instructions that would carry it out.

A formula is a Python function of `Vector`s. It runs once, when its call is decoded, so it may use
any Python, but cannot branch on a value: `where` chooses instead. Each operator is one instruction
that every chip has, unless it says otherwise.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from aicore_emu.dtypes import DType, Named
from aicore_emu.numerics.formats import RoundMode


class Op(Named):
    ADD, SUB, MUL, DIV, MAX, MIN, AND, OR = range(8)
    ADDS, MULS, MAXS, MINS, DUPLICATE = range(8, 13)
    ABS, NOT, EXP, LN, SQRT, CAST = range(13, 19)
    MULTIPLY_ADD = 19
    TENSOR, SCALAR, CONSTANT, VIEW = range(20, 24)
    """These four are no instructions."""


_WITH_SCALAR = {Op.ADD: Op.ADDS, Op.MUL: Op.MULS, Op.MAX: Op.MAXS, Op.MIN: Op.MINS}
_serials = itertools.count()


@dataclass(frozen=True, eq=False)
class Vector:
    """A value for each element. A comparison gives an int32 mask: all ones where it holds."""

    op: Op
    dtype: DType
    inputs: tuple[Vector, ...] = ()
    number: float = 0
    """The value of a CONSTANT, or which operand of the call a TENSOR or a SCALAR is."""
    mode: RoundMode = RoundMode.CAST_NONE
    serial: int = field(default_factory=_serials.__next__)
    """Instructions run in the order in which the formula makes them."""

    @property
    def is_uniform(self) -> bool:
        return self.op in (Op.SCALAR, Op.CONSTANT)

    def to(self, dtype: DType, mode: RoundMode = RoundMode.CAST_NONE) -> Vector:
        """A cast. From float32 to float32 with a mode, it rounds to a whole number."""
        if dtype == self.dtype and mode == RoundMode.CAST_NONE:
            return self
        if self.is_uniform and dtype.is_float and mode == RoundMode.CAST_NONE:
            return Vector(self.op, dtype, number=self.number)
        return Vector(Op.CAST, dtype, (self.stored(),), mode=mode)

    def view(self, dtype: DType) -> Vector:
        """The same bits as another dtype of the same width."""
        if self.op == Op.CONSTANT:
            bits = np.array(self.number, self.dtype.storage).view(dtype.storage)
            return Vector(Op.CONSTANT, dtype, number=bits.item())
        return self if dtype == self.dtype else Vector(Op.VIEW, dtype, (self.stored(),))

    def stored(self) -> Vector:
        """In memory, as most instructions need it."""
        return Vector(Op.DUPLICATE, self.dtype, (self,)) if self.is_uniform else self

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch on a vector; use where")

    def __add__(self, other: Term) -> Vector:
        return _binary(Op.ADD, self, other)

    def __sub__(self, other: Term) -> Vector:
        other = _like(other, self)
        return self + -other if other.op == Op.CONSTANT else _binary(Op.SUB, self, other)

    def __rsub__(self, other: float) -> Vector:
        return -self + other

    def __mul__(self, other: Term) -> Vector:
        return _binary(Op.MUL, self, other)

    def __truediv__(self, other: Term) -> Vector:
        return _binary(Op.DIV, self, other)

    def __rtruediv__(self, other: float) -> Vector:
        return _binary(Op.DIV, other, self)

    def __neg__(self) -> Vector:
        if self.op == Op.CONSTANT:
            return Vector(Op.CONSTANT, self.dtype, number=-self.number)
        return self * -1

    def __abs__(self) -> Vector:
        return _unary(Op.ABS, self)

    def __and__(self, other: Term) -> Vector:
        return _binary(Op.AND, self, other)

    def __or__(self, other: Term) -> Vector:
        return _binary(Op.OR, self, other)

    def __invert__(self) -> Vector:
        return _unary(Op.NOT, self)

    def __lt__(self, other: Term) -> Vector:
        return _is_negative(self if _is_zero(other) else self - other)

    def __gt__(self, other: Term) -> Vector:
        return _is_negative(-self if _is_zero(other) else other - self)

    __radd__, __rmul__ = __add__, __mul__


Term = Vector | float


def constant(value: float, dtype: DType = DType.float32) -> Vector:
    return Vector(Op.CONSTANT, dtype, number=value)


def _like(term: Term, other: Term) -> Vector:
    if isinstance(term, Vector):
        return term
    return constant(term, other.dtype) if isinstance(other, Vector) else constant(term)


def _is_zero(term: Term) -> bool:
    return not isinstance(term, Vector) and term == 0


def _unary(op: Op, x: Vector) -> Vector:
    return Vector(op, x.dtype, (x.stored(),))


def _binary(op: Op, left: Term, right: Term) -> Vector:
    first, second = _like(left, right), _like(right, left)
    if op in _WITH_SCALAR and first.is_uniform:
        first, second = second, first
    if op in _WITH_SCALAR and second.is_uniform:
        return Vector(_WITH_SCALAR[op], first.dtype, (first.stored(), second))
    return Vector(op, first.dtype, (first.stored(), second.stored()))


def _is_negative(x: Vector) -> Vector:
    """Three instructions, and false for NaN.

    Before the 950, Compare takes only whole repeats and Select borrows 8 KB of UB. The least
    scratch allows neither.
    """
    limited = clip(x, -1, 0)
    return limited.to(DType.int32, RoundMode.CAST_FLOOR) if x.dtype.is_float else limited


def where(mask: Vector, chosen: Term, otherwise: Term) -> Vector:
    """For values of 32 bits, in up to three instructions. The value not chosen leaves no trace."""
    first, second = _like(chosen, otherwise), _like(otherwise, chosen)
    if _is_zero(otherwise):
        return first & mask
    base = second.view(DType.int32)
    if first.op == second.op == Op.CONSTANT:
        difference = mask * (base.number - first.view(DType.int32).number)
    else:
        difference = (first.view(DType.int32) - base) & mask
    return (difference + base).view(first.dtype)


def multiply_add(first: Vector, second: Vector, addend: Vector) -> Vector:
    """The 950 rounds it once. Other chips take only a tensor, a scalar and dst, at the end."""
    return Vector(Op.MULTIPLY_ADD, addend.dtype, (first, second, addend))


def maximum(first: Term, second: Term) -> Vector:
    """NaN wins, as in `minimum` and `clip`."""
    return _binary(Op.MAX, first, second)


def minimum(first: Term, second: Term) -> Vector:
    return _binary(Op.MIN, first, second)


def clip(x: Vector, low: Term, high: Term) -> Vector:
    return minimum(maximum(x, low), high)


def exp(x: Vector) -> Vector:
    return _unary(Op.EXP, x)


def ln(x: Vector) -> Vector:
    return _unary(Op.LN, x)


def sqrt(x: Vector) -> Vector:
    return _unary(Op.SQRT, x)


def times_sign(value: Vector, of: Vector) -> Vector:
    """`value`, negated where the sign bit of `of` is set. For float32, in three instructions."""
    return ((of & -0.0).view(DType.int32) + value.view(DType.int32)).view(value.dtype)


def polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    """By Horner's rule. The constant term comes first."""
    total = constant(coefficients[-1], x.dtype)
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


def odd_polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    """x, and then a term in each higher odd power. The sum with x comes last, to lose the least."""
    square = x * x
    return polynomial(square, coefficients) * square * x + x
