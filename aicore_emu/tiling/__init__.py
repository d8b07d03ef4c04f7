"""Tiling structs, their bytes, and the tiling that a strategy returns."""

from aicore_emu.tiling.arithmetic import align_down, align_up, ceil_div
from aicore_emu.tiling.layout import Field, Layout, Member, Style
from aicore_emu.tiling.scalars import (
    SCALARS,
    Scalar,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from aicore_emu.tiling.structs import Array, TilingData
from aicore_emu.tiling.tiling import Tiling, vendor_differs

__all__ = [
    "SCALARS",
    "Array",
    "Field",
    "Layout",
    "Member",
    "Scalar",
    "Style",
    "Tiling",
    "TilingData",
    "align_down",
    "align_up",
    "ceil_div",
    "float32",
    "float64",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "vendor_differs",
]
