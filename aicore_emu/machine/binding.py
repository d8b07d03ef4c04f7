"""A launch's arguments, checked and put where cores can read them."""

import ctypes
import operator
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.machine.blanks import Blank
from aicore_emu.machine.hardware import Memory, Operand
from aicore_emu.machine.state import ABSENT, MAX_TENSORS, Core
from aicore_emu.native.words import signed, text_address
from aicore_emu.tensors import dtype_of
from aicore_emu.tiling import TilingData

MAX_TENSOR_BYTES = 1 << 56


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if not hasattr(value, "__index__") or not least <= value <= most:
        raise EmulatorError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return operator.index(value)


class Binding:
    """A kernel's arguments as words, with its GM tensors entered in a core's table of buffers."""

    def __init__(
        self, name: str, parameters: Sequence[str], given: Mapping[str, Any], dry: bool
    ) -> None:
        if given.keys() != set(parameters):
            wanted, got = ", ".join(parameters), ", ".join(map(str, given))
            raise EmulatorError(f"{name} takes ({wanted}), not ({got})")
        self.core = Core(mask_low=-1, mask_high=-1, atomic_dtype=DType.float32, leases=1)
        self.tensors: dict[str, GlobalMemory | None] = {}
        self.bytes = 0
        self.core.dry = dry
        self._tilings: list[ctypes.Array[ctypes.c_char]] = []
        added = [self._add(name, given[name]) for name in parameters]
        self.kinds = tuple(kind for kind, _ in added)
        self._words = ctypes.create_string_buffer(b"".join(words for _, words in added))
        self.core.arguments = ctypes.addressof(self._words)
        self.core.tensor_count = self.core.buffer_count = len(self.tensors)

    def tiling_reads(self) -> frozenset[int]:
        if not self._tilings:
            return frozenset()
        marks = np.frombuffer(self._tilings[0].raw, np.uint8)
        return frozenset(marks[marks.size // 2 :].nonzero()[0].tolist())

    def _add(self, name: str, value: Any) -> tuple[type, bytes]:
        if isinstance(value, TilingData):
            # The bytes, then a mark for each that a core reads.
            data = value.to_bytes()
            self._tilings.append(ctypes.create_string_buffer(data, 2 * len(data)))
            address = ctypes.addressof(self._tilings[-1])
            return type(value), struct.pack("2q", address, address + len(data))
        if isinstance(value, float):
            return float, struct.pack("d", value)
        if isinstance(value, int):
            word = struct.pack("q", signed(whole_number(name, value, -(2**63), 2**64 - 1)))
            return type(value) if isinstance(value, bool | DType) else int, word
        if isinstance(value, np.ndarray):
            dtype = dtype_of(name, value)
            value = GlobalMemory(dtype=dtype, nbytes=value.nbytes, data=value, shape=value.shape)
        if value is None or isinstance(value, GlobalMemory):
            return Operand, self._add_tensor(name, value)
        raise EmulatorError(
            f"{name} must be a tensor, None, a number or a tiling struct, not {value!r:.60}"
        )

    def _add_tensor(self, name: str, tensor: GlobalMemory | None) -> bytes:
        index = len(self.tensors)
        if index == MAX_TENSORS:
            raise EmulatorError(f"a kernel takes at most {MAX_TENSORS} tensors")
        self.tensors[name] = tensor
        buffer = self.core.buffers[index]
        buffer.name, buffer.parent = text_address(name), -1
        if tensor is None:
            return struct.pack("6q", index, ABSENT, 0, 0, DType.uint8, Memory.GM)
        buffer.stop = whole_number(f"the size of {name}", tensor.nbytes, 0, MAX_TENSOR_BYTES)
        buffer.slack = whole_number(f"the slack of {name}", tensor.slack, 0, MAX_TENSOR_BYTES)
        buffer.read_only = tensor.role == "input"
        self.bytes += buffer.stop
        data = tensor.data
        if data is None and not self.core.dry:
            raise EmulatorError(f"{name} has no data, which only a dry run can do without")
        if data is not None:
            needed = buffer.stop + buffer.slack
            if not data.flags.c_contiguous or data.nbytes < needed or data.dtype.hasobject:
                raise EmulatorError(f"{name} must be a contiguous array of at least {needed} bytes")
            buffer.read_only |= not data.flags.writeable
            buffer.host = data.ctypes.data
        if isinstance(tensor, Blank) and tensor.pieces is not None:
            buffer.pieces = tensor.pieces.ctypes.data
        return struct.pack("6q", index, 0, 0, 8 * buffer.stop, DType(tensor.dtype), Memory.GM)
