import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.sweeps import EXAMPLE, QUICK, rows, write_rows, write_strategy

HERE = Path(__file__).parent
REGRESS = "regress out.jsonl --jobs 1"


def causes(outcome):
    return {cause["cause"]: cause["verdict"] for cause in outcome.json["causes"]}


@pytest.fixture
def baseline(cli):
    """Two rows of `mine.py:tile`, checked and timed."""
    flags = f"--shape 100,1004 --shape 2000,1004 --strategy {write_strategy()}"
    assert cli(f"sweep dynamic_quant {flags} --jobs 1 --out out.jsonl").status == 0
    return Path("out.jsonl")


def test_the_examples_tail_core_bug_is_found_and_shrunk(cli):
    shutil.copytree(EXAMPLE, "copy")
    line = "regress copy/baseline.jsonl --jobs 1 --json"
    assert cli(line).status == 0

    outcome = cli(line, "--strategy", "copy/my_tiling.py:all_cores_tidied")
    assert outcome.status == 1
    assert causes(outcome) == {"faults": "fail", "fields": "fail"}
    (faults,), (fields,) = (cause["groups"] for cause in outcome.json["causes"])
    assert (faults["what"], faults["count"]) == ("output-unwritten", 2)
    assert fields["what"] == "rowPerTailCore"
    # The bug needs an even split with two rows a core, and any length will do.
    assert faults["shrunk"]["row"]["params"] == {"shape": [96, 1]}
    again = cli("", *shlex.split(faults["shrunk"]["command"])[1:])
    assert again.status == 1
    assert "rows 48 to 95" in again.out


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("pass", {}),
        ("tiling = tiling.replace(unused=1)", {"fields": "fail"}),
        ("tiling = tiling.replace(workspace=1 << 25)", {"fields": "fail"}),
        ("tiling = tiling.replace(block_dim=47)", {"faults": "fail", "block-dim": "fail"}),
        ("raise ae.EmulatorError('no')", {"refusals": "fail"}),
    ],
)
def test_changes_are_told_apart_by_cause(cli, baseline, change, expected):
    write_strategy(change)
    outcome = cli(REGRESS, "--json")
    assert (causes(outcome), outcome.status) == (expected, int(bool(expected)))
    assert cli(REGRESS, "--fail-on", "none", "--no-shrink").status == 0


def test_a_new_template_is_named_with_the_old(cli):
    cli(f"{QUICK} --shape 9,1004 --strategy {write_strategy()}")
    write_strategy("tiling = tiling.replace(tiling_key=1)")
    outcome = cli(REGRESS)
    assert outcome.status == 1
    assert "b910_double_buffer -> b910_single_buffer" in outcome.out


def test_time_and_ub_only_warn_unless_asked(cli, baseline):
    first, second = rows()
    write_rows(baseline, [first | {"us": first["us"] / 1.1}, second | {"ub_used": 64}])
    outcome = cli(REGRESS, "--json")
    assert (outcome.status, causes(outcome)) == (0, {"ub": "warn", "time": "warn"})
    assert cli(REGRESS, "--fail-on", "default,time").status == 1
    assert cli(REGRESS, "--fail-on", "time", "--tolerance", "11%").status == 0
    assert cli(REGRESS, "--fail-on", "UB").status == 1
    assert "did you mean fields?" in cli(REGRESS, "--fail-on", "feilds").refusal
    assert "write 0.1% or 10%" in cli(REGRESS, "--tolerance", "0.1").refusal


def test_times_of_another_calibration_are_not_compared(cli, baseline):
    write_rows(baseline, [row | {"us": 1.0, "calibration": "old@0123"} for row in rows()])
    outcome = cli(REGRESS)
    assert outcome.status == 0
    assert "not compared: the calibration was old@0123" in outcome.out
    assert "old@0123" in cli(REGRESS, "--fail-on", "time").refusal


def test_a_refusal_is_shrunk_to_where_it_starts(cli, baseline):
    write_strategy("if params.rows > 77: raise ae.EmulatorError(f'{params.rows} is too many')")
    (group,) = cli(REGRESS, "--json").json["causes"][0]["groups"]
    assert (group["count"], group["shrunk"]["row"]["params"]) == (2, {"shape": [78, 1]})


def test_update_accepts_whole_or_not_at_all(cli, baseline):
    before = baseline.read_bytes()
    write_strategy("if params.rows > 100: raise KeyboardInterrupt")
    assert cli(REGRESS, "--update").status == 130
    write_strategy("tiling = tiling.replace(unused=1)")
    assert cli(REGRESS).status == 1
    assert baseline.read_bytes() == before

    assert cli(REGRESS, "--update").status == 0
    assert [row["fields"]["unused"] for row in rows()] == [1, 1]
    assert cli(REGRESS).status == 0
    assert cli(REGRESS, "--update", "--strategy", write_strategy()).status == 0
    assert baseline.read_bytes() == before


def test_a_baseline_moves_with_its_strategy(cli, monkeypatch):
    strategy = write_strategy(path="project/mine.py")
    cli(
        f"sweep dynamic_quant --shape 4,8 --depth tiling -j 1 --strategy {strategy} --out project/b"
    )
    assert rows("project/b")[0]["strategy"] == "mine.py:tile"
    Path("project").rename("moved")
    assert cli("regress moved/b -j 1").status == 0


def test_junit_has_a_case_for_each_row_and_keeps_text_as_text(cli):
    Path("list.csv").write_text("name;shape\n<b>&]]>\x1b[2J;4,64\nfine;5,64\n")
    cli(f"{QUICK} --shapes list.csv --strategy {write_strategy()}")
    write_strategy("if params.rows == 4: tiling = tiling.replace(unused=1)")
    assert "\x1b" not in cli(REGRESS, "--junit", "report.xml").out
    suite = ElementTree.parse("report.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    failed, passed = suite.findall("testcase")
    assert "<b>&]]>" in failed.get("name")
    assert (failed.find("failure").get("message"), len(passed)) == ("unused 0 -> 1", 0)


def test_format_1_stays_readable(cli):
    """These files are never to be written again."""
    outcome = cli("regress --jobs 1 --json", HERE / "format_1" / "sweep.jsonl")
    assert (outcome.status, outcome.json["cases"], outcome.json["broken"]) == (0, 7, 2)
    assert causes(outcome).keys() <= {"ub", "time", "faster", "warnings"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no rows"),
        ('{"format":2}', "format 2"),
        ('{"op":"arange","params":{},"ok":true,"us":Infinity}', '"us" cannot be Infinity'),
        ("<<<<<<< HEAD", "line 1: each line must be one whole JSON object (a merge conflict)"),
        ('{"op":"arange","params":{}}', 'no "ok"'),
        ('{"op":"arange","params":{},"ok":true,"us":"fast"}', '"us" cannot be'),
        ('{"op":"arange","params":{},"ok":true,"strategy":"gone.py:f"}', "gone.py"),
    ],
)
def test_a_damaged_baseline_is_refused(cli, text, cause):
    Path("out.jsonl").write_text(text)
    assert cause in cli(REGRESS).refusal
