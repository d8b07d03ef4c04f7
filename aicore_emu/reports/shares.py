"""The cores' shares in a few rows, however the work was dealt out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from aicore_emu.reports.output import counted, runs_of, span

Document = Mapping[str, Any]
_MOST_ROWS = 8
_MOST_LISTED = 6


class Share(NamedTuple):
    """Cores that have about the same amount of work."""

    role: str
    cores: Sequence[int]
    least: int
    most: int
    loads: int

    def amount(self, unit: str) -> str:
        return f"{self.least:,} to " * (self.least < self.most) + counted(self.most, unit)


def in_order(groups: Sequence[Document]) -> bool:
    """Whether the split is into head, tail and idle cores, each kind in one run."""
    amounts = [group["amount"] for group in groups]
    return len(set(amounts)) == len(amounts) <= _MOST_ROWS


def summarise(groups: Sequence[Document]) -> list[Share]:
    if in_order(groups):
        return [_merged(group["role"], [group]) for group in groups]
    by_amount: dict[int, list[Document]] = defaultdict(list)
    for group in groups:
        by_amount[group["amount"]].append(group)
    idle = [_merged("idle", by_amount.pop(0))] if 0 in by_amount else []
    levels = [by_amount[amount] for amount in sorted(by_amount, reverse=True)]
    if len(levels) == 1:
        return [_merged("even", levels[0]), *idle]
    most, *between, least = levels
    if len(levels) + len(idle) > _MOST_ROWS:
        between = [[group for level in between for group in level]]
    middle = (_merged("", level) for level in between)
    return [_merged("most", most), *middle, _merged("least", least), *idle]


def _merged(role: str, groups: Sequence[Document]) -> Share:
    cores = sorted(core for g in groups for core in range(g["first_core"], g["last_core"] + 1))
    amounts = [group["amount"] for group in groups]
    return Share(role, cores, min(amounts), max(amounts), max(g["loads"] or 0 for g in groups))


def name_cores(cores: Sequence[int]) -> str:
    """As `cores 0-46`, `cores 2, 5, ..., 47` or `cores 0-1, 3-4, ..., 45-46`."""
    if len(cores) == 1:
        return f"core {cores[0]}"
    runs = runs_of(cores)
    words = [span(*run) for run in runs]
    if len(runs) <= _MOST_LISTED:
        return f"cores {', '.join(words)}"
    steps = {(after[0] - run[0], run[1] - run[0]) for run, after in pairwise(runs)}
    if len(steps) == 1:
        return f"cores {words[0]}, {words[1]}, ..., {words[-1]}"
    return f"{len(cores):,} cores: {', '.join(words[:3])} and others"
