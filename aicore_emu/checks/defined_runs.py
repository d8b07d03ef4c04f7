"""Runs of UB that are known to be defined, so that most operands need no look at the shadow.

Each is a fact about addresses. An operand's buffer only says which run to try.
"""

import numpy as np

from aicore_emu.checks.state import DEFINED_RUNS, Checker
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import inlined
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.state import Access


@inlined
def hold(checker: Checker, access: Access) -> bool:
    """Whether the whole extent of the access is known to be defined."""
    runs, index, start = checker.defined_runs, access.buffer % DEFINED_RUNS, access.address
    inside = (runs.starts[index] <= start) & (start + access.extent <= runs.stops[index])
    return inside & (access.memory == Memory.UB)


def add(checker: Checker, access: Access) -> None:
    """The whole extent of the access is defined."""
    if access.memory == Memory.UB:
        runs, index = checker.defined_runs, access.buffer % DEFINED_RUNS
        start, stop = access.address, access.address + access.extent
        if start <= runs.stops[index] and runs.starts[index] <= stop:
            start, stop = min(start, runs.starts[index]), max(stop, runs.stops[index])
        runs.starts[index], runs.stops[index] = start, stop


@traced
def _empty_overlapping(starts: Lanes, stops: Lanes, start: Lanes, stop: Lanes) -> None:
    low, high = (lanes.load(address, np.int64, DEFINED_RUNS) for address in (starts, stops))
    lanes.store(stops, lanes.where((high > start) & (low < stop), low, high))


def drop(checker: Checker, memory: int, start: int, stop: int) -> None:
    """These bytes may no longer be defined."""
    if memory == Memory.UB:
        runs = checker.defined_runs
        _empty_overlapping(address_of(runs.starts), address_of(runs.stops), start, stop)
