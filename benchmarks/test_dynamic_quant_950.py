"""DynamicQuant on the 950, float16 to int8, with basic checks."""

import pytest

import aicore_emu as ae
from baselines import assert_same_quantisation, normal, numpy_quant

AXES = {"pertoken": -1, "perchannel": -2, "pertensor": None}


@pytest.mark.parametrize(
    ("mode", "shape", "template", "speedup"),
    [
        ("pertoken", (4096, 4096), "full_load", 10),
        ("perchannel", (4096, 11008), "perchannel_recompute", 7),
        ("perchannel", (64, 512, 512), "perchannel_full_load", 7),
        ("pertensor", (4096, 4096), "pertensor_full_load", 4),
        ("perchannel", (65536, 128), "perchannel_split_m", 4),
    ],
)
def test_dynamic_quant_950(compare, mode, shape, template, speedup):
    x, axis = normal(shape), AXES[mode]
    work = f"950 {template} {'x'.join(map(str, shape))}"

    def ours():
        return ae.run("dynamic_quant", {"x": x}, soc="Ascend950", mode=mode, checks="basic")

    result = ours()
    assert result.tiling.template == f"arch35_{template}"
    assert_same_quantisation(result.outputs, numpy_quant(x, axis))
    compare(work, ours, "NumPy", lambda: numpy_quant(x, axis), speedup=speedup)
