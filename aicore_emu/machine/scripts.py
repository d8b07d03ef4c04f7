"""A leader writes down what it issues, and a twin is held to that. See `machine.twins`.

Both functions take the place of `issue`. A script is a row of lines: each is a `Line`, then the
words of the operands, then those of the result.
"""

import ctypes
from typing import Annotated

import numpy as np

from aicore_emu.jit.byte_buffer import ByteBuffer
from aicore_emu.jit.primitives import Halt, call_native, cold, move_bytes, peek
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.jit.words import WORD
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.issue import look_up
from aicore_emu.machine.record_shape import BUFFER, NO_WORD, START, STOP, RecordShape
from aicore_emu.machine.state import MAX_TENSORS, Core
from aicore_emu.machine.variants import Decoded

MOST_BYTES = 16 << 20


@struct
class Line(Struct):
    form: int
    key: int
    site: int
    shape: int
    """The address of its `RecordShape`."""
    low: int
    high: int
    alignment: int
    """The bytes of GM that a copy touches, and what their address must be a multiple of, or 0."""


_LINE_SIZE = ctypes.sizeof(Line)


@struct
class Script(Struct):
    issue: int
    lines: ByteBuffer
    abandoned: bool
    nested: bool
    """Whether the leader is inside a library call, whose own instructions get no lines."""
    work: int
    """Of the instructions that a twin leaves out."""
    pinned: int
    """A bit for each tensor that a twin must use at the very same addresses."""

    # The present twin.
    position: int
    measured: int
    """A bit for each tensor whose distance is known."""
    distances: Annotated[list[int], MAX_TENSORS]
    """In bytes, from the leader's addresses to the twin's."""


def lead(core: Core) -> None:
    script = Script.at(core.script)
    if script.abandoned:
        call_native(script.issue, core)
        return
    shape = Decoded.at(look_up(core)).shape
    if script.nested:
        script.abandoned |= shape.stateless  # whose result may be this core's own
        call_native(script.issue, core)
        _pin_all(script, core)
        return
    size = WORD * shape.operand_words
    line = Line.at(script.lines.append(_LINE_SIZE + size + WORD * shape.result_words))
    line.form, line.key, line.site, line.shape = core.form, core.key, core.site, address_of(shape)
    operands = address_of(line) + _LINE_SIZE
    move_bytes(operands, address_of(core.operands), size)
    work, gm_bytes, script.nested = core.work, core.gm_bytes, True
    call_native(script.issue, core)
    script.nested = False
    script.abandoned |= core.when_stalled != 0 or script.lines.size > MOST_BYTES
    # A plan may admit an access by itself, and then nothing says which tensor to pin.
    script.abandoned |= core.gm_bytes != gm_bytes and not core.access_count
    if script.abandoned or shape.stateless:
        return
    move_bytes(operands + size, core.result_address, WORD * shape.result_words)
    script.work += core.work - work
    if shape.gm_operand == NO_WORD:
        _pin_all(script, core)
    else:
        _note_copy(script, line, core, shape.gm_operand)


def _pin_all(script: Script, core: Core) -> None:
    for index in range(core.access_count):
        access = core.accesses[index]
        if access.memory == Memory.GM:
            script.pinned |= 1 << access.buffer


@cold
def _note_copy(script: Script, line: Line, core: Core, operand: int) -> None:
    line.alignment = 0
    for index in range(core.access_count):
        access = core.accesses[index]
        if access.memory == Memory.GM:
            # Arguments that share memory have become one tensor, so their distances would be tied.
            script.abandoned |= access.buffer != core.operands[operand + BUFFER]
            if core.buffers[access.buffer].host:  # whose data may steer the kernel
                script.pinned |= 1 << access.buffer
            low, high = access.address, access.address + access.extent
            line.low = min(line.low, low) if line.alignment else low
            line.high = max(line.high, high) if line.alignment else high
            line.alignment = max(line.alignment, access.alignment)


def follow(core: Core) -> None:
    """Stops the core at its first difference from the leader, and when it asks for the host."""
    script = Script.at(core.script)
    if core.request or script.position == script.lines.size:
        raise Halt
    line = Line.at(script.lines.address + script.position)
    if (line.form != core.form) | (line.key != core.key) | (line.site != core.site):
        raise Halt
    shape, operands = RecordShape.at(line.shape), address_of(line) + _LINE_SIZE
    script.position += _LINE_SIZE + WORD * (shape.operand_words + shape.result_words)
    if shape.stateless:
        call_native(script.issue, core)
        return
    if shape.gm_operand != NO_WORD:
        _move_to_leader(script, line, core, shape.gm_operand)
    unlike = 0
    for index in range(shape.operand_words):
        unlike |= core.operands[index] ^ peek(operands + WORD * index, np.int64)
    if unlike:
        raise Halt
    for index in range(shape.result_words):
        core.result[index] = peek(operands + WORD * (shape.operand_words + index), np.int64)


@cold
def _move_to_leader(script: Script, line: Line, core: Core, operand: int) -> None:
    """Do what `admit` would for a GM operand, and then give it the leader's ends."""
    theirs = address_of(line) + _LINE_SIZE + WORD * operand
    tensor, start = peek(theirs + WORD * BUFFER, np.int64), peek(theirs + WORD * START, np.int64)
    if line.alignment:
        bits, buffer = core.operands[operand + START] - start, core.buffers[tensor]
        distance, end = bits >> 3, min(core.operands[operand + STOP] >> 3, buffer.stop)
        if not script.measured >> tensor & 1:
            script.measured |= 1 << tensor
            script.distances[tensor] = 0 if script.pinned >> tensor & 1 else distance
        if (
            (distance != script.distances[tensor])
            | (bits & (8 * line.alignment - 1) != 0)
            | (line.low + distance < buffer.start)
            | (line.high + distance > end)
        ):
            raise Halt
    core.operands[operand + START] = start
    core.operands[operand + STOP] = peek(theirs + WORD * STOP, np.int64)
