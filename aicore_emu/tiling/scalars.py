"""The scalar types of tiling fields, and the annotations that stand for them."""

import struct
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from aicore_emu.errors import EmulatorError


@dataclass(frozen=True)
class Scalar:
    name: str
    c_name: str
    format: str
    """For the `struct` module."""

    def __str__(self) -> str:
        return self.name

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(self.name)

    @property
    def size(self) -> int:
        return struct.calcsize(self.format)

    @property
    def alignment(self) -> int:
        return self.size

    def write(self, buffer: bytearray, offset: int, value: Any, path: str) -> None:
        try:
            # `struct` would store the truth of anything as a bool.
            if self.name == "bool" and value not in (0, 1):
                raise ValueError
            struct.pack_into(self.format, buffer, offset, value)
        except (struct.error, OverflowError, TypeError, ValueError):
            raise EmulatorError(
                f"{path} = {value!r} does not fit {self.name}, which holds {self._values()}"
            ) from None

    def read(self, buffer: bytes, offset: int) -> Any:
        if offset + self.size > len(buffer):
            return None
        return struct.unpack_from(self.format, buffer, offset)[0]

    def _values(self) -> str:
        if self.name == "bool":
            return "0 or 1"
        if self.dtype.kind == "f":
            return f"numbers of magnitude up to {np.finfo(self.dtype).max:.8g}"
        return f"whole numbers from {np.iinfo(self.dtype).min} to {np.iinfo(self.dtype).max}"


SCALARS = {
    scalar.name: scalar
    for scalar in (
        Scalar("bool", "bool", "<?"),
        Scalar("int8", "int8_t", "<b"),
        Scalar("uint8", "uint8_t", "<B"),
        Scalar("int16", "int16_t", "<h"),
        Scalar("uint16", "uint16_t", "<H"),
        Scalar("int32", "int32_t", "<i"),
        Scalar("uint32", "uint32_t", "<I"),
        Scalar("int64", "int64_t", "<q"),
        Scalar("uint64", "uint64_t", "<Q"),
        Scalar("float32", "float", "<f"),
        Scalar("float64", "double", "<d"),
    )
}

int8 = Annotated[int, SCALARS["int8"]]
uint8 = Annotated[int, SCALARS["uint8"]]
int16 = Annotated[int, SCALARS["int16"]]
uint16 = Annotated[int, SCALARS["uint16"]]
int32 = Annotated[int, SCALARS["int32"]]
uint32 = Annotated[int, SCALARS["uint32"]]
int64 = Annotated[int, SCALARS["int64"]]
uint64 = Annotated[int, SCALARS["uint64"]]
float32 = Annotated[float, SCALARS["float32"]]
float64 = Annotated[float, SCALARS["float64"]]
