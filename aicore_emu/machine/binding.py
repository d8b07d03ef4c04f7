"""A launch's arguments, checked and put where cores can read them."""

import ctypes
import mmap
import operator
import struct
from collections.abc import Mapping, Sequence
from itertools import compress, count
from typing import Any

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.jit.words import signed, text_address
from aicore_emu.machine.arguments import GlobalMemory, KernelGlobal, ListTable
from aicore_emu.machine.hardware import Memory, Operand
from aicore_emu.machine.host_arrays import Staging, shared_memories
from aicore_emu.machine.lazy_zeros import LazyZeros
from aicore_emu.machine.state import ABSENT, MAX_TENSORS, NOWHERE, Core
from aicore_emu.tensors import dtype_of, view_of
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
        own = {n: v for n, v in given.items() if isinstance(v, KernelGlobal)}
        if given.keys() - own != set(parameters):
            wanted, got = ", ".join(parameters), ", ".join(map(str, given))
            raise EmulatorError(f"{name} takes ({wanted}), not ({got})")
        self.core = Core(mask_low=-1, mask_high=-1, atomic_dtype=DType.float32, generations=1)
        self.core.dry = dry
        self._tilings: list[ctypes.Array[ctypes.c_char]] = []
        values = {name: _as_argument(name, given[name]) for name in parameters}
        tables = [value for value in values.values() if isinstance(value, ListTable)]
        values = {name: t for table in tables for name, t in table.members.items()} | values
        self._staging = Staging({n: v for n, v in values.items() if isinstance(v, GlobalMemory)})
        values |= self._staging.tensors
        self.tensors: dict[str, GlobalMemory | None] = {}
        """As observers see them: where arguments share memory, they are None and it comes last."""
        self._operands: dict[str, tuple[int, ...]] = {}
        """The words of each tensor's `Operand`."""
        for name, value in values.items():
            if value is None or isinstance(value, GlobalMemory):
                self._add_tensor(name, value)
        self.bytes = sum(tensor.nbytes for tensor in self._staging.tensors.values())
        self._join_overlapping()
        for name, tensor in own.items():
            self.core.buffers[len(self.tensors)].symbols[:] = tensor.addresses
            self._add_tensor(name, tensor)
        added = [self._words_of(name, values[name]) for name in parameters]
        self.kinds = tuple(kind for kind, _ in added)
        self._words = ctypes.create_string_buffer(b"".join(words for _, words in added))
        self.core.arguments = ctypes.addressof(self._words)

    def add_system_workspace(self, name: str, nbytes: int) -> None:
        """GM that is no argument. It is left out where the arguments take every place."""
        self.core.system_workspace = NOWHERE
        if len(self.tensors) < MAX_TENSORS:
            self.core.system_workspace = len(self.tensors)
            data = None if self.core.dry else _untouched_pages(nbytes)
            tensor = GlobalMemory(dtype=DType.uint8, nbytes=nbytes, data=data, role="workspace")
            self._add_tensor(name, tensor)

    def write_back(self) -> None:
        """Give the results to the arrays whose layout the cores could not use."""
        if not self.core.dry:
            self._staging.write_back()

    def tiling_reads(self) -> frozenset[int] | None:
        if not self._tilings:
            return None
        raw = self._tilings[0].raw
        return frozenset(compress(count(), raw[len(raw) // 2 :]))

    def _words_of(self, name: str, value: Any) -> tuple[type, bytes]:
        if name in self._operands:
            return Operand, struct.pack("6q", *self._operands[name])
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
        raise EmulatorError(
            f"{name} must be a tensor, None, a number or a tiling struct, not {value!r:.60}"
        )

    def _add_buffer(self, name: str, tensor: GlobalMemory | None) -> int:
        index = len(self.tensors)
        if index == MAX_TENSORS:
            raise EmulatorError(f"a kernel takes at most {MAX_TENSORS} tensors")
        self.tensors[name] = tensor
        self.core.tensor_count = self.core.buffer_count = index + 1
        buffer = self.core.buffers[index]
        buffer.name, buffer.parent = text_address(name), -1
        if tensor:
            buffer.stop = whole_number(f"the size of {name}", tensor.nbytes, 0, MAX_TENSOR_BYTES)
            buffer.slack = whole_number(f"the slack of {name}", tensor.slack, 0, MAX_TENSOR_BYTES)
            buffer.host = 0 if tensor.data is None else tensor.data.ctypes.data
        return index

    def _add_tensor(self, name: str, tensor: GlobalMemory | None) -> None:
        index = self._add_buffer(name, tensor)
        if tensor is None:
            self._operands[name] = index, ABSENT, 0, 0, DType.uint8, Memory.GM
            return
        buffer, data = self.core.buffers[index], tensor.data
        buffer.read_only = tensor.role == "input"
        if data is None and not self.core.dry:
            raise EmulatorError(f"{name} has no data, which only a dry run can do without")
        if data is not None:
            if data.nbytes < (needed := buffer.stop + buffer.slack):
                raise EmulatorError(f"{name} needs an array of at least {needed} bytes")
            buffer.read_only |= not data.flags.writeable
        if isinstance(tensor, LazyZeros) and tensor.pages is not None:
            buffer.pages = tensor.pages.ctypes.data
        self._operands[name] = index, 0, 0, 8 * buffer.stop, tensor.dtype, Memory.GM

    def _join_overlapping(self) -> None:
        """Each argument keeps its own bounds, within the memory that they share."""
        buffers = dict(zip(self.tensors, self.core.buffers[: len(self.tensors)], strict=True))
        addresses = {name: b.host for name, b in buffers.items() if b.host and b.stop}
        for shared in shared_memories(self._staging.tensors, addresses):
            parent = self._add_buffer("/".join(shared.parts), shared)
            for name, (offset, part) in shared.parts.items():
                buffer, index = buffers[name], self._operands[name][0]
                buffer.parent, buffer.host = parent, buffer.host - offset
                buffer.start, buffer.stop = offset, offset + part.nbytes
                self._operands[name] = index, 0, 8 * offset, 8 * buffer.stop, part.dtype, Memory.GM
                self.tensors[name] = None


def _untouched_pages(nbytes: int) -> np.ndarray:
    """Not NumPy's zeros, whose huge pages would each be cleared for a few bytes."""
    return np.frombuffer(mmap.mmap(-1, nbytes, access=mmap.ACCESS_COPY), np.uint8)


def _as_argument(name: str, value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, GlobalMemory | TilingData) and hasattr(value, "shape"):
        array = view_of(name, value)
        dtype = dtype_of(name, array)
        return GlobalMemory(dtype=dtype, nbytes=array.nbytes, data=array, shape=array.shape)
    return value
