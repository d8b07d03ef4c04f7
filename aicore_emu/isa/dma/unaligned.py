"""The 950's copies whose rows need not start on a block of UB: compact ones, and NDDMA's boxes."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.isa.common import rules
from aicore_emu.isa.dma import copies as plain
from aicore_emu.isa.dma.copies import DataCopyExtParams
from aicore_emu.jit.primitives import fill_bytes, move_bytes, peek, poke
from aicore_emu.jit.words import value_class
from aicore_emu.machine.forms import Call, Cost, Variant, When, form_class, not_on_chip
from aicore_emu.machine.hardware import BLOCK, Atomic, Memory, Operand, PipeID, Range
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import copies
from aicore_emu.machine.state import POISON, Access, Core, SyncKind

Count = Annotated[int, Range(0, 2**20 - 1)]
GmStride = Annotated[int, Range(0, 2**40 - 1)]


@value_class
class Box:
    """Planes of rows of adjacent elements. Strides count elements, from start to start."""

    length: Count = 0
    rows: Count = 1
    planes: Count = 1
    dst_row_stride: Count = 0
    dst_plane_stride: Count = 0
    src_row_stride: GmStride = 0
    src_plane_stride: GmStride = 0


def _touch_box(core: Core, tensor: Operand, write: bool, box: Box) -> None:
    size = tensor.dtype.sizeof()
    row_stride = box.dst_row_stride if write else box.src_row_stride
    plane_stride = box.dst_plane_stride if write else box.src_plane_stride
    if box.length and box.rows and box.planes:
        access = core.touch(tensor, write, box.length * size, size)
        access.in_rows(box.rows, row_stride * size).in_planes(box.planes, plane_stride * size)


@form_class
class CopyBox:
    dst: Operand
    src: Operand
    box: Box

    def plan(self, core: Core) -> None:
        _touch_box(core, self.dst, True, self.box)
        _touch_box(core, self.src, False, self.box)
        if core.access_count:
            core.sync(SyncKind.NDDMA_READ, 0)


@form_class
class PadBox:
    dst: Operand
    bits: int
    box: Box

    def plan(self, core: Core) -> None:
        if self.dst.dtype.sizeof() == 8 and self.bits:
            core.fail(plain.WIDE_PADDING)
        core.scalar_int = self.bits
        _touch_box(core, self.dst, True, self.box)


def _offset(access: Access, plane: int, row: int) -> int:
    return plane * access.plane_stride + row * access.row_stride


def _fill(start: int, stop: int, size: int, bits: int) -> None:
    for at in range(stop - start):
        poke(start + at, np.uint8, bits >> 8 * (at & size - 1))


def _move_box(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    length = dst.length
    for plane in range(dst.planes):
        for row in range(dst.rows):
            target, source = (
                dst.host + _offset(dst, plane, row),
                src.host + _offset(src, plane, row),
            )
            # A transposition or a broadcast moves single elements.
            if length == 4:
                poke(target, np.uint32, peek(source, np.uint32))
            elif length == 2:
                poke(target, np.uint16, peek(source, np.uint16))
            else:
                move_bytes(target, source, length)


def _pad_box(core: Core) -> None:
    dst = core.accesses[0]
    for plane in range(dst.planes):
        for row in range(dst.rows):
            start = dst.host + _offset(dst, plane, row)
            _fill(start, start + dst.length, dst.element_size, core.scalar_int)


def _box_propagation(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    for plane in range(dst.planes):
        for row in range(dst.rows):
            copies(core, dst, _offset(dst, plane, row), src, _offset(src, plane, row), dst.length)


def _decode_box(call: Call) -> Variant:
    if call.family != Family.A950:
        raise not_on_chip(call, "copy in several dimensions", "use a loop of data_copy_pad")
    rules.require_memory(call, "dst", Memory.UB)
    if rules.lacks_vector_unit(call):
        return Variant(ignored=True)
    if isinstance(call.op, PadBox):
        return Variant(PipeID.PIPE_MTE2, _pad_box, Cost.TRANSFER, When.STEERING)
    rules.require_memory(call, "src", Memory.GM)
    return Variant(
        PipeID.PIPE_MTE2, _move_box, Cost.TRANSFER, When.STEERING, propagation=_box_propagation
    )


copy_box: Instruction[None] = Instruction(
    "copy_box",
    "DataCopy",
    "Copy or pad up to three dimensions of a multi-dimensional copy",
    CopyBox,
    PadBox,
    decode=_decode_box,
)


@form_class
class CopyCompact:
    dst: Operand
    src: Operand
    params: DataCopyExtParams
    is_pad: bool = False
    padding_bits: int = 0

    def plan(self, core: Core) -> None:
        params, size = self.params, self.src.dtype.sizeof()
        count, length = params.block_count, params.block_len
        if length & (size - 1):
            core.fail(plain.SPLIT_ELEMENT, length, size)
        if size == 8 and self.padding_bits:
            core.fail(plain.WIDE_PADDING)
        if count == 0 or length == 0:
            return
        if self.dst.memory == Memory.GM:
            core.touch(self.dst, True, length, size).in_rows(count, length + params.dst_stride)
            core.touch(self.src, False, length).in_rows(count, length)
            return
        if length + params.src_stride < 0:
            core.fail(plain.BACKWARDS, params.src_stride, length)
        core.scalar_int, core.figures.padding.sets_register = self.padding_bits, self.is_pad
        core.pad_set |= self.is_pad
        tail = -(count * length) & BLOCK - 1
        blocks = core.touch(self.dst, True, count * length + tail)
        blocks.with_undefined_ends(0, 0 if core.pad_set else tail)
        core.touch(self.src, False, length, size).in_rows(count, length + params.src_stride)


def _compact(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    for row in range(src.rows):
        move_bytes(dst.host + row * src.length, src.host + row * src.row_stride, src.length)
    if core.figures.padding.sets_register:
        core.pad = core.scalar_int
    start, stop = dst.host + src.rows * src.length, dst.host + dst.length
    if dst.undefined_tail:
        fill_bytes(start, POISON, stop - start)
    else:
        _fill(start, stop, dst.element_size, core.pad)


def _compact_propagation(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    for row in range(src.rows):
        copies(core, dst, row * src.length, src, row * src.row_stride, src.length)


def _decode_compact(call: Call) -> Variant:
    if call.family != Family.A950:
        raise not_on_chip(call, "copy in the compact mode", "give each row whole blocks of UB")
    variant = replace(plain.decode_padded(call), ranges=plain.gaps_on_950(call))
    if variant.ignored:
        return variant
    if call.op.src.memory == Memory.GM:
        return replace(variant, loop=_compact, propagation=_compact_propagation)
    return variant if call.atomic != Atomic.NONE else replace(variant, loop=_move_box)


copy_compact: Instruction[None] = Instruction(
    "copy_compact",
    "DataCopyPad",
    "As `data_copy_pad`, where the bursts follow each other in UB with no gap",
    CopyCompact,
    decode=_decode_compact,
)
