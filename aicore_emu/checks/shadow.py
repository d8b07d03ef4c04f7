"""Which bytes of one memory or tensor are defined, and where the undefined ones came from."""

import numpy as np
from llvmlite import ir

from aicore_emu.checks.arena import Arena, Lock, Map
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import cold, fill_bytes, lowest_bit, peek, poke
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.propagation import ALL_BITS

_PAGE = 512
"""Bytes whose origins are allocated together."""


_ORIGIN_SHIFT = 8


def _slot_word(origin: int, defined_bits: int) -> int:
    """What is kept for an undefined byte. Of a comparison's result, some bits may be defined."""
    return origin << _ORIGIN_SHIFT | defined_bits


@traced
def _change_atomically(address: Lanes, mask: Lanes, value: Lanes) -> None:
    word = lanes.pointer(address, ir.IntType(64))
    lanes.builder().atomic_rmw("and", word, (~mask | value).value, "monotonic")
    lanes.builder().atomic_rmw("or", word, (mask & value).value, "monotonic")


def _change(address: int, mask: int, value: int, contended: bool) -> None:
    old = peek(address, np.int64)
    if contended and mask != -1:  # the rest of the word may be another core's
        _change_atomically(address, mask, value)
    else:
        poke(address, np.int64, old & ~mask | value & mask)


def _word_of(bits: int, bit: int) -> int:
    """The address of the 64-bit word that holds a bit of a bitmap."""
    return bits + 8 * (bit >> 6)


def _fill(bits: int, start: int, stop: int, value: int, contended: bool) -> None:
    """Set a range of a bitmap to `value`, which is 0 or -1."""
    first, last = _word_of(bits, start), _word_of(bits, stop - 1)
    head, tail = -1 << (start & 63), ~(-2 << (stop - 1 & 63))
    if first == last:
        _change(first, head & tail, value, contended)
        return
    _change(first, head, value, contended)
    _change(last, tail, value, contended)
    if last > first + 8:
        fill_bytes(first + 8, value, last - first - 8)


@traced
def _eight_equal(address: Lanes, value: Lanes) -> Lanes:
    return ~(lanes.load(address, np.int64, 8) != value).any()


def _skip(bits: int, start: int, stop: int, value: int) -> int:
    """The first bit from `start` that differs from `value`, which is 0 or -1; or `stop`."""
    while start + 512 <= stop and _eight_equal(bits + (start >> 3), value):
        start = start + 512 & -8
    while start < stop:
        differing = (peek(_word_of(bits, start), np.int64) ^ value) >> (start & 63)
        if differing:
            return min(start + lowest_bit(differing), stop)
        start = (start | 63) + 1
    return stop


@struct
class Shadow(Struct):
    """Shadow memory. Nothing is allocated until the bytes differ from how they started."""

    size: int
    starts_defined: bool
    contended: bool
    """Whether several cores use it."""
    arena: int
    lock: Lock
    defined: int
    """The address of a bit for each byte."""
    has_origin: int
    """The address of a bit for each byte, which says whether it has an origin if undefined."""
    pages: Map
    """From the number of a page to the address of its `_slot_word`s."""

    def first_undefined(self, start: int, stop: int) -> int:
        """The address of the first undefined byte, or `stop`."""
        if not self.defined:
            return stop if self.starts_defined else start
        return _skip(self.defined, start, stop, -1)

    def define(self, start: int, stop: int) -> None:
        if not self.defined:
            if self.starts_defined:
                return
            self.allocate(False)
        _fill(self.defined, start, stop, -1, self.contended)

    @cold
    def forget(self, start: int, stop: int) -> None:
        """Make these bytes undefined, with no origin."""
        if self.defined and start < stop:
            _fill(self.defined, start, stop, 0, False)
            if self.has_origin:
                _fill(self.has_origin, start, stop, 0, False)

    @cold
    def mark_undefined(self, start: int, stop: int, origin: int, defined_bits: int) -> None:
        """Make these bytes undefined, but for `defined_bits` of each."""
        if not (self.defined and self.has_origin):
            self.allocate(True)
        while start < stop:
            end, slot = min(stop, (start | _PAGE - 1) + 1), self.origin_slot(start)
            for offset in range(end - start):
                poke(slot + 8 * offset, np.int64, _slot_word(origin, defined_bits))
            _fill(self.has_origin, start, end, -1, self.contended)
            _fill(self.defined, start, end, 0, self.contended)
            start = end

    @cold
    def origin_at(self, start: int, stop: int) -> tuple[int, int]:
        """The origin of the undefined byte at `start`, or 0; and where the bytes with that origin
        end."""
        if self.defined:
            stop = _skip(self.defined, start, stop, 0)
        if not self.has_origin:
            return 0, stop
        end = _skip(self.has_origin, start, stop, 0)
        if end > start:
            return 0, end
        stop = _skip(self.has_origin, start, stop, -1)
        slot = self.origin_slot(start)
        word = peek(slot, np.int64)
        while start < stop and peek(slot, np.int64) == word:
            start += 1
            slot = slot + 8 if start & (_PAGE - 1) else self.origin_slot(start)
        return word >> _ORIGIN_SHIFT, start

    @cold
    def defined_bits(self, address: int) -> int:
        """The bits of a byte that are defined."""
        if self.first_undefined(address, address + 1) > address:
            return ALL_BITS
        if not self.has_origin or _skip(self.has_origin, address, address + 1, 0) > address:
            return 0
        return peek(self.origin_slot(address), np.int64) & ALL_BITS

    @cold
    def origin_slot(self, address: int) -> int:
        if self.contended:
            self.lock.acquire()
        page = self.pages.get(address // _PAGE)
        if not page:
            page = Arena.at(self.arena).take(8 * _PAGE)
            self.pages.put(Arena.at(self.arena), address // _PAGE, page)
        if self.contended:
            self.lock.release()
        return page + 8 * (address & _PAGE - 1)

    @cold
    def allocate(self, with_origins: bool) -> None:
        length, arena = (self.size >> 3) + 8, Arena.at(self.arena)
        self.lock.acquire()
        defined, has_origin = self.defined, self.has_origin
        if not defined:
            defined = arena.take(length)
            if self.starts_defined:
                fill_bytes(defined, -1, length)
        if with_origins and not has_origin:
            has_origin = arena.take(length)  # whose lock also makes the fill visible to other CPUs
        self.defined, self.has_origin = defined, has_origin
        self.lock.release()
