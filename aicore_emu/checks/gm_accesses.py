"""A core's summary of what it did in GM."""

from aicore_emu.checks.arena import mix
from aicore_emu.checks.clocks import FLAGS, PIPES, Clock
from aicore_emu.checks.state import VISIT_SIZE, Checker, Use, Visit
from aicore_emu.checks.strided_ranges import Patch, union
from aicore_emu.jit.primitives import cold, move_bytes
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.hardware import Memory, PipeID
from aicore_emu.machine.state import Access, Core

_COALESCED_FROM = 256
"""Visits. Coalescing fewer would cost more than it saves."""


def use_of(core: Core, access: Access) -> int:
    if access.write and access.memory == Memory.GM and access.pipe != PipeID.PIPE_S:
        return Use.WRITE + core.atomic
    return int(access.write)


@cold
def add(
    checker: Checker,
    core: Core,
    tensor: int,
    use: int,
    pipe: int,
    patch: Patch,
    site: int,
    form: int,
    signals: int,
    fill: int,
) -> None:
    """`signals` is the count at which the use began. It ends now."""
    visit = Visit.at(checker.visits.append(checker.arena, VISIT_SIZE))
    visit.deed.cover(patch)
    visit.deed.stamp, visit.deed.site, visit.deed.form = checker.clocks.now + 1, site, form
    visit.deed.atomic_site = core.atomic_site
    visit.core, visit.tensor, visit.use, visit.pipe = core.index, tensor, use, pipe
    visit.signals, visit.last_signals = signals, checker.signals
    visit.fill, visit.seen, visit.polls = fill, 0, core.poll
    if checker.visits.count - checker.sealed >= 2 * checker.coalesced + _COALESCED_FROM:
        coalesce(checker, False)


@cold
def coalesce(checker: Checker, drained: bool) -> None:
    """Join the visits since the last signal that continue each other, unless a clock tells them
    apart: a signal may then vouch for only the earlier. None will once all pipes have `drained`."""
    visits, kept = checker.visits, checker.sealed
    if visits.count - kept < 2:
        return
    for pipe in range(PIPES):
        checker.partings[pipe].count = 0
    if not drained:
        _collect_partings(checker, Visit.at(visits.address, kept).deed.stamp)
    checker.open_visits.clear()
    for index in range(kept, visits.count):
        visit = Visit.at(visits.address, index)
        line = mix(mix(0, visit.deed.site), visit.deed.form)
        key = mix(line, 64 * visit.tensor + 8 * visit.use + visit.pipe)
        latest = checker.open_visits.get(key)
        if not latest or not _absorbs(checker, Visit.at(visits.address, latest - 1), visit):
            move_bytes(visits.address + kept * VISIT_SIZE, address_of(visit), VISIT_SIZE)
            kept += 1
            checker.open_visits.put(checker.arena, key, kept)
    visits.count, checker.coalesced = kept, kept - checker.sealed


def seal(checker: Checker, drained: bool) -> None:
    """At a signal."""
    coalesce(checker, drained)
    checker.sealed, checker.coalesced = checker.visits.count, 0


def _collect_partings(checker: Checker, first: int) -> None:
    clocks = checker.clocks
    _note_partings(checker, checker.signal.finished, first)
    for pipe in range(PIPES):
        _note_partings(checker, clocks.known[pipe], first)
    for flag in range(FLAGS):
        if clocks.flags[flag].stamps[flag >> 6] >= first:  # which is the highest of its stamps
            _note_partings(checker, clocks.flags[flag], first)


@cold
def _note_partings(checker: Checker, clock: Clock, first: int) -> None:
    for pipe in range(PIPES):
        if clock.stamps[pipe] >= first:
            checker.partings[pipe].push(checker.arena, clock.stamps[pipe])


def _absorbs(checker: Checker, old: Visit, new: Visit) -> bool:
    # Scalar stores have a fill each, and would never join.
    if old.signals != new.signals or (old.fill != new.fill and new.pipe != PipeID.PIPE_S):
        return False
    partings = checker.partings[new.pipe]
    for index in range(partings.count):
        if old.deed.stamp <= partings.word(index) < new.deed.stamp:
            return False
    both = union(old.deed.patch, new.deed.patch)
    if both.length:
        old.deed.cover(both)
        old.fill = old.fill if old.fill == new.fill else 0
    return both.length > 0
