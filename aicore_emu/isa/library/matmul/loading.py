"""A block of A or B on its way from GM to L1, and from there to L0A or L0B.

A matrix is stored as rows of an *inner* axis. k is the inner axis of A and the outer of B, unless
they are transposed, and the cube wants it inner in both. *Width* is m for A and n for B.
"""

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, bytes_of
from aicore_emu.errors import FaultKind
from aicore_emu.isa.cube.fractals import FRACTAL, SIDE, padded
from aicore_emu.isa.cube.image_to_column import LoadData3DParamsV2
from aicore_emu.isa.cube.loads import (
    LoadData2DParams,
    LoadData2dTransposeParams,
    load_data,
    load_data_with_transpose,
)
from aicore_emu.isa.dma.copies import DataCopyParams, data_copy
from aicore_emu.isa.dma.nd2nz import Nd2NzParams
from aicore_emu.isa.library.matmul import memories
from aicore_emu.isa.library.matmul.memories import per_block, square
from aicore_emu.isa.library.matmul.state import Cube, Held, Job, Matrix, Panels
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.ordering import order_pipes
from aicore_emu.jit import words
from aicore_emu.jit.primitives import call_native
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import BLOCK, HardEvent, Memory
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import MAX_TENSORS, Core
from aicore_emu.machine.variants import FAMILIES
from aicore_emu.tiling.arithmetic import align_down, ceil_div

_LONGEST_STRIDE = 65535
_A_IS_NZ = FAMILIES.index(Family.A950)
"""The family whose L0A has the layout of L0B."""


def at(tensor: Tensor, byte: int, dtype: DType) -> Tensor:
    start = tensor.start + 8 * byte
    return Tensor(tensor.buffer, tensor.generation, start, tensor.stop, dtype, tensor.memory)


