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

    assert np.array_equal(ours(), formula())
    compare("fixpipe_dequant 4096x4096", ours, "NumPy", formula, speedup=6)


@pytest.mark.parametrize(
    ("m", "per_token", "target"), [(1024, False, 2.5), (1024, True, 2.5), (1, False, None)]
)
def test_quant_matmul(compare, m, per_token, target):
    inputs = {
        "x1": rng.integers(-128, 128, (m, 4096), np.int8),
        "x2": rng.integers(-128, 128, (4096, 4096), np.int8),
        "scale": rng.uniform(1e-5, 1e-4, 4096).astype(np.float32),
        "pertoken_scale": rng.uniform(0.5, 1.5, m).astype(np.float32) if per_token else None,
    }
    a, b = (inputs[name].astype(np.float32) for name in ("x1", "x2"))

    def ours():
        return ae.run("quant_matmul", inputs, out_dtype="float16", checks="basic")

    assert ours().compare()["y"]
    work = f"quant_matmul {m}x4096x4096" + ", per token" * per_token
    compare(work, ours, "NumPy float32 matmul", lambda: a @ b, slowdown=target)
