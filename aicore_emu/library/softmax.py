"""The scratch and the tilings of the softmax calls. The figures are the vendor's.

A shape counts as rows of its last size. The functions that end in `_scratch` take plain numbers,
so that the calls' compiled bodies can use them, and give the most and the least in bytes.
"""

import math
from collections.abc import Sequence

from aicore_emu import chips
from aicore_emu.chips import Chip, Family
from aicore_emu.errors import EmulatorError
from aicore_emu.library.scratch import REPEAT, Sizes
from aicore_emu.tiling.arithmetic import align_down, align_up
from aicore_emu.tiling.library import SoftMaxTiling

_BLOCK, _FLOAT, _LANES = 32, 4, 64
_BASIC_ROWS, _BASIC_COLUMNS, _BASIC_ELEMENTS = 8, 2048, 16384
"""A basic block has a multiple of the first, and less than the others."""
Soc = Chip | str | None


def _row(k: int, size: int) -> int:
    """The floats that one row takes, as in the four functions below."""
    return k + _BLOCK // size + _LANES


def _flash_row(k: int, size: int, is_update: bool) -> int:
    return 2 * k + 4 * _BLOCK // size if is_update else _row(k, size)


def _flash_v2_row(k: int, size: int, statistic_size: int, is_basic: bool) -> int:
    block, widened = _BLOCK // statistic_size, k if size == 2 else 0
    if is_basic:
        return widened + block + (2 * _LANES if k == 1024 else _LANES)
    return widened + (2 * block if size == 2 else block) + _LANES


def _flash_v3_row(k: int, statistic_size: int) -> int:
    return 2 * k + 5 * _BLOCK // statistic_size + _LANES


def _grad_row(k: int, size: int, is_front: bool) -> int:
    if size == 2:
        return 3 * k + _BLOCK + _LANES
    return _row(k, size) + (0 if is_front else 8)


