"""Which bytes an `Access` touches, given its strides and its mask."""

import ctypes

from aicore_emu.checks.arena import Arena, ArenaList
from aicore_emu.checks.strided_ranges import (
    StridedRange,
    evenly_spaced,
)
from aicore_emu.dtypes import bytes_of, log2_bits
from aicore_emu.jit import words
from aicore_emu.jit.primitives import cold, inlined, lowest_bit
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.machine.state import Access, Iteration

_BLOCK_BITS = BLOCK.bit_length() - 1
RANGE_SIZE = 32
"""The bytes of a `StridedRange` in an `ArenaList`."""

ACCESS_SIZE = ctypes.sizeof(Access)


def is_dense(access: Access) -> bool:
    """Whether it touches each byte of its extent once, in order."""
    return (
        ((access.rows == 1) | (access.row_stride == access.length))
        & (access.planes == 1)
        & (access.block_stride == BLOCK)
        & (not access.sparse)
    )


@inlined
def is_one_run(access: Access) -> bool:
    """Whether it touches every byte of its extent: once, or once in each repeat."""
    if (access.planes != 1) | (access.block_stride != BLOCK) | access.sparse:
        return False
    if access.rows == 1 or access.row_stride == access.length:
        return True
    return access.row_stride == 0 and access.extent == access.length


def row_count(access: Access) -> int:
    return access.rows * access.planes


def row_length(access: Access, row: int) -> int:
    return access.last_length if row == row_count(access) - 1 else access.length


def byte_address(access: Access, row: int, offset: int) -> int:
    """The address of a byte of a row. Rows count on through the planes."""
    start = access.address + (offset >> _BLOCK_BITS) * access.block_stride + (offset & BLOCK - 1)
    if access.planes == 1:
        return start + row * access.row_stride
    return start + row // access.rows * access.plane_stride + row % access.rows * access.row_stride


def element_at(offset: int, dtype: int) -> int:
    """The index of the first element in that byte."""
    return 8 * offset >> log2_bits(dtype)


def element_offset(index: int, dtype: int) -> int:
    """The byte in which that element starts."""
    return index << log2_bits(dtype) >> 3


def elements_in(size: int, dtype: int) -> int:
    """How many elements start within so many bytes."""
    return (8 * size - 1 >> log2_bits(dtype)) + 1


def _next_lane(low: int, high: int, lane: int) -> int:
    """The first set bit of a mask from `lane` on, or 128."""
    if lane < 64 and low >> lane:
        return lane + lowest_bit(low >> lane)
    lane = max(lane, 64)
    return lane + lowest_bit(high >> lane - 64) if lane < 128 and high >> lane - 64 else 128


def next_piece(access: Access, iteration: Iteration, start: int, stop: int) -> tuple[int, int]:
    """Of these bytes of a row, the first range that is touched and contiguous in memory."""
    end = stop
    if access.sparse:
        lane = _next_lane(iteration.low, iteration.high, element_at(start, access.dtype))
        start = max(start, element_offset(lane, access.dtype)) if lane < 128 else stop
        end = min(stop, bytes_of(_next_lane(~iteration.low, ~iteration.high, lane), access.dtype))
    if access.block_stride != BLOCK:
        end = min(end, (start | BLOCK - 1) + 1)
    return (start, end) if start < stop else (stop, stop)


def range_at(ranges: ArenaList, index: int) -> StridedRange:
    return words.read(StridedRange, ranges.address + index * RANGE_SIZE)


@cold
def append_ranges(access: Access, iteration: Iteration, ranges: ArenaList, arena: Arena) -> None:
    """Append the ranges of an access."""
    ragged = access.last_length != access.length
    for plane in range(access.planes):
        first = plane * access.rows
        rows = access.rows - (ragged and plane == access.planes - 1)
        _append_rows(access, iteration, first, rows, access.length, ranges, arena)
    if ragged:
        _append_rows(access, iteration, row_count(access) - 1, 1, access.last_length, ranges, arena)


@cold
def _append_rows(
    access: Access,
    iteration: Iteration,
    row: int,
    rows: int,
    length: int,
    ranges: ArenaList,
    arena: Arena,
) -> None:
    blocks, done = length // BLOCK, 0
    if access.block_stride == 0 and not access.sparse:
        length = min(length, BLOCK)
    elif access.block_stride != BLOCK and not access.sparse and rows < blocks:
        for each in range(row, row + rows):
            byte_range = evenly_spaced(
                byte_address(access, each, 0), BLOCK, blocks, access.block_stride
            )
            words.write(ranges.append(arena, RANGE_SIZE), byte_range)
        done = blocks * BLOCK
    start, stop = next_piece(access, iteration, done, length)
    while start < stop and rows:
        byte_range = evenly_spaced(
            byte_address(access, row, start), stop - start, rows, access.row_stride
        )
        words.write(ranges.append(arena, RANGE_SIZE), byte_range)
        start, stop = next_piece(access, iteration, stop, length)
