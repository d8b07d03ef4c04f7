"""What a small call and a larger tensor cost."""

import aicore_emu as ae
from baselines import match_the_formula, normal, numpy_quant, same_quantisation


def quantiser(x):
    return lambda: ae.run("dynamic_quant", {"x": x}, checks="basic")


def test_a_small_call(compare):
    x = normal((16, 7168))
    work = "DynamicQuant per-token 16x7168, 910B"
    compare(work, quantiser(x), "NumPy", lambda: numpy_quant(x), check=same_quantisation)


def test_ten_times_the_rows(compare):
    few, many = quantiser(normal((1024, 4096))), quantiser(normal((10240, 4096)))
    work = "DynamicQuant per-token 10240x4096, 910B"
    compare(work, many, "a tenth of the rows", few, check=match_the_formula)
