"""Fixpipe dequantisation of an int32 matrix: its parameters and its tiling."""

from aicore_tilings.fixpipe_dequant.params import Params, check_support
from aicore_tilings.fixpipe_dequant.strategies import FixpipeDequantTilingData, tiles

STRATEGIES = {"tiles": tiles}

__all__ = ["STRATEGIES", "FixpipeDequantTilingData", "Params", "check_support", "tiles"]
