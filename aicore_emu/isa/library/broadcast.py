"""Broadcast: one row repeated down a matrix, or one column repeated across it."""

from collections.abc import Callable
from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import BinaryRepeatParams
from aicore_emu.isa.library import operands, scratch, strided
from aicore_emu.isa.library.calls import EVERY_LANE, MOST_REPEATS, Body, LibraryForm, library_call
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.scalar.mask import reset_mask, set_mask_count, set_mask_norm
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.vector.arithmetic import bitwise_or
from aicore_emu.isa.vector.gather_mask import GatherMaskParams, gather_mask
from aicore_emu.isa.vector.moves import CopyRepeatParams, brcb, copy
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, form_class
from aicore_emu.machine.hardware import BLOCK, Count, PipeID, Range, Template
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.tiling.arithmetic import align_down, align_up, ceil_div

DTYPES = rules.everywhere(
    (*rules.BYTES, *rules.FLOATS),
    (*rules.BFLOAT, *rules.SIGNED, *rules.UNSIGNED, *rules.LONGS, *rules.FLOAT8),
)
_MOST_COPY_STRIDE = 4095
_BRCB_ROWS = 8
Axis = Template[Annotated[int, Range(0, 1)]]


@value_class
class Shape:
    """A tuple of sizes. One size alone is a single row."""

    dims: Annotated[int, Range(1, 2)]
    rows: Count
    columns: Count

    @staticmethod
    def from_tuple(sizes: tuple[int, ...]) -> "Shape":
        return Shape(len(sizes), sizes[0] if len(sizes) > 1 else 1, sizes[-1])


@form_class
class _Operands(LibraryForm):
    dst: Tensor
    src: Tensor
    dst_shape: Shape
    src_shape: Shape


@form_class
class InSpareUb(_Operands):
    axis: Axis

    @routine
    def take_scratch(self) -> Tensor:
        return scratch.spare_ub()


@form_class
class InSharedTmp(_Operands):
    shared_tmp_buffer: Tensor
    axis: Axis

    def take_scratch(self) -> Tensor:
        return self.shared_tmp_buffer


