"""What the scalar unit knows about a row. Every float here holds a float32."""

import math
from dataclasses import dataclass

import aicore_emu.lang as asc

EPSILON = float(asc.f32(1e-12))


@dataclass(frozen=True)
class Extremes:
    """A row's largest and smallest value. Symmetric recipes use plus and minus its peak."""

    high: float
    low: float

    def merged(self, other: "Extremes") -> "Extremes":
        return Extremes(_larger(self.high, other.high), -_larger(-self.low, -other.low))


NO_VALUES = Extremes(-math.inf, math.inf)


def _larger(a: float, b: float) -> float:
    """As the vector unit has it: a NaN wins, and +0 is above -0."""
    if a == 0 and b == 0:
        return a + b
    return a if a > b or a != a else b


@dataclass(frozen=True)
class Affine:
    """`y = value * multiplier + offset`, and `value` is about `(y - offset) * scale`."""

    multiplier: float
    scale: float
    offset: float = 0.0


def top(dtype: asc.DType) -> float:
    """The largest value of a signed integer dtype."""
    return asc.f32((1 << (dtype.bits - 1)) - 1)


def steps(dtype: asc.DType) -> float:
    """From its smallest value to its largest."""
    return asc.f32((1 << dtype.bits) - 1)
