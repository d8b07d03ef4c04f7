"""GroupNorm and BatchNorm, whose gamma and beta have an element for each row."""

from typing import Any

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.calls import LibraryForm
from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.library.norms import planes, rows
from aicore_emu.isa.library.norms.definitions import defines
from aicore_emu.isa.library.norms.layers import WITH_MOMENTS
from aicore_emu.isa.library.norms.planes import NormShape
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.library.strided import copy_rows
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.jit.words import value_class
from aicore_emu.library import norms
from aicore_emu.machine.forms import form_class
from aicore_emu.machine.hardware import BLOCK, Count, PipeID
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.tiling.arithmetic import align_down


@value_class
class GroupShape:
    """What GroupNorm reads of its tiling. `group` has a row for each channel."""

    batch: Count
    groups: Count
    group: NormShape

    @staticmethod
    def from_GroupNormTiling(tiling: Any) -> "GroupShape":
        group = NormShape(tiling.d, tiling.hw, tiling.hwAlignSize, tiling.factor)
        return GroupShape(tiling.n, tiling.g, group)


@value_class
class BatchShape:
    """What BatchNorm reads of its tiling."""

    batch: Count
    columns: Count
    reciprocal: float

    @staticmethod
    def from_BatchNormTiling(tiling: Any) -> "BatchShape":
        return BatchShape(tiling.originalBLength, tiling.meanVarSize, tiling.firstDimValueBack)


@form_class
class _Operands(LibraryForm):
    dst: Tensor
    mean: Tensor
    variance: Tensor
    src: Tensor
    gamma: Tensor
    beta: Tensor
    epsilon: float


@form_class
class OverGroups(_Operands):
    tiling: GroupShape
    shared_tmp_buffer: Tensor = SPARE_UB
    is_reuse_source: bool = False


@form_class
class OverBatch(_Operands):
    tiling: BatchShape
    shared_tmp_buffer: Tensor = SPARE_UB


@routine
def _column_means(dst: Tensor, src: Tensor, spare: Tensor, shape: NormShape) -> None:
    rows.scale(spare, src, shape.reciprocal, shape.size)
    rows.reduce_columns(Op.ADD, dst, spare, spare, shape.rows, shape.length, shape.pitch)


@routine
def _group_mean(dst: Tensor, src: Tensor, spare: Tensor, shape: NormShape) -> None:
    _column_means(spare, src, spare, shape)
    rows.reduce_rows(Op.ADD, dst, spare, 1, shape.length, shape.pitch)


@defines(
    "GroupNorm", OverGroups, WITH_MOMENTS, dict.fromkeys((Family.A2, Family.A950), rules.FLOATS)
)
def groupnorm(core: Core, op: OverGroups) -> None:
    """`layernorm` over each group of channels, with a gamma and a beta for each channel"""
    shape, groups = op.tiling.group, op.tiling.batch * op.tiling.groups
    rows.check_rows(core, shape.length, shape.pitch, op.src.dtype)
    if groups * shape.rows == 0:
        return
    count = norms.plane_count(op.src.dtype.sizeof(), op.is_reuse_source)
    size = norms.moments_bytes(count, shape.size, groups)
    space = scratch.take(core, op.shared_tmp_buffer, size, size).reinterpret_cast(DType.float32)
    scratch.require_both_outside(core, space, op.dst, op.src, groups * shape.size)
    moments, flat = norms.padded(groups, 4), NormShape(1, shape.size, shape.size, 1.0)
    means, variances, spare = space, space[moments:], space[2 * moments :]
    for group in range(groups):
        dst, channel = op.dst[group * shape.size :], group % op.tiling.groups * shape.rows
        y = planes.in_float32(dst, spare[shape.size :])
        x = rows.widened(y, op.src[group * shape.size :], shape.size)
        _group_mean(means[group:], x, spare, shape)
        planes.by_column(Op.SUB, y, x, means[group:], spare, flat)
        rows.apply(Op.MUL, spare, y, y, shape.size)
        _group_mean(variances[group:], spare, spare, shape)
        planes.divide_by_deviation(y, y, variances[group:], op.epsilon, spare, flat)
        planes.by_column(Op.MUL, y, y, op.gamma[channel:], spare, shape)
        planes.by_column(Op.ADD, y, y, op.beta[channel:], spare, shape)
        rows.convert(dst, y, shape.size)
    rows.convert(op.mean, means, groups)
    rows.convert(op.variance, variances, groups)
    scratch.give_up(space)
    if count == 2:
        scratch.give_up_source(op.src[: groups * shape.size], op.dst[: groups * shape.size])


@routine
def _by_each_row(op: Op, plane: Tensor, row: Tensor, spare: Tensor, shape: NormShape) -> None:
    copy_rows(spare, row, shape.rows, shape.pitch, shape.pitch, 0)
    pipe_barrier(PipeID.PIPE_V)
    rows.apply(op, plane, plane, spare, shape.size)


@defines("BatchNorm", OverBatch, WITH_MOMENTS)
def batchnorm(core: Core, op: OverBatch) -> None:
    """`layernorm` down each column, with a gamma and a beta for each row"""
    batch, columns, dtype = op.tiling.batch, op.tiling.columns, op.src.dtype
    rows.check_rows(core, columns, columns, dtype)
    if batch == 0:
        return
    narrowest = BLOCK // dtype.sizeof()
    least = norms.moments_bytes(3, batch * narrowest, columns)
    most = norms.moments_bytes(3, batch * columns, columns)
    space = scratch.take(core, op.shared_tmp_buffer, least, most).reinterpret_cast(DType.float32)
    scratch.require_both_outside(core, space, op.dst, op.src, batch * columns)
    means, variances, y = space, space[columns:], space[2 * columns :]
    step = align_down(y.get_size() // (3 * batch), narrowest)
    for column in range(0, columns, step):
        width = min(step, columns - column)
        shape = NormShape(batch, width, width, op.tiling.reciprocal)
        spare, deviations = y[shape.size :], y[2 * shape.size :]
        strip = planes.end_of(y, dtype, shape.size)
        copy_rows(strip, op.src[column:], batch, width, width, columns)
        pipe_barrier(PipeID.PIPE_V)
        rows.convert(y, strip, shape.size)
        _column_means(means[column:], y, spare, shape)
        _by_each_row(Op.SUB, y, means[column:], spare, shape)
        rows.apply(Op.MUL, spare, y, y, shape.size)
        _column_means(variances[column:], spare, spare, shape)
        planes.deviation(deviations, variances[column:], op.epsilon, width)
        _by_each_row(Op.DIV, y, deviations, spare, shape)
        planes.by_column(Op.MUL, y, y, op.gamma, spare, shape)
        planes.by_column(Op.ADD, y, y, op.beta, spare, shape)
        strip = y.reinterpret_cast(dtype)
        rows.convert(strip, y, shape.size)
        copy_rows(op.dst[column:], strip, batch, width, columns, width)
        pipe_barrier(PipeID.PIPE_V)
    rows.convert(op.mean, means, columns)
    rows.convert(op.variance, variances, columns)
    scratch.give_up(space)
