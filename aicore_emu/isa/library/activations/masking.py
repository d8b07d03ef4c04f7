"""The library's Select, and DropOut: masks that have an element, or a bit, for each value."""

from typing import Annotated

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import operands, scratch
from aicore_emu.isa.library.calls import REALS, Body, LibraryForm, library_call
from aicore_emu.isa.library.chunks import Value
from aicore_emu.isa.library.elementwise import elementwise
from aicore_emu.isa.library.formulas import Vector, minimum
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.vector import select as by_bits
from aicore_emu.isa.vector.arithmetic import muls
from aicore_emu.jit.words import value_class
from aicore_emu.library.masking import drop_out_scratch, select_scratch
from aicore_emu.library.scratch import Copies
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Refusal, form_class
from aicore_emu.machine.hardware import Count, PipeID, Range
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.numerics.formats import RoundMode
from aicore_emu.tiling.arithmetic import ceil_div

_DROP_OUT_DTYPES = rules.everywhere(rules.FLOATS, rules.BFLOAT)
_PADDED_BYTES, _BYTES, _BITS, _PADDED_BITS = range(1, 5)
"""The values of `drop_out_mode`. With 0, the shape decides."""


@elementwise(
    "", Copies(2, 2), _DROP_OUT_DTYPES, widens=False, scalars=["if_0", "other"], any_dtype=["mask"]
)
def _blend(if_0: Vector, other: Vector, mask: Vector) -> Vector:
    """By bits, so that the value not chosen leaves no trace."""
    whole, real = DType[f"int{if_0.dtype.bits}"], DType[f"float{if_0.dtype.bits}"]
    if mask.dtype.bits == 32:
        size = abs(mask.view(DType.int32).to(DType.float32, RoundMode.CAST_RINT))
    elif mask.dtype.bits == 16:
        size = abs(mask.view(DType.int16).to(DType.float16, RoundMode.CAST_RINT))
    else:
        size = mask.view(DType.uint8).to(DType.float16)
    ones = (-minimum(size, 1)).to(real).to(whole, RoundMode.CAST_RINT)
    return (other.stored() & ones) | (if_0.stored() & ~ones)


@value_class
class MaskShapeInfo:
    """The rows, and how many elements a row has in the source and in the mask."""

    first_axis: Count
    src_last_axis: Count
    mask_last_axis: Count

    @staticmethod
    def from_tuple(sizes: tuple[int, int, int]) -> "MaskShapeInfo":
        return MaskShapeInfo(sizes[0], sizes[1], sizes[2])


def _from(source: Value, start: int) -> Value:
    return source if source.is_number else Value.from_Tensor(source.tensor[start:])


