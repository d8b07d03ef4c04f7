"""What every load and store shares: finding its buffer, holding it to bounds, following codes.

A C++ pointer is only an address, and belongs to the buffer that it lies in, unless its line has
stepped there evenly from the buffer before. A load is a fault only outside UB: kernels load whole
registers past the ends of buffers, and mask those lanes off later.
"""

import numpy as np
from llvmlite import ir

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import ub_scratch
from aicore_emu.isa.memory import pointers
from aicore_emu.isa.registers.operands import code_of, codes_at
from aicore_emu.jit import lanes, words
from aicore_emu.jit.lanes import Lanes, traced, where
from aicore_emu.jit.primitives import call_native, cold, fill_bytes, inlined, move_bytes
from aicore_emu.jit.structs import address_of
from aicore_emu.machine import dry_run
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import KEY_FACTOR
from aicore_emu.machine.hardware import Memory, Operand, PipeID
from aicore_emu.machine.issue import admit
from aicore_emu.machine.registers import (
    MIXED,
    STREAM_BITS,
    UNKNOWN,
    WIDTH,
    Register,
    RegisterFile,
    Stream,
    Transfer,
    file_of,
)
from aicore_emu.machine.state import MAX_ACCESSES, NOWHERE, BufferState, Core, holds_data

_UB = int(Memory.UB)


@inlined
def pointer_at(core: Core, word: int) -> Operand:
    """The operand that starts at a word of the record."""
    pointer: Operand = words.read(Operand, address_of(core.operands) + words.WORD * word)
    return pointer


@inlined
def in_ub(core: Core, address: int) -> int:
    """The host address."""
    return core.memories[_UB] + address


@inlined
def require_aligned(core: Core, pointer: Operand, alignment: int) -> None:
    if pointer.start & 8 * alignment - 1:
        core.fail(MISALIGNED, pointer.start >> 3, alignment, buffer=_named(core, pointer))


@inlined
def require_in_ub(core: Core, pointer: Operand, address: int) -> None:
    """The host's copy of UB has room for two registers more."""
    if address < 0 or address >= core.capacity[_UB]:
        core.fail(OUTSIDE_UB, address, core.capacity[_UB], buffer=_named(core, pointer))


@inlined
def _named(core: Core, pointer: Operand) -> int:
    return pointer.buffer if 0 <= pointer.buffer < core.buffer_count else -1


@inlined
def reach(core: Core, pointer: Operand, start: int, stop: int, write: bool) -> Transfer:
    """Declare that the step reads or writes these addresses of UB, through that operand."""
    file = file_of(core)
    transfer, stream = file.transfer, _stream_of(core, pointer.buffer)
    transfer.start, transfer.stop, transfer.write = start, stop, write
    transfer.dtype, transfer.probing = pointer.dtype, False
    own = (stream.buffer == pointer.buffer) & (stream.generation == pointer.generation)
    inside = (stream.low <= start) & (stop <= min(stream.high, pointer.stop >> 3))
    if _is_current(core, stream) & inside & (own | (pointer.buffer == NOWHERE)):
        stream.start, stream.stride = start, start - stream.start
        transfer.low, transfer.high = start, stop
        transfer.buffer, transfer.generation = stream.buffer, stream.generation
    else:
        transfer.buffer, transfer.generation = pointer.buffer, pointer.generation
        transfer.high = pointer.stop >> 3
        call_native(file.find_buffer, core)
    return transfer


@inlined
def held_to_base(core: Core, pointer: Operand) -> Operand:
    """For an access by offsets: a C++ pointer belongs to the buffer that its base lies in."""
    if pointer.buffer != NOWHERE:
        return pointer
    base = reach(core, pointer, pointer.start >> 3, (pointer.start >> 3) + 1, False)
    return Operand(
        base.buffer, base.generation, pointer.start, pointer.stop, pointer.dtype, pointer.memory
    )


@inlined
def _stream_of(core: Core, buffer: int) -> Stream:
    slot = (core.site + buffer) * KEY_FACTOR >> 64 - STREAM_BITS & (1 << STREAM_BITS) - 1
    if file_of(core).streams[slot].site != core.site:
        slot = _slot_from(core, slot)
    return file_of(core).streams[slot]


