"""Counting in a compiled Python kernel. The compiler's part is `jit/compiler/counting.py`."""

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from aicore_emu.coverage.branches import Branch
from aicore_emu.coverage.reach import Reach
from aicore_emu.coverage.recordings import Counters, Recording
from aicore_emu.jit.cache import Native

_counters: dict[int, Counters] = {}
"""By the address of the code, which is never unloaded."""


def watch(seen: Recording, native: Native, function: Callable[..., None]) -> None:
    if native.address not in _counters:
        branches, marks = [*map(_branch, native.counted_places)], Reach(function).marks("kernel")
        _counters[native.address] = Counters(branches, np.asarray(native.counts), marks)
    seen.watch(_counters[native.address])


def _branch(place: str) -> Branch:
    file, _, rest = place.rpartition(":")
    lines, number, *truth = rest.split()
    if truth:
        return Branch("kernel", file, int(lines), f"{number}:{truth[0]}")
    return Branch.block("kernel", file, [*map(int, lines.split(","))], int(number))


def expect_kernels(seen: Recording, choose: Callable[..., Any], chosen: Any) -> None:
    """The other kernels that an operator's `kernel` function might choose count as not run."""
    if _is_python_kernel(chosen):
        seen.loaded[_alternatives(choose, chosen)] = None


@lru_cache(maxsize=256)
def _alternatives(choose: Callable[..., Any], chosen: Any) -> frozenset[Branch]:
    kernels = _kernels_of(choose)
    if chosen not in kernels:  # as after `import_module`: its company is where it is kept
        scopes = [function.__globals__ for function in Reach(chosen.function).functions]
        names = {str(scope.get(key)) for scope in scopes for key in ("__name__", "__package__")}
        kept = (_kernels_of(vars(sys.modules[name]).copy()) for name in names & sys.modules.keys())
        kernels = kernels.union(*(each for each in kept if chosen in each))
    return frozenset().union(*(Reach(each.function).marks("kernel") for each in kernels))


def _kernels_of(root: Any) -> set[Any]:
    return {*filter(_is_python_kernel, Reach(root).wrappers)}


def _is_python_kernel(value: Any) -> bool:
    return hasattr(type(value), "specialise") and hasattr(value, "__wrapped__")
