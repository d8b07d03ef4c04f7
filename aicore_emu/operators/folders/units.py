"""The names by which a build knows chips: its compute units."""

from aicore_emu.chips import DEFAULT_SOC, Chip, Family

_UNITS = {
    Family.A2: ("ascend910b", "ascend910_93"),
    Family.P310: ("ascend310p",),
    Family.A950: ("ascend950", "ascend910_95"),
}
ARCH_FOLDERS = {
    Family.A2: ("arch22", "arch32"),
    Family.P310: ("arch20",),
    Family.A950: ("arch35",),
}
USUAL_CHIPS = (DEFAULT_SOC, "Ascend310P3", "Ascend950PR_9599")
"""One of each family."""


def compute_units(chip: Chip) -> tuple[str, ...]:
    """The chip's own first, and then those that share its instruction set."""
    name = chip.name.lower()
    return tuple(sorted(_UNITS[chip.family], key=lambda unit: not name.startswith(unit)))