@routine
def _blend_rows(
    core: Core,
    dst: Tensor,
    if_0: Value,
    other: Value,
    mask: Tensor,
    info: MaskShapeInfo,
    tmp: Tensor,
) -> None:
    rows, length, pitch = info.first_axis, info.src_last_axis, info.mask_last_axis
    if pitch < length:
        core.fail(SHORT_MASK, pitch, length)
    if pitch == length:
        rows, length = 1, rows * length
    operands.require_whole_blocks(core, rows, length * dst.dtype.bits // 8)
    operands.require_whole_blocks(core, rows, pitch * mask.dtype.bits // 8)
    for row in range(rows):
        at = row * length
        _blend(dst[at:], _from(if_0, at), _from(other, at), mask[row * pitch :], length, tmp)


@form_class
class SelectByElements(LibraryForm):
    dst: Tensor
    src0: Value
    src1: Value
    mask: Tensor
    shared_tmp_buffer: Tensor
    info: MaskShapeInfo
    is_reuse_mask: bool = True


def _specialise_select(call: Call) -> Body:
    rules.shared_dtype(call, REALS, "dst")
    rules.require_operand(call, "mask", *rules.BYTES, *rules.SIGNED, *rules.UNSIGNED)
    if call.op.src0.is_number == call.op.src1.is_number:
        raise Refusal(FaultKind.KERNEL_ERROR, f"{call.name} takes one tensor and one number")

    def body(core: Core, op: SelectByElements) -> None:
        count = op.info.first_axis * op.info.src_last_axis
        is_padded = op.info.mask_last_axis != op.info.src_last_axis
        mask_size = op.mask.dtype.sizeof()
        most, least = select_scratch(
            count, count * mask_size * (is_padded and not op.is_reuse_mask)
        )
        held = scratch.take(core, op.shared_tmp_buffer, least, most)
        _blend_rows(core, op.dst, op.src0, op.src1, op.mask, op.info, held)
        if is_padded and op.is_reuse_mask:
            mask = op.mask[: op.info.first_axis * op.info.mask_last_axis]
            scratch.give_up_source(mask, op.dst[:count])
        scratch.give_up_used(op.shared_tmp_buffer, held, least)

    return body


@form_class
class DropOut(LibraryForm):
    dst: Tensor
    src: Tensor
    mask: Tensor
    keep_prob: float
    info: MaskShapeInfo
    shared_tmp_buffer: Tensor = SPARE_UB
    drop_out_mode: Annotated[int, Range(0, 4)] = 0


def _mode(op: DropOut) -> int:
    length, pitch = op.info.src_last_axis, op.info.mask_last_axis
    if op.drop_out_mode:
        return op.drop_out_mode
    if pitch >= length:
        return _BYTES if pitch == length else _PADDED_BYTES
    return _BITS if 8 * pitch == length else _PADDED_BITS


@routine
def _keep_by_bits(core: Core, op: DropOut, rows: int, length: int) -> None:
    pitch, mode = op.info.mask_last_axis, by_bits.SelMode.VSEL_TENSOR_SCALAR_MODE
    if rows > 1 and 8 * pitch < length:
        core.fail(SHORT_MASK, pitch, ceil_div(length, 8))
    operands.require_whole_blocks(core, rows, pitch)
    for row in range(rows):
        at = row * length
        by_bits.select(op.dst[at:], op.mask[row * pitch :], op.src[at:], 0.0, mode, length)
    pipe_barrier(PipeID.PIPE_V)


def _specialise_drop_out(call: Call) -> Body:
    rules.shared_dtype(call, _DROP_OUT_DTYPES, "dst", "src")
    rules.require_operand(call, "mask", DType.uint8)

    def body(core: Core, op: DropOut) -> None:
        rows, length, mode = op.info.first_axis, op.info.src_last_axis, _mode(op)
        if not op.keep_prob > 0:
            core.fail(NOTHING_KEPT)
        count = rows * length
        most, least = drop_out_scratch(count)
        held = scratch.take(core, op.shared_tmp_buffer, least, most)
        if mode in (_BITS, _PADDED_BITS):
            _keep_by_bits(
                core, op, 1 if mode == _BITS else rows, count if mode == _BITS else length
            )
        else:
            info = MaskShapeInfo(rows, length, length) if mode == _BYTES else op.info
            zero, src = Value.from_int(0), Value.from_Tensor(op.src)
            _blend_rows(core, op.dst, zero, src, op.mask, info, held)
        muls(op.dst, op.dst, 1 / op.keep_prob, count)
        scratch.give_up_used(op.shared_tmp_buffer, held, least)

    return body


select = library_call(
    "select",
    "SelectWithBytesMask",
    "src0 where an element of the mask is 0, and otherwise src1. One of the two is a number",
    SelectByElements,
    specialise=_specialise_select,
    dtypes=REALS,
)
drop_out = library_call(
    "drop_out",
    "DropOut",
    "src / `keep_prob` where a byte or a bit of the mask is set, and otherwise 0",
    DropOut,
    specialise=_specialise_drop_out,
    dtypes=_DROP_OUT_DTYPES,
)

SHORT_MASK = Check(FaultKind.FIELD_RANGE, "mask_last_axis is {a}, and a row needs {b}")
NOTHING_KEPT = Check(FaultKind.FIELD_RANGE, "keep_prob must be above 0")
