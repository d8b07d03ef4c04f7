"""The `vendor` strategy."""

from dataclasses import replace

from aicore_emu.chips import Chip, Family
from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import Tiling
from aicore_tilings.dynamic_quant import arch35, b910, p310
from aicore_tilings.dynamic_quant.defects import kernel_warnings, strategy_warnings
from aicore_tilings.dynamic_quant.params import Params
from aicore_tilings.dynamic_quant.support import check_support

_TILERS = {Family.A2: b910.tile, Family.P310: p310.tile, Family.A950: arch35.tile}


def vendor(soc: Chip, params: Params) -> Tiling:
    """The tiling that the vendor's host code computes, byte for byte."""
    check_support(soc, params)
    # Rounding the rows up to the cores must not wrap either.
    if params.rows + soc.cores > 2**32 or params.row_length >= 2**32:
        raise EmulatorError(
            f"shape {list(params.shape)} is too large: the vendor's tiling counts rows and "
            "their length in 32 bits, and would wrap"
        )
    tiling = _TILERS[soc.family](soc, params)
    warnings = strategy_warnings(soc, tiling) + kernel_warnings(soc, params, tiling)
    return replace(tiling, warnings=warnings) if warnings else tiling
