"""From a tiling key to its kernel. A family's kernels are imported when one is first asked for."""

from importlib import import_module

import aicore_emu.lang as asc
from aicore_emu import Chip, EmulatorError, Family
from aicore_tilings.dynamic_quant import TEMPLATES

# Each package has `kernel_for(tiling_key)`.
_PACKAGES = {
    Family.A2: "b910",
    Family.P310: "p310",
    Family.A950: "arch35",
}


def kernel_for(chip: Chip, tiling_key: int) -> asc.Kernel:
    known = TEMPLATES[chip.family]
    if tiling_key not in known:
        raise EmulatorError(
            f"DynamicQuant has no tiling key {tiling_key} on {chip.name}; "
            f"it has {', '.join(map(str, sorted(known)))}"
        )
    return import_module(f"{__package__}.{_PACKAGES[chip.family]}").kernel_for(tiling_key)
