"""All that the cases of a search have shown."""

import heapq
from collections import Counter
from collections.abc import Iterator

from aicore_emu.sweeps.explore.outcomes import CRASH, HANG, Outcome, Problem
from aicore_emu.sweeps.explore.points import Axis
from aicore_emu.sweeps.messages import without_numbers

HUGE = 1 << 31
MOST_BYTES_WITH_DATA = 96 << 20
_EXAMPLES = 3
_MOST_AT_A_THRESHOLD = 1 << 24


def sort_of(outcome: Outcome) -> str:
    size = outcome.size
    return "empty" if size == 0 else "huge" if size >= HUGE else "ordinary"


class Suspects:
    """The cases that failed in one way."""

    def __init__(self) -> None:
        self.count = 0
        self._cheapest: dict[str, Outcome] = {}
        """By the options, since some of those may turn out to make no sense."""

    def add(self, outcome: Outcome) -> None:
        self.count += 1
        options = repr((len(outcome.point.shape), outcome.point.options))
        if options not in self._cheapest or outcome.cost < self._cheapest[options].cost:
            self._cheapest[options] = outcome

    def examples(self) -> list[Outcome]:
        """The cheapest, and those with the fewest options."""
        cheapest = sorted(self._cheapest.values(), key=lambda each: each.cost)
        plainest = sorted(cheapest[1:], key=lambda each: len(each.request["params"]))
        return cheapest[:1] + plainest[:_EXAMPLES]


class Record:
    def __init__(self) -> None:
        self.tally = Counter[str]()
        self.templates = Counter[tuple[str, int, str]]()
        """Cases by chip, tiling key and template."""
        self.declared: set[int] = set()
        self.refusals = Counter[str]()
        self.counts = Counter[int]()
        self.suspects: dict[tuple[str, ...], Suspects] = {}
        self.warnings: dict[str, tuple[Problem, Outcome]] = {}
        self.unread: list[tuple[Outcome, Problem]] = []
        """The huge cases that left the end of an input unread."""
        self.novel: list[Outcome] = []
        """The sound cases that did something first, or did it with far less."""
        self._smallest: dict[int, Outcome] = {}
        self._thresholds: dict[object, tuple[Outcome, Outcome]] = {}
        self._compared: set[int] = set()
        self._to_compare: list[tuple[int, int, Outcome]] = []

    def add(self, outcome: Outcome) -> None:
        self._count(outcome)
        if outcome.problems:
            first = outcome.problems[0]
            where = first.place if first.kind in (CRASH, HANG) else outcome.template
            self.suspects.setdefault((first.kind, where, sort_of(outcome)), Suspects()).add(outcome)
            return
        for warning in outcome.warnings:
            if outcome.cost <= self.warnings.get(warning.kind, (warning, outcome))[1].cost:
                self.warnings[warning.kind] = warning, outcome
        if outcome.request["depth"] != "dry":
            return
        held = [each for each in outcome.behaviours if self._is_smallest(outcome, each)]
        self._smallest |= dict.fromkeys(held, outcome)
        if held and outcome.sound:
            if sort_of(outcome) == "ordinary":
                self.novel.append(outcome)
            if outcome.whole and not outcome.with_data and outcome.nbytes <= MOST_BYTES_WITH_DATA:
                heapq.heappush(self._to_compare, (outcome.nbytes, self.tally["sound"], outcome))

    def add_threshold(self, below: Outcome, above: Outcome, axis: Axis) -> None:
        """Keeps two neighbours that have different keys, so that a baseline holds the threshold."""
        gap, sides = above.point.at(axis) - below.point.at(axis), (below, above)
        are_cheap = all(each.tiled and each.point.size <= _MOST_AT_A_THRESHOLD for each in sides)
        if are_cheap and below.key != above.key and gap == below.point.grain(axis):
            kept = self._thresholds.setdefault((below.key, above.key), sides)
            self._thresholds[below.key, above.key] = min(kept, sides, key=lambda e: e[0].cost)

    def _is_smallest(self, outcome: Outcome, behaviour: int) -> bool:
        holder = self._smallest.get(behaviour)
        if holder is None or outcome.refusal:
            return holder is None
        if not (holder.sound and holder.whole and holder.point.size):
            return outcome.whole and outcome.point.size > 0
        return outcome.whole and outcome.point.size > 0 and 2 * outcome.nbytes < holder.nbytes

    def _count(self, outcome: Outcome) -> None:
        self.tally["refused"] += bool(outcome.refusal)
        self.tally["compared"] += outcome.compared
        self.tally["cut_short"] += outcome.cut_short
        self.tally["lacked_data"] += outcome.lacked_data
        self.tally["huge"] += outcome.tiled and sort_of(outcome) == "huge"
        self.tally["sound"] += outcome.sound
        for branch, count in outcome.counts:
            self.counts[branch] += count
        outcome.counts = ()
        if outcome.refusal:
            self.refusals[without_numbers(outcome.refusal)] += 1
        elif outcome.key is not None:
            self.templates[outcome.chip["soc"], outcome.key, outcome.template] += 1
            self.declared.update(outcome.templates)

    @property
    def behaviours(self) -> int:
        return len(self._smallest)

    def to_compare(self, nbytes: int, least: int) -> Iterator[Outcome]:
        """Within so many bytes, the smallest cases of the behaviours whose values are unchecked."""
        while self._to_compare and max(least, self._to_compare[0][0]) <= nbytes:
            outcome = heapq.heappop(self._to_compare)[2]
            if not self._compared.issuperset(outcome.behaviours):
                self._compared.update(outcome.behaviours)
                nbytes -= max(least, outcome.nbytes)
                yield outcome

    @property
    def all_compared(self) -> bool:
        return not self._to_compare

    def cover(self) -> list[Outcome]:
        """Few cases that between them do all that was seen, by the greedy rule for set cover."""
        holders = list({id(each): each for each in self._smallest.values()}.values())
        chosen = list({id(e): e for sides in self._thresholds.values() for e in sides}.values())
        left = set(self._smallest).difference(*(each.behaviours for each in chosen))
        heap = [(-len(each.behaviours), each.nbytes, at) for at, each in enumerate(holders)]
        heapq.heapify(heap)
        while left:
            before, nbytes, at = heapq.heappop(heap)
            if (gain := len(left.intersection(holders[at].behaviours))) == -before:
                chosen.append(holders[at])
                left.difference_update(holders[at].behaviours)
            elif gain:
                heapq.heappush(heap, (-gain, nbytes, at))
        return sorted(chosen, key=lambda each: (each.point.size, repr(each.request)))
