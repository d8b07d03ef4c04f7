import re
from pathlib import Path

import aicore_emu as ae

_SHARES = "tile dynamic_quant --shape 4800,4096 --json --set rowPerHeadCore=99"
"""A core needs 100 rows."""


def kinds(outcome):
    return {fault["kind"] for fault in outcome.json["faults"]}


def test_tile_checks_the_shares_only_when_asked(cli):
    assert cli(_SHARES).status == 0
    checked = cli(_SHARES, "--check")
    assert (checked.status, kinds(checked)) == (1, {"output-unwritten"})


def test_a_shape_of_four_billion_elements_is_vetted_without_data(cli):
    checked = cli("tile dynamic_quant --shape 1048576,4096 --soc 950 --check --json")
    assert (checked.status, checked.json["checks"]) == (0, "full")
    assert kinds(checked) <= {"vendor-differs"}


def test_the_manual_explains_every_kind():
    manual = (Path(__file__).parents[2] / "docs" / "faults.md").read_text()
    assert set(re.findall(r"^\| `([a-z-]+)`", manual, re.MULTILINE)) == set(ae.FaultKind)
