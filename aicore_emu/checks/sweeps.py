"""Passes over what all the cores did in GM, once they have ended."""

import ctypes
from typing import Annotated

import numpy as np

from aicore_emu.checks.clocks import PIPES
from aicore_emu.checks.heap import Arena, Map, Series, mix
from aicore_emu.checks.patches import shared
from aicore_emu.checks.shadow import Shadow
from aicore_emu.checks.state import Origin, Stage, Visit
from aicore_emu.native.primitives import peek, rarely
from aicore_emu.native.structs import Struct, address_of, struct

SHOWN_GAPS = 4
_FAR = 1 << 62


@struct
class Clash(Struct):
    """Two lines whose uses of a tensor, on different cores, nothing orders."""

    first: int
    second: int
    """Addresses of the first pair of visits."""
    start: int
    stop: int
    count: int


@struct
class Spill(Struct):
    """Junk in a result, from one line that read it and one that stored it."""

    origin: int
    start: int
    stop: int
    """The first stretch."""
    size: int


CLASH_SIZE, SPILL_SIZE = ctypes.sizeof(Clash), ctypes.sizeof(Spill)


@struct
class Sweep(Struct):
    arena: int
    visits: int
    count: int
    """Sorted by their start, within each group."""
    found: Series
    index: Map
    active: Annotated[list[Series], 8]
    """For each use, the visits that reach past the present start."""

    # Clashes.
    by_epoch: bool
    """Whether visits are grouped by their count of signals, as well as by tensor."""
    rivals: Annotated[list[int], 8]
    views: int
    """For each core, the address of its views; or 0 where every signal is a `sync_all` of all."""
    involved: Series
    """Pairs of words: a clash's index, and a core."""

    # Gaps and junk.
    size: int
    shadow: int
    missing: int
    gap_count: int
    gaps: Annotated[list[int], 2 * SHOWN_GAPS]


def _word(address: int, index: int) -> int:
    return peek(address + 8 * index, np.int64)


def _precedes(sweep: Sweep, first: Visit, second: Visit) -> bool:
    if not sweep.views:
        return first.last_signals < second.signals
    view = _word(_word(sweep.views, second.core), second.signals)
    if not _word(view, 0) <= first.core < _word(view, 1):
        return False
    return _word(view, (1 + first.core - _word(view, 0)) * PIPES + first.pipe) >= first.deed.stamp


def find_clashes(sweep: Sweep) -> None:
    for index in range(sweep.count):
        visit, before = Visit.at(sweep.visits, index), Visit.at(sweep.visits, max(index - 1, 0))
        regroup = visit.tensor != before.tensor
        regroup |= sweep.by_epoch and visit.signals != before.signals
        for use in range(8):
            if regroup or not index:
                sweep.active[use].count = 0
            elif sweep.rivals[visit.use] >> use & 1:
                _hold_against(sweep, visit, sweep.active[use])
        sweep.active[visit.use].push(Arena.at(sweep.arena), address_of(visit))


def _hold_against(sweep: Sweep, visit: Visit, active: Series) -> None:
    for index in range(active.count - 1, -1, -1):
        other = Visit.at(active.word(index))
        spent = other.deed.stop <= visit.deed.start
        if not spent and other.core != visit.core:
            start, stop = shared(other.deed.patch, visit.deed.patch)
            if stop and not _precedes(sweep, other, visit) and not _precedes(sweep, visit, other):
                _count_clash(sweep, other, visit, start, stop)
                # The newcomer stands for it, lest n cores on one spot make n * n pairs.
                spent = (
                    other.deed.site == visit.deed.site
                    and other.use == visit.use
                    and other.deed.stop <= visit.deed.stop
                    and visit.deed.patch.is_solid
                )
        if spent:
            active.remove_word(index)


@rarely
def _count_clash(sweep: Sweep, first: Visit, second: Visit, start: int, stop: int) -> None:
    arena = Arena.at(sweep.arena)
    sides = mix(mix(0, first.deed.site), first.use) + mix(mix(0, second.deed.site), second.use)
    key = mix(sides, first.tensor)
    if not sweep.index.get(key):
        clash = Clash.at(sweep.found.append(arena, CLASH_SIZE))
        clash.first, clash.second = address_of(first), address_of(second)
        clash.start, clash.stop = start, stop
        sweep.index.put(arena, key, sweep.found.count)
    number = sweep.index.get(key) - 1
    Clash.at(sweep.found.address, number).count += 1
    for core in (first.core, second.core):
        if not sweep.index.get(mix(key, core)):
            sweep.index.put(arena, mix(key, core), 1)
            sweep.involved.push(arena, number)
            sweep.involved.push(arena, core)


def find_gaps(sweep: Sweep) -> None:
    """The bytes below `size` that no visit covers. Where runs repeat, one period tells all."""
    active, entered, at = sweep.active[0], 0, 0
    anchor = missed = -1
    while at < sweep.size:
        while entered < sweep.count and Visit.at(sweep.visits, entered).deed.start <= at:
            active.push(Arena.at(sweep.arena), address_of(Visit.at(sweep.visits, entered)))
            entered, anchor = entered + 1, -1
        change = Visit.at(sweep.visits, entered).deed.start if entered < sweep.count else _FAR
        resume = change = min(change, sweep.size)
        covered, period = at, 0
        for index in range(active.count - 1, -1, -1):
            patch = Visit.at(active.word(index)).deed.patch
            if patch.stop <= at:
                active.remove_word(index)
                anchor = -1
                continue
            run = patch.run_after(at)
            covered = max(covered, run + patch.length) if run <= at else covered
            resume, change = min(resume, run), min(change, patch.stop)
            period = patch.stride if period == 0 or period == patch.stride else -1
        if period > 0 and anchor >= 0 and at == anchor + period:
            shown = sweep.missing == missed or sweep.gap_count > SHOWN_GAPS
            periods = (change - at) // period if shown else 0
            sweep.missing += periods * (sweep.missing - missed)
            at, anchor = at + periods * period, -1
            continue
        if anchor < 0 or at > anchor + period:
            anchor, missed = at, sweep.missing
        if covered == at:
            _count_gap(sweep, at, resume)
        at = resume if covered == at else covered


def _count_gap(sweep: Sweep, start: int, stop: int) -> None:
    if sweep.gap_count < SHOWN_GAPS:
        sweep.gaps[2 * sweep.gap_count], sweep.gaps[2 * sweep.gap_count + 1] = start, stop
    sweep.gap_count += 1
    sweep.missing += stop - start


def find_spills(sweep: Sweep) -> None:
    shadow, arena = Shadow.at(sweep.shadow), Arena.at(sweep.arena)
    start = shadow.first_undefined(0, sweep.size)
    while start < sweep.size:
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
