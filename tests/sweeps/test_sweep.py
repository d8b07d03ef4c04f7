import csv
import shlex
from pathlib import Path

import pytest

import aicore_emu as ae
from aicore_emu.operators.stored import read_chip, store_chip
from support.sweeps import QUICK, rows, write_strategy


def test_a_row_has_the_form_of_the_vectors(cli):
    cli(f"{QUICK} --shape 2,32,4,504 --dtype bf16 --smooth --ub-size 140203")
    assert Path("out.jsonl").read_text() == (
        '{"format":1,"op":"dynamic_quant","soc":"Ascend910B1","cores":48,"ub_size":140203,'
        '"params":{"shape":[2,32,4,504],"dtype":"bfloat16","smooth":true},"strategy":"vendor",'
        '"depth":"tiling","ok":true,"template":"b910_multi_row","tiling_key":10,"block_dim":15,'
        '"workspace":16777216,"fields":{"coreNum":15,"rowLen":504,"headCoreNum":1,'
        '"rowPerHeadCore":18,"multiRowNumHeadCore":17,"multiRowNumTailCore":17,"hasSmooth":1,'
        '"ubSize":140203}}\n'
    )
    assert [path.name for path in Path().iterdir()] == ["out.jsonl"]


def test_everything_is_crossed_and_a_refusal_is_a_row(cli):
    flags = "--shape 4,64 --shape 4,33 --soc 910B1,310P3 --symmetric --asymmetric --dtype fp16,bf16"
    outcome = cli(f"{QUICK} {flags} --strategy vendor --strategy {write_strategy()} --json")
    assert (outcome.status, outcome.json["cases"]) == (0, 32)
    assert len({str((row["soc"], row["params"], row["strategy"])) for row in rows()}) == 32
    refused = [row for row in rows() if not row["ok"]]
    assert len(refused) == outcome.json["refused"] == 12
    assert all("310P3" in row["why"] for row in refused)


def test_a_strategy_that_raises_refuses_only_its_case(cli):
    strategy = write_strategy("1 // (params.rows - 2)")
    cli(f"{QUICK} --shape 1,8 --shape 2,8 --shape 3,8 --strategy {strategy}")
    assert [row["ok"] for row in rows()] == [True, False, True]
    assert "ZeroDivisionError" in rows()[1]["why"]
    assert str(Path.cwd()) not in Path("out.jsonl").read_text()


def test_a_dry_run_gives_the_time_of_estimate_and_the_faults(cli):
    assert cli("sweep dynamic_quant --shape 100,1004 -j 1 --out out.jsonl").status == 0
    (row,) = rows()
    profile = ae.estimate("dynamic_quant", shape=(100, 1004))
    assert (row["us"], row["calibration"]) == (round(profile.us, 3), profile.calibration)
    tile = cli("tile dynamic_quant --shape 100,1004 --json").json
    assert row["ub_used"] == tile["budgets"][0]["used"]

    line = "sweep dynamic_quant --shape 100,1004 --set rowPerTailCore=1 -j 1 --out out.jsonl --json"
    outcome = cli(line)
    assert (outcome.status, "us" in rows()[0]) == (1, False)
    (group,) = outcome.json["faults"]
    again = cli("", *shlex.split(group["command"])[1:])
    assert again.status == 1
    assert group["what"] == "output-unwritten"
    assert "output-unwritten" in again.out


def test_only_values_show_a_tiling_that_skips_the_smooth_scales(cli):
    line = "sweep dynamic_quant --shape 9,1004 --smooth --set hasSmooth=0 -j 1 --out out.jsonl"
    assert cli(line).status == 0
    assert cli(line, "--depth", "values").status == 1
    assert rows()[0]["mismatches"]["scale"] == 9


