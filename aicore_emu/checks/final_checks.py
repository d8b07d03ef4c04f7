"""What only all the cores together can show: races between them, and the state of the results."""

import ctypes
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from aicore_emu.checks import messages, race_messages, scans
from aicore_emu.checks.core_races import Clash, ClashSweep, find_clashes
from aicore_emu.checks.race_messages import Layout
from aicore_emu.checks.scans import SHOWN_GAPS, Spill, Sweep
from aicore_emu.checks.state import VISIT_SIZE, Deed, Shared, Use, Visit, conflict
from aicore_emu.errors import Fault, Severity
from aicore_emu.jit.cache import Native
from aicore_emu.jit.structs import Struct, address_of
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.machine.host_arrays import SharedMemory

_START, _STAMP = (vars(Deed)[name].offset // 8 for name in ("start", "stamp"))
_CORE, _TENSOR, _USE, _SEEN = (
    vars(Visit)[name].offset // 8 for name in ("core", "tensor", "use", "seen")
)
_WORK_AT_ONCE = 1 << 18
_PLAIN = range(Use.CACHED_READ)
_WRITES = _PLAIN[1:]


def _rivals(pairs: list[tuple[int, int]]) -> list[int]:
    both_ways = {*pairs, *(pair[::-1] for pair in pairs)}
    return [sum(1 << other for other in range(8) if (use, other) in both_ways) for use in range(8)]


_PLAIN_RIVALS = _rivals([(a, b) for a in _PLAIN for b in _PLAIN if conflict(a, b)])
_CACHE_RIVALS = _rivals(
    [
        (Use.UNFLUSHED, Use.READ),
        (Use.UNFLUSHED, Use.CACHED_READ),
        (Use.DIRTY_LINE, Use.DIRTY_LINE),
        *((use, write) for use in (Use.CACHED_READ, Use.DIRTY_LINE) for write in _WRITES),
    ]
)


@cache
def _compiled(function: Callable[[Any], None], state: type[Struct]) -> Native:
    return Native(function, state, "the checks between cores")


class Settlement:
    def __init__(
        self, shared: Shared, tensors: Mapping[str, GlobalMemory | None], visits: bytearray
    ) -> None:
        self.shared = shared
        self.tensors = {
            index: (name, tensor) for index, (name, tensor) in enumerate(tensors.items()) if tensor
        }
        self.visits = np.frombuffer(visits, np.int64).reshape(-1, VISIT_SIZE // 8)

    def _run(self, function: Callable[[Any], None], state: Struct, sweep: Sweep) -> None:
        """`sweep` is the state, or a part of it."""
        sweep.arena = address_of(self.shared.arena)
        while not sweep.done:
            sweep.pause_at = sweep.work + _WORK_AT_ONCE
            if _compiled(function, type(state)).call(address_of(state)) is not None:
                raise MemoryError("the host is out of memory")

    def _run_over(
        self, function: Callable[[Any], None], state: Struct, sweep: Sweep, visits: np.ndarray
    ) -> None:
        order, runs = np.argsort(visits[:, _START], kind="stable"), sweep.runs
        runs.visits, runs.order, runs.count = visits.ctypes.data, order.ctypes.data, len(visits)
        self._run(function, state, sweep)

    def mark_seen(self, posts: Sequence[tuple[int, int]]) -> None:
        """Polls have read the writes of these cores and stamps."""
        if posts:
            keys = self.visits[:, _CORE] << 40 | self.visits[:, _STAMP]
            self.visits[:, _SEEN] = np.isin(keys, [core << 40 | stamp for core, stamp in posts])

    def races(self, views: int, layout: Layout) -> Iterator[Fault]:
        """`views` is as in `ClashSweep`."""
        for index, (name, tensor) in self.tensors.items():
            visits = self.visits[self.visits[:, _TENSOR] == index]
            uses = int(np.bitwise_or.reduce(1 << visits[:, _USE]))
            # Two lines that race anyway need no word about the cache.
            known = set()
            for rivals in _PLAIN_RIVALS, _CACHE_RIVALS:
                if not any(uses >> use & 1 and uses & rivals[use] for use in range(8)):
                    continue
                for clash, cores in self._clashes(visits, rivals, views):
                    if rivals is _CACHE_RIVALS and clash.same_fill:
                        continue
                    fault = race_messages.between_cores(clash, cores, name, tensor, layout)
                    lines = frozenset((fault.site, fault.other_site))
                    if rivals is _PLAIN_RIVALS or lines not in known:
                        yield fault
                    if fault.severity is Severity.ERROR:
                        known.add(lines)

    def _clashes(
        self, visits: np.ndarray, rivals: list[int], views: int
    ) -> Iterator[tuple[Clash, list[int]]]:
        state = ClashSweep(views=views)
        state.rivals[:], found = rivals, state.sweep.found
        self._run_over(find_clashes, state, state.sweep, visits)
        if found.count:
            numbers, cores = np.frombuffer(state.involved.to_bytes(8), np.int64).reshape(-1, 2).T
            for number in range(found.count):
                yield Clash.at(found.address, number), sorted(cores[numbers == number].tolist())

    def unwritten(self) -> Iterator[Fault]:
        uses = self.visits[:, _USE]
        writing = (uses >= _WRITES.start) & (uses < _WRITES.stop)
        for index, (name, tensor) in self.tensors.items():
            parts = tensor.parts if isinstance(tensor, SharedMemory) else {name: (0, tensor)}
            for output, (offset, part) in parts.items():
                if part.role != "output":
                    continue
                sweep = Sweep(size=part.nbytes)
                writes = self.visits[writing & (self.visits[:, _TENSOR] == index)]
                writes[:, _START : _START + 2] -= offset  # the start and the stop
                self._run_over(scans.find_gaps, sweep, sweep, writes)
                if sweep.missing:
                    gaps = sweep.gaps[: 2 * min(sweep.gap_count, SHOWN_GAPS)]
                    yield messages.unwritten(output, part, gaps, sweep.missing)

    def junk(self) -> Iterator[Fault]:
        for index, (name, tensor) in self.tensors.items():
            shadow = self.shared.tensors[index]
            if shadow.traced and tensor.role != "workspace":
                sweep = Sweep(size=tensor.nbytes, shadow=ctypes.addressof(shadow))
                self._run(scans.find_spills, sweep, sweep)
                for number in range(sweep.found.count):
                    yield messages.spilt(Spill.at(sweep.found.address, number), name, tensor)
