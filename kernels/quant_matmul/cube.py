"""The cube core's part: the int32 sums of one tile, through double buffers in L1 and L0."""

from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_emu.lang import TPosition
from aicore_kernels.common.buffers import BLOCK, new_queue, size_of
from aicore_kernels.library import load_row
from aicore_kernels.quant_matmul.tiles import Tile
from aicore_tilings.quant_matmul import QuantMatmulTilingData as Tiling
from aicore_tilings.quant_matmul.params import MAX_LAST_DIM

_SIDE, _FRACTAL = 16, 512
_SELF_ORDERING_FRACTALS = 10
_ARCH_950 = 3510


@dataclass(frozen=True)
class Cube:
    """Operands move as bytes, and take their dtype only where it matters."""

    x1: asc.Tensor
    x2: asc.Tensor
    bias: asc.Tensor
    adds_bias: bool
    a_l1: asc.TQue
    b_l1: asc.TQue
    bias_l1: asc.TQue
    a_l0: asc.TQue
    b_l0: asc.TQue
    bias_table: asc.TQue
    sums: asc.TQue

    def bytes_of(self, elements: int) -> int:
        return size_of(elements, self.x1.dtype)

    @property
    def per_block(self) -> int:
        return 8 * BLOCK // self.x1.dtype.bits


def open_cube(
    pipe: asc.TPipe, x1: asc.Tensor, x2: asc.Tensor, bias: asc.Tensor, tiling: Tiling
) -> Cube:
    base_m, base_n, step = tiling.baseM, tiling.baseN, tiling.stepK
    depth = size_of(tiling.baseK, x1.dtype)
    adds_bias = bool(bias) and bias.dtype == asc.int32
    bias_bytes = 4 * base_n if adds_bias else 0
    cube = Cube(
        x1,
        x2,
        bias,
        adds_bias,
        a_l1=new_queue(pipe, TPosition.A1, "a_l1", base_m * depth * step, 2),
        b_l1=new_queue(pipe, TPosition.B1, "b_l1", base_n * depth * step, 2),
        a_l0=new_queue(pipe, TPosition.A2, "a_l0", base_m * depth, 2),
        b_l0=new_queue(pipe, TPosition.B2, "b_l0", base_n * depth, 2),
        bias_l1=new_queue(pipe, TPosition.C1, "bias_l1", bias_bytes),
        bias_table=new_queue(pipe, TPosition.C2, "bias_table", bias_bytes),
        sums=asc.TQue(TPosition.CO1, 1, "sums"),
    )
    pipe.init_buffer(cube.sums, tiling.dbL0C, 4 * base_m * base_n)
    return cube


def _fetch_a(cube: Cube, tiling: Tiling, tile: Tile, first: int, depth: int) -> asc.Tensor:
    """A lone row stays a plain vector, which is how Mmad reads it."""
    a, stride = cube.a_l1.alloc_tensor(asc.int8), cube.bytes_of(tiling.k)
    start = (tile.x1_matrix * tiling.m + tile.top) * stride + cube.bytes_of(first)
    pitch = 1 if tile.rows == 1 else asc.align_up(tile.rows, _SIDE)
    params = asc.Nd2NzParams(1, tile.rows, cube.bytes_of(depth), 0, stride, pitch)
    asc.data_copy(a, cube.x1.reinterpret_cast(asc.int8)[start:], params)
    cube.a_l1.enque(a)
    return cube.a_l1.deque(asc.int8)


def _fetch_b(cube: Cube, tiling: Tiling, tile: Tile, first: int, depth: int) -> asc.Tensor:
    b, x2 = cube.b_l1.alloc_tensor(asc.int8), cube.x2.reinterpret_cast(asc.int8)
    pitch, stride = asc.align_up(depth, cube.per_block), cube.bytes_of(tiling.n)
    if tiling.isWeightNz:
        height, rows = asc.align_up(tiling.k, _SIDE), asc.align_up(depth, _SIDE)
        strip = tile.x2_matrix * asc.ceil_div(stride, BLOCK) + tile.left // cube.per_block
        strips = asc.ceil_div(tile.columns, cube.per_block)
        bursts = asc.DataCopyParams(strips, rows, height - rows, pitch - rows)
        asc.data_copy(b, x2[(strip * height + first) * BLOCK :], bursts)
    else:
        start = (tile.x2_matrix * tiling.k + first) * stride + cube.bytes_of(tile.left)
        width = cube.bytes_of(tile.columns)
        if stride <= MAX_LAST_DIM:
            asc.data_copy(b, x2[start:], asc.Nd2NzParams(1, depth, width, 0, stride, pitch))
        else:  # the copy's field cannot hold the stride
            params = asc.Nd2NzParams(1, 1, width, 0, width, pitch)
            for row in range(depth):
                asc.data_copy(b[row * BLOCK :], x2[start + row * stride :], params)
    cube.b_l1.enque(b)
    return cube.b_l1.deque(cube.x1.dtype)


