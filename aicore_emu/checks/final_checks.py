"""What only all the cores together can show: races between them, and the state of the results."""

import ctypes
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from aicore_emu.checks import messages, race_messages, scans
from aicore_emu.checks.accesses import (
    DIRECT_USES,
    GM_ACCESS_SIZE,
    USES,
    GmAccess,
    Use,
    conflict,
)
from aicore_emu.checks.core_races import Race, RaceScan, find_races
from aicore_emu.checks.race_messages import Layout
from aicore_emu.checks.scans import SHOWN_GAPS, GapScan, Scan, UndefinedOutput, UndefinedScan
from aicore_emu.checks.state import Shared
from aicore_emu.errors import Fault, Severity
from aicore_emu.jit.cache import Native
from aicore_emu.jit.structs import Struct, address_of
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.machine.host_arrays import SharedMemory
from aicore_emu.machine.lasting_memory import LastingMemory, UndefinedStore

# The columns of a table that has a `GmAccess` in each row.
_START, _STOP, _STAMP, _CORE, _TENSOR, _USE, _SEEN = (
    getattr(GmAccess, name).offset // 8
    for name in ("start", "stop", "stamp", "core", "tensor", "use", "seen")
)
_STAMP_BITS = 40
_WORK_AT_ONCE = 1 << 18
_DIRECT = range(DIRECT_USES)
_WRITES = _DIRECT[1:]


def _conflict_sets(pairs: list[tuple[int, int]]) -> list[int]:
    """The value of `RaceScan.conflicts`, for these pairs of conflicting uses."""
    both_ways = {*pairs, *(pair[::-1] for pair in pairs)}
    return [
        sum(1 << other for other in range(USES) if (use, other) in both_ways) for use in range(USES)
    ]


_DIRECT_CONFLICTS = _conflict_sets([(a, b) for a in _DIRECT for b in _DIRECT if conflict(a, b)])
_CACHE_CONFLICTS = _conflict_sets(
    [
        (Use.UNFLUSHED, Use.READ),
        (Use.UNFLUSHED, Use.CACHED_READ),
        (Use.DIRTY_LINE, Use.DIRTY_LINE),
        *((use, write) for use in (Use.CACHED_READ, Use.DIRTY_LINE) for write in _WRITES),
        *((Use.UNREFRESHED_READ, write) for write in _WRITES),
    ]
)


def _lie_apart(accesses: np.ndarray) -> bool:
    """Whether each access stops before the next one starts."""
    starts, stops = np.sort(accesses[:, _START]), np.sort(accesses[:, _STOP])
    return bool(np.all(stops[:-1] <= starts[1:]))


@cache
def _compiled(function: Callable[[Any], None], state: type[Struct]) -> Native:
    return Native(function, state, "the checks between cores")


class FinalChecks:
    """The checks that run once all cores have ended, over their accesses to GM."""

    def __init__(
        self, shared: Shared, tensors: Mapping[str, GlobalMemory | None], accesses: bytearray
    ) -> None:
        self.shared = shared
        self.tensors = {
            index: (name, tensor) for index, (name, tensor) in enumerate(tensors.items()) if tensor
        }
        self.accesses = np.frombuffer(accesses, np.int64).reshape(-1, GM_ACCESS_SIZE // 8)

    def _run(self, function: Callable[[Any], None], scan: Scan) -> None:
        scan.arena = address_of(self.shared.arena)
        while not scan.done:
            scan.pause_at = scan.work + _WORK_AT_ONCE
            if _compiled(function, type(scan)).call(address_of(scan)) is not None:
                raise MemoryError("the host is out of memory")

    def _run_over(self, function: Callable[[Any], None], scan: Scan, accesses: np.ndarray) -> None:
        order, runs = np.argsort(accesses[:, _START], kind="stable"), scan.runs
        runs.accesses, runs.order, runs.count = (
            accesses.ctypes.data,
            order.ctypes.data,
            len(accesses),
        )
        self._run(function, scan)

    def mark_seen(self, posts: Sequence[tuple[int, int]]) -> None:
        """Mark the writes that a poll has read, given by core and stamp."""
        if posts:
            keys = self.accesses[:, _CORE] << _STAMP_BITS | self.accesses[:, _STAMP]
            self.accesses[:, _SEEN] = np.isin(
                keys, [core << _STAMP_BITS | stamp for core, stamp in posts]
            )

    def races(self, views: int, layout: Layout) -> Iterator[Fault]:
        """`views` is as in `RaceScan`."""
        for index, (name, tensor) in self.tensors.items():
            accesses = self.accesses[self.accesses[:, _TENSOR] == index]
            if _lie_apart(accesses):  # as is usual, and then the scan need not even be compiled
                continue
            uses = int(np.bitwise_or.reduce(1 << accesses[:, _USE]))
            # Two lines that race anyway get no second report about the cache.
            known = set()
            for conflicts in _DIRECT_CONFLICTS, _CACHE_CONFLICTS:
                if not any(uses >> use & 1 and uses & conflicts[use] for use in range(USES)):
                    continue
                for race, cores in self._find_races(accesses, conflicts, views):
                    if conflicts is _CACHE_CONFLICTS and race.same_fill:
                        continue
                    fault = race_messages.between_cores(race, cores, name, tensor, layout)
                    lines = frozenset((fault.site, fault.other_site))
                    if conflicts is _DIRECT_CONFLICTS or lines not in known:
                        yield fault
                    if fault.severity is Severity.ERROR:
                        known.add(lines)

    def _find_races(
        self, accesses: np.ndarray, conflicts: list[int], views: int
    ) -> Iterator[tuple[Race, list[int]]]:
        state = RaceScan(views=views)
        state.conflicts[:], found = conflicts, state.found
        self._run_over(find_races, state, accesses)
        if found.count:
            numbers, cores = np.frombuffer(state.involved.to_bytes(8), np.int64).reshape(-1, 2).T
            for number in range(found.count):
                yield Race.at(found.address, number), sorted(cores[numbers == number].tolist())

    def unwritten(self) -> Iterator[Fault]:
        uses = self.accesses[:, _USE]
        writing = (uses >= _WRITES.start) & (uses < _WRITES.stop)
        for index, (name, tensor) in self.tensors.items():
            parts = tensor.parts if isinstance(tensor, SharedMemory) else {name: (0, tensor)}
            for output, (offset, part) in parts.items():
                if part.role != "output":
                    continue
                scan = GapScan(size=part.nbytes)
                writes = self.accesses[writing & (self.accesses[:, _TENSOR] == index)]
                writes[:, [_START, _STOP]] -= offset
                self._run_over(scans.find_gaps, scan, writes)
                if scan.missing:
                    gaps = scan.gaps[: 2 * min(scan.gap_count, SHOWN_GAPS)]
                    yield messages.unwritten(output, part, gaps, scan.missing)

    def undefined_outputs(self) -> Iterator[Fault]:
        for index, (name, tensor) in self.tensors.items():
            shadow = self.shared.tensors[index]
            if shadow.has_origin and tensor.role != "workspace":
                scan = UndefinedScan(size=tensor.nbytes, shadow=ctypes.addressof(shadow))
                self._run(scans.find_undefined_outputs, scan)
                for number in range(scan.found.count):
                    found = UndefinedOutput.at(scan.found.address, number)
                    fault = messages.undefined_output(found, name, tensor)
                    if isinstance(tensor, LastingMemory):
                        scattered = found.size > found.stop - found.start
                        stop = tensor.nbytes if scattered else found.stop
                        tensor.undefined_stores.append(UndefinedStore(fault, found.start, stop))
                    else:
                        yield fault
