"""The checks that a call's scratch and operands keep out of each other's way."""

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.chunks import IN_THE_SCRATCH, PARTLY_OVERLAPS
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core

ABSENT = scratch.SPARE_UB
"""An optional tensor that is left out."""


def is_given(tensor: Tensor) -> bool:
    return not scratch.is_spare(tensor)


def overlap(one: Tensor, other: Tensor) -> bool:
    return min(one.stop, other.stop) > max(one.start, other.start)


@routine
def take_scratch(core: Core, shared_tmp_buffer: Tensor, most: int, least: int) -> Tensor:
    """As bytes. What lies past the vendor's most stays the caller's."""
    space = scratch.given_or_spare(shared_tmp_buffer).reinterpret_cast(DType.uint8)
    return space[: min(scratch.require(core, space, least), max(most, least))]


@routine
def release_scratch(shared_tmp_buffer: Tensor, space: Tensor, used: int) -> None:
    if is_given(shared_tmp_buffer):
        scratch.discard(space, space.get_size())
    elif used:
        scratch.discard(space, used)


def require_outside(core: Core, space: Tensor, operand: Tensor) -> None:
    if overlap(space, operand):
        core.fail(IN_THE_SCRATCH, buffer=space.buffer)


def require_apart_or_same(core: Core, dst: Tensor, src: Tensor) -> None:
    if overlap(dst, src) and (dst.start != src.start or dst.dtype.bits > src.dtype.bits):
        core.fail(PARTLY_OVERLAPS, buffer=dst.buffer)


def require_whole_blocks(core: Core, rows: int, row_bytes: int) -> None:
    if rows > 1 and row_bytes % BLOCK:
        core.fail(RAGGED_ROWS, row_bytes)


RAGGED_ROWS = Check(
    FaultKind.MISALIGNED, "a row has {a} B, and must have a multiple of 32 B", "pad the rows"
)
