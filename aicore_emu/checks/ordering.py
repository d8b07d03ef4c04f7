"""Happens-before between cores, through `sync_all` and cross-core flags.

A *view* says what has finished, on each pipe of a range of cores, before a core's next
instruction. It is an array: a row that holds the range, then a clock for each of those cores.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from aicore_emu.checks.clocks import PIPES
from aicore_emu.machine.cores import CoreRun
from aicore_emu.machine.meetings import sets_behind

_NOTHING = np.zeros((1, PIPES), np.int64)


def _view(first: int, count: int) -> np.ndarray:
    view = np.zeros((1 + count, PIPES), np.int64)
    view[0, :2] = first, first + count
    return view


def _join(views: Iterable[np.ndarray]) -> np.ndarray:
    distinct = {id(view): view for view in views if view is not _NOTHING}.values()
    first = min(view[0, 0] for view in distinct)
    joined = _view(first, max(view[0, 1] for view in distinct) - first)
    for view in distinct:
        rows = joined[1 + view[0, 0] - first : 1 + view[0, 1] - first]
        np.maximum(rows, view[1:], out=rows)
    return joined


class Ordering:
    def __init__(self, runs: Sequence[CoreRun]) -> None:
        self.runs = runs
        self.in_step = True
        """Whether every signal so far has been a `sync_all` of all the cores."""
        self.views: dict[int, list[np.ndarray]] = defaultdict(lambda: [_NOTHING])
        """For each core, its view after each number of signals."""
        self.sets: dict[tuple[int, int], list[np.ndarray]] = defaultdict(list)
        self.arrivals: dict[tuple[int, int, int], np.ndarray] = {}
        self.waits: Counter[tuple[int, int]] = Counter()

    def meet(self, stamps: Mapping[int, int]) -> None:
        """These cores have drained their pipes, up to these stamps."""
        self.in_step &= len(stamps) == len(self.runs)
        drained = _view(0, len(self.runs))
        drained[1:][list(stamps)] = np.array(list(stamps.values()))[:, None]
        joined = _join([drained, *(self.views[core][-1] for core in stamps)])
        for core in stamps:
            self.views[core].append(joined)

    def set(self, core: int, subject: int, finished: Sequence[int]) -> None:
        self.in_step = False
        views, own = self.views[core], _view(core, 1)
        own[1] = finished
        self.sets[core, subject].append(_join([own, views[-1]]))
        views.append(views[-1])

    def wait(self, core: int, flag: int) -> list[int]:
        """The core has got past a wait. Returns what that tells it of its own pipes."""
        setters, subject, number = sets_behind(
            self.runs, self.runs[core], flag, self.waits[core, flag]
        )
        self.waits[core, flag] += 1
        key = setters[0].index, subject, number
        if key not in self.arrivals:
            self.arrivals[key] = _join(self.sets[run.index, subject][number] for run in setters)
        view = _join([self.arrivals[key], self.views[core][-1]])
        self.views[core].append(view)
        first, stop = view[0, :2]
        return (view[1 + core - first] if first <= core < stop else _NOTHING[0]).tolist()

    def table(self) -> int:
        """The value of `Sweep.views`, good for as long as this object lives."""
        if self.in_step:
            return 0
        self._rows = [
            np.array([view.ctypes.data for view in self.views[run.index]]) for run in self.runs
        ]
        self._table = np.array([row.ctypes.data for row in self._rows])
        return self._table.ctypes.data
