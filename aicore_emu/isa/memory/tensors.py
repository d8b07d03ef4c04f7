"""Tensors, as kernels hold them: typed views of a buffer."""

import ctypes
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from aicore_emu.dtypes import DType, log2_bits
from aicore_emu.errors import EmulatorError
from aicore_emu.isa.scalar import elements, l2_hint
from aicore_emu.machine.faults import name_of
from aicore_emu.machine.hardware import (
    Operand,
)
from aicore_emu.machine.instruction import current_core
from aicore_emu.machine.queueing import flush_from_host
from aicore_emu.machine.state import ABSENT

_TO_THE_END = 2**63 - 1


@dataclass(frozen=True, repr=False)
class Tensor(Operand):
    """`t[k:]` starts k elements on, and `t[a:b]` also ends at b. As in C++, -1 is before `t`."""

    SLICES_ONLY: ClassVar[str] = (
        "a tensor takes only slices, t[k:] or t[a:b]; for one element use get_value or set_value"
    )

    FALSE_IS_NONE: ClassVar[bool] = True
    """In a kernel, `t is None` holds for a tensor that was not given."""

    get_value = elements.get_value
    get_int = elements.get_int
    set_value = elements.set_value
    set_l2_cache_hint = l2_hint.set_l2_cache_hint

    def span(self, start: int, stop: int) -> "Tensor":
        first = self.start + elements.offset_bits(start, self.dtype)
        last = min(self.start + elements.offset_bits(stop, self.dtype), self.stop)
        return Tensor(self.buffer, self.generation, first, last, self.dtype, self.memory)

    def reinterpret_cast(self, dtype: DType) -> "Tensor":
        """The same bytes as another dtype."""
        return Tensor(self.buffer, self.generation, self.start, self.stop, dtype, self.memory)

    def get_size(self) -> int:
        """Elements from the start of the view to its end."""
        return max(self.stop - self.start, 0) >> log2_bits(self.dtype)

    def __bool__(self) -> bool:
        """False for an optional tensor that was not given."""
        return self.generation != ABSENT

    def __getitem__(self, index: slice) -> "Tensor":
        if not isinstance(index, slice) or index.step is not None:
            raise TypeError(self.SLICES_ONLY)
        return self.span(index.start or 0, _TO_THE_END if index.stop is None else index.stop)

    def __setitem__(self, index: Any, value: Any) -> None:
        raise TypeError(self.SLICES_ONLY)

    def numpy(self) -> np.ndarray:
        """A copy of the contents, for looking at. Only where the kernel runs as Python."""
        core = current_core.get(None)
        if core is None or not 0 <= self.buffer < core.buffer_count:
            raise EmulatorError("this tensor's buffer is gone")
        flush_from_host(core)
        buffer = core.buffers[self.buffer]
        start, stop = max(self.start >> 3, buffer.start), min(self.stop >> 3, buffer.stop)
        size = max(stop - start, 0) if buffer.host else 0
        data = (ctypes.c_char * size).from_address(buffer.host + start)
        return np.frombuffer(data.raw, self.dtype.storage, size // self.dtype.sizeof()).copy()

    def __repr__(self) -> str:
        core = current_core.get(None)
        if core is None or not 0 <= self.buffer < core.buffer_count:
            return f"<{self.dtype} tensor in {self.memory}>"
        name = name_of(core.buffers[self.buffer].name, core.buffers[self.buffer].site)
        if not self:
            return f"{name}: not given"
        place = f"{self.memory} {self.start >> 3}"
        return f"{name}: {self.dtype}[{self.get_size()}] at {place}\n{self.numpy()}"
