"""Predictions against published measurements, which are not part of the project."""

import json
from itertools import combinations

import numpy as np
import pytest

import aicore_emu as ae
from support.samples import shared
from support.timed_kernels import predict_row

FILE = shared("vectors/device_times.jsonl")


def rows_of(op):
    return [row for row in map(json.loads, FILE.read_text().splitlines()) if row["op"] == op]


@pytest.mark.parametrize("op", ["add", "data_copy", "ub_add_loop"])
def test_microbenchmarks_are_close_and_in_order(op):
    rows = [row | {"predicted": predict_row(row)} for row in rows_of(op)]
    assert np.median([abs(row["predicted"] / row["us"] - 1) for row in rows]) <= 0.2
    for quick, slow in combinations(sorted(rows, key=lambda row: row["us"]), 2):
        if quick["soc"] == slow["soc"] and slow["us"] > 1.1 * quick["us"]:
            assert quick["predicted"] < slow["predicted"], (quick["params"], slow["params"])


@pytest.mark.parametrize("entry", ae.find_calibration().accuracy, ids=lambda e: f"{e.op}-{e.soc}")
def test_the_errors_that_we_state_still_hold(entry):
    errors = []
    for row in rows_of(entry.op):
        if row["soc"] == entry.soc:
            params = {name: value for name, value in row["params"].items() if value is not None}
            errors.append(abs(ae.estimate(entry.op, soc=entry.soc, **params).us / row["us"] - 1))
    assert np.percentile(errors, [50, 90]) == pytest.approx([entry.median, entry.p90], abs=0.02)
