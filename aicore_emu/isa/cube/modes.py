"""The cube's modes: HF32, and the order in which it makes the fractals of C."""

from aicore_emu.chips import Family
from aicore_emu.machine.forms import Call, Variant, form_class, not_on_chip
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core


@form_class
class Hf32Mode:
    hf32_mode: bool

    def plan(self, core: Core) -> None:
        core.hf32 = self.hf32_mode


@form_class
class Hf32Rounding:
    hf32_trans_mode: bool

    def plan(self, core: Core) -> None:
        core.hf32_ties_away = self.hf32_trans_mode


@form_class
class FractalOrder:
    mm_layout_mode: bool

    def plan(self, core: Core) -> None:
        """The order changes no value."""


def _decode(call: Call) -> Variant:
    if call.family == Family.P310 and any(vars(call.op).values()):
        raise not_on_chip(call, f"turn a mode on with {call.name}")
    return Variant()


set_hf32_mode: Instruction[None] = Instruction(
    "set_hf32_mode",
    "SetHF32Mode",
    "Whether `mmad` first rounds float32 inputs to HF32",
    Hf32Mode,
    decode=_decode,
)
set_hf32_trans_mode: Instruction[None] = Instruction(
    "set_hf32_trans_mode",
    "SetHF32TransMode",
    "Whether HF32 rounds ties away from zero, and not to even",
    Hf32Rounding,
    decode=_decode,
)
set_mm_layout_transform: Instruction[None] = Instruction(
    "set_mm_layout_transform",
    "SetMMLayoutTransform",
    "Whether `mmad` works along n first, which changes no value",
    FractalOrder,
    decode=_decode,
)
