import json

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from support.operators import inputs_for, normal
from support.timed_kernels import whole_ub

SHAPE = 100, 1001


@pytest.mark.parametrize("soc", ["910B2", "950"])
def test_a_dry_run_takes_the_time_of_a_real_one_on_any_number_of_threads(soc):
    expected = ae.estimate("dynamic_quant", soc=soc, shape=SHAPE)
    for options in ({"clock": True, "threads": 1}, {"clock": True, "threads": 3}, {}):
        result = ae.run("dynamic_quant", {"x": normal(SHAPE)}, soc=soc, checks="basic", **options)
        assert result.profile == expected


def test_a_mixed_kernel_too():
    request = {
        "shape": (300, 256, 600),
        "pertoken_scale": True,
        "out_dtype": "float16",
        "soc": ae.soc("910B2", cores=4),
    }
    expected = ae.estimate("quant_matmul", threads=1, **request)
    inputs = inputs_for("quant_matmul", **request)
    result = ae.run("quant_matmul", inputs, clock=True, threads=3, checks="basic", **request)
    assert result.profile == expected
    assert expected.cube_operations == 2 * 300 * 256 * 608  # columns come in blocks of 32
    assert set(expected.pipes) == {"cube", "vector"}


def test_time_responds_to_the_tiling():
    request = {"shape": (4800, 1001)}
    tiling = ae.tile("dynamic_quant", **request)
    lopsided = tiling.replace(headCoreNum=24, rowPerHeadCore=150, rowPerTailCore=50)
    even, uneven = (ae.estimate("dynamic_quant", tiling=t, **request) for t in (tiling, lopsided))
    assert (even.imbalance, uneven.imbalance) == pytest.approx((0, 2 / 3), abs=0.05)
    assert uneven.cores[0].us == pytest.approx(1.5 * even.cores[0].us, rel=0.05)
    assert even.bound == "vector"
    assert ae.estimate("dynamic_quant", shape=(1, 1000)).bound == "launch"


@pytest.mark.parametrize(
    ("changes", "basis"),
    [
        ({"l2": "warm"}, "a warm L2"),
        ({"symmetric": False}, "symmetric=False"),
        ({"soc": "910B4"}, "only on Ascend910B2"),
        ({"soc": ae.soc("910B2", cores=8)}, "these figures"),
        ({"tiling": ae.tile("dynamic_quant", shape=SHAPE)}, "this tiling"),
    ],
)
def test_only_what_was_measured_is_called_checked(changes, basis):
    request = {"soc": "910B2", "shape": SHAPE}
    assert ae.estimate("dynamic_quant", **request).label.startswith("predicted, checked")
    other = ae.estimate("dynamic_quant", **request | changes)
    assert other.label.startswith("predicted, unchecked")
    assert basis in other.basis


def test_a_profile_survives_json():
    profile = ae.estimate("dynamic_quant", shape=SHAPE)
    assert ae.Profile.from_json(json.loads(json.dumps(profile.to_json()))) == profile
    assert ae.Profile.from_json(profile.to_json(cores=False)).us == profile.us
    with pytest.raises(ae.EmulatorError, match="version 2"):
        ae.Profile.from_json(profile.to_json() | {"version": 2})


def test_a_faulty_tiling_gets_no_time():
    tiling = ae.tile("dynamic_quant", shape=SHAPE).replace(rowPerTailCore=9)
    with pytest.raises(ae.KernelFault, match="gm-overrun"):
        ae.estimate("dynamic_quant", shape=SHAPE, tiling=tiling)


def test_a_kernel_that_needs_its_data_is_timed_on_the_real_run():
    @asc.kernel
    def steered(x):
        ub = whole_ub(256, asc.int32)
        for _ in range(x.reinterpret_cast(asc.int16).get_int(0)):
            ub.set_value(0, 1)

    op = ae.find_operator("dynamic_quant").replace(name="steered", kernel=steered, warnings=None)

    def run(count, **more):
        x = np.full((1, 64), count, np.int16).view(np.float16)
        return ae.run(op, {"x": x}, checks="basic", python=True, **more)

    with pytest.raises(ae.EmulatorError, match="clock=True"):
        run(5).predict()
    short, long = (run(count, clock=True).profile for count in (5, 190))
    assert long.us - short.us == pytest.approx(185 * 11.3 / 1850)
    assert long.basis == "no measurement of steered on the A2 family"


def test_the_dry_run_behind_a_profile_keeps_the_runs_options():
    @asc.kernel
    def doubling(x):
        ub = whole_ub(256, asc.float32)
        for _ in range(50):
            asc.adds(ub, ub, 1, 64)

    op = ae.find_operator("dynamic_quant").replace(name="doubling", kernel=doubling, warnings=None)

    def time(**more):
        inputs = {"x": np.ones((1, 64), np.float16)}
        return ae.run(op, inputs, checks="basic", **more).profile.us

    assert time(auto_sync=False) == time(auto_sync=False, clock=True) < time()


def test_a_dry_run_that_takes_another_path_is_not_passed_off_as_the_run():
    @asc.kernel
    def branching(x):
        if x.get_value(0) > 0:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    op = ae.find_operator("dynamic_quant").replace(
        name="branching", kernel=branching, warnings=None
    )
    result = ae.run(op, {"x": np.ones((1, 64), np.float16)}, checks="basic")
    with pytest.raises(ae.EmulatorError, match="other instructions without its data"):
        result.predict()
