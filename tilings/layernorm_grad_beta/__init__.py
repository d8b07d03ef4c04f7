"""LayerNormGradBeta: the vendor's size query and tiling, and a strategy for any size."""

from aicore_tilings.layernorm_grad_beta.params import Params
from aicore_tilings.layernorm_grad_beta.routine import TmpSize, routine_tiling, tmp_size
from aicore_tilings.layernorm_grad_beta.strategies import (
    TEMPLATES,
    default_strategy,
    split_h,
    vendor,
)
from aicore_tilings.layernorm_grad_beta.structs import LayerNormGradBetaTiling, SplitHTilingData

STRATEGIES = {"vendor": vendor, "split_h": split_h}

__all__ = [
    "STRATEGIES",
    "TEMPLATES",
    "LayerNormGradBetaTiling",
    "Params",
    "SplitHTilingData",
    "TmpSize",
    "default_strategy",
    "routine_tiling",
    "split_h",
    "tmp_size",
    "vendor",
]
