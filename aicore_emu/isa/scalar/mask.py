"""The vector mask, and whether it chooses lanes or counts elements."""

from aicore_emu.isa.common.addressing import Mask, set_mask
from aicore_emu.machine.forms import Variant, form_class
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant

_COUNTS = 0
"""Which constant says that the mask is a count."""


_MASK_BITS = 128


def _note_mask(core: Core) -> None:
    default = core.mask_low == -1 and core.mask_high == -1 and not core.counter_mode
    core.mask_site = 0 if default else core.site


@form_class
class MaskLength:
    length: int

    def plan(self, core: Core) -> None:
        set_mask(core, Mask.from_int(self.length), _MASK_BITS)
        _note_mask(core)


@form_class
class MaskBits:
    high: int
    low: int

    def plan(self, core: Core) -> None:
        set_mask(core, Mask(self.low, self.high, 1), _MASK_BITS)
        _note_mask(core)


@form_class
class ResetMask:
    def plan(self, core: Core) -> None:
        core.mask_low = core.mask_high = -1
        _note_mask(core)


@form_class
class MaskMode:
    def plan(self, core: Core) -> None:
        core.counter_mode = constant(core, _COUNTS) != 0
        core.counter_mode_site = core.site
        _note_mask(core)


set_vector_mask: Instruction[None] = Instruction(
    "set_vector_mask",
    "SetVectorMask",
    "The mask for calls with `is_set_mask=False`",
    MaskLength,
    MaskBits,
)

reset_mask: Instruction[None] = Instruction(
    "reset_mask", "ResetMask", "Enable all lanes", ResetMask
)

set_mask_count: Instruction[None] = Instruction(
    "set_mask_count",
    "SetMaskCount",
    "Make the mask a total count of elements",
    MaskMode,
    decode=lambda _: Variant(constants=(1,)),
)

set_mask_norm: Instruction[None] = Instruction(
    "set_mask_norm", "SetMaskNorm", "Make the mask choose lanes again", MaskMode
)
