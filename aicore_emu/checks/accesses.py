"""The records that the race checks keep of an access."""

import ctypes
from enum import IntEnum

from aicore_emu.checks.clocks import PIPES
from aicore_emu.checks.strided_ranges import StridedRange
from aicore_emu.jit.structs import Struct, struct


class Use(IntEnum):
    """What an access does to its bytes. An atomic write is WRITE plus its `Atomic`."""

    READ = 0
    WRITE = 1
    CACHED_READ = 5
    """A read through a cache, counted from when its bytes were loaded."""
    UNFLUSHED = 6
    """A scalar store, counted until its line is written back."""
    DIRTY_LINE = 7
    """The whole of that line, from its loading to its writing back."""
    UNREFRESHED_READ = 8
    """A multi-dimensional copy's read, counted from the last NdDmaDci."""


USES = 9
DIRECT_USES = Use.CACHED_READ.value
"""The uses below this are reads, writes and atomic writes. The rest concern the caches."""


def use_on_pipe(use: int, pipe: int) -> int:
    """One number, below `USES * PIPES`, for a use and the pipe that makes it."""
    return use * PIPES + pipe


def conflict(first: int, second: int) -> bool:
    """Whether two direct uses of a byte need an order."""
    return first != second or first == Use.WRITE


@struct
class PastAccess(Struct):
    """The bytes that one instruction accessed, when, and from which source line."""

    start: int
    stop: int
    length: int
    stride: int
    stamp: int
    """Its pipe has finished it once a vector clock holds this stamp for that pipe."""
    site: int
    form: int
    atomic_site: int
    """Where the atomic mode was set."""

    @property
    def byte_range(self) -> StridedRange:
        return StridedRange(self.start, self.stop, self.length, self.stride)

    def cover(self, byte_range: StridedRange) -> None:
        """Make this the record of those bytes."""
        self.start, self.stop = byte_range.start, byte_range.stop
        self.length, self.stride = byte_range.length, byte_range.stride


@struct
class GmAccess(PastAccess):
    """The GM bytes that one source line accessed on one core, for the checks between cores."""

    core: int
    tensor: int
    use: int
    pipe: int
    signals: int
    """How many signals the core had exchanged with others when the access began."""
    last_signals: int
    """The same count when it ended."""
    fill: int
    """The constant that it writes, as in `fills`."""
    polls: int
    """The `Poll` that it is, or 0."""
    seen: int
    """Whether a poll has read what it wrote."""


GM_ACCESS_SIZE = ctypes.sizeof(GmAccess)