def _in_nz(core: Core, matrix: Matrix, outer: int, inner: int) -> Tensor:
    tensor = matrix.tensor
    unit = per_block(tensor.dtype)
    if inner % unit:
        core.fail(OFF_STRIP, inner, unit)
    return at(tensor, (inner // unit * matrix.pitch + outer) * BLOCK, tensor.dtype)


@routine
def _copy_panel(
    core: Core,
    job: Job,
    dst: Tensor,
    pitch: int,
    matrix: Matrix,
    corner: tuple[int, int],
    shape: tuple[int, int],
) -> None:
    (outer, inner), (rows, length) = corner, shape
    if matrix.is_nz:
        src, strips = _in_nz(core, matrix, outer, inner), ceil_div(length, per_block(dst.dtype))
        gap = matrix.pitch - rows
        together = strips if 0 <= gap <= _LONGEST_STRIDE else 1
        bursts = DataCopyParams(together, rows, gap if together > 1 else 0, pitch - rows)
        for strip in range(0, strips, together):
            target = at(dst, strip * pitch * BLOCK, dst.dtype)
            data_copy(target, at(src, strip * matrix.pitch * BLOCK, dst.dtype), bursts)
        return
    src, stride = matrix.tensor[outer * matrix.pitch + inner :], matrix.pitch
    if dst.dtype == DType.int4:
        if stride % 2:
            core.fail(ODD_ROWS, stride)
        dst, src = dst.reinterpret_cast(DType.int8), src.reinterpret_cast(DType.int8)
        length, stride = ceil_div(length, 2), stride // 2
    together = 1 if stride > _LONGEST_STRIDE and job.config.intrinsics_check else rows
    if stride > _LONGEST_STRIDE and together > 1:
        core.fail(LONG_ROWS, stride, _LONGEST_STRIDE)
    params = Nd2NzParams(1, together, length, 0, stride if together > 1 else 1, pitch, 1, 0)
    for row in range(0, rows, together):
        data_copy(at(dst, row * BLOCK, dst.dtype), src[row * stride :], params)


def _call_back(
    core: Core, matrix: Matrix, dst: Tensor, index: tuple[int, int], shape: tuple[int, int]
) -> None:
    """The copier finds its arguments in the record, and issues instructions of its own."""
    site = core.site
    words.write(address_of(core.operands), (matrix.context, dst, matrix.tensor, index, shape))
    call_native(matrix.copier, core)
    core.site = site


@routine
def to_l1(
    core: Core,
    cube: Cube,
    job: Job,
    panels: Panels,
    matrix: Matrix,
    k_is_outer: bool,
    first: int,
    width: int,
    k: int,
) -> tuple[Tensor, int]:
    """Where the block at `first` and `k` starts in L1, and the rows of its strips."""
    dtype = matrix.tensor.dtype
    if matrix.tensor.memory == Memory.L1:
        outer, inner = (k, first) if k_is_outer else (first, k)
        return _in_nz(core, matrix, outer, inner), matrix.pitch
    k_first = align_down(k, panels.depth)
    tag = first << 32 | k_first
    start, depth = memories.find(cube, panels, tag), min(panels.depth, job.k - k_first)
    shape = (depth, width) if k_is_outer else (width, depth)
    pitch = padded(shape[0]) if matrix.copier else panels.pitch
    if start < 0:
        start = memories.vacate(cube, panels, tag, HardEvent.MTE1_MTE2)
        target, step = at(cube.l1.tensor, start, dtype), k // cube.step_k
        if not matrix.copier:
            corner = (k_first, first) if k_is_outer else (first, k_first)
            _copy_panel(core, job, target, pitch, matrix, corner, shape)
        elif address_of(matrix) == address_of(job.a):
            _call_back(core, matrix, target, (first // job.blocks.base_m, step), (width, depth))
        else:
            _call_back(core, matrix, target, (step, first // job.blocks.base_n), (depth, width))
        order_pipes(HardEvent.MTE2_MTE1)
    rows = k - k_first if k_is_outer else (k - k_first) // per_block(dtype) * pitch
    return at(cube.l1.tensor, start + rows * BLOCK, dtype), pitch


@routine
def to_l0(
    core: Core, dst: Tensor, src: Tensor, pitch: int, k_is_outer: bool, width: int, k: int
) -> None:
    dtype = src.dtype
    groups, steps = ceil_div(width, SIDE), ceil_div(k, per_block(dtype))
    if k_is_outer and dtype == DType.float32:  # whose squares would have to lie side by side
        as_a = dst.memory == Memory.L0A
        window = LoadData3DParamsV2(1, pitch, padded(width), width, k, en_transpose=as_a)
        load_data(dst, src, window)
        return
    parts = square(dtype) // SIDE if k_is_outer else 1
    squares = ceil_div(groups, parts)
    # In fractals: to the next 16 of the width, and to the next block along k.
    by_rows = dst.memory == Memory.L0A and core.family != _A_IS_NZ
    across, along = (steps, 1) if by_rows else (1, squares * parts)
    if parts > 1:
        turned = LoadData2dTransposeParams(0, steps, 1, along - 1, across - 1)
        for index in range(squares):
            target = at(dst, index * parts * across * FRACTAL, dtype)
            load_data_with_transpose(target, at(src, index * pitch * BLOCK, dtype), turned)
        return
    src_across, src_along = (pitch // SIDE, 1) if k_is_outer else (1, pitch // SIDE)
    if not by_rows:  # so that each load writes one run
        groups, steps, across, src_across, src_along = steps, groups, along, src_along, src_across
    params = LoadData2DParams(0, steps, src_along, 0, 0, k_is_outer)
    for index in range(groups):
        target = at(dst, index * across * FRACTAL, dtype)
        load_data(target, at(src, index * src_across * FRACTAL, dtype), params)


@routine
def row_to_l1(
    cube: Cube, panels: Panels, row: Held, first: int, count: int, event: HardEvent
) -> Tensor:
    """Some of the bias or the scales, which zeros follow up to a whole block."""
    src, dtype = row.tensor[first:], row.tensor.dtype
    if src.memory == Memory.L1:
        return src
    tag = src.start * MAX_TENSORS + src.buffer
    start = memories.find(cube, panels, tag)
    if start < 0:
        start = memories.vacate(cube, panels, tag, event)
        halves = Nd2NzParams(1, 1, bytes_of(count, dtype) // 2)
        target = at(cube.l1.tensor, start, DType.int16)
        data_copy(target, src.reinterpret_cast(DType.int16), halves)
    return at(cube.l1.tensor, start, dtype)


OFF_STRIP = Check(
    FaultKind.MISALIGNED,
    "a block starts at element {a} of a matrix in NZ, whose strips are {b} wide",
    "make baseM and baseN multiples of {b}",
)
ODD_ROWS = Check(FaultKind.FIELD_RANGE, "the rows of int4 have {a} elements, which must be even")
LONG_ROWS = Check(
    FaultKind.FIELD_RANGE,
    "the rows of a matrix are {a} elements apart, and one copy spans {b}",
    "set intrinsics_check in the config",
)
