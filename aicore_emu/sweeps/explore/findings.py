"""From the cases that failed to findings: each judged, shrunk, and told once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from aicore_emu.errors import FaultKind
from aicore_emu.sweeps import steps
from aicore_emu.sweeps.explore.blame import SLOW, Blame, Inquiry
from aicore_emu.sweeps.explore.clock import Clock
from aicore_emu.sweeps.explore.draws import in_pattern
from aicore_emu.sweeps.explore.learning import Lessons
from aicore_emu.sweeps.explore.outcomes import CRASH, Outcome, Problem
from aicore_emu.sweeps.explore.points import FREE, Point
from aicore_emu.sweeps.explore.record import Record, Suspects, sort_of
from aicore_emu.sweeps.explore.rounds import Ask, Step, together
from aicore_emu.sweeps.explore.space import Space

_MOST_SLOW_TRIES = 6
_TRIES_AT_ONCE = 6
_BYTES_OF_A_TRY = 1 << 20
_MOST_SHRUNK = 24
_MAY_HAVE_WRAPPED = Blame("a 32-bit offset has probably wrapped, which no dry run shows as a fault")


@dataclass
class Verdict:
    outcome: Outcome
    problem: Problem
    cases: int = 1
    blame: Blame = field(default_factory=Blame)
    is_shrunk: bool = True
    """False if the time ran out first."""

    def is_like(self, other: "Verdict") -> bool:
        if self.problem.kind == FaultKind.GM_TAIL_OVERRUN:
            # It is told beside any other fault, but for a longer overrun by one of its copies.
            return _mark(other.problem) in map(
                _mark, (*self.outcome.problems, *self.outcome.warnings)
            )
        marks = map(_mark, other.outcome.problems)
        return self.outcome.row == other.outcome.row or _mark(self.problem) in marks


class Judge:
    def __init__(self, space: Space, lessons: Lessons, record: Record, clock: Clock) -> None:
        self._lessons, self._record, self._clock = lessons, record, clock
        self._inquiry = Inquiry(space, lessons, record, clock)
        self._looked_at = 0

    def has_new_finding(self) -> Step[bool]:
        """Whether the operator is to blame for a way of failing that is new since the last call."""
        groups = list(self._record.suspects.values())[self._looked_at :]
        self._looked_at += len(groups)
        found = yield from together(map(self._verdict, groups))
        return any(not each.blame.doubt for each in found)

    def verdicts(self) -> Step[list[Verdict]]:
        """One for each way of failing."""
        return together(map(self._verdict, list(self._record.suspects.values())))

    def to_tell(self, verdicts: Sequence[Verdict]) -> Step[list[Verdict]]:
        """The findings, shrunk, and then the doubts. None is like another."""
        found = yield from together(map(self._smallest, verdicts[:_MOST_SHRUNK]))
        found += verdicts[_MOST_SHRUNK:]
        ranks = self._lessons.odd_ranks
        odd = [Verdict(e, e.problems[0], blame=self._inquiry.of_odd_rank(e)) for e in ranks]
        found += sorted(odd, key=lambda each: bool(each.blame.doubt))[:1]
        if not any(sort_of(e.outcome) == "huge" and e.problem.kind != CRASH for e in found):
            found += (Verdict(*each, blame=_MAY_HAVE_WRAPPED) for each in self._record.unread[:1])
        told: list[Verdict] = []
        for verdict in sorted(found, key=_order):
            if same := next((each for each in told if verdict.is_like(each)), None):
                same.cases += verdict.cases
            else:
                told.append(verdict)
        return told

    def _verdict(self, suspects: Suspects) -> Step[Verdict]:
        """The example that is most plainly the operator's."""
        verdicts = []
        for outcome in suspects.examples():
            blame = yield from self._inquiry.of(outcome)
            verdicts.append(Verdict(outcome, outcome.problems[0], suspects.count, blame))
            if not any(blame):
                break
        return min(verdicts, key=lambda each: [*map(bool, each.blame)])

    def _smallest(self, verdict: Verdict) -> Step[Verdict]:
        if verdict.blame.doubt:
            return verdict
        small = yield from self._shrunk(verdict.outcome)
        verdict.is_shrunk = not self._clock.is_late
        blame = (yield from self._inquiry.of(small)) if verdict.is_shrunk else verdict.blame
        if blame.doubt:
            return verdict
        return replace(verdict, outcome=small, problem=small.problems[0], blame=blame)

    def _shrunk(self, outcome: Outcome) -> Step[Outcome]:
        problem, request = outcome.problems[0], outcome.request
        depth = "dry" if request["depth"] == "tiling" else request["depth"]
        how, is_slow = (depth, request["sample"], request.get("data")), problem.kind in SLOW
        return steps.shrink(
            outcome,
            lambda failure: (Ask(point, *how) for point in self._simpler(failure)),
            lambda found, best: _fails_alike(found, problem) and _size(found) < _size(best),
            key=lambda asked: repr((asked.point.shape, asked.point.options)),
            tries=_MOST_SLOW_TRIES if is_slow else steps.MOST_TRIES,
            weight=lambda found: max(1, found.with_data * found.nbytes // _BYTES_OF_A_TRY),
            at_once=1 if is_slow else _TRIES_AT_ONCE,
        )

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
        sizes = {axis: point.at(axis) for axis in point.axes()}
        for axis, size in steps.smaller_sizes(sizes, outcome.cores):
            yield point.moved(axis, size).on_grain()


def _size(outcome: Outcome) -> tuple[int, ...]:
    """The cost knows only the first input, so a dim that other tensors alone have comes on top."""
    return *outcome.cost, outcome.point.options[FREE]


def _mark(problem: Problem) -> tuple[str, str]:
    """One copy may overrun by less than a block at some sizes, and by more at others."""
    is_slight = problem.kind == FaultKind.GM_TAIL_OVERRUN
    return FaultKind.GM_OVERRUN if is_slight else problem.kind, problem.place


def _order(verdict: Verdict) -> tuple[object, ...]:
    """Of those that are alike, the first is told."""
    is_empty = sort_of(verdict.outcome) == "empty"
    is_slight = verdict.problem.kind == FaultKind.GM_TAIL_OVERRUN
    return *map(bool, verdict.blame), is_empty, is_slight, verdict.outcome.cost


def _fails_alike(outcome: Outcome, problem: Problem) -> bool:
    first: Sequence[Problem] = outcome.problems[:1]
    return any(
        p.kind == problem.kind and (p.kind != CRASH or p.place == problem.place) for p in first
    )
