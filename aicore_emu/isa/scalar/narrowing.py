"""Scalar helpers. A kernel's ints have 64 bits and its floats are float64, so narrow on purpose."""

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.jit import words
from aicore_emu.jit.lanes import Lanes, traced_with_fallback
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Cost, Variant, form_class
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant
from aicore_emu.numerics import formats

_LOW, _HIGH = range(2)
"""The constants of a checked integer."""


@traced_with_fallback(lambda value: np.float64(np.float32(value)))
def f32(value: Lanes) -> Lanes:
    """Round to float32. `f32(a * b)` is then exactly the chip's product; so for +, - and /."""
    return value.astype(np.float64).astype(np.float32).astype(np.float64)


@traced_with_fallback(lambda value: np.float64(np.float16(value)))
def f16(value: Lanes) -> Lanes:
    """Round to float16."""
    real = value.astype(np.float64)
    half = formats.encode(real, real, DType.float16)
    return formats.widen(half, DType.float16).astype(np.float64)


@form_class
class Narrowed:
    value: int

    def plan(self, core: Core) -> None:
        low, high = constant(core, _LOW), constant(core, _HIGH)
        if self.value < low or self.value > high:
            core.fail(WRAPS, self.value, low, high, (self.value - low & high - low) + low)
        words.write(core.result_address, self.value)


def _checked(name: str, ascend_c: str, low: int, high: int) -> Instruction[int]:
    variant = Variant(cost=Cost.NONE, constants=(low, high), stateless=True)
    summary = f"The value itself, or a fault where {ascend_c} would wrap"
    return Instruction(name, ascend_c, summary, Narrowed, decode=lambda _: variant, returns=int)


u32 = _checked("u32", "uint32_t", 0, 2**32 - 1)
i32 = _checked("i32", "int32_t", -(2**31), 2**31 - 1)


WRAPS = Check(
    FaultKind.INTEGER_WRAP,
    "{a} does not fit 32 bits ({b} to {c}); on a chip it wraps to {d}",
    "hold the quantity in 64 bits, or correct what it is computed from",
)
