"""Cores that wait for each other. Settled while none runs, so scheduling cannot matter."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from aicore_emu.errors import Fault, FaultKind, Severity
from aicore_emu.machine.cores import CoreRun, Observer
from aicore_emu.machine.faults import site_at
from aicore_emu.machine.hardware import CoreKind
from aicore_emu.machine.state import Request


def release(runs: Sequence[CoreRun], observers: Sequence[Observer]) -> list[CoreRun]:
    """The waiting cores that may go on."""
    for with_cube in (False, True):
        party = [run for run in runs if with_cube or run.prototype.core.kind != CoreKind.CUBE]
        if party and all(
            run.waiting == Request.SYNC_ALL and run.core.request_value == with_cube for run in party
        ):
            for observer in observers:
                observer.meet(party)
            return party
    return []


def deadlock(runs: Sequence[CoreRun]) -> Fault:
    """The report for when cores wait and none can be released."""
    waiting = [run for run in runs if run.waiting]
    places: dict[str, list[int]] = {}
    for run in runs:
        place = f"waiting at {site_at(run.core.site)}" if run.waiting else "ended"
        places.setdefault(place, []).append(run.index)
    return Fault(
        kind=FaultKind.DEADLOCK,
        severity=Severity.ERROR,
        message=f"{spell_cores(run.index for run in waiting)} would wait for ever",
        core=waiting[0].index,
        cores=tuple(run.index for run in waiting),
        instruction="sync_all",
        site=site_at(waiting[0].core.site),
        details=tuple(f"{spell_cores(cores)}: {place}" for place, cores in places.items()),
        repair="every core, idle ones too, must call sync_all the same number of times",
    )


def spell_cores(indices: Iterable[int]) -> str:
    """`core 3`, or `cores 0 to 2, 5`."""
    cores = sorted(indices)
    spans = [
        [core for _, core in span]
        for _, span in groupby(enumerate(cores), lambda pair: pair[1] - pair[0])
    ]
    text = ", ".join(f"{s[0]} to {s[-1]}" if len(s) > 1 else str(s[0]) for s in spans)
    return f"core{'s' if len(cores) > 1 else ''} {text}"
