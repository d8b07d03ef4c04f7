import numpy as np

import aicore_emu as ae
from aicore_emu.machine.allocations import Allocation
from aicore_emu.operators.compare import compare
from aicore_emu.reports.ownership import locate, shares
from aicore_emu.runtime.budget import budgets
from aicore_emu.runtime.write_log import WRITE
from support.operators import case_for

CASE = case_for("dynamic_quant", soc=ae.soc(cores=4), shape=(5, 10))


def log(*stores):
    return np.array(list(stores), WRITE)


def summary(found):
    return found["unit"], [tuple(group.values()) for group in found["groups"]]


def test_whole_rows_however_they_are_cut():
    y = log((0, 0, 0, 10, 2, 10), (1, 0, 20, 15, 1, 0), (1, 1, 35, 5, 1, 0), (2, 0, 40, 10, 1, 0))
    groups = [("head", 0, 1, 2, 2), ("tail", 2, 2, 1, 1), ("idle", 3, 3, 0, 0)]
    assert summary(shares(CASE, {"y": y})) == ("row", groups)


def test_columns_are_not_taken_for_rows():
    y = log((0, 0, 0, 4, 5, 10), (1, 0, 4, 4, 5, 10), (2, 0, 8, 2, 5, 10))
    groups = [("head", 0, 1, 20, 1), ("tail", 2, 2, 10, 1), ("idle", 3, 3, 0, 0)]
    assert summary(shares(CASE, {"y": y})) == ("element", groups)


def test_an_operator_may_give_its_own_shares():
    op = CASE.operator.replace(shares=lambda case: ("tile", [3, 3]))
    found = shares(case_for(op, shape=(5, 10)), None)
    assert summary(found) == ("tile", [("even", 0, 1, 3, None)])


def test_mismatches_are_traced_to_core_and_load():
    got = np.zeros((5, 10), "i1")
    want = got.copy()
    want[0, 5] = want[3, 7] = want[4, 6] = want[1, 0] = want[4, 9] = 1
    verdict = compare("y", CASE.outputs["y"], got, want, ae.Tolerance())
    y = log((0, 0, 0, 4, 5, 10), (1, 0, 4, 4, 2, 10), (1, 1, 24, 4, 3, 10))
    by_core = [{"core": 0, "count": 1, "loads": [0]}, {"core": 1, "count": 3, "loads": [0, 1]}]
    assert locate(verdict, y) == {"core": 1, "load": 0, "by_core": by_core, "unwritten": 1}


def test_the_budget_is_the_fullest_cores_and_regions_add_nothing():
    small = [Allocation("x", "UB", 0, 2, 32)]
    large = [Allocation("x", "UB", 0, 2, 64), Allocation("part", "UB", 0, 1, 32, parent="x")]
    (found,) = budgets(ae.soc(), [small, large])
    assert (found["core"], found["used"], found["capacity"]) == (1, 128, 196608)
