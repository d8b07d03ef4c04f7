"""How a C++ header refuses an overload or an option that the machine cannot carry out."""

from aicore_emu.errors import FaultKind
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Cost, Variant, form_class
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core


@form_class
class Refuse:
    what: int
    repair: int
    """Both are the addresses of texts."""

    def plan(self, core: Core) -> None:
        core.fail(NOT_EMULATED, self.what, self.repair)


refuse: Instruction[None] = Instruction(
    "a call", "", "Stop at what is not emulated", Refuse, decode=lambda _: Variant(cost=Cost.NONE)
)

NOT_EMULATED = Check(FaultKind.NOT_EMULATED, "{a:text} is not emulated", "{b:text}")
