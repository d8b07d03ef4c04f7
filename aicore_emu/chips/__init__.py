"""The chips: known parts, the names people give them, platform files and what-if changes."""

from aicore_emu.chips.chip import Chip, Family
from aicore_emu.chips.lookup import DEFAULT_SOC, SocLike, soc
from aicore_emu.chips.parts import DEFAULT_PARTS, PARTS

__all__ = ["DEFAULT_PARTS", "DEFAULT_SOC", "PARTS", "Chip", "Family", "SocLike", "soc"]
