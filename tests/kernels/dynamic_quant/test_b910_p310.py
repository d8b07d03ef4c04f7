"""The 910B's and the 310P's templates compute what the reference does."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import aicore_emu as ae
from aicore_emu.runtime.execute import dry_run
from aicore_emu.runtime.results import LaunchOptions
from aicore_kernels.dynamic_quant import operator
from support.operators import assert_matches_reference, case_for, inputs_for, normal
from support.samples import array, each_case

B910, P310 = ae.soc("910B1", cores=3), ae.soc("310P3", cores=3)
ROOMY = ae.soc("910B1", ub_size=2**20)  # fewer chunks, for a quicker dry run
SMOOTH, ASYMMETRIC = {"smooth": True}, {"symmetric": False}
BF16, INT4 = {"dtype": "bfloat16"}, {"dst_dtype": "int4"}
MOE = {"smooth": True, "groups": 4}


def run(soc, shape, inputs=None, tiling=None, threads=None, **params):
    """Under the full checks, so that every test also looks for races and undefined data."""
    inputs = inputs_for(operator, soc=soc, shape=shape, **params) | (inputs or {})
    return ae.run(
        operator, inputs, soc=soc, tiling=tiling, threads=threads, checks="full", **params
    )


def assert_right(result, template=None):
    assert result.tiling.template == (template or result.tiling.template)
    assert {fault.kind for fault in result.faults} <= {"vendor-differs"}
    assert_matches_reference(result)


def warning_of(result):
    (fault,) = result.faults
    assert (fault.kind, fault.severity) == ("vendor-differs", "warning")
    return fault.message


@each_case("dynamic_quant_values", lambda case: "950" not in case["soc"])
def test_the_sample_values(case):
    params = ae.find_operator("dynamic_quant").params(**case["params"])
    specs = operator.tensors(ae.soc(case["soc"]), params)

    def decoded(tensors):
        return {
            name: array(text, specs[name].storage).reshape(specs[name].storage_shape)
            for name, text in tensors.items()
        }

    result = ae.run(operator, decoded(case["inputs"]), soc=case["soc"], **case["params"])
    assert result.tiling.template == case["template"]
    verdicts = result.compare(decoded(case["outputs"]), atol=case.get("scale_atol", 0))
    assert all(verdicts.values()), verdicts


# On three cores each has head and tail cores, and at least three loads on every core.
TEMPLATES = [
    ("b910_multi_row", B910, (1084, 136), {}),  # last loads of 2 rows and of 1
    ("b910_multi_row", B910, (838, 136), SMOOTH | BF16 | INT4),  # of 1 row, and full
    ("b910_multi_row", B910, (10, 9000), SMOOTH),
    ("b910_single_row", B910, (45, 4096), {}),
    ("b910_single_row", B910, (35, 5120), BF16),
    ("b910_single_row", B910, (11, 10240), SMOOTH),
    ("b910_single_row", B910, (47, 4096), SMOOTH | BF16),
    ("b910_double_buffer", B910, (622, 251), {}),
    ("b910_double_buffer", B910, (2296, 1), BF16),
    ("b910_double_buffer", B910, (400, 250), SMOOTH | INT4),
    ("b910_double_buffer", B910, (622, 256), ASYMMETRIC | INT4),
    ("b910_double_buffer", B910, (1300, 65), ASYMMETRIC | SMOOTH | BF16),
    ("b910_single_buffer", B910, (10, 15025), {}),
    ("b910_single_buffer", B910, (10, 17744), BF16 | INT4),
    ("b910_single_buffer", B910, (10, 11001), SMOOTH | ASYMMETRIC),
    ("b910_moe", B910, (397, 250), MOE | INT4),
    ("b910_moe", B910, (10, 8193), MOE | ASYMMETRIC | BF16),
    *(
        (template, B910, (10, length), groups | options)
        for template, groups in (("b910_large_shape", {}), ("b910_moe_large_shape", MOE))
        for length, options in (
            (30720, {}),  # three chunks and no tail
            (30721, SMOOTH | BF16),
            (20482, INT4),
            (20480, ASYMMETRIC | INT4),
            (20481, ASYMMETRIC | SMOOTH),
        )
    ),
    *(
        (template, P310, shape, options)
        for template, shape in (
            ("p310_aligned", (1920, 32)),
            ("p310_unaligned", (1361, 256)),
            ("p310_large", (80, 12288)),
            ("p310_large", (81, 8224)),
        )
        for options in ({}, ASYMMETRIC)
    ),
]
each_template = pytest.mark.parametrize(
    ("template", "soc", "shape", "options"),
    TEMPLATES,
    ids=[f"{t}-{s[0]}x{s[1]}-{'-'.join(o)}" for t, _, s, o in TEMPLATES],
)


@each_template
def test_head_tail_and_idle_cores_with_data_and_without(template, soc, shape, options):
    tiling = ae.tile(operator, soc=soc, shape=shape, **options)
    assert 0 < tiling.fields["numHeadCore" if soc is P310 else "headCoreNum"] < 3
    result = run(soc, shape, tiling=tiling.replace(block_dim=5), **options)
    assert_right(result, template)
    assert [bool(buffers) for buffers in result.launch.allocations] == [True] * 3 + [False] * 2

    dry = dry_run(result.case, LaunchOptions(checks="full", dry=True, log_writes=True))
    assert dry.faults == result.faults
    assert list(dry.launch.allocations) == list(result.launch.allocations)
    assert np.bincount(dry.launch.writes["y"]["core"]).min() >= 3


@pytest.mark.parametrize("case", {case[0]: case for case in TEMPLATES}.values(), ids=lambda c: c[0])
def test_python_gives_the_same_bits(case):
    template, soc, shape, options = case
    inputs = inputs_for(operator, soc=soc, shape=shape, **options)
    inputs["x"][1] = 0  # the scalar unit divides by it
    assert_right(ae.run(operator, inputs, soc=soc, python=True, **options), template)


def test_a_cpu_without_float16_gives_the_same_bits():
    # Not the command, which would compile the clock for that CPU too.
    script = """
