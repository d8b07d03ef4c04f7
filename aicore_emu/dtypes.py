"""The device's element types."""

from enum import IntEnum
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from aicore_emu.errors import EmulatorError


class Named(IntEnum):
    """An enum that prints as its name."""

    def __str__(self) -> str:
        return self.name

    def __format__(self, spec: str) -> str:
        return format(self.name, spec)


def log2_bits(dtype: int) -> int:
    """Log2 of a dtype's width in bits. Compiled code may hold a dtype as a plain number."""
    return dtype & 7


def bits_of(dtype: int) -> int:
    return 1 << log2_bits(dtype)


def bytes_of(count: int, dtype: int) -> int:
    """The bytes that hold `count` elements, with half a byte of int4 rounded up."""
    return (count << log2_bits(dtype)) + 7 >> 3


class DType(Named):
    """An element type. The low three bits of the value are log2 of its width in bits."""

    int4 = 0o02
    int8 = 0o03
    int16 = 0o04
    int32 = 0o05
    int64 = 0o06
    uint8 = 0o13
    uint16 = 0o14
    uint32 = 0o15
    uint64 = 0o16
    float16 = 0o24
    float32 = 0o25
    bfloat16 = 0o34
    float8_e4m3fn = 0o43
    float8_e5m2 = 0o53
    hifloat8 = 0o63

    @property
    def bits(self) -> int:
        return bits_of(self.value)

    def sizeof(self) -> int:
        """Bytes an element. int4 counts as 1, as in C++."""
        return bytes_of(1, self.value)

    @property
    def is_float(self) -> bool:
        return self >= DType.float16

    @property
    def storage(self) -> np.dtype:
        """How the host holds it: hifloat8 as uint8 codes, int4 as uint8 with two to a byte."""
        return _storage(self)


@cache
def _storage(dtype: DType) -> np.dtype:
    if dtype in (DType.int4, DType.hifloat8):
        return np.dtype(np.uint8)
    # ml_dtypes takes longer to import than all the rest, so only its users pay.
    home = np if hasattr(np, dtype.name) else import_module("ml_dtypes")
    return np.dtype(getattr(home, dtype.name))


_ALIASES = {
    "half": "float16",
    "fp16": "float16",
    "f16": "float16",
    "bf16": "bfloat16",
    "float": "float32",
    "fp32": "float32",
    "f32": "float32",
    "e4m3": "float8_e4m3fn",
    "e4m3fn": "float8_e4m3fn",
    "fp8_e4m3fn": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
    "fp8_e5m2": "float8_e5m2",
    "hif8": "hifloat8",
}
_name_of = cache(str)


def as_dtype(spelling: Any) -> DType:
    """The device type for a `DType`, a NumPy or torch dtype, or a name such as `fp16`."""
    if isinstance(spelling, DType):
        return spelling
    if isinstance(spelling, type):
        spelling = np.dtype(spelling)
    name = _name_of(spelling) if isinstance(spelling, np.dtype) else str(spelling).strip().lower()
    name = name.removeprefix("torch.").removeprefix("dt_").removesuffix("_t")
    try:
        return DType[_ALIASES.get(name, name)]
    except KeyError:
        known = ", ".join(DType.__members__)
        raise EmulatorError(f"the chip has no dtype {spelling!s}; it has {known}") from None
