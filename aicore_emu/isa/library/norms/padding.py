"""Pad and UnPad: between rows that follow each other closely, and rows of whole blocks."""

from typing import Any

from aicore_emu.chips import Family
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.calls import EVERY_LANE, LibraryForm
from aicore_emu.isa.library.norms import rows
from aicore_emu.isa.library.norms.definitions import defines
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.library.strided import copy_rows
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.vector.gather_mask import GatherMaskParams, gather_mask
from aicore_emu.isa.vector.moves import duplicate
from aicore_emu.jit.words import value_class
from aicore_emu.library.layouts import PAD_BYTES
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import form_class
from aicore_emu.machine.hardware import BLOCK, U16, Count, PipeID
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import FAMILIES
from aicore_emu.tiling.arithmetic import align_up

WORDS = rules.everywhere((*rules.FLOATS, *rules.SIGNED, *rules.UNSIGNED))
_P310 = FAMILIES.index(Family.P310)


@value_class
class PadParams:
    """In elements."""

    left_pad: U16 = 0
    right_pad: U16 = 0
    pad_value: int = 0


@value_class
class UnPadParams:
    """In elements. `left_pad` has no effect, as on a chip."""

    left_pad: U16 = 0
    right_pad: U16 = 0


@value_class
class PadShape:
    """What Pad and UnPad read of their tilings, which a kernel passes in its place."""

    height: Count
    width: Count
    original_width: Count

    @staticmethod
    def from_PadTiling(tiling: Any) -> "PadShape":
        return PadShape(tiling.srcHeight, tiling.srcWidth, tiling.srcOriWidth)

    @staticmethod
    def from_UnPadTiling(tiling: Any) -> "PadShape":
        return PadShape(tiling.srcHeight, tiling.srcWidth, tiling.srcWidth)


@form_class
class Padding(LibraryForm):
    dst: Tensor
    src: Tensor
    params: PadParams
    tiling: PadShape
    shared_tmp_buffer: Tensor = SPARE_UB


@form_class
class Unpadding(LibraryForm):
    dst: Tensor
    src: Tensor
    params: UnPadParams
    tiling: PadShape
    shared_tmp_buffer: Tensor = SPARE_UB


@defines("Pad", Padding, ("dst", "src"), WORDS)
def pad(core: Core, op: Padding) -> None:
    """Pad each row to whole blocks; or fill the last `right_pad` elements of rows that are"""
    height, width, block = op.tiling.height, op.tiling.width, BLOCK // op.src.dtype.sizeof()
    left, right, pitch = op.params.left_pad, op.params.right_pad, align_up(width, block)
    kept = op.tiling.original_width if width == pitch else width
    rows.check_rows(core, kept, pitch, op.src.dtype)
    if left + kept + right > pitch or right > block:
        core.fail(TOO_WIDE, left + kept + right, pitch)
    if left and width == pitch:
        core.fail(NO_ROOM_LEFT)
    space = scratch.take(core, op.shared_tmp_buffer, PAD_BYTES, PAD_BYTES)
    scratch.require_both_outside(
        core, space, op.dst[: height * pitch], op.src[: height * width], height * pitch
    )
    values = space.reinterpret_cast(op.dst.dtype)
    duplicate(values, op.params.pad_value, block)
    if op.dst.start != op.src.start or width != pitch:
        copy_rows(op.dst[left:], op.src, height, width, pitch, width)
    pipe_barrier(PipeID.PIPE_V)
    copy_rows(op.dst, values, height, left, pitch, 0)
    copy_rows(op.dst[left + kept :], values, height, right, pitch, 0)
    scratch.give_up(space)


@defines("UnPad", Unpadding, ("dst", "src"), WORDS)
def unpad(core: Core, op: Unpadding) -> None:
    """Drop the last `right_pad` elements of each row, and close up the rows"""
    height, width = op.tiling.height, op.tiling.width
    kept = width - op.params.right_pad
    rows.check_rows(core, kept, width, op.src.dtype)
    if core.family == _P310:
        space = scratch.take(core, op.shared_tmp_buffer, PAD_BYTES, PAD_BYTES)
        copy_rows(op.dst, op.src, height, kept, kept, width)
        scratch.give_up(space)
    elif height:
        strides = GatherMaskParams(1, height, width * op.src.dtype.sizeof() // BLOCK, 0)
        gather_mask(op.dst, op.src, EVERY_LANE, True, kept, strides)
        pipe_barrier(PipeID.PIPE_V)


TOO_WIDE = Check(
    FaultKind.FIELD_RANGE,
    "the padded row has {a} elements, and padding may only fill its last block, up to {b}",
)
NO_ROOM_LEFT = Check(FaultKind.FIELD_RANGE, "rows of whole blocks are padded only on the right")
