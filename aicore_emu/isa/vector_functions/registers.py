"""Arithmetic as the 950's registers do it: float32, with a division that knows no subnormals."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir

from aicore_emu.dtypes import DType
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes
from aicore_emu.numerics import formats
from aicore_emu.numerics.formats import RoundMode

LANES = 64
Arithmetic = Callable[..., Any]
_NO_OPERATION = {"bitcast", "block", "insert_element", "module", "shuffle_vector"}
_WITH_SUBNORMALS = (DType.float32, DType.bfloat16)
"""Every other dtype's smallest value is far above float32's subnormals."""


class Registers:
    """Traces the arithmetic of `count` elements, from raw lanes to raw lanes.

    While the arithmetic runs this stands in for the IR builder, to count and to divide.
    """

    def __init__(self, count: int = LANES) -> None:
        self.count, self.builder = count, lanes.builder()
        self.operations = self.divisions = 0
        self._never_subnormal: list[ir.Value] = []
        self._unflushed: dict[ir.Value, Lanes] = {}

    def __getattr__(self, name: str) -> Any:
        self.operations += name not in _NO_OPERATION
        return getattr(self.builder, name)

    def fdiv(self, dividend: ir.Value, divisor: ir.Value) -> ir.Value:
        self.divisions += 1
        with lanes.tracing(self.builder):
            quotient = self._flushed(dividend) / self._flushed(divisor)
            flushed = formats.flush(quotient).value
        self._unflushed[flushed] = quotient
        return flushed

    def _flushed(self, value: ir.Value) -> Lanes:
        operand = Lanes(value, np.float32, self.count)
        return operand if value in self._never_subnormal else formats.flush(operand)

    def widen(self, raw: Lanes, dtype: DType) -> Lanes:
        """A scalar is spread over all lanes."""
        wide = lanes.splat(formats.widen(raw, dtype).astype(np.float32), self.count)
        if dtype not in _WITH_SUBNORMALS:
            self._never_subnormal.append(wide.value)
        return wide

    def compute(self, arithmetic: Arithmetic, sources: Sequence[Lanes | None]) -> list[Any]:
        """The results, each float32 lanes or None."""
        with lanes.tracing(self):
            returned = arithmetic(*sources)
        results = returned if isinstance(returned, tuple) else (returned,)
        return [None if result is None else self._as_lanes(result) for result in results]

    def _as_lanes(self, result: Any) -> Lanes:
        if not isinstance(result, Lanes):
            result = lanes.constant(float(result), np.float32)
        if result.dtype != np.float32:
            raise TypeError(f"a result must be float32, not {result.dtype}")
        return lanes.splat(result, self.count)

    def narrow(self, wide: Lanes, dtype: DType, saturate: bool = False) -> Lanes:
        """To nearest. Integers and 8-bit floats always saturate, and take NaN as 0."""
        if dtype not in _WITH_SUBNORMALS:  # a subnormal will round to the same signed zero
            wide = self._unflushed.get(wide.value, wide)
        if not dtype.is_float:
            return formats.to_integer(wide, dtype, RoundMode.CAST_RINT)
        return formats.narrow(wide, dtype, saturate=saturate or dtype.bits == 8)


def magnitude_of(wide: Lanes) -> ir.Value | None:
    """What `wide` is the `abs` of, if that is how it was made."""
    value = wide.value
    is_abs = isinstance(value, ir.CallInstr) and value.callee.name.startswith("llvm.fabs.")
    return value.args[0] if is_abs else None
