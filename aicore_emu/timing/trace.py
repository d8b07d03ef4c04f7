"""What a core issued, in the few figures that time depends on. Nothing here is a time."""

from enum import IntEnum

from aicore_emu.jit.structs import Struct, struct

STEP_SIZE = 8
MOST_CALLS = 63
AFTER_BARRIER = 64
"""In a step's `calls`: a barrier on the vector pipe came first. Too common to be a step."""
MOST_AMOUNT = 2**31 - 1


class Control(IntEnum):
    """The kinds of step beside the members of `Cost`. `amount` is the subject of the `Sync`."""

    SET = 32
    WAIT = 33
    ORDER = 34
    BARRIER = 35
    SYNC_ALL = 36
    CROSS_SET = 37
    CROSS_WAIT = 38
    SWEEP = 39
    """Comes before a vector function, whose figures need two steps. `amount` counts the operations
    at the ends of its lines, and `detail` is a `pair` of the divisions and stores for 64 lanes. The
    function's own has the plain operations and the slow casts."""


# Bits of a step's `detail`. A vector instruction has its `banks.conflicts` above these.
NARROW = 1
"""A vector instruction whose widest operand has 16 bits or fewer."""
WIDE = 1
"""Mmad on float32, or Fixpipe to a 32-bit type."""
PARTIAL = 2
"""The last repeat is not full."""
BY_QUEUE = 1
"""A flag that a queue sets or awaits, with bookkeeping of its own."""
WITH_GM = 2
"""A copy or Fixpipe that is the core's next `Transfer`."""
DETAIL_SHIFT = 2


def pack(kind: int, pipe: int, calls: int, detail: int, amount: int) -> int:
    """One step. `calls` counts the instructions issued since the last, its own included."""
    return pipe | kind << 3 | calls << 9 | detail << 16 | amount << 32


def pair(high: int, low: int) -> int:
    return min(high, 1023) << 6 | min(low, 63)


def unpair(detail: int) -> tuple[int, int]:
    return detail >> 6, detail & 63


def unpack(step: int) -> tuple[int, int, int, int, int]:
    return step >> 3 & 63, step & 7, step >> 9 & 127, step >> 16 & 0xFFFF, step >> 32


# Bits of `Transfer.traits`.
WRITES = 1
BYPASSES_L2 = 2
FOR_CUBE = 4
"""The local end is not UB."""
CONVERTS = 8
"""The layout changes on the way, between ND and NZ."""
MOST_ALIGNMENT = 512
ALIGNMENT_SHIFT = 4
"""Above this: the largest power of two that divides the address of every run, up to
`MOST_ALIGNMENT`, which no line exceeds."""


@struct
class Transfer(Struct):
    """The GM side of a copy: `runs` runs of `length` bytes. With no runs, it marks a `sync_all`."""

    place: int
    """`address * MAX_TENSORS + tensor`."""
    length: int
    runs: int
    traits: int


@struct
class Label(Struct):
    """The instruction behind a step of work, for traces."""

    form: int
    site: int
