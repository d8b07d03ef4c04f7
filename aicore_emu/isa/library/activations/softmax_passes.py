"""The passes over a few rows that make up the softmax calls, and the checks that they share."""

import math

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import operands
from aicore_emu.isa.library.activations import tiles
from aicore_emu.isa.library.activations.tiles import Matrix, Space, Strip, Tile
from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import Count
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core

DTYPES = rules.everywhere(rules.FLOATS)
_LOG10_E = math.log10(math.e)


@value_class
class SoftMaxShapeInfo:
    """The rows and columns as they are stored, then without padding. `(m, k)` has no padding."""

    src_m: Count
    src_k: Count
    ori_src_m: Count
    ori_src_k: Count

    @staticmethod
    def from_tuple(sizes: tuple[int, ...]) -> "SoftMaxShapeInfo":
        return SoftMaxShapeInfo(sizes[0], sizes[1], sizes[-2], sizes[-1])


@routine
def checked_matrix(core: Core, shape: SoftMaxShapeInfo, dtype: DType, is_nz: bool) -> Matrix:
    if shape.ori_src_m > shape.src_m:
        core.fail(PAST_THE_PADDING, shape.ori_src_m, shape.src_m)
    if shape.ori_src_k > shape.src_k:
        core.fail(PAST_THE_PADDING, shape.ori_src_k, shape.src_k)
    if shape.src_m and shape.ori_src_k == 0:
        core.fail(NO_COLUMNS)
    if is_nz and shape.src_k % tiles.FRACTAL:
        core.fail(RAGGED_FRACTAL, shape.src_k)
    operands.require_whole_blocks(core, shape.src_m, shape.src_k * dtype.bits // 8)
    return Matrix(shape.src_m, shape.src_k, shape.ori_src_k, is_nz)


@routine
def find_maxima(space: Space, row: int, src: Tensor, maxima: Tensor) -> None:
    tiles.begin_total(space, row, -math.inf)
    tile = tiles.tile_at(space, row, 0)
    while tile.column < space.matrix.valid_columns:
        tiles.add_to_total(Op.MAX, space, tile, tiles.load(space, tile, src, 0))
        tile = tiles.tile_at(space, row, tile.stop)
    tiles.end_total(Op.MAX, space, row, maxima)


@routine
def _powers(space: Space, tile: Tile, dst: Tensor, src: Tensor, maxima: Tensor) -> Strip:
    values, powers = tiles.load(space, tile, src, 0), tiles.in_float32(space, tile, dst, 0)
    tiles.apply(Op.SUB, tile, powers, values, tiles.per_row(space, maxima))
    tiles.apply(Op.EXP, tile, powers, powers, powers)
    return powers


@routine
def sum_powers(
    space: Space, row: int, dst: Tensor, src: Tensor, maxima: Tensor, sums: Tensor, keeps: bool
) -> None:
    """A dst of float32 gets the powers, and one of float16 only if the caller `keeps` them."""
    tiles.begin_total(space, row, 0.0)
    tile = tiles.tile_at(space, row, 0)
    while tile.column < space.matrix.columns:
        powers = _powers(space, tile, dst, src, maxima)
        tiles.add_to_total(Op.ADD, space, tile, powers)
        if keeps:
            tiles.store(space, tile, dst, powers)
        tile = tiles.tile_at(space, row, tile.stop)
    tiles.end_total(Op.ADD, space, row, sums)


@routine
def normalise(
    space: Space,
    row: int,
    dst: Tensor,
    src: Tensor,
    maxima: Tensor,
    sums: Tensor,
    has_powers: bool,
    takes_log: bool,
) -> None:
    """`has_powers` says that dst holds them in float32. Otherwise they are computed here."""
    tile = tiles.tile_at(space, row, 0)
    while tile.column < space.matrix.columns:
        if has_powers:
            values = tiles.part(space, tile, dst)
        else:
            values = _powers(space, tile, dst, src, maxima)
        tiles.apply(Op.DIV, tile, values, values, tiles.per_row(space, sums))
        if takes_log:
            tiles.apply(Op.LN, tile, values, values, values)
            tiles.scale(tile, values, values, _LOG10_E)
        tiles.store(space, tile, dst, values)
        tile = tiles.tile_at(space, row, tile.stop)


PAST_THE_PADDING = Check(
    FaultKind.FIELD_RANGE, "an original size of the shape is {a}, and the padded one only {b}"
)
NO_COLUMNS = Check(FaultKind.FIELD_RANGE, "ori_src_k is 0, so the rows have nothing to reduce")
RAGGED_FRACTAL = Check(
    FaultKind.MISALIGNED, "src_k is {a}, and in NZ it must be a multiple of 16", "pad the rows"
)
