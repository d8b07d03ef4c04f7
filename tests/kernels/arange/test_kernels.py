import hashlib
from fractions import Fraction

import numpy as np
import pytest

import aicore_emu as ae
from aicore_tilings.arange import STRATEGIES
from support.samples import array, chip_of, each_case

SMALL = {"cores": 3, "ub_size": 16320}
"""Tiles of a few hundred elements."""
COMMON = ["float32", "float16", "bfloat16", "int32", "int64"]


def run(**options):
    """A run that has no fault and the reference's bits."""
    result = ae.run("arange", checks="full", **options)
    assert {fault.kind for fault in result.faults} <= {ae.FaultKind.VENDOR_DIFFERS}
    assert result.compare()["out"]
    return result


@each_case("arange_values")
def test_the_vendors_arithmetic(case):
    out = run(soc=chip_of(case), strategy="vendor", **case["params"]).outputs["out"]
    want = case["outputs"]["out"]
    if "data" in want:
        assert out.tobytes() == array(want["data"], np.uint8).tobytes()
    else:
        assert hashlib.sha256(out.tobytes()).hexdigest() == want["sha256"]


@pytest.mark.parametrize(
    ("strategy", "dtype"),
    [
        *((strategy, dtype) for strategy in STRATEGIES for dtype in COMMON),
        *(("former_tail", dtype) for dtype in ("int16", "int8", "uint8")),
    ],
)
def test_head_and_tail_cores_with_more_tiles_than_buffers(strategy, dtype):
    step = 0.1 if "float" in dtype else 3
    run(soc=ae.soc(**SMALL), strategy=strategy, start=7, step=step, shape=[20_011], dtype=dtype)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("length", [0, 1, 7, 8, 9, 129, 408, 409, 816, 3 * 408 + 1, 3 * 416 - 7])
def test_small_integers_are_exact_at_every_edge(strategy, length):
    options = {"start": 50, "step": -3, "shape": [length], "dtype": "float32"}
    out = run(soc=ae.soc(**SMALL), strategy=strategy, **options).outputs["out"]
    np.testing.assert_array_equal(out, 50 - 3 * np.arange(length))


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    "start", [2**24 + 1, -(2**24) - 1, 2**25 + 1, -(2**25) - 3, 2**62 + 2**38, -(2**63)]
)
@pytest.mark.parametrize("python", [False, True])
def test_wide_integers(strategy, start, python):
    run(strategy=strategy, start=start, step=2**24 + 3, shape=[9], dtype="int64", python=python)


@pytest.mark.parametrize(
    ("soc", "strategy", "dtype"),
    [
        ("310P3", "vendor", "int32"),
        ("310P3", "former_tail", "float32"),
        ("310P3", "former_tail", "int8"),
        ("310P3", None, "float16"),
        ("310P3", None, "int64"),
        ("950", "range", "int64"),
        ("950", "range", "float32"),
        ("950", None, "bfloat16"),
    ],
)
def test_other_chips(soc, strategy, dtype):
    start = 2**24 + 1 if dtype in ("int32", "int64") else -100
    step = 0.1 if "float" in dtype else 1
    chip = ae.soc(soc, cores=2)
    run(soc=chip, strategy=strategy, start=start, step=step, shape=[40_003], dtype=dtype)


@pytest.mark.parametrize(("saturate", "last"), [(False, np.inf), (True, 65504)])
@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("engine", ["emulated", "direct"])
def test_float16_overflow(engine, strategy, saturate, last):
    given = {"start": 60000, "step": 10000, "shape": [2], "dtype": "float16"}
    result = run(engine=engine, strategy=strategy, saturate=saturate, **given)
    assert result.outputs["out"].tolist() == [60000, last]


def test_range_rounds_once_on_the_950():
    given = {"strategy": "range", "start": -100.0, "step": 0.1, "shape": [2000]}
    fused, unfused = (run(soc=soc, **given).outputs["out"] for soc in ("950", "910B1"))
    step = Fraction(float(np.float32(0.1)))
    assert fused.tolist() == [np.float32(float(i * step - 100)) for i in range(2000)]
    assert (fused != unfused).any()


def test_the_first_tile_survives_a_tile_that_is_no_multiple_of_8():
    result = run(soc=ae.soc(ub_size=196608), strategy="vendor", end=6000)
    assert result.tiling.fields["unitNum"] % 8
    np.testing.assert_array_equal(result.outputs["out"], np.arange(6000))


@pytest.mark.parametrize(
    ("dtype", "used"),
    [("float32", 98240), ("float16", 196576), ("int32", 117984), ("int64", 78688)],
)
def test_the_vendors_ub_plan(cli, dtype, used):
    (budget,) = cli(f"tile arange --shape 10 --dtype {dtype} --json").json["budgets"]
    assert budget["used"] == used


def test_what_a_chip_or_a_key_cannot_do_is_refused():
    with pytest.raises(ae.EmulatorError, match=r"lacks the cast .* use strategy range"):
        ae.run("arange", soc="310P3", strategy="former_tail", end=9, dtype="float16")
    with pytest.raises(ae.EmulatorError, match="key 1 is not Arange's key for int64"):
        ae.run("arange", tiling=ae.tile("arange", end=9.0), end=9)
    with pytest.raises(ae.EmulatorError, match="key 1003 takes RangeTilingDataFloat"):
        ae.run("arange", tiling=ae.tile("arange", end=9.0).replace(tiling_key=1003), end=9.0)


def test_a_wrong_tiling_shows():
    tiling = ae.tile("arange", end=10_000.0)
    with pytest.raises(ae.KernelFault, match="out"):
        ae.run("arange", tiling=tiling.replace(tailNum=177), end=10_000.0)


def test_run_notes_the_departure_apart_from_its_verdict(cli):
    exact = cli("run arange --start 0 --end 1e6 --step 0.5 --json").json
    assert exact["notes"]["arithmetic"].startswith("no element departs")
    rounded = cli("run arange --start 16777214 --shape 8 --dtype int32 --json").json
    assert rounded["ok"]
    assert "3 of 8 elements depart" in rounded["notes"]["arithmetic"]


@pytest.mark.parametrize(("strategy", "key"), [("vendor", 0), ("former_tail", 0), ("range", 1001)])
def test_a_saved_tiling_is_explained_and_replayed(cli, strategy, key):
    cli(f"tile arange --shape 12345 --dtype int32 --strategy {strategy} --save t.bin")
    report = cli(f"run arange --tiling t.bin --tiling-key {key} --soc 910B1 --json").json
    assert report["ok"]
    assert (report["params"]["shape"], report["params"]["dtype"]) == ([12345], "int32")
    assert (report["dump"]["compared_with"], report["dump"]["differences"]) == (strategy, [])
