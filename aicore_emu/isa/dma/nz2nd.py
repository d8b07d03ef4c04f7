"""The copy from NZ in UB, in strips of 16 elements, to row-major matrices in GM."""

from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.jit.primitives import move_bytes
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import Atomic, Memory, Operand, PipeID, Range
from aicore_emu.machine.propagation import copies
from aicore_emu.machine.state import Core

_STRIP = 16
Side = Annotated[int, Range(1, 8192)]
Stride = Annotated[int, Range(1, 65535)]


@value_class
class Nz2NdParamsFull:
    """`nd_num` matrices of `n_value` rows and `d_value` columns. Strides run start to start:
    between matrices of NZ in 256 elements, between strips in 16, and in ND in elements."""

    nd_num: Annotated[int, Range(0, 4095)] = 1
    n_value: Side = 0
    d_value: Side = 0
    src_nd_matrix_stride: Annotated[int, Range(0, 512)] = 1
    src_n_stride: Annotated[int, Range(0, 4096)] = 0
    dst_d_stride: Stride = 0
    dst_nd_matrix_stride: Annotated[int, Range(0, 65535)] = 1


@form_class
class CopyFromNz:
    dst: Operand
    src: Operand
    params: Nz2NdParamsFull

    def plan(self, core: Core) -> None:
        params, size = self.params, self.src.dtype.sizeof()
        if params.d_value % _STRIP:
            core.fail(PART_STRIP, params.d_value)
        if params.nd_num == 0:
            return
        dst = core.touch(self.dst, True, params.d_value * size, size)
        dst.in_rows(params.n_value, params.dst_d_stride * size)
        dst.in_planes(params.nd_num, params.dst_nd_matrix_stride * size)
        src = core.touch(self.src, False, params.n_value * _STRIP * size)
        src.in_rows(params.d_value // _STRIP, params.src_n_stride * _STRIP * size)
        src.in_planes(params.nd_num, params.src_nd_matrix_stride * _STRIP * _STRIP * size)


def _offsets(core: Core, matrix: int, strip: int, row: int) -> tuple[int, int]:
    dst, src = core.accesses[0], core.accesses[1]
    width = _STRIP * src.element_size
    target = matrix * dst.plane_stride + row * dst.row_stride + strip * width
    return target, matrix * src.plane_stride + strip * src.row_stride + row * width


def _loop(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    for matrix in range(src.planes):
        for strip in range(src.rows):
            for row in range(dst.rows):
                target, source = _offsets(core, matrix, strip, row)
                move_bytes(dst.host + target, src.host + source, _STRIP * src.element_size)


def _propagation(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    for matrix in range(src.planes):
        for strip in range(src.rows):
            for row in range(dst.rows):
                target, source = _offsets(core, matrix, strip, row)
                copies(core, dst, target, src, source, _STRIP * src.element_size)


def decode(call: Call) -> Variant:
    rules.require_memory(call, "dst", Memory.GM)
    rules.require_memory(call, "src", Memory.UB)
    dtype = rules.common_dtype(call)
    if rules.lacks_vector_unit(call):
        return Variant(ignored=True)
    if dtype.bits not in (16, 32):
        what = f"copy {dtype} from NZ to ND"
        on_950 = call.family == Family.A950
        raise not_emulated(f"a call to {what}") if on_950 else not_on_chip(call, what)
    if call.atomic != Atomic.NONE:
        raise not_emulated("an atomic copy from NZ to ND", "copy each strip with data_copy")
    return Variant(PipeID.PIPE_MTE3, _loop, Cost.TRANSFER, propagation=_propagation)


PART_STRIP = Check(FaultKind.FIELD_RANGE, "d_value is {a}, and it must be a multiple of 16")
