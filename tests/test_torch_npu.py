import pytest

from aicore_emu import EmulatorError, torch_npu

torch = pytest.importorskip("torch")

ROW = torch.tensor([[2.28125, 1.140625, -0.5703125, -1.5, 0.0999755859375]], dtype=torch.float16)


@pytest.fixture(autouse=True)
def default_chip():
    yield
    torch_npu.set_soc(None)


def test_symmetric():
    y, scale = torch_npu.npu_dynamic_quant(ROW)
    assert (y.dtype, y.tolist()) == (torch.int8, [[127, 64, -32, -84, 6]])
    assert (scale.dtype, scale.view(torch.int32).tolist()) == (torch.float32, [0x3C93264D])


def test_asymmetric():
    y, scale, offset = torch_npu.npu_dynamic_quant_asymmetric(ROW)
    assert y.tolist() == [[127, 50, -65, -128, -20]]
    assert scale.view(torch.int32).item() == 0x3C72F2F3
    assert offset.item() == pytest.approx(-26.842972)


def test_int4_comes_back_as_int32_words():
    x = torch.tensor([[3, 0, 0, 4, -7, -6, 7, 0]], dtype=torch.bfloat16)
    y, _ = torch_npu.npu_dynamic_quant(x, dst_type=torch.quint4x2)
    assert (y.dtype, y.tolist()) == (torch.int32, [[0x07A94003]])
    with pytest.raises(EmulatorError, match="multiple of 8, not 6"):
        torch_npu.npu_dynamic_quant(x[:, :6], dst_type=torch.quint4x2)


def test_what_only_the_950_has_runs_on_one():
    x = torch.tensor([[448, -7], [224, 14]], dtype=torch.float16)
    y, scale = torch_npu.npu_dynamic_quant(x, dst_type=torch.float8_e4m3fn, quant_mode="perchannel")
    assert (y.dtype, y.float().tolist()) == (torch.float8_e4m3fn, [[448, -224], [224, 448]])
    assert scale.tolist() == pytest.approx([1, 1 / 32])


def test_the_chip_can_be_chosen():
    torch_npu.set_soc("Ascend950")
    assert torch_npu.npu_dynamic_quant(ROW)[0].tolist() == [[127, 63, -32, -84, 6]]
    torch_npu.set_soc("910B3")
    with pytest.raises(EmulatorError, match="Ascend910B3 has no dst_type_max"):
        torch_npu.npu_dynamic_quant(ROW, dst_type_max=15.0)


@pytest.mark.parametrize("shape", [(0, 8), (3, 0)])
def test_an_empty_input(shape):
    y, scale = torch_npu.npu_dynamic_quant(torch.empty(shape, dtype=torch.float16))
    assert (y.shape, scale.shape) == (shape, shape[:1])
