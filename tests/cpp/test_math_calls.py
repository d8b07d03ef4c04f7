"""The library's math calls, under their C++ names."""

import numpy as np
from scipy import special

from support.cpp import faults_of, kernel_from

X = np.linspace(0.03, 0.97, 24, dtype=np.float32)
x = X[:21].astype(np.float64)


def check(soc, expected):
    y = np.zeros((40, 24), np.float32)
    kernel = kernel_from("math.cpp", auto_sync=False)
    assert faults_of(kernel, {"x": X, "y": y}, block_dim=1, soc=soc, checks="full") == []
    np.testing.assert_allclose(y[: len(expected), :21], expected, rtol=1e-5, atol=1e-5)


def test_the_calls_of_every_chip():
    unary = [np.arccos, np.arcsin, np.arcsinh, np.arctan, np.arctanh, np.ceil, np.cos, np.cosh]
    unary += [special.digamma, special.erf, special.erfc, np.floor, np.abs, special.gammaln]
    unary += [np.log, np.log10, np.log2, np.rint, np.sign, np.sin, np.sinh, np.tan, np.tanh]
    rest = [np.trunc(x), x, x**x, x**3, 3**x, np.fmod(np.arccos(x), x)]
    rest += [np.minimum(x, 0.5), np.maximum(x, 0.5), 1 + x, np.exp(x), 1 + 2 * x, x]
    check("Ascend910B1", [*(function(x) for function in unary), *rest])


def test_the_calls_of_the_950():
    held = np.clip(x, 0.25, 0.5)
    expected = [held, x * x + held, np.rint(x), np.where(np.rint(x), x, -1), np.isfinite(x)]
    check("Ascend950PR_9589", [*expected, np.sin(x * 2.0**80)])
