import csv
import json
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import pytest

import aicore_emu as ae

REQUEST = "dynamic_quant --shape 100,1001 --soc 910B2 --checks basic"


def test_run_and_estimate_agree_with_the_python_call(cli):
    expected = ae.estimate("dynamic_quant", shape=(100, 1001), soc="910B2", l2="warm")
    for command in ("run", "estimate"):
        assert (
            ae.Profile.from_json(cli(f"{command} {REQUEST} --l2 warm --json").json["profile"])
            == expected
        )
    text = cli(f"run {REQUEST} --l2 warm").out
    for words in (f"{expected.us:.2f} us predicted", "-bound", "unchecked", "mte2", "tail cores"):
        assert words in text


def test_a_changed_tiling_is_unchecked(cli):
    assert cli(f"estimate {REQUEST} --json").json["profile"]["checked"]
    assert not cli(f"estimate {REQUEST} --set multiRowNumHeadCore=1 --json").json["profile"][
        "checked"
    ]


def test_the_trace_and_the_csv_tell_one_story(cli):
    assert cli(f"estimate {REQUEST} --trace t.json --pipe-csv .").status == 0
    trace = json.loads(Path("t.json").read_text())
    tracks = defaultdict(list)
    for event in trace["traceEvents"]:
        if event["ph"] == "X":
            tracks[event["pid"], event["tid"]].append(event)
    assert (trace["displayTimeUnit"], trace["otherData"]["instructions_left_out"]) == ("ns", 0)
    for events in tracks.values():
        assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-9 for a, b in pairwise(events))
    rows = list(csv.DictReader(Path("PipeUtilization.csv").read_text().splitlines()))
    assert [row["block_id"] for row in rows] == list(map(str, range(48)))
    last = rows[47]
    assert (last["sub_block_id"], last["aic_cube_ratio"]) == ("vector0", "NA")
    for track, column in (("VECTOR", "vec"), ("MTE2", "mte2"), ("MTE3", "mte3")):
        busy = sum(event["dur"] for event in tracks["core23.veccore1", track])
        assert float(last[f"aiv_{column}_time(us)"]) == pytest.approx(busy, abs=0.01)
        share = busy / float(last["aiv_time(us)"])
        assert float(last[f"aiv_{column}_ratio"]) == pytest.approx(share, abs=0.01)


def test_a_short_trace_says_so(cli):
    assert "see --trace-limit" in cli(f"estimate {REQUEST} --trace t.json --trace-limit 48").out
    assert Path("t.json").read_text().count("more instructions are left out") == 48


def test_a_faulty_launch_gets_no_time_and_no_trace(cli):
    outcome = cli(f"estimate {REQUEST} --set rowPerTailCore=9 --trace t.json --json")
    assert (outcome.status, outcome.json["profile"]) == (1, None)
    assert not Path("t.json").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--l2 tepid", "cold or warm"),
        ("--trace nowhere/t.json", "no folder"),
        ("--trace same --pipe-csv same", "would overwrite"),
        ("--save out.npz --trace out.npz", "would overwrite"),
        ("--calibration missing.json", "cannot read"),
    ],
)
def test_refusals(cli, flags, cause):
    assert cause in cli(f"run {REQUEST} {flags}").refusal


@pytest.mark.parametrize(
    "case",
    [
        "dynamic_quant --shape 100,1001",
        "dynamic_quant --shape 100,1001 --set block_dim=60",
        "dynamic_quant --shape 100,1001 --set rowPerTailCore=0",
        "arange --shape 100000 --strategy range --soc 950",
    ],
)
def test_the_imbalance_follows_from_the_times_beside_it(cli, case):
    line = cli(f"estimate {case}").out.split("imbalance ")[1].splitlines()[0]
    percent, slowest, quickest = map(float, re.findall(r"([\d.]+)(?:%| us)", line))
    assert percent == pytest.approx(100 * (1 - quickest / slowest), abs=1)
    cores = cli(f"estimate {case} --json").json["profile"]["cores"]
    ends = [core["start_us"] + core["us"] for core in cores]
    assert slowest == pytest.approx(max(ends), abs=0.005)
    assert min(abs(end - quickest) for end in ends) <= 0.005
