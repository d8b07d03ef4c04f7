"""From a case that the operator refuses to one that it accepts, by what its refusals say."""

import re
from collections.abc import Collection, Iterator

from aicore_emu.sweeps.explore.choices import SAME
from aicore_emu.sweeps.explore.outcomes import Outcome
from aicore_emu.sweeps.explore.points import Point
from aicore_emu.sweeps.explore.rounds import Step, ask
from aicore_emu.sweeps.explore.space import Space
from aicore_emu.sweeps.messages import without_numbers

_SMALL_DIMS = (1, 2, 3, 4, 16)
_MOST_NUMBERS = 4


def seek(
    space: Space,
    start: Point,
    turns: int,
    keep: Collection[str] = (),
    present: Collection[str] = (),
) -> Step[Outcome | None]:
    """An accepted case, or else the refusal that came furthest.

    The options in `keep` stay as they are, and the tensors in `present` are never left out.

    Each turn tries every single change of one refused case: the one that has passed most of the
    host's checks, among those that were refused in a new way.
    """
    seen: set[object] = set()
    frontier: list[Outcome] = []
    points, furthest = [start], None
    for turn in range(turns + 1):
        kept = (p for p in points if all(p.options[name] is not None for name in present))
        for outcome in filter(None, (yield from ask(kept, "tiling"))):
            if outcome.tiled:
                return outcome
            if (way := (without_numbers(outcome.refusal), outcome.progress)) not in seen:
                seen.add(way)
                frontier.append(outcome)
        if not frontier and turn:
            break
        if not frontier:  # the user's constraints exclude the start
            points = list(_changes(space, start, "", keep))
            continue
        frontier.sort(key=lambda each: each.progress)
        parent = frontier.pop()
        furthest = max(parent, furthest or parent, key=lambda each: each.progress)
        points = list(_changes(space, parent.point, parent.refusal, keep))
    return furthest


def _changes(space: Space, point: Point, refusal: str, keep: Collection[str]) -> Iterator[Point]:
    """Those of the options that the refusal names come first."""
    if lacking := [n for n in space.outputs if n in refusal and point.options[n] is None]:
        yield point.having({name: space.choices[name][1] for name in lacking})
    names = [
        name
        for name in space.choices
        if name not in keep and not (name in space.outputs and point.options[name] is None)
    ]
    words = set(re.findall(r"\w+", refusal.lower()))
    names.sort(key=lambda name: (space.tensors.get(name) or name).lower() not in words)
    tensors = [n for n in space.tensors if n in names and point.options[n] is not None]
    for name in names:
        for value in space.choices[name]:
            if value != point.options[name] and (value is not None or name not in space.outputs):
                yield point.having({name: value})
    # One check often covers a run of tensors, such as a gamma and a beta.
    for first in range(len(tensors) - 1):
        for value in space.choices[tensors[first]]:
            for run in dict.fromkeys((tuple(tensors[first : first + 2]), tuple(tensors[first:]))):
                if value not in (None, SAME) and all(value in space.choices[n] for n in run):
                    yield point.having(dict.fromkeys(run, value))
    yield from map(point.shaped, _shapes(point.shape, refusal))


def _shapes(shape: tuple[int, ...], refusal: str) -> Iterator[list[int]]:
    """A dim may have to be small, equal to another, or a number that the refusal gives."""
    numbers = [int(each) for each in re.findall(r"(?<![\w.:])\d{1,5}\b", refusal)]
    named = [number for number in dict.fromkeys(numbers) if number and number not in shape]
    for at in reversed(range(len(shape))):
        multiples = [shape[at] * number for number in named[:1]]
        for size in dict.fromkeys((*named[:_MOST_NUMBERS], *multiples, *shape, *_SMALL_DIMS)):
            if size != shape[at]:
                yield [*shape[:at], size, *shape[at + 1 :]]
    for size in (64, 4):
        yield [size] * len(shape)
