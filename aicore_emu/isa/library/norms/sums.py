"""Sum, Mean, ReduceXorSum and CumSum."""

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.calls import LibraryForm
from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.library.norms import rows
from aicore_emu.isa.library.norms.definitions import defines
from aicore_emu.isa.library.norms.serial import reduce_serially
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.library.strided import copy_rows, transpose_rows
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.vector.arithmetic import bitwise_and, bitwise_or
from aicore_emu.isa.vector.cast import cast
from aicore_emu.jit.words import value_class
from aicore_emu.library import reductions
from aicore_emu.library.reductions import CUMSUM_ROWS
from aicore_emu.machine.forms import Call, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import BLOCK, REPEAT, Count, PipeID, Template
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.numerics.formats import RoundMode
from aicore_emu.tiling.arithmetic import align_down, align_up, ceil_div

_BOTH = ("dst", "src")


@value_class
class SumParams:
    """`outter` rows of `n` elements, each padded to `inner`."""

    outter: Count = 1
    inner: Count = 0
    n: Count = 0


@form_class
class SumOfRows(LibraryForm):
    dst: Tensor
    src: Tensor
    params: SumParams
    shared_tmp_buffer: Tensor = SPARE_UB


@form_class
class MeanOfRows(SumOfRows):
    in_float32: bool = False


@routine
def _sum_as_tree(dst: Tensor, row: Tensor, partials: Tensor, length: int) -> None:
    """Neighbours first, as the vendor documents. `partials` may be the row itself."""
    lanes = REPEAT // row.dtype.sizeof()
    while length > lanes:
        whole, rest = length // lanes, length % lanes
        rows.reduce_short_rows(Op.ADD, partials, row, whole, lanes, lanes)
        if rest:
            rows.reduce_short_rows(Op.ADD, partials[whole:], row[whole * lanes :], 1, rest, lanes)
        row, length = partials, ceil_div(length, lanes)
    rows.reduce_short_rows(Op.ADD, dst, row, 1, length, lanes)


@routine
def _sum_rows(dst: Tensor, src: Tensor, shape: SumParams, space: Tensor) -> None:
    size = src.dtype.sizeof()
    if shape.n * size <= REPEAT:
        rows.reduce_short_rows(Op.ADD, dst, src, shape.outter, shape.n, shape.inner)
    elif space.get_size() < reductions.sum_bytes(shape.n, size):  # Mean is promised less
        reduce_serially(Op.ADD, dst, src, shape.outter, shape.n, shape.inner, True)
        pipe_barrier(PipeID.PIPE_V)
    else:
        partials = space.reinterpret_cast(src.dtype)
        for row in range(shape.outter):
            _sum_as_tree(dst[row:], src[row * shape.inner :], partials, shape.n)


@routine
def _space_for_rows(
    core: Core, dst: Tensor, src: Tensor, shape: SumParams, tmp: Tensor, size: int
) -> Tensor:
    # A lone row needs no padding.
    pitch = shape.inner if shape.outter > 1 else align_up(shape.n, BLOCK)
    rows.check_rows(core, shape.n, pitch, src.dtype)
    space = scratch.take(core, tmp, size, size)
    scratch.require_both_outside(core, space, dst[: shape.outter], src, shape.outter * shape.inner)
    return space


@defines("Sum", SumOfRows, _BOTH)
def sum_(core: Core, op: SumOfRows) -> None:
    """The sum of each row"""
    size = reductions.sum_bytes(op.params.n, op.src.dtype.sizeof())
    if op.params.outter > 0:
        space = _space_for_rows(core, op.dst, op.src, op.params, op.shared_tmp_buffer, size)
        _sum_rows(op.dst, op.src, op.params, space)
        scratch.give_up(space)


@defines("Mean", MeanOfRows, _BOTH)
def mean(core: Core, op: MeanOfRows) -> None:
    """The mean of each row, summed in the dtype of src or else `in_float32`"""
    shape, size = op.params, op.src.dtype.sizeof()
    if shape.outter == 0:
        return
    least = reductions.mean_bytes(shape.n, size, 4 if op.in_float32 else size)
    space = _space_for_rows(core, op.dst, op.src, shape, op.shared_tmp_buffer, least)
    if op.in_float32 and size == 2:
        total = space.reinterpret_cast(DType.float32)
        narrow = total.reinterpret_cast(op.dst.dtype)
        for row in range(shape.outter):
            rows.convert(total, op.src[row * shape.inner :], shape.n)
            _sum_as_tree(total, total, total, shape.n)
            rows.scale(total, total, 1 / shape.n, 1)
            rows.convert(narrow, total, 1)
            rows.convert(op.dst[row:], narrow, 1)
    else:
        _sum_rows(op.dst, op.src, shape, space)
        rows.scale(op.dst, op.dst, 1 / shape.n, shape.outter)
    scratch.give_up(space)


@form_class
class XorSum(LibraryForm):
    dst: Tensor
    src0: Tensor
    src1: Tensor
    count: Count
    shared_tmp_buffer: Tensor = SPARE_UB
    is_reuse_source: bool = False


