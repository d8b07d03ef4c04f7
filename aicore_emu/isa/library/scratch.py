"""The scratch of a library call: its `shared_tmp_buffer`, or else the spare UB."""

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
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


def is_spare(shared_tmp_buffer: Tensor) -> bool:
    return shared_tmp_buffer.buffer == NOWHERE and shared_tmp_buffer.stop == -1


@routine
def given_or_spare(shared_tmp_buffer: Tensor) -> Tensor:
    return spare_ub() if is_spare(shared_tmp_buffer) else shared_tmp_buffer


def require(core: Core, scratch: Tensor, needed: int) -> int:
    """The bytes that the scratch holds. Fewer than `needed` is a fault."""
    held = scratch.reinterpret_cast(DType.uint8).get_size()
    if held < needed:
        core.fail(TOO_SMALL, needed, held, buffer=scratch.buffer)
    return held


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
