"""Unit flags, by which Mmad and Fixpipe pass fractals of L0C to each other with no event.

An Mmad waits until the flags of its fractals are down, and a Fixpipe until they are up. With a
`unit_flag` of 3 each then turns them over, and with 2 it leaves them. The wait is taken to be for
all that the other pipe has been given so far.
"""

from aicore_emu.errors import FaultKind
from aicore_emu.isa.cube.fractals import L0C_FRACTAL, L0C_ROW, SIDE
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import form_class
from aicore_emu.machine.hardware import HardEvent, Operand
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import MAX_L0C_FRACTALS, Core, SyncKind

_TURNS_OVER = 3


def _has(words: list[int], fractal: int) -> bool:
    return words[fractal >> 5] >> (fractal & 31) & 1 == 1


def _put(words: list[int], fractal: int, value: bool) -> None:
    bit = 1 << (fractal & 31)
    words[fractal >> 5] = words[fractal >> 5] | bit if value else words[fractal >> 5] & ~bit


def _fractals(start: int, length: int) -> range:
    """Those inside L0C; an overrun is reported with the access."""
    stop = (start + length + L0C_FRACTAL - 1) // L0C_FRACTAL
    return range(max(start // L0C_FRACTAL, 0), min(stop, MAX_L0C_FRACTALS))


def before_write(core: Core, dst: Operand, length: int, unit_flag: int) -> None:
    if unit_flag == 1:
        core.fail(RESERVED)
    flags, waits = core.unit_flags, False
    for fractal in _fractals(dst.start >> 3, length):
        if _has(flags.up, fractal):
            core.fail(NEVER_LOWERED, buffer=dst.buffer)
        waits |= _has(flags.lowered, fractal)
        _put(flags.lowered, fractal, False)
        _put(flags.up, fractal, unit_flag == _TURNS_OVER)
    if waits:
        core.sync(SyncKind.ORDER, HardEvent.FIX_M)


def before_read(
    core: Core, src: Operand, m: int, n: int, pitch: int, count: int, stride: int, unit_flag: int
) -> None:
    """The matrices are described as for `read_l0c`."""
    if unit_flag == 1:
        core.fail(RESERVED)
    flags = core.unit_flags
    for matrix in range(count):
        for strip in range((n + SIDE - 1) // SIDE):
            start = (src.start >> 3) + matrix * stride + strip * pitch * L0C_ROW
            for fractal in _fractals(start, m * L0C_ROW):
                # The chip has a flag for each half of a fractal, so two calls may share one.
                shared = _has(flags.lowered, fractal) and fractal * L0C_FRACTAL < start
                if not (_has(flags.up, fractal) or shared):
                    core.fail(NEVER_RAISED, buffer=src.buffer)
                if unit_flag == _TURNS_OVER:
                    _put(flags.up, fractal, False)
                    _put(flags.lowered, fractal, True)
    core.sync(SyncKind.ORDER, HardEvent.M_FIX)


RESERVED = Check(FaultKind.FIELD_RANGE, "unit_flag is 1, and it must be 0, 2 or 3")
NEVER_LOWERED = Check(
    FaultKind.DEADLOCK,
    "the product waits for unit flags of {buffer} that no earlier Fixpipe has lowered",
    "give unit_flag 3 only to the last Mmad of a sum, and read all of it with unit_flag 3",
)
NEVER_RAISED = Check(
    FaultKind.DEADLOCK,
    "the Fixpipe waits for unit flags of {buffer} that no earlier Mmad has raised",
    "give unit_flag 3 to the last Mmad of the sum",
)


@form_class
class LowerAll:
    def plan(self, core: Core) -> None:
        flags = core.unit_flags
        for word in range(MAX_L0C_FRACTALS // 32):
            flags.lowered[word] |= flags.up[word]
            flags.up[word] = 0


reset_unit_flags: Instruction[None] = Instruction(
    "reset_unit_flags", "SetFixPipeConfig", "Lower every unit flag of L0C", LowerAll
)
