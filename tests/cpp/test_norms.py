"""The reductions, normalisations and changes of layout from C++, with their host functions."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

PROGRAM = Path(__file__).parent / "programs" / "norms.asc"
EPSILON = 0.25


def standardised(x, axis=1):
    mean, variance = x.mean(axis, keepdims=True), x.var(axis, keepdims=True)
    return (x - mean) / np.sqrt(variance + EPSILON), mean, variance


def expected(stored):
    """By slot."""
    x = stored.astype(float)
    gamma, beta, sums = x[1], x[2], x.cumsum(0)
    z, mean, variance = standardised(x)
    rstd, g = (variance + EPSILON) ** -0.5, sums * gamma
    deep, groups = standardised(2 * x + sums), standardised(x.reshape(2, -1))
    batch, halves = standardised(x, 0), stored.view(np.int16).ravel()
    slots = {
        1: [x[:, :13].sum(1), x[:, :13].max(0), x[:, :13].sum(1), x[:, :13].mean(1)],
        5: [sums, sums[-1], x / np.sqrt((x * x).mean(1, keepdims=True) + EPSILON) * gamma],
        8: [z * gamma + beta, mean, variance, z * gamma + beta, mean, rstd, z * gamma, rstd],
        16: [deep[0] * gamma + beta, *deep[1:]],
        19: [groups[0].reshape(16, 16) * gamma[:, None] + beta[:, None], *groups[1:]],
        22: [batch[0] * gamma[:, None] + beta[:, None], *batch[1:]],
        25: [(g - g.mean(1)[:, None] - z * (g * z).mean(1)[:, None]) * rstd, z],
        27: [(sums * z).sum(0), sums.sum(0), x, 0 * x],
        32: [x.mean(), x.var()],
        34: [np.pad(x.ravel()[:208].reshape(16, 13), ((0, 0), (1, 2)), constant_values=7)],
        35: [x[:, :13], x.T, halves.reshape(2, 16, 16).swapaxes(1, 2), halves[0] ^ halves[32]],
    }
    return {first + i: one for first, some in slots.items() for i, one in enumerate(some)}


@pytest.mark.parametrize("soc", ["910B1", "950"])
def test_each_call_with_its_host_functions(tmp_path, soc):
    x = np.random.default_rng(0).standard_normal((16, 16), np.float32)
    x.tofile(tmp_path / "x.bin")
    command = [sys.executable, "-m", "aicore_emu", "exec", PROGRAM, "--soc", soc, "--no-auto-sync"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "0 errors; 0 warnings" in ran.stdout
    sizes = "ReduceSum 1536 1536\nLayerNorm 3200 320\nRmsNorm 1088 96\nfilled 0 1\n"
    assert f"{sizes}LayerNormGradBeta 2048 128\n" in ran.stdout

    results, slots = np.fromfile(tmp_path / "y.bin", np.float32).reshape(-1, 256), expected(x)
    if soc == "950":
        slots[39] = np.broadcast_to(x.ravel()[:21].reshape(3, 1, 7), (3, 5, 7))
    for slot, exact in slots.items():
        result = results[slot].view(np.int16) if exact.dtype == np.int16 else results[slot]
        np.testing.assert_allclose(result[: exact.size], exact.ravel(), 1e-5, 1e-5, err_msg=slot)
