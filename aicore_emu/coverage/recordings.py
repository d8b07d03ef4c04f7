"""What has run while a recording was in force."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Protocol

import numpy as np

from aicore_emu.coverage.branches import FOLDER, Branch
from aicore_emu.errors import EmulatorError
from aicore_emu.in_force import recordings


class Probes(Protocol):
    """The counters in one piece of instrumented code."""

    known: frozenset[Branch]

    def clear(self) -> None: ...

    def add_to(self, seen: "Recording") -> None: ...


class Recording:
    """It is whole once its block has ended."""

    def __init__(self) -> None:
        self.counts: dict[Branch, int] = {}
        """How often each was taken, summed over cores. Those never taken are left out."""
        self.loop_counts: dict[Branch, tuple[int, int]] = {}
        """For each loop of a Python tiling, the least and the most iterations of one entry."""
        self.comparisons: dict[Branch, tuple[int, int]] = {}
        """The last operands of each comparison of integers in a tiling. Its id ends with the
        operator, as in `12 <=`. A Python tiling's `min` and `max` are comparisons too."""
        self.loaded: dict[frozenset[Branch], None] = {}
        """`known` in parts. Each is one object for the life of its code, and quick to look up."""
        self._running: dict[Probes, None] = {}

    @property
    def known(self) -> frozenset[Branch]:
        """Every branch of the code that was loaded, taken or not, and marks for the report."""
        return frozenset().union(*self.loaded)

    def add(self, counts: Iterable[tuple[Branch, int]]) -> None:
        for branch, count in counts:
            self.counts[branch] = self.counts.get(branch, 0) + count

    def note_folder(self, path: str) -> None:
        self.loaded[frozenset([Branch("tiling", path, 0, FOLDER)])] = None

    def watch(self, probes: Probes) -> None:
        """Count all that its code does from now to the end of the recording."""
        if probes not in self._running:
            probes.clear()
            self._running[probes] = self.loaded[probes.known] = None

    def checkpoint(self) -> Callable[[], None]:
        """A function that takes back what kernels count from now on, while no other core runs."""
        saved = [(p.counts, p.counts.copy()) for p in self._running if isinstance(p, Counters)]

        def take_back() -> None:
            for counts, before in saved:
                counts[:] = before

        return take_back

    def _finish(self) -> None:
        for probes in self._running:
            probes.add_to(self)


class Counters:
    """The `Probes` of machine code. Kernels add atomically, so threads cannot change a sum."""

    def __init__(
        self, branches: Sequence[Branch], counts: np.ndarray, marks: Iterable[Branch] = ()
    ) -> None:
        self.known = frozenset([*branches, *marks])
        self._branches, self.counts = branches, counts

    def clear(self) -> None:
        self.counts.fill(0)

    def add_to(self, seen: Recording) -> None:
        (taken,) = self.counts.nonzero()
        branches = [self._branches[index] for index in taken.tolist()]
        seen.add(zip(branches, self.counts[taken].tolist(), strict=True))


class Constant:
    """The `Probes` of what is counted once for each recording."""

    def __init__(self, counts: Mapping[Branch, int], marks: Iterable[Branch] = ()) -> None:
        self.known, self._counts = frozenset([*counts, *marks]), counts

    def clear(self) -> None:
        pass

    def add_to(self, seen: Recording) -> None:
        seen.add(self._counts.items())


@contextmanager
def recording() -> Iterator[Recording]:
    """Records every tiling and compiled kernel that this process runs within the block."""
    if recordings:
        raise EmulatorError("coverage is being recorded already")
    recordings.append(seen := Recording())
    try:
        yield seen
    finally:
        recordings.clear()
        seen._finish()
