"""Passes over what all the cores did in GM, once they have ended.

A pass stops after some work and is called again until it is done, so that Ctrl-C is heard.
"""

import ctypes
from typing import Annotated

from aicore_emu.checks.arena import Arena, ArenaList, Map, mix
from aicore_emu.checks.runs import Runs
from aicore_emu.checks.shadow import Shadow
from aicore_emu.checks.state import Origin, Stage
from aicore_emu.jit.structs import Struct, struct

SHOWN_GAPS = 4


@struct
class Spill(Struct):
    """Junk in a result, from one line that read it and one that stored it."""

    origin: int
    start: int
    stop: int
    """The first stretch."""
    size: int


SPILL_SIZE = ctypes.sizeof(Spill)


@struct
class Sweep(Struct):
    arena: int
    runs: Runs
    work: int
    pause_at: int
    done: bool
    found: ArenaList
    index: Map

    # Gaps and junk.
    size: int
    settled: int
    """The bytes below it have been looked at."""
    shadow: int
    missing: int
    missed: int
    """The same, a period ago."""
    gap_count: int
    gaps: Annotated[list[int], 2 * SHOWN_GAPS]

    def goes_on(self) -> bool:
        self.work += 1
        return self.work < self.pause_at


def find_gaps(sweep: Sweep) -> None:
    """The bytes below `size` that no visit covers."""
    runs = sweep.runs
    while sweep.goes_on():
        start = min(runs.start, sweep.size) if runs.advance(Arena.at(sweep.arena)) else sweep.size
        if start > sweep.settled:
            _count_gap(sweep, sweep.settled, start)
        if start == sweep.size:
            sweep.done = True
            return
        if runs.periods_seen:
            each = sweep.missing - sweep.missed
            if runs.periods_seen >= 2 and (not each or sweep.gap_count > SHOWN_GAPS):
                sweep.missing += each * runs.skip_periods(sweep.size)
            sweep.missed = sweep.missing
        sweep.settled = max(runs.horizon, runs.reach)


def _count_gap(sweep: Sweep, start: int, stop: int) -> None:
    if sweep.gap_count < SHOWN_GAPS:
        sweep.gaps[2 * sweep.gap_count], sweep.gaps[2 * sweep.gap_count + 1] = start, stop
    sweep.gap_count += 1
    sweep.missing += stop - start


def find_spills(sweep: Sweep) -> None:
    shadow, arena = Shadow.at(sweep.shadow), Arena.at(sweep.arena)
    start = shadow.first_undefined(sweep.settled, sweep.size)
    while start < sweep.size and sweep.goes_on():
        origin, stop = shadow.junk_at(start, sweep.size)
        if origin:
            stored = Origin.at(origin)
            reader = Origin.at(stored.before) if stored.stage == Stage.STORED else stored
            key = mix(mix(0, stored.mention.party.site), reader.mention.party.site)
            if not sweep.index.get(key):
                spill = Spill.at(sweep.found.append(arena, SPILL_SIZE))
                spill.origin, spill.start, spill.stop = origin, start, start
                sweep.index.put(arena, key, sweep.found.count)
            spill = Spill.at(sweep.found.address, sweep.index.get(key) - 1)
            spill.stop = stop if spill.stop == start else spill.stop
            spill.size += stop - start
        start = shadow.first_undefined(stop, sweep.size)
    sweep.settled, sweep.done = start, start >= sweep.size
