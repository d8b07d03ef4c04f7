"""Operators as PyTorch custom ops."""

from pathlib import Path

import pytest

import aicore_emu as ae

torch = pytest.importorskip("torch")

EXAMPLES = Path(__file__).parents[1] / "examples"
FOLDERS = Path(__file__).parent / "cpp" / "folders"


def normal(*shape, dtype=torch.float16):
    return torch.randn(shape, generator=torch.Generator().manual_seed(len(shape))).to(dtype)


def test_a_python_operator():
    add = ae.torch_op(EXAMPLES / "add.py")
    x, y = normal(33, 50).T, normal(50, 33)
    assert torch.equal(torch.ops.aicore.add(x, y), x + y)
    torch.library.opcheck(add, (x, y))
    assert add(x.to("meta"), y.to("meta")).shape == (50, 33)


def test_a_folder_in_a_compiled_model():
    scale_shift = ae.torch_op(EXAMPLES / "folders" / "scale_shift", "mine::scale_shift")

    @torch.compile(fullgraph=True, backend="aot_eager")
    def model(x, bias):
        return scale_shift(x.relu(), bias, scale=0.5).sum(0) + scale_shift(x)[0]

    for rows in (5, 7):
        x, bias = normal(rows, 33), normal(33)
        assert torch.equal(model(x, bias), (x.relu() * 0.5 + bias).sum(0) + x[0])
    torch.library.opcheck(scale_shift, (x, bias), {"scale": 2.0})


def test_several_outputs_and_fixed_parameters():
    x = torch.tensor([[127, -64, 3, 0]], dtype=torch.bfloat16)
    quant = ae.torch_op("dynamic_quant")
    y, scale, offset = quant(x)
    assert (y.tolist(), scale.tolist(), offset.numel()) == ([[127, -64, 3, 0]], [1], 0)
    assert quant(x, symmetric=False)[2].shape == (1,)
    torch.library.opcheck(quant, (x,), test_utils="test_faketensor")
    packed = ae.torch_op("dynamic_quant", "mine::int4", dst_dtype="int4")
    for device in ("cpu", "meta"):
        y = packed(x.to(device))[0]
        assert (y.dtype, y.shape) == (torch.uint8, (1, 2))


def test_a_list_that_is_updated_in_place():
    add_to_each = ae.torch_op(FOLDERS / "repository" / "lists" / "add_to_each")
    x, amounts = [torch.zeros(3), torch.ones(8, 5).T], torch.tensor([2, 3])
    given = {"attr_strategy": 2, "seen_shape": [3], "amounts_values": [2, 3]}
    assert add_to_each(x, amounts, **given).tolist() == [2, 7, 7]
    assert [each.unique().tolist() for each in x] == [[10], [11]]
    torch.library.opcheck(add_to_each, (x, amounts), given)
    with pytest.raises(ae.EmulatorError, match="the inputs say"):
        add_to_each(x, amounts + 1, **given)


def test_a_fault_raises():
    def short(soc, params):
        return ae.tile(EXAMPLES / "add.py", shape=params.shape).replace(totalLength=16)

    add = ae.torch_op(EXAMPLES / "add.py", "mine::short", strategy=short)
    with pytest.raises(ae.KernelFault, match="output-unwritten"):
        add(normal(64), normal(64))


def test_refusals():
    with pytest.raises(ae.EmulatorError, match="my_ops::add"):
        ae.torch_op("dynamic_quant", "no namespace")
    with pytest.raises(ae.EmulatorError, match="no parameter symetric"):
        ae.torch_op("dynamic_quant", symetric=True)
