"""The tolerances that follow the dtype, and those that a sweep is given."""

import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.operators.compare import compare
from aicore_emu.testing import assert_sound
from support.sweeps import rows

NORMAL = np.random.default_rng(0).standard_normal((64, 256))
OFF_BY_A_LITTLE = """
import aicore_emu as ae

built_in = ae.find_operator("dynamic_quant")

def reference(case, inputs):
    right = built_in.reference(case, inputs)
    return {**right, "scale": right["scale"] * 1.001}

op = built_in.replace(name="off", reference=reference, tolerance="dtype")
"""


def judge(got, want, dtype="float32", atol=None):
    spec = ae.TensorSpec(want.shape, dtype)
    tolerance = ae.Tolerance.for_dtype(spec.dtype).overridden(atol, None)
    return compare("y", spec, got.astype(dtype), want, tolerance)


@pytest.mark.parametrize("spelling", [ae.DType.float16, "float16", "fp16", np.half, np.dtype("f2")])
def test_the_tolerance_of_a_dtype_takes_any_spelling(spelling):
    assert ae.Tolerance.for_dtype(spelling) == ae.Tolerance(rtol=2e-3, atol=1e-3, atol_share=1e-2)


def test_what_is_no_dtype_has_no_tolerance():
    with pytest.raises(ae.EmulatorError, match="no dtype flaot32"):
        ae.Tolerance.for_dtype("flaot32")


@pytest.mark.parametrize("size", [1e-30, 1e-9, 1e-4, 1, 1e12])
@pytest.mark.parametrize("shape", [(), (1,), (3, 1), (64, 256)])
def test_float32_that_is_wrong_in_the_third_digit_fails_at_any_magnitude(size, shape):
    want = np.asarray(np.resize(NORMAL, shape) * size)
    assert judge(np.asarray(want * (1 + 2e-5)), want)
    assert judge(np.asarray(want * 1.001), want).wrong.size >= 0.99 * want.size


def test_neither_large_neighbours_nor_zeros_hide_a_small_row():
    want = NORMAL.copy()
    want[5] *= 1e-7
    want[5, ::2], want[6], want[7, :3] = 0, 0, (1e30, np.inf, np.nan)
    got = want.copy()
    got[5] *= 1.001
    verdict = judge(got, want)
    assert verdict.first[0] == 5
    assert verdict.wrong.size > 120
    assert verdict.tolerance.atol < 1e-11
    assert judge(got, want, atol=1e-5)


@pytest.mark.parametrize("size", [1e-2, 1e-4, 1e-9])
@pytest.mark.parametrize(("count", "rounding"), [(4, 0), (64, 0), (1024, 1e-7)])
def test_one_small_float32_that_is_wrong_in_the_third_digit_fails(size, count, rounding):
    want = NORMAL.ravel()[:count].copy()
    want[2] = size
    got = want * (1 + rounding * NORMAL.ravel()[-count:])
    assert judge(got, want)
    got[2] *= 1.001
    assert judge(got, want).wrong.tolist() == [2]


@pytest.mark.parametrize("count", [16, 300, NORMAL.size])
@pytest.mark.parametrize(
    "formula", [lambda x: (np.exp(2 * x) - 1) / (np.exp(2 * x) + 1), lambda x: (x + 3) - 3]
)
def test_a_formula_that_cancels_passes_where_its_result_is_small(formula, count):
    x = NORMAL.ravel()[:count].astype("f4")
    x[:2] = 1.03e-5, -3e-7
    got, want = formula(x), formula(x.astype("f8"))
    assert abs(got[1] / want[1] - 1) > 1e-3
    assert judge(got, want)


@pytest.mark.parametrize("size", [1e-6, 1])
def test_sums_that_cancel_pass(size):
    a, b = (NORMAL * size).astype("f4"), NORMAL[::-1].astype("f4")
    got, want = a * b + a, a.astype("f8") * b + a
    got[0, 0], want[0, 0] = 1e-7 * size, 1e-9 * size
    assert judge(got, want)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_zeros_do_not_pass_for_small_probabilities(dtype):
    want = np.exp(NORMAL) / np.exp(NORMAL).sum()
    assert judge(want * 1.001, want, dtype)
    assert not judge(0 * want, want, dtype)


def test_an_operator_asks_for_them_and_a_sweep_overrides_them(cli):
    Path("off.py").write_text(OFF_BY_A_LITTLE)
    sweep = "sweep off.py:op --shape 4,64 --depth values --jobs 1 --out out.jsonl"
    assert cli(sweep).status == 1
    assert rows()[0]["mismatches"] == {"scale": 4}
    narrow = cli(sweep, "--rtol", "0.1", "--rtol", "scale=5e-4")
    assert narrow.status == 1
    assert "--rtol 0.1 --rtol scale=0.0005" in " ".join(narrow.out.split())
    assert cli(sweep, "--rtol", "scale=2e-3").status == 0
    assert cli("regress out.jsonl --jobs 1").status == 0
    assert "no output z" in cli(sweep, "--atol", "z=1").refusal
    assert "finite number" in cli(sweep, "--atol", "nan").refusal
    assert "needs the depth values" in cli(sweep, "--atol", "1", "--depth", "dry").refusal


@pytest.mark.parametrize(("factor", "status"), [(1, 0), (1.001, 1)])
def test_every_path_judges_a_folders_tiny_float32_alike(cli, factor, status):
    shutil.copytree(Path(__file__).parents[2] / "examples/folders/clip", "clip")
    Path("clip/tests/assets").mkdir(parents=True)
    Path("clip/tests/assets/golden.py").write_text(
        f"def clip_golden(x, *, low=0, high=6):\n    return x.clip(low, high) * {factor}\n"
    )
    Path("clip/tests/cases.csv").write_text(
        "input_shapes,input_dtypes,attributes,absolute_precision\n"
        "\"((300,),)\",\"('float32',)\",{'high': 1e-9},1e-8\n"
    )
    case = "./clip --shape 300 --dtype float32 --high 1e-9"
    assert cli(f"run {case}").status == status
    assert cli(f"sweep {case} --depth values --jobs 1 --out out.jsonl").status == status
    assert cli("test clip --jobs 1").status == status
    with pytest.raises(AssertionError, match="differ") if status else nullcontext():
        assert_sound("./clip", shape=300, dtype="float32", high=1e-9, values=True)
