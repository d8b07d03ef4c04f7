"""Work on the rows of a matrix in float32, within whatever scratch there is.

A tile is what one instruction covers. Its repeats run down several rows, or along one where that
takes fewer instructions. A statistic, such as a maximum, is a block of equal floats for each row.
"""

from aicore_emu.dtypes import DType
from aicore_emu.isa.common.addressing import BinaryRepeatParams, Mask, UnaryRepeatParams
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.calls import MOST_REPEATS, MOST_STRIDE
from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.vector import arithmetic
from aicore_emu.isa.vector.cast import cast
from aicore_emu.isa.vector.moves import brcb, duplicate
from aicore_emu.isa.vector.repeat_reductions import ReduceOrder, whole_reduce_max, whole_reduce_sum
from aicore_emu.jit.words import value_class
from aicore_emu.machine.hardware import BLOCK, PipeID
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.numerics.formats import RoundMode
from aicore_emu.tiling.arithmetic import align_down, align_up, ceil_div

LANES, PER_BLOCK, FRACTAL = 64, 8, 16
_MOST_ROWS = 240
_FLOAT = 4


@value_class
class Matrix:
    rows: int
    columns: int
    valid_columns: int
    """Those that a reduction takes. The rest are padding."""
    is_nz: bool


@value_class
class Space:
    """The scratch: a running total, then the statistics, then tiles widened from float16."""

    floats: Tensor
    matrix: Matrix
    lanes: int
    rows: int
    repeats: int
    along: bool
    statistics: int


@value_class
class Tile:
    row: int
    column: int
    lanes: int
    repeats: int
    stop: int
    """The column after it."""


@value_class
class Strip:
    """An operand of a tile's instruction. The strides count blocks."""

    tensor: Tensor
    block_stride: int
    repeat_stride: int


