"""For coverage: the counters of all the files of a host side."""

from collections.abc import Sequence

from aicore_emu.coverage.recordings import Constant, Recording
from aicore_emu.cpp.counting import LoadedCounters
from aicore_emu.cpp.host_side.loading import LoadedHost


class HostCounters:
    def __init__(self, host: LoadedHost, sources: Sequence[str]) -> None:
        """It is made after the registration, which then counts as part of every case."""
        self._units = [LoadedCounters(host.library, source) for source in sources]
        registration = Recording()
        for unit in self._units:
            unit.add_to(registration)
        self._registration = Constant(registration.counts)

    def clear(self) -> None:
        for unit in self._units:
            unit.clear()

    def add_to(self, seen: Recording) -> None:
        seen.watch(self._registration)
        for unit in self._units:
            seen.loaded[unit.known] = None
            unit.add_to(seen)
