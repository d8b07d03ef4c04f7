import numpy as np
import pytest

import aicore_emu as ae
from support.samples import array, each_case


@each_case("fixpipe_values")
def test_values(case):
    params = case["params"]
    inputs = {
        "acc": array(case["inputs"]["acc"], np.int32).reshape(params["shape"]),
        "deq": array(case["inputs"]["deq"], np.uint64),
    }
    result = ae.run("fixpipe_dequant", inputs, checks="full", **params)
    assert result.outputs["y"].tobytes() == array(case["outputs"]["y"], np.uint8).tobytes()
    assert result.compare()["y"]
    assert not result.faults


@pytest.mark.parametrize(
    "flags",
    [
        "--shape 700,1100 --cores 10",
        "--shape 3,70001 --relu --soc 950",
        "--shape 1000,300 --quant-mode VREQ8 --out-dtype uint8 --deq-dtype float32",
        "--shape 9000,1 --quant-mode REQ8 --scale 0.001",
        "--shape 0,5",
        "--shape 5,0",
    ],
)
def test_any_size(cli, flags):
    outcome = cli(f"run fixpipe_dequant {flags} --checks full --json")
    assert outcome.status == 0, outcome.out + outcome.err
    assert outcome.json["comparisons"]


def test_plain_scales_are_packed(cli):
    np.save("acc.npy", np.array([[-7, 2049]], np.int32))
    np.save("scales.npy", np.array([0.3, 1], np.float32))
    for flags, y in (("--input deq=scales.npy", 2048), ("--scale 0.3", 614.5)):
        assert cli(f"run fixpipe_dequant --input acc=acc.npy {flags} --save y.npy").status == 0
        assert np.load("y.npy").tolist() == [[-2.09765625, y]]


def test_head_cores_take_one_more_tile():
    tiling = ae.tile("fixpipe_dequant", shape=(4096, 4096))
    fields = tiling.fields
    heads, tails = fields["headCoreNum"], tiling.block_dim - fields["headCoreNum"]
    assert (tiling.block_dim, fields["tilesPerHeadCore"] - fields["tilesPerTailCore"]) == (24, 1)
    count = heads * fields["tilesPerHeadCore"] + tails * fields["tilesPerTailCore"]
    assert count * fields["tileM"] * fields["tileN"] == 4096 * 4096


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--soc 310P3", "no Fixpipe"),
        ("--out-dtype int8", "cannot make int8 in the mode VDEQF16"),
        ("--scale 1e-40", "subnormal"),
        ("--scale 1e39", "infinite"),
    ],
)
def test_refusals(cli, flags, words):
    assert words in cli(f"run fixpipe_dequant --shape 4,4 {flags}").refusal