@routine
def lay_out(
    core: Core, held: Tensor, matrix: Matrix, size: int, statistics: int, widened: int
) -> Space:
    """The call keeps `widened` tiles at a time. Statistic 0 is this module's own."""
    floats, fixed = held.get_size() // _FLOAT, statistics * PER_BLOCK
    lanes = FRACTAL if matrix.is_nz else LANES
    while lanes * size > BLOCK and (
        lanes >= 2 * matrix.columns or lanes * (1 + widened) + fixed > floats
    ):
        lanes //= 2
    per_row = lanes * (1 + widened) + fixed
    scratch.require(core, held, per_row * _FLOAT)
    rows = min(floats // per_row, align_up(matrix.rows, PER_BLOCK), _MOST_ROWS)
    rows = align_down(rows, PER_BLOCK) if PER_BLOCK < rows < matrix.rows else rows
    too_long = matrix.columns * size > MOST_STRIDE * BLOCK
    along = not matrix.is_nz and (too_long or matrix.columns // lanes > min(rows, matrix.rows))
    repeats = rows
    if along:
        rows, repeats = 1, min(ceil_div(matrix.columns, lanes), MOST_REPEATS)
        if widened:
            repeats = min(repeats, (floats - lanes - fixed) // (lanes * widened))
    used = rows * (lanes + fixed) + widened * repeats * lanes
    space = held.reinterpret_cast(DType.float32)[:used]
    return Space(space, matrix, lanes, rows, repeats, along, statistics)


def tile_at(space: Space, row: int, column: int) -> Tile:
    """Only a tile's last repeat may reach into the padding, and then it has no other."""
    lanes = min(space.lanes, space.matrix.columns - column)
    if not space.along:
        return Tile(row, column, lanes, rows_from(space, row), column + lanes)
    repeats = max(1, min((space.matrix.valid_columns - column) // space.lanes, space.repeats))
    return Tile(row, column, lanes, repeats, column + repeats * lanes)


def rows_from(space: Space, row: int) -> int:
    return min(space.rows, space.matrix.rows - row)


def statistic(space: Space, index: int) -> Tensor:
    start = space.rows * (space.lanes + index * PER_BLOCK)
    return space.floats[start : start + space.rows * PER_BLOCK]


def per_row(space: Space, blocks: Tensor) -> Strip:
    return Strip(blocks, 0, 0 if space.along else 1)


def _total(space: Space) -> Strip:
    return Strip(space.floats, 1, 0 if space.along else space.lanes // PER_BLOCK)


def part(space: Space, tile: Tile, tensor: Tensor) -> Strip:
    """The tile, in a tensor that has the matrix's shape."""
    matrix = space.matrix
    pitch, start = matrix.columns, tile.column
    if matrix.is_nz:
        pitch, start = FRACTAL, align_down(start, FRACTAL) * matrix.rows + start % FRACTAL
    step = space.lanes if space.along else pitch
    return Strip(tensor[start + tile.row * pitch :], 1, step * tensor.dtype.bits // (8 * BLOCK))


def in_float32(space: Space, tile: Tile, tensor: Tensor, slot: int) -> Strip:
    """The tile itself, or for float16 the place in the scratch that stands for it."""
    if tensor.dtype == DType.float32:
        return part(space, tile, tensor)
    return temporary(space, slot)


def temporary(space: Space, slot: int) -> Strip:
    start = space.rows * (space.lanes + space.statistics * PER_BLOCK)
    start += slot * space.repeats * space.lanes
    return Strip(space.floats[start:], 1, space.lanes // PER_BLOCK)


@routine
def apply(op: Op, tile: Tile, dst: Strip, a: Strip, b: Strip) -> None:
    """An instruction that has one source ignores `b`."""
    lanes, repeats = tile.lanes, tile.repeats
    one = UnaryRepeatParams(dst.block_stride, a.block_stride, dst.repeat_stride, a.repeat_stride)
    two = BinaryRepeatParams(
        dst.block_stride, a.block_stride, b.block_stride,
        dst.repeat_stride, a.repeat_stride, b.repeat_stride,
    )  # fmt: skip
    if op == Op.ADD:
        arithmetic.add(dst.tensor, a.tensor, b.tensor, lanes, repeats, two)
    elif op == Op.SUB:
        arithmetic.sub(dst.tensor, a.tensor, b.tensor, lanes, repeats, two)
    elif op == Op.MUL:
        arithmetic.mul(dst.tensor, a.tensor, b.tensor, lanes, repeats, two)
    elif op == Op.DIV:
        arithmetic.div(dst.tensor, a.tensor, b.tensor, lanes, repeats, two)
    elif op == Op.MAX:
        arithmetic.max_(dst.tensor, a.tensor, b.tensor, lanes, repeats, two)
    elif op == Op.EXP:
        arithmetic.exp(dst.tensor, a.tensor, lanes, repeats, one)
    elif op == Op.LN:
        arithmetic.ln(dst.tensor, a.tensor, lanes, repeats, one)
    else:
        cast(dst.tensor, a.tensor, RoundMode.CAST_NONE, lanes, repeats, one)
    pipe_barrier(PipeID.PIPE_V)


@routine
def scale(tile: Tile, dst: Strip, src: Strip, factor: float) -> None:
    strides = UnaryRepeatParams(1, src.block_stride, dst.repeat_stride, src.repeat_stride)
    arithmetic.muls(dst.tensor, src.tensor, factor, tile.lanes, tile.repeats, strides)
    pipe_barrier(PipeID.PIPE_V)


@routine
def load(space: Space, tile: Tile, tensor: Tensor, slot: int) -> Strip:
    values = in_float32(space, tile, tensor, slot)
    if tensor.dtype != DType.float32:
        apply(Op.CAST, tile, values, part(space, tile, tensor), values)
    return values


@routine
def store(space: Space, tile: Tile, tensor: Tensor, values: Strip) -> None:
    """`values` came from `in_float32`."""
    if tensor.dtype != DType.float32:
        apply(Op.CAST, tile, part(space, tile, tensor), values, values)


@routine
def begin_total(space: Space, row: int, neutral: float) -> None:
    duplicate(space.floats, neutral, rows_from(space, row) * space.lanes)
    pipe_barrier(PipeID.PIPE_V)


@routine
def add_to_total(op: Op, space: Space, tile: Tile, values: Strip) -> None:
    lanes = min(tile.lanes, space.matrix.valid_columns - tile.column)
    if lanes > 0:
        valid = Tile(tile.row, tile.column, lanes, tile.repeats, tile.stop)
        apply(op, valid, _total(space), values, _total(space))


@routine
def end_total(op: Op, space: Space, row: int, blocks: Tensor) -> None:
    rows, values, stride = rows_from(space, row), statistic(space, 0), space.lanes // PER_BLOCK
    if op == Op.MAX:  # not every chip can leave the indices out, so each pair gets a block
        whole_reduce_max(blocks, space.floats, space.lanes, rows, PER_BLOCK // 2, 1, stride)
        pipe_barrier(PipeID.PIPE_V)
        _pick(values, blocks, 0, rows, 1)
    else:
        whole_reduce_sum(values, space.floats, space.lanes, rows, 1, 1, stride)
        pipe_barrier(PipeID.PIPE_V)
    spread(blocks, values, 0, rows)


@routine
def _pick(dst: Tensor, blocks: Tensor, lane: int, count: int, stride: int) -> None:
    """One lane of each of `count` blocks."""
    mask = Mask(1 << lane, 0, 1)
    if dst.dtype == DType.float32:
        whole_reduce_sum(dst, blocks, mask, count, 1, 1, stride)
    else:  # a sum in float16 may saturate
        whole_reduce_max(dst, blocks, mask, count, 1, 1, stride, ReduceOrder.ORDER_ONLY_VALUE)
    pipe_barrier(PipeID.PIPE_V)


@routine
def spread(blocks: Tensor, values: Tensor, first: int, count: int) -> None:
    """A block for each value from `first` on. Brcb makes no fewer than eight."""
    per_block, padded = 8 * BLOCK // values.dtype.bits, align_up(count, PER_BLOCK)
    fits = padded * per_block <= blocks.get_size() and first + padded <= values.get_size()
    if fits and first % per_block == 0:
        brcb(blocks, values[first:], padded // PER_BLOCK)
        pipe_barrier(PipeID.PIPE_V)
        return
    for index in range(count):
        lane = (first + index) % per_block
        _pick(blocks[index * per_block :], values[first + index - lane :], lane, per_block, 0)


@routine
def combine(op: Op, space: Space, row: int, dst: Tensor, a: Tensor, b: Tensor) -> None:
    """Of two statistics."""
    tile = Tile(row, 0, PER_BLOCK, rows_from(space, row), 0)
    apply(op, tile, Strip(dst, 1, 1), Strip(a, 1, 1), Strip(b, 1, 1))


@routine
def load_statistic(space: Space, row: int, blocks: Tensor, src: Tensor, is_packed: bool) -> None:
    """src has a block for each row, or if it `is_packed` one element."""
    tile, is_half = Tile(row, 0, PER_BLOCK, rows_from(space, row), 0), src.dtype != DType.float32
    given = src[row * 8 * BLOCK // src.dtype.bits :]
    if is_packed:
        given = statistic(space, 0).reinterpret_cast(src.dtype) if is_half else blocks
        spread(given, src, row, tile.repeats)
    if is_half:
        combine(Op.CAST, space, row, blocks, given, given)
    elif not is_packed:
        scale(tile, Strip(blocks, 1, 1), Strip(given, 1, 1), 1.0)


@routine
def store_statistic(space: Space, row: int, dst: Tensor, blocks: Tensor, is_packed: bool) -> None:
    per_block, is_half = 8 * BLOCK // dst.dtype.bits, dst.dtype != DType.float32
    tile, target = Tile(row, 0, per_block, rows_from(space, row), 0), dst[row * per_block :]
    if is_packed:
        target = statistic(space, 0).reinterpret_cast(dst.dtype) if is_half else blocks
    if is_half:
        apply(Op.CAST, tile, Strip(target, 1, 1), Strip(blocks, 0, 1), Strip(blocks, 0, 1))
    elif not is_packed:
        scale(tile, Strip(target, 1, 1), Strip(blocks, 1, 1), 1.0)
    if is_packed:
        _pick(dst[row:], target, 0, tile.repeats, 1)
