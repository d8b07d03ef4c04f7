"""What the checker does at each instruction."""

from aicore_emu.checks import (
    cross_core,
    fills,
    gm_accesses,
    gm_uses,
    overlap,
    races,
    scalar_cache,
    undefined,
)
from aicore_emu.checks.state import Checker, Shared
from aicore_emu.checks.strided_ranges import PATCH_SIZE, cut, is_dense, patch_at, solid
from aicore_emu.chips import Family
from aicore_emu.jit import words
from aicore_emu.jit.primitives import cold
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.hardware import CoreKind, Memory, PipeID
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.machine.state import Access, Core, Sync, SyncKind
from aicore_emu.machine.variants import FAMILIES, Decoded

_ORDERS_VECTORS = FAMILIES.index(Family.A950)


def observe(core: Core) -> None:
    checker = Checker.at(core.observing)
    if checker.waiting:
        cross_core.end_wait(checker, core)
    synced = 0
    if core.access_count:
        if not checker.started or checker.phase != core.phase:
            _begin_phase(checker, core)
        checker.patches.count = 0
        for index in range(core.access_count):
            while synced < core.sync_count and core.syncs[synced].after <= index:
                _sync_midway(checker, core, core.syncs[synced])
                synced += 1
            _check(checker, core, index)
        checker.clocks.now += 1
        # Only now, since the accesses of one instruction do not race with each other.
        for index in range(core.access_count):
            _record(checker, core, index)
        rule = Decoded.at(core.variant).overlap
        if rule != Overlap.IN_PLAN:
            overlap.check(checker, core, rule)
        if not core.dry:
            undefined.track(checker, core)
    elif Decoded.at(core.variant).propagation == Propagation.FROM_ACCUMULATOR:
        undefined.take_accumulator(checker, core)
    for index in range(synced, core.sync_count):
        _sync(checker, core, core.syncs[index])


@cold
def _begin_phase(checker: Checker, core: Core) -> None:
    checker.started, checker.phase = True, core.phase
    races.forget_buffers(checker)
    auto_sync = Shared.at(checker.shared).auto_sync and core.kind != CoreKind.CUBE
    checker.automatic = races.automatic_pairs(auto_sync, core.family == _ORDERS_VECTORS)
    for memory in range(8):
        checker.memories[memory].size = core.capacity[memory]
        checker.memories[memory].arena = address_of(checker.arena)


def _is_constant(core: Core, access: Access) -> bool:
    return access.memory == Memory.GM and core.buffers[access.buffer].read_only


def _check(checker: Checker, core: Core, index: int) -> None:
    access, patches = core.accesses[index], checker.patches
    if is_dense(access):
        whole = solid(access.address, access.address + access.extent)
        words.write(patches.append(checker.arena, PATCH_SIZE), whole)
    else:
        cut(access, core.iteration, patches, checker.arena)
    checker.patch_ends[index + 1] = patches.count
    if _is_constant(core, access):
        return
    use = gm_accesses.use_of(core, access)
    for number in range(checker.patch_ends[index], patches.count):
        races.check(checker, core, access, use, patch_at(patches, number))
    checker.stamps[index] = checker.clocks.now + 1
    if access.memory == Memory.GM:
        for number in range(checker.patch_ends[index], patches.count):
            gm_uses.note(checker, core, access, use, patch_at(patches, number))


def _record(checker: Checker, core: Core, index: int) -> None:
    access = core.accesses[index]
    fills.follow(checker, core, access)
    # A poll has ended by the time that the kernel acts on it.
    if not (_is_constant(core, access) or (access.memory == Memory.GM and core.poll)):
        use, stamp = gm_accesses.use_of(core, access), checker.stamps[index]
        for number in range(checker.patch_ends[index], checker.patch_ends[index + 1]):
            races.record(checker, core, access, use, patch_at(checker.patches, number), stamp)


def _sync(checker: Checker, core: Core, sync: Sync) -> None:
    kind, subject = sync.kind, sync.subject
    if kind == SyncKind.BARRIER and subject != PipeID.PIPE_ALL:
        checker.clocks.barrier(subject)
    elif kind == SyncKind.SET:
        checker.clocks.set(subject)
    elif kind == SyncKind.WAIT:
        checker.clocks.wait(subject)
    else:
        _sync_otherwise(checker, core, kind, subject)


@cold
def _sync_midway(checker: Checker, core: Core, sync: Sync) -> None:
    checker.clocks.now += 1
    _sync(checker, core, sync)


@cold
def _sync_otherwise(checker: Checker, core: Core, kind: int, subject: int) -> None:
    if kind == SyncKind.FRESH:
        buffer = core.buffers[subject]
        checker.memories[buffer.memory].forget(buffer.start, buffer.stop)
    elif kind == SyncKind.ORDER:
        checker.clocks.order(subject >> 3, subject & 7)
    elif kind == SyncKind.BARRIER:
        checker.clocks.barrier(subject)
        if not core.access_count:  # or earlier ones of this instruction are yet to be recorded
            races.forget_all(checker)
    elif kind == SyncKind.CLEAN:
        scalar_cache.clean(checker, core, subject)
    elif kind == SyncKind.END:
        scalar_cache.clean(checker, core, -1)
        gm_accesses.seal(checker, True)
    else:
        cross_core.exchange(checker, core, kind, subject)
