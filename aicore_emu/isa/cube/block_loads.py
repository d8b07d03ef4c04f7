"""The 950's LoadData with LoadData2DParamsV2: a rectangle of NZ fractals, from L1 to L0."""

from collections.abc import Callable
from functools import cache

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.cube.fractals import FRACTAL, SIDE, overlaps, touch_at
from aicore_emu.isa.dma import transfers
from aicore_emu.jit.primitives import peek, poke
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import BLOCK, U8, U16, U32, Memory, Operand, PipeID
from aicore_emu.machine.propagation import Propagation, copies
from aicore_emu.machine.state import Core


@value_class
class LoadData2DParamsV2:
    """`m_step` fractals of each of `k_step` strips. The strides are fractals, from one strip to
    the next. With `if_transpose`, dst holds the transpose of the whole rectangle."""

    m_start_position: U32 = 0
    k_start_position: U32 = 0
    m_step: U8 = 0
    k_step: U8 = 0
    src_stride: int = 0
    dst_stride: U16 = 0
    if_transpose: bool = False
    sid: U8 = 0


@form_class
class LoadRectangle:
    dst: Operand
    src: Operand
    params: LoadData2DParamsV2

    def plan(self, core: Core) -> None:
        params, size = self.params, self.src.dtype.sizeof()
        strips, length = params.k_step, params.m_step * FRACTAL
        if strips == 0 or length == 0:
            return
        if not 0 <= params.src_stride < 2**16:
            core.fail(ODD_STRIDE, params.src_stride)
        if params.if_transpose:
            rows, columns = params.m_step * SIDE, params.k_step * BLOCK // size
            if rows * size % BLOCK or columns % SIDE:
                core.fail(PART_SQUARE, params.m_step, params.k_step)
            strips, length = rows * size // BLOCK, columns * BLOCK
        if overlaps(length, strips, params.dst_stride * FRACTAL):
            core.fail(COLLISION, length // FRACTAL, params.dst_stride, buffer=self.dst.buffer)
        core.touch(self.dst, True, length, FRACTAL).in_rows(strips, params.dst_stride * FRACTAL)
        first = params.k_start_position * params.src_stride + params.m_start_position
        src = touch_at(core, self.src, False, first * FRACTAL, params.m_step * FRACTAL, BLOCK)
        src.in_rows(params.k_step, params.src_stride * FRACTAL)


def _place(row: int, column: int, size: int, strip_stride: int) -> int:
    return column * size // BLOCK * strip_stride + row * BLOCK + column * size % BLOCK


@cache
def _transposing(size: int) -> Callable[[Core], None]:
    element = np.dtype(f"i{size}").type

    def loop(core: Core) -> None:
        dst, src = core.accesses[0], core.accesses[1]
        for column in range(dst.length // BLOCK):
            for row in range(src.length // BLOCK):
                value = peek(src.host + _place(row, column, size, src.row_stride), element)
                poke(dst.host + _place(column, row, size, dst.row_stride), element, value)

    return loop


def _propagation(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    size = src.element_size
    for column in range(dst.length // BLOCK):
        for row in range(src.length // BLOCK):
            target = _place(column, row, size, dst.row_stride)
            copies(core, dst, target, src, _place(row, column, size, src.row_stride), size)


def decode(call: Call) -> Variant:
    if call.family != Family.A950:
        raise not_on_chip(call, "load with LoadData2DParamsV2", "use LoadData2DParams")
    if call.op.src.memory == Memory.GM:
        raise not_emulated("the 950's load_data from GM to L1", "use data_copy")
    rules.require_memory(call, "dst", Memory.L0A, Memory.L0B)
    rules.require_memory(call, "src", Memory.L1)
    dtype = rules.common_dtype(call)
    if rules.lacks_cube_unit(call):
        return Variant(ignored=True)
    if dtype.bits not in (8, 16, 32):
        raise not_on_chip(call, f"load {dtype} with LoadData2DParamsV2")
    if call.op.params.if_transpose:
        loop = _transposing(dtype.sizeof())
        return Variant(PipeID.PIPE_MTE1, loop, Cost.TRANSFER, propagation=_propagation)
    return Variant(PipeID.PIPE_MTE1, transfers.move, Cost.TRANSFER, propagation=Propagation.BYTES)


ODD_STRIDE = Check(
    FaultKind.NOT_EMULATED, "a src_stride of {a} is not emulated; only 0 to 65535 is"
)
PART_SQUARE = Check(
    FaultKind.FIELD_RANGE,
    "m_step {a} and k_step {b} do not make whole squares to transpose",
    "make m_step even for 8-bit types, and k_step for 32-bit types",
)
COLLISION = Check(
    FaultKind.OPERAND_OVERLAP,
    "strips of {a} fractals are written {b} apart in {buffer}, which the chip leaves undefined",
    "raise dst_stride",
)
