"""What predicting a time costs, beside emulating the same launch."""

import numpy as np
import pytest

import aicore_emu as ae

CHIPS = pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend950PR_9589"])


def emulation(soc, rows, columns):
    x = np.random.default_rng(0).standard_normal((rows, columns), np.float32).astype(np.float16)
    return lambda **more: ae.run("dynamic_quant", {"x": x}, soc=soc, checks="basic", **more)


@CHIPS
def test_estimate(compare, soc):
    compare(
        f"`estimate` of DynamicQuant 8192 x 16384, {soc}",
        lambda: ae.estimate("dynamic_quant", soc=soc, shape=(8192, 16384)).us,
        "emulating it",
        emulation(soc, 8192, 16384),
        slowdown=0.25,
    )


@CHIPS
def test_clock(compare, soc):
    run = emulation(soc, 4096, 4096)
    work = f"DynamicQuant 4096 x 4096 with its profile, {soc}"
    compare(work, lambda: run(clock=True).profile, "without the clock", run, slowdown=1.25)
