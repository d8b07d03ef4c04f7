from pathlib import Path

import numpy as np
import pytest

import aicore_emu as ae
from support.operators import normal

DUMP = "dynamic_quant --tiling dump.bin --tiling-key 3 --soc 910B1"


@pytest.fixture
def dump(tmp_path):
    def write(extra=b"", **changes):
        tiling = ae.tile("dynamic_quant", shape=(100, 50)).replace(**changes)
        (tmp_path / "dump.bin").write_bytes(tiling.to_bytes() + extra)

    return write


@pytest.mark.parametrize("file", ["dump.bin", "dump.hex"])
def test_tile_writes_what_it_reads(cli, file):
    made = cli(f"tile dynamic_quant --shape 4,25,50 --dtype bf16 --save {file} --json").json
    back = cli(f"tile dynamic_quant --tiling {file} --tiling-key 2 --soc 910B1 --json").json
    for key in ("template", "block_dim", "workspace", "hex"):
        assert back[key] == made[key]
    assert (back["params"]["shape"], back["params"]["dtype"]) == ([100, 50], "bfloat16")
    assert back["dump"]["differences"] == []


def test_stale_fields_are_marked(cli, dump):
    dump(bytes(8), innerLoopEle=4096, sizeH=77)
    text = " ".join(cli(f"tile {DUMP}").out.split())
    assert "8 surplus bytes" in text
    assert "implies shape=[100,50]" in text
    assert "differs from strategy vendor only in fields never read" in text
    assert "innerLoopEle 4096 0 never read sizeH 77 0 never read" in text
    assert "head cores 0-3 3 rows of y each" in text


def test_a_difference_that_matters_is_not_marked(cli, dump):
    dump(multiRowNumHeadCore=1)
    found = cli(f"tile {DUMP} --json").json["dump"]
    assert found["differences"] == [{"name": "multiRowNumHeadCore", "dump": 1, "strategy": 3}]
    assert "multiRowNumHeadCore" not in found["unread"]


def test_run_replays_a_dump(cli, dump):
    dump(multiRowNumHeadCore=1)
    np.save("x.npy", normal((4, 25, 50)))
    outcome = cli(f"run {DUMP} --input x=x.npy --json")
    assert (outcome.status, outcome.json["fields"]["multiRowNumHeadCore"]) == (0, 1)
    assert [each["ok"] for each in outcome.json["comparisons"]] == [True, True]
    assert cli(f"run {DUMP} --block-dim 40").status == 1
    assert cli(f"run {DUMP} --shape 99,50").status == 1


def test_refusals(cli, dump):
    dump()
    assert "needs --soc" in cli("tile dynamic_quant --tiling dump.bin --tiling-key 3").refusal
    assert "needs --tiling-key" in cli("tile dynamic_quant --tiling dump.bin --soc 910B1").refusal
    assert "use --set" in cli("tile dynamic_quant --shape 4,4 --tiling-key 3").refusal
    assert "no key 3 on Ascend310P" in cli(f"tile {DUMP} --soc 310P3").refusal
    assert "would overwrite" in cli(f"tile {DUMP} --save dump.bin").refusal
    assert "would overwrite" in cli(f"run {DUMP} --save y=dump.bin").refusal
    Path("dump.bin").write_bytes(bytes(240))
    assert "coreNum = 0" in cli(f"tile {DUMP}").refusal
    for size in (0, 102):
        Path("dump.bin").write_bytes(bytes(size))
        assert f"(240 bytes), but dump.bin holds {size}" in cli(f"tile {DUMP}").refusal


def older_dump(size, **params):
    tiling = ae.tile("dynamic_quant", shape=(100, 64 if "soc" in params else 50), **params)
    Path("dump.bin").write_bytes(tiling.to_bytes()[:size])
    chip = params.get("soc", "910B1")
    return f"dynamic_quant --tiling dump.bin --tiling-key {tiling.tiling_key} --soc {chip}"


@pytest.mark.parametrize(
    ("size", "params", "first"), [(104, {}, "totalBatchLen"), (240, {"soc": "950"}, "dstTypeMax")]
)
def test_an_older_dump_serves_where_the_kernel_needs_no_later_field(cli, size, params, first):
    report = cli(f"run {older_dump(size, **params)} --json").json
    assert [each["ok"] for each in report["comparisons"]] == [True, True]
    assert (report["dump"]["missing"][0], report["dump"]["differences"]) == (first, [])
    assert "dst_type_max" not in report["dump"]["implied"]


def test_a_field_that_an_older_dump_lacks_is_named_where_it_is_needed(cli):
    def error(line):
        outcome = cli(line)
        assert outcome.status == 2
        return outcome.err

    assert "lacks hasSmooth, which b910_double_buffer reads" in error(f"run {older_dump(48)}")
    assert cli(f"run {older_dump(48)} --set hasSmooth=0").status == 0
    assert "sizeH" in error(f"tile {older_dump(56, soc='310P3')}")
    line = f"run {older_dump(240, soc='950')} --dst-dtype hifloat8 --engine direct"
    assert "lacks dstTypeMax" in error(line)
