import numpy as np
import pytest

from aicore_emu.dtypes import DType
from aicore_kernels.dynamic_quant import reference as model
from aicore_tilings.dynamic_quant import Params, vendor
from support.samples import array, chip_of, each_case

pytestmark = pytest.mark.filterwarnings("error")


def bits(values):
    return np.where(np.isnan(values), np.float32("nan"), values).view(np.uint32).ravel().tolist()


@pytest.mark.parametrize("chunk", [model.CHUNK_ELEMENTS, 32])
@each_case("dynamic_quant_values")
def test_recipes_give_the_recorded_bits(case, chunk, monkeypatch):
    monkeypatch.setattr(model, "CHUNK_ELEMENTS", chunk)
    params, chip = Params(**case["params"]), chip_of(case)
    inputs = {
        name: array(text, np.int32 if name == "group_index" else params.dtype.storage)
        for name, text in case["inputs"].items()
    }
    if params.smooth:
        inputs["smooth_scales"] = inputs["smooth_scales"].reshape(params.smooth_shape)
    outputs = model.reference(inputs, params, chip, vendor(chip, params))
    assert outputs.keys() == case["outputs"].keys()
    assert outputs.pop("y").tobytes() == array(case["outputs"]["y"], np.uint8).tobytes()
    for name, got in outputs.items():
        want = array(case["outputs"][name], np.float32)
        assert got.shape == params.scale_shape
        if "scale_atol" in case:
            np.testing.assert_allclose(got.ravel(), want, rtol=0, atol=case["scale_atol"])
        else:
            assert bits(got) == bits(want)


@pytest.mark.parametrize(
    ("recipe", "y", "scale"),
    [
        ("910b_sym_recip", [127, 64, -32, -84, 6], 0x3C93264C),
        ("910b_sym_mul", [127, 64, -32, -84, 6], 0x3C93264D),
        ("310p_sym", [127, 63, -32, -84, 6], 0x3C93264D),
        ("950_sym", [127, 63, -32, -84, 6], 0x3C93264D),
        ("910b_asym", [127, 50, -65, -128, -20], 0x3C72F2F3),
        ("310p_asym", [127, 51, -65, -128, -20], 0x3C72F2F3),
        ("950_asym", [127, 50, -65, -128, -20], 0x3C72F2F4),
    ],
)
def test_one_row_tells_the_recipes_apart(recipe, y, scale):
    x = np.array([[2.28125, 1.140625, -0.5703125, -1.5, 0.1]], np.float16)
    outputs = model.quantize({"x": x}, Params(shape=x.shape), recipe)
    assert (outputs["y"].tolist(), bits(outputs["scale"])) == ([y], [scale])


def test_zeros_of_both_signs_give_a_positive_scale():
    x = np.array([[0.0, -0.0] * 20, [-0.0, 0.0] * 20], np.float16)
    outputs = model.quantize({"x": x}, Params(shape=x.shape, symmetric=False), "950_asym")
    assert bits(outputs["scale"]) == [0, 0]


def test_hifloat8_and_int4_codes():
    x = np.array([[32768, 1, 1.0625, 14, -0.5, 15.5, 240, 2**-23, -(2**-24)]], np.float16)
    y = model.quantize({"x": x}, Params(shape=x.shape, dst_dtype="hifloat8"), "950_sym")["y"]
    assert y.tobytes().hex() == "6e08092e9840600100"
    assert model.decode(y, DType.hifloat8)[0, :6].tolist() == [32768, 1, 1.125, 14, -0.5, 16]
    word = np.array([126435331], np.int32).view(np.uint8)
    assert model.decode(word, DType.int4).tolist() == [3, 0, 0, 4, -7, -8, 7, 0]


@pytest.mark.parametrize("mode", ["pertoken", "pertensor", "perchannel"])
@pytest.mark.parametrize("shape", [(0, 4), (4, 0), (0, 2, 2)])
def test_an_empty_input(shape, mode):
    x = np.empty(shape, np.float16)
    outputs = model.quantize({"x": x}, Params(shape=shape, mode=mode), "950_sym")
    assert outputs["y"].shape == shape
    assert not outputs["scale"].any()
