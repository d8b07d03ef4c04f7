"""The checks that a library call makes of where its operands lie."""

from aicore_emu.errors import FaultKind
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.machine.state import Core


def overlap(one: Tensor, other: Tensor) -> bool:
    return min(one.stop, other.stop) > max(one.start, other.start)


def require_apart(core: Core, dst: Tensor, src: Tensor) -> None:
    if overlap(dst, src):
        core.fail(OVERLAP, buffer=dst.buffer)


def require_apart_or_same(core: Core, dst: Tensor, src: Tensor) -> None:
    if overlap(dst, src) and (dst.start != src.start or dst.dtype.bits > src.dtype.bits):
        core.fail(PARTLY_OVERLAPS, buffer=dst.buffer)


def require_whole_blocks(core: Core, rows: int, row_bytes: int) -> None:
    if rows > 1 and row_bytes % BLOCK:
        core.fail(RAGGED_ROWS, row_bytes)


_MOVE_DST = "give dst a place of its own"
OVERLAP = Check(FaultKind.OPERAND_OVERLAP, "dst and src share bytes of {buffer}", _MOVE_DST)
PARTLY_OVERLAPS = Check(
    FaultKind.OPERAND_OVERLAP,
    "dst and a source share some bytes of {buffer}, but not element for element",
    _MOVE_DST,
)
RAGGED_ROWS = Check(
    FaultKind.MISALIGNED, "a row has {a} B, and must have a multiple of 32 B", "pad the rows"
)
