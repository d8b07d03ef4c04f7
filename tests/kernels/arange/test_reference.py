import hashlib

import numpy as np
import pytest

from aicore_emu.chips import soc
from aicore_kernels.arange.accuracy import departure
from aicore_kernels.arange.reference import reference
from aicore_tilings.arange import STRATEGIES, Params, vendor
from support.samples import array, chip_of, each_case

pytestmark = pytest.mark.filterwarnings("error")


def compute(strategy, **given):
    params = Params(**given)
    out = reference(params, STRATEGIES[strategy](soc("910B1"), params))["out"]
    return out, departure(out, params)


@each_case("arange_values")
def test_the_vendors_arithmetic(case):
    params, want = Params(**case["params"]), case["outputs"]["out"]
    out = reference(params, vendor(chip_of(case), params))["out"]
    assert (list(out.shape), out.dtype.name) == (want["shape"], want["dtype"])
    if "data" in want:
        assert out.tobytes() == array(want["data"], np.uint8).tobytes()
    else:
        assert hashlib.sha256(out.tobytes()).hexdigest() == want["sha256"]


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("dtype", ["float32", "int32", "int64"])
@pytest.mark.parametrize("length", [0, 1, 129, 300_001])
def test_small_integers_are_exact(strategy, dtype, length):
    out, departed = compute(strategy, start=50, step=-3, shape=[length], dtype=dtype)
    np.testing.assert_array_equal(out, 50 - 3 * np.arange(length))
    assert departed is None


@pytest.mark.parametrize(
    ("strategy", "dtype", "exact"),
    [
        ("vendor", "int32", False),
        ("former_tail", "int32", True),
        ("former_tail", "int64", False),
        ("range", "int64", True),
    ],
)
def test_which_integers_pass_through_float32(strategy, dtype, exact):
    out, _ = compute(strategy, start=2**24 + 1, shape=[1], dtype=dtype)
    assert out[0] == 2**24 + (1 if exact else 2)


def test_ties_go_to_even_only_in_range():
    given = {"start": 2048, "end": 2052, "dtype": "float16"}
    assert compute("former_tail", **given)[0].tolist() == [2048, 2050, 2050, 2052]
    assert compute("range", **given)[0].tolist() == [2048, 2048, 2050, 2052]


def test_narrow_integers_saturate():
    assert compute("former_tail", start=126, end=130, dtype="int8")[0].tolist() == [126, *[127] * 3]


def test_departure_says_where_and_by_how_much():
    _, found = compute("vendor", start=16777214, end=16777222, dtype="int32")
    assert (found.count, found.first, found.got, found.exact) == (3, 3, 16777216, 16777217)
    assert found.max_error == 1
    out, drift = compute("vendor", end=100000, step=0.1)
    assert out[-1] == 100000.0390625
    assert 0.13 < drift.max_error < 0.16
