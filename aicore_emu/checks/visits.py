"""A core's summary of what it did in GM, and of the signals that it exchanged with other cores."""

from aicore_emu.checks.heap import mix
from aicore_emu.checks.patches import Patch, union
from aicore_emu.checks.state import VISIT_SIZE, Checker, Shared, Use, Visit
from aicore_emu.machine.hardware import Memory, PipeID
from aicore_emu.machine.state import Access, Core, SyncKind
from aicore_emu.native.primitives import call_native, rarely


def use_of(core: Core, access: Access) -> int:
    if access.write and access.memory == Memory.GM and access.pipe != PipeID.PIPE_S:
        return Use.WRITE + core.atomic
    return int(access.write)


@rarely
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
) -> None:
    """`signals` is the count at which the use began. It ends now."""
    key = mix(mix(mix(0, site), form), 64 * tensor + 8 * use + pipe)
    latest = checker.open_visits.get(key)
    if latest:
        visit = Visit.at(checker.visits.address, latest - 1)
        # A cross-core flag on another pipe may vouch for only the earlier of two uses.
        parted = core.cross.used or core.mixed
        parted &= visit.deed.stamp <= checker.clocks.published[pipe]
        if visit.signals == signals and visit.last_signals == checker.signals and not parted:
            both = union(visit.deed.patch, patch)
            if both.length:
                visit.deed.cover(both)
                return
    visit = Visit.at(checker.visits.append(checker.arena, VISIT_SIZE))
    checker.open_visits.put(checker.arena, key, checker.visits.count)
    visit.deed.cover(patch)
    visit.deed.stamp, visit.deed.site, visit.deed.form = checker.clocks.now + 1, site, form
    visit.core, visit.tensor, visit.use, visit.pipe = core.index, tensor, use, pipe
    visit.signals, visit.last_signals = signals, checker.signals


@rarely
def signal(checker: Checker, core: Core, kind: int, subject: int) -> None:
    clocks, latest = checker.clocks, checker.signal
    checker.signals += 1
    latest.kind, latest.subject = kind, subject
    checker.waiting = kind == SyncKind.CROSS_WAIT
    if kind == SyncKind.CROSS_SET:
        clocks.drained(core.pipe, latest.finished)
        # The scalar unit has issued the set, so what it did before is done.
        latest.finished.stamps[PipeID.PIPE_S] = clocks.published[PipeID.PIPE_S] = clocks.now
        call_native(Shared.at(checker.shared).relay, core)


@rarely
def end_wait(checker: Checker, core: Core) -> None:
    """An answer to the core's own set also orders its own pipes."""
    checker.waiting = False
    call_native(Shared.at(checker.shared).relay, core)
    checker.clocks.learn(PipeID.PIPE_S, checker.signal.finished)
