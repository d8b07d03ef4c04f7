"""`printf`, `DumpTensor` and failed assertions. Only C++ issues these, and they take no time."""

from aicore_emu.dtypes import bytes_of
from aicore_emu.machine.forms import Cost, Variant, form_class
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.issue import admit
from aicore_emu.machine.printing import Dump, Message
from aicore_emu.machine.queueing import flush
from aicore_emu.machine.state import Core, Request

_WORK = 256
"""Of a call to the host, so that an endless loop which prints is stopped as soon as any other."""
_FREE = Variant(cost=Cost.NONE)


@form_class
class Print:
    message: Message

    def plan(self, core: Core) -> None:
        core.work += _WORK
        if not core.dry:
            core.ask_host(Request.PRINT)


@form_class
class FailAssertion:
    message: Message
    condition: int
    """The address of its text."""

    def plan(self, core: Core) -> None:
        core.ask_host(Request.FAIL, self.condition)


@form_class
class DumpTensor:
    dump: Dump

    def plan(self, core: Core) -> None:
        core.work += _WORK
        host_address, tensor = 0, self.dump.tensor
        if self.dump.count > 0:
            access = core.touch(tensor, False, bytes_of(self.dump.count, tensor.dtype), 1)
            admit(core, access)
            # Kept from the checks and the clock: to look at bytes is not to use them.
            host_address, core.access_count = access.host, 0
        if not core.dry:
            flush(core)
            core.ask_host(Request.DUMP, host_address)


print_text: Instruction[None] = Instruction(
    "print_text", "printf", "Print a message", Print, decode=lambda _: _FREE
)
fail_assertion: Instruction[None] = Instruction(
    "fail_assertion", "assert", "Stop with a message", FailAssertion, decode=lambda _: _FREE
)
dump_tensor: Instruction[None] = Instruction(
    "dump_tensor", "DumpTensor", "Print a tensor", DumpTensor, decode=lambda _: _FREE
)
