"""An array that compiled code can append to."""

import ctypes

import numpy as np

from aicore_emu.native import lanes
from aicore_emu.native.lanes import Lanes, traced
from aicore_emu.native.structs import Struct, struct

# PyDLL keeps the GIL. Handing it to another core's thread would cost far more than the call.
free = ctypes.PyDLL(None).free
free.argtypes, free.restype = [ctypes.c_void_p], None
_AllMemory = ctypes.c_char * (1 << 46)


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
        if not self.address:
            return b""
        contents = bytes(memoryview(_AllMemory.from_address(self.address))[: self.size])
        free(self.address)
        self.address = self.size = self.capacity = 0
        return contents