import aicore_emu as ae, numpy as np
x = np.random.default_rng(0).standard_normal((100, 1000)).astype(np.float16)
result = ae.run("dynamic_quant", {"x": x}, checks="basic", engine="emulated")
print(*map(bool, result.compare().values()))
"""
    environment = os.environ | {"NUMBA_CPU_NAME": "generic"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "True True\n"), done.stderr


def assert_right_on_any_threads(soc, shape, **options):
    for threads in (1, max(2, os.cpu_count())):
        assert_right(run(soc, shape, threads=threads, **options))


# The row lengths at which the template, or the number of repeats, loads or chunks, changes.
THRESHOLDS = {
    False: (16, 64, 128, 4096, 5120, 8160, 10240, 15024, 16320, 16448, 17744, 20480),
    True: (16, 64, 128, 4096, 5120, 6368, 10240, 10272, 11488, 12736, 20480),
}


@pytest.mark.parametrize(
    ("smooth", "threshold"), [(smooth, at) for smooth, all in THRESHOLDS.items() for at in all]
)
@settings(max_examples=12)
@given(data=st.data())
def test_around_the_thresholds_of_the_910b(smooth, threshold, data):
    length = threshold + data.draw(st.sampled_from([0, 8, -8, 1, -1, 2, -2, 16]))
    rows = data.draw(st.integers(1, 13))
    assert_right_on_any_threads(
        ae.soc("910B1", cores=data.draw(st.sampled_from([3, 1, 48]))),
        (rows, length),
        dtype=data.draw(st.sampled_from(["float16", "bfloat16"])),
        dst_dtype="int8" if length % 2 else data.draw(st.sampled_from(["int8", "int4"])),
        symmetric=not data.draw(st.booleans()),
        smooth=smooth,
        groups=min(rows, data.draw(st.sampled_from([0, 0, 1, 9]))) if smooth else 0,
    )


@pytest.mark.parametrize(
    ("rows", "template"),
    [(3, "multi_row"), (4, "single_row"), (384, "single_row"), (385, "multi_row")],
)
def test_the_rows_that_key_100_takes(rows, template):
    assert_right(run("910B1", (rows, 4096)), f"b910_{template}")


@pytest.mark.parametrize("threshold", [64, 128, 512, 704, 768, 3072, 4096, 8192])
@settings(max_examples=12)
@given(
    step=st.sampled_from([0, 32, -32]),
    rows=st.integers(1, 200) | st.sampled_from([8, 64, 128]),
    cores=st.sampled_from([8, 1, 3]),
    symmetric=st.booleans(),
)
def test_around_the_thresholds_of_the_310p(threshold, step, rows, cores, symmetric):
    soc = ae.soc("310P3", cores=cores)
    assert_right_on_any_threads(soc, (rows, threshold + step), symmetric=symmetric)


@pytest.mark.parametrize("length", [9, 136, 4096, 15500, 20481])
@pytest.mark.parametrize("options", [{}, BF16, ASYMMETRIC, MOE], ids=str)
def test_zero_constant_and_nonfinite_rows(length, options):
    x = normal((9, length), options.get("dtype", "float16"))
    x[0], x[1], x[2], x[3, 0] = 0, -0.0, 3, 65504
    x[4, 0], x[5, -1], x[6, 1], x[7, -2] = np.nan, np.nan, np.inf, -np.inf
    assert_right(run(B910, x.shape, {"x": x}, **options))


@pytest.mark.parametrize("length", [32, 8224])
@pytest.mark.parametrize("symmetric", [True, False])
def test_zeros_keep_their_sign_on_the_310p(length, symmetric):
    x = np.zeros((5, length), np.float16)
    x[1], x[2, :16], x[3, 16:], x[4] = -0.0, -0.0, -0.0, 3
    assert_right(run(P310, x.shape, {"x": x}, symmetric=symmetric))


@pytest.mark.parametrize("length", [250, 12000])
@pytest.mark.parametrize("ends", [[0, 0, 5, 5, 6, 20], [20] * 6, [1, 2, 3, 7, 14, 20]], ids=str)
def test_empty_and_uneven_groups(length, ends):
    inputs = {"group_index": np.int32(ends)}
    assert_right(run(B910, (20, length), inputs, smooth=True, groups=6))


@pytest.mark.parametrize("symmetric", [True, False])
def test_scales_leave_in_batches_when_ub_is_nearly_full(symmetric):
    tiling = ae.tile(operator, soc=B910, shape=(31, 20480), symmetric=symmetric)
    tiling = tiling.replace(ubSize=1024 + 14 * 10240 + 32 + 24)  # room for 6 floats
    assert_right(run(B910, (31, 20480), tiling=tiling, symmetric=symmetric))


@pytest.mark.parametrize(("ub_size", "length"), [(2**20, 40001), (2**20, 90001), (2**16, 9001)])
@pytest.mark.parametrize("symmetric", [True, False])
def test_a_ub_of_another_size(ub_size, length, symmetric):
    assert_right(run(ae.soc(B910, ub_size=ub_size), (4, length), symmetric=symmetric))


def test_rows_too_far_apart_for_one_copy_of_the_310p():
    assert_right(run(P310, (2, 2**21 + 8224)), "p310_large")


@pytest.mark.parametrize("soc", [B910, P310], ids=["910B", "310P"])
@pytest.mark.parametrize("length", [32, 4096, 20480])
def test_an_empty_input_takes_no_buffers(soc, length):
    result = run(soc, (0, length))
    assert (result.outputs["y"].shape, result.faults) == ((0, length), ())
    assert not any(result.launch.allocations)


class TestVendorDefects:
    def test_the_last_whole_repeat_counts(self):
        x = np.ones((1, 16448), np.float16)
        x[0, 16400] = 100
        result = run(B910, x.shape, {"x": x})
        assert result.outputs["scale"] == pytest.approx([100 / 127])
        assert result.outputs["y"][0, 16399:16401].tolist() == [1, 127]
        assert "leaves elements 16384 to 16447 of each row out" in warning_of(result)

    @pytest.mark.parametrize("groups", [{}, {"smooth": True, "groups": 1}], ids=["key6", "key8"])
    @pytest.mark.parametrize("symmetric", [True, False])
    def test_a_nan_in_an_early_chunk_survives(self, groups, symmetric):
        x = normal((1, 30000))
        x[0, 5] = np.nan
        result = run(B910, x.shape, {"x": x}, symmetric=symmetric, **groups)
        assert np.isnan(result.outputs["scale" if symmetric else "offset"]).all()
        assert not result.outputs["y"].any()
        assert "keeps a NaN only from a row's last chunk" in warning_of(result)

    def test_long_rows_of_the_310p_are_asymmetric_too(self):
        x = np.zeros((1, 8192), np.float16)
        x[0, 0], x[0, -1] = -1, 3
        result = run(P310, x.shape, {"x": x}, symmetric=False)
        assert result.outputs["offset"].tolist() == [-63.75]
        assert result.outputs["y"][0, [0, 1, -1]].tolist() == [-128, -64, 127]
        assert "never writes offset" in warning_of(result)

    @pytest.mark.parametrize("rows", [128, 129])
    @pytest.mark.parametrize("symmetric", [True, False])
    def test_the_310p_fits_its_ub(self, rows, symmetric):
        result = run("310P3", (rows, 3072), symmetric=symmetric)
        assert_right(result)
        assert "of a 262144-byte UB" in warning_of(result)

    @pytest.mark.parametrize(
        ("soc", "length", "options"),
        [(ROOMY, 2**17, {}), (ROOMY, 2**17, MOE), ("310P3", 2**12, {}), ("310P3", 2**15, {})],
        ids=["key6", "key8", "key11000", "key11001"],
    )
    def test_offsets_pass_2_to_the_32(self, soc, length, options):
        rows = 2**32 // length + 9
        case = case_for(operator, soc=soc, shape=(rows, length), **options)
        logged = LaunchOptions(dry=True, log_writes=True)
        result = dry_run(case, logged)
        assert "wrap from 2^32 elements on" in warning_of(result)
        log = result.launch.writes["y"]
        ends = log["start"] + (log["rows"] - 1) * log["stride"] + log["length"]
        assert ends.max() == (log["rows"] * log["length"]).sum() == rows * length
