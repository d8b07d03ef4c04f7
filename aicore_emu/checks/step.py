"""What the checker does at each instruction."""

from aicore_emu.checks import (
    access_history,
    cross_core,
    defined_runs,
    fills,
    gm_accesses,
    nddma_cache,
    overlap,
    races,
    scalar_cache,
    shortcut,
    undefined,
)
from aicore_emu.checks.accesses import Use
from aicore_emu.checks.footprints import range_at
from aicore_emu.checks.state import Checker, Shared
from aicore_emu.checks.strided_ranges import StridedRange
from aicore_emu.chips import Family
from aicore_emu.jit.primitives import cold
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.hardware import (
    MUTEX_IDS,
    CoreKind,
    Memory,
    PipeID,
    flag_of_mutex,
    setting_pipe,
    waiting_pipe,
)
from aicore_emu.machine.propagation import Propagation
from aicore_emu.machine.state import Access, Core, Poll, Sync, SyncKind
from aicore_emu.machine.variants import FAMILIES, Decoded

_MEMORIES = len(Memory)
_ORDERS_VECTORS = FAMILIES.index(Family.A950)
"""The family whose vector pipe needs no barrier between its own instructions."""


def observe(core: Core) -> None:
    checker = Checker.at(core.observing)
    if checker.waiting:
        cross_core.end_wait(checker, core)
    if core.after_barrier:
        checker.clocks.barrier(PipeID.PIPE_V)
    synced = 0
    if not core.access_count:
        if Decoded.at(core.variant).propagation == Propagation.FROM_ACCUMULATOR:
            undefined.take_accumulator(checker, core)
    elif shortcut.applies(checker, core):
        shortcut.take(checker, core)
    else:
        synced = _follow_accesses(checker, core)
    for index in range(synced, core.sync_count):
        _sync(checker, core, core.syncs[index])


@cold
def _follow_accesses(checker: Checker, core: Core) -> int:
    """Returns how many of the instruction's syncs came before its last access."""
    if not checker.started or checker.phase != core.phase:
        begin_phase(checker, core)
    checker.list_ranges(core)
    synced = 0
    for index in range(core.access_count):
        while synced < core.sync_count and core.syncs[synced].after <= index:
            _sync_between_accesses(checker, core, core.syncs[synced])
            synced += 1
        _check(checker, core, index)
    checker.clocks.now += 1
    # Only now, since the accesses of one instruction do not race with each other.
    for index in range(core.access_count):
        _record(checker, core, index)
    overlap.check(checker, core)
    if not core.dry:
        undefined.track(checker, core)
    return synced


@cold
def begin_phase(checker: Checker, core: Core) -> None:
    checker.started, checker.phase = True, core.phase
    access_history.forget_buffers(checker)
    auto_sync = Shared.at(checker.shared).auto_sync and core.kind != CoreKind.CUBE
    checker.automatic_events = races.automatic_events(auto_sync, core.family == _ORDERS_VECTORS)
    for memory in range(_MEMORIES):
        checker.memories[memory].size = core.capacity[memory]
        checker.memories[memory].arena = address_of(checker.arena)


def _is_constant(core: Core, access: Access) -> bool:
    return access.memory == Memory.GM and core.buffers[access.buffer].read_only


def _check(checker: Checker, core: Core, index: int) -> None:
    access, ranges = core.accesses[index], checker.ranges
    if _is_constant(core, access):
        return
    use = gm_accesses.use_of(core, access)
    for number in range(checker.range_ends[index], checker.range_ends[index + 1]):
        races.check(checker, core, access, use, range_at(ranges, number))
    checker.stamps[index] = checker.clocks.now + 1
    if access.memory == Memory.GM:
        for number in range(checker.range_ends[index], checker.range_ends[index + 1]):
            _track_gm(checker, core, access, use, range_at(ranges, number))


