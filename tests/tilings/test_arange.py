import pytest

from aicore_emu.chips import soc
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_tilings.arange import (
    Params,
    default_strategy,
    equal_cores,
    former_tail,
    vendor,
    vendor_ub_bytes,
)
from support.samples import assert_tiling_matches, chip_of, each_case

MILLION = Params(end=10**6, dtype="float32")


def accepted(case):
    return case["ok"] and "quirk" not in case


@each_case("arange_tiling", accepted)
def test_tilings_match_the_vendors(case):
    assert_tiling_matches(vendor(chip_of(case), Params(**case["params"])), case)


@each_case("arange_tiling", lambda case: not accepted(case))
def test_errors_and_wraps_are_refused(case):
    with pytest.raises(EmulatorError):
        vendor(chip_of(case), Params(**case["params"]))


@pytest.mark.parametrize(
    ("given", "length", "dtype"),
    [
        ({"start": 1, "end": 1.3, "step": 0.1}, 4, DType.float32),
        ({"end": 2**53 + 1, "step": 2**52}, 3, DType.int64),
        ({"end": 2**53 + 1, "step": 2**52, "dtype": "float32"}, 2, DType.float32),
        ({"start": 3, "end": 3, "step": -1}, 0, DType.int64),
        ({"shape": [7], "step": 0.5}, 7, DType.float32),
    ],
)
def test_length_and_dtype_follow_torch(given, length, dtype):
    assert (Params(**given).length, Params(**given).dtype) == (length, dtype)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({}, "needs end"),
        ({"end": float("inf")}, "finite"),
        ({"end": 10**400}, "finite"),
        ({"end": 4, "step": 0.5, "dtype": "int64"}, "0 as int64"),
        ({"end": 4, "shape": [5]}, "length 4"),
        ({"shape": [2, 2]}, "one dim"),
        ({"end": 1e300, "step": 1e-300}, "more than"),
        ({"start": 2**31, "shape": [1], "dtype": "int32"}, "start = 2147483648 does not fit"),
        ({"step": 1e5, "shape": [1], "dtype": "float16"}, "step = 100000.0 does not fit"),
    ],
)
def test_bad_parameters_are_refused(given, reason):
    with pytest.raises(EmulatorError, match=reason):
        Params(**given).scalars()


def test_former_tail():
    tiling = former_tail(soc("910B1"), MILLION)
    assert list(tiling.fields.values()) == [4, 10**6, 4912, 48, 8, 20840, 20832, 5, 1192, 5, 1184]
    assert (tiling.block_dim, tiling.tiling_key, len(tiling.to_bytes())) == (48, 1, 64)
    assert [f.offset for f in tiling.data.layout.fields][:8] == [0, 8, 16, 20, 24, 32, 40, 48]


def test_range():
    tiling = equal_cores(soc("Ascend950PR_9589"), MILLION)
    data = tiling.data
    assert (tiling.block_dim, tiling.tiling_key, len(tiling.to_bytes())) == (64, 1003, 128)
    assert (data.numOfPerCore, data.perOfPerCore, data.tailOfPerCore) == (15744, 10496, 5248)
    assert (data.numOfTailCore, data.loopOfTailCore, data.tailOfTailCore) == (8128, 1, 8128)
    empty = equal_cores(soc("950"), Params(end=0))
    assert (empty.block_dim, empty.data.loopOfTailCore, len(empty.to_bytes())) == (1, 0, 136)


def test_the_vendors_ub_plan():
    totals = {"float32": 98240, "float16": 196576, "int32": 117984, "int64": 78688}
    assert {d: vendor_ub_bytes(soc("910B1"), Params(end=1, dtype=d)) for d in totals} == totals


def test_the_default_is_the_vendors_where_that_serves():
    half = Params(end=9, dtype="float16")
    assert default_strategy(soc("910B1"), half) == "vendor"
    assert default_strategy(soc("310P3"), half) == "range"
    assert default_strategy(soc("910B1", ub_size=196608), half) == "former_tail"
    assert default_strategy(soc("910B1"), Params(end=2**32)) == "former_tail"
    assert default_strategy(soc("910B1"), Params(end=9, dtype="int8")) == "former_tail"


def test_vendor_defects_warn():
    assert "262496" in vendor(soc("310P3"), Params(end=9, dtype="float16")).warnings[0].message
    assert "2460" in vendor(soc(ub_size=196608), Params(end=9)).warnings[0].message
    assert not vendor(soc(), Params(end=9)).warnings
