"""A vector core's part: scaling its half of each tile of int32 sums, in float32."""

from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_emu.lang import RoundMode, TPosition
from aicore_kernels.common.buffers import BLOCK, new_buffer, new_queue
from aicore_kernels.common.ordering import barrier
from aicore_kernels.quant_matmul.tiles import Tile
from aicore_tilings.quant_matmul import QuantMatmulTilingData as Tiling

_LANES, _PER_BLOCK = 64, 8


@dataclass(frozen=True)
class Vector:
    scale: asc.Tensor
    pertoken_scale: asc.Tensor
    bias: asc.Tensor
    y: asc.Tensor
    adds_bias: bool
    sums: asc.TQue
    row_in: asc.TQue
    tokens_in: asc.TQue
    results: asc.TQue
    wide: asc.Tensor
    scales: asc.Tensor
    biases: asc.Tensor
    token_blocks: asc.Tensor


def open_vector(
    pipe: asc.TPipe,
    scale: asc.Tensor,
    pertoken_scale: asc.Tensor,
    bias: asc.Tensor,
    y: asc.Tensor,
    tiling: Tiling,
) -> Vector:
    rows, width = tiling.ubRows, tiling.baseN
    return Vector(
        scale,
        pertoken_scale,
        bias,
        y,
        adds_bias=bool(bias) and bias.dtype != asc.int32,
        sums=new_queue(pipe, TPosition.VECIN, "sums", 4 * rows * width, 2),
        results=new_queue(pipe, TPosition.VECOUT, "results", 2 * rows * width, 2),
        wide=new_buffer(pipe, "wide", 4 * rows * width).get(asc.float32),
        row_in=new_queue(pipe, TPosition.VECIN, "row_in", 4 * width, 2),
        scales=new_buffer(pipe, "scales", 4 * width).get(asc.float32),
        biases=new_buffer(pipe, "biases", 4 * width).get(asc.float32),
        tokens_in=new_queue(pipe, TPosition.VECIN, "tokens_in", 4 * rows, 2),
        token_blocks=new_buffer(pipe, "token_blocks", BLOCK * rows).get(asc.float32),
    )


def _fetch(queue: asc.TQue, source: asc.Tensor, count: int) -> asc.Tensor:
    local = queue.alloc_tensor(source.dtype)
    asc.data_copy_pad(local, source, asc.DataCopyExtParams(1, count * source.dtype.sizeof()))
    queue.enque(local)
    return queue.deque(source.dtype)


def _fetch_floats(vector: Vector, target: asc.Tensor, source: asc.Tensor, count: int) -> None:
    local = _fetch(vector.row_in, source, count)
    if source.dtype == asc.float32:
        asc.data_copy(target, local, asc.align_up(count, _PER_BLOCK))
    else:
        asc.cast(target, local, RoundMode.CAST_NONE, count)
    vector.row_in.free_tensor(local)


def load_columns(vector: Vector, tiling: Tiling, tile: Tile) -> None:
    """The tile's scales and float biases, which need not wait for its sums."""
    barrier()
    if not tiling.isPerTensor:
        _fetch_floats(vector, vector.scales, vector.scale[tile.left :], tile.columns)
    if vector.adds_bias:
        _fetch_floats(vector, vector.biases, vector.bias[tile.bias_start :], tile.columns)


def _apply(
    wide: asc.Tensor, other: asc.Tensor, rows: int, columns: int, by_row: bool, adds: bool
) -> None:
    """Multiply or add: by one block for each row, or else by one row for all."""
    stride = asc.align_up(columns, 16) // _PER_BLOCK
    strides = asc.BinaryRepeatParams(1, 1, 0 if by_row else 1, stride, stride, 1 if by_row else 0)
    for left in range(0, columns, _LANES):
        part, lanes = wide[left:], min(_LANES, columns - left)
        operand = other[0 if by_row else left :]
        if adds:
            asc.add(part, part, operand, lanes, rows, strides)
        else:
            asc.mul(part, part, operand, lanes, rows, strides)
    barrier()


def dequantise(
    vector: Vector, tiling: Tiling, tile: Tile, slot: asc.Tensor, top: int, rows: int
) -> None:
    """Some rows of a tile, which lies in the workspace with rows padded to 16 elements."""
    columns, wide = tile.columns, vector.wide
    pitch = asc.align_up(columns, 16)
    sums = vector.sums.alloc_tensor(asc.int32)
    gap = pitch - columns
    bursts = asc.DataCopyExtParams(rows, 4 * columns, 4 * gap, gap // _PER_BLOCK)
    asc.data_copy_pad(sums, slot[top * pitch :], bursts)
    vector.sums.enque(sums)
    sums = vector.sums.deque(asc.int32)
    asc.cast(wide, sums, RoundMode.CAST_RINT, rows * pitch)
    vector.sums.free_tensor(sums)
    if vector.pertoken_scale:
        tokens = _fetch(vector.tokens_in, vector.pertoken_scale[tile.top + top :], rows)
        asc.brcb(vector.token_blocks, tokens, asc.ceil_div(rows, _PER_BLOCK))
        vector.tokens_in.free_tensor(tokens)
    barrier()

    if tiling.isPerTensor:
        asc.muls(wide, wide, vector.scale.get_value(0, steers=False), rows * pitch)
        barrier()
    else:
        _apply(wide, vector.scales, rows, columns, by_row=False, adds=False)
    if vector.pertoken_scale:
        _apply(wide, vector.token_blocks, rows, columns, by_row=True, adds=False)
    if vector.adds_bias:
        _apply(wide, vector.biases, rows, columns, by_row=False, adds=True)

    results = vector.results.alloc_tensor(vector.y.dtype)
    asc.cast(results, wide, RoundMode.CAST_RINT, rows * pitch)
    barrier()
    vector.results.enque(results)
    results = vector.results.deque(vector.y.dtype)
    bursts = asc.DataCopyExtParams(rows, 2 * columns, 0, 2 * (tiling.n - columns))
    asc.data_copy_pad(vector.y[tile.y_start + top * tiling.n :], results, bursts)
    vector.results.free_tensor(results)
