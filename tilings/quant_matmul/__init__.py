"""The quantised matmul: its parameters and its tiling."""

from aicore_tilings.quant_matmul.params import Params, check_support
from aicore_tilings.quant_matmul.strategies import TEMPLATES, basic
from aicore_tilings.quant_matmul.structs import MIXED_KEY, QuantMatmulTilingData

STRATEGIES = {"basic": basic}

__all__ = [
    "MIXED_KEY",
    "STRATEGIES",
    "TEMPLATES",
    "Params",
    "QuantMatmulTilingData",
    "basic",
    "check_support",
]
