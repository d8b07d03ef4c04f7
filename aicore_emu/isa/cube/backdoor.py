"""The test bench: calls that no chip has, which fill and read any local memory from GM.

They take no time, and every pipe is drained before and after each.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from aicore_emu.dtypes import bytes_of
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.cube.fractals import L0C_ROW, touch_at
from aicore_emu.isa.dma import transfers
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import move_bytes, prefetch
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Refusal, Variant, When, form_class
from aicore_emu.machine.hardware import (
    BLOCK,
    Atomic,
    Count,
    Memory,
    Operand,
    PipeID,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Propagation, depends
from aicore_emu.machine.state import Core, SyncKind
from aicore_emu.machine.variants import constant

_BAND = 8
_STRIP_WIDTH = 0
"""Which constant holds the width of a strip of NZ."""


@value_class
class NzMatrix:
    """A matrix that is row-major in GM and NZ in the local memory.

    `row_stride` is the elements from one row to the next in GM, and `pitch` the rows from one strip
    to the next. A strip is 32 B wide, or 64 B in L0C.
    """

    rows: Count
    columns: Count
    row_stride: Count
    pitch: Count


@form_class
class MoveElements:
    dst: Operand
    src: Operand
    count: Count

    def plan(self, core: Core) -> None:
        length = bytes_of(self.count, self.src.dtype)
        core.sync(SyncKind.BARRIER, PipeID.PIPE_ALL)
        if length:
            core.touch(self.dst, True, length, 1)
            core.touch(self.src, False, length, 1)
        core.sync(SyncKind.BARRIER, PipeID.PIPE_ALL)


@form_class
class MoveMatrix:
    """The accesses are the rows in GM, any whole strips, and any narrower last one."""

    dst: Operand
    src: Operand
    matrix: NzMatrix

    def plan(self, core: Core) -> None:
        inward, width, matrix = (
            self.src.memory == Memory.GM,
            constant(core, _STRIP_WIDTH),
            self.matrix,
        )
        outer, local = (self.src, self.dst) if inward else (self.dst, self.src)
        rows, size = matrix.rows, outer.dtype.sizeof()
        length, pitch = matrix.columns * size, matrix.pitch * width
        strips, rest = length // width, length % width
        core.sync(SyncKind.BARRIER, PipeID.PIPE_ALL)
        if rows and length:
            if max(rows * matrix.row_stride, matrix.pitch * matrix.columns) >= 2**56:
                core.fail(TOO_LARGE)
            if inward and length > width and matrix.pitch < rows:
                core.fail(SHORT_PITCH, matrix.pitch, rows)
            if not inward and rows > 1 and matrix.row_stride < matrix.columns:
                core.fail(SHORT_STRIDE, matrix.row_stride, matrix.columns)
            core.touch(outer, not inward, length, 1).in_rows(rows, matrix.row_stride * size)
            if strips:
                core.touch(local, inward, rows * width, 1).in_rows(strips, pitch)
            if rest:
                touch_at(core, local, inward, strips * pitch, rest, 1).in_rows(rows, width)
        core.sync(SyncKind.BARRIER, PipeID.PIPE_ALL)


@cache
def _matrix_loop(inward: bool, width: int) -> Callable[[Core], None]:
    @traced
    def move(outer: Lanes, local: Lanes) -> None:
        target, source = (local, outer) if inward else (outer, local)
        lanes.store(target, lanes.load(source, np.uint8, width))

    def loop(core: Core) -> None:
        outer, local = core.accesses[0], core.accesses[1]
        rows, stride, pitch = outer.rows, outer.row_stride, local.row_stride
        strips, rest = outer.length // width, outer.length % width
        for top in range(0, rows, _BAND):
            for strip in range(strips):
                there, here = outer.host + strip * width, local.host + strip * pitch
                for row in range(top, min(top + _BAND, rows)):
                    prefetch(there + (row + _BAND) * stride)
                    move(there + row * stride, here + row * width)
        last = core.accesses[core.access_count - 1].host
        for row in range(rows if rest else 0):
            there, here = outer.host + row * stride + strips * width, last + row * width
            move_bytes(here if inward else there, there if inward else here, rest)

    return loop


def _matrix_propagation(core: Core) -> None:
    outer, width = core.accesses[0], constant(core, _STRIP_WIDTH)
    size, whole = outer.element_size, outer.length - outer.length % width
    for at in range(0, outer.length, size):
        local = core.accesses[1 if at < whole else core.access_count - 1]
        first = at % width + (at // width * local.row_stride if at < whole else 0)
        for row in range(outer.rows):
            there, here = row * outer.row_stride + at, first + row * width
            if outer.write:
                depends(core, outer, there, size, local, here, size)
            else:
                depends(core, local, here, size, outer, there, size)


def _decode(call: Call) -> Variant:
    op, inward = call.op, call.name == "preload"
    outer, local = (op.src, op.dst) if inward else (op.dst, op.src)
    if outer.memory != Memory.GM or local.memory == Memory.GM:
        way = "from GM to a local memory" if inward else "from a local memory to GM"
        message = f"{call.name} copies {way}, not from {op.src.memory} to {op.dst.memory}"
        raise Refusal(FaultKind.KERNEL_ERROR, message)
    if (rules.lacks_vector_unit if local.memory == Memory.UB else rules.lacks_cube_unit)(call):
        return Variant(ignored=True)
    if not inward and call.atomic != Atomic.NONE:
        message = "read_back cannot combine atomically"
        raise Refusal(FaultKind.KERNEL_ERROR, message, "call set_atomic_none first")
    dtype = rules.common_dtype(call)
    pipe = PipeID.PIPE_MTE2 if inward else PipeID.PIPE_MTE3
    if isinstance(op, MoveElements):
        return Variant(
            pipe, transfers.move, Cost.NONE, When.STEERING, propagation=Propagation.BYTES
        )
    if dtype.bits < 8:
        message = f"{call.name} takes no matrix of {dtype}"
        raise Refusal(FaultKind.KERNEL_ERROR, message, "reinterpret_cast both to int8")
    width = L0C_ROW if local.memory == Memory.L0C else BLOCK
    loop = _matrix_loop(inward, width)
    return Variant(pipe, loop, Cost.NONE, constants=(width,), propagation=_matrix_propagation)


preload: Instruction[None] = Instruction(
    "preload",
    "",
    "Test bench: fill any local memory from GM",
    MoveElements,
    MoveMatrix,
    decode=_decode,
)
read_back: Instruction[None] = Instruction(
    "read_back",
    "",
    "Test bench: copy any local memory to GM",
    MoveElements,
    MoveMatrix,
    decode=_decode,
)

TOO_LARGE = Check(FaultKind.FIELD_RANGE, "the matrix is larger than any memory")
SHORT_PITCH = Check(FaultKind.OPERAND_OVERLAP, "pitch is {a}, so strips of {b} rows overlap")
SHORT_STRIDE = Check(FaultKind.OPERAND_OVERLAP, "row_stride is {a}, so rows of {b} overlap")
