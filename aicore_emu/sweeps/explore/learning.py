"""Learning how an operator may be called: its ranks, its options, and how its shapes agree.

A host side often accepts tensors whose shapes make no sense together, and a sound kernel then
overruns one. So acceptance is not enough. A tensor gets the shape that the kernel, on a plain
case, goes through to its end and no further.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from aicore_emu.errors import EmulatorError, FaultKind
from aicore_emu.sweeps.explore.choices import BROADCASTS, USUAL_DTYPES
from aicore_emu.sweeps.explore.clock import Clock
from aicore_emu.sweeps.explore.outcomes import CRASH, MISFITS, Outcome
from aicore_emu.sweeps.explore.points import FREE, Axis, Pattern, Point, Tie
from aicore_emu.sweeps.explore.rounds import Step, ask, together
from aicore_emu.sweeps.explore.seeking import seek
from aicore_emu.sweeps.explore.space import Space
from aicore_emu.sweeps.messages import case_text
from aicore_emu.sweeps.rows import Row

_TURNS, _TURNS_FOR_A_VARIANT = 12, 3
_GRAINS = (1, 2, 4, 8, 16, 32, 64, 128, 256)
_MOST_VARIANTS = 24
_SEEK_UNTIL, _FIT_UNTIL, _LEARN_UNTIL = 0.25, 0.45, 0.65
"""Shares of the time."""


@dataclass
class Lessons:
    patterns: list[Pattern] = field(default_factory=list)
    unchecked: set[str] = field(default_factory=set)
    """The options of which the operator refuses no value, so that acceptance means nothing."""
    odd_ranks: list[Outcome] = field(default_factory=list)
    """Plain cases that fail for their rank alone, in an operator that refuses no rank."""
    crashes: list[Outcome] = field(default_factory=list)
    """Those met while learning that are findings: a hang, or a crash where nothing else ran."""
    unlearnt: list[str] = field(default_factory=list)
    """What there was no time to learn."""


def learn(space: Space, clock: Clock) -> Step[Lessons]:
    """The usual ways to call it come first, so that a lack of time costs the rarer ones."""
    lessons = Lessons()
    clock.learn_until(_SEEK_UNTIL)
    found = yield from _accepted(space)
    if clock.is_late and not any(each.tiled for each in found):
        clock.learn_until(1)
        found = yield from _accepted(space)
    if not any(each.tiled for each in found):
        lessons.crashes = [each for each in found if each.problems][:1]
        if not lessons.crashes:
            raise _nothing_accepted(space, found, clock)
        return lessons
    if clock.is_late:
        lessons.unlearnt.append("whether it takes other ranks")
    clock.learn_until(_FIT_UNTIL)
    fits = yield from _fits(space, [each for each in found if each.tiled], clock, lessons)
    clock.learn_until(_LEARN_UNTIL)
    if not any(each.refusal for each in found):
        plain = [fit[0] for fit in fits] + [each for each in found if each.problems]
        lessons.odd_ranks = yield from _odd_ranks(space, plain)
    fits = [fit for fit in fits if not any(fit[0] is each for each in lessons.odd_ranks)]
    fits.sort(key=lambda fit: not fit[0].sound)
    patterns: dict[str, Pattern] = {}
    for fit in fits:
        more = yield from _patterns(space, fit, patterns, clock)
        if clock.is_late:
            lessons.unlearnt.append(f"which dims can vary at rank {len(fit[0].point.shape)}")
        if not (clock.is_late and patterns):
            patterns |= more
    clock.learn_until(_LEARN_UNTIL)
    lessons.unchecked = yield from _unchecked(space, fits[0][0].point)
    starts = [each for fit in fits[:2] for each in _variants(space, fit[0].point) if space.folder]
    for start, keep, name in starts[:_MOST_VARIANTS]:
        variant = yield from _variant(space, start, keep)
        more = yield from _patterns(space, variant, patterns, clock)
        if clock.is_late:
            lessons.unlearnt.append(f"how to call it with {name}")
        else:
            patterns |= more
    lessons.patterns, lessons.unlearnt = [*patterns.values()], [*dict.fromkeys(lessons.unlearnt)]
    return lessons


def _accepted(space: Space) -> Step[list[Outcome]]:
    """For each rank a case that is accepted, or else the refusal that came furthest."""
    tried = yield from together(seek(space, start, _TURNS) for start in space.starts())
    found = [each for each in tried if each]
    if space.outputs and not any(each.tiled for each in found):
        # InferShape may refuse everything, while the tiling works if it is told the outputs.
        told = {n: next(filter(None, space.choices[n]), None) for n in space.outputs}
        tried = yield from together(seek(space, p.having(told), _TURNS) for p in space.starts())
        found = [each for each in tried if each and each.tiled] or found
    return found


def _fits(
    space: Space, accepted: Sequence[Outcome], clock: Clock, lessons: Lessons
) -> Step[list[list[Outcome]]]:
    fits: list[list[Outcome]] = []
    for each in accepted:
        fit, rank = (yield from _fit(space, each)), len(each.point.shape)
        if clock.is_late and fits:
            lessons.unlearnt.append(f"how to call it at rank {rank}")
            continue
        if clock.is_late and space.tensors:
            lessons.unlearnt.append(f"whether the shapes at rank {rank} fit the kernel")
        fits.append(fit)
    return fits


def _nothing_accepted(space: Space, refused: Sequence[Outcome], clock: Clock) -> EmulatorError:
    if not (refused or clock.is_late):
        rules = " and ".join(space.constraints.texts) or "the limits of a search"
        return EmulatorError(f"found no case that meets {rules}; give one with --shape")
    last = max(refused, key=lambda each: each.progress, default=None)
    return EmulatorError(
        f"found no case that {space.op.name} accepts{' in the time given' * clock.is_late}; give "
        "one with --shape and its other flags, or say with --where how its shapes agree"
        + (f". For {case_text(last.row)}: {last.refusal}" if last else "")
    )


def is_about(name: str, tensor: str) -> bool:
    """Whether `name` is this tensor, or a member of this list."""
    return tensor in (name, name.rpartition("_")[0] * name.rpartition("_")[2].isdigit())


def _misfits(outcome: Outcome) -> int:
    return sum(each.kind in (*MISFITS, CRASH) for each in outcome.problems)


def _fitness(outcome: Outcome) -> tuple[float, ...]:
    reached = outcome.reached.values()
    return (
        not outcome.refusal,
        outcome.sound and not outcome.undecided,  # or a tensor that is far too large would win
        sum(part == 1 for part in reached),
        -_misfits(outcome),
        -sum(each.kind == FaultKind.GM_TAIL_OVERRUN for each in outcome.warnings),
    )


def alternatives(space: Space, point: Point, name: str) -> Step[list[Outcome]]:
    """The shapes that the host side accepts for one tensor."""
    points = [point.having({name: each}) for each in space.choices[name] if each is not None]
    distinct: dict[str, Outcome] = {}
    for outcome in (yield from ask(points, "tiling")):
        if outcome and outcome.tiled:
            distinct.setdefault(repr(outcome.request), outcome)
    return list(distinct.values())


def _fit(space: Space, accepted: Outcome) -> Step[list[Outcome]]:
    """The launch whose shapes fit the kernel best, and then the broadcasts that fit as well."""
    best = (yield from ask([accepted.point], "dry"))[0] or accepted
    broadcasts: dict[str, list[Outcome]] = {}
    names = [name for name in space.tensors if best.point.options[name] is not None]
    for _ in range(2):  # an overrun of one tensor hides how far the kernel goes into the next
        before = best
        for name in names:
            others = yield from alternatives(space, best.point, name)
            runs = list(filter(None, (yield from ask((each.point for each in others), "dry"))))
            best = max([*runs, best], key=lambda each: (_fitness(each), _reach_elsewhere(each)))
            # A broadcast that the host side has checked stands, even if it shows a bug at once.
            is_checked = len(others) < len(space.choices[name]) // 2
            failing = [e for e in runs if is_checked and e.problems and not _misfits(e)]
            alike = [e for e in runs if e.sound and _fitness(e) == _fitness(best)]
            alike = [e for e in alike if is_checked or reach(e, space.tensors[name]) == 1]
            broadcasts[name] = [e for e in alike + failing if e.point.options[name] in BROADCASTS]
        if best.request == before.request:
            break
    for name in names:
        best = yield from _without_chance(space, best, name, accepted.point.options[name])
    return [best, *(each for runs in broadcasts.values() for each in runs)]


def _without_chance(space: Space, best: Outcome, name: str, first: Any) -> Step[Outcome]:
    """Takes back a tensor's shape that the kernel has not confirmed, if the first is no worse.

    None is confirmed while the case misfits, nor one whose free dim the kernel does not follow.
    """
    point, tensor = best.point, space.tensors[name]
    if point.options[name] == first:
        return best
    if not best.misfits:
        if FREE not in getattr(point.options[name], "text", ""):
            return best
        (wider,) = yield from ask([point.moved(FREE, 2 * point.options[FREE])], "dry")
        if not (wider and wider.sound and reach(wider, tensor) < reach(best, tensor)):
            return best
    (again,) = yield from ask([point.having({name: first})], "dry")
    is_big_enough = again and not any(is_about(each.tensor, tensor) for each in again.misfits)
    if again and again.tiled and is_big_enough and _misfits(again) <= _misfits(best):
        return again
    return best


def reach(outcome: Outcome, tensor: str) -> float:
    return min((p for name, p in outcome.reached.items() if is_about(name, tensor)), default=0)


def _reach_elsewhere(outcome: Outcome) -> int:
    """Between two that fail, the one that touched more tensors came further."""
    return sum(part > 0 for part in outcome.reached.values())


def _odd_ranks(space: Space, plain: Sequence[Outcome]) -> Step[list[Outcome]]:
    """A rank is to blame if it is too low, or if a sound shape fails once it is padded to it."""
    sound = sorted((each.point for each in plain if each.sound), key=lambda p: len(p.shape))
    kinds = (*MISFITS, CRASH) if space.folder else (CRASH,)  # `tensors` vouches for a rank
    odd = []
    for outcome in plain:
        if not (sound and outcome.problems and outcome.problems[0].kind in kinds):
            continue
        rank = len(outcome.point.shape)
        if lower := [point for point in sound if len(point.shape) < rank]:
            padded = lower[-1].shaped((*[1] * rank, *lower[-1].shape)[-rank:])
            (again,) = yield from ask([padded], "dry")
            if again and again.sound:
                continue
        odd.append(outcome)
    return odd


def _unchecked(space: Space, plain: Point) -> Step[set[str]]:
    unchecked = set()
    for name in space.knobs():
        kind = getattr(space.parameters.get(name), "kind", "")
        if name in space.stated or kind not in ("integer", "number", "list", "text", "dtype"):
            continue
        if kind == "dtype" and space.folder:
            continue
        points = [plain.having({name: value}) for value in space.choices[name]]
        refused = sum(bool(each and each.refusal) for each in (yield from ask(points, "tiling")))
        if refused < max(1, len(points) // 3 * (kind == "dtype")):
            unchecked.add(name)
            if kind == "dtype":  # each costs a compilation, and most would be nonsense
                meant = (None, plain.options[name], *USUAL_DTYPES[:2], *space.constraints.words)
                space.choices[name] = [each for each in space.choices[name] if each in meant]
    return unchecked


def _variants(space: Space, plain: Point) -> Iterator[tuple[Point, list[str], str]]:
    """Cases whose shapes may agree in another way, the options to keep, and what differs."""
    absent = [n for n in space.tensors if plain.options[n] is None and n not in space.outputs]
    groups = [absent] * (len(absent) > 1) + [[name] for name in absent]
    for group in groups:
        yield (
            plain.having({name: space.choices[name][1] for name in group}),
            [],
            ", ".join(space.tensors[name] for name in group),
        )
    for name in space.knobs() if space.tensors else ():
        if getattr(space.parameters.get(name), "kind", "") in ("flag", "text"):
            others = (each for each in space.choices[name] if each != plain.options[name])
            yield from (
                (plain.having({name: value}), [name], f"{name}={value}") for value in others
            )


def _variant(space: Space, start: Point, keep: Sequence[str]) -> Step[list[Outcome]]:
    present = [name for name in space.tensors if start.options[name] is not None]
    if keep and (same := (yield from ask([start], "dry"))[0]) and same.sound:
        return []
    found = yield from seek(space, start, _TURNS_FOR_A_VARIANT, keep, present)
    return (yield from _fit(space, found)) if found and found.tiled else []


def _patterns(
    space: Space, fit: Sequence[Outcome], known: Collection[str], clock: Clock
) -> Step[dict[str, Pattern]]:
    """By their requests."""
    new = {key: each for each in fit if (key := repr(each.request)) not in known}
    found = yield from together(_pattern(space, each, clock) for each in new.values())
    return dict(zip(new, found, strict=True))


def _pattern(space: Space, case: Outcome, clock: Clock) -> Step[Pattern]:
    """Moves each dim in turn, to see which steps the operator accepts."""
    plain = case.point
    texts = (each.text for each in plain.options.values() if isinstance(each, Tie))
    axes: list[Axis] = [*range(len(plain.shape))]
    axes += [FREE] * any(FREE in text or "members" in text for text in texts)
    steps = yield from together(_grain(plain, [axis]) for axis in axes)
    grains = {axis: step for axis, step in zip(axes, steps, strict=True) if step}
    equal_dims: dict[Axis, tuple[int, ...]] = {}
    stuck = [at for at in range(len(plain.shape)) if at not in grains]
    for group in (*combinations(stuck, 2), tuple(stuck)):
        is_open = len({plain.shape[at] for at in group}) == 1 and not {*group} & {*grains}
        if is_open and len(group) > 1 and (step := (yield from _grain(plain, group))):
            grains[group[0]], equal_dims[group[0]] = step, group[1:]
    guessed = set()
    for name, tensor in space.tensors.items():
        if plain.options[name] is not None and name not in space.stated:
            others = yield from alternatives(space, plain, name)
            if clock.is_late or len({_size(each.request["params"], name) for each in others}) > 1:
                guessed.add(tensor)
    return Pattern(
        plain=plain,
        grains=grains,
        equal_dims=equal_dims,
        counts=space.counts(),
        guessed=frozenset(guessed),
        fits=not any(each.kind in (*MISFITS, FaultKind.NO_WORK) for each in case.problems),
        is_confirmed=not case.misfits and all(reach(case, each) in (0, 1) for each in guessed),
        is_undecided=case.undecided,
    )


def _size(params: Row, name: str) -> int:
    """Of a tensor, or of a list's first."""
    shape: Any = params.get(name, params["shape"])
    return math.prod(shape[0] if shape and isinstance(shape[0], list) else shape)


def _grain(plain: Point, axes: Sequence[Axis]) -> Step[int]:
    """The least step by which these dims can move together, or 0."""
    size, points = plain.at(axes[0]), []
    steps = [*_GRAINS, size, -1, -size // 2]
    for step in steps:
        point = plain
        for axis in axes:
            point = point.moved(axis, size + step)
        points.append(point)
    for step, outcome in zip(steps, (yield from ask(points, "tiling")), strict=True):
        if outcome and not outcome.refusal and outcome.point.at(axes[0]) not in (0, size):
            return abs(step)
    return 0
