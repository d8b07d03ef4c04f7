"""A case as the search holds it: one shape, and options that may follow from that."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

Axis = int | str
"""A number that the search can move: the index of a dim, or the name of an integer option."""
FREE = "free"
"""The option that holds a dim which is not in the shape, such as the N of a matmul."""
MEMBERS = "members"
"""The option that says how long the lists of tensors are."""


@dataclass(frozen=True)
class Tie:
    """An option's value that is computed from the shape, as `shape[-1:]` is."""

    text: str


@dataclass(frozen=True)
class Several:
    """An option's value that sets several parameters, as a column of an OpDef's dtypes does."""

    params: tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class Point:
    shape: tuple[int, ...]
    options: Mapping[str, Any]
    pattern: Pattern | None = field(default=None, compare=False)
    """The one that it was derived from."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def at(self, axis: Axis) -> int:
        return self.shape[axis] if isinstance(axis, int) else self.options[axis]

    def moved(self, axis: Axis, size: int) -> Point:
        if isinstance(axis, str):
            return self.having({axis: size})
        together = self.pattern.equal_to(axis) if self.pattern else (axis,)
        return self.shaped([size if at in together else n for at, n in enumerate(self.shape)])

    def shaped(self, shape: Any) -> Point:
        return Point(tuple(shape), self.options, self.pattern)

    def having(self, options: Mapping[str, Any]) -> Point:
        return Point(self.shape, {**self.options, **options}, self.pattern)

    def axes(self) -> list[Axis]:
        """The dims that can move, and the options that are sizes."""
        assert self.pattern
        sizes = [name for name in self.pattern.counts if type(self.options.get(name)) is int]
        return [*self.pattern.grains, *sizes]

    def grain(self, axis: Axis) -> int:
        return self.pattern.grains.get(axis, 1) if self.pattern else 1

    def on_grain(self) -> Point:
        """With each dim rounded up to what the operator is known to need."""
        point = self
        for axis, grain in self.pattern.grains.items() if self.pattern else ():
            if rest := -point.at(axis) % grain:
                point = point.moved(axis, point.at(axis) + rest)
        return point


@dataclass(frozen=True, kw_only=True, eq=False)
class Pattern:
    """What has been learnt about one way to call the operator: a rank, and how the shapes agree."""

    plain: Point
    """A case of round sizes that the operator accepts."""
    grains: Mapping[Axis, int]
    """For each dim that can move, what it must be a multiple of."""
    equal_dims: Mapping[Axis, tuple[int, ...]]
    """For some dims, the others that must be equal to them."""
    counts: tuple[str, ...]
    """The integer options."""
    guessed: frozenset[str]
    """The tensors for which the host side takes shapes of several sizes."""
    fits: bool
    """Whether the kernel keeps to the tensors of the plain case, and fills its outputs."""
    is_confirmed: bool
    """Whether it also goes to the end of each guessed tensor that it uses."""
    is_undecided: bool
    """Whether the plain case was too large for the run with data that would have judged it."""

    @property
    def start(self) -> Point:
        return replace(self.plain, pattern=self)

    def equal_to(self, axis: int) -> tuple[int, ...]:
        return (axis, *self.equal_dims.get(axis, ()))
