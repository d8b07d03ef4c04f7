"""Private steps that rearrange a matrix whose rows may start and end anywhere in a block.

On a chip each is a short run of Copy, Brcb, GatherMask or TransDataTo5HD. The pitches count
elements, start to start, and `rows` and `columns` are those of dst.
"""

from collections.abc import Callable

import numpy as np

from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import iterate_count
from aicore_emu.jit.primitives import move_bytes, peek, poke
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import BLOCK, Count, Operand
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Propagation, copies
from aicore_emu.machine.state import Core
from aicore_emu.tiling.arithmetic import align_up

Loop = Callable[[Core], None]


@form_class
class _Matrices:
    dst: Operand
    src: Operand
    rows: Count
    columns: Count
    dst_pitch: Count
    src_pitch: Count

    def touch(self, core: Core, src_rows: int, src_columns: int) -> None:
        size = self.dst.dtype.sizeof()
        if self.rows > 0 and self.columns > 0:
            iterate_count(core, self.rows * align_up(self.columns, BLOCK // size), self.dst.dtype)
            dst = core.touch(self.dst, True, self.columns * size, size)
            dst.in_rows(self.rows, self.dst_pitch * size)
            src = core.touch(self.src, False, src_columns * size, size)
            src.in_rows(src_rows, self.src_pitch * size)


@form_class
class CopyRows(_Matrices):
    def plan(self, core: Core) -> None:
        self.touch(core, self.rows, self.columns)


@form_class
class SpreadColumn(_Matrices):
    def plan(self, core: Core) -> None:
        self.touch(core, self.rows, 1)


@form_class
class TransposeRows(_Matrices):
    def plan(self, core: Core) -> None:
        self.touch(core, self.columns, self.rows)


def _copy(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    for row in range(dst.rows):
        move_bytes(dst.host + row * dst.row_stride, src.host + row * src.row_stride, dst.length)


def _spreading(size: int) -> Loop:
    bits = np.dtype(f"u{size}").type

    def loop(core: Core) -> None:
        dst, src = core.accesses[0], core.accesses[1]
        for row in range(dst.rows):
            target = dst.host + row * dst.row_stride
            value = peek(src.host + row * src.row_stride, bits)
            for column in range(dst.length // size):
                poke(target + column * size, bits, value)

    return loop


def _transposing(size: int) -> Loop:
    bits = np.dtype(f"u{size}").type

    def loop(core: Core) -> None:
        dst, src, pitch = core.accesses[0], core.accesses[1], core.accesses[1].row_stride
        for row in range(dst.rows):
            target, source = dst.host + row * dst.row_stride, src.host + row * size
            for column in range(src.rows):
                poke(target + column * size, bits, peek(source + column * pitch, bits))

    return loop


def _transposed_propagation(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    size = dst.element_size
    for row in range(dst.rows):
        for column in range(src.rows):
            target = row * dst.row_stride + column * size
            copies(core, dst, target, src, column * src.row_stride + row * size, size)


def _step(
    name: str,
    summary: str,
    form: type,
    loop: Callable[[int], Loop],
    propagation: Propagation | Loop,
) -> Instruction[None]:
    def decode(call: Call) -> Variant:
        size = rules.common_dtype(call).sizeof()
        return Variant(loop=loop(size), cost=Cost.UNARY, propagation=propagation)

    return rules.vector_instruction(name, "", summary, form, decode=decode)


copy_rows = _step("copy_rows", "Copy rows", CopyRows, lambda _: _copy, Propagation.BYTES)
spread_column = _step(
    "spread_column", "Fill each row with one element", SpreadColumn, _spreading, Propagation.ROWS
)
transpose_rows = _step(
    "transpose_rows", "Make columns of rows", TransposeRows, _transposing, _transposed_propagation
)
