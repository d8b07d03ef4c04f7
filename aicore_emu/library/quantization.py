"""The scratch of quantising and dequantising. The figures are the vendor's.

The functions that end in `_scratch` take plain numbers, so that the calls' compiled bodies can use
them, and give the most and the least in bytes.
"""

import math
from collections.abc import Sequence

from aicore_emu.errors import EmulatorError
from aicore_emu.library.scratch import NO_SCRATCH, REPEAT, Factor, Sizes
from aicore_emu.tiling.arithmetic import align_up

_FLOAT, _LANES = 4, 64
_DEQUANT_EXTRA = 72
"""Floats."""

anti_quantize = NO_SCRATCH


def quant_scratch(count: int) -> tuple[int, int]:
    return align_up(max(2 * count, 2 * REPEAT), 32), 2 * REPEAT


def dequant_scratch(m: int, n: int) -> tuple[int, int]:
    return _FLOAT * ((m + 1) * n + _DEQUANT_EXTRA), _FLOAT * (2 * n + _DEQUANT_EXTRA)


def anti_quant_scratch(count: int, rows: int, scales: int, is_transpose: bool) -> tuple[int, int]:
    """For a result in bfloat16."""
    if scales == 1:
        return _FLOAT * count, 4 * REPEAT
    whole = _FLOAT * (80 * scales if is_transpose else 2 * scales + _LANES * rows)
    return whole, whole


def quant_sizes(shape: Sequence[int]) -> Sizes:
    """Of `quant` and `quantize`."""
    return Sizes(*quant_scratch(math.prod(shape)))


def quant_factor() -> Factor:
    return Factor(2)


def dequant_sizes(shape: Sequence[int]) -> Sizes:
    """Of `dequant` and `dequantize`."""
    if len(shape) not in (1, 2):
        raise EmulatorError(f"dequantising takes a shape of one or two sizes, not {tuple(shape)}")
    return Sizes(*dequant_scratch(math.prod(shape[:-1]), shape[-1]))


def dequant_factor(shape: Sequence[int]) -> Factor:
    """The vendor counts this `extra_buffer` in floats."""
    return Factor(1, _DEQUANT_EXTRA + shape[1]) if len(shape) == 2 else Factor(2, _DEQUANT_EXTRA)


def anti_quant_sizes(
    shape: Sequence[int], scale_shape: Sequence[int], is_transpose: bool, to_float16: bool
) -> Sizes:
    if to_float16:
        return Sizes(0, 0)
    most, least = anti_quant_scratch(
        math.prod(shape), shape[0], math.prod(scale_shape), is_transpose
    )
    return Sizes(most, least)


def anti_quant_factor(
    shape: Sequence[int], scale_shape: Sequence[int], is_transpose: bool, to_float16: bool
) -> Factor:
    if math.prod(scale_shape) == 1 and not to_float16:
        return Factor(1)
    return Factor(0, anti_quant_sizes(shape, scale_shape, is_transpose, to_float16).min_value)
