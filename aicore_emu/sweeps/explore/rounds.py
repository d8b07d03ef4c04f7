"""Running the steps of a search side by side, in an order that no number of workers can change.

A step is a generator. It yields the cases that it wants run, and is sent their outcomes. All steps
advance together, so each round is one list of requests for the sweep's pool.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from aicore_emu.coverage import Branch
from aicore_emu.sweeps.explore.clock import Clock
from aicore_emu.sweeps.explore.outcomes import Outcome
from aicore_emu.sweeps.explore.points import Point
from aicore_emu.sweeps.explore.space import Space
from aicore_emu.sweeps.pools import Pool
from aicore_emu.sweeps.rows import Row, from_lines, to_line
from aicore_emu.sweeps.steps import run_step

SAMPLE = 100_000
"""The accesses, of all cores together, after which a dry run is cut short."""
_LARGEST_BATCHES = {"tiling": 256, "dry": 8, "data": 1, "values": 1}
T = TypeVar("T")


class Ask(NamedTuple):
    point: Point
    depth: str
    """As in a sweep; or `data`, for a run on data that is not compared."""
    sample: int | None = SAMPLE
    data: str | None = None


Answers = Sequence[Outcome | None]
"""None for a case that the constraints exclude, or that was not run."""
Step = Generator[Sequence[Ask], Answers, T]


def ask(points: Iterable[Point], depth: str) -> Step[Answers]:
    return (yield [Ask(point, depth) for point in points])


class SideBySide:
    """Steps that advance together. More may join between rounds."""

    def __init__(self) -> None:
        self.results: dict[Step[Any], Any] = {}
        self.waiting: dict[Step[Any], Sequence[Ask]] = {}
        self._asking: list[Step[Any]] = []

    def add(self, step: Step[Any], answers: Any = None) -> None:
        try:
            self.waiting[step] = step.send(answers)
        except StopIteration as end:
            self.results[step] = end.value

    def asks(self) -> list[Ask]:
        """Tilings alone while a step wants only those, so that a bisection ends before long."""
        quick = [s for s, asks in self.waiting.items() if all(a.depth == "tiling" for a in asks)]
        self._asking = quick or list(self.waiting)
        return [each for step in self._asking for each in self.waiting[step]]

    def advance(self, answers: Answers) -> None:
        self.results, rest = {}, iter(answers)
        for step in self._asking:
            self.add(step, [next(rest) for _ in self.waiting.pop(step)])


def together(steps: Iterable[Step[T]]) -> Step[list[T]]:
    group, results = SideBySide(), dict[Step[T], Any]((step, None) for step in steps)
    for step in results:
        group.add(step)
    results |= group.results
    while group.waiting:
        group.advance((yield group.asks()))
        results |= group.results
    return list(results.values())


class Runner:
    def __init__(self, space: Space, pool: Pool, shared: Row, clock: Clock) -> None:
        """`shared` is what all requests have in common."""
        self._space, self._pool, self._shared = space, pool, shared
        self._clock = clock
        self._ready: set[bool] = set()
        """Whether a tiling (True) and a launch (False) have come back. Each first needs builds."""
        self.known: set[Branch] = set()
        self.stalled: dict[str, Outcome] = {}
        """The cases that have hung or killed a worker, and are not tried again."""

    def run(self, step: Step[T], after_each: Callable[[], None] = lambda: None) -> T:
        return run_step(step, lambda asks: self._answer(asks, after_each))

    def _answer(self, asks: Sequence[Ask], after_each: Callable[[], None]) -> Answers:
        answers: list[Outcome | None] = [None] * len(asks)
        tilings = [at for at, each in enumerate(asks) if each.depth == "tiling"]
        launches = [at for at, each in enumerate(asks) if each.depth != "tiling"]
        for places in filter(None, (tilings, launches)):
            self._pool.largest_batch = min(_LARGEST_BATCHES[asks[at].depth] for at in places)
            for at, outcome in self._outcomes([(at, asks[at]) for at in places]):
                answers[at] = outcome
                after_each()
        return answers

    def _outcomes(self, asks: Sequence[tuple[int, Ask]]) -> Iterator[tuple[int, Outcome]]:
        """Up to the deadline or the first hang, so that what was run is always a prefix."""
        sent: list[tuple[int, Point, Row]] = []
        ended, is_tiling = False, asks[0][1].depth == "tiling"

        def lines() -> Iterator[bytes]:
            for at, each in asks:
                until = self._clock.last_moment if is_tiling in self._ready else None
                if ended or (until and self._clock.is_late):
                    return
                admitted = self._space.admit(each.point)
                if admitted and not (self.stalled and repr(admitted[1]) in self.stalled):
                    sent.append((at, admitted[0], self._request(each, admitted[1])))
                    yield to_line(sent[-1][2] | ({"until": until} if until else {}))

        rows = (row for batch in self._pool.map(lines()) for row in from_lines(batch))
        for number, row in enumerate(rows):
            self.known.update(Branch(*each) for each in row.pop("known", ()))
            if is_tiling not in self._ready:
                self._ready.add(is_tiling)
                self._clock.note_ready()
            ended |= "late" in row
            if not ended:
                at, point, request = sent[number]
                ended = stalled = "stalled" in row
                outcome = Outcome.read(point, request, row)
                if stalled:
                    self.stalled[repr(request["params"])] = outcome
                yield at, outcome
                if stalled and "path" not in row:  # it died, and each that follows may do so too
                    return

    def _request(self, asked: Ask, params: Row) -> Row:
        request = {**self._shared, "params": params, "depth": asked.depth, "sample": asked.sample}
        return request | {"data": asked.data} if asked.data else request
