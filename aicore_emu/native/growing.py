"""An array that compiled code can append to."""

import ctypes

import numpy as np

from aicore_emu.native import lanes
from aicore_emu.native.lanes import Lanes, traced
from aicore_emu.native.structs import Struct, struct

_free = ctypes.CDLL(None).free
_free.argtypes, _free.restype = [ctypes.c_void_p], None


@traced
def _reallocate(address: Lanes, size: Lanes) -> Lanes:
    return lanes.call("realloc", np.int64, 0, address, size)


@struct
class Growing(Struct):
    """Its owner must call `take`, which frees the memory."""

    address: int
    size: int
    """Bytes in use."""
    capacity: int

    def append(self, size: int) -> int:
        """The address of `size` more bytes. Earlier addresses may no longer hold."""
        if self.size + size > self.capacity:
            capacity = max(2 * (self.size + size), 1024)
            address = _reallocate(self.address, capacity)
            if address == 0:
                raise MemoryError("the host is out of memory")
            self.address, self.capacity = address, capacity
        self.size += size
        return self.address + self.size - size

    def take(self) -> bytes:
        """The contents, leaving the array empty. From Python only."""
        contents = (
            bytes((ctypes.c_char * self.size).from_address(self.address)) if self.size else b""
        )
        _free(self.address)
        self.address = self.size = self.capacity = 0
        return contents
