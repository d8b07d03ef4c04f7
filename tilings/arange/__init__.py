"""Arange: parameters, structs and three strategies."""

from aicore_tilings.arange.params import Params
from aicore_tilings.arange.strategies import (
    default_strategy,
    equal_cores,
    former_tail,
    vendor,
    vendor_ub_bytes,
)
from aicore_tilings.arange.structs import (
    ArangeFormerTailTilingData,
    ArangeTilingData,
    RangeTilingDataFloat,
    RangeTilingDataInt,
)

STRATEGIES = {"vendor": vendor, "former_tail": former_tail, "range": equal_cores}

__all__ = [
    "STRATEGIES",
    "ArangeFormerTailTilingData",
    "ArangeTilingData",
    "Params",
    "RangeTilingDataFloat",
    "RangeTilingDataInt",
    "default_strategy",
    "equal_cores",
    "former_tail",
    "vendor",
    "vendor_ub_bytes",
]