def _not_in_float16(call: Call) -> None:
    if call.family == Family.P310:
        raise not_emulated("reduce_xor_sum on the 310P, which sums in float16,")


@defines(
    "ReduceXorSum",
    XorSum,
    ("dst", "src0", "src1"),
    rules.everywhere((DType.int16,)),
    check=_not_in_float16,
)
def reduce_xor_sum(core: Core, op: XorSum) -> None:
    """The sum of `src0 ^ src1`, taken in float32 and then saturated"""
    count, size = op.count, reductions.xor_sum_bytes(op.count, 2, op.is_reuse_source)
    if count == 0:
        return
    space = scratch.take(core, op.shared_tmp_buffer, size, size)
    scratch.require_both_outside(core, space, op.src0, op.src1, count)
    both, total = space.reinterpret_cast(DType.int16), space.reinterpret_cast(DType.float32)
    either = op.src0 if op.is_reuse_source else both[align_up(count, BLOCK // 2) :]
    bitwise_and(both, op.src0, op.src1, count)
    pipe_barrier(PipeID.PIPE_V)
    bitwise_or(either, op.src0, op.src1, count)
    pipe_barrier(PipeID.PIPE_V)
    rows.apply(Op.SUB, either, either, both, count)
    rows.convert(total, either, count)
    rows.reduce_rows(Op.ADD, total, total, 1, count, align_up(count, BLOCK // 4))
    cast(op.dst, total, RoundMode.CAST_RINT, 1)
    scratch.give_up(space)
    if op.is_reuse_source:
        scratch.give_up_source(op.src0[:count], op.dst[:1])
        scratch.give_up_source(op.src1[:count], op.dst[:1])


@value_class
class CumSumInfo:
    """Rows and columns."""

    outter: Count = 0
    inner: Count = 0


@form_class
class RunningSums(LibraryForm):
    dst: Tensor
    last_row: Tensor
    src: Tensor
    info: CumSumInfo
    shared_tmp_buffer: Tensor = SPARE_UB
    is_last_axis: bool = True
    output_last_row: bool = True
    sklansky: Template[bool] = False


@routine
def _add_down(matrix: Tensor, count: int, length: int, sklansky: bool) -> None:
    if not sklansky:
        for row in range(1, count):
            target = matrix[row * length :]
            rows.apply(Op.ADD, target, target, matrix[(row - 1) * length :], length)
        return
    span = 1
    while span < count:  # each second half takes the last row of its first half
        for row in range(span, count, 2 * span):
            target, last = matrix[row * length :], matrix[(row - 1) * length :]
            rows.accumulate(Op.ADD, target, last, min(span, count - row), length, length, 0)
        span *= 2


@routine
def _add_across(op: RunningSums, space: Tensor) -> None:
    """Transposed, the columns of a few rows are added as whole blocks."""
    length, size = op.info.inner, op.src.dtype.sizeof()
    step = align_down(space.get_size() // (length * (4 + size)), CUMSUM_ROWS)
    for row in range(0, op.info.outter, step):
        count = min(step, op.info.outter - row)
        pitch = align_up(count, CUMSUM_ROWS)
        columns = space[4 * step * length :].reinterpret_cast(op.src.dtype)
        transpose_rows(columns, op.src[row * length :], length, count, pitch, length)
        pipe_barrier(PipeID.PIPE_V)
        sums = rows.widened(space.reinterpret_cast(DType.float32), columns, length * pitch)
        _add_down(sums, length, pitch, op.sklansky)
        rows.convert(columns, sums, length * pitch)
        transpose_rows(op.dst[row * length :], columns, count, length, length, pitch)
        pipe_barrier(PipeID.PIPE_V)


def _check_algorithm(call: Call) -> None:
    if call.op.sklansky and call.family != Family.A950:
        raise not_on_chip(call, "run cumsum by Sklansky's algorithm", "add line by line")


@defines("CumSum", RunningSums, _BOTH, check=_check_algorithm)
def cumsum(core: Core, op: RunningSums) -> None:
    """The running sums along each row, or else down each column, taken in float32"""
    count, length, size = op.info.outter, op.info.inner, op.src.dtype.sizeof()
    rows.check_rows(core, length, length, op.src.dtype)
    if count == 0:
        return
    most = reductions.cumsum_bytes(count, length, size, op.is_last_axis)
    least = reductions.cumsum_bytes(1, length, size, True) if op.is_last_axis else most
    space = scratch.take(core, op.shared_tmp_buffer, least, most)
    scratch.require_both_outside(core, space, op.dst, op.src, count * length)
    if op.is_last_axis:
        _add_across(op, space)
    else:
        sums = op.dst if size == 4 else space.reinterpret_cast(DType.float32)
        rows.convert(sums, op.src, count * length)
        _add_down(sums, count, length, op.sklansky)
        rows.convert(op.dst, sums, count * length)
    if op.output_last_row:
        copy_rows(op.last_row, op.dst[(count - 1) * length :], 1, length, 0, 0)
        pipe_barrier(PipeID.PIPE_V)
    scratch.give_up(space)
