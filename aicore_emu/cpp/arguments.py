"""A launch's arguments, held to the types of a C++ entry's parameters."""

import ctypes
import numbers
from contextlib import suppress
from typing import Any

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.machine.binding import whole_number
from aicore_emu.tiling import TilingData, align_up

_TILING_ALIGNMENT = 8
"""The vendor's runtime pads a tiling's bytes to this."""


class Parameter(ctypes.Structure):
    """As in `include/aicore/entry.h`."""

    _fields_ = (("kind", ctypes.c_int64), ("size", ctypes.c_int64))

    def admit(self, name: str, value: Any) -> Any:
        """The value as the machine takes it. A tiling becomes a tensor of its bytes."""
        kind, bits = chr(self.kind), 8 * self.size
        if isinstance(value, TilingData | bytes | bytearray) and kind in "ps":
            data = value.to_bytes() if isinstance(value, TilingData) else bytes(value)
            padded = np.frombuffer(data.ljust(align_up(len(data), _TILING_ALIGNMENT), b"\0"), "u1")
            if kind == "s" and padded.size != align_up(self.size, _TILING_ALIGNMENT):
                raise EmulatorError(f"{name} is a struct of {self.size} B, not of {len(data)} B")
            return GlobalMemory(dtype=DType.uint8, nbytes=padded.size, data=padded, role="input")
        if kind == "p" and not isinstance(value, numbers.Real | np.generic):
            return value
        number = value.item() if isinstance(value, np.generic) else value
        if kind == "f" and isinstance(number, numbers.Real):
            with suppress(OverflowError):
                return float(number)
        if kind in "biu" and isinstance(number, numbers.Real):
            least = -(1 << bits - 1) if kind == "i" else 0
            most = 1 if kind == "b" else least + (1 << bits) - 1
            return int(whole_number(name, number, least, most))
        wanted = {"p": "a tensor, None or a tiling", "s": "a tiling"}.get(kind, "a number")
        raise EmulatorError(f"{name} must be {wanted}, not {value!r:.60}")
