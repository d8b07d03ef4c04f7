"""What only all the cores together can show: races between them, and the state of the results."""

import ctypes
from collections.abc import Callable, Iterator, Mapping
from functools import cache

import numpy as np

from aicore_emu.checks import sweeps, wording
from aicore_emu.checks.state import VISIT_SIZE, Deed, Shared, Use, Visit, conflict
from aicore_emu.checks.sweeps import SHOWN_GAPS, Clash, Spill, Sweep
from aicore_emu.errors import Fault, FaultKind
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.native.cache import Native
from aicore_emu.native.structs import address_of

_START, _TENSOR, _USE, _SIGNALS = (
    field.offset // 8
    for field in (vars(Deed)["start"], *(vars(Visit)[n] for n in ("tensor", "use", "signals")))
)
_PLAIN = range(Use.CACHED_READ)
_WRITES = _PLAIN[1:]


def _rivals(pairs: list[tuple[int, int]]) -> list[int]:
    both_ways = {*pairs, *(pair[::-1] for pair in pairs)}
    return [sum(1 << other for other in range(8) if (use, other) in both_ways) for use in range(8)]


_PLAIN_RIVALS = _rivals([(a, b) for a in _PLAIN for b in _PLAIN if conflict(a, b)])
_CACHE_RIVALS = _rivals(
    [
        (Use.UNFLUSHED, Use.READ),
        (Use.DIRTY_LINE, Use.DIRTY_LINE),
        *((use, write) for use in (Use.CACHED_READ, Use.DIRTY_LINE) for write in _WRITES),
    ]
)


@cache
def _compiled(function: Callable[[Sweep], None]) -> Native:
    return Native(function, Sweep, "the checks between cores")


class Settlement:
    def __init__(
        self, shared: Shared, tensors: Mapping[str, GlobalMemory | None], visits: bytes
    ) -> None:
        self.shared = shared
        self.tensors = {
            index: (name, tensor) for index, (name, tensor) in enumerate(tensors.items()) if tensor
        }
        self.visits = np.frombuffer(visits, np.int64).reshape(-1, VISIT_SIZE // 8)

    def _run(self, function: Callable[[Sweep], None], sweep: Sweep, visits: np.ndarray) -> None:
        sweep.arena = address_of(self.shared.arena)
        sweep.visits, sweep.count = visits.ctypes.data, len(visits)
        if _compiled(function).call(address_of(sweep)) is not None:
            raise MemoryError("the host is out of memory")

    def races(self, views: int) -> list[Fault]:
        """`views` is as in `Sweep`."""
        races = list(self._clashes(_PLAIN_RIVALS, views, by_epoch=not views))
        if not (self.visits[:, _USE] >= Use.CACHED_READ).any():
            return races
        # Two lines that race anyway need no word about the cache.
        known = {frozenset((race.site, race.other_site, race.buffer)) for race in races}
        return races + [
            fault
            for fault in self._clashes(_CACHE_RIVALS, views, by_epoch=False)
            if frozenset((fault.site, fault.other_site, fault.buffer)) not in known
        ]

    def _clashes(self, rivals: list[int], views: int, by_epoch: bool) -> Iterator[Fault]:
        columns = (_START, _SIGNALS, _TENSOR) if by_epoch else (_START, _TENSOR)
        visits = self.visits[np.lexsort([self.visits[:, column] for column in columns])]
        sweep = Sweep(views=views, by_epoch=by_epoch)
        sweep.rivals[:] = rivals
        self._run(sweeps.find_clashes, sweep, visits)
        if not sweep.found.count:
            return
        numbers, cores = np.frombuffer(sweep.involved.to_bytes(8), np.int64).reshape(-1, 2).T
        clashes: dict[object, Fault] = {}
        for number in range(sweep.found.count):
            clash = Clash.at(sweep.found.address, number)
            involved = sorted(cores[numbers == number].tolist())
            tensor = self.tensors[Visit.at(clash.first).tensor]
            fault = wording.between_cores(clash, involved, *tensor)
            # A shared line shows both against the other's store and against its line.
            same = fault.kind == FaultKind.SHARED_CACHE_LINE
            key = (frozenset((fault.site, fault.other_site)), fault.buffer) if same else number
            clashes.setdefault(key, fault)
        yield from clashes.values()

    def unwritten(self) -> Iterator[Fault]:
        uses = self.visits[:, _USE]
        writes = self.visits[(uses >= _WRITES.start) & (uses < _WRITES.stop)]
        writes = writes[np.argsort(writes[:, _START])]
        for index, (name, tensor) in self.tensors.items():
            if tensor.role == "output":
                sweep = Sweep(size=tensor.nbytes)
                self._run(sweeps.find_gaps, sweep, writes[writes[:, _TENSOR] == index])
                if sweep.missing:
                    gaps = sweep.gaps[: 2 * min(sweep.gap_count, SHOWN_GAPS)]
                    yield wording.unwritten(name, tensor, gaps, sweep.missing)

    def junk(self) -> Iterator[Fault]:
        for index, (name, tensor) in self.tensors.items():
            shadow = self.shared.tensors[index]
            if shadow.traced and tensor.role != "workspace":
                sweep = Sweep(size=tensor.nbytes, shadow=ctypes.addressof(shadow))
                self._run(sweeps.find_spills, sweep, self.visits)
                for number in range(sweep.found.count):
                    yield wording.spilt(Spill.at(sweep.found.address, number), name, tensor)
