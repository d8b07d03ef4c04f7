"""Loading and storing one repeat of an operand. For the traced parts of loops."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, smaller, where
from aicore_emu.machine.hardware import BLOCK, REPEAT
from aicore_emu.machine.state import Access
from aicore_emu.numerics import formats

Cursor = tuple[Lanes, Lanes, Lanes]
"""An operand's host address, repeat stride and block stride, in bytes."""


def lanes_of(*dtypes: DType) -> int:
    """The widest operand sets the lanes of a repeat."""
    return 8 * REPEAT // max(dtype.bits for dtype in dtypes)


def cursors(accesses: Lanes, count: int) -> tuple[Cursor, ...]:
    """For the first `count` of `core.accesses`. Read before a loop, whose stores could alias."""

    def field(index: int, name: str) -> Lanes:
        offset = index * ctypes.sizeof(Access) + getattr(Access, name).offset
        return lanes.load(accesses + offset, np.int64)

    return tuple(
        (field(i, "host"), field(i, "row_stride"), field(i, "block_stride")) for i in range(count)
    )


def enabled(count: int, active: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """Which lanes of a repeat are on, from the fields of `core.iteration`."""
    leading = lanes.constant(range(count), np.int16) < active.astype(np.int16)
    bits = lanes.stack([low, high, *[lanes.constant(-1, np.int64)] * 2]).view(bool)
    return leading & bits[:count]


def load_whole(cursor: Cursor, repeat: Lanes, dtype: DType, count: int) -> Lanes:
    """Raw lanes of a repeat whose blocks are adjacent."""
    return formats.load_raw(cursor[0] + repeat * cursor[1], dtype, count)


def load_spread(cursor: Cursor, repeat: Lanes, dtype: DType, count: int) -> Lanes:
    """`load_whole`, for a source that may also have a block stride of 0."""
    width = 8 * BLOCK // dtype.bits
    return lanes.branch(
        cursor[2] == 0,
        lambda: load_whole(cursor, repeat, dtype, width)[[i % width for i in range(count)]],
        lambda: load_whole(cursor, repeat, dtype, count),
    )


def store_whole(cursor: Cursor, repeat: Lanes, raw: Lanes, dtype: DType) -> None:
    formats.store_raw(cursor[0] + repeat * cursor[1], raw, dtype)


def _blocks(
    cursor: Cursor, repeat: Lanes, dtype: DType, count: int, active: Lanes
) -> Sequence[Any]:
    """Addresses. A block past the last enabled lane may lie outside the memory, so the last block
    that is enabled stands in for it."""
    start, last = cursor[0] + repeat * cursor[1], (active * dtype.bits - 1) >> 8
    blocks = count * dtype.bits // (8 * BLOCK)
    return [start + smaller(last, block) * cursor[2] for block in range(blocks)]


def load_blocks(cursor: Cursor, repeat: Lanes, dtype: DType, count: int, active: Lanes) -> Lanes:
    """Raw lanes of any repeat. Lanes from `active` on are undefined."""
    addresses = _blocks(cursor, repeat, dtype, count, active)
    data = lanes.concatenate([lanes.load(address, np.uint8, BLOCK) for address in addresses])
    return formats.unpack(data, dtype)


def store_blocks(
    cursor: Cursor, repeat: Lanes, raw: Lanes, dtype: DType, active: Lanes, on: Lanes
) -> None:
    """Store the lanes that are `on`. The others of each block are written back as they were."""
    width = 8 * BLOCK // dtype.bits
    for block, address in enumerate(_blocks(cursor, repeat, dtype, raw.count, active)):
        part = slice(block * width, (block + 1) * width)
        merged = where(on[part], raw[part], formats.load_raw(address, dtype, width))
        formats.store_raw(address, merged, dtype)
