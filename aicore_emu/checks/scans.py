"""Passes over what all the cores did in GM, once they have ended.

A pass stops after some work and is called again until it is done, so that Ctrl-C is heard.
"""

import ctypes
from typing import Annotated

from aicore_emu.checks.arena import Arena, ArenaList, Map, mix
from aicore_emu.checks.findings import Origin, Stage
from aicore_emu.checks.shadow import Shadow
from aicore_emu.checks.sorted_runs import SortedRuns
from aicore_emu.jit.structs import Struct, struct

SHOWN_GAPS = 4


@struct
class UndefinedOutput(Struct):
    """Undefined bytes in a result, which one source line read and another stored."""

    origin: int
    start: int
    stop: int
    """With `start`, the first contiguous part."""
    size: int
    """Bytes in all."""


_OUTPUT_SIZE = ctypes.sizeof(UndefinedOutput)


@struct
class Scan(Struct):
    """The state of a pass that can be paused."""

    arena: int
    runs: SortedRuns
    work: int
    pause_at: int
    done: bool
    found: ArenaList
    index: Map
    """From a key to its place in `found`, counted from 1."""

    def goes_on(self) -> bool:
        self.work += 1
        return self.work < self.pause_at


@struct
class GapScan(Scan):
    size: int
    position: int
    """The bytes below it have been looked at."""
    missing: int
    """How many of those no core has written."""
    missing_before: int
    """The same count one period earlier; see `SortedRuns.skip_periods`."""
    gap_count: int
    gaps: Annotated[list[int], 2 * SHOWN_GAPS]
    """The start and the stop of each of the first gaps."""


@struct
class UndefinedScan(Scan):
    size: int
    position: int
    """The bytes below it have been looked at."""
    shadow: int


def find_gaps(scan: GapScan) -> None:
    """The bytes below `size` that no access covers."""
    runs = scan.runs
    while scan.goes_on():
        start = min(runs.start, scan.size) if runs.advance(Arena.at(scan.arena)) else scan.size
        if start > scan.position:
            _count_gap(scan, scan.position, start)
        if start == scan.size:
            scan.done = True
            return
        if runs.periods_seen:
            each = scan.missing - scan.missing_before
            if runs.periods_seen >= 2 and (not each or scan.gap_count > SHOWN_GAPS):
                scan.missing += each * runs.skip_periods(scan.size)
            scan.missing_before = scan.missing
        scan.position = max(runs.horizon, runs.reach)


def _count_gap(scan: GapScan, start: int, stop: int) -> None:
    if scan.gap_count < SHOWN_GAPS:
        scan.gaps[2 * scan.gap_count], scan.gaps[2 * scan.gap_count + 1] = start, stop
    scan.gap_count += 1
    scan.missing += stop - start


def find_undefined_outputs(scan: UndefinedScan) -> None:
    """The undefined bytes below `size` that have an origin."""
    shadow, arena = Shadow.at(scan.shadow), Arena.at(scan.arena)
    start = shadow.first_undefined(scan.position, scan.size)
    while start < scan.size and scan.goes_on():
        origin, stop = shadow.origin_at(start, scan.size)
        if origin:
            stored = Origin.at(origin)
            reader = Origin.at(stored.before) if stored.stage == Stage.STORED else stored
            key = mix(mix(0, stored.location.instruction.site), reader.location.instruction.site)
            if not scan.index.get(key):
                output = UndefinedOutput.at(scan.found.append(arena, _OUTPUT_SIZE))
                output.origin, output.start, output.stop = origin, start, start
                scan.index.put(arena, key, scan.found.count)
            output = UndefinedOutput.at(scan.found.address, scan.index.get(key) - 1)
            output.stop = stop if output.stop == start else output.stop
            output.size += stop - start
        start = shadow.first_undefined(stop, scan.size)
    scan.position, scan.done = start, start >= scan.size
