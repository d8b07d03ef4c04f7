"""Scalar helpers. A kernel's ints have 64 bits and its floats are float64, so narrow on purpose."""

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.isa import numerics
from aicore_emu.native.lanes import Lanes, traced_twin_of


@traced_twin_of(lambda value: np.float64(np.float32(value)))
def f32(value: Lanes) -> Lanes:
    """Round to float32. `f32(a * b)` is then exactly the chip's product; so for +, - and /."""
    return value.astype(np.float64).astype(np.float32).astype(np.float64)


@traced_twin_of(lambda value: np.float64(np.float16(value)))
def f16(value: Lanes) -> Lanes:
    """Round to float16."""
    real = value.astype(np.float64)
    half = numerics.encode(real, real, DType.float16)
    return numerics.widen(half, DType.float16).astype(np.float64)
