"""The waits that Matmul's own instructions need. None takes a flag from the kernel."""

from collections.abc import Callable
from typing import Any

from aicore_emu.isa.sync.cross_core import await_flag
from aicore_emu.machine.forms import Call, Variant, When, form_class
from aicore_emu.machine.hardware import HardEvent, PipeID, flag_of
from aicore_emu.machine.instruction import Instruction, routine
from aicore_emu.machine.state import CROSS_IDS, KERNEL_IDS, Core, SyncKind

_BETWEEN_KINDS = 2
"""The cross-core mode."""


@form_class
class TakeTurn:
    event: HardEvent
    event_id: int
    waits_for_all: int

    def plan(self, core: Core) -> None:
        """Only the observers see the flag. If the kernel uses it too, both just wait longer."""
        flag = flag_of(self.event, self.event_id)
        if core.when_stalled:
            core.sync(SyncKind.ORDER, self.event)
            return
        if self.waits_for_all:
            core.sync(SyncKind.SET, flag)
        core.sync(SyncKind.WAIT, flag)
        core.sync(SyncKind.SET, flag)


take_turn: Instruction[None] = Instruction(
    "take_turn",
    "",
    "Wait for what the other pipe was given before the last turn, or for all that it was given",
    TakeTurn,
)


@form_class
class Ring:
    pipe: PipeID
    sub_block: int

    def plan(self, core: Core) -> None:
        subject = _BETWEEN_KINDS * CROSS_IDS + KERNEL_IDS + self.sub_block
        core.cross.used = True
        core.cross.sets[subject] += 1
        core.sync(SyncKind.CROSS_SET, subject)


def _on_its_pipe(call: Call) -> Variant:
    return Variant(call.op.pipe)


ring: Instruction[None] = Instruction(
    "ring", "", "Set the flag between a vector core and its cube core", Ring, decode=_on_its_pipe
)


@form_class
class Listen:
    sub_block: int

    def plan(self, core: Core) -> None:
        core.cross.used = True
        core.cross.waits[KERNEL_IDS + self.sub_block] += 1
        core.sync(SyncKind.CROSS_WAIT, KERNEL_IDS + self.sub_block)


def always(loop: Callable[[Core], Any]) -> Callable[[Call], Variant]:
    return lambda _: Variant(loop=loop, when=When.ALWAYS)


listen: Instruction[None] = Instruction(
    "listen", "", "Hold the core until that flag is set", Listen, decode=always(await_flag)
)


@routine
def await_answer(core: Core, number: int) -> None:
    """On a vector core. The cube core answers in order, and the first answer has number 1."""
    while core.cross.waits[KERNEL_IDS + core.sub_block] < number:
        listen(core.sub_block)
