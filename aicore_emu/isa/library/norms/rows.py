"""Arithmetic on matrices whose rows start on blocks. Each routine ends with a barrier."""

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common.addressing import BinaryRepeatParams
from aicore_emu.isa.library import operands
from aicore_emu.isa.library.binary import issue_binary
from aicore_emu.isa.library.calls import MOST_REPEATS, MOST_STRIDE
from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.library.strided import copy_rows
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.scalar.mask import reset_mask, set_mask_norm
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.vector import arithmetic
from aicore_emu.isa.vector.cast import cast
from aicore_emu.isa.vector.moves import duplicate
from aicore_emu.isa.vector.repeat_reductions import (
    ReduceOrder,
    whole_reduce_max,
    whole_reduce_min,
    whole_reduce_sum,
)
from aicore_emu.library.reductions import power_below
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import BLOCK, REPEAT, PipeID
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.numerics.formats import RoundMode
from aicore_emu.tiling.arithmetic import ceil_div


def check_rows(core: Core, length: int, pitch: int, dtype: DType) -> None:
    if not 0 < length <= pitch:
        core.fail(BAD_LENGTH, length, pitch)
    if pitch * dtype.sizeof() % BLOCK:
        core.fail(operands.RAGGED_ROWS, pitch * dtype.sizeof())


@routine
def apply(op: Op, dst: Tensor, a: Tensor, b: Tensor, count: int) -> None:
    issue_binary(op, dst, a, b, count)
    pipe_barrier(PipeID.PIPE_V)


@routine
def scale(dst: Tensor, src: Tensor, factor: float, count: int) -> None:
    arithmetic.muls(dst, src, factor, count)
    pipe_barrier(PipeID.PIPE_V)


@routine
def fill(dst: Tensor, value: float, count: int) -> None:
    duplicate(dst, value, count)
    pipe_barrier(PipeID.PIPE_V)


@routine
def convert(dst: Tensor, src: Tensor, count: int) -> None:
    """Between floats of any two dtypes, which may be one."""
    if dst.dtype != src.dtype:
        rounds = dst.dtype == DType.bfloat16
        cast(dst, src, RoundMode.CAST_RINT if rounds else RoundMode.CAST_NONE, count)
    elif dst.start != src.start:
        copy_rows(dst, src, 1, count, 0, 0)
    pipe_barrier(PipeID.PIPE_V)


@routine
def widened(plane: Tensor, src: Tensor, count: int) -> Tensor:
    """src as float32: itself, or else a copy in the plane."""
    if src.dtype == DType.float32:
        return src
    convert(plane, src, count)
    return plane


@routine
def accumulate(
    op: Op, dst: Tensor, src: Tensor, rows: int, length: int, dst_pitch: int, src_pitch: int
) -> None:
    """Each row of dst takes in its row of src, by ADD, MUL, MAX or MIN."""
    size = dst.dtype.sizeof()
    lanes, down, src_down = REPEAT // size, dst_pitch * size // BLOCK, src_pitch * size // BLOCK
    if rows <= ceil_div(length, lanes) or max(down, src_down) > MOST_STRIDE:
        for row in range(rows):
            target = dst[row * dst_pitch :]
            issue_binary(op, target, target, src[row * src_pitch :], length)
    else:  # a repeat for each row takes fewer instructions
        strides = BinaryRepeatParams(1, 1, 1, down, down, src_down)
        set_mask_norm()
        for row in range(0, rows, MOST_REPEATS):
            for column in range(0, length, lanes):
                a, b = dst[row * dst_pitch + column :], src[row * src_pitch + column :]
                mask, repeats = min(lanes, length - column), min(MOST_REPEATS, rows - row)
                if op == Op.ADD:
                    arithmetic.add(a, a, b, mask, repeats, strides)
                elif op == Op.MUL:
                    arithmetic.mul(a, a, b, mask, repeats, strides)
                elif op == Op.MAX:
                    arithmetic.max_(a, a, b, mask, repeats, strides)
                else:
                    arithmetic.min_(a, a, b, mask, repeats, strides)
        reset_mask()
    pipe_barrier(PipeID.PIPE_V)


@routine
def reduce_short_rows(op: Op, dst: Tensor, src: Tensor, rows: int, length: int, pitch: int) -> None:
    """Rows of a repeat at most, by ADD, MAX or MIN. dst may start anywhere in a block."""
    stride, only = pitch * src.dtype.sizeof() // BLOCK, ReduceOrder.ORDER_ONLY_VALUE
    set_mask_norm()
    for row in range(0, rows, MOST_REPEATS):
        target, source, repeats = dst[row:], src[row * pitch :], min(MOST_REPEATS, rows - row)
        if op == Op.ADD:
            whole_reduce_sum(target, source, length, repeats, 1, 1, stride)
        elif op == Op.MAX:
            whole_reduce_max(target, source, length, repeats, 1, 1, stride, only)
        else:
            whole_reduce_min(target, source, length, repeats, 1, 1, stride, only)
    reset_mask()
    pipe_barrier(PipeID.PIPE_V)


@routine
def reduce_rows(op: Op, dst: Tensor, src: Tensor, rows: int, length: int, pitch: int) -> None:
    """Folds each row of src in half, in place, until it fits a repeat."""
    while length > REPEAT // src.dtype.sizeof():
        half = power_below(length)
        accumulate(op, src, src[half:], rows, length - half, pitch, pitch)
        length = half
    reduce_short_rows(op, dst, src, rows, length, pitch)


@routine
def reduce_columns(
    op: Op, dst: Tensor, src: Tensor, work: Tensor, rows: int, length: int, pitch: int
) -> None:
    """Folds the matrix in half until one row is left. `work` takes the first half, or is src."""
    if rows == 1:
        convert(dst, src, length)
    while rows > 1:
        half = power_below(rows)
        target, paired = dst if half == 1 else work, (rows - half) * pitch
        if target.start != src.start:
            copy_rows(target[paired:], src[paired:], 2 * half - rows, length, pitch, pitch)
        apply(op, target, src, src[half * pitch :], paired - pitch + length)
        src, rows = target, half


BAD_LENGTH = Check(
    FaultKind.FIELD_RANGE,
    "a row has {a} elements, and {b} with its padding; it needs from 1 to that many",
    "check the shape, and that the host function did fill the tiling",
)
