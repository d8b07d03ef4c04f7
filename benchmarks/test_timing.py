"""What predicting a time costs, beside emulating the same launch."""

import pytest

import aicore_emu as ae
from baselines import match_the_formula, normal

CHIPS = pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend950PR_9589"])


def emulation(soc, rows, columns):
    x = normal((rows, columns))
    return lambda **more: ae.run("dynamic_quant", {"x": x}, soc=soc, checks="basic", **more)


@CHIPS
def test_estimate(compare, soc):
    run = emulation(soc, 8192, 8192)

    def check(predicted, result):
        match_the_formula(result)
        assert predicted == pytest.approx(run(clock=True).profile.us)

    compare(
        f"`ae.estimate` of DynamicQuant 8192x8192, {soc}",
        lambda: ae.estimate("dynamic_quant", soc=soc, shape=(8192, 8192)).us,
        "emulating it",
        run,
        check=check,
    )


@CHIPS
def test_clock(compare, soc):
    run = emulation(soc, 4096, 4096)

    def profiled():
        result = run(clock=True)
        assert result.profile.us > 0  # the prediction is made when it is first read
        return result

    work = f"DynamicQuant 4096x4096 with its profile, {soc}"
    compare(work, profiled, "a run without the clock", run, check=match_the_formula)
