"""ReduceSum and its like, along one axis of a matrix."""

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import operands, scratch
from aicore_emu.isa.library.broadcast import Shape
from aicore_emu.isa.library.calls import Body, LibraryForm, library_call, on_950
from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.library.norms import rows
from aicore_emu.isa.library.norms.serial import reduce_serially
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.library.strided import copy_rows
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.library.reductions import ReducePattern, Reduction, pattern_bytes, power_below
from aicore_emu.machine.forms import Call, form_class
from aicore_emu.machine.hardware import BLOCK, REPEAT, PipeID
from aicore_emu.machine.instruction import Instruction, routine
from aicore_emu.machine.state import Core
from aicore_emu.tiling.arithmetic import align_up


@form_class
class ByPattern(LibraryForm):
    dst: Tensor
    src: Tensor
    src_shape: Shape
    pattern: ReducePattern
    shared_tmp_buffer: Tensor = SPARE_UB
    src_inner_pad: bool = True
    is_reuse_source: bool = False


@routine
def _along_rows(op: Op, call: ByPattern, work: Tensor, pitch: int) -> None:
    count, length = call.src_shape.rows, call.src_shape.columns
    lanes = REPEAT // call.src.dtype.sizeof()
    if call.is_reuse_source or length <= lanes:
        rows.reduce_rows(op, call.dst, call.src, count, length, pitch)
        return
    width = power_below(length) if op == Op.ADD else lanes
    copy_rows(work, call.src, count, width, width, pitch)
    pipe_barrier(PipeID.PIPE_V)
    for done in range(width, length, width):
        rows.accumulate(op, work, call.src[done:], count, min(width, length - done), width, pitch)
    rows.reduce_rows(op, call.dst, work, count, width, width)


@routine
def _reduce(core: Core, call: ByPattern, kind: Reduction, op: Op) -> None:
    dst, src, count, length = call.dst, call.src, call.src_shape.rows, call.src_shape.columns
    size, along_rows = src.dtype.sizeof(), call.pattern == ReducePattern.AR
    if count * length == 0:
        return
    pitch = align_up(length, BLOCK // size) if call.src_inner_pad or count == 1 else length
    if not on_950(core):
        rows.check_rows(core, length, pitch, src.dtype)
    result, matrix = dst[: count if along_rows else length], src[: (count - 1) * pitch + length]
    if dst.start != src.start:
        operands.require_apart(core, result, matrix)
    is_real = src.dtype == DType.float16 or src.dtype == DType.float32
    serial = not is_real or pitch * size % BLOCK != 0 or (along_rows and op == Op.MUL)
    least = pattern_bytes(kind, count, length, size, call.pattern, call.is_reuse_source)
    least = 0 if serial and on_950(core) else least
    work = scratch.take(core, call.shared_tmp_buffer, least, least).reinterpret_cast(src.dtype)
    scratch.require_both_outside(core, work, result, matrix, count * pitch)
    if serial:
        reduce_serially(op, dst, src, count, length, pitch, along_rows)
        pipe_barrier(PipeID.PIPE_V)
    elif along_rows:
        _along_rows(op, call, work, pitch)
    else:
        half = src if call.is_reuse_source else work
        rows.reduce_columns(op, dst, src, half, count, length, pitch)
    if kind == Reduction.MEAN:
        reduced, results = (length, count) if along_rows else (count, length)
        rows.scale(dst, dst, 1 / reduced, results)
    scratch.give_up(work)
    if call.is_reuse_source:
        scratch.give_up_source(matrix, result)


def _call(
    kind: Reduction, op: Op, what: str, on_a2: tuple[DType, ...], on_950: tuple[DType, ...] = ()
) -> Instruction[None]:
    dtypes = {Family.A2: on_a2, Family.A950: (*on_a2, *on_950)}

    def body(core: Core, call: ByPattern) -> None:
        _reduce(core, call, kind, op)

    def specialise(call: Call) -> Body:
        rules.shared_dtype(call, dtypes, "dst", "src")
        return body

    return library_call(
        f"reduce_{kind.name.lower()}",
        f"Reduce{kind.name.title()}",
        f"{what} of each row (`AR`) or column (`RA`)",
        ByPattern,
        specialise=specialise,
        dtypes=dtypes,
    )


_FLOAT, _TRUTHS = (DType.float32,), (DType.uint8, DType.float32)
_ORDERED = (*rules.BFLOAT, *rules.BYTES, *rules.SIGNED, *rules.UNSIGNED, *rules.LONGS)
reduce_sum = _call(
    Reduction.SUM, Op.ADD, "The sum", _FLOAT, (DType.int32, DType.uint32, *rules.LONGS)
)
reduce_mean = _call(Reduction.MEAN, Op.ADD, "The mean", _FLOAT)
reduce_prod = _call(Reduction.PROD, Op.MUL, "The product", _FLOAT)
reduce_max = _call(Reduction.MAX, Op.MAX, "The largest element", rules.FLOATS, _ORDERED)
reduce_min = _call(Reduction.MIN, Op.MIN, "The smallest element", rules.FLOATS, _ORDERED)
reduce_any = _call(Reduction.ANY, Op.MAX, "The OR of the zeros and ones", _TRUTHS)
reduce_all = _call(Reduction.ALL, Op.MIN, "The AND of the zeros and ones", _TRUTHS)
