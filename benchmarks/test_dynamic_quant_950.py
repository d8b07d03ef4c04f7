"""DynamicQuant on the 950, float16 to int8, with basic checks."""

import pytest

import aicore_emu as ae
from baselines import assert_same_quantisation, normal, numpy_quant

AXES = {"pertoken": -1, "perchannel": -2, "pertensor": None}


@pytest.mark.parametrize(
    ("mode", "shape", "template"),
    [
        ("pertoken", (4096, 4096), "full_load"),
        ("perchannel", (4096, 11008), "perchannel_recompute"),
        ("perchannel", (64, 512, 512), "perchannel_full_load"),
        ("pertensor", (4096, 4096), "pertensor_full_load"),
        ("perchannel", (65536, 128), "perchannel_split_m"),
    ],
)
def test_dynamic_quant_950(compare, mode, shape, template):
    x, axis = normal(shape), AXES[mode]
    work = f"DynamicQuant {'x'.join(map(str, shape))}, 950, `{template}`"

    def ours():
        return ae.run("dynamic_quant", {"x": x}, soc="Ascend950", mode=mode, checks="basic")

    def check(result, theirs):
        assert result.tiling.template == f"arch35_{template}"
        assert_same_quantisation(result.outputs, theirs)

    compare(work, ours, "NumPy", lambda: numpy_quant(x, axis), check=check)
