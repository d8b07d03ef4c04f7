"""Cross-core flags and `sync_all`. They are resolved while no core runs, so that the order in which
the host schedules cores cannot matter."""

from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from aicore_emu.errors import Fault, FaultKind, Severity
from aicore_emu.machine import letters
from aicore_emu.machine.cores import CoreRun, Observer
from aicore_emu.machine.faults import site_at
from aicore_emu.machine.hardware import CoreKind
from aicore_emu.machine.state import CROSS_IDS, CROSS_MODES, KERNEL_IDS, CrossFlags, Request

_COUNTER_LIMIT = 15
_IDS_OF_SYNC_ALL = slice(11, 15)
_UNUSED = CrossFlags()


class Counters:
    """The cross-core flags of a launch.

    Sets arrive only between rounds, so no set of a round is ordered after a wait of that round.
    A counter therefore overflows if it would with all the round's sets before all its waits.
    """

    def __init__(self, runs: Sequence[CoreRun]) -> None:
        self.runs = runs
        self.arrived: np.ndarray | None = None
        """By core, mode and id."""

    def deliver(self) -> list[Fault]:
        """Raise the counters for the sets made so far. Returns the overflow, if there is one."""
        flags = [run.cross_flags for run in self.runs]
        if not any(flags):
            return []
        sets = _table(flags, "sets").reshape(-1, CROSS_MODES, CROSS_IDS)
        if self.arrived is None:
            self.arrived, self.taken = np.zeros_like(sets), np.zeros_like(sets[:, 0])
        before, now = self.arrived, self._complete(sets)
        totals = now.sum(axis=1)
        if (excess := (totals - self.taken)[:, :KERNEL_IDS] > _COUNTER_LIMIT).any():
            return [self._overflow(excess, totals - self.taken, now > before)]
        for index, mode, flag in np.argwhere(now > before).tolist():
            run = self.runs[index]
            new = range(before[index, mode, flag], now[index, mode, flag])
            arrivals = run.arrivals.setdefault(flag, [])
            arrivals += ((mode, number) for number in new)
            if run.live:
                run.core.cross.arrived[flag] = len(arrivals)
        self.arrived, self.taken = now, np.minimum(_table(flags, "waits"), before.sum(axis=1))
        return []

    def _complete(self, sets: np.ndarray) -> np.ndarray:
        """How often each core's `setters` have all set."""
        size = cores_per_block(self.runs)
        sets = sets.reshape(-1, size, CROSS_MODES, CROSS_IDS)
        arrived = np.zeros_like(sets)
        arrived[:, 0, 0] = sets[:, 0, 0].min(axis=0)
        if size > 1:
            both = sets[:, 1:].min(axis=1)
            arrived[:, 1:, 0] = both[:, 0].min(axis=0)
            arrived[:, 1:, 1] = both[:, None, 1]
            arrived[:, 1:, 2] = sets[:, :1, 2]
            arrived[:, 0, 2] = both[:, 2]
            for vector in range(1, size):
                own = KERNEL_IDS + vector - 1
                arrived[:, :, 2, own] = 0
                arrived[:, [0, vector], 2, own] = sets[:, [vector, 0], 2, own]
        return arrived.reshape(-1, CROSS_MODES, CROSS_IDS)

    def _overflow(self, excess: np.ndarray, counters: np.ndarray, risen: np.ndarray) -> Fault:
        index, flag = np.argwhere(excess)[0].tolist()
        cores = np.flatnonzero(excess[:, flag]).tolist()
        return self._fault_at_set(
            FaultKind.FLAG_OVERFLOW,
            Severity.ERROR,
            f"the counter of cross-core flag {flag} can reach {counters[index, flag]} on "
            f"{spell_cores(cores)}, and it holds {_COUNTER_LIMIT}",
            "let the setter wait for an answer, on another id, before it runs that far ahead",
            setters(self.runs, self.runs[index], int(risen[index, :, flag].argmax()))[0],
            flag,
        )

    def leftovers(self) -> list[Fault]:
        """Warnings, once every core has ended."""
        if self.arrived is None:
            return []
        flags, faults = [run.cross_flags for run in self.runs], []
        sets = _table(flags, "sets").reshape(self.arrived.shape)
        left = self.arrived.sum(axis=1) > _table(flags, "waits")
        for flag in np.flatnonzero(left.any(axis=0)[:KERNEL_IDS]).tolist():
            cores = np.flatnonzero(left[:, flag]).tolist()
            first = self.runs[cores[0]]
            message = (
                f"cross-core flag {flag} is still set on {spell_cores(cores)} when the kernel "
                "ends, which disturbs the next kernel"
            )
            setter = setters(self.runs, first, first.arrivals[flag][-1][0])[0]
            repair = "add the matching cross_core_wait_flag"
            faults.append(
                self._fault_at_set(
                    FaultKind.FLAG_LEFT_SET, Severity.WARNING, message, repair, setter, flag
                )
            )
        called_sync_all = np.array([[bool(own and own.called_sync_all)] for own in flags])
        shared = sets[:, :, _IDS_OF_SYNC_ALL].any(axis=1) & called_sync_all
        for index, offset in np.argwhere(shared)[:1].tolist():
            flag = _IDS_OF_SYNC_ALL.start + offset
            message = f"cross-core flag {flag} is set, but sync_all takes ids 11 to 14 for itself"
            kind, repair = FaultKind.FLAG_SET_TWICE, "use an id from 0 to 10"
            faults.append(
                self._fault_at_set(kind, Severity.WARNING, message, repair, self.runs[index], flag)
            )
        return faults

    @staticmethod
    def _fault_at_set(
        kind: FaultKind, severity: Severity, message: str, repair: str, setter: CoreRun, flag: int
    ) -> Fault:
        return Fault(
            kind=kind,
            severity=severity,
            message=message,
            core=setter.index,
            cores=(setter.index,),
            instruction="cross_core_set_flag",
            site=site_at((setter.cross_flags or _UNUSED).set_sites[flag]),
            repair=repair,
        )


