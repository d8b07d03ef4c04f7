"""Loads and stores whose pieces lie apart: by indices, or in blocks with a stride."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.common import rules
from aicore_emu.isa.registers import transfers
from aicore_emu.isa.registers.operands import (
    Field,
    MaskRegister,
    VectorRegister,
    enabled,
    mask_codes,
    unsigned,
    worst,
)
from aicore_emu.isa.registers.steps import register_instruction
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced, where
from aicore_emu.jit.primitives import cold, fill_bytes, move_bytes, peek, poke
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, form_class, not_on_chip
from aicore_emu.machine.hardware import BLOCK, Operand
from aicore_emu.machine.registers import MIXED, WIDTH, Register, Step, Work, file_of
from aicore_emu.machine.state import Core

_BLOCKS = WIDTH // BLOCK
_SLOW_LOAD, _SLOW_STORE = Work(plain=4), Work(stores=2)
"""Two cycles each."""
_FAR = 1 << 31
_OFF = -_FAR
"""The offset of a piece that is not moved."""


class Pieces(NamedTuple):
    """`number` pieces of `size` bytes, which lie `slot` bytes apart in the register."""

    number: int
    size: int
    slot: int
    indices: Field | None
    stride: Field | None
    mask: Field
    unit: int
    """The bytes that an index counts in."""
    mask_count: int
    """A piece is moved if any of its share of so many elements is enabled."""

    def offsets(self, record: Lanes) -> Lanes:
        if self.indices:
            index = self.indices.values(record)
            index = index.view(unsigned(index.dtype.itemsize))[: self.number].astype(np.uint64)
            wanted = lanes.smaller(index, 1 << 24).astype(np.int32) * self.unit
        else:
            assert self.stride
            stride = lanes.smaller(self.stride.values(record) & 0xFFFFFFFF, 1 << 20)
            places = lanes.constant(range(0, WIDTH, self.slot), np.int32)
            wanted = (places & -BLOCK) * stride.astype(np.int32) + (places & BLOCK - 1)
        on = enabled(self.mask.values(record), self.mask_count).astype(np.uint8)
        return where(worst(on, self.number) != 0, wanted, _OFF)

    def doubts(self, record: Lanes) -> Lanes:
        """For each piece, the code of what says whether it is moved, and where."""
        mask = self.mask.codes(record)
        doubts = worst(mask_codes(mask, self.mask_count), self.number)
        if self.indices:
            own = worst(self.indices.codes(record)[: self.number], self.number)
            doubts = lanes.larger(doubts, where(self.offsets(record) != _OFF, own, 0))
        return doubts


def _placer(pieces: Pieces, word: int) -> Callable[[Core], tuple[int, int]]:
    count, size, by_index = pieces.number, pieces.size, pieces.indices is not None
    alignment = size if by_index else BLOCK

    @traced
    def stage_offsets(record: Lanes, address: Lanes) -> None:
        lanes.store(address, pieces.offsets(record))

    @traced
    def stage_doubts(record: Lanes, address: Lanes) -> None:
        lanes.store(address, pieces.doubts(record))

    def place(core: Core) -> tuple[int, int]:
        """Stage the offset of each piece. Returns the addresses of UB between which all lie."""
        file, base = file_of(core), transfers.pointer_at(core, word)
        offsets, doubts = address_of(file.staging.offsets), address_of(file.staging.doubts)
        transfers.require_aligned(core, base, alignment)
        if base.start & 8 * BLOCK - 1:
            core.report(BASE_MISALIGNED, base.start >> 3)
        stage_offsets(address_of(core.operands), offsets)
        if file.follows:
            stage_doubts(address_of(core.operands), doubts)
        low, high, bits = _FAR, 0, 0
        for piece in range(count):
            offset = peek(offsets + 4 * piece, np.int32)
            if core.dry and peek(doubts + piece, np.uint8):
                poke(offsets + 4 * piece, np.int32, _OFF)
            elif offset != _OFF:
                low, high, bits = min(low, offset), max(high, offset + size), bits | offset
        if bits & size - 1:
            core.fail(INDEX_MISALIGNED, size)
        low, high = low + (base.start >> 3), high + (base.start >> 3)
        if low < high:
            transfers.require_in_ub(core, base, low)
            transfers.require_in_ub(core, base, high - 1)
        return low, high

    return place


def _gather_step(call: Call, pieces: Pieces, work: Work) -> Step:
    rules.require_ub(call, "src", call.op.src)
    dst, word = Field.of(call, "dst").as_bytes(), Field.of(call, "src").word
    place, count, size, slot = _placer(pieces, word), pieces.number, pieces.size, pieces.slot
    length, halves = dst.size, 1 + dst.pair

    @traced
    def take(record: Lanes, address: Lanes) -> None:
        dst.write(record, lanes.load(address, np.uint8, length))

    @traced
    def take_codes(record: Lanes, address: Lanes, doubts: Lanes) -> None:
        own = lanes.load(address, np.uint8, length)
        dst.write_codes(
            record, lanes.larger(own, worst(lanes.load(doubts, np.uint8, count), length))
        )

    def run(core: Core) -> None:
        file, src = file_of(core), transfers.pointer_at(core, word)
        data, offsets = address_of(file.staging.data), address_of(file.staging.offsets)
        (low, high), base = place(core), transfers.in_ub(core, src.start >> 3)
        fill_bytes(data, 0, length)
        for piece in range(count):
            offset = peek(offsets + 4 * piece, np.int32)
            if offset != _OFF:
                move_bytes(data + piece * slot, base + offset, size)
        if low < high:
            src = transfers.held_to_base(core, src)
            transfers.reach(core, src, low, high, False)
        take(address_of(core.operands), data)
        if file.follows:
            _follow_gather(core, src, low < high, count, size, slot)
            staged = address_of(file.staging.codes), address_of(file.staging.doubts)
            take_codes(address_of(core.operands), *staged)
            for half in range(halves):
                Register.at(core.operands[0], half).after = file.transfers

    return Step(run, work)


@cold
def _follow_gather(
    core: Core, src: Operand, any_on: bool, count: int, size: int, slot: int
) -> None:
    """Stage the codes of the pieces. One look at the whole range usually finds it sound."""
    file = file_of(core)
    transfer, codes = file.transfer, address_of(file.staging.codes)
    fill_bytes(codes, 0, count * slot)
    if not any_on:
        return
    transfer.probing = True
    transfers.follow(core, core.operands[0], 0)
    overall, buffer = transfer.code, transfer.buffer
    if buffer >= 0:  # a piece in the next buffer has strayed there
        src = Operand(buffer, transfer.generation, src.start, src.stop, src.dtype, src.memory)
    for piece in range(count if overall else 0):
        offset = peek(address_of(file.staging.offsets) + 4 * piece, np.int32)
        if offset != _OFF and overall == MIXED:
            start = (src.start >> 3) + offset
            transfers.reach(core, src, start, start + size, False)
            transfers.follow(core, core.operands[0], 0)
        if offset != _OFF and transfer.code == MIXED:
            move_bytes(codes + piece * slot, address_of(transfer.codes), size)
        elif offset != _OFF:
            fill_bytes(codes + piece * slot, transfer.code, size)


def _scatter_step(call: Call, pieces: Pieces, work: Work) -> Step:
    rules.require_ub(call, "dst", call.op.dst)
    src = Field.of(call, "src").as_bytes()
    place, count, size, slot = _placer(pieces, 0), pieces.number, pieces.size, pieces.slot
    src_word, length = src.word, src.size

    @traced
    def stage(record: Lanes, address: Lanes) -> None:
        lanes.store(address, src.values(record))

    @traced
    def stage_codes(record: Lanes, address: Lanes, doubts: Lanes) -> None:
        own = src.codes(record).view(np.uint8)
        lanes.store(address, lanes.larger(own, worst(lanes.load(doubts, np.uint8, count), length)))

    def run(core: Core) -> None:
        file, dst = file_of(core), transfers.pointer_at(core, 0)
        data, offsets = address_of(file.staging.data), address_of(file.staging.offsets)
        (low, high), base = place(core), transfers.in_ub(core, dst.start >> 3)
        if core.known_count:
            transfers.forget_from(core, dst.start >> 3)
        if low >= high:
            return
        transfers.reach(core, transfers.held_to_base(core, dst), low, high, True)
        stage(address_of(core.operands), data)
        for piece in range(count):
            offset = peek(offsets + 4 * piece, np.int32)
            if offset != _OFF:
                move_bytes(base + offset, data + piece * slot, size)
        if file.checker or file.nan_search:
            staged = address_of(file.staging.codes), address_of(file.staging.doubts)
            stage_codes(address_of(core.operands), *staged)
            _follow_scatter(core, dst.start >> 3, core.operands[src_word], count, size, slot)

    return Step(run, work)


@cold
def _follow_scatter(core: Core, base: int, src: int, count: int, size: int, slot: int) -> None:
    """Adjacent pieces count as one."""
    staging, piece = file_of(core).staging, 0
    offsets, data = address_of(staging.offsets), address_of(staging.data)
    while piece < count:
        first, offset = piece, peek(offsets + 4 * piece, np.int32)
        piece += 1
        if offset == _OFF:
            continue
        while size == slot and piece < count:
            if peek(offsets + 4 * piece, np.int32) != offset + (piece - first) * size:
                break
            piece += 1
        start, length = base + offset, (piece - first) * size
        transfers.follow_staged(core, start, length, first * slot, src, Register.at(src).after)
        for byte in range(0 if core.dry else length):
            own = peek(data + first * slot + byte, np.uint8)
            if own != peek(transfers.in_ub(core, start + byte), np.uint8):
                core.report(STORED_TWICE, start + byte)
                break


def _by_index(call: Call, register: str, pointer: str) -> Pieces:
    own, index = Field.of(call, register), Field.of(call, "index")
    size, index_size = getattr(call.op, pointer).dtype.sizeof(), index.dtype.sizeof()
    slot = 8 if size == 8 else max(size, index_size)
    fits = own.dtype.sizeof() in (size, slot) and own.size // slot <= index.lane_count
    if index.dtype.is_float or index_size == 1 or index_size < size // 2 or not fits:
        what = f"{register} as {own.dtype}, {pointer} as {getattr(call.op, pointer).dtype}"
        raise not_on_chip(call, f"run {call.name} with {what} and index as {index.dtype}")
    count = own.size // slot
    return Pieces(count, size, slot, index, None, Field.of(call, "mask"), size, count)


@form_class
class Gather:
    dst: VectorRegister
    src: Operand
    index: VectorRegister
    mask: MaskRegister


@form_class
class Scatter:
    dst: Operand
    src: VectorRegister
    index: VectorRegister
    mask: MaskRegister


@form_class
class LoadBlocks:
    dst: VectorRegister
    src: Operand
    block_stride: int
    mask: MaskRegister


@form_class
class StoreBlocks:
    dst: Operand
    src: VectorRegister
    block_stride: int
    mask: MaskRegister


def _single(call: Call, name: str) -> Field:
    register = Field.of(call, name)
    if register.pair:
        raise not_on_chip(call, f"run {call.name} by blocks on a pair of registers")
    return register


def _decode_blocks(call: Call) -> Step:
    lane_count, mask = _single(call, "dst").lane_count, Field.of(call, "mask")
    index = stride = None
    if isinstance(call.op, Gather):
        index = Field.of(call, "index")
        if index.dtype.bits != 32 or index.dtype.is_float:
            raise not_on_chip(call, f"run {call.name} with index as {index.dtype}; it takes uint32")
    else:
        stride = Field.of(call, "block_stride")
    pieces = Pieces(_BLOCKS, BLOCK, BLOCK, index, stride, mask, 1, lane_count)
    return _gather_step(call, pieces, _SLOW_LOAD)


def _decode_store_blocks(call: Call) -> Step:
    count = _single(call, "src").lane_count
    stride, mask = Field.of(call, "block_stride"), Field.of(call, "mask")
    pieces = Pieces(count, WIDTH // count, WIDTH // count, None, stride, mask, 1, count)
    return _scatter_step(call, pieces, _SLOW_STORE)


gather_from = register_instruction(
    "gather_from",
    "Gather",
    "Load the elements of src that index names; a byte is widened with zeros",
    Gather,
    decode=lambda call: _gather_step(call, _by_index(call, "dst", "src"), _SLOW_LOAD),
)
gather_blocks = register_instruction(
    "gather_blocks",
    "GatherB",
    "Load the 8 blocks of src at the byte offsets in index",
    Gather,
    decode=_decode_blocks,
)
scatter = register_instruction(
    "scatter",
    "Scatter",
    "Store to the elements of dst that index names; of bytes, only the even ones",
    Scatter,
    decode=lambda call: _scatter_step(call, _by_index(call, "src", "dst"), _SLOW_STORE),
)
load_blocks = register_instruction(
    "load_blocks",
    "LoadAlign",
    "Load 8 blocks, `block_stride` blocks apart; one with no element enabled becomes 0",
    LoadBlocks,
    decode=_decode_blocks,
)
store_blocks = register_instruction(
    "store_blocks",
    "StoreAlign",
    "Store the enabled elements in 8 blocks, `block_stride` blocks apart",
    StoreBlocks,
    decode=_decode_store_blocks,
)

BASE_MISALIGNED = Check(
    FaultKind.MISALIGNED,
    "the base is byte {a} of UB, and the vendor asks for a multiple of 32 B",
    "align the base, and add the rest to the indices",
    severity=Severity.WARNING,
)
INDEX_MISALIGNED = Check(FaultKind.MISALIGNED, "an index is not a multiple of {a} B")
STORED_TWICE = Check(
    FaultKind.OPERAND_OVERLAP,
    "two lanes store different values to byte {a} of UB, and the chip may keep either",
    "make the indices unique, or mask off all but one",
    severity=Severity.WARNING,
)
