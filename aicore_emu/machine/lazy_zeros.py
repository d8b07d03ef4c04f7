"""Outputs that start as zeros, though each page is cleared only when a core first comes to it.

Clearing them beforehand would take one thread through memory that the cores then fetch again.
Bytes that a long copy is about to overwrite are not cleared at all.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from aicore_emu.host_memory import new_bytes
from aicore_emu.jit.primitives import cold, exchange, fill_bytes, inlined, peek_acquire
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.queueing import Queueing
from aicore_emu.machine.state import Access, Buffer

_PAGE = 1 << 14
_BUSY = -1
_LONG_COPY = 2048
_WORTH_IT = range(1 << 19, 1 << 25)
"""Bytes. Fewer are soon cleared, and more come as fresh pages, which the system clears this way."""


@dataclass(frozen=True, kw_only=True)
class LazyZeros(GlobalMemory):
    data: np.ndarray
    pages: np.ndarray | None
    """For each, how many of its first bytes are no longer stale. None if all are clear already."""

    @staticmethod
    def like(tensor: GlobalMemory, at_once: bool) -> "LazyZeros":
        size = tensor.nbytes + tensor.slack
        lazy = size in _WORTH_IT and not at_once
        data = new_bytes(size, np.empty if lazy else np.zeros)
        pages = np.zeros(-(-size // _PAGE), np.int64) if lazy else None
        fields: dict[str, Any] = vars(tensor) | {"data": data, "pages": pages}
        return LazyZeros(**fields)

    def clear_rest(self) -> None:
        """Once no core runs."""
        if self.pages is not None:
            for page in np.flatnonzero(self.pages < _PAGE).tolist():
                self.data[page * _PAGE + self.pages[page] : (page + 1) * _PAGE] = 0


@inlined
def is_overwritten(buffer: Buffer, access: Access, queueing: int) -> bool:
    """Whether `clear_before` takes the place of `clear_under`, given how the loop may be queued."""
    if not (access.write and access.memory == Memory.GM and queueing == Queueing.COPY):
        return False
    is_dense = access.row_stride == access.length and access.extent == access.rows * access.length
    return is_dense and access.extent >= _LONG_COPY and buffer.pages != 0 and buffer.parent < 0


@cold
def clear_before(buffer: Buffer, access: Access) -> None:
    """Only once nothing can keep the copy from being carried out."""
    _clear(buffer, access.address, access.extent, True)


@cold
def clear_under(buffer: Buffer, access: Access) -> None:
    """For an access that lies within the buffer and its slack."""
    if access.extent <= _PAGE * access.rows * access.planes:
        _clear(buffer, access.address, access.extent, False)
        return
    for plane in range(access.planes):
        for row in range(access.rows):
            offset = plane * access.plane_stride + row * access.row_stride
            length = min(access.length, access.extent - offset)
            _clear(buffer, access.address + offset, length, False)


def _clear(buffer: Buffer, start: int, length: int, overwritten: bool) -> None:
    for page in range(start // _PAGE, (start + length - 1) // _PAGE + 1):
        lock, first = buffer.pages + 8 * page, page * _PAGE
        needed = min(start + length - first, _PAGE)
        if peek_acquire(lock) < needed:
            fresh = exchange(lock, _BUSY)
            while fresh == _BUSY:
                fresh = exchange(lock, _BUSY)
            stop = (start if overwritten else buffer.stop + buffer.slack) - first
            if fresh < min(stop, _PAGE):
                fill_bytes(buffer.host + first + fresh, 0, min(stop, _PAGE) - fresh)
            exchange(lock, max(fresh, needed) if overwritten else _PAGE)
