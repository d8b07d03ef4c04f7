"""Reductions, as running values in each lane.

A float maximum that keeps NaN and orders the zeros costs a host many instructions. The extremes of
the same bits, taken as integers, say as much for one each, and need no widening.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.isa.vector.trees import pair_up
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, where
from aicore_emu.jit.words import value_class
from aicore_emu.numerics import formats

Reduction = Literal["max", "min", "sum"]
COMBINE: dict[str, Callable[[Lanes, Lanes], Lanes]] = {
    "max": formats.maximum,
    "min": formats.minimum,
    "sum": Lanes.__add__,
}
_INFINITY = {DType.float32: 0x7F800000, DType.bfloat16: 0x7F80, DType.float16: 0x7C00}


@value_class
class Term:
    """What is reduced: a result of the arithmetic, or the raw source that it merely widens."""

    index: int
    is_source: bool
    dtype: DType
    is_magnitude: bool

    @property
    def sign(self) -> int:
        return 1 << (self.dtype.bits - 1)

    @property
    def unsigned(self) -> np.dtype:
        return np.dtype(f"u{self.dtype.sizeof()}")


@value_class
class Accumulator:
    term: Term
    operation: str
    """`sum`, or LLVM's name for an extreme of integers."""

    def start(self, count: int) -> Lanes:
        if self.operation == "sum":
            return lanes.constant([0] * count, np.float32)
        sign = self.term.sign
        neutral = {"umax": 0, "umin": 2 * sign - 1, "smax": sign}[self.operation]
        return lanes.constant([neutral] * count, self.term.unsigned)

    def add(self, running: Lanes, values: Lanes) -> Lanes:
        if self.operation == "sum":
            return running + values
        bits = values.view(self.term.unsigned)
        if self.term.is_source and self.term.is_magnitude:
            bits &= self.term.sign - 1
        return running.intrinsic(self.operation, bits)

    def across(self, running: Lanes) -> Lanes:
        """All lanes into a scalar."""
        if self.operation == "sum":
            return pair_up(running, Lanes.__add__, 1)[0]
        name = f"llvm.vector.reduce.{self.operation}.v{running.count}i{self.term.dtype.bits}"
        return lanes.call(name, running.dtype, 0, running)


@value_class
class Fold:
    reduction: str
    term: Term

    @property
    def accumulators(self) -> list[Accumulator]:
        if self.reduction == "sum":
            return [Accumulator(self.term, "sum")]
        if self.reduction == "max" and self.term.is_magnitude:
            return [Accumulator(self.term, "umax")]
        return [Accumulator(self.term, operation) for operation in ("smax", "umin", "umax")]

    def result(self, totals: dict[Accumulator, Lanes]) -> Lanes:
        """As float32."""
        bits, *others = (totals[accumulator] for accumulator in self.accumulators)
        dtype, sign = self.term.dtype, self.term.sign
        if others:
            # Where each sign occurs: its value of greatest magnitude, or its NaN.
            positive, nearest_zero, negative = bits, *others
            if self.reduction == "max":
                bits = where(positive < sign, positive, nearest_zero)
                bits = where(negative > sign | _INFINITY[dtype], negative, bits)
            else:
                bits = where(negative >= sign, negative, nearest_zero)
                bits = where((positive < sign) & (positive > _INFINITY[dtype]), positive, bits)
        return formats.widen(bits.view(formats.raw_type(dtype)), dtype)


def folds_raw(reduction: str, dtype: DType) -> bool:
    """Whether a source of this dtype can be reduced before it is widened."""
    return reduction != "sum" and dtype in _INFINITY
