"""Per-token quantisation, written on the 950's registers, beside the NumPy formula."""

import runpy
from pathlib import Path

import pytest

import aicore_emu as ae
from baselines import assert_same_quantisation, normal, numpy_quant

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("checks", ["basic", "full"])
@pytest.mark.parametrize("file", ["register_quant.py", "register_quant.cpp"])
def test_beside_numpy(compare, file, checks):
    example, x = runpy.run_path(str(EXAMPLES / "register_quant.py")), normal((4096, 4096))
    is_python = file.endswith(".py")
    kernel = example["register_quant"] if is_python else ae.cpp_kernel(EXAMPLES / file)
    compare(
        f"`examples/{file}` 4096x4096, {checks} checks",
        lambda: example["run"](kernel, x, checks=checks)[1],
        "NumPy",
        lambda: numpy_quant(x),
        check=assert_same_quantisation,
    )