def test_extreme_rows_reach_the_kernel(cli):
    Path("picky.py").write_text(
        "import numpy as np, aicore_emu as ae\n"
        "def validate(case, inputs):\n"
        "    x = inputs['x']\n"
        "    assert (x[0] == 0).all() and (x[1] == 1).all() and (x[2] == 65504).all()\n"
        "    assert np.isnan(x[4]).sum() == np.isinf(x[5]).sum() == 1\n"
        "op = ae.find_operator('dynamic_quant').replace(validate=validate)\n"
    )
    line = "sweep picky.py --shape 9,1004 --depth values -j 1 --out out.jsonl"
    assert cli(line, "--data", "extremes").status == 0
    assert (rows()[0]["ok"], rows()[0]["op"]) == (True, "picky.py")
    cli(line)
    assert "AssertionError" in rows()[0]["why"]


def test_text_stays_text_in_csv(cli):
    labels = ["=1+1", "@SUM(A1)", "-2+3", "+x", 'a,"b"\nc']
    with open("list.csv", "w", newline="") as stream:
        csv.writer(stream).writerows([("name", "shape"), *((label, "4x64") for label in labels)])
    cli(f"{QUICK} --shapes list.csv --csv both.csv")
    assert [row["label"] for row in rows()] == labels
    with open("both.csv", encoding="utf-8-sig", newline="") as stream:
        table = list(csv.DictReader(stream))
    assert [row["label"] for row in table] == [*(f"'{label}" for label in labels[:4]), 'a,"b" c']
    assert (table[0]["shape"], table[0]["fields.rowLen"]) == ("4x64", "64")

    cli("sweep dynamic_quant --depth tiling -j 1 --shapes list.csv --out only.csv")
    assert Path("only.csv").read_bytes() == Path("both.csv").read_bytes()
    assert len(list(Path().iterdir())) == 4


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--out out.jsonl", "name the shapes"),
        ("--shapes list.csv --out list.csv", "would overwrite"),
        ("--shapes ~old.csv --out out.jsonl", "cannot read ~old.csv"),
        ("--shapes list.csv --out no/out.jsonl", "no folder"),
        ("--shapes gone.csv --out out.jsonl", "cannot read gone.csv"),
        ("--shapes list.csv --shape 4,4 --out out.jsonl", "not both"),
        ("--shapes list.csv --depth deep --out out.jsonl", "tiling, dry or values"),
        ("--shapes list.csv --strategy gone.py:f --out out.jsonl", "cannot read"),
        ("--shapes list.csv --tokens 4 --out out.jsonl", "only to presets"),
    ],
)
def test_refusals_come_before_any_work(cli, flags, cause):
    Path("list.csv").write_text("4,64\n")
    assert cause in cli(f"sweep dynamic_quant {flags}").refusal
    assert [path.name for path in Path().iterdir()] == ["list.csv"]


def test_any_chip_is_stored_without_its_file():
    from dataclasses import replace

    what_if = ae.soc("910B3", cores=32, l1_size=1 << 16)
    for chip in (ae.soc("310P3"), what_if, replace(what_if, name="Prototype")):
        assert read_chip(store_chip(chip)) == chip
    assert store_chip(what_if)["chip"] == {"l1_size": 1 << 16}


def test_a_case_that_stops_at_any_step_leaves_the_rest_of_its_batch_alone(cli):
    # Refused by the parameters, refused by the strategy, and a crash, among good ones.
    kinds = ["{},128", "{},1,1,1,1,1,1,1,8", "{},0", "{},7"]
    Path("shapes.txt").write_text("".join(f"{kinds[n % 4].format(n)}\n" for n in range(1, 41)))
    write_strategy("1 / (params.row_length - 7)")
    line = "sweep dynamic_quant --shapes shapes.txt --strategy mine.py:tile --depth tiling"
    assert cli(f"{line} --jobs 1 --out out.jsonl").status == 1
    found = rows()
    assert [row["params"]["shape"][0] for row in found] == list(range(1, 41))
    for kind, why in enumerate(["rank 9", "may not be 0", "ZeroDivisionError"]):
        assert all(why in row["why"] for row in found[kind::4])
    assert all(row["fields"]["rowLen"] == 128 for row in found[3::4])
