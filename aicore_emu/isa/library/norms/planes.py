"""The steps that the normalisations share.

They work on planes: float32 matrices in the scratch, with the padded rows of the operands.
"""

from typing import Any

from aicore_emu.dtypes import DType
from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.library.norms import rows
from aicore_emu.isa.library.strided import spread_column
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.vector import arithmetic
from aicore_emu.jit.words import value_class
from aicore_emu.machine.hardware import Count, PipeID
from aicore_emu.machine.instruction import routine


@value_class
class NormShape:
    """What a normalisation reads of its tiling, which a kernel passes in its place."""

    rows: Count
    length: Count
    pitch: Count
    reciprocal: float

    @staticmethod
    def from_RmsNormTiling(tiling: Any) -> "NormShape":
        return _shape_of(tiling, tiling.reciprocalOfHLength)

    @staticmethod
    def from_LayerNormTiling(tiling: Any) -> "NormShape":
        return _shape_of(tiling, tiling.lastDimValueBack)

    from_DeepNormTiling = from_LayerNormTiling

    @staticmethod
    def from_LayerNormGradTiling(tiling: Any) -> "NormShape":
        return _shape_of(tiling, 1 / max(tiling.originalHLength, 1))

    @property
    def size(self) -> int:
        return self.rows * self.pitch

    def part(self, first: int, most: int) -> "NormShape":
        return NormShape(min(most, self.rows - first), self.length, self.pitch, self.reciprocal)


def _shape_of(tiling: Any, reciprocal: float) -> NormShape:
    count = tiling.bLength * tiling.sLength
    return NormShape(count, tiling.originalHLength, tiling.hLength, reciprocal)


def in_float32(dst: Tensor, plane: Tensor) -> Tensor:
    """Where to compute what dst will hold."""
    return dst if dst.dtype == DType.float32 else plane


def end_of(plane: Tensor, dtype: DType, count: int) -> Tensor:
    """Where `count` elements must lie in the plane to be widened in place."""
    return plane.reinterpret_cast(dtype)[0 if dtype == DType.float32 else count :]


@routine
def spread(plane: Tensor, column: Tensor, shape: NormShape) -> None:
    """Fills each row with its element of the column."""
    narrow = end_of(plane, column.dtype, shape.size)
    spread_column(narrow, column, shape.rows, shape.pitch, shape.pitch, 1)
    pipe_barrier(PipeID.PIPE_V)
    rows.convert(plane, narrow, shape.size)


@routine
def average(means: Tensor, src: Tensor, spare: Tensor, shape: NormShape) -> None:
    """Scales first, so that the sum cannot overflow."""
    rows.scale(spare, src, shape.reciprocal, shape.size)
    rows.reduce_rows(Op.ADD, means, spare, shape.rows, shape.length, shape.pitch)


@routine
def average_product(means: Tensor, a: Tensor, b: Tensor, spare: Tensor, shape: NormShape) -> None:
    rows.apply(Op.MUL, spare, a, b, shape.size)
    average(means, spare, spare, shape)


@routine
def by_column(
    op: Op, dst: Tensor, src: Tensor, column: Tensor, spare: Tensor, shape: NormShape
) -> None:
    spread(spare, column, shape)
    rows.apply(op, dst, src, spare, shape.size)


@routine
def by_row(op: Op, plane: Tensor, row: Tensor, spare: Tensor, shape: NormShape) -> None:
    """By ADD or MUL. The padding takes part where the row has it."""
    length = shape.pitch if row.get_size() >= shape.pitch else shape.length
    rows.accumulate(op, plane, rows.widened(spare, row, length), shape.rows, length, shape.pitch, 0)


@routine
def deviation(dst: Tensor, variance: Tensor, epsilon: float, count: int) -> None:
    arithmetic.adds(dst, variance, epsilon, count)
    pipe_barrier(PipeID.PIPE_V)
    arithmetic.sqrt(dst, dst, count)
    pipe_barrier(PipeID.PIPE_V)


@routine
def divide_by_deviation(
    dst: Tensor, src: Tensor, variances: Tensor, epsilon: float, spare: Tensor, shape: NormShape
) -> None:
    spread(spare, variances, shape)
    deviation(spare, spare, epsilon, shape.size)
    rows.apply(Op.DIV, dst, src, spare, shape.size)


@routine
def standardise(
    dst: Tensor,
    src: Tensor,
    means: Tensor,
    variances: Tensor,
    epsilon: float,
    spare: Tensor,
    shape: NormShape,
) -> None:
    """Gives each row a mean of 0 and a variance of 1, and stores those that it had."""
    average(means, src, spare, shape)
    by_column(Op.SUB, dst, src, means, spare, shape)
    average_product(variances, dst, dst, spare, shape)
    divide_by_deviation(dst, dst, variances, epsilon, spare, shape)
