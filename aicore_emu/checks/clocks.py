"""Happens-before within a core: a vector clock for each pipe, and for each flag that is up.

A core numbers its accesses. A clock holds, for each pipe, the stamp up to which that pipe's
accesses have finished.
"""

from typing import Annotated

import numpy as np

from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.hardware import (
    FLAG_COUNT,
    PipeID,
    flag_setting_pipe,
    flag_waiting_pipe,
)

PIPES = 8
_SCRATCH_FLAG = FLAG_COUNT
"""An extra flag, which `Clocks.order` sets and waits for."""


@struct
class Clock(Struct):
    """A vector clock: for each pipe, the stamp of the last access known to have finished."""

    stamps: Annotated[list[int], PIPES]


@traced
def _copy(target: Lanes, source: Lanes) -> None:
    lanes.store(target, lanes.load(source, np.int64, PIPES))


@traced
def _join(target: Lanes, source: Lanes) -> None:
    both = (lanes.load(address, np.int64, PIPES) for address in (target, source))
    lanes.store(target, lanes.larger(*both))


@struct
class Clocks(Struct):
    """All the vector clocks of one core."""

    now: int
    known: Annotated[list[Clock], PIPES]
    """What has finished before anything that a pipe is given from now on."""
    published: Annotated[list[int], PIPES]
    """The highest stamp of a pipe that any clock may hold. No clock tells later ones apart."""
    flags: Annotated[list[Clock], _SCRATCH_FLAG + 1]

    def drained(self, pipe: int, into: Clock) -> None:
        """Write the clock of all that has finished once the pipe has drained."""
        _copy(address_of(into), address_of(self.known[pipe]))
        into.stamps[pipe] = self.published[pipe] = self.now

    def set(self, flag: int) -> None:
        self.drained(flag_setting_pipe(flag), self.flags[flag])

    def wait(self, flag: int) -> None:
        self.learn(flag_waiting_pipe(flag), self.flags[flag])

    def order(self, first: int, second: int) -> None:
        """A set and its wait, or a barrier where the pipes are the same."""
        self.drained(first, self.flags[_SCRATCH_FLAG])
        self.learn(second, self.flags[_SCRATCH_FLAG])

    def learn(self, pipe: int, clock: Clock) -> None:
        """Order the pipe's later instructions after all that the clock holds."""
        _join(address_of(self.known[pipe]), address_of(clock))
        if pipe == PipeID.PIPE_S:  # which issues the instructions of all the others
            for other in range(1, PIPES):
                _join(address_of(self.known[other]), address_of(clock))

    def barrier(self, pipe: int) -> None:
        if pipe != PipeID.PIPE_ALL:
            self.known[pipe].stamps[pipe] = self.published[pipe] = self.now
            return
        for other in range(PIPES):
            self.published[other] = self.flags[_SCRATCH_FLAG].stamps[other] = self.now
        self.learn(PipeID.PIPE_S, self.flags[_SCRATCH_FLAG])
