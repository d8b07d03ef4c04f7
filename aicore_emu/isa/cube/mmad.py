"""Mmad: C in L0C (NZ) from A in L0A (zZ, or NZ on the 950) and B in L0B (nZ).

The sizes alone fix the layouts.
"""

from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, bytes_of, log2_bits
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.common import rules
from aicore_emu.isa.cube import products, unit_flags
from aicore_emu.isa.cube.fractals import (
    FRACTAL,
    L0C_FRACTAL,
    L0C_ROW,
    SIDE,
    padded,
    read_l0c,
    touch_at,
)
from aicore_emu.isa.cube.products import FROM_BIAS, FROM_L0C, FROM_ZERO
from aicore_emu.jit.words import NoBool, value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import (
    BLOCK,
    Memory,
    Operand,
    PipeID,
    Range,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import depends
from aicore_emu.machine.state import Access, Core, SyncKind
from aicore_emu.machine.variants import constant

Size = Annotated[int, Range(0, 4095)]
SELF_ORDERING_FRACTALS = 10
"""An Mmad with so many whole fractals of C needs no barrier before the next adds to them."""
_START, _A_IS_NZ = range(2)
"""Which constants say what C starts from, and how A lies."""
_FLOAT8 = (DType.float8_e4m3fn, DType.float8_e5m2)
WIDE_FLOATS = (DType.float16, DType.bfloat16, DType.float32)
_INPUTS = {
    Family.A2: (DType.int8, DType.int4, *WIDE_FLOATS),
    Family.P310: (DType.int8, DType.int4, DType.float16),
    Family.A950: (DType.int8, *WIDE_FLOATS, *_FLOAT8, DType.hifloat8),
}


@value_class
class MmadParams:
    """C starts from 0 if `cmatrix_init_val`; else from the bias table if `cmatrix_source`; else
    from what L0C holds, as it also does with the older `is_bias`."""

    m: Size = 0
    n: Size = 0
    k: Size = 0
    unit_flag: Annotated[int, Range(0, 3), NoBool("pass is_bias by name")] = 0
    cmatrix_source: bool = False
    cmatrix_init_val: bool = True
    is_bias: bool = False
    k_direction_align: bool = False
    disable_gemv: bool = False


def _write_product(core: Core, dst: Operand, m: int, n: int) -> None:
    """Whole fractals, undefined outside m by n."""
    strips, rest = n // SIDE, n % SIDE
    pitch, used = padded(m) * L0C_ROW, m * L0C_ROW
    if strips:
        core.touch(dst, True, pitch, L0C_FRACTAL).in_rows(strips, pitch).with_undefined_ends(
            0, pitch - used
        )
    if rest:
        last = touch_at(core, dst, True, strips * pitch, L0C_ROW, L0C_FRACTAL)
        last.in_rows(m, L0C_ROW).with_undefined_ends(0, L0C_ROW - 4 * rest)
        if used < pitch:
            padding = touch_at(core, dst, True, strips * pitch + used, pitch - used, 1)
            padding.with_undefined_ends(0, pitch - used)


def _add_to_product(core: Core, dst: Operand, m: int, n: int) -> None:
    """Only m by n: the sum's first Mmad has left the rest of its fractals undefined."""
    strips, rest, pitch = n // SIDE, n % SIDE, padded(m) * L0C_ROW
    if strips:
        core.touch(dst, True, m * L0C_ROW, L0C_FRACTAL).in_rows(strips, pitch)
    if rest:
        touch_at(core, dst, True, strips * pitch, 4 * rest, L0C_FRACTAL).in_rows(m, L0C_ROW)


def _read_groups(
    core: Core,
    tensor: Operand,
    offset: int,
    groups: int,
    rows: int,
    length: int,
    strides: tuple[int, int],
) -> None:
    group_stride, step_stride = strides
    steps, rest = length // BLOCK, length % BLOCK
    if steps:
        whole = touch_at(core, tensor, False, offset, rows * BLOCK, FRACTAL)
        if step_stride == whole.length:
            whole.extent = whole.length = whole.last_length = steps * step_stride
            whole.in_rows(groups, group_stride)
        elif group_stride == whole.length:
            whole.extent = whole.length = whole.last_length = groups * group_stride
            whole.in_rows(steps, step_stride)
        else:
            whole.in_rows(steps, step_stride).in_planes(groups, group_stride)
    if rest:
        last = touch_at(core, tensor, False, offset + steps * step_stride, rest, FRACTAL)
        last.in_rows(rows, BLOCK).in_planes(groups, group_stride)


def _read_fractals(
    core: Core, tensor: Operand, rows: int, length: int, strides: tuple[int, int]
) -> None:
    """`rows` of A, or columns of B, of `length` bytes along k, and none of their padding.

    The strides lead to the next 16 rows and to the next block along k.
    """
    groups, rest = rows // SIDE, rows % SIDE
    if groups:
        _read_groups(core, tensor, 0, groups, SIDE, length, strides)
    if rest:
        _read_groups(core, tensor, groups * strides[0], 1, rest, length, strides)


def _plan(
    core: Core, dst: Operand, a: Operand, b: Operand, bias: Operand, params: MmadParams, start: int
) -> None:
    m, n, k, figures = params.m, params.n, params.k, core.figures.mmad
    figures.m, figures.n, figures.k, figures.start = m, n, k, start
    figures.k_step = 8 * BLOCK >> log2_bits(a.dtype)
    if m == 0 or n == 0 or k == 0:
        return
    if params.unit_flag:
        unit_flags.before_write(core, dst, 4 * padded(m) * padded(n), params.unit_flag)
    if start == FROM_L0C:
        _add_to_product(core, dst, m, n)
    else:
        _write_product(core, dst, m, n)
    length = bytes_of(k, a.dtype)
    figures.a_access = core.access_count
    if m == 1 and not params.disable_gemv:
        figures.a_steps = 0
        core.touch(a, False, length, FRACTAL)
    else:
        steps = (length + BLOCK - 1) // BLOCK
        steps += steps & 1 if params.k_direction_align else 0
        figures.a_steps = steps = 1 if constant(core, _A_IS_NZ) else steps
        _read_fractals(core, a, m, length, (steps * FRACTAL, products.step_stride(steps, m)))
    figures.b_access = core.access_count
    _read_fractals(core, b, n, length, (FRACTAL, (n + SIDE - 1) // SIDE * FRACTAL))
    figures.start_access = core.access_count
    if start == FROM_BIAS:
        core.touch(bias, False, 4 * n, L0C_ROW)
    elif start == FROM_L0C:
        read_l0c(core, dst, m, n, padded(m), 1, 0)
    if (m // SIDE) * (n // SIDE) >= SELF_ORDERING_FRACTALS:
        core.sync(SyncKind.BARRIER, PipeID.PIPE_M)


def _first_bias(core: Core, dtype: DType) -> Operand:
    """With no bias operand, the chip reads the table from its start."""
    for index in range(core.tensor_count, core.buffer_count):
        buffer = core.buffers[index]
        if buffer.memory == Memory.BT and buffer.stop > 0:
            return Operand(index, buffer.generation, 0, 8 * buffer.stop, dtype, Memory.BT)
    core.fail(NO_BIAS)
    return Operand(-1, 0, 0, 0, dtype, Memory.BT)


@form_class
class Multiply:
    dst: Operand
    fm: Operand
    filter: Operand
    params: MmadParams

    def plan(self, core: Core) -> None:
        start = constant(core, _START)
        bias = _first_bias(core, self.dst.dtype) if start == FROM_BIAS else self.dst
        _plan(core, self.dst, self.fm, self.filter, bias, self.params, start)


@form_class
class MultiplyWithBias:
    dst: Operand
    fm: Operand
    filter: Operand
    bias: Operand
    params: MmadParams

    def plan(self, core: Core) -> None:
        if constant(core, _START) == FROM_ZERO:
            core.report(BIAS_IGNORED)
        _plan(core, self.dst, self.fm, self.filter, self.bias, self.params, constant(core, _START))


def _spreads(
    core: Core, source: Access, at: int, length: int, rows: tuple[int, int], span: tuple[int, int]
) -> None:
    """Those rows of C, in that span of columns, depend on these bytes."""
    strips = core.figures.mmad.n // SIDE
    pitch = padded(core.figures.mmad.m) * L0C_ROW
    column, stop = span
    while column < stop:
        strip = column // SIDE
        width = min(stop, (strip + 1) * SIDE) - column
        target = core.accesses[1 if strip == strips and strips > 0 else 0]
        offset = (strip * pitch if strip < strips else 0) + 4 * (column % SIDE)
        for row in range(rows[0], rows[1]):
            depends(core, target, offset + row * L0C_ROW, 4 * width, source, at, length)
        column += width


def _follow(core: Core, index: int, at: int, length: int) -> None:
    """For one block of A or B, or one element of what C starts from."""
    figures, source = core.figures.mmad, core.accesses[index]
    m, n = figures.m, figures.n
    if index < figures.b_access:
        byte = source.address - core.accesses[figures.a_access].address + at
        group = figures.a_steps * FRACTAL
        row = byte // group * SIDE + byte % FRACTAL // BLOCK if group else 0
        row = row % padded(m) if group == FRACTAL else row
        _spreads(core, source, at, length, (row, row + 1), (0, n))
    elif index < figures.start_access:
        byte = source.address - core.accesses[figures.b_access].address + at
        column = byte // BLOCK % padded(n)
        _spreads(core, source, at, length, (0, m), (column, column + 1))
    elif figures.start == FROM_BIAS:
        _spreads(core, source, at, length, (0, m), (at // 4, at // 4 + 1))
    else:
        byte = source.address - core.accesses[0].address + at
        pitch = padded(m) * L0C_ROW
        row, column = byte % pitch // L0C_ROW, byte // pitch * SIDE + byte % L0C_ROW // 4
        _spreads(core, source, at, length, (row, row + 1), (column, column + 1))


def _propagation(core: Core) -> None:
    for index in range(core.figures.mmad.a_access, core.access_count):
        source = core.accesses[index]
        piece = BLOCK if index < core.figures.mmad.start_access else 4
        for plane in range(source.planes):
            for row in range(source.rows):
                first = plane * source.plane_stride + row * source.row_stride
                for at in range(0, source.length, piece):
                    _follow(core, index, first + at, min(piece, source.length - at))


def _start(call: Call) -> int:
    params = call.op.params
    from_table = params.cmatrix_source
    if isinstance(call.op, MultiplyWithBias):
        from_table = rules.require_memory(call, "bias", Memory.BT, Memory.L0C) == Memory.BT
        rules.common_dtype(call, "dst", "bias")
    if params.cmatrix_init_val and not params.is_bias:
        return FROM_ZERO
    if from_table and (call.op.fm.dtype == DType.int4 or call.family == Family.P310):
        raise not_on_chip(call, f"add the bias table to a product of {call.op.fm.dtype}")
    return FROM_BIAS if from_table else FROM_L0C


def _input_dtype(call: Call) -> DType:
    a, b, c = call.op.fm.dtype, call.op.filter.dtype, call.op.dst.dtype
    if call.family == Family.P310:
        unsigned = a == DType.uint8 and b in rules.BYTES and c == DType.int32
        if unsigned or a == b == c == DType.float16:
            raise not_emulated(f"mmad of {a} and {b} into {c}")
    if call.family == Family.A950 and {a, b} == set(_FLOAT8):
        raise not_emulated(f"mmad of {a} and {b}", "give both one dtype")
    dtype = rules.require_dtype(call, rules.common_dtype(call, "fm", "filter"), _INPUTS)
    wanted = DType.float32 if dtype.is_float else DType.int32
    if c != wanted:
        raise not_on_chip(call, f"sum products of {dtype} in {c}", f"make dst {wanted}")
    return dtype


def _decode(call: Call) -> Variant:
    if rules.lacks_cube_unit(call):
        return Variant(ignored=True)
    for name, memory in (("dst", Memory.L0C), ("fm", Memory.L0A), ("filter", Memory.L0B)):
        rules.require_memory(call, name, memory)
    dtype, params = _input_dtype(call), call.op.params
    if params.disable_gemv and call.family != Family.A950:
        raise not_on_chip(call, "turn GEMV off", "give m = 2, and ignore the second row")
    if params.k_direction_align and dtype != DType.float32:
        raise not_on_chip(call, f"use k_direction_align on {dtype}; only on float32")
    constants = _start(call), call.family == Family.A950
    loop = products.product_loop(dtype)
    return Variant(PipeID.PIPE_M, loop, Cost.MMAD, constants=constants, propagation=_propagation)


mmad: Instruction[None] = Instruction(
    "mmad",
    "Mmad",
    "Multiply matrices, and add the product to 0, a bias or what L0C holds",
    Multiply,
    MultiplyWithBias,
    decode=_decode,
    dtypes=_INPUTS,
)

NO_BIAS = Check(
    FaultKind.LOCAL_OVERRUN,
    "cmatrix_source asks for the bias table, where the kernel has no buffer",
    "copy the bias to a buffer at TPosition.C2",
)
BIAS_IGNORED = Check(
    FaultKind.UNREAD_FIELD,
    "the bias is not added, because cmatrix_init_val is true",
    "pass cmatrix_init_val=False",
    severity=Severity.WARNING,
)
