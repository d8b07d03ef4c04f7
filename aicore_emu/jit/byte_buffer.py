"""A growable array of bytes that compiled code can append to."""

import ctypes

import numpy as np

from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.structs import Struct, struct

# PyDLL keeps the GIL. Handing it to another core's thread would cost far more than the call.
_libc = ctypes.PyDLL(None)
free, _memcmp = _libc.free, _libc.memcmp
free.argtypes, free.restype = [ctypes.c_void_p], None
_memcmp.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t]
_bytes_at = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t)(
    ("PyBytes_FromStringAndSize", ctypes.pythonapi)
)
address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(
    ("PyBytes_AsString", ctypes.pythonapi)
)
"""Of the contents of a `bytes`."""


@traced
def _reallocate(address: Lanes, size: Lanes) -> Lanes:
    return lanes.call("realloc", np.int64, 0, address, size)


@struct
class ByteBuffer(Struct):
    """Its owner must call `release`. Only Python can call `release` and `take`."""

    address: int
    size: int
    """Bytes in use."""
    capacity: int

    def append(self, size: int) -> int:
        """The address of `size` more bytes. The buffer may move, as with `realloc`."""
        if self.size + size > self.capacity:
            capacity = max(2 * (self.size + size), 1024)
            address = _reallocate(self.address, capacity)
            if address == 0:
                raise MemoryError("the host is out of memory")
            self.address, self.capacity = address, capacity
        self.size += size
        return self.address + self.size - size

    def take(self, previous: bytes = b"") -> bytes:
        """Empties the buffer and returns its contents, or `previous` itself if that is equal."""
        size, self.size = self.size, 0
        if size == len(previous) and not (size and _memcmp(self.address, previous, size)):
            return previous
        return _bytes_at(self.address, size)

    def release(self) -> None:
        free(self.address)
        self.address = self.size = self.capacity = 0
