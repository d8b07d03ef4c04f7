"""For each byte, the highest number that was marked on it: a binary tree over addresses."""

import ctypes

from aicore_emu.checks.arena import Arena, ArenaList
from aicore_emu.checks.strided_ranges import StridedRange
from aicore_emu.jit.primitives import bit_length, cold, lowest_bit
from aicore_emu.jit.structs import Struct, struct


@struct
class Node(Struct):
    lower: int
    upper: int
    """The halves, counted from 1; or 0 where nothing is marked."""
    whole: int
    """The highest mark on all of its bytes at once."""
    highest: int


_NODE_SIZE = ctypes.sizeof(Node)


def _block_bits(start: int, stop: int) -> int:
    """The log of the largest aligned block that starts there and fits."""
    return min(lowest_bit(start | 1 << 62), bit_length(stop - start) - 1)


@struct
class RangeTree(Struct):
    """A sparse segment tree, which gives the highest mark on any byte of a range."""

    nodes: ArenaList
    root: int
    height: int

    def clear(self) -> None:
        self.nodes.count = self.root = self.height = 0

    def node(self, number: int) -> Node:
        return Node.at(self.nodes.address, number - 1)

    def new_node(self, arena: Arena) -> int:
        node = Node.at(self.nodes.append(arena, _NODE_SIZE))
        node.lower = node.upper = node.whole = node.highest = 0
        return self.nodes.count

    @cold
    def mark(self, arena: Arena, byte_range: StridedRange, value: int) -> None:
        """Values must not fall from one call to the next."""
        while not self.root or byte_range.stop > 1 << self.height:
            lower, self.root = self.root, self.new_node(arena)
            self.height += 1
            self.node(self.root).lower = lower
            self.node(self.root).highest = self.node(lower).highest if lower else 0
        for run in range(byte_range.start, byte_range.stop, byte_range.stride):
            start = run
            while start < run + byte_range.length:
                bits, number = _block_bits(start, run + byte_range.length), self.root
                for level in range(self.height - 1, bits - 1, -1):
                    self.node(number).highest = value
                    number = self.half(arena, number, start >> level & 1)
                self.node(number).whole = self.node(number).highest = value
                start += 1 << bits

    def half(self, arena: Arena, number: int, upper: int) -> int:
        half = self.node(number).upper if upper else self.node(number).lower
        if not half:
            half = self.new_node(arena)
            if upper:
                self.node(number).upper = half
            else:
                self.node(number).lower = half
        return half

    @cold
    def highest(self, byte_range: StridedRange) -> int:
        """0 where no byte is marked."""
        found = 0
        for run in range(byte_range.start, byte_range.stop, byte_range.stride):
            start, stop = run, min(run + byte_range.length, 1 << self.height)
            while start < stop:
                bits, number, level = _block_bits(start, stop), self.root, self.height
                while number and level > bits:
                    node, level = self.node(number), level - 1
                    found = max(found, node.whole)
                    number = node.upper if start >> level & 1 else node.lower
                if number:
                    found = max(found, self.node(number).highest)
                start += 1 << bits
        return found