@cold
def _track_gm(
    checker: Checker, core: Core, access: Access, use: int, byte_range: StridedRange
) -> None:
    """Record an access to GM for the checks between cores, and for the scalar cache."""
    tensor, pipe, site, form = access.buffer, access.pipe, core.site, core.form
    view = cross_core.view_number(checker, core, pipe)
    fill = fills.written(checker, core, access) if use == Use.WRITE else 0
    if core.poll:  # which is meant to be in no order with the write that it waits for
        if pipe == PipeID.PIPE_S and core.poll == Poll.CACHED:
            gm_accesses.add(
                checker, core, tensor, Use.CACHED_READ, pipe, byte_range, site, form, view, 0
            )
        cross_core.poll(checker, core, tensor, byte_range)
        view = cross_core.view_number(checker, core, pipe)
    else:
        gm_accesses.add(checker, core, tensor, use, pipe, byte_range, site, form, view, fill)
    if checker.nddma.count and access.write:
        nddma_cache.write(checker, core, access, byte_range)
    if pipe == PipeID.PIPE_S and not Decoded.at(core.variant).past_cache:
        scalar_cache.scalar_access(checker, core, access, byte_range, view, fill)
        return
    if checker.cached[tensor]:
        scalar_cache.bypass(checker, core, access, byte_range)
    if core.may_poll and access.write:
        cross_core.post(checker, core, tensor, pipe, byte_range)


def _record(checker: Checker, core: Core, index: int) -> None:
    access = core.accesses[index]
    fills.follow(checker, core, access)
    # A poll has ended by the time that the kernel acts on it.
    if not (_is_constant(core, access) or (access.memory == Memory.GM and core.poll)):
        use, stamp = gm_accesses.use_of(core, access), checker.stamps[index]
        for number in range(checker.range_ends[index], checker.range_ends[index + 1]):
            access_history.record(
                checker, core, access, use, range_at(checker.ranges, number), stamp
            )


def _sync(checker: Checker, core: Core, sync: Sync) -> None:
    kind, subject = sync.kind, sync.subject
    if kind == SyncKind.BARRIER and subject != PipeID.PIPE_ALL:
        checker.clocks.barrier(subject)
    elif kind == SyncKind.SET:
        checker.clocks.set(subject)
    elif kind == SyncKind.WAIT:
        checker.clocks.wait(subject)
    else:
        _sync_rare(checker, core, kind, subject)


@cold
def _sync_between_accesses(checker: Checker, core: Core, sync: Sync) -> None:
    checker.clocks.now += 1
    _sync(checker, core, sync)


@cold
def _sync_rare(checker: Checker, core: Core, kind: int, subject: int) -> None:
    if kind == SyncKind.FRESH:
        buffer = core.buffers[subject]
        checker.memories[buffer.memory].forget(buffer.start, buffer.stop)
        defined_runs.drop(checker, buffer.memory, buffer.start, buffer.stop)
    elif kind == SyncKind.ORDER:
        checker.clocks.order(setting_pipe(subject), waiting_pipe(subject))
    elif kind == SyncKind.BARRIER:
        checker.clocks.barrier(subject)
        if not core.access_count:  # or earlier ones of this instruction are yet to be recorded
            access_history.forget_all(checker)
    elif kind == SyncKind.UNLOCK:
        checker.clocks.drained(core.pipe, checker.clocks.flags[flag_of_mutex(subject)])
    elif kind == SyncKind.LOCK:
        checker.clocks.learn(core.pipe, checker.clocks.flags[flag_of_mutex(subject % MUTEX_IDS)])
    elif kind == SyncKind.CLEAN:
        scalar_cache.clean(checker, core, subject)
    elif kind == SyncKind.NDDMA_READ:
        nddma_cache.read(checker, core)
    elif kind == SyncKind.NDDMA_DROP:
        nddma_cache.drop(checker, core)
    elif kind == SyncKind.END:
        scalar_cache.clean(checker, core, -1)
        gm_accesses.seal(checker, True)
    else:
        cross_core.exchange(checker, core, kind, subject)
