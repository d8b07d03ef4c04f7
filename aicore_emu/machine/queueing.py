"""What an instruction tells `aicore_emu.fusion`: whether its loop may wait, and what it computes.

Any other loop flushes the queue before its plan. A plan with no loop calls `flush` itself before
it reads or writes memory.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from aicore_emu.dtypes import DType
from aicore_emu.jit.cache import Entry
from aicore_emu.jit.lanes import Lanes
from aicore_emu.jit.primitives import call_native, inlined
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.state import Core

Loop = Callable[[Core], None]


class Fold(NamedTuple):
    """How to fold many repeats into one: raw lanes `enter` a form that is quick to `combine`."""

    combine: Callable[[Lanes, Lanes], Lanes]
    enter: Callable[[Lanes], Lanes] = lambda raw: raw
    leave: Callable[[Lanes], Lanes] = lambda raw: raw


class LaneFunction(NamedTuple):
    """What `lanewise_loop` computes. Its bits, NaNs too, must not be the compiler's choice."""

    compute: Callable[..., Lanes]
    dst: DType
    sources: tuple[DType, ...]
    scalar: Callable[[Lanes, Lanes], Lanes] | None = None
    fold: Fold | None = None
    keeps_bytes: bool = False
    """Whether it turns integers into floats, in order, and exactly as far as a byte reaches."""
    of_integers: Callable[[Lanes], Lanes] | None = None
    """What it makes of the result of such a function, from that function's source."""


class Queueing(IntEnum):
    NEVER = 0
    OPAQUE = 1
    LANES = 2
    BROADCAST = 3
    """Each block of dst is filled with the next element of the source."""
    COPY = 4
    PADDED_COPY = 5
    """A copy, at those times when it neither pads nor sets the pad register."""


def queueable(loop: Loop, kind: Queueing, function: LaneFunction | None = None) -> Loop:
    """Marks a loop that may run later, on another `Core`.

    That has only the variant, the iteration, the scalar operand, `counter_mode`, and the host
    address, memory and geometry of each access. The loop must write all of its first access.
    """
    vars(loop)["queueing"] = kind, function
    return loop


def queueing_of(loop: Loop) -> tuple[Queueing, LaneFunction | None]:
    found: tuple[Queueing, LaneFunction | None] = vars(loop).get("queueing", (Queueing.NEVER, None))
    return found


@inlined
def flush(core: Core) -> None:
    """Bring memory up to date with every instruction issued so far."""
    if core.queued:
        call_native(core.flush_queue, core)


def flush_from_host(core: Core) -> None:
    """As `flush`, for Python that runs on the core's own greenlet."""
    if core.queued:
        Entry(core.flush_queue)(address_of(core))
