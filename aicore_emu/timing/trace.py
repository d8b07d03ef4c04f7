"""The format of a core's trace: what it issued, in the few figures that time depends on."""

import ctypes
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from aicore_emu.jit.primitives import peek
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.state import MAX_TENSORS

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
    FUNCTION_WORK = 39
    """The first of a vector function's two steps. `amount` counts the operations at the ends of its
    rows, and `detail` is a `pair` of the divisions and stores for 64 lanes. The `detail` of the
    second step is a `pair` of the plain operations and the slow casts."""


# Bits of a step's `detail`.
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
"""Above this: the bank conflicts of a vector instruction, or the memory that a copy writes."""


# Where the fields of a step lie in its 64-bit word. The pipe has the lowest bits.
_KIND_AT, _CALLS_AT, _DETAIL_AT, _AMOUNT_AT = 3, 9, 16, 32
_PAIR_HIGH_AT = 6
_MOST_HIGH, _MOST_LOW = 1023, 63


@dataclass(frozen=True)
class Step:
    """One entry of a trace: the work of an instruction, or a sync."""

    kind: int
    """A `Cost` or a `Control`."""
    pipe: int
    calls: int
    """The instructions issued since the last step, this one included."""
    detail: int
    amount: int
    """Repeats, bytes, fractals or elements, according to `kind`."""


def pack(kind: int, pipe: int, calls: int, detail: int, amount: int) -> int:
    """The word that holds a `Step`."""
    word = pipe | kind << _KIND_AT | calls << _CALLS_AT
    return word | detail << _DETAIL_AT | amount << _AMOUNT_AT


def _bits(word: int, start: int, stop: int) -> int:
    return word >> start & (1 << stop - start) - 1


def step_at(address: int) -> Step:
    word = peek(address, np.int64)
    return Step(
        _bits(word, _KIND_AT, _CALLS_AT),
        _bits(word, 0, _KIND_AT),
        _bits(word, _CALLS_AT, _DETAIL_AT),
        _bits(word, _DETAIL_AT, _AMOUNT_AT),
        word >> _AMOUNT_AT,
    )


def unpack_steps(steps: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The `kind` and the `amount` of each."""
    words = np.frombuffer(steps, np.int64)
    return words >> _KIND_AT & (1 << _CALLS_AT - _KIND_AT) - 1, words >> _AMOUNT_AT


def pair(high: int, low: int) -> int:
    """Two counts in one `detail`. Each saturates."""
    return min(high, _MOST_HIGH) << _PAIR_HIGH_AT | min(low, _MOST_LOW)


def unpair(detail: int) -> tuple[int, int]:
    return detail >> _PAIR_HIGH_AT, detail & _MOST_LOW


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
STRIDES_SHIFT = 16
"""Above this: the same for the strides alone, or 0 where the alignment is too little to count."""


@struct
class Transfer(Struct):
    """The GM side of a copy: `runs` runs of `length` bytes. With no runs, it marks a `sync_all`."""

    place: int
    """`address * MAX_TENSORS + tensor`."""
    length: int
    runs: int
    traits: int

    @property
    def tensor(self) -> int:
        return self.place % MAX_TENSORS

    @property
    def alignment(self) -> int:
        return self.traits >> ALIGNMENT_SHIFT & 2 * MOST_ALIGNMENT - 1

    def align(self) -> None:
        """Work out the alignment, from the address and the strides."""
        strides = self.traits >> STRIDES_SHIFT
        bits = self.place // MAX_TENSORS | strides if strides else MOST_ALIGNMENT
        self.traits ^= (self.alignment ^ bits & -bits) << ALIGNMENT_SHIFT


@struct
class Label(Struct):
    """The instruction behind a step, for timelines."""

    form: int
    site: int


TRANSFER_SIZE, LABEL_SIZE = ctypes.sizeof(Transfer), ctypes.sizeof(Label)
