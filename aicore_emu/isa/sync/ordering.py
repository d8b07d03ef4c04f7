"""One pipe waiting for another, with no flag of the kernel's."""

from aicore_emu.chips import Family
from aicore_emu.machine.forms import Call, Variant, form_class, not_on_chip
from aicore_emu.machine.hardware import HardEvent, Template
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core, SyncKind


@form_class
class OrderPipes:
    event: Template[HardEvent]

    def plan(self, core: Core) -> None:
        core.sync(SyncKind.ORDER, self.event)


order_pipes: Instruction[None] = Instruction(
    "order_pipes", "", "A flag that a library call sets and waits for", OrderPipes
)


@form_class
class FinishScalarAccesses:
    def plan(self, core: Core) -> None:
        core.sync(SyncKind.ORDER, HardEvent.S_V)
        core.sync(SyncKind.ORDER, HardEvent.S_MTE2)
        core.sync(SyncKind.ORDER, HardEvent.S_MTE3)


def _decode_barrier(call: Call) -> Variant:
    if call.family == Family.P310:
        raise not_on_chip(call, f"run {call.name}", "use a flag from PIPE_S")
    return Variant()


data_sync_barrier: Instruction[None] = Instruction(
    "data_sync_barrier",
    "DataSyncBarrier",
    "Later instructions wait for the scalar unit's reads and writes",
    FinishScalarAccesses,
    decode=_decode_barrier,
)