def _at_once(m: int, k: int, size: int, per_row: int) -> tuple[int, int]:
    """The 950 takes all rows together."""
    whole = m * (k + per_row) + 4 * _LANES + align_up(m, 8)
    return _FLOAT * max(whole, m * _row(k, size)), _FLOAT * max(whole, m * (k + _BLOCK // size))


def _by_rows(m: int, row: int) -> tuple[int, int]:
    return _FLOAT * m * row, _FLOAT * row


def flash_scratch(m: int, k: int, size: int, is_update: bool, on_950: bool) -> tuple[int, int]:
    """Without `is_update`, also that of the plain, the simple and the log softmax."""
    if not on_950:
        return _by_rows(m, _flash_row(k, size, is_update))
    if is_update:
        return _FLOAT * m * _row(k, size), _FLOAT * m * (k + _BLOCK // size)
    return _at_once(m, k, size, 8)


def flash_v2_scratch(
    m: int, k: int, size: int, statistic_size: int, is_update: bool, on_950: bool
) -> tuple[int, int]:
    """The least is that of a basic block where that takes less."""
    most, least = _by_rows(m, _flash_v2_row(k, size, statistic_size, False))
    if not on_950:
        return most, least
    if not is_update:
        return _at_once(m, k, statistic_size, 8)[0], _at_once(m, k, statistic_size, 4)[1]
    block = _BLOCK // statistic_size
    floats = align_up(m, _LANES) + 2 * m * block
    if size == 2:
        floats = align_up(2 * m, 2 * _LANES) + m * (k + (2 if statistic_size == 2 else 3) * block)
    return most if m > 2 else _FLOAT * floats, _FLOAT * floats


def flash_v3_scratch(m: int, k: int, is_update: bool, on_950: bool) -> tuple[int, int]:
    if not on_950:
        return _by_rows(m, _flash_v3_row(k, _FLOAT))
    whole = _FLOAT * m * (k + _LANES + (8 if is_update else 0))
    return whole, whole


def grad_scratch(m: int, k: int, size: int, is_front: bool, on_950: bool) -> tuple[int, int]:
    most, least = _by_rows(m, _grad_row(k, size, is_front))
    return most, _FLOAT * (1 if is_front else 2) * align_up(m, _LANES) if on_950 else least


def _matrix(shape: Sequence[int], *type_sizes: int) -> tuple[int, int]:
    if not shape or min(shape) < 1:
        raise EmulatorError(f"a softmax needs a shape with elements, not {tuple(shape)}")
    if not set(type_sizes) <= {2, 4}:
        raise EmulatorError(f"a softmax takes types of 2 or 4 bytes, not of {type_sizes}")
    return math.prod(shape[:-1]), shape[-1]


def _is_950(soc: Soc) -> bool:
    return chips.soc(soc).family == Family.A950


def sizes(shape: Sequence[int], type_size: int, *, soc: Soc = None) -> Sizes:
    """Of `softmax`, `simple_softmax` and `log_softmax`."""
    return flash_sizes(shape, type_size, False, soc=soc)


def flash_sizes(shape: Sequence[int], type_size: int, is_update: bool, *, soc: Soc = None) -> Sizes:
    return Sizes(*flash_scratch(*_matrix(shape, type_size), type_size, is_update, _is_950(soc)))


def flash_v2_sizes(
    shape: Sequence[int],
    type_size: int,
    statistic_size: int,
    is_update: bool,
    is_basic_block: bool = False,
    without_brc: bool = False,
    *,
    soc: Soc = None,
) -> Sizes:
    """`statistic_size` is that of an element of the sums and maxima."""
    m, k = _matrix(shape, type_size, statistic_size)
    most, least = flash_v2_scratch(m, k, type_size, statistic_size, is_update, _is_950(soc))
    is_basic = is_basic_block and k % _LANES == 0
    row = _FLOAT * _flash_v2_row(k, type_size, statistic_size, is_basic)
    if _is_950(soc):
        if not is_update:
            return Sizes(most, _at_once(m, k, statistic_size, 4 if is_basic_block else 8)[1])
        if is_basic and m % _BASIC_ROWS == 0 and type_size == 2:
            most -= m * _FLOAT * _BLOCK // statistic_size
        return Sizes(most, least)
    if is_basic and m % _BASIC_ROWS == 0:
        most = row * _halved(m, k)
    if without_brc:
        return Sizes(most, row * min(_BLOCK // type_size, m))
    return Sizes(most, row * _BASIC_ROWS if is_basic else row)


def flash_v3_sizes(shape: Sequence[int], is_update: bool, *, soc: Soc = None) -> Sizes:
    return Sizes(*flash_v3_scratch(*_matrix(shape), is_update, _is_950(soc)))


def grad_sizes(shape: Sequence[int], type_size: int, is_front: bool, *, soc: Soc = None) -> Sizes:
    return Sizes(*grad_scratch(*_matrix(shape, type_size), type_size, is_front, _is_950(soc)))


def _halved(rows: int, k: int) -> int:
    while rows * k >= _BASIC_ELEMENTS:
        rows //= 2
    return rows


def _in_basic_blocks(rows: int, m: int, k: int) -> int:
    if rows <= _BASIC_ROWS or m % _BASIC_ROWS or k % _LANES:
        return rows
    divisors = (each for each in range(_BASIC_ROWS, rows + 1, _BASIC_ROWS) if m % each == 0)
    return _halved(max(divisors), k)


def _tiling(m: int, k: int, size: int, rows: int, multiple: int = _BASIC_ROWS) -> SoftMaxTiling:
    """For `rows` at a time, or a few less."""
    rows = align_down(rows, multiple) if multiple < rows < m else min(rows, m)
    block, (turns, tail) = _BLOCK // size, divmod(m, rows) if rows else (0, 0)
    return SoftMaxTiling(
        srcM=m, srcK=k, srcSize=m * k,
        outMaxM=m, outMaxK=block, outMaxSize=m * block,
        splitM=rows, splitK=k, splitSize=rows * k,
        reduceM=rows, reduceK=block, reduceSize=rows * block,
        rangeM=turns, tailM=tail, tailSplitSize=tail * k, tailReduceSize=tail * block,
    )  # fmt: skip


def _fitted(m: int, k: int, size: int, floats_per_row: int, scratch_size: int) -> SoftMaxTiling:
    rows = _tiling(m, k, size, scratch_size // (_FLOAT * floats_per_row)).splitM
    return _tiling(m, k, size, _in_basic_blocks(rows, m, k), multiple=1)


def tiling(shape: Sequence[int], type_size: int, scratch_size: int) -> SoftMaxTiling:
    """Of `softmax`, `simple_softmax` and `log_softmax`."""
    return flash_tiling(shape, type_size, scratch_size)


def flash_tiling(
    shape: Sequence[int], type_size: int, scratch_size: int, is_update: bool = False
) -> SoftMaxTiling:
    m, k = _matrix(shape, type_size)
    return _fitted(m, k, type_size, _flash_row(k, type_size, is_update), scratch_size)


def grad_tiling(
    shape: Sequence[int], type_size: int, scratch_size: int, is_front: bool = False
) -> SoftMaxTiling:
    m, k = _matrix(shape, type_size)
    return _fitted(m, k, type_size, _grad_row(k, type_size, is_front), scratch_size)


def flash_v2_tiling(
    shape: Sequence[int],
    type_size: int,
    statistic_size: int,
    scratch_size: int,
    is_basic_block: bool = False,
    without_brc: bool = False,
) -> SoftMaxTiling:
    m, k = _matrix(shape, type_size, statistic_size)
    is_basic = is_basic_block and k % _LANES == 0 and m % _BASIC_ROWS == 0
    rows = min(m, scratch_size // (_FLOAT * _flash_v2_row(k, type_size, statistic_size, is_basic)))
    rows = _in_basic_blocks(rows, m, k) if is_basic else rows
    return _tiling(m, k, statistic_size, rows, _BLOCK // type_size if without_brc else _BASIC_ROWS)


def flash_v3_tiling(shape: Sequence[int], scratch_size: int) -> SoftMaxTiling:
    m, k = _matrix(shape)
    return _tiling(m, k, _FLOAT, scratch_size // (_FLOAT * _flash_v3_row(k, _FLOAT)))


def is_basic_block(src_k: int, tail_m: int, type_size: int = 2) -> bool:
    """Of a tiling's `srcK` and `tailM`."""
    fits = src_k * type_size >= REPEAT and src_k < _BASIC_COLUMNS
    return fits and src_k % _LANES == 0 and tail_m == 0
