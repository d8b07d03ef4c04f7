"""Rationing the kernels of a search, since each takes as long to compile as hundreds of cases.

What the cache holds is not asked, or the search would differ from one machine to the next.
"""

from aicore_emu.lang import kernels
from aicore_emu.sweeps.explore.outcomes import Outcome
from aicore_emu.sweeps.explore.points import Point
from aicore_emu.sweeps.explore.space import Space

_KERNELS_AT_ONCE = 8
_CASES_BETWEEN_KERNELS = 100
Kernel = tuple[object, ...]


def kernel_of(space: Space, tiled: Outcome) -> Kernel:
    """The keys of one template share their code. A folder is built anew for each dtype."""
    dtypes = tiled.point.options["dtype"] if space.folder else None
    return tiled.chip["soc"], tiled.template, dtypes


class Compilations:
    def __init__(self, space: Space) -> None:
        self._space = space
        self._usual_chip: str | None = None
        self._launched: set[Kernel] = set()
        self._waiting: dict[Kernel, dict[int, Outcome]] = {}
        """For each kernel whose turn has not come, one case of each path."""

    def is_on_usual_chip(self, tiled: Outcome) -> bool:
        """An operator may move to another chip, and other kernels, for some options."""
        self._usual_chip = self._usual_chip or tiled.chip["soc"]
        return tiled.chip["soc"] == self._usual_chip

    def has_room(self, cases: int) -> bool:
        if isinstance(self._space.op.kernel, kernels.Kernel):  # it is compiled once for all keys
            return True
        return len(self._launched) < _KERNELS_AT_ONCE + cases // _CASES_BETWEEN_KERNELS

    def admits(self, tiled: Outcome, cases: int) -> bool:
        """Whether this case may be launched now. If not, it waits."""
        kernel = kernel_of(self._space, tiled)
        is_due = self.is_on_usual_chip(tiled) and self.has_room(cases)
        if kernel in self._launched or (is_due and kernel not in self._waiting):
            self._launched.add(kernel)
            return True
        self._waiting.setdefault(kernel, {}).setdefault(tiled.path, tiled)
        return False

    def release(self) -> list[Point]:
        """The cases of the next kernel: one of the usual chip, that needs the fewest options."""
        if not self._waiting:
            return []
        kernel = min(self._waiting, key=lambda k: min(map(self._rank, self._waiting[k].values())))
        self._launched.add(kernel)
        return [each.point for each in self._waiting.pop(kernel).values()]

    def _rank(self, tiled: Outcome) -> tuple[bool, int]:
        return not self.is_on_usual_chip(tiled), len(tiled.request["params"])
