"""From the cases that failed to findings: each judged, shrunk, and told once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from aicore_emu.errors import FaultKind
from aicore_emu.sweeps.explore.draws import in_pattern
from aicore_emu.sweeps.explore.learning import Lessons, is_about
from aicore_emu.sweeps.explore.outcomes import (
    CRASH,
    HANG,
    MISFITS,
    REFERENCE,
    WRONG_VALUES,
    Outcome,
    Problem,
)
from aicore_emu.sweeps.explore.points import FREE, Point
from aicore_emu.sweeps.explore.record import MOST_BYTES_WITH_DATA, Record, Suspects, sort_of
from aicore_emu.sweeps.explore.rounds import Ask, Step, together
from aicore_emu.sweeps.explore.space import Space
from aicore_emu.sweeps.shrink import smaller_sizes

_MOST_TRIES, _MOST_SLOW_TRIES = 400, 6
_SLOW = (HANG, FaultKind.RUNAWAY)
_TRIES_AT_ONCE = 6
_MOST_SHRUNK = 24
_FOR_OTHER_DTYPES = (FaultKind.NOT_ON_CHIP, CRASH, REFERENCE)
_NEVER_IN_DOUBT = (
    WRONG_VALUES,  # the tiling and the reference have both taken the case
    *(FaultKind.RACE, FaultKind.USE_AFTER_FREE, FaultKind.DOUBLE_FREE, FaultKind.READ_ONLY),
)
"""No senseless shape or value excuses these."""


@dataclass
class Verdict:
    outcome: Outcome
    problem: Problem
    cases: int = 1
    doubt: str = ""
    """Why the case may be to blame, and not the operator."""

    def is_like(self, other: "Verdict") -> bool:
        marks = map(_mark, other.outcome.problems)
        return self.outcome.row == other.outcome.row or _mark(self.problem) in marks


class Judge:
    def __init__(self, space: Space, lessons: Lessons, record: Record) -> None:
        self._space, self._lessons, self._record = space, lessons, record
        self._looked_at = 0

    def has_new_finding(self) -> Step[bool]:
        """Whether the operator is to blame for a way of failing that is new since the last call."""
        groups = list(self._record.suspects.values())[self._looked_at :]
        self._looked_at += len(groups)
        found = yield from together(map(self._verdict, groups))
        return any(not each.doubt for each in found)

    def verdicts(self) -> Step[list[Verdict]]:
        """One for each way of failing."""
        return together(map(self._verdict, list(self._record.suspects.values())))

    def to_tell(self, verdicts: Sequence[Verdict]) -> Step[list[Verdict]]:
        """The findings, shrunk, and then the doubts. None is like another."""
        found = yield from together(map(self._smallest, verdicts[:_MOST_SHRUNK]))
        found += verdicts[_MOST_SHRUNK:]
        for outcome in self._lessons.odd_ranks[:1]:
            doubt = f"it accepts every rank, and fails for a rank of {len(outcome.point.shape)}"
            found.append(Verdict(outcome, outcome.problems[0], doubt=doubt))
        told: list[Verdict] = []
        for verdict in sorted(found, key=_order):
            if same := next((each for each in told if verdict.is_like(each)), None):
                same.cases += verdict.cases
            else:
                told.append(verdict)
        return told

    def _verdict(self, suspects: Suspects) -> Step[Verdict]:
        doubted = []
        for outcome in suspects.examples():
            doubt = yield from self._doubt(outcome)
            verdict = Verdict(outcome, outcome.problems[0], suspects.count, doubt)
            if not doubt:
                return verdict
            doubted.append(verdict)
        return doubted[0]

    def _smallest(self, verdict: Verdict) -> Step[Verdict]:
        if verdict.doubt:
            return verdict
        small = yield from self._shrunk(verdict.outcome)
        if (yield from self._doubt(small)):
            return verdict
        return replace(verdict, outcome=small, problem=small.problems[0])

    def _doubt(self, outcome: Outcome) -> Step[str]:
        """Asks whether the same options make sense for a plain shape."""
        point, problem = outcome.point, outcome.problems[0]
        if problem.kind == FaultKind.NOT_EMULATED:
            return "the emulator cannot run this case"
        if problem.kind == REFERENCE and self._record.tally["compared"]:
            return "the reference fails, and the kernel may be right"
        if problem.kind == HANG and sort_of(outcome) == "huge":
            return "the tiling may only be slow at this size"
        if (pattern := point.pattern) is None or problem.kind in _NEVER_IN_DOUBT:
            return ""
        usual = pattern.plain.options
        changed = [
            name for name in sorted(self._lessons.unchecked) if point.options[name] != usual[name]
        ]
        if not (changed or pattern.guessed) or problem.kind in _SLOW:
            return ""
        plain = point.shaped(pattern.plain.shape).having({FREE: usual[FREE]})
        depth = outcome.request["depth"]
        asks = Ask(plain, "dry"), *(Ask(each, depth) for each in (plain, pattern.start))
        dry, control, usually = yield asks
        if not (dry and control and usually):  # the plain case cannot be had
            return "its shapes or options were guessed" * (problem.kind in MISFITS)
        if control.problems and usually.sound:
            for name in changed:
                is_dtype = self._space.parameters[name].kind == "dtype"
                if not is_dtype or problem.kind in _FOR_OTHER_DTYPES:
                    return (
                        f"it refuses no value of {name}, and this one fails for a plain shape too"
                    )
        if problem.kind == CRASH:
            return ""
        for tensor in sorted(pattern.guessed):
            if _misfits(tensor, dry, problem):
                return f"the host side takes {tensor} in many sizes, and this one may be wrong"
        return ""

    def _shrunk(self, outcome: Outcome) -> Step[Outcome]:
        """A case of which no simpler neighbour fails in the same way."""
        problem, request = outcome.problems[0], outcome.request
        depth = "dry" if request["depth"] == "tiling" else request["depth"]
        tries = _MOST_SLOW_TRIES if problem.kind in _SLOW else _MOST_TRIES
        nbytes, tried = 4 * MOST_BYTES_WITH_DATA, set[str]()

        def untried(points: Iterator[Point]) -> Iterator[Point]:
            for point in points:
                if (key := repr((point.shape, point.options))) not in tried:
                    tried.add(key)
                    yield point

        simpler = untried(self._simpler(outcome))
        while len(tried) < tries and nbytes > 0:
            points = list(islice(simpler, 1 if problem.kind in _SLOW else _TRIES_AT_ONCE))
            if not points:
                break
            answers = yield [
                Ask(each, depth, request["sample"], request.get("data")) for each in points
            ]
            nbytes -= sum(each.nbytes for each in answers if each and each.with_data)
            for found in filter(None, answers):
                if _fails_alike(found, problem) and found.cost < outcome.cost:
                    outcome, simpler = found, untried(self._simpler(found))
                    break
        return outcome

    def _simpler(self, outcome: Outcome) -> Iterator[Point]:
        """The largest reductions first."""
        point = outcome.point
        if point.pattern is None:
            return
        for name, usual in point.pattern.plain.options.items():
            if point.options[name] != usual and name != FREE:
                yield point.having({name: usual})
        patterns = sorted(self._lessons.patterns, key=lambda each: len(each.plain.shape))
        for pattern in patterns:
            if pattern is not point.pattern and len(pattern.plain.shape) <= len(point.shape):
                yield in_pattern(point, pattern)
        sizes = {axis: smaller_sizes(point.at(axis), outcome.cores) for axis in point.axes()}
        for first in (slice(2), slice(2, None)):
            for axis in sorted(sizes, key=point.at, reverse=True):
                for size in sizes[axis][first]:
                    yield point.moved(axis, size).on_grain()


def _mark(problem: Problem) -> tuple[str, str]:
    """One copy may overrun by less than a block at some sizes, and by more at others."""
    is_slight = problem.kind == FaultKind.GM_TAIL_OVERRUN
    return FaultKind.GM_OVERRUN if is_slight else problem.kind, problem.place


def _order(verdict: Verdict) -> tuple[object, ...]:
    """Of those that are alike, the first is told."""
    is_empty = sort_of(verdict.outcome) == "empty"
    is_slight = verdict.problem.kind == FaultKind.GM_TAIL_OVERRUN
    return bool(verdict.doubt), is_empty, is_slight, verdict.outcome.cost


def _fails_alike(outcome: Outcome, problem: Problem) -> bool:
    first: Sequence[Problem] = outcome.problems[:1]
    return any(
        p.kind == problem.kind and (p.kind != CRASH or p.place == problem.place) for p in first
    )


def _misfits(tensor: str, plain: Outcome, problem: Problem) -> bool:
    """Whether the kernel does not fit this tensor even in the plain case, and that could matter."""
    if any(each.kind in MISFITS and is_about(each.tensor, tensor) for each in plain.problems):
        return True
    parts = [part for name, part in plain.reached.items() if is_about(name, tensor)]
    return (
        problem.kind in MISFITS and is_about(problem.tensor, tensor) and min(parts, default=0) < 1
    )
