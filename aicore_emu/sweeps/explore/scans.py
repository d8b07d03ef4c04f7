"""Searches along one dim: for the sizes at which a tiling changes, and for the edges of a number.

They ask mostly for tilings, which cost little, and return the cases that are worth a launch.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from aicore_emu.sweeps.explore.outcomes import Outcome
from aicore_emu.sweeps.explore.points import Axis, Point
from aicore_emu.sweeps.explore.rounds import Ask, Step, ask, together
from aicore_emu.sweeps.steps import bisect

_ROUND = 64
"""A bisection keeps to multiples of this at first, or it would find only changes of alignment."""
_MOST_ELEMENTS = 1 << 28
_REPEATS = 2
"""How often one change is bisected, since some recur without end."""
_CORRECTIONS = 3
Test = Callable[[Outcome], bool]


def scan(start: Point, axis: Axis, bisected: Counter[object]) -> Step[list[Point]]:
    """Both sides of each change of path, and each size where a field stops or starts moving."""
    others = start.size // max(1, start.at(axis)) if isinstance(axis, int) else 1 << 8
    most = _MOST_ELEMENTS // max(1, others)
    rungs: list[Outcome] = []
    reached = 0
    while reached < most:
        rungs += yield from _ladder(start, axis, reached, most)
        reached = most
        # The tensors of a matmul are far smaller than the product of its dims.
        for top in rungs[-1:] if isinstance(axis, int) else ():
            most = top.point.at(axis) * (_MOST_ELEMENTS // max(1, top.size))
    searches = []
    for what, low, high, is_past in _changes(rungs):
        bisected[what, axis] += 1
        if bisected[what, axis] <= _REPEATS:
            searches.append(_sides(low.point, axis, high.point.at(axis), is_past))
    return [point for sides in (yield from together(searches)) for point in sides]


def _ladder(start: Point, axis: Axis, above: int, most: int) -> Step[list[Outcome]]:
    grain = start.grain(axis)
    sizes = sorted({grain * times << bit for bit in range(most.bit_length()) for times in (1, 3)})
    answers = yield from ask((start.moved(axis, n) for n in sizes if above < n <= most), "tiling")
    return [each for each in answers if each]


def _changes(rungs: Sequence[Outcome]) -> Iterator[tuple[object, Outcome, Outcome, Test]]:
    for at, (low, high) in enumerate(pairwise(rungs)):
        if low.path != high.path:
            yield (low.path, high.path), low, high, _leaves("path", low)
        if low.key != high.key:
            # An option may move a threshold, or wrongly leave it where it was.
            yield (low.key, high.key, repr(low.point.options)), low, high, _leaves("key", low)
            continue
        before, after = rungs[max(0, at - 2) : at], rungs[at + 2 : at + 4]
        for name, first in low.fields.items():
            if (last := high.fields.get(name, first)) == first:
                continue
            if name[0] == "#":
                if (first > 0) != (last > 0):
                    yield (low.key, name), low, high, _changes_sign(name, first)
            elif len(after) == 2 and all(each.fields.get(name) == last for each in after):
                yield (low.key, name, "stops"), low, high, _equals(name, last)
            elif len(before) == 2 and all(each.fields.get(name) == first for each in before):
                yield (low.key, name, "starts"), low, high, _differs(name, first)


def _equals(name: str, value: int) -> Test:
    return lambda outcome: outcome.fields.get(name) == value


def _differs(name: str, value: int) -> Test:
    return lambda outcome: outcome.fields.get(name) != value


def _leaves(aspect: str, start: Outcome) -> Test:
    return lambda outcome: getattr(outcome, aspect) != getattr(start, aspect)


def _changes_sign(name: str, value: int) -> Test:
    return lambda outcome: (outcome.fields.get(name, -value) > 0) != (value > 0)


def _sides(start: Point, axis: Axis, high: int, is_past: Test) -> Step[list[Point]]:
    def tiling_at(size: int) -> Ask:
        return Ask(start.moved(axis, size), "tiling")

    def is_past_or_excluded(outcome: Outcome | None) -> bool:
        return outcome is None or is_past(outcome)

    low, grain, sides = start.at(axis), start.grain(axis), list[int]()
    for step in (max(_ROUND, grain), grain):
        low, high = yield from bisect(low, high, tiling_at, is_past_or_excluded, step)
        sides += low, high
    return [start.moved(axis, size) for size in sorted(set(sides))]


def drive(start: Outcome, axis: Axis, name: str, target: int) -> Step[list[Point]]:
    """Moves a dim until a field, or a number that the kernel showed, has this value.

    Such numbers are linear in a dim, in steps and within a tile, so a secant gets there or near.
    """
    depth = "tiling" if name in start.fields else "dry"
    point, value = start.point, _number(start, name)
    grain, cores = point.grain(axis), start.cores
    steps = [grain * each for each in (1, -1, start.block, cores, cores * start.block)]
    for _ in range(_CORRECTIONS):
        if value is None or value == target:
            break
        size = point.at(axis)
        steps = [step for step in steps if size + step > 0]
        answers = yield from ask((point.moved(axis, size + step) for step in steps), depth)
        rises = [
            (s, n - value)
            for s, a in zip(steps, answers, strict=True)
            if (n := _number(a, name)) not in (None, value)
        ]
        if not rises:
            return []
        step, rise = min(rises, key=lambda each: abs(each[1]) > abs(each[0]) * start.block)
        size += (target - value) * step // rise
        if size < 1 or point.moved(axis, size).size > _MOST_ELEMENTS:
            return []
        point, steps = point.moved(axis, size).on_grain(), [step]
        value = _number((yield from ask([point], depth))[0], name)
    return [point]


def _number(outcome: Outcome | None, name: str) -> int | None:
    return outcome.fields.get(name, outcome.observed.get(name)) if outcome else None


def past(start: Point, axis: Axis, elements: int, extra: int) -> Point:
    """The case with one dim so long that it has just over so many elements."""
    others = max(1, start.size // max(1, start.at(axis)))
    return start.moved(axis, elements // others + extra).on_grain()
