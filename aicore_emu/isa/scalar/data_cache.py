"""The scalar unit's cache of GM. Values never wait in it; the full checks find where they would."""

from aicore_emu.dtypes import Named
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_emulated
from aicore_emu.machine.hardware import (
    Memory,
    Operand,
    Template,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import MAX_TENSORS, Core, SyncKind


class CacheLine(Named):
    SINGLE_CACHE_LINE = 0
    ENTIRE_DATA_CACHE = 1


@form_class
class Clean:
    dst: Operand
    entire_type: Template[CacheLine] = CacheLine.SINGLE_CACHE_LINE

    def plan(self, core: Core) -> None:
        byte = self.dst.start >> 3
        if self.entire_type == CacheLine.ENTIRE_DATA_CACHE:
            core.sync(SyncKind.CLEAN, -1)
        elif 0 <= byte < 1 << 56:  # no line lies outside
            shared = core.buffers[self.dst.buffer].parent
            tensor = self.dst.buffer if shared < 0 else shared
            core.sync(SyncKind.CLEAN, byte * MAX_TENSORS + tensor)


def _decode(call: Call) -> Variant:
    if call.op.dst.memory != Memory.GM:
        raise not_emulated(f"{call.name} on {call.op.dst.memory}", "give it a tensor in GM")
    return Variant(cost=Cost.SCALAR_ACCESS)


data_cache_clean_and_invalid: Instruction[None] = Instruction(
    "data_cache_clean_and_invalid",
    "DataCacheCleanAndInvalid",
    "Write back and drop the scalar cache's 64-byte line at the start of dst, or every line",
    Clean,
    decode=_decode,
)
