"""Happens-before between cores, through `sync_all`, cross-core flags and polled words.

A *view* says what has finished, on each pipe of a range of cores, before a core's next
instruction. It is an array: a row that holds the range, then a clock for each of those cores.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from aicore_emu.checks.clocks import PIPES
from aicore_emu.checks.strided_ranges import StridedRange, first_overlap
from aicore_emu.machine.cores import CoreRun
from aicore_emu.machine.cross_core import sets_behind
from aicore_emu.machine.hardware import PipeID

_NOTHING = np.zeros((1, PIPES), np.int64)
_PAGE = 256
"""Bytes. Posts are filed by the pages that they touch."""


def _view(first: int, count: int) -> np.ndarray:
    view = np.zeros((1 + count, PIPES), np.int64)
    view[0, :2] = first, first + count
    return view


def _join(views: Iterable[np.ndarray]) -> np.ndarray:
    distinct = {id(view): view for view in views if view is not _NOTHING}.values()
    if len(distinct) < 2:
        return next(iter(distinct), _NOTHING)
    first = min(view[0, 0] for view in distinct)
    joined = _view(first, max(view[0, 1] for view in distinct) - first)
    for view in distinct:
        rows = joined[1 + view[0, 0] - first : 1 + view[0, 1] - first]
        np.maximum(rows, view[1:], out=rows)
    return joined


@dataclass(eq=False)
class _Post:
    """A write that a core may be polling for."""

    core: int
    stamp: int
    view: np.ndarray
    readers: set[int]


def _pages(tensor: int, byte_range: StridedRange) -> Iterator[tuple[int, int]]:
    for start in range(byte_range.start, byte_range.stop, byte_range.stride):
        for page in range(start // _PAGE, (start + byte_range.length - 1) // _PAGE + 1):
            yield tensor, page


class Ordering:
    """The views of all the cores of a launch, updated on the host at each signal."""

    def __init__(self, runs: Sequence[CoreRun]) -> None:
        self.runs = runs
        self.only_full_barriers = True
        """Whether every signal so far has been a `sync_all` of all the cores."""
        self.views: dict[int, list[np.ndarray]] = defaultdict(lambda: [_NOTHING])
        """For each core, its view after each number of signals."""
        self.common: dict[int, np.ndarray] = defaultdict(lambda: _NOTHING)
        """For each core, the view that holds for all of its pipes."""
        self.pipe_waits: dict[int, dict[int, list[tuple[int, np.ndarray]]]] = defaultdict(dict)
        """By core and pipe, the waits that held only that pipe: a stamp, and the view since."""
        self.posts: dict[tuple[int, int], dict[tuple[int, StridedRange], _Post]] = {}
        """For each page of a tensor, each core's latest post to each place."""
        self.seen: list[tuple[int, int]] = []
        """The core and the stamp of each post that a poll has read."""
        self.sets: dict[tuple[int, int], list[np.ndarray]] = defaultdict(list)
        self.arrivals: dict[tuple[int, int, int], np.ndarray] = {}
        self.waits: Counter[tuple[int, int]] = Counter()

    def on_barrier(self, stamps: Mapping[int, int]) -> None:
        """These cores have passed a `sync_all`, with their pipes drained up to these stamps."""
        self.only_full_barriers &= len(stamps) == len(self.runs)
        drained = _view(0, len(self.runs))
        drained[1:][list(stamps)] = np.array(list(stamps.values()))[:, None]
        waited = (
            waits[-1][1] for core in stamps for waits in self.pipe_waits.pop(core, {}).values()
        )
        joined = _join([drained, *waited, *(self.common[core] for core in stamps)])
        for core in stamps:
            self.common[core] = joined
            self.views[core].append(joined)

    def _view_of_clock(self, core: int, known: Sequence[int]) -> tuple[np.ndarray, list[int]]:
        """The view of a pipe with that clock, and for each pipe the next wait that it lacks."""
        views, next_waits = [self.common[core]], [0] * PIPES
        for pipe, waits in self.pipe_waits[core].items():
            passed = bisect_right(waits, known[pipe], key=itemgetter(0))
            if passed:
                views.append(waits[passed - 1][1])
            if passed < len(waits):
                next_waits[pipe] = waits[passed][0]
        return _join(views), next_waits

    def add_pipe_view(self, core: int, known: Sequence[int]) -> list[int]:
        """Add the view of a pipe with that clock. Returns the stamps at which it would change."""
        view, next_waits = self._view_of_clock(core, known)
        self.views[core].append(view)
        return next_waits

    def _publish(self, core: int, finished: Sequence[int]) -> np.ndarray:
        """The view that a set or a post passes on to other cores."""
        self.only_full_barriers = False
        own = _view(core, 1)
        own[1] = finished
        self.views[core].append(self.common[core])
        return _join([own, self._view_of_clock(core, finished)[0]])

    def set(self, core: int, subject: int, finished: Sequence[int]) -> None:
        self.sets[core, subject].append(self._publish(core, finished))

    def wait(self, core: int, flag: int, pipe: int, stamp: int) -> list[int]:
        """The pipe has got past a wait. Returns what that tells it of its core's own pipes."""
        setters, subject, number = sets_behind(
            self.runs, self.runs[core], flag, self.waits[core, flag]
        )
        self.waits[core, flag] += 1
        key = setters[0].index, subject, number
        if key not in self.arrivals:
            self.arrivals[key] = _join(self.sets[run.index, subject][number] for run in setters)
        return self._learn(core, self.arrivals[key], pipe, stamp)

    def post(
        self, core: int, tensor: int, byte_range: StridedRange, finished: Sequence[int]
    ) -> None:
        post = _Post(core, finished[PipeID.PIPE_ALL], self._publish(core, finished), {core})
        for page in _pages(tensor, byte_range):
            self.posts.setdefault(page, {})[core, byte_range] = post

    def poll(self, core: int, tensor: int, byte_range: StridedRange) -> list[int]:
        """The core reads these bytes, while no other runs. Returns as `wait` does."""
        self.only_full_barriers, learnt = False, []
        for page in _pages(tensor, byte_range):
            for (_, written), post in self.posts.get(page, {}).items():
                if core not in post.readers and first_overlap(written, byte_range)[1]:
                    post.readers.add(core)
                    learnt.append(post.view)
                    self.seen.append((post.core, post.stamp))
        return self._learn(core, _join(learnt), PipeID.PIPE_S, 0)

    def _learn(self, core: int, learnt: np.ndarray, pipe: int, stamp: int) -> list[int]:
        if pipe == PipeID.PIPE_S:
            view = self.common[core] = _join([learnt, self.common[core]])
        else:
            waits = self.pipe_waits[core].setdefault(pipe, [])
            view = _join([learnt, waits[-1][1]]) if waits else learnt
            waits.append((stamp, view))
        self.views[core].append(self.common[core])
        first, stop = view[0, :2]
        return (view[1 + core - first] if first <= core < stop else _NOTHING[0]).tolist()

    def table(self) -> int:
        """The value of `RaceScan.views`, good for as long as this object lives."""
        if self.only_full_barriers:
            return 0
        self._rows = [
            np.array([view.ctypes.data for view in self.views[run.index]]) for run in self.runs
        ]
        self._table = np.array([row.ctypes.data for row in self._rows])
        return self._table.ctypes.data
