"""Runs of UB that are known to be defined, so that most operands need no look at the shadow.

Each is a fact about addresses. An operand's buffer only says which run to try.
"""

from aicore_emu.checks.state import DEFINED_RUNS, Checker
from aicore_emu.jit.primitives import inlined
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.state import Access


@inlined
def hold(checker: Checker, access: Access) -> bool:
    """Whether the whole extent of the access is known to be defined."""
    run, start = checker.defined_runs[access.buffer % DEFINED_RUNS], access.address
    return (access.memory == Memory.UB) & (run.start <= start) & (start + access.extent <= run.stop)


def add(checker: Checker, access: Access) -> None:
    """The whole extent of the access is defined."""
    if access.memory == Memory.UB:
        run = checker.defined_runs[access.buffer % DEFINED_RUNS]
        start, stop = access.address, access.address + access.extent
        if start <= run.stop and run.start <= stop:
            start, stop = min(start, run.start), max(stop, run.stop)
        run.start, run.stop = start, stop


def drop(checker: Checker, memory: int, start: int, stop: int) -> None:
    """These bytes may no longer be defined."""
    if memory == Memory.UB:
        for index in range(DEFINED_RUNS):
            run = checker.defined_runs[index]
            if (start < run.stop) & (run.start < stop):
                run.start = run.stop = 0
