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


def padded(rows):
    """NaN stands for an element that may hold anything."""
    return np.pad(rows, ((0, 0), (0, 16 - rows.shape[1])), constant_values=np.nan)


def expected(stored):
    """By slot."""
    whole, halves = stored.astype(float), stored.view(np.int16).ravel()
    x, (gamma, beta), running = whole[:11, :13], whole[1:3, :13], whole[:11].cumsum(0)
    (z, mean, variance), sums = standardised(x), running[:, :13]
    rstd, g = (variance + EPSILON) ** -0.5, sums * gamma
    deep, groups = standardised(2 * x + sums), standardised(x[:10].reshape(2, -1))
    batch, first = standardised(whole[:11], 0), whole.ravel()[:203]
    scaled = padded(z * gamma + beta)
    slots = {
        1: [x.sum(1), x.max(0), x.sum(1), x.mean(1), running, running[-1]],
        7: [padded(x / np.sqrt((x * x).mean(1, keepdims=True) + EPSILON) * gamma)],
        8: [scaled, mean, variance, scaled, mean, rstd, padded(z * gamma), rstd],
        16: [padded(deep[0] * gamma + beta), *deep[1:]],
        19: [padded(groups[0].reshape(10, 13) * gamma[:10, None] + beta[:10, None]), *groups[1:]],
        22: [batch[0] * gamma[:11, None] + beta[:11, None], *batch[1:]],
        25: [padded((g - g.mean(1)[:, None] - z * (g * z).mean(1)[:, None]) * rstd), padded(z)],
        27: [(running * whole[:11]).sum(0), running.sum(0), first, 0 * first],
        32: [first[:200].mean(), first[:200].var()],
        34: [np.pad(whole.ravel()[:208].reshape(16, 13), ((0, 0), (1, 2)), constant_values=7)],
        35: [whole[:, :13], whole.T, halves.reshape(2, 16, 16).swapaxes(1, 2)],
        38: [halves[0] ^ halves[32]],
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
    sizes = "ReduceSum 1536 1536\nLayerNorm 2240 320\nRmsNorm 768 96\nfilled 0 1\n"
    assert f"{sizes}LayerNormGradBeta 1408 128\n" in ran.stdout

    results, slots = np.fromfile(tmp_path / "y.bin", np.float32).reshape(-1, 256), expected(x)
    if soc == "950":
        slots[39] = np.broadcast_to(x.ravel()[:21].reshape(3, 1, 7), (3, 5, 7))
    for slot, exact in slots.items():
        result = results[slot].view(np.int16) if exact.dtype == np.int16 else results[slot]
        known = np.flatnonzero(~np.isnan(exact))
        np.testing.assert_allclose(result[known], exact.ravel()[known], 1e-5, 1e-5, err_msg=slot)
