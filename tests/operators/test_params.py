from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.operators.params import make_params, parse_shape, plain_params


@dataclass(frozen=True)
class Params:
    shape: tuple[int, ...]
    dtype: ae.DType = ae.DType.float16
    count: int = 0
    bound: int | float | None = None
    relu: bool = False
    layout: Literal["ND", "NZ"] = "ND"


OP = ae.find_operator("dynamic_quant").replace(params=Params, params_from_inputs=None)


@pytest.mark.parametrize(
    "spelling",
    ["4,80", "4x80", "4 X 80", "[4, 80]", "(4, 80,)", " 4 80 ", '"4,80"', "torch.Size([4, 80])"],
)
def test_shape_spellings(spelling):
    assert parse_shape(spelling) == (4, 80)


@pytest.mark.parametrize("bad", ["4,,8", "4,-8", "4.5,8", "1,024", "big", [4.5, 8], [-1], None])
def test_bad_shapes(bad):
    with pytest.raises(ae.EmulatorError, match="shape must be whole numbers"):
        make_params(OP, {"shape": bad}, {})


def test_typed_values_are_converted_and_survive_json():
    typed = {"shape": "8", "dtype": "BF16", "count": "1e3", "bound": "9007199254740993"}
    params = make_params(OP, typed | {"relu": "False", "layout": "NZ"}, {})
    assert params == Params((8,), ae.DType.bfloat16, 1000, 2**53 + 1, False, "NZ")
    assert make_params(OP, plain_params(OP, params), {}) == params
    assert make_params(OP, {"shape": np.array([2, 3]), "bound": "1e6"}, {}).bound == 1e6


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "needs a value for shape"),
        ({"shape": 1, "cuont": 1}, "no parameter cuont; did you mean count"),
        ({"shape": 1, "count": 1.5}, "count must be a whole number"),
        ({"shape": 1, "count": "nan"}, "count must be a whole number"),
        ({"shape": 1, "relu": "maybe"}, "relu must be true or false"),
        ({"shape": 1, "layout": "ZN"}, "layout must be one of ND, NZ"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(ae.EmulatorError, match=message):
        make_params(OP, given, {})


def test_the_first_input_gives_shape_and_dtype_and_must_agree():
    inputs = {"x": ae.TensorSpec((2, 3), "float32")}
    assert make_params(OP, {"shape": "2x3"}, inputs) == Params((2, 3), ae.DType.float32)
    with pytest.raises(ae.EmulatorError, match="given as float16, but the inputs say float32"):
        make_params(OP, {"dtype": "half"}, inputs)


def test_a_choice_is_read_in_any_letter_case():
    assert make_params(OP, {"shape": 1, "layout": " nz"}, {}).layout == "NZ"


@dataclass(frozen=True)
class Asserting:
    count: int = 0

    def __post_init__(self):
        assert self.count, "count is 0"


@dataclass(frozen=True)
class Misspelt:
    count: "integer" = 0  # noqa: F821


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"params": Asserting}, "count is 0"),
        ({"params": Misspelt}, "NameError: name 'integer'"),
        ({"params_from_inputs": lambda inputs: {"shap": 1}}, "no parameter shap; did you mean"),
    ],
)
def test_an_authors_slip_in_the_params_is_a_refusal(changes, message):
    with pytest.raises(ae.EmulatorError, match=message):
        make_params(OP.replace(**changes), {}, {})