def _row_filler(has_copy: bool) -> Callable[[Tensor, Tensor, int, int, bool], None]:
    @routine
    def fill_rows(dst: Tensor, src: Tensor, rows: int, length: int, from_blocks: bool) -> None:
        """Each row of `length` bytes takes the first row of src, or else its own block of src."""
        to, source = dst.reinterpret_cast(DType.uint16), src.reinterpret_cast(DType.uint16)
        lanes, pitch = length // 2, ceil_div(length, BLOCK)
        along, down = (0, 1) if from_blocks else (1, 0)
        step = MOST_REPEATS if has_copy and pitch <= _MOST_COPY_STRIDE else 1
        set_mask_count()
        for row in range(0, rows, step):
            target, first = to[row * lanes :], source[row * down * BLOCK // 2 :]
            if has_copy:
                strides = CopyRepeatParams(1, along, min(pitch, _MOST_COPY_STRIDE), down)
                copy(target, first, lanes, min(step, rows - row), strides)
            else:
                both = BinaryRepeatParams(1, along, along, 8, 8 * along, 8 * along)
                bitwise_or(target, first, first, lanes, 1, both)
        set_mask_norm()
        reset_mask()

    return fill_rows


def _check_operands(core: Core, op: InSpareUb, across: bool) -> None:
    dst, src = op.dst_shape, op.src_shape
    same = dst.rows == src.rows and dst.columns == src.columns
    if across:
        stretches = src.columns == 1 and src.rows == dst.rows
    else:
        stretches = src.rows == 1 and src.columns == dst.columns
    if dst.dims != src.dims or op.axis >= dst.dims or not (same or stretches):
        core.fail(OTHER_SHAPES, op.axis)
    if not across and op.dst.start == op.src.start:
        return  # the row stays where it is. The reference forbids that, but shipped kernels do it
    bits = op.dst.dtype.bits
    dst_stop = op.dst.start + dst.rows * dst.columns * bits
    src_stop = op.src.start + src.rows * src.columns * bits
    if op.dst.start < src_stop and op.src.start < dst_stop:
        core.fail(operands.OVERLAP, buffer=op.dst.buffer)


def _specialise(call: Call) -> Body:
    dtype = rules.shared_dtype(call, DTYPES, "dst", "src")
    size, on_310p = dtype.sizeof(), call.family == Family.P310
    bits = DType[f"uint{dtype.bits}"]
    on_950 = call.family == Family.A950
    least_rows = max(_BRCB_ROWS, BLOCK // size)  # so that each pass starts on a block
    fill_rows = _row_filler(not on_310p)

    @routine
    def spread_column(core: Core, op: InSpareUb, rows: int, columns: int) -> None:
        """Brcb makes a block of each element, and each block then fills a row."""
        blocks = op.take_scratch().reinterpret_cast(bits)
        padded = align_up(rows, _BRCB_ROWS)
        held = scratch.require(core, blocks, min(padded, least_rows) * BLOCK) // BLOCK
        step = padded if padded <= held else align_down(held, least_rows)
        step = min(step, align_down(MOST_REPEATS * _BRCB_ROWS, least_rows))
        dst, src = op.dst.reinterpret_cast(bits), op.src
        if src.get_size() < rows:
            core.fail(SHORT_SOURCE, rows, src.get_size(), buffer=src.buffer)
        # Brcb reads eight elements at a time, so it may pass the end of a view.
        stop = src.start + 8 * size * padded
        src = Tensor(src.buffer, src.generation, src.start, stop, bits, src.memory)
        for row in range(0, rows, step):
            count, target = min(step, rows - row), dst[row * columns :]
            if row:
                pipe_barrier(PipeID.PIPE_V)
            brcb(blocks, src[row:], ceil_div(count, _BRCB_ROWS))
            pipe_barrier(PipeID.PIPE_V)
            if columns * size % BLOCK == 0:
                fill_rows(target, blocks, count, columns * size, True)
            else:
                gather_mask(
                    target, blocks, EVERY_LANE, True, columns, GatherMaskParams(0, count, 1, 0)
                )
        scratch.discard(blocks, step * BLOCK)

    def body(core: Core, op: InSpareUb) -> None:
        rows, columns = op.dst_shape.rows, op.dst_shape.columns
        across = op.axis == op.dst_shape.dims - 1
        _check_operands(core, op, across)
        if rows * columns == 0:
            return
        ragged = columns * size % BLOCK != 0
        if not across and ragged and not on_950:
            core.fail(UNALIGNED_ROW, columns * size)
        if across and on_310p and op.axis == 1 and rows * size % BLOCK:
            core.fail(UNALIGNED_COLUMN, rows * size)
        same_shape = op.src_shape.rows == rows and op.src_shape.columns == columns
        done = int(op.dst.start == op.src.start)  # the rows that are in place already
        if same_shape and done:
            return
        if same_shape:
            if rows * columns * size % 2:
                strided.copy_rows(op.dst, op.src, 1, rows * columns, 0, 0)
            else:
                fill_rows(op.dst, op.src, 1, rows * columns * size, False)
        elif not across and ragged:
            strided.copy_rows(op.dst[done * columns :], op.src, rows - done, columns, columns, 0)
        elif not across:
            fill_rows(op.dst[done * columns :], op.src, rows - done, columns * size, False)
        elif size > 1 and rows > 1 and not (on_950 or on_310p):
            spread_column(core, op, rows, columns)
        else:  # no Brcb takes bytes, and elsewhere the vendor promises too little scratch
            strided.spread_column(op.dst, op.src, rows, columns, columns, 1)

    return body


broadcast = library_call(
    "broadcast",
    "Broadcast",
    "Stretch src, whose size along `axis` is 1, to `dst_shape`. Shapes have one or two sizes",
    InSpareUb,
    InSharedTmp,
    specialise=_specialise,
    dtypes=DTYPES,
)

OTHER_SHAPES = Check(
    FaultKind.FIELD_RANGE,
    "src_shape does not stretch to dst_shape along axis {a}",
    "give src_shape a 1 on that axis, and dst_shape's size on the other",
)
SHORT_SOURCE = Check(
    FaultKind.LOCAL_OVERRUN, "src_shape has {a} elements, and this view of {buffer} has {b}"
)
UNALIGNED_ROW = Check(
    FaultKind.MISALIGNED,
    "the row has {a} B, and along axis 0 it must have a multiple of 32 B",
    "pad the row",
)
UNALIGNED_COLUMN = Check(
    FaultKind.MISALIGNED,
    "the column has {a} B, and along axis 1 the 310P needs a multiple of 32 B",
    "pad the number of rows",
)