def _fetch_bias(cube: Cube, tile: Tile) -> asc.Tensor:
    row = cube.bias_l1.alloc_tensor(asc.int32)
    load_row(row, cube.bias[tile.bias_start :], tile.columns)
    cube.bias_l1.enque(row)
    row = cube.bias_l1.deque(asc.int32)
    table = cube.bias_table.alloc_tensor(asc.int32)
    asc.data_copy(table, row, asc.align_up(tile.columns, cube.per_block))
    cube.bias_l1.free_tensor(row)
    cube.bias_table.enque(table)
    return cube.bias_table.deque(asc.int32)


def _load_a(cube: Cube, source: asc.Tensor, rows: int, first: int, steps: int) -> asc.Tensor:
    """NZ to zZ, along whichever side takes fewer calls; the 950 keeps NZ.

    `first` and `steps` count blocks of k.
    """
    a, groups = cube.a_l0.alloc_tensor(asc.int8), asc.ceil_div(rows, _SIDE)
    if rows == 1:
        fractals = asc.ceil_div(steps, _SIDE)
        asc.load_data(a, source[first * BLOCK :], asc.LoadData2DParams(0, fractals, 1))
    elif asc.get_npu_arch() == _ARCH_950:
        asc.load_data(a, source, asc.LoadData2DParams(first * groups, steps * groups, 1))
    elif groups <= steps:
        for group in range(groups):
            params = asc.LoadData2DParams(first * groups + group, steps, groups)
            asc.load_data(a[group * steps * _FRACTAL :], source, params)
    else:
        for step in range(steps):
            params = asc.LoadData2DParams((first + step) * groups, groups, 1, 0, steps - 1)
            asc.load_data(a[step * _FRACTAL :], source, params)
    cube.a_l0.enque(a)
    return cube.a_l0.deque(cube.x1.dtype)


def _load_b(
    cube: Cube, source: asc.Tensor, columns: int, first: int, steps: int, pitch: int
) -> asc.Tensor:
    """NZ to nZ, by squares that are one block on a side. A strip in L1 is `pitch` squares long."""
    b, side = cube.b_l0.alloc_tensor(source.dtype), cube.per_block
    strips, parts = asc.ceil_div(columns, side), side // _SIDE
    if steps <= strips:
        for step in range(steps):
            params = asc.LoadData2dTransposeParams(first + step, strips, pitch, parts - 1)
            asc.load_data_with_transpose(b[step * strips * side * side :], source, params)
    else:
        for strip in range(strips):
            start = strip * pitch + first
            params = asc.LoadData2dTransposeParams(start, steps, 1, strips * parts - 1)
            asc.load_data_with_transpose(b[strip * side * side :], source, params)
    cube.b_l0.enque(b)
    return cube.b_l0.deque(source.dtype)


def multiply(cube: Cube, tiling: Tiling, tile: Tile) -> asc.Tensor:
    """The tile's sums in L0C, ready for Fixpipe. The caller frees them in `cube.sums`."""
    k, base_k, side = tiling.k, tiling.baseK, cube.per_block
    rows, width = tile.rows, asc.align_up(tile.columns, side)
    needs_barrier = (rows // _SIDE) * (width // _SIDE) < _SELF_ORDERING_FRACTALS
    sums = cube.sums.alloc_tensor(asc.int32)
    for outer in range(0, k, base_k * tiling.stepK):
        depth = min(base_k * tiling.stepK, k - outer)
        a_l1 = _fetch_a(cube, tiling, tile, outer, depth)
        b_l1 = _fetch_b(cube, tiling, tile, outer, depth)
        for inner in range(0, depth, base_k):
            part, fresh = min(base_k, depth - inner), outer + inner == 0
            first, steps = inner // side, asc.ceil_div(part, side)
            a = _load_a(cube, a_l1, rows, first, steps)
            b = _load_b(cube, b_l1, width, first, steps, asc.ceil_div(depth, side))
            if fresh and cube.adds_bias:
                bias = _fetch_bias(cube, tile)
                params = asc.MmadParams(rows, width, part, cmatrix_init_val=False)
                asc.mmad(sums, a, b, bias, params)
                cube.bias_table.free_tensor(bias)
            else:
                asc.mmad(sums, a, b, asc.MmadParams(rows, width, part, cmatrix_init_val=fresh))
            if needs_barrier:
                asc.pipe_barrier(asc.PipeID.PIPE_M)
            cube.a_l0.free_tensor(a)
            cube.b_l0.free_tensor(b)
        cube.a_l1.free_tensor(a_l1)
        cube.b_l1.free_tensor(b_l1)
    cube.sums.enque(sums)
    return cube.sums.deque(asc.int32)
