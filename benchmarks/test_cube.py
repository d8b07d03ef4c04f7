"""The cube side against NumPy, warm and with basic checks."""

import numpy as np
import pytest

import aicore_emu as ae

rng = np.random.default_rng(0)


def test_fixpipe_dequant(compare):
    acc = rng.integers(-(2**17), 2**17, (4096, 4096), np.int32)
    deq = ae.trans_quant_param(rng.uniform(1e-4, 1e-3, 4096))

    def ours():
        return ae.run("fixpipe_dequant", {"acc": acc, "deq": deq}, checks="basic").outputs["y"]

    def formula():
        scale = (deq & 0xFFFFE000).astype(np.uint32).view(np.float32)
        return (acc.astype(np.float32) * scale).astype(np.float16)

    compare("fixpipe_dequant 4096x4096", ours, "NumPy", formula, check=np.array_equal)


@pytest.mark.parametrize(("m", "per_token"), [(1024, False), (1024, True), (1, False)])
def test_quant_matmul(compare, m, per_token):
    inputs = {
        "x1": rng.integers(-128, 128, (m, 4096), np.int8),
        "x2": rng.integers(-128, 128, (4096, 4096), np.int8),
        "scale": rng.uniform(1e-5, 1e-4, 4096).astype(np.float32),
        "pertoken_scale": rng.uniform(0.5, 1.5, m).astype(np.float32) if per_token else None,
    }
    a, b = (inputs[name].astype(np.float32) for name in ("x1", "x2"))

    def ours():
        return ae.run("quant_matmul", inputs, out_dtype="float16", checks="basic")

    def check(result, product):
        expected = product * inputs["scale"]
        if per_token:
            expected *= inputs["pertoken_scale"][:, None]
        # The fixpipe keeps 10 bits of a scale's mantissa, and float16 as many of the result's.
        np.testing.assert_allclose(result.outputs["y"], expected, rtol=2**-9, atol=2**-24)

    work = f"quant_matmul {m}x4096x4096" + ", per token" * per_token
    compare(work, ours, "NumPy's float32 matmul", lambda: a @ b, check=check)
