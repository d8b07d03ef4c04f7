"""The scratch of the reductions and of CumSum. The calls themselves use the `_bytes` functions."""

import math
from collections.abc import Sequence

from aicore_emu.dtypes import Named
from aicore_emu.errors import EmulatorError
from aicore_emu.library.scratch import REPEAT, Factor, Sizes
from aicore_emu.tiling.arithmetic import align_up, ceil_div

BLOCK = 32
_WHOLE_VECTOR = 2
"""The pattern R, which no call takes. Hosts ask for it, and get the size for one row."""
CUMSUM_ROWS = 16
"""Along the last axis, CumSum takes at least so many rows at a time."""


class Reduction(Named):
    SUM = 0
    MEAN = 1
    PROD = 2
    MAX = 3
    MIN = 4
    ANY = 5
    ALL = 6


class ReducePattern(Named):
    """A letter for each axis of a matrix: A keeps it, and R reduces it."""

    AR = 0
    RA = 1


def dimensions(shape: Sequence[int], count: int) -> Sequence[int]:
    if len(shape) != count or min(shape) < 0:
        raise EmulatorError(f"the shape must have {count} sizes, none negative, not {list(shape)}")
    return shape


def power_below(count: int) -> int:
    """The largest power of two that is less than `count`, and at least 1."""
    power = 1
    while 2 * power < count:
        power *= 2
    return power


def pattern_bytes(
    kind: Reduction, rows: int, columns: int, type_size: int, pattern: ReducePattern, reuse: bool
) -> int:
    row, adds = align_up(columns * type_size, BLOCK), kind <= Reduction.MEAN
    if pattern == ReducePattern.RA:
        return 0 if reuse else power_below(rows) * row
    if kind >= Reduction.ANY and type_size == 1:
        return 2 * row + rows * BLOCK
    folded = type_size * power_below(columns if rows > 1 else columns + 1)
    if kind == Reduction.PROD:
        return REPEAT + (0 if reuse else max(folded, BLOCK) + rows * BLOCK)
    if reuse or row <= (REPEAT if adds else BLOCK):
        return 0
    return rows * (folded if adds else BLOCK if columns * type_size < REPEAT else REPEAT)


def pattern_sizes(
    kind: Reduction,
    shape: Sequence[int],
    type_size: int,
    pattern: int,
    is_reuse_source: bool = False,
) -> Sizes:
    """As `GetReduceSumMaxMinTmpSize` and its like."""
    if pattern == _WHOLE_VECTOR:
        shape, pattern = (1, *dimensions(shape, 1)), ReducePattern.AR
    rows, columns = dimensions(shape, 2)
    type_size = 4 if kind <= Reduction.MEAN else type_size  # as the vendor counts any sum
    size = pattern_bytes(kind, rows, columns, type_size, ReducePattern(pattern), is_reuse_source)
    return Sizes(size, size)


def sum_bytes(n: int, type_size: int) -> int:
    """An element for each repeat of a row."""
    return align_up(ceil_div(n * type_size, REPEAT) * type_size, BLOCK)


def sum_sizes(n: int, type_size: int) -> Sizes:
    return Sizes(sum_bytes(n, type_size), sum_bytes(n, type_size))


def mean_bytes(n: int, type_size: int, acc_type_size: int) -> int:
    """A byte for each repeat of a row, and the row itself where it is widened."""
    widened = align_up(n, BLOCK // type_size) * acc_type_size if acc_type_size > type_size else 0
    return align_up(ceil_div(n * acc_type_size, REPEAT), BLOCK) + widened


def mean_sizes(n: int, type_size: int, acc_type_size: int) -> Sizes:
    size = mean_bytes(n, type_size, acc_type_size)
    return Sizes(size, size)


def mean_factor() -> Factor:
    return Factor(1)


def xor_sum_bytes(count: int, type_size: int, reuse: bool) -> int:
    return (2 if reuse else 3) * max(count * type_size, REPEAT)


def xor_sum_sizes(shape: Sequence[int], type_size: int, is_reuse_source: bool = False) -> Sizes:
    size = xor_sum_bytes(math.prod(shape), type_size, is_reuse_source)
    return Sizes(size, size)


def cumsum_bytes(rows: int, columns: int, type_size: int, is_last_axis: bool) -> int:
    """To take so many rows at a time."""
    if is_last_axis:
        return align_up(rows, CUMSUM_ROWS) * columns * (4 + type_size)
    return 4 * rows * columns if type_size == 2 else 0


def cumsum_sizes(shape: Sequence[int], type_size: int, is_last_axis: bool = True) -> Sizes:
    rows, columns = dimensions(shape, 2)
    most = cumsum_bytes(rows, columns, type_size, is_last_axis)
    return Sizes(most, cumsum_bytes(1, columns, type_size, True) if is_last_axis else most)
