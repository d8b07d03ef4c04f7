"""Cores that wait for a word in GM.

Polls, and writes that may be signals, are made while no other core runs. The cores take turns in a
fixed order, so what a poll sees does not depend on scheduling; and a loop that waits for too few
signals ends before the rest are given, which shows its race.
"""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from aicore_emu.jit.words import text_at
from aicore_emu.machine.faults import CALLER_MARK
from aicore_emu.machine.state import Access, Core, Poll, Request

LARGEST_SIGNAL = 4096
"""Bytes. A longer copy moves data."""
_MOST_IDLE_POLLS = 1 << 14
"""Unchanged reads, by all cores together, after which the loops count as endless."""

_Place = tuple[int, int, int]
"""A source line, and the host address and the extent of what it reads."""


class PollingCore(Protocol):
    """What is needed of a `CoreRun`."""

    index: int
    core: Core
    waiting: Request
    alone: bool


C = TypeVar("C", bound=PollingCore)


@dataclass
class _Poller:
    seen: dict[_Place, bytes] = field(default_factory=dict)
    """What it has read in its last turn."""
    repeats_left: int = 0
    spinning: bool = False
    """Whether it ended that turn by reading the same again."""
    stuck: bool = False
    """Whether that was a long turn, in which it did nothing else in GM."""
    turn: int = 0

    def can_progress(self) -> bool:
        """Whether another turn could make progress."""
        changed = (ctypes.string_at(*place[1:]) != data for place, data in self.seen.items())
        return not self.spinning or any(changed)


class Polls:
    """Decides which of the cores that poll GM, or write what may be polled, runs next."""

    def __init__(self, lines: Mapping[str, Poll]) -> None:
        self.lines = lines
        self.pollers: dict[int, _Poller] = {}
        self.turns = 0

    def must_wait(self, run: PollingCore) -> bool:
        """Whether the core must wait for its turn, before it uses a tensor that can be written."""
        core, poller = run.core, self.pollers.setdefault(run.index, _Poller())
        access = Access.at(core.request_value)
        small = access.length * access.rows * access.planes <= LARGEST_SIGNAL
        shared = small and core.buffers[access.buffer].host != 0
        reads = shared and not access.write
        core.poll = self._poll_at(core.site) if reads else Poll.NONE
        if not core.poll:
            poller.stuck = False
        if not run.alone:
            poller.spinning = False
            return bool(core.poll) or (shared and access.write)
        if not core.poll:
            return False
        poller.repeats_left -= not self._read(run)
        poller.spinning = poller.repeats_left < 0
        return poller.spinning

    def _poll_at(self, site: int) -> Poll:
        """In C++, the loop may be in any of the callers."""
        chain = text_at(site).split(CALLER_MARK)
        return next((self.lines[line] for line in chain if line in self.lines), Poll.NONE)

    def _read(self, run: PollingCore) -> bool:
        """Whether the poll finds anything new."""
        access, poller = Access.at(run.core.request_value), self.pollers[run.index]
        place = run.core.site, access.host, access.extent
        before, poller.seen[place] = poller.seen.get(place), ctypes.string_at(*place[1:])
        return before != poller.seen[place]

    def release(self, runs: Sequence[C]) -> list[C]:
        """The core that runs next, or none if no core can make progress."""
        waiting = [run for run in runs if run.waiting == Request.POLL]
        # Only one poller checks after each signal. If all did, a barrier would take n * n turns.
        first_poller = [run for run in waiting if run.core.poll][:1]
        waiting.sort(key=lambda run: self.pollers[run.index].turn)
        ready = next(
            (run for run in first_poller + waiting if self.pollers[run.index].can_progress()), None
        )
        run = ready or next((run for run in waiting if not self.pollers[run.index].stuck), None)
        if run is None:
            return []
        self.turns += 1
        repeats = 0 if ready else _MOST_IDLE_POLLS // len(waiting)
        self.pollers[run.index] = _Poller(repeats_left=repeats, stuck=not ready, turn=self.turns)
        if run.core.poll:
            self._read(run)
        run.alone = True
        return [run]
