"""Each core's list of its accesses to GM, kept short by merging those that continue each other."""

from aicore_emu.checks.accesses import GM_ACCESS_SIZE, GmAccess, Use, use_on_pipe
from aicore_emu.checks.arena import mix
from aicore_emu.checks.clocks import PIPES, Clock
from aicore_emu.checks.state import Checker
from aicore_emu.checks.strided_ranges import StridedRange, union
from aicore_emu.jit.primitives import cold, move_bytes
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.hardware import FLAG_COUNT, Memory, PipeID, flag_setting_pipe
from aicore_emu.machine.state import Access, Core
from aicore_emu.machine.variants import Decoded

_COALESCED_FROM = 256
"""Accesses. Coalescing fewer would cost more than it saves."""


def use_of(core: Core, access: Access) -> int:
    if access.write and access.memory == Memory.GM:
        is_scalar = access.pipe == PipeID.PIPE_S
        return Use.WRITE + (Decoded.at(core.variant).scalar_atomic if is_scalar else core.atomic)
    return int(access.write)


@cold
def add(
    checker: Checker,
    core: Core,
    tensor: int,
    use: int,
    pipe: int,
    byte_range: StridedRange,
    site: int,
    form: int,
    signals: int,
    fill: int,
) -> None:
    """Add an access that ends now. `signals` is the core's count of signals when it began."""
    access = GmAccess.at(checker.gm_accesses.append(checker.arena, GM_ACCESS_SIZE))
    access.cover(byte_range)
    access.stamp, access.site, access.form = checker.clocks.now + 1, site, form
    access.atomic_site = core.atomic_site
    access.core, access.tensor, access.use, access.pipe = core.index, tensor, use, pipe
    access.signals, access.last_signals = signals, checker.signals
    access.fill, access.seen, access.polls = fill, 0, core.poll
    if checker.gm_accesses.count - checker.sealed >= 2 * checker.coalesced + _COALESCED_FROM:
        coalesce(checker, False)


@cold
def coalesce(checker: Checker, drained: bool) -> None:
    """Merge the accesses since the last signal that continue each other.

    Two stay apart if a vector clock holds a stamp between them, since a later signal may then order
    only the first. That cannot happen once all pipes have `drained`.
    """
    accesses, kept = checker.gm_accesses, checker.sealed
    if accesses.count - kept < 2:
        return
    for pipe in range(PIPES):
        checker.boundaries[pipe].count = 0
    if not drained:
        _collect_boundaries(checker, GmAccess.at(accesses.address, kept).stamp)
    checker.open_accesses.clear()
    for index in range(kept, accesses.count):
        access = GmAccess.at(accesses.address, index)
        line = mix(mix(0, access.site), access.form)
        key = mix(mix(line, access.tensor), use_on_pipe(access.use, access.pipe))
        latest = checker.open_accesses.get(key)
        if not latest or not _try_merge(checker, GmAccess.at(accesses.address, latest - 1), access):
            move_bytes(accesses.address + kept * GM_ACCESS_SIZE, address_of(access), GM_ACCESS_SIZE)
            kept += 1
            checker.open_accesses.put(checker.arena, key, kept)
    accesses.count, checker.coalesced = kept, kept - checker.sealed


def seal(checker: Checker, drained: bool) -> None:
    """Close the list so far, at a signal: no later access merges with these."""
    coalesce(checker, drained)
    checker.sealed, checker.coalesced = checker.gm_accesses.count, 0


def _collect_boundaries(checker: Checker, first: int) -> None:
    clocks = checker.clocks
    _add_boundaries(checker, checker.signal.finished, first)
    for pipe in range(PIPES):
        _add_boundaries(checker, clocks.known[pipe], first)
    for flag in range(FLAG_COUNT):
        if (
            clocks.flags[flag].stamps[flag_setting_pipe(flag)] >= first
        ):  # which is the highest of its stamps
            _add_boundaries(checker, clocks.flags[flag], first)


@cold
def _add_boundaries(checker: Checker, clock: Clock, first: int) -> None:
    for pipe in range(PIPES):
        if clock.stamps[pipe] >= first:
            checker.boundaries[pipe].push(checker.arena, clock.stamps[pipe])


def _try_merge(checker: Checker, old: GmAccess, new: GmAccess) -> bool:
    """Merge the new access into the old one, if they make one range."""
    # Scalar stores have a fill each, and would never join.
    if old.signals != new.signals or (old.fill != new.fill and new.pipe != PipeID.PIPE_S):
        return False
    boundaries = checker.boundaries[new.pipe]
    for index in range(boundaries.count):
        if old.stamp <= boundaries.word(index) < new.stamp:
            return False
    both = union(old.byte_range, new.byte_range)
    if both.length:
        old.cover(both)
        old.fill = old.fill if old.fill == new.fill else 0
    return both.length > 0
