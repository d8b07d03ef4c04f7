"""The scratch of a library call: its `shared_tmp_buffer`, or else the spare UB."""

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.library.operands import overlap
from aicore_emu.isa.memory import buffers
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.jit.primitives import fill_bytes
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Cost, Variant, form_class
from aicore_emu.machine.hardware import Count, Memory, Operand, PipeID
from aicore_emu.machine.instruction import Instruction, routine
from aicore_emu.machine.state import ABSENT, NOWHERE, POISON, Core, SyncKind

SPARE_UB = Tensor(NOWHERE, ABSENT, 0, -1, DType.uint8, Memory.UB)
"""The default of a `shared_tmp_buffer`."""
NOT_GIVEN = SPARE_UB
"""The default of any other optional tensor."""


def is_spare(shared_tmp_buffer: Tensor) -> bool:
    return shared_tmp_buffer.buffer == NOWHERE and shared_tmp_buffer.stop == -1


def is_given(tensor: Tensor) -> bool:
    return not is_spare(tensor)


@routine
def given_or_spare(shared_tmp_buffer: Tensor) -> Tensor:
    return spare_ub() if is_spare(shared_tmp_buffer) else shared_tmp_buffer


def require(core: Core, scratch: Tensor, needed: int) -> int:
    """The bytes that the scratch holds. Fewer than `needed` is a fault."""
    held = scratch.reinterpret_cast(DType.uint8).get_size()
    if held < needed:
        core.fail(TOO_SMALL, needed, held, buffer=scratch.buffer)
    return held


@routine
def take(core: Core, shared_tmp_buffer: Tensor, least: int, most: int) -> Tensor:
    """From `least` to `most` bytes. What lies past the vendor's most stays the caller's."""
    space = given_or_spare(shared_tmp_buffer).reinterpret_cast(DType.uint8)
    return space[: min(require(core, space, least), max(least, most))]


@routine
def make_do(core: Core, shared_tmp_buffer: Tensor, least: int, bare: int) -> int:
    """The bytes to insist on. From `bare` on, a scratch below `least` draws only a warning."""
    space = given_or_spare(shared_tmp_buffer).reinterpret_cast(DType.uint8)
    if not bare <= space.get_size() < least:
        return least
    core.report(TIGHT, least, space.get_size(), buffer=space.buffer)
    return bare


@routine
def borrow(core: Core, least: int, most: int) -> Tensor:
    """Spare UB, where the vendor's call does with less scratch than ours, as in registers."""
    space = spare_ub()
    if space.get_size() < least:
        core.fail(NOTHING_TO_BORROW, least, space.get_size())
    return space[: min(space.get_size(), max(least, most))]


@routine
def take_floats(core: Core, tmp: Tensor, least: int, needed: int, wanted: int) -> Tensor:
    """`least` is the vendor's figure in bytes; the body works in `needed` to `wanted` floats."""
    space = take(core, tmp, least, 4 * wanted)
    if space.get_size() < 4 * needed:
        space = borrow(core, 4 * needed, 4 * wanted)
    return space.reinterpret_cast(DType.float32)


def require_outside(core: Core, space: Tensor, operand: Tensor) -> None:
    if overlap(space, operand):
        core.fail(IN_THE_SCRATCH, buffer=space.buffer)


def require_both_outside(core: Core, space: Tensor, dst: Tensor, src: Tensor, count: int) -> None:
    """`count` is the elements of each operand."""
    require_outside(core, space, dst[:count])
    require_outside(core, space, src[:count])


@routine
def give_up(space: Tensor) -> None:
    size = space.reinterpret_cast(DType.uint8).get_size()
    if size:
        discard(space, size)


@routine
def give_up_used(shared_tmp_buffer: Tensor, space: Tensor, used: int) -> None:
    """All of a scratch that was given. Of the spare UB, only the bytes that were `used`."""
    give_up(space if is_given(shared_tmp_buffer) else space[:used])


@routine
def give_up_source(src: Tensor, dst: Tensor) -> None:
    """Unless the result lies in it."""
    if not overlap(src, dst):
        give_up(src)


@form_class
class TakeSpare:
    def plan(self, core: Core) -> None:
        index, start = buffers.spare(core, Memory.UB), buffers.first_spare_byte(core, Memory.UB)
        buffers.give_tensor(core, index, DType.uint8, start, core.capacity[Memory.UB])


spare_ub: Instruction[Tensor] = Instruction(
    "spare_ub",
    "",
    "The UB after the kernel's last buffer",
    TakeSpare,
    decode=lambda _: Variant(cost=Cost.NONE),
    returns=Tensor,
)


@form_class
class Discard:
    scratch: Operand
    size: Count

    def plan(self, core: Core) -> None:
        core.sync(SyncKind.BARRIER, PipeID.PIPE_V)
        core.touch(self.scratch, True, self.size).with_undefined_ends(self.size, 0)
        core.sync(SyncKind.BARRIER, PipeID.PIPE_V)


def _poison(core: Core) -> None:
    fill_bytes(core.accesses[0].host, POISON, core.accesses[0].length)


discard: Instruction[None] = Instruction(
    "discard",
    "",
    "Leave the first `size` bytes of the scratch undefined, and ready for the next call",
    Discard,
    decode=lambda _: Variant(PipeID.PIPE_V, _poison, Cost.NONE),
)

TOO_SMALL = Check(
    FaultKind.LOCAL_OVERRUN,
    "the call needs {a} B of scratch, and has {b} B in {buffer}",
    "pass a larger shared_tmp_buffer, or without one leave that much of UB unallocated",
)
TIGHT = Check(
    FaultKind.LOCAL_OVERRUN,
    "the call asks for {a} B of scratch, and has {b} B in {buffer}; a chip probably does with that",
    TOO_SMALL.repair,
    severity=Severity.WARNING,
)
NOTHING_TO_BORROW = Check(
    FaultKind.NOT_EMULATED,
    "the emulator's version of this call needs {a} B of unallocated UB, and {b} B are left; "
    "a chip needs none",
    "leave that much of UB unallocated, or emulate a chip with a larger UB",
)
IN_THE_SCRATCH = Check(
    FaultKind.OPERAND_OVERLAP,
    "the scratch and an operand share bytes of {buffer}",
    "give shared_tmp_buffer a place of its own",
)
