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


@pytest.mark.parametrize(("code", "dtype"), [(1, torch.int8), (16, torch.int32)])
def test_a_dtype_may_be_its_code(code, dtype):
    x = torch.ones(1, 8, dtype=torch.bfloat16)
    assert torch_npu.npu_dynamic_quant(x, dst_type=code)[0].dtype == dtype
    with pytest.raises(EmulatorError, match="dst_type=296 is not the code"):
        torch_npu.npu_dynamic_quant(x, dst_type=296)


@pytest.mark.parametrize(("scale", "offset"), [((1, 4), (4,)), ((4,), (1, 4))])
def test_packed_words_have_the_shape_of_the_scale(scale, offset):
    words = torch_npu.npu_trans_quant_param(torch.ones(scale), torch.ones(offset), None)
    assert (words.shape, set(words.flatten().tolist())) == (scale, {0x0000_4020_3F80_0000})


def test_the_matmul_takes_the_whole_schema():
    x1, x2 = torch.ones(2, 32, dtype=torch.int8), torch.ones(32, 16, dtype=torch.int8)
    words = torch_npu.npu_trans_quant_param(torch.full((1, 16), 0.5))
    unset = dict.fromkeys(["x1_dtype", "pertoken_scale_dtype", "scale_dtype", "y_scale"])
    y = torch_npu.npu_quant_matmul(x1, x2, words, output_dtype=5, x2_dtype=torch.int8, **unset)
    assert (y.dtype, y.tolist()) == (torch.float16, [[16] * 16] * 2)


def test_a_transposed_weight_may_have_a_row_for_each_word_of_a_vocabulary():
    generator = torch.Generator().manual_seed(0)
    x1, weight = (
        torch.randint(-9, 9, (rows, 32), dtype=torch.int8, generator=generator)
        for rows in (2, 151_936)
    )
    y = torch_npu.npu_quant_matmul(x1, weight.t(), torch.ones(1), output_dtype=torch.int32)
    assert torch.equal(y, x1.int() @ weight.int().t())
    with pytest.raises(EmulatorError, match="65535 long, not 151936"):
        torch_npu.npu_quant_matmul(x1, weight.t().contiguous(), torch.ones(1))


def words_of(*shape):
    return torch.zeros(shape, dtype=torch.int32)


@pytest.mark.parametrize(
    ("x1", "x2", "more", "cause"),
    [
        (words_of(2, 32).char(), words_of(32, 1), {}, "int8 and int32 is not emulated"),
        (words_of(2, 4), words_of(3, 4).t(), {}, r"odd n \(3\) are not emulated"),
        (words_of(2, 4), words_of(4, 8), {}, "not transposed"),
        (words_of(2, 4), words_of(32, 1), {"x1_dtype": 290}, "x1 as hifloat8 .* not emulated"),
        (words_of(2, 4), words_of(32, 1), {"y_scale": torch.ones(8)}, "y_scale is not emulated"),
    ],
)
def test_matmuls_that_are_refused(x1, x2, more, cause):
    with pytest.raises(EmulatorError, match=cause):
        torch_npu.npu_quant_matmul(x1, x2, torch.ones(1), **more)
