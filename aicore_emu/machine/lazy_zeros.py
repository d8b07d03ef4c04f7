"""Outputs that start as zeros, though each page is cleared only when a core first comes to it.

Clearing them beforehand would take one thread through memory that the cores then fetch again.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from aicore_emu.host_memory import new_bytes
from aicore_emu.jit.primitives import cold, exchange, fill_bytes, peek_acquire
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.machine.state import Access, Buffer

_PAGE = 1 << 14
_STALE, _BUSY, _CLEARED = range(3)
_WORTH_IT = range(1 << 19, 1 << 25)
"""Bytes. Fewer are soon cleared, and more come as fresh pages, which the system clears this way."""


@dataclass(frozen=True, kw_only=True)
class LazyZeros(GlobalMemory):
    data: np.ndarray
    pages: np.ndarray | None
    """The state of each, or None if all were cleared at once."""

    @staticmethod
    def like(tensor: GlobalMemory, at_once: bool) -> "LazyZeros":
        size = tensor.nbytes + tensor.slack
        lazy = size in _WORTH_IT and not at_once
        data = new_bytes(size, np.empty if lazy else np.zeros)
        pages = np.full(-(-size // _PAGE), _STALE, np.int64) if lazy else None
        fields: dict[str, Any] = vars(tensor) | {"data": data, "pages": pages}
        return LazyZeros(**fields)

    def clear_rest(self) -> None:
        """Once no core runs."""
        for page in () if self.pages is None else np.flatnonzero(self.pages == _STALE):
            self.data[page * _PAGE : (page + 1) * _PAGE] = 0


@cold
def clear_under(buffer: Buffer, access: Access) -> None:
    """For an access that lies within the buffer and its slack."""
    if access.extent <= _PAGE * access.rows * access.planes:
        _clear(buffer, access.address, access.extent)
        return
    for plane in range(access.planes):
        for row in range(access.rows):
            offset = plane * access.plane_stride + row * access.row_stride
            _clear(buffer, access.address + offset, min(access.length, access.extent - offset))


def _clear(buffer: Buffer, start: int, length: int) -> None:
    for page in range(start // _PAGE, (start + length - 1) // _PAGE + 1):
        lock, first = buffer.pages + 8 * page, page * _PAGE
        if peek_acquire(lock) != _CLEARED:
            state = exchange(lock, _BUSY)
            while state == _BUSY:
                state = exchange(lock, _BUSY)
            if state == _STALE:
                fill_bytes(buffer.host + first, 0, min(_PAGE, buffer.stop + buffer.slack - first))
            exchange(lock, _CLEARED)
