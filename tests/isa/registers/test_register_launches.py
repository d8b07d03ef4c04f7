"""A whole register kernel: in both languages, fused, as a dry run, and against the clock."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.fusion import driver
from aicore_emu.timing.calibration import find_calibration
from support.cpp import kernel_from

EXAMPLES = Path(__file__).parents[3] / "examples"
EXAMPLE = runpy.run_path(str(EXAMPLES / "register_quant.py"))
run, IN_PYTHON = EXAMPLE["run"], EXAMPLE["register_quant"]


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float16)


@pytest.fixture(scope="module")
def in_cpp():
    return ae.cpp_kernel(EXAMPLES / "register_quant.cpp")


@pytest.mark.parametrize("shape", [(1, 1), (130, 77), (3, 16384)])
def test_both_languages_give_the_formula_and_one_time(in_cpp, shape):
    x = normal(*shape)
    peak = np.abs(x).max(axis=1).astype(np.float32)
    times = []
    for kernel in IN_PYTHON, in_cpp:
        launch, outputs = run(kernel, x, checks="full", clock=True)
        assert not launch.faults
        assert np.array_equal(outputs["y"], np.rint(x * (127 / peak)[:, None]))
        assert np.array_equal(outputs["scale"], peak / 127)
        times += [launch.profile.us, run(kernel, x, dry=True, clock=True)[0].profile.us]
    assert times == pytest.approx([times[0]] * 4, rel=0.02)


def test_the_vector_pipe_is_busy_for_as_long_as_its_instructions_take():
    def busy(columns):
        (core,) = run(IN_PYTHON, normal(1, columns), dry=True, clock=True)[0].profile.cores
        return core.busy_us["vector"]

    chip = ae.soc("Ascend950")
    cycles = find_calibration().values(chip.family)
    step = 10 * cycles["register_op"] + cycles["register_store"]  # for each 64 columns
    assert (busy(16384) - busy(8192)) * chip.frequency_mhz == pytest.approx(128 * step, rel=0.02)


def test_a_vector_function_sees_the_loops_that_fusion_has_queued(monkeypatch):
    monkeypatch.setenv(driver.SWITCH, "always")
    x, y = np.arange(256, dtype=np.uint32), np.ones(256, np.uint32)
    ae.launch(kernel_from("register_transfers.cpp"), [x, y, 0, 100], block_dim=1, soc="Ascend950")
    assert y.tolist() == [*(2 * x[:100]), *[0] * 156]
