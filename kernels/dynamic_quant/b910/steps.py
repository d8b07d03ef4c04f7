"""The runs of vector instructions from which the 910B's templates are built.

Each ends with a barrier, so its result is ready for the next. `store` alone does not.
"""

import aicore_emu.lang as asc
from aicore_kernels.common.buffers import (
    BLOCK,
    size_of,
)
from aicore_kernels.common.ordering import barrier, hand_over
from aicore_kernels.dynamic_quant.ports import (
    Port,
)
from aicore_kernels.dynamic_quant.scalars import Affine, Extremes

REPEAT_BYTES = 256
FLOATS_PER_BLOCK = 8
MAX_REPEATS = 255

_INTO_FIRST_REPEAT = asc.BinaryRepeatParams(dst_rep_stride=0, src1_rep_stride=0)


def widen(values: asc.LocalTensor, narrow: asc.LocalTensor, count: int) -> None:
    asc.cast(values, narrow, asc.RoundMode.CAST_NONE, count)
    barrier()


def widen_next(values: asc.LocalTensor, port: Port, count: int) -> None:
    """Widen the oldest window that the port has fetched."""
    narrow = port.take()
    widen(values, narrow, count)
    port.free(narrow)


def multiply(values: asc.LocalTensor, factors: asc.LocalTensor, count: int) -> None:
    asc.mul(values, values, factors, count)
    barrier()


def find_peaks(
    peaks: asc.LocalTensor, values: asc.LocalTensor, spare: asc.LocalTensor, rows: int, length: int
) -> None:
    """The largest magnitude in each of some adjacent rows. `spare` is overwritten."""
    lanes, row_bytes = REPEAT_BYTES // values.dtype.sizeof(), size_of(length, values.dtype)
    if rows > 1 and row_bytes % BLOCK:
        raise ValueError("rows that lie end to end must each be whole 32-byte blocks")
    asc.abs(spare, values, rows * length)
    barrier()
    for row in range(rows):
        _fold(spare[row * length :], length, lanes)
    asc.whole_reduce_max(
        peaks,
        spare,
        mask=min(length, lanes),
        repeat_times=rows,
        dst_rep_stride=1,
        src_blk_stride=1,
        src_rep_stride=row_bytes // BLOCK,
        order=asc.ReduceOrder.ORDER_ONLY_VALUE,
    )
    barrier()


def _fold(row: asc.LocalTensor, length: int, lanes: int) -> None:
    """Leave the maximum of a row somewhere in its first repeat."""
    repeats, rest = length // lanes, length % lanes
    for first in range(1, repeats, MAX_REPEATS):
        some = min(MAX_REPEATS, repeats - first)
        asc.max(row, row[first * lanes :], row, lanes, some, _INTO_FIRST_REPEAT)
        barrier()
    if repeats and rest:
        asc.max(row, row[repeats * lanes :], row, rest, 1, _INTO_FIRST_REPEAT)
        barrier()


def find_extremes(
    result: asc.LocalTensor, values: asc.LocalTensor, spare: asc.LocalTensor, count: int
) -> Extremes:
    """`result` is one block. The library's reductions end on the scalar unit by themselves."""
    high, low = result[:4], result[4:]
    asc.reduce_max(high, values, spare, count)
    asc.reduce_min(low, values, spare, count)
    extremes = Extremes(high.get_value(0, steers=False), low.get_value(0, steers=False))
    hand_over(asc.HardEvent.S_V)
    return extremes


def apply_affine(values: asc.LocalTensor, affine: Affine, symmetric: bool, count: int) -> None:
    asc.muls(values, values, affine.multiplier, count)
    barrier()
    if not symmetric:
        asc.adds(values, values, affine.offset, count)
        barrier()


def round_to_half(
    values: asc.LocalTensor, spare: asc.LocalTensor, via: asc.DType, count: int
) -> asc.LocalTensor:
    """Round to whole numbers of dtype `via`, and leave them as float16 at the start of `spare`.

    The chip casts to int8 and int4 only from float16. Going there directly would round twice.
    """
    whole, halves = spare.reinterpret_cast(via), spare.reinterpret_cast(asc.half)
    asc.cast(whole, values, asc.RoundMode.CAST_RINT, count)
    barrier()
    if via == asc.int32:
        asc.set_deq_scale(1.0)
        barrier()
    asc.cast(halves, whole, asc.RoundMode.CAST_RINT, count)
    barrier()
    return halves


def store(y: asc.LocalTensor, halves: asc.LocalTensor, count: int) -> None:
    """The last cast, which saturates."""
    asc.cast(y, halves, asc.RoundMode.CAST_TRUNC, count)
