"""From a tiling key to its kernel. A family's kernels are imported when one is first asked for."""

from importlib import import_module

import aicore_emu.lang as asc
from aicore_emu import Chip, Family
from aicore_tilings.dynamic_quant import TEMPLATES
from aicore_tilings.validation import check_key

# Each package has `kernel_for(tiling_key)`.
_PACKAGES = {Family.A2: "b910", Family.P310: "p310", Family.A950: "arch35"}


def kernel_for(chip: Chip, tiling_key: int) -> asc.Kernel:
    check_key("dynamic_quant", chip, tiling_key, TEMPLATES[chip.family])
    return import_module(f"{__package__}.{_PACKAGES[chip.family]}").kernel_for(tiling_key)
