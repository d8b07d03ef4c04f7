"""The plan of the search: what is tried next, given all that has been seen.

Nothing here reads a clock, so a seed and a number of cases decide the whole search.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from aicore_emu.errors import FaultKind
from aicore_emu.sweeps.explore import scans, survey
from aicore_emu.sweeps.explore.compilations import Compilations, Kernel, kernel_of
from aicore_emu.sweeps.explore.draws import MOST_BITS, Draws
from aicore_emu.sweeps.explore.learning import Lessons
from aicore_emu.sweeps.explore.outcomes import Outcome
from aicore_emu.sweeps.explore.points import Axis, Point
from aicore_emu.sweeps.explore.record import HUGE, MOST_BYTES_WITH_DATA, Record, sort_of
from aicore_emu.sweeps.explore.rounds import SAMPLE, Answers, Ask, SideBySide, Step, ask, together
from aicore_emu.sweeps.explore.space import Space
from aicore_emu.sweeps.explore.unread import unread_input
from aicore_emu.sweeps.rows import EXTREME_ROWS

_STEPS_AT_ONCE = 24
_CASES_IN_A_STEP = 4
_TILINGS_IN_A_SCREEN = 96
_CASES_WITH_USUAL_OPTIONS = 64
"""Other options may each need a compilation, so the usual ones get a start."""
_SETTINGS_TO_SURVEY = 24
_MOST_BYTES_IN_A_SURVEY = 4 << 20
_BYTES_TO_COMPARE = 96 << 10
"""For each dry run. Comparing them takes about as long as that does."""
_LEAST_BYTES_TO_COMPARE = 128 << 10
_CASES_BETWEEN_HUGE_ONES = 60
_CASES_BETWEEN_LONG_RUNS = 1500
_LONG_SAMPLE = 40 * SAMPLE
_LARGE_DIM = 1024
_SMALL_BYTES = 256 << 10
_MOST_STALLS = 3
_IDLE_ROUNDS = 40


class Search:
    def __init__(
        self, space: Space, lessons: Lessons, seed: int, most: int | None, values: bool
    ) -> None:
        self.record, self.cases = Record(), 0
        self.compares = values and space.op.reference is not None
        self._with_data = "values" if values else "data"
        self._space, self._patterns, self._most = space, lessons.patterns, most
        for outcome in lessons.crashes:
            self.record.add(outcome)
        self._draws = Draws(space, seed)
        self._random = self._draws.random
        self._compilations = Compilations(space)
        self._kernels: dict[Kernel, Outcome] = {}
        """A launch of each, or else a case that needs it."""
        self._is_surveyed = False
        self._tried: set[str] = set()
        self._done = Counter[object]()
        """How often each thing that is worth doing only a few times has been done."""
        self._urgent: deque[Step[Any]] = deque([self._run(p.start for p in self._patterns)])
        self._to_scan: deque[tuple[Point, Axis]] = deque()
        self._to_enlarge: deque[Outcome] = deque()
        self._stuck: list[Outcome] = []
        self._tied: set[str] = set()
        self._bisected: dict[int, Counter[object]] = {}
        self._asked = self._stalls = self._credit = 0

    def steps(self, should_stop: Callable[[], bool]) -> Step[None]:
        group, idle = SideBySide(), 0
        while self._patterns and self._stalls < _MOST_STALLS and idle < _IDLE_ROUNDS:
            if self._is_spent or should_stop():
                return
            before = self._asked
            self._draws.varies_options = before >= _CASES_WITH_USUAL_OPTIONS or idle > 0
            if idle or (self._is_surveyed and self._compilations.has_room(before)):
                group.add(self._run(self._compilations.release()))
            for step in self._next_steps(_STEPS_AT_ONCE - len(group.waiting)):
                group.add(step)
            launches = False
            while group.waiting and not launches and self._stalls < _MOST_STALLS:
                asks = group.asks()
                launches = any(each.depth != "tiling" for each in asks)
                group.advance((yield from self._round(asks)))
            idle = 0 if self._asked > before else idle + 1

    @property
    def unlaunched(self) -> list[Outcome]:
        """A case for each kernel that a tiling has chosen, and whose turn never came."""
        return [each for each in self._kernels.values() if each.request["depth"] == "tiling"]

    @property
    def _is_spent(self) -> bool:
        return self._most is not None and self._asked >= self._most

    def _round(self, asks: Sequence[Ask]) -> Step[Answers]:
        """Every launch is a case, whichever step asked for it."""
        answers: list[Outcome | None] = [None] * len(asks)
        number = self._asked
        places = [at for at, each in enumerate(asks) if each.depth == "tiling" or self._take(each)]
        for at, outcome in zip(places, (yield [asks[at] for at in places]), strict=True):
            answers[at] = outcome
            number += asks[at].depth != "tiling"
            if outcome:
                self._notice(outcome)
                if asks[at].depth != "tiling":
                    self.cases = number
        return answers

    def _take(self, asked: Ask) -> bool:
        """Whether this launch is new, and within the number of cases."""
        admitted = None if self._is_spent else self._space.admit(asked.point)
        if not admitted or (key := repr((admitted[1], *asked[1:]))) in self._tried:
            return False
        self._tried.add(key)
        self._asked += 1
        return True

    def _first_time(self, *what: object, times: int = 1) -> bool:
        self._done[what] += 1
        return self._done[what] <= times

    def _notice(self, outcome: Outcome) -> None:
        point = outcome.point
        if outcome.tiled:
            self._draws.note_accepted(point)
            code = kernel_of(self._space, outcome)
            if code not in self._kernels or outcome.request["depth"] != "tiling":
                self._kernels[code] = outcome
        if outcome.stalled:
            self._stalls += 1
        if outcome.request["depth"] == "tiling" and not outcome.stalled:
            counts = survey.sorts_of_counts(point)
            if self._first_time("launched", outcome.path, bool(outcome.problems), *counts):
                self._urgent.append(self._run([point]))
            return
        self._credit += _BYTES_TO_COMPARE * (outcome.tiled and not outcome.with_data)
        self.record.add(outcome)
        self._tied.update(name for name, value in outcome.fields.items() if not value)
        if not outcome.sound or outcome.request["depth"] != "dry" or sort_of(outcome) != "ordinary":
            return
        kernel = outcome.chip["soc"], outcome.key
        if _may_be_running_away(outcome):
            self._stuck.append(outcome)
        elif outcome.whole and self._first_time("scanned", outcome.path):
            self._to_scan += ((point, axis) for axis in point.axes())
            if len(point.shape) - 1 in point.axes() and self._first_time("scanned", kernel):
                self._to_scan.appendleft((point, len(point.shape) - 1))
        size = outcome.nbytes.bit_length()
        if _may_lose_data(outcome) and self._first_time("crowded", kernel, size):
            self._urgent.append(ask([point], self._with_data))
        if self._first_time("emptied", kernel, len(point.shape)):
            self._urgent.append(self._run([point.moved(axis, 0) for axis in _dims(point)]))
        if point.size >> MOST_BITS - 8 and outcome.whole and self._first_time("enlarged", kernel):
            self._to_enlarge.append(outcome)

    def _run_to_the_end(self) -> Step[None]:
        """One case a round, and none once one has run away, since that takes seconds."""
        stuck, self._stuck = sorted(self._stuck, key=lambda each: each.cost), []
        if any(kind == FaultKind.RUNAWAY for kind, *_ in self.record.suspects):
            return
        for each in stuck:
            if self._first_time("whole", each.key, each.written > 0, each.nbytes.bit_length() // 4):
                yield from self._run([each.point], sample=None)
                return

    def _next_steps(self, room: int) -> Iterable[Step[Any]]:
        if self._draws.varies_options and self._first_time("survey"):
            yield self._survey()
        while self._urgent:
            yield self._urgent.popleft()
        if self._draws.varies_options and not self._is_surveyed:
            return  # its cases are worth more than random ones
        yield self._compare()
        yield self._run_to_the_end()
        if self.record.novel and self._first_time("huge", self._asked // _CASES_BETWEEN_HUGE_ONES):
            yield self._enlarge()
        if self.record.novel:
            yield self._screen()
            yield self._scan()
        for _ in range(room):
            kind = self._random.randrange(10) if self.record.novel else 0
            if kind < 2:
                yield self._run(self._fresh() for _ in range(_CASES_IN_A_STEP))
            elif kind < 6:
                yield self._run(self._changed() for _ in range(_CASES_IN_A_STEP))
            elif kind < 9 or not self._to_scan:
                yield self._drive()
            else:
                yield self._scan()

    def _run(self, points: Iterable[Point], sample: int | None = SAMPLE) -> Step[Answers]:
        """Launches those that need no new kernel, or one whose turn has come."""
        tilings = filter(None, (yield from ask(points, "tiling")))
        due = (e for e in tilings if not e.tiled or self._compilations.admits(e, self._asked))
        return (yield [Ask(each.point, "dry", sample) for each in due])

    def _survey(self) -> Step[None]:
        """Each value of each option, and then the values and pairs that change the tiling."""
        start = self._patterns[0].start
        singles = [each.point for each in (yield from survey.each_option(self._space, start))]
        pairs = self._draws.pairs_of_options
        common = singles + pairs(start)
        rare = yield from survey.with_two_more(self._space, start, pairs, singles)
        distinct = yield from survey.distinct_settings(start, rare + common)
        settings = [each.point for each in distinct if self._compilations.is_on_usual_chip(each)]
        self._to_scan += ((p, axis) for p in settings + singles for axis in reversed(p.axes()))
        steps = map(self._survey_setting, settings[:_SETTINGS_TO_SURVEY])
        beyond = (self._beyond_thresholds(each) for each in distinct[:1])
        yield from together([*beyond, *steps, self._run(singles)])
        self._is_surveyed = True

    def _survey_setting(self, point: Point) -> Step[Answers]:
        """The thresholds of its last dim, and then the values of each kernel that it reaches."""
        scans = (self._scan_along(point, dim) for dim in _dims(point)[-1:])
        launches = yield from together([self._run([point]), *scans])
        sound = [each for some in launches for each in some if each and each.sound and each.whole]
        sound.sort(key=lambda each: each.nbytes, reverse=True)
        smallest = {kernel_of(self._space, each): each for each in sound}
        for kernel, each in smallest.items():
            if self._first_time("filled", kernel):
                self._urgent.append(self._fill(each))
        small = (each for each in smallest.values() if each.nbytes <= _MOST_BYTES_IN_A_SURVEY)
        return (yield from ask((each.point for each in small if self.compares), "values"))

    def _beyond_thresholds(self, plain: Outcome) -> Step[None]:
        """Each dim past its last threshold with the others large too, for dims such as M, K and N.

        Random cases never get there, since they bound the product, which no tensor of these holds.
        """
        large = plain.point
        for dim in (dims := _dims(large) if plain.size < plain.point.size else []):
            large = large.moved(dim, _LARGE_DIM).on_grain()
        sides = yield from together(scans.scan(large, dim, Counter()) for dim in dims)
        last = {
            dim: max(p.at(dim) for p in some) for dim, some in zip(dims, sides, strict=True) if some
        }
        beyond = (large.moved(dim, 3 * size // 2 + 1).on_grain() for dim, size in last.items())
        yield from self._run(beyond, _LONG_SAMPLE // 4)

    def _fill(self, case: Outcome) -> Step[None]:
        """All options at once, and then with the first or the last dim huge as well."""
        point = yield from survey.with_most_options(self._space, case)
        if point != case.point:
            dims = [] if self._stalls else _dims(point)
            huge = [scans.past(point, dim, 2 * HUGE, 1) for dim in dims[:1] + dims[1:][-1:]]
            yield from together([self._run([point]), self._run(huge, SAMPLE // 4)])

    def _screen(self) -> Step[None]:
        """Tilings cost little. Those of a new path are launched, and those of neglected keys."""
        draws = (self._fresh, self._changed) * (_TILINGS_IN_A_SCREEN // 2)
        points = [draw() for draw in draws]
        points[::3] = map(self._draws.other_options, points[::3])
        tiled = [each for each in (yield from ask(points, "tiling")) if each and each.tiled]
        tiled = [each for each in tiled if self._compilations.admits(each, self._asked)]
        tiled.sort(key=self._attention)
        yield from self._run(each.point for each in tiled[: 2 * _CASES_IN_A_STEP])

    def _fresh(self) -> Point:
        """The first patterns are the usual ones."""
        at = min(self._random.randrange(len(self._patterns)) for _ in range(2))
        return self._draws.fresh(self._patterns[at])

    def _attention(self, outcome: Outcome) -> int:
        """How many cases its tiling key has had."""
        return self.record.templates[outcome.chip["soc"], outcome.key or 0, outcome.template]

    def _parent(self) -> Outcome:
        """Of a few novel cases, one that ran whole, and whose tiling key has had the fewest."""
        few = (self._random.choice(self.record.novel) for _ in range(3))
        return min(few, key=lambda each: (each.cut_short, self._attention(each)))

    def _changed(self) -> Point:
        return self._draws.changed(self._parent(), self._patterns)

    def _scan(self) -> Step[None]:
        if not self._to_scan:
            point = self._parent().point
            self._to_scan += ((point, axis) for axis in point.axes())
        if not self._to_scan:
            return
        yield from self._scan_along(*self._to_scan.popleft())

    def _scan_along(self, point: Point, axis: Axis) -> Step[Answers]:
        # Whether a change is harmful often depends on the other dims, so it is bisected anew.
        lately = self._bisected.setdefault(self._asked // _CASES_BETWEEN_LONG_RUNS, Counter())
        sides = yield from scans.scan(point, axis, lately)
        tilings, launches = yield from together([ask(sides, "tiling"), self._run(sides)])
        for below, above in pairwise(filter(None, tilings)):
            self.record.add_threshold(below, above, axis)
        return launches

    def _drive(self) -> Step[None]:
        """Takes a number that a case showed to an edge that it has not been taken to."""
        parent = self._parent()
        for name, target, axis in self._aims(parent):
            if axis is not None and self._first_time(parent.key, name, target, axis, times=2):
                yield from self._run((yield from scans.drive(parent, axis, name, target)))
                return

    def _aims(self, parent: Outcome) -> Iterator[tuple[str, int, Axis | None]]:
        """First the comparisons whose sides have never been equal."""
        for name in parent.fields if self._draws.one_in(2) else ():
            if name[0] == "#" and name not in self._tied:
                yield name, 0, self._draws.axis(parent.point)
        for _ in range(_STEPS_AT_ONCE):
            name = self._random.choice([*parent.fields, *parent.observed])
            yield name, self._draws.edge(name, parent), self._draws.axis(parent.point)

    def _enlarge(self) -> Step[None]:
        """Sizes past 2^31 and 2^32, of which each core runs only its first steps.

        That shows a start that has wrapped. Now and then one case runs on, to show its end too.
        """
        if self._stalls:  # a tiling whose time grows with the size would stall again
            return
        parent = self._to_enlarge.popleft() if self._to_enlarge else self._parent()
        dims = _dims(parent.point)
        extra = self._draws.size(self._random.randrange(8))
        tried = yield from ask((scans.past(parent.point, d, HUGE, extra) for d in dims), "tiling")
        able = [(d, each) for d, each in zip(dims, tried, strict=True) if each and each.tiled]
        if not able:
            return
        axis, large = self._random.choice(able)
        huge = HUGE * (
            large.point.size // large.size if large.size else 1
        )  # for its largest tensor
        sizes = (5 * huge // 2, extra), (2 * huge, extra), (huge, extra)
        # In this one the middle core starts at 2^32, and so on top of the first if that wraps.
        points = [scans.past(parent.point, axis, *each) for each in (*sizes, (4 * huge, 0))]
        outcomes = [*filter(None, (yield from self._run(points, SAMPLE // 4)))]
        if outcomes and self._first_time("control", parent.key, axis):
            below = scans.past(parent.point, axis, huge // 8, extra)
            for control in filter(None, (yield from self._run([below], SAMPLE // 4))):
                self._note_unread(outcomes, control)
        for outcome in outcomes:
            fits = outcome.to_write * SAMPLE // 3 < outcome.written * _LONG_SAMPLE
            due = "long", self._asked // _CASES_BETWEEN_LONG_RUNS
            if outcome.sound and outcome.cut_short and fits and self._first_time(*due):
                self._note_unread((yield from self._run([outcome.point], _LONG_SAMPLE)), parent)

    def _note_unread(self, huge: Answers, smaller: Outcome) -> None:
        for each in filter(None, huge):
            if problem := unread_input(each, smaller, self._space.op.outputs):
                self.record.unread.append((each, problem))

    def _to_compare(self, nbytes: int) -> list[Ask]:
        """The smallest case of each behaviour; when those are done, any novel case."""
        record = self.record
        if not (self.compares or record.tally["lacked_data"]):
            return []
        chosen = list(record.to_compare(nbytes, _LEAST_BYTES_TO_COMPARE))
        if record.all_compared and record.novel and not chosen:
            limit = min(nbytes, MOST_BYTES_WITH_DATA)
            chosen = [each for each in [self._parent()] if each.whole and each.nbytes <= limit]
        self._credit -= sum(max(_LEAST_BYTES_TO_COMPARE, each.nbytes) for each in chosen)
        asks = [Ask(each.point, self._with_data) for each in chosen]
        # Only an operator with edges of its own has undertaken to handle NaN and infinity.
        for each in chosen if self._space.op.edges and self.compares else ():
            has_rows = each.point.shaped(each.point.shape[:-1]).size >= EXTREME_ROWS
            if has_rows and self._first_time("extremes", each.path):
                asks.append(Ask(each.point, "values", data="extremes"))
        return asks

    def _compare(self) -> Step[None]:
        yield self._to_compare(self._credit)

    def last_comparisons(self, nbytes: int) -> Step[None]:
        """Once the search is over, for the behaviours that it met last."""
        for outcome in filter(None, (yield self._to_compare(nbytes))):
            self.record.add(outcome)


def _dims(point: Point) -> list[int]:
    return [axis for axis in point.axes() if isinstance(axis, int)]


def _may_lose_data(outcome: Outcome) -> bool:
    """A buffer lies in a call's scratch, and a dry run cannot tell whether that does harm."""
    is_affordable = outcome.whole and outcome.nbytes <= _MOST_BYTES_IN_A_SURVEY
    return is_affordable and any(each.kind == FaultKind.CAPACITY for each in outcome.warnings)


def _may_be_running_away(outcome: Outcome) -> bool:
    """It was cut short though it is small, or had stored nothing or too much."""
    is_stuck = not 0 < outcome.written <= outcome.to_write
    most_bytes = MOST_BYTES_WITH_DATA if is_stuck else _SMALL_BYTES
    return outcome.cut_short and outcome.nbytes <= most_bytes
