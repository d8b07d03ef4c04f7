"""The copy from row-major matrices in GM to NZ in L1 or UB."""

from typing import Annotated

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules, ub_scratch
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import fill_bytes, move_bytes, prefetch
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import BLOCK, U16, Memory, Operand, PipeID, Range
from aicore_emu.machine.propagation import depends
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant

_ROWS_AT_ONCE = 8
_BORROWS_UB = 0
"""Which constant of the variant says so."""


@value_class
class Nd2NzParams:
    """`nd_num` matrices of `n_value` rows and `d_value` columns. All strides run start to start:
    those of the strips and rows of NZ in blocks, the others in elements. int4 counts in bytes."""

    nd_num: Annotated[int, Range(0, 4095)] = 1
    n_value: Annotated[int, Range(0, 16384)] = 0
    d_value: U16 = 0
    src_nd_matrix_stride: U16 = 0
    src_d_value: Annotated[int, Range(1, 65535)] = 1
    dst_nz_c0_stride: Annotated[int, Range(1, 16384)] = 1
    dst_nz_n_stride: Annotated[int, Range(1, 16384)] = 1
    dst_nz_matrix_stride: Annotated[int, Range(0, 16384)] = 0


def _collides(params: Nd2NzParams, strips: int, matrix_blocks: int) -> bool:
    """Whether two rows of any strips and matrices land on one block."""
    step = params.dst_nz_n_stride
    reach = params.n_value * step
    if params.nd_num == 1 and params.dst_nz_c0_stride >= reach:
        return False
    for matrices in range(params.nd_num):
        for apart in range(1 - strips if matrices else 1, strips):
            distance = abs(matrices * matrix_blocks + apart * params.dst_nz_c0_stride)
            if distance < reach and distance % step == 0:
                return True
    return False


@form_class
class CopyToNz:
    dst: Operand
    src: Operand
    params: Nd2NzParams

    def plan(self, core: Core) -> None:
        params, size = self.params, self.src.dtype.sizeof()
        rows, length = params.n_value, params.d_value * size
        if params.nd_num == 0 or rows == 0 or length == 0:
            return
        strips, matrix_stride = (length + BLOCK - 1) // BLOCK, params.dst_nz_matrix_stride * size
        if params.nd_num > 1 and matrix_stride % BLOCK:
            core.fail(MATRIX_OFF_BLOCK, matrix_stride)
        if _collides(params, strips, matrix_stride // BLOCK):
            core.fail(COLLISION, params.dst_nz_c0_stride, rows, buffer=self.dst.buffer)
        if constant(core, _BORROWS_UB):
            ub_scratch.borrow(core)
        dst = core.touch(self.dst, True, rows * BLOCK)
        dst.block_stride = params.dst_nz_n_stride * BLOCK
        dst.extent = (rows - 1) * dst.block_stride + BLOCK
        dst.in_rows(strips, params.dst_nz_c0_stride * BLOCK).in_planes(params.nd_num, matrix_stride)
        src = core.touch(self.src, False, length, size).in_rows(rows, params.src_d_value * size)
        src.in_planes(params.nd_num, params.src_nd_matrix_stride * size)


@traced
def _move_block(target: Lanes, source: Lanes) -> None:
    lanes.store(target, lanes.load(source, np.uint8, BLOCK))


@traced
def _move_blocks(target: Lanes, target_step: Lanes, source: Lanes, source_step: Lanes) -> None:
    for row in range(_ROWS_AT_ONCE):
        prefetch(source + (row + 2 * _ROWS_AT_ONCE) * source_step)
        _move_block(target + row * target_step, source + row * source_step)


def _loop(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    strips, rest, rows = src.length // BLOCK, src.length % BLOCK, src.rows
    strip_stride, step, pitch = dst.row_stride, dst.block_stride, src.row_stride
    # Strips often lie a power of two apart, so one row at a time would thrash a set of the cache.
    bulk = rows - rows % _ROWS_AT_ONCE
    for matrix in range(src.planes):
        target, source = dst.host + matrix * dst.plane_stride, src.host + matrix * src.plane_stride
        for row in range(0, bulk, _ROWS_AT_ONCE):
            to, start = target + row * step, source + row * pitch
            for strip in range(strips):
                _move_blocks(to + strip * strip_stride, step, start + strip * BLOCK, pitch)
        for row in range(bulk, rows):
            to, start = target + row * step, source + row * pitch
            for strip in range(strips):
                _move_block(to + strip * strip_stride, start + strip * BLOCK)
        for row in range(rows if rest else 0):
            to = target + row * step + strips * strip_stride
            fill_bytes(to, 0, BLOCK)
            move_bytes(to, source + row * pitch + strips * BLOCK, rest)


def _propagation(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    size = src.element_size
    for matrix in range(src.planes):
        for row in range(src.rows):
            target = matrix * dst.plane_stride + row * dst.block_stride
            source = matrix * src.plane_stride + row * src.row_stride
            for at in range(0, src.length, size):
                to = target + at // BLOCK * dst.row_stride + at % BLOCK
                depends(core, dst, to, size, src, source + at, size)


def decode(call: Call) -> Variant:
    to_l1 = rules.require_memory(call, "dst", Memory.L1, Memory.UB) == Memory.L1
    if call.op.src.memory == Memory.UB:
        raise not_emulated("a copy from ND in UB to NZ", "pass the data through GM")
    rules.require_memory(call, "src", Memory.GM)
    dtype, on_310p = rules.common_dtype(call), call.family == Family.P310
    if dtype.bits == 64 or (dtype.bits < 16 and on_310p and to_l1):
        raise not_on_chip(call, f"copy {dtype} from ND to NZ", "reinterpret_cast both to int32")
    if (rules.lacks_cube_unit if to_l1 else rules.lacks_vector_unit)(call):
        return Variant(ignored=True)
    return Variant(
        PipeID.PIPE_MTE2, _loop, Cost.TRANSFER, constants=(on_310p,), propagation=_propagation
    )


MATRIX_OFF_BLOCK = Check(
    FaultKind.MISALIGNED, "dst_nz_matrix_stride comes to {a} B, which is not a multiple of 32 B"
)
COLLISION = Check(
    FaultKind.OPERAND_OVERLAP,
    "two rows land on one block of {buffer}, which the chip leaves undefined",
    "dst_nz_c0_stride is {a} for {b} rows; check it and the other strides of NZ",
)
