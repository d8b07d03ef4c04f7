"""The contiguous runs of many strided accesses, merged into the order of their addresses."""

import ctypes

import numpy as np

from aicore_emu.checks.accesses import GmAccess
from aicore_emu.checks.arena import Arena, ArenaList
from aicore_emu.jit.primitives import cold, peek
from aicore_emu.jit.structs import Struct, struct

NO_ADDRESS = 1 << 62
"""Beyond every address."""


@struct
class Pending(Struct):
    """The next run of an access that has begun."""

    start: int
    index: int


_PENDING_SIZE = ctypes.sizeof(Pending)


@struct
class SortedRuns(Struct):
    """An iterator over the runs. A min-heap holds the next run of each access that has begun."""

    accesses: int
    count: int
    order: int
    """The address of the accesses' indices, sorted by their start."""
    entered: int
    heap: ArenaList

    index: int
    start: int
    stop: int
    """The present run, and its access."""
    horizon: int
    """The highest stop so far of a run that is the last of its access."""
    reach: int
    """The highest stop so far of any other run."""
    steady_runs: int
    """Runs since an access began or ended."""

    def access(self, index: int) -> GmAccess:
        return GmAccess.at(self.accesses, index)

    def pending(self, place: int) -> Pending:
        return Pending.at(self.heap.address, place)

    @property
    def next_index(self) -> int:
        return peek(self.order + 8 * self.entered, np.int64)

    @property
    def next_entry(self) -> int:
        return self.access(self.next_index).start if self.entered < self.count else NO_ADDRESS

    @cold
    def advance(self, arena: Arena) -> bool:
        """Move on to the next run, if there is one."""
        before, resumed = self.start, False
        if self.heap.count and self.pending(0).start < self.next_entry:
            self.start, self.index, resumed = self.pending(0).start, self.pending(0).index, True
        elif self.entered < self.count:
            self.start, self.index = self.next_entry, self.next_index
            self.entered += 1
        else:
            return False
        access = self.access(self.index)
        self.stop = self.start + access.length
        steady = resumed and self.stop < access.stop and not before < self.horizon <= self.start
        self.steady_runs = self.steady_runs + 1 if steady else 0
        if self.stop < access.stop:
            self.reach = max(self.reach, self.stop)
            if resumed:
                self.sift_down(self.start + access.stride, self.index)
            else:
                self.insert(arena, self.start + access.stride, self.index)
        else:
            self.horizon = max(self.horizon, self.stop)
            if resumed:
                self.heap.count -= 1
                last = self.pending(self.heap.count)
                self.sift_down(last.start, last.index)
        return True

    def insert(self, arena: Arena, start: int, index: int) -> None:
        self.heap.append(arena, _PENDING_SIZE)
        place = self.heap.count - 1
        while place and self.is_before(start, index, place - 1 >> 1):
            parent = self.pending(place - 1 >> 1)
            self.put(place, parent.start, parent.index)
            place = place - 1 >> 1
        self.put(place, start, index)

    @cold
    def sift_down(self, start: int, index: int) -> None:
        """Replace the top of the heap, and sift down."""
        place, child = 0, 1
        while child < self.heap.count:
            if child + 1 < self.heap.count:
                sibling = self.pending(child + 1)
                child += self.is_before(sibling.start, sibling.index, child)
            if self.is_before(start, index, child):
                break
            self.put(place, self.pending(child).start, self.pending(child).index)
            place, child = child, 2 * child + 1
        self.put(place, start, index)

    def is_before(self, start: int, index: int, place: int) -> bool:
        other = self.pending(place)
        return start < other.start or (start == other.start and index < other.index)

    def put(self, place: int, start: int, index: int) -> None:
        self.pending(place).start, self.pending(place).index = start, index

    @property
    def periods_seen(self) -> int:
        """At the end of each round of the pending accesses, how many have passed with no change."""
        whole = self.heap.count > 0 and self.steady_runs % self.heap.count == 0
        return self.steady_runs // self.heap.count if whole else 0

    @cold
    def skip_periods(self, end: int) -> int:
        """Where the pending accesses share a stride, as the columns of a matrix do, each period is
        like the last. Pass over those before `end` and the next change, and return their number."""
        stride, end = self.access(self.index).stride, min(end, self.next_entry)
        if self.horizon > self.start:
            end = min(end, self.horizon)
        for place in range(self.heap.count):
            access = self.access(self.pending(place).index)
            if access.stride != stride:
                return 0
            end = min(end, access.stop - access.length)
        periods = max((end - self.start) // stride - 1, 0)
        for place in range(self.heap.count):
            self.pending(place).start += periods * stride
        self.start += periods * stride
        self.reach += periods * stride
        return periods
