"""DynamicQuant and DynamicQuantV2: parameters, structs, keys and the vendor's tilings."""

from aicore_tilings.dynamic_quant.defects import kernel_warnings, nan_warnings
from aicore_tilings.dynamic_quant.params import Params
from aicore_tilings.dynamic_quant.strategy import vendor
from aicore_tilings.dynamic_quant.structs import (
    DynamicQuantTilingData,
    DynamicQuantTilingDataArch35,
)
from aicore_tilings.dynamic_quant.support import check_support, default_soc
from aicore_tilings.dynamic_quant.templates import TEMPLATES

STRATEGIES = {"vendor": vendor}

__all__ = [
    "STRATEGIES",
    "TEMPLATES",
    "DynamicQuantTilingData",
    "DynamicQuantTilingDataArch35",
    "Params",
    "check_support",
    "default_soc",
    "kernel_warnings",
    "nan_warnings",
    "vendor",
]
