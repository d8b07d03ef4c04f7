"""Random cases, and random changes to a case. Only integers are used, so every machine agrees."""

from collections.abc import Sequence
from itertools import combinations
from random import Random
from typing import Any

from aicore_emu.sweeps.explore.outcomes import Outcome
from aicore_emu.sweeps.explore.points import Axis, Pattern, Point
from aicore_emu.sweeps.explore.space import Space

MOST_BITS = 26
"""Of the elements of an ordinary case."""
_ROUND = (8, 16, 32, 64, 128, 256)
_COUNT_BITS = 18
_MOST_PAIRS = 600
_LIMITS = (255, 256, 4095, 4096, 65535, 65536)


class Draws:
    def __init__(self, space: Space, seed: int) -> None:
        self.random, self._space = Random(seed), space
        self.varies_options = False
        self._accepted: dict[str, list[Any]] = {name: [] for name in space.knobs()}

    def note_accepted(self, point: Point) -> None:
        for name, values in self._accepted.items():
            if (value := point.options[name]) not in values and value in self._space.choices[name]:
                values.append(value)

    def one_in(self, count: int) -> bool:
        return self.random.randrange(count) == 0

    def size(self, bits: int) -> int:
        """Of about so many bits: any, a round one, or one beside a round one."""
        size = self.random.randrange(1 << bits, 2 << bits)
        if self.one_in(2):
            return size
        unit = self.random.choice([*(each for each in _ROUND if each <= size), 1 << bits])
        return max(1, size // unit * unit + self.random.choice((0, 0, 1, -1)))

    def fresh(self, pattern: Pattern) -> Point:
        """The bits of a random total are dealt out among the dims."""
        point, axes = pattern.start, list(pattern.grains)
        total = max(self.random.randrange(MOST_BITS), self.random.randrange(MOST_BITS - 4))
        cuts = [0, *sorted(self.random.randint(0, total) for _ in axes[1:]), total]
        for at, axis in enumerate(axes):
            bits = (cuts[at + 1] - cuts[at]) // (1 + len(pattern.equal_dims.get(axis, ())))
            point = point.moved(axis, self.size(bits))
        while self.one_in(2):
            point = self.other_option(point)
        return self.mostly_on_grain(point)

    def mostly_on_grain(self, point: Point) -> Point:
        """A grain may hold for some options only."""
        return point if self.one_in(16) else point.on_grain()

    def other_option(self, point: Point) -> Point:
        if not (self.varies_options and (knobs := self._space.knobs())):
            return point
        name = self.random.choice(knobs)
        if name in self._space.counts() and self.one_in(3):
            return point.moved(name, self.size(self.random.randrange(_COUNT_BITS)))
        values = self._accepted[name] if not self.one_in(4) else ()
        return point.having({name: self.random.choice(values or self._space.choices[name])})

    def other_options(self, point: Point) -> Point:
        """Some tiling keys need several options at once."""
        for _ in range(self.random.randint(0, len(self._accepted))):
            point = self.other_option(point)
        return point

    def pairs_of_options(self, point: Point) -> list[Point]:
        changes = [
            (n, v) for n, each in self._accepted.items() for v in each if v != point.options[n]
        ]
        pairs = [dict(pair) for pair in combinations(changes, 2) if pair[0][0] != pair[1][0]]
        return [*map(point.having, self.random.sample(pairs, min(len(pairs), _MOST_PAIRS)))]

    def edge(self, name: str, parent: Outcome) -> int:
        """A value to which one of the case's numbers is worth driving."""
        if name[0] == "#":
            return self.random.choice((-1, 0, 1))
        block, numbers, choice = parent.block, parent.fields | parent.observed, self.random.choice
        tile = choice([n for other, n in numbers.items() if other[0] != "#"])
        around = (tile + step for step in (0, -1, 1, -block, block))
        return choice((0, 1, 2, block - 1, block, block + 1, *around, choice(_LIMITS)))

    def axis(self, point: Point) -> Axis | None:
        """The last dim as often as all the others."""
        axes = point.axes()
        last = [len(point.shape) - 1] * (len(point.shape) - 1 in axes) * (len(axes) // 2)
        return self.random.choice(axes + last) if axes else None

    def changed(self, parent: Outcome, patterns: Sequence[Pattern]) -> Point:
        point, axis = parent.point, self.axis(parent.point)
        move = self.random.randrange(10)
        if axis is None or move < 2:
            return self.other_option(self.other_option(point) if move else point)
        if move == 2:
            return in_pattern(point, self.random.choice(patterns))
        size = point.at(axis)
        if move == 3:
            room = MOST_BITS - (point.size // max(1, size)).bit_length()
            size = self.size(self.random.randrange(max(1, room)))
        elif move == 4:
            size = self.random.choice((size * 2, size // 2, size * 3 // 2, size * parent.cores))
        elif move == 5:
            size += self.offset(parent.block) * point.grain(axis)
        else:
            size = self._beside_a_multiple(parent, axis)
        return self.mostly_on_grain(point.moved(axis, max(1, size)))

    def offset(self, block: int) -> int:
        return self.random.choice((0, 0, 1, 1, -1, block, -block, block + 1, block - 1, 1 - block))

    def _beside_a_multiple(self, parent: Outcome, axis: Axis) -> int:
        """A size that leaves a tail of 0, 1 or about a block, for a length that the case showed."""
        numbers = {**parent.fields, **parent.observed}
        lengths = [n for name, n in numbers.items() if name[0] != "#" and 1 < n < 1 << MOST_BITS]
        cores, choice = parent.cores, self.random.choice
        size = choice([*lengths, 1, 8 * parent.block]) * choice((1, 1, 2, 3, 4))
        if self.one_in(2):  # as much for each core
            size = max(1, size + self.offset(parent.block)) * choice((cores, cores, cores - 1, 2))
        size += self.offset(parent.block)
        others = parent.point.size // max(1, parent.point.at(axis))
        is_total = isinstance(axis, int) and (self.one_in(3) or size * others >> MOST_BITS + 2)
        return -(-size // max(1, others)) if is_total else size


def in_pattern(point: Point, pattern: Pattern) -> Point:
    """As many elements and the same last dim, as far as the other pattern allows."""
    assert point.pattern
    usual = point.pattern.plain.options
    moved = pattern.start.having({k: v for k, v in point.options.items() if v != usual[k]})
    rank, shape = len(moved.shape), point.shape
    if rank <= len(shape):
        cut = len(shape) - rank + 1
        shape = (point.shaped(shape[:cut]).size, *shape[cut:])
    for axis, size in enumerate((*[1] * rank, *shape)[-rank:] if rank else ()):
        if axis in pattern.grains:
            moved = moved.moved(axis, size)
    return moved.on_grain()
