"""The rows that tell the cores' shares."""

import pytest

import aicore_emu as ae
from aicore_emu.reports import charts
from aicore_emu.reports.ownership import shares
from aicore_emu.reports.shares import name_cores, summarise
from support.operators import case_for


def shares_of(amounts):
    op = ae.find_operator("dynamic_quant").replace(shares=lambda case: ("tile", amounts))
    return shares(case_for(op, shape=(5, 10)), None)


@pytest.mark.parametrize(
    ("amounts", "rows"),
    [
        ([5, 5, 2, 0], ["head cores 0-1: 5", "tail core 2: 2", "idle core 3: 0"]),
        ([9, 9, 4] * 16, ["most cores 0-1, 3-4, ..., 45-46: 9", "least cores 2, 5, ..., 47: 4"]),
        ([3, 0] * 24, ["even cores 0, 2, ..., 46: 3", "idle cores 1, 3, ..., 47: 0"]),
        ([4, 7, 4, 5], ["most core 1: 7", " core 3: 5", "least cores 0, 2: 4"]),
        (
            list(range(1, 49)),
            ["most core 47: 48", " cores 1-46: 2 to 47", "least core 0: 1"],
        ),
    ],
)
def test_every_core_is_told_in_a_few_rows(amounts, rows):
    found = summarise(shares_of(amounts)["groups"])
    told = [f"{s.role} {name_cores(s.cores)}: {s.amount('tile')}" for s in found]
    assert [row.partition(" tile")[0] for row in told] == rows
    assert sorted(core for share in found for core in share.cores) == list(range(len(amounts)))


def test_cores_without_a_pattern_are_counted():
    assert name_cores([0, 2, 5, 9, 14, 20, 27]) == "7 cores: 0, 2, 5 and others"


@pytest.mark.parametrize("rounds", [16, 1000])
def test_the_chart_says_the_same(rounds):
    caption = charts.shares(shares_of([9, 9, 4] * rounds)).caption
    assert caption == f"{2 * rounds:,} cores: 9 tiles; {rounds:,} cores: 4 tiles."
