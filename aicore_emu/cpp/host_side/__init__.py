"""An operator's host side: its OpDef, shape and dtype inference, and tiling, built and called."""

from aicore_emu.cpp.host_side.calls import HostCall, HostTensor
from aicore_emu.cpp.host_side.definitions import (
    AttributeDefinition,
    ChipConfig,
    OpDefinition,
    Presence,
    TensorDefinition,
)
from aicore_emu.cpp.host_side.side import HostSide

__all__ = [
    "AttributeDefinition",
    "ChipConfig",
    "HostCall",
    "HostSide",
    "HostTensor",
    "OpDefinition",
    "Presence",
    "TensorDefinition",
]
