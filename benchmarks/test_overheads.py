"""What a small call, a larger tensor and a whole process cost."""

import itertools
import os
import subprocess
import sys

import pytest

import aicore_emu as ae
from baselines import assert_same_quantisation, normal, numpy_quant


def quantiser(x):
    return lambda: ae.run("dynamic_quant", {"x": x}, checks="basic")


def test_a_small_call(compare):
    x = normal((16, 7168))
    assert_same_quantisation(quantiser(x)().outputs, numpy_quant(x))
    compare("`ae.run` on 16x7168", quantiser(x), "NumPy", lambda: numpy_quant(x), slowdown=2)


def test_ten_times_the_rows(compare):
    few, many = quantiser(normal((4096, 4096))), quantiser(normal((40960, 4096)))
    compare("emulated, 40960x4096", many, "a tenth of the rows", few, slowdown=12)


@pytest.mark.parametrize(("cache", "slowdown"), [("warm", 4), ("cold", 60)])
def test_a_whole_process(compare, tmp_path, cache, slowdown):
    line = "run dynamic_quant --shape 1024,1024"
    folders = itertools.count() if cache == "cold" else itertools.repeat(0)

    def python(*arguments):
        variables = os.environ | {"AICORE_EMU_CACHE": str(tmp_path / str(next(folders)))}
        subprocess.run([sys.executable, *arguments], env=variables, capture_output=True, check=True)

    compare(
        f"`{line}`, {cache} cache",
        lambda: python("-m", "aicore_emu", *line.split()),
        "`import numba`",
        lambda: python("-c", "import numba"),
        slowdown=slowdown,
    )