def _table(flags: Sequence[CrossFlags | None], field: str) -> np.ndarray:
    data = b"".join(bytes(getattr(own or _UNUSED, field)) for own in flags)
    return np.frombuffer(data, np.int64).reshape(len(flags), -1)


def cores_per_block(runs: Sequence[CoreRun]) -> int:
    return len(runs) // (runs[-1].block + 1)


def setters(runs: Sequence[CoreRun], run: CoreRun, mode: int) -> list[CoreRun]:
    """The cores that must all set, in that mode, for this core's counter to rise."""
    kind = run.prototype.core.kind
    if mode == 0:
        return [other for other in runs if other.prototype.core.kind == kind]
    size = cores_per_block(runs)
    cube, *vectors = runs[size * run.block : size * (run.block + 1)]
    return [cube] if mode == 2 and kind != CoreKind.CUBE else vectors


def sets_behind(
    runs: Sequence[CoreRun], run: CoreRun, flag: int, wait: int
) -> tuple[list[CoreRun], int, int]:
    """What satisfied the core's wait of that number on that id: cores, a subject and a number n.

    It is the n-th CROSS_SET with that subject on each of those cores. Both numbers count from 0,
    and `runs` are all the cores of the launch.
    """
    mode, number = run.arrivals[flag][wait]
    cores = setters(runs, run, mode)
    if flag >= KERNEL_IDS and run.prototype.core.kind == CoreKind.CUBE:
        cores = [cores[flag - KERNEL_IDS]]
    return cores, mode * CROSS_IDS + flag, number


def release(runs: Sequence[CoreRun], observers: Sequence[Observer]) -> list[CoreRun]:
    """The waiting cores that may go on."""
    if flagged := [run for run in runs if run.waiting and _is_answered(runs, run)]:
        return flagged
    for with_cube in (False, True):
        participants = [
            run for run in runs if with_cube or run.prototype.core.kind != CoreKind.CUBE
        ]
        if participants and all(
            run.waiting == Request.SYNC_ALL and run.core.request_value == with_cube
            for run in participants
        ):
            for observer in observers:
                observer.on_barrier(participants)
            return participants
    return []


def _is_answered(runs: Sequence[CoreRun], run: CoreRun) -> bool:
    if run.waiting == Request.RECEIVE:
        return letters.deliver(run, setters(runs, run, 2))
    if run.waiting != Request.CROSS_WAIT:
        return False
    flags, flag = run.core.cross, run.core.request_value
    return flags.arrived[flag] >= flags.waits[flag]


def spell_cores(indices: Iterable[int]) -> str:
    """`core 3`, or `cores 0 to 2, 5`."""
    cores = sorted(indices)
    spans = [
        [core for _, core in span]
        for _, span in groupby(enumerate(cores), lambda pair: pair[1] - pair[0])
    ]
    text = ", ".join(f"{s[0]} to {s[-1]}" if len(s) > 1 else str(s[0]) for s in spans)
    return f"core{'s' if len(cores) > 1 else ''} {text}"
