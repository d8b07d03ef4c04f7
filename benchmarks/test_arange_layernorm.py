"""Arange and LayerNormGradBeta against NumPy."""

import numpy as np
import pytest

import aicore_emu as ae
from baselines import normal


@pytest.mark.parametrize("strategy", ["vendor", "former_tail"])
def test_arange(compare, strategy):
    def ours():
        result = ae.run("arange", end=2**24, dtype="float32", strategy=strategy, checks="basic")
        return result.outputs["out"]

    def theirs():
        return np.arange(2**24, dtype=np.float32)

    compare(f"Arange 2^24 float32, {strategy}", ours, "`np.arange`", theirs, check=np.array_equal)


def test_layernorm_grad_beta(compare):
    dy, res = normal((2, 8, 512, 4096))

    def ours():
        inputs = {"dy": dy, "res_for_gamma": res}
        return ae.run("layernorm_grad_beta", inputs, checks="basic").outputs

    def theirs():
        wide = dy.astype(np.float32)
        sums = (wide * res.astype(np.float32)).sum((0, 1)), wide.sum((0, 1))
        return [total.astype(np.float16) for total in sums]

    def check(outputs, sums):
        np.testing.assert_allclose([outputs["d_gamma"], outputs["d_beta"]], sums, 1e-3, 1e-2)

    compare("LayerNormGradBeta 8x512x4096 float16", ours, "NumPy", theirs, check=check)
