"""Runs of work, and how they are divided among head and tail cores."""

from dataclasses import dataclass

import aicore_emu.lang as asc


@dataclass(frozen=True)
class Span:
    """Consecutive units: rows, the elements of a row, or per-channel blocks."""

    start: int
    count: int

    @property
    def stop(self) -> int:
        return self.start + self.count


@dataclass(frozen=True)
class Share(Span):
    """A span that is worked off `per_load` units at a time. The last load may be shorter."""

    per_load: int

    @property
    def loads(self) -> int:
        if self.count <= 0:
            return 0
        if self.per_load <= 0:
            raise ValueError("the tiling gives this core work, but none of it in a load")
        return asc.ceil_div(self.count, self.per_load)

    def load(self, index: int) -> Span:
        start = self.start + index * self.per_load
        return Span(start, min(self.per_load, self.stop - start))


def core_span(core: int, head_cores: int, head: int, tail: int) -> Span:
    """The first `head_cores` cores take `head` units each, and the others `tail`."""
    if core < head_cores:
        return Span(core * head, head)
    return Span(head_cores * head + (core - head_cores) * tail, tail)
