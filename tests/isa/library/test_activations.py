"""The activation functions, against their definitions in float64."""

import numpy as np
import pytest

from aicore_emu.lang import adv
from aicore_emu.library import activations
from support.activations import gelu, parabolic_gelu, sigmoid
from support.library import computed, findings

SPECIAL = [0, -0.0, 1e-6, 60000, -60000, np.inf, np.nan]


CALLS = {
    "sigmoid": ("sigmoid", (), sigmoid),
    "silu": ("silu", (), lambda x: x * sigmoid(x)),
    "swish": ("swish", (1.5,), lambda x: x * sigmoid(1.5 * x)),
    "gelu": ("gelu", (), gelu),
    "faster_gelu": ("gelu", (), lambda x: x * sigmoid(1.702 * x)),
    "faster_gelu_v2": ("gelu", (), parabolic_gelu),
    "swiglu": ("swiglu", (1.5,), lambda x, y: x * y * sigmoid(1.5 * y)),
    "geglu": ("geglu", (), lambda x, y: x * gelu(y)),
    "reglu": ("reglu", (), lambda x, y: x * np.maximum(y, 0)),
}


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("name", CALLS)
def test_an_activation_matches_its_definition_in_the_least_scratch(name, dtype):
    sizes, numbers, reference = CALLS[name]
    x = np.r_[np.linspace(-12, 12, 294), SPECIAL].astype(dtype)
    sources = [np.linspace(-1, 1, x.size).astype(dtype), x] if name.endswith("glu") else [x]
    least = getattr(activations, sizes).sizes(x.shape, x.itemsize).min_value

    def call(*tensors):
        operands, tmp = tensors[: len(sources) + 1], tensors[len(sources) + 1 :]
        getattr(adv, name)(*operands, *numbers, x.size, *tmp)

    result = computed(call, *sources, tmp_bytes=least)
    with np.errstate(all="ignore"):
        exact = reference(*(source.astype(np.float64) for source in sources))
    rtol, atol = (3e-3, 2e-4) if dtype == np.float16 else (1e-6, 2e-7)
    np.testing.assert_allclose(result, exact, rtol, atol)


def test_sigmoid_works_in_place_but_silu_has_no_scratch_for_that():
    x = np.linspace(-3, 3, 21, dtype=np.float32)
    expected = sigmoid(x.astype(np.float64))
    assert findings(lambda x: adv.sigmoid(x, x), x) == []
    np.testing.assert_allclose(x, expected, 1e-6)
    assert [fault.kind for fault in findings(lambda x: adv.silu(x, x), x)] == ["operand-overlap"]


@pytest.mark.parametrize(
    ("call", "x", "printed"),
    [
        (adv.faster_gelu, [-1.83887, -3.60742, 1.3291], [-0.0769653, -0.00775528, 1.20312]),
        (adv.faster_gelu_v2, [-1.251, 1.074, -3.059, 5.633], [-0.1411, 0.916, 0, 5.633]),
    ],
)
def test_the_faster_gelus_give_the_figures_of_the_references_examples(call, x, printed):
    np.testing.assert_allclose(computed(call, np.array(x, np.float16)), printed, 3e-3)
