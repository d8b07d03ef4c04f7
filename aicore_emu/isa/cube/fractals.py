"""What the cube's instructions share: the sizes of its layouts, and ways to declare and turn them.

A fractal is 16 rows of one block. A matrix in NZ is a list of strips, each a block wide and holding
every row. In L0C a strip is 16 elements wide, which is two blocks.
"""

from collections.abc import Sequence

import numpy as np
from llvmlite import ir

from aicore_emu.dtypes import DType
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.machine.hardware import BLOCK, Operand
from aicore_emu.machine.state import Access, Core
from aicore_emu.numerics import formats

SIDE = 16
"""Rows of a fractal, and columns of a strip in L0C."""
FRACTAL = SIDE * BLOCK
L0C_ROW = 4 * SIDE
L0C_FRACTAL = SIDE * L0C_ROW


def padded(rows: int) -> int:
    """Rounded up to whole fractals."""
    return rows + SIDE - 1 & -SIDE


def touch_at(
    core: Core, tensor: Operand, write: bool, offset: int, length: int, alignment: int
) -> Access:
    """`length` bytes, from `offset` bytes into an operand whose own start must be aligned."""
    access = core.touch(tensor, write, length, 1 if offset & (alignment - 1) else alignment)
    access.start += 8 * offset
    return access


def read_l0c(
    core: Core, tensor: Operand, m: int, n: int, pitch: int, count: int, stride: int
) -> None:
    """Exactly m by n elements of `count` matrices. `pitch` is rows, and `stride` bytes."""
    strips, rest = n // SIDE, n % SIDE
    if strips:
        whole = core.touch(tensor, False, m * L0C_ROW, L0C_ROW)
        whole.in_rows(strips, pitch * L0C_ROW).in_planes(count, stride)
    if rest:
        last = touch_at(core, tensor, False, strips * pitch * L0C_ROW, 4 * rest, L0C_ROW)
        last.in_rows(m, L0C_ROW).in_planes(count, stride)


def overlaps(
    length: int, rows: int, row_stride: int, planes: int = 1, plane_stride: int = 0
) -> bool:
    """Whether any two of `planes` times `rows` pieces share a byte."""
    if rows > 1 and row_stride < length:
        return True
    for plane in range(1, planes):
        nearest = plane * plane_stride
        if rows > 1:
            nearest -= min((nearest + row_stride // 2) // row_stride, rows - 1) * row_stride
        if abs(nearest) < length:
            return True
    return False


def columns(vectors: Sequence[Lanes]) -> list[Lanes]:
    """The columns of the row-major matrix that the vectors hold, which has one for each vector."""
    if len(vectors) == 1:
        return list(vectors)
    pairs = [lanes.concatenate(vectors[at : at + 2]) for at in range(0, len(vectors), 2)]
    even, odd = (columns([pair[first::2] for pair in pairs]) for first in (0, 1))
    return [column for both in zip(even, odd, strict=True) for column in both]


@traced
def scratch(size: Lanes) -> Lanes:
    """The address of that many bytes of stack, which last until the calling function returns."""
    space = lanes.builder().alloca(ir.IntType(8), size.value)
    space.align = 64
    return Lanes(lanes.builder().ptrtoint(space, ir.IntType(64)), np.int64)


def block_filler(dtype: DType) -> lanes.Traced:
    """A function of an address and a scalar operand, which writes a block of that value."""

    @traced
    def fill_block(target: Lanes, real: Lanes, whole: Lanes) -> None:
        bits = formats.encode(real, whole, dtype).view(f"i{dtype.sizeof()}")
        lanes.store(target, lanes.splat(bits, BLOCK // dtype.sizeof()))

    return fill_block
