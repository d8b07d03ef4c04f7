"""Reading the registers that the compiler's raw instructions take operands from. For C++ only."""

from aicore_emu.dtypes import Named
from aicore_emu.errors import FaultKind
from aicore_emu.jit import words
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, When, form_class
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core


class RegisterID(Named):
    MASK_COUNT = 0
    """The mask in counter mode, and else -1."""
    ATOMIC_DTYPE = 1
    DEQ_WORD = 2
    COMPARE_MASK = 3
    """Its first 32 bits."""


@form_class
class ReadRegister:
    which: RegisterID

    def plan(self, core: Core) -> None:
        value = core.mask_low if core.counter_mode else -1
        if self.which == RegisterID.ATOMIC_DTYPE:
            value = core.atomic_dtype
        elif self.which == RegisterID.DEQ_WORD:
            value = core.deq_word
        words.write(core.result_address, value)


def _read_compare_mask(core: Core) -> None:
    """In a loop, since the vector unit writes it."""
    if core.dry:
        core.fail(NO_ADDRESS)
    words.write(core.result_address, core.compare_mask[0] & 0xFFFFFFFF)


def _decode(call: Call) -> Variant:
    loop = _read_compare_mask if call.op.which == RegisterID.COMPARE_MASK else None
    return Variant(loop=loop, cost=Cost.NONE, when=When.ALWAYS)


read_register: Instruction[int] = Instruction(
    "read_register", "", "The value of a register", ReadRegister, decode=_decode, returns=int
)

NO_ADDRESS = Check(
    FaultKind.DATA_NEEDED,
    "the compare mask holds an address here, which a dry run does not have",
    "run with data",
)
