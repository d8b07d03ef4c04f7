"""Memory for compiled code that is given back all at once, and containers that live in it."""

import ctypes

import numpy as np

from aicore_emu.jit import lanes
from aicore_emu.jit.byte_buffer import free
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import cold, exchange, fill_bytes, move_bytes, peek, poke
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.forms import KEY_FACTOR

_CHUNK = 1 << 15
_HEADER = 64
_ALIGNMENT = 16


@traced
def _zeros(count: Lanes, size: Lanes) -> Lanes:
    return lanes.call("calloc", np.int64, 0, count, size)


def word_at(address: int, index: int) -> int:
    """An item of an array of 64-bit ints."""
    return peek(address + 8 * index, np.int64)


def mix(digest: int, value: int) -> int:
    """Fold one more number into a hash."""
    product = (digest ^ value) * KEY_FACTOR
    return product ^ (product >> 32 & 0xFFFFFFFF)


@struct
class Lock(Struct):
    """A spin lock."""

    held: int

    def acquire(self) -> None:
        while exchange(address_of(self), 1):
            pass

    def release(self) -> None:
        """Let the next thread in."""
        exchange(address_of(self), 0)


@struct
class Arena(Struct):
    """A bump allocator that any thread may take from. Its owner must call `release`."""

    lock: Lock
    chunk: int
    """The newest chunk. Each starts with the address of the one before."""
    next: int
    end: int

    @cold
    def take(self, size: int) -> int:
        """The address of so many zero bytes, which never move."""
        size = size + _ALIGNMENT - 1 & -_ALIGNMENT
        self.lock.acquire()
        if self.next + size > self.end:
            length = max(size + _HEADER, _CHUNK)
            chunk = _zeros(1, length)
            if chunk == 0:
                self.lock.release()
                raise MemoryError("the host is out of memory")
            poke(chunk, np.int64, self.chunk)
            self.chunk = chunk
            if size > _CHUNK // 2:
                self.lock.release()
                return chunk + _HEADER
            self.next, self.end = chunk + _HEADER, chunk + length
        address = self.next
        self.next += size
        self.lock.release()
        return address

    def release(self) -> None:
        """Free all that was taken. Only Python code may call this."""
        while chunk := self.chunk:
            self.chunk = ctypes.c_int64.from_address(chunk).value
            free(chunk)
        self.next = self.end = 0


@struct
class ArenaList(Struct):
    """A growing array of items of one size. They may move when another is added."""

    address: int
    count: int
    capacity: int

    def append(self, arena: Arena, size: int) -> int:
        """Add an item and return its address. Its bytes are not cleared."""
        if self.count == self.capacity:
            self.grow(arena, size)
        self.count += 1
        return self.address + (self.count - 1) * size

    def push(self, arena: Arena, word: int) -> None:
        """Append to a list of ints."""
        poke(self.append(arena, 8), np.int64, word)

    def word(self, index: int) -> int:
        return word_at(self.address, index)

    def remove_word(self, index: int) -> None:
        """Remove an int, by moving the last one into its place."""
        self.count -= 1
        poke(self.address + 8 * index, np.int64, self.word(self.count))

    @cold
    def grow(self, arena: Arena, size: int) -> None:
        self.capacity = max(2 * self.capacity, 4)
        address = arena.take(self.capacity * size)
        move_bytes(address, self.address, self.count * size)
        self.address = address

    def to_bytes(self, size: int) -> bytes:
        """A copy of the items, for Python code."""
        return bytes((ctypes.c_char * (self.count * size)).from_address(self.address))


@struct
class Slot(Struct):
    key: int
    value: int


_SLOT_SIZE = ctypes.sizeof(Slot)


@struct
class Map(Struct):
    """A hash table from ints to ints other than 0."""

    slots: int
    capacity: int
    count: int

    def get(self, key: int) -> int:
        """The key's value, or 0."""
        return self.find(key).value if self.capacity else 0

    def clear(self) -> None:
        self.count = 0
        fill_bytes(self.slots, 0, _SLOT_SIZE * self.capacity)

    def find(self, key: int) -> Slot:
        index = key * KEY_FACTOR >> 32
        while True:
            slot = Slot.at(self.slots, index & (self.capacity - 1))
            if slot.key == key or not slot.value:
                return slot
            index += 1

    @cold
    def put(self, arena: Arena, key: int, value: int) -> None:
        if 2 * self.count >= self.capacity:
            old, count = self.slots, self.capacity
            self.capacity = max(2 * count, 16)
            self.slots = arena.take(_SLOT_SIZE * self.capacity)
            for address in range(old, old + _SLOT_SIZE * count, _SLOT_SIZE):
                if Slot.at(address).value:
                    move_bytes(address_of(self.find(Slot.at(address).key)), address, _SLOT_SIZE)
        slot = self.find(key)
        self.count += slot.value == 0
        slot.key, slot.value = key, value