@cold
def _slot_from(core: Core, first: int) -> int:
    """The next that no other line of this function holds. A C++ line is a host address, so which
    lines meet in a slot changes from run to run, and must not change a verdict."""
    file = file_of(core)
    for step in range(1 << STREAM_BITS):
        slot = first + step & (1 << STREAM_BITS) - 1
        if file.streams[slot].site == core.site or file.streams[slot].begun != file.begun:
            return slot
    return first


@inlined
def _is_current(core: Core, stream: Stream) -> bool:
    return (stream.site == core.site) & (stream.begun == file_of(core).begun)


def find_buffer(core: Core) -> None:
    """The rest of `reach`, which leaves the operand's buffer and end in the transfer."""
    file = file_of(core)
    transfer, stream = file.transfer, _stream_of(core, file.transfer.buffer)
    start, stop, end = transfer.start, transfer.stop, transfer.high
    core.access_count = core.sync_count = 0
    core.pipe = PipeID.PIPE_V
    if transfer.buffer == NOWHERE:
        index = _buffer_of_pointer(core, stream)
        if index < 0:
            transfer.low = transfer.high = start
            return
        transfer.buffer, transfer.generation = index, core.buffers[index].generation
    known = 0 <= transfer.buffer < core.buffer_count
    buffer = core.buffers[transfer.buffer if known else 0]
    if transfer.write or not known or buffer.generation != transfer.generation:
        operand = Operand(
            transfer.buffer, transfer.generation, 8 * start, 8 * end, DType.uint8, Memory.UB
        )
        admit(core, core.touch(operand, transfer.write, stop - start, 1))
    transfer.low = min(max(start, buffer.start), stop)
    transfer.high = max(min(stop, end, buffer.stop), transfer.low)
    stream.stride = start - stream.start if _is_current(core, stream) else 0
    stream.site, stream.begun, stream.start = core.site, file.begun, start
    stream.buffer, stream.generation = transfer.buffer, transfer.generation
    stream.low, stream.high = buffer.start, buffer.stop
    _note_use(file)


def _buffer_of_pointer(core: Core, stream: Stream) -> int:
    """Or -1, for a load from where no buffer is."""
    transfer = file_of(core).transfer
    start, index = transfer.start, _holder(core, transfer.start)
    if _is_current(core, stream) and (index < 0 or core.buffers[index].start >= stream.high):
        stride = start - stream.start
        if stride == stream.stride or (not stream.stride and 0 < stride <= WIDTH):
            return stream.buffer  # the line has stepped past the end of its buffer
    if index < 0 and not transfer.write:
        index = _holder(core, transfer.stop - 1)
    if index < 0 and (transfer.write or ub_scratch.holds(core, start)):
        index = pointers.holder(core, Memory.UB, start)
    return index


def _holder(core: Core, address: int) -> int:
    """Of the live buffers that hold the address, the one that goes on furthest; or -1."""
    found = span = -1
    for index in range(core.tensor_count, core.buffer_count):
        buffer = core.buffers[index]
        if buffer.memory == Memory.UB and buffer.start <= address < buffer.stop:
            if buffer.state == BufferState.SPAN:
                span = index
            elif holds_data(buffer) and (found < 0 or buffer.stop > core.buffers[found].stop):
                found = index
    return found if found >= 0 else span


def _note_use(file: RegisterFile) -> None:
    index = 0
    while index < file.used_count and file.used[index].buffer != file.transfer.buffer:
        index += 1
    used = file.used[min(index, MAX_ACCESSES - 1)]
    if index == file.used_count:
        file.used_count, used.written = min(index + 1, MAX_ACCESSES), False
    used.buffer = file.transfer.buffer
    used.written |= file.transfer.write


@inlined
def follow(core: Core, register: int, after: int) -> None:
    """After `reach`, where registers have codes. A load gets the transfer's codes from this, and a
    store has set them, and `Transfer.enabled`."""
    file = file_of(core)
    file.transfer.register, file.transfer.after = register, after
    call_native(file.follow_transfer, core)


