"""The C++ spellings of the activation, softmax, quantising and masking calls."""

import re
from pathlib import Path

import numpy as np
import pytest

from aicore_emu.cli import main

PROGRAM = Path(__file__).parent / "programs" / "activations.asc"


def test_each_spelling_passes_its_arguments_on(capfd):
    status = main(["exec", str(PROGRAM)])
    out, err = capfd.readouterr()
    assert status == 0, out + err
    row = np.arange(64) / 64 - 1
    x, other, powers, squares = row[5], row[5] + 1, np.exp(row - row.max()), (row * row).sum()
    gelu = 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    share, swish = powers[5] / powers.sum(), x / (1 + np.exp(-2 * x))
    expected = {
        "sigmoid": 1 / (1 + np.exp(-x)),
        "silu": x / (1 + np.exp(-x)),
        "swish": swish,
        "gelu": gelu,
        "faster_gelu": x / (1 + np.exp(-1.702 * x)),
        "faster_gelu_v2": x * 0.1444 * (-0.7071 * x - 1.769) ** 2,
        "swiglu": other * swish,
        "geglu": other * gelu,
        "reglu": x * other,
        "softmax": share,
        "padded": powers[5] / powers[:60].sum(),
        "simple": powers[5] / powers[:60].sum(),
        "log": np.log10(share),
        "flash": share / 2,
        "flash_v2_sum": 2 * powers.sum(),
        "flash_v2_max": 63 / 64,
        "adjusted": 7,
        "front": squares,
        "grad": (x - squares) * x,
        "quant_by_channel": np.rint(other * x + x),
        "quant": -58,
        "anti_quant": -28,
        "dequant": 3 * 69 * x,
        "dequant_by_tensor": 7.5,
        "select": 9,
        "select_swapped": x,
        "drop_out": 2 * x,
        "differing": 0,
        "gelu_bytes": 12000,
        "select_bytes": 8704,
    }
    shown = {name: float(value) for name, value in re.findall(r"(\w+)=(\S+)", out)}
    assert {name: shown[name] for name in expected} == pytest.approx(expected, rel=1e-5, abs=1e-6)
