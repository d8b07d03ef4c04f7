"""Our own strategies, through the pytest plugin. `--update-tilings` accepts a change."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aicore_emu.testing import assert_sound
from aicore_emu.testing.strategies import edge_cases, shapes
from support.sweeps import rows, write_rows

VECTORS = Path(__file__).parents[1] / "vectors"


@pytest.mark.parametrize("soc", ["910B1", "310P3", "950PR_9589"])
def test_dynamic_quant(tiling_snapshot, soc):
    tiling_snapshot("dynamic_quant", "edges", soc=f"Ascend{soc}", depth="tiling")


@pytest.mark.parametrize("op", ["arange", "layernorm_grad_beta", "fixpipe_dequant", "quant_matmul"])
def test_others(tiling_snapshot, op):
    found = tiling_snapshot(op, "llama3-8b", tokens=(1, 49, 4096), depth="tiling")
    assert all(row["ok"] for row in found)


def test_the_vendors_own_results_are_a_baseline(cli):
    on_a_chip = [row for row in rows(VECTORS / "dynamic_quant_tiling.jsonl") if row["cores"]]
    write_rows("vectors.jsonl", on_a_chip)
    report = cli("regress vectors.jsonl --jobs 1 --json").json
    assert (report["cases"], report["changed"]) == (93, 0)


@settings(max_examples=150)
@given(edge_cases("dynamic_quant") | st.fixed_dictionaries({"shape": shapes(max_rows=500)}))
def test_the_vendors_tiling_is_sound(params):
    assert_sound("dynamic_quant", **params)