def follow_transfer(core: Core) -> None:
    file = file_of(core)
    transfer = file.transfer
    file.transfers += 1
    if not transfer.write:
        transfer.code = UNKNOWN if core.dry else 0
        if file.checker:
            call_native(file.check_transfer, core)
        return
    if core.known_count:
        dry_run.forget(core, transfer.start, transfer.stop)
    if file.checker:
        call_native(file.check_transfer, core)
    if file.nan_search:
        _show_store(
            core, file, max(transfer.start, transfer.low), min(transfer.stop, transfer.high)
        )


@cold
def _show_store(core: Core, file: RegisterFile, start: int, stop: int) -> None:
    stored = Operand(file.transfer.buffer, 0, 8 * start, 8 * stop, DType.uint8, Memory.UB)
    core.access_count = 0
    access = core.touch(stored, True, stop - start)
    access.dtype, access.host = file.transfer.dtype, in_ub(core, start)
    core.observing = file.nan_search
    call_native(file.search_for_nan, core)


def store_staged(core: Core, dst: Operand, start: int, length: int, offset: int, src: int) -> None:
    """Store the bytes from that offset of the staging area, which came from the register src."""
    reach(core, dst, start, start + length, True)
    write_staged(core, start, length, offset, src, Register.at(src).after)


def write_staged(core: Core, start: int, length: int, offset: int, src: int, after: int) -> None:
    move_bytes(in_ub(core, start), address_of(file_of(core).staging.data) + offset, length)
    if file_of(core).follows:
        follow_staged(core, start, length, offset, src, after)


def follow_staged(core: Core, start: int, length: int, offset: int, src: int, after: int) -> None:
    file = file_of(core)
    transfer = file.transfer
    transfer.start, transfer.stop, transfer.code = start, start + length, MIXED
    move_bytes(address_of(transfer.codes), address_of(file.staging.codes) + offset, length)
    fill_bytes(address_of(transfer.enabled), 1, length)
    follow(core, src, after)


def forget_from(core: Core, start: int) -> None:
    """In a dry run, for a store whose addresses hang on data."""
    for index in range(core.tensor_count, core.buffer_count):
        buffer = core.buffers[index]
        if buffer.memory == Memory.UB and buffer.start <= start < buffer.stop:
            dry_run.forget(core, start, buffer.stop)


@traced
def _span(on: Lanes) -> tuple[Lanes, Lanes]:
    """The first lane that is on, and the one after the last. With none, the first is the larger."""
    builder, word = lanes.builder(), ir.IntType(64)
    bits = builder.bitcast(on.value, ir.IntType(on.count))
    resize = builder.trunc if on.count > 64 else builder.zext
    low, high = (
        Lanes(resize(count(bits, ir.IntType(1)(0)), word), np.int64)
        for count in (builder.cttz, builder.ctlz)
    )
    return low, on.count - high


def span_of(on: Lanes, size: int) -> tuple[Lanes, Lanes]:
    """The bytes from the first to the last enabled element, each of `size` bytes."""
    low, high = _span(on)
    return low * size, high * size


def store_where(address: Lanes, on: Lanes, values: Lanes) -> None:
    lanes.store(address, where(on, values, lanes.load(address, values.dtype, values.count)))


def loaded_codes(transfer: Lanes, count: int) -> Lanes:
    """Traced. `transfer` is its address."""
    code = lanes.load(transfer + Transfer.code.offset, np.int64)  # type: ignore[attr-defined]
    return codes_at(code, transfer + Transfer.codes.offset, count)  # type: ignore[attr-defined]


def note_stored(transfer: Lanes, on: Lanes, codes: Lanes) -> None:
    """Traced. Sets what `follow` needs of a store, from a bool and a code for each byte."""
    codes = where(on, codes, 0)
    lanes.store(transfer + Transfer.enabled.offset, on.astype(np.uint8))  # type: ignore[attr-defined]
    lanes.store(transfer + Transfer.codes.offset, codes)  # type: ignore[attr-defined]
    lanes.store(transfer + Transfer.code.offset, code_of(codes))  # type: ignore[attr-defined]


MISALIGNED = Check(
    FaultKind.MISALIGNED,
    "the operand starts at byte {a} of UB, and its address must be a multiple of {b} B",
    "pad rows and offsets to that multiple, or use an unaligned load or store",
)
OUTSIDE_UB = Check(
    FaultKind.LOCAL_OVERRUN,
    "the access reaches byte {a}, outside the {b} B of UB",
    "check the offset or the index",
)
