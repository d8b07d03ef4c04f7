"""Which settings of its options an operator treats differently. Only tilings are asked for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from aicore_emu.sweeps.explore.compilations import kernel_of
from aicore_emu.sweeps.explore.outcomes import Outcome
from aicore_emu.sweeps.explore.points import Point
from aicore_emu.sweeps.explore.rounds import Answers, Step, ask, together
from aicore_emu.sweeps.explore.seeking import seek
from aicore_emu.sweeps.explore.space import Space

_LARGE_COUNTS = (4096, 1024, 256)
_MOST_RARE_VALUES, _SETTINGS_OF_A_RARE_VALUE = 8, 3
Pairs = Callable[[Point], Iterable[Point]]


def _tiled(answers: Answers) -> list[Outcome]:
    return [each for each in answers if each and each.tiled]


def sorts_of_counts(point: Point) -> list[int]:
    """For each integer option, whether it is 0, 1, a few or many."""
    counts = (point.at(axis) for axis in point.axes() if isinstance(axis, str))
    return [min(count, 2) + (count >= _LARGE_COUNTS[-1]) for count in counts]


def each_option(space: Space, start: Point) -> Step[list[Outcome]]:
    """An accepted case for each value of each option, the usual ones included."""
    tries = (_with(space, start, n, value) for n in space.knobs() for value in space.choices[n])
    return _tiled((yield from together(tries)))


def _with(space: Space, start: Point, name: str, value: Any) -> Step[Outcome | None]:
    """If the operator refuses this value, it may take it together with another."""
    turns = int(getattr(space.parameters.get(name), "kind", "") != "dtype")
    return seek(space, start.having({name: value}), turns, [name, *space.tensors])


def with_two_more(
    space: Space, start: Point, pairs: Pairs, taken: Sequence[Point]
) -> Step[list[Point]]:
    """A named value that no one change has made acceptable may need two, as a batched bias does."""
    wanted = [
        start.having({name: value})
        for name in space.knobs()
        if space.is_enumerated(name)
        for value in space.choices[name]
        if all(each.options[name] != value for each in taken)
    ]
    found = []
    for point in wanted[:_MOST_RARE_VALUES]:
        changed = next(n for n, value in point.options.items() if value != start.options[n])
        others = (p for p in pairs(point) if p.options[changed] == point.options[changed])
        tiled = _tiled((yield from ask(others, "tiling")))
        found += [each.point for each in islice(_distinct(tiled), _SETTINGS_OF_A_RARE_VALUE)]
    return found


def distinct_settings(start: Point, points: Sequence[Point]) -> Step[list[Outcome]]:
    """The start, and those that the tiling tells from all before, also with their counts large."""
    tiled = _tiled((yield from ask([start, *points], "tiling")))
    larger = [
        each.point.moved(name, count)
        for each in _distinct(tiled)
        for name in each.point.axes()
        if isinstance(name, str) and each.point.options[name] != start.options[name]
        for count in _LARGE_COUNTS
    ]
    return [*_distinct(tiled + _tiled((yield from ask(larger, "tiling"))))]


def _distinct(tiled: Sequence[Outcome]) -> Iterator[Outcome]:
    """A count that shows in the fields would make each of its values a setting, so sorts decide."""
    tilings, sorts = set[object](), set[object]()
    for each in tiled:
        tiling = each.path, *each.fields.items()
        sort = each.path, *map(bool, each.fields.values()), *sorts_of_counts(each.point)
        if tiling not in tilings and sort not in sorts:
            sorts.add(sort)
            yield each
        tilings.add(tiling)


def with_most_options(space: Space, case: Outcome) -> Step[Point]:
    """With as many options set as its kernel takes together, which is when buffers are fullest."""
    point, kernel = case.point, kernel_of(space, case)
    for name in space.knobs():
        usual, *others = space.choices[name]
        if point.options[name] == usual:
            tiled = _tiled((yield from ask((point.having({name: v}) for v in others), "tiling")))
            point = next((e.point for e in tiled if kernel_of(space, e) == kernel), point)
    return point
