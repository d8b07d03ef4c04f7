"""The normalisations of each row: RmsNorm, LayerNorm, DeepNorm and Normalize."""

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.calls import LibraryForm, on_950
from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.library.norms import planes, rows
from aicore_emu.isa.library.norms.definitions import defines
from aicore_emu.isa.library.norms.planes import NormShape
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.jit.words import value_class
from aicore_emu.library import norms
from aicore_emu.machine.forms import Call, form_class, not_on_chip
from aicore_emu.machine.hardware import Count, Template
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core

WITH_BFLOAT = rules.everywhere(rules.FLOATS, rules.BFLOAT)


@form_class
class RootMeanSquare(LibraryForm):
    dst: Tensor
    src: Tensor
    gamma: Tensor
    epsilon: float
    tiling: NormShape
    shared_tmp_buffer: Tensor = SPARE_UB


@defines("RmsNorm", RootMeanSquare, ("dst", "src", "gamma"))
def rmsnorm(core: Core, op: RootMeanSquare) -> None:
    """`src / sqrt(mean(src ** 2) + epsilon) * gamma` along each row"""
    whole, size = op.tiling, op.src.dtype.sizeof()
    rows.check_rows(core, whole.length, whole.pitch, op.src.dtype)
    least = norms.rmsnorm_bytes(1, whole.pitch, size)
    most = norms.rmsnorm_bytes(whole.rows, whole.pitch, size)
    space = scratch.take(core, op.shared_tmp_buffer, least, most).reinterpret_cast(DType.float32)
    scratch.require_both_outside(core, space, op.dst, op.src, whole.size)
    step = max(1, whole.rows)
    if 4 * space.get_size() < most:
        step = max(1, (space.get_size() - norms.FLOATS_IN_BLOCK) // (4 // size * whole.pitch + 1))
    squares, spare = space, space[norms.padded(step, 4) :]
    for row in range(0, whole.rows, step):
        shape, dst = whole.part(row, step), op.dst[row * whole.pitch :]
        y = planes.in_float32(dst, spare[shape.size :])
        x = rows.widened(y, op.src[row * whole.pitch :], shape.size)
        planes.average_product(squares, x, x, spare, shape)
        planes.divide_by_deviation(y, x, squares, op.epsilon, spare, shape)
        planes.by_row(Op.MUL, y, op.gamma, spare, shape)
        rows.convert(dst, y, shape.size)
    scratch.give_up(space)


@form_class
class WithMoments(LibraryForm):
    dst: Tensor
    mean: Tensor
    variance: Tensor
    src: Tensor
    gamma: Tensor
    beta: Tensor
    epsilon: float
    tiling: NormShape
    shared_tmp_buffer: Tensor = SPARE_UB
    is_reuse_source: bool = False


@form_class
class WithResidual(LibraryForm):
    dst: Tensor
    mean: Tensor
    variance: Tensor
    src: Tensor
    gx: Tensor
    beta: Tensor
    gamma: Tensor
    alpha: float
    epsilon: float
    tiling: NormShape
    shared_tmp_buffer: Tensor = SPARE_UB
    is_reuse_source: bool = False


WITH_MOMENTS = ("dst", "mean", "variance", "src", "gamma", "beta")


@routine
def _layernorm(core: Core, op: WithMoments, has_residual: bool, alpha: float, gx: Tensor) -> None:
    whole = op.tiling
    rows.check_rows(core, whole.length, whole.pitch, op.src.dtype)
    if whole.rows == 0:
        return
    count = norms.plane_count(op.src.dtype.sizeof(), op.is_reuse_source)
    least = norms.moments_bytes(count, whole.pitch, whole.rows)
    most = norms.moments_bytes(2, whole.size, whole.rows)
    space = scratch.take(core, op.shared_tmp_buffer, least, most).reinterpret_cast(DType.float32)
    scratch.require_both_outside(core, space, op.dst, op.src, whole.size)
    moments = norms.padded(whole.rows, 4)
    means, variances, spare = space, space[moments:], space[2 * moments :]
    step = spare.get_size() // (2 * whole.pitch)
    for row in range(0, whole.rows, step):
        shape, at = whole.part(row, step), row * whole.pitch
        y = spare[shape.size :]
        x = rows.widened(y, op.src[at:], shape.size)
        if has_residual:
            rows.scale(y, x, alpha, shape.size)
            rows.apply(Op.ADD, y, y, rows.widened(spare, gx[at:], shape.size), shape.size)
            x = y
        y = planes.in_float32(op.dst[at:], y)
        planes.standardise(y, x, means[row:], variances[row:], op.epsilon, spare, shape)
        planes.by_row(Op.MUL, y, op.gamma, spare, shape)
        planes.by_row(Op.ADD, y, op.beta, spare, shape)
        rows.convert(op.dst[at:], y, shape.size)
    rows.convert(op.mean, means, whole.rows)
    rows.convert(op.variance, variances, whole.rows)
    scratch.give_up(space)
    if count == 2:
        scratch.give_up_source(op.src[: whole.size], op.dst[: whole.size])


@defines("LayerNorm", WithMoments, WITH_MOMENTS)
def layernorm(core: Core, op: WithMoments) -> None:
    """`(src - mean) / sqrt(variance + epsilon) * gamma + beta` along each row"""
    _layernorm(core, op, False, 1.0, op.src)


@defines("DeepNorm", WithResidual, (*WITH_MOMENTS, "gx"))
def deepnorm(core: Core, op: WithResidual) -> None:
    """`layernorm` of `alpha * src + gx`"""
    plain = WithMoments(
        op.dst,
        op.mean,
        op.variance,
        op.src,
        op.gamma,
        op.beta,
        op.epsilon,
        op.tiling,
        op.shared_tmp_buffer,
        op.is_reuse_source,
    )
    _layernorm(core, plain, True, op.alpha, op.gx)


@value_class
class NormalizePara:
    """`a_length` rows of `r_length` elements."""

    a_length: Count = 0
    r_length: Count = 0
    r_length_with_padding: Count = 0


@form_class
class FromMoments(LibraryForm):
    dst: Tensor
    rstd: Tensor
    mean: Tensor
    variance: Tensor
    src: Tensor
    gamma: Tensor
    beta: Tensor
    epsilon: float
    para: NormalizePara
    shared_tmp_buffer: Tensor = SPARE_UB
    is_no_gamma: Template[bool] = False
    is_no_beta: Template[bool] = False


@form_class
class WithRstd(LibraryForm):
    dst: Tensor
    mean: Tensor
    rstd: Tensor
    src: Tensor
    gamma: Tensor
    beta: Tensor
    epsilon: float
    para: NormalizePara
    shared_tmp_buffer: Tensor = SPARE_UB
    is_no_gamma: Template[bool] = False
    is_no_beta: Template[bool] = False
    is_output_rstd: Template[bool] = True


@routine
def _normalize(core: Core, op: FromMoments, least: int, measures: bool, gives_rstd: bool) -> None:
    """With `measures`, the means and variances are stored and not read."""
    length, pitch = op.para.r_length, op.para.r_length_with_padding
    rows.check_rows(core, length, pitch, op.src.dtype)
    whole = NormShape(op.para.a_length, length, pitch, 1 / length)
    if whole.rows == 0:
        return
    count = 1 if op.dst.dtype == DType.float32 else 2
    needed = max(count * pitch, 2 * norms.FLOATS_IN_BLOCK)
    wanted = max(needed, count * whole.size)
    space = scratch.take_floats(core, op.shared_tmp_buffer, least, needed, wanted)
    scratch.require_both_outside(core, space, op.dst, op.src, whole.size)
    step = space.get_size() // (count * pitch)
    for row in range(0, whole.rows, step):
        shape, dst = whole.part(row, step), op.dst[row * pitch :]
        y = planes.in_float32(dst, space[shape.size :])
        x = rows.widened(y, op.src[row * pitch :], shape.size)
        if measures:
            planes.standardise(y, x, op.mean[row:], op.variance[row:], op.epsilon, space, shape)
        else:
            planes.by_column(Op.SUB, y, x, op.mean[row:], space, shape)
            planes.divide_by_deviation(y, y, op.variance[row:], op.epsilon, space, shape)
        if not op.is_no_gamma:
            planes.by_row(Op.MUL, y, op.gamma, space, shape)
        if not op.is_no_beta:
            planes.by_row(Op.ADD, y, op.beta, space, shape)
        rows.convert(dst, y, shape.size)
    if gives_rstd:
        _store_rstd(op, space)
    scratch.give_up(space)


@routine
def _store_rstd(op: FromMoments, space: Tensor) -> None:
    """By way of the scratch, as the 950 lets one row's results lie anywhere in a block."""
    step = space.get_size() // (2 * norms.FLOATS_IN_BLOCK) * norms.FLOATS_IN_BLOCK
    for row in range(0, op.para.a_length, step):
        count, ones = min(step, op.para.a_length - row), space[step:]
        rows.convert(space, op.variance[row:], count)
        planes.deviation(space, space, op.epsilon, count)
        rows.fill(ones, 1.0, count)
        rows.apply(Op.DIV, space, ones, space, count)
        rows.convert(op.rstd[row:], space, count)


def _check_options(call: Call) -> None:
    for name in ("gamma", "beta"):
        if not getattr(call.op, f"is_no_{name}"):
            rules.require_operand(call, name, *dict.fromkeys([call.op.src.dtype, DType.float32]))
    if not getattr(call.op, "is_output_rstd", True) and call.family != Family.A950:
        raise not_on_chip(call, f"have {call.name} give the variance", "use layernorm")


@defines(
    "Normalize",
    FromMoments,
    ("dst", "src"),
    WITH_BFLOAT,
    floats=("rstd", "mean", "variance"),
    check=_check_options,
)
def normalize(core: Core, op: FromMoments) -> None:
    """`layernorm` from a given mean and variance; `rstd` gets `1 / sqrt(variance + epsilon)`"""
    pitch, size = op.para.r_length_with_padding, 4 if op.is_no_gamma else op.gamma.dtype.sizeof()
    least = norms.normalize_bytes(op.para.a_length, pitch, size, on_950(core))
    _normalize(core, op, least, False, True)


@defines(
    "LayerNorm",
    WithRstd,
    ("dst", "src"),
    WITH_BFLOAT,
    floats=("mean", "rstd"),
    check=_check_options,
)
def layernorm_rstd(core: Core, op: WithRstd) -> None:
    """`layernorm` that gives the mean and `1 / sqrt(variance + epsilon)` in float32"""
    pitch, size = op.para.r_length_with_padding, op.src.dtype.sizeof()
    least = norms.layernorm_rstd_bytes(op.para.a_length, pitch, size, on_950(core))
    in_place = FromMoments(
        op.dst,
        op.rstd,
        op.mean,
        op.rstd,
        op.src,
        op.gamma,
        op.beta,
        op.epsilon,
        op.para,
        op.shared_tmp_buffer,
        op.is_no_gamma,
        op.is_no_beta,
    )
    _normalize(core, in_place, least, True, op.is_output_rstd)
