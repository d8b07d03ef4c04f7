"""SetL2CacheHint, which changes the time of a kernel and never its results."""

from aicore_emu.dtypes import Named
from aicore_emu.errors import FaultKind
from aicore_emu.machine.forms import Call, Cost, Refusal, Variant, form_class
from aicore_emu.machine.hardware import Memory, Operand
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core


class CacheMode(Named):
    CACHE_MODE_DISABLE = 0
    CACHE_MODE_NORMAL = 1


@form_class
class SetHint:
    tensor: Operand
    mode: CacheMode = CacheMode.CACHE_MODE_NORMAL

    def plan(self, core: Core) -> None:
        core.figures.l2_hint.tensor = self.tensor.buffer
        core.figures.l2_hint.bypasses = self.mode == CacheMode.CACHE_MODE_DISABLE


def _decode(call: Call) -> Variant:
    if call.op.tensor.memory != Memory.GM:
        message = f"only GM lies behind L2, and this tensor is in {call.op.tensor.memory}"
        raise Refusal(FaultKind.KERNEL_ERROR, message)
    return Variant(cost=Cost.L2_HINT)


set_l2_cache_hint: Instruction[None] = Instruction(
    "set_l2_cache_hint",
    "GlobalTensor::SetL2CacheHint",
    "Whether this core's later copies of a GM tensor, through any view of it, pass L2 by",
    SetHint,
    decode=_decode,
)
