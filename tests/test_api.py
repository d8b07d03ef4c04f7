import subprocess
import sys

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.tensors import as_array
from support.operators import assert_matches_reference, normal

X = normal((50, 200))


def quantize(x=X, **options):
    return ae.run("dynamic_quant", {"x": x}, **options)


def test_every_public_name_resolves():
    assert all(getattr(ae, name) for name in ae.__all__)
    assert ae.soc("910b3").name == "Ascend910B3"


def test_import_and_tile_load_neither_numba_nor_torch():
    code = (
        "import sys, aicore_emu as ae; assert 'numpy' not in sys.modules;"
        "ae.tile('dynamic_quant', shape=(8, 8)); import aicore_emu.torch_npu;"
        "assert not {'numba', 'torch'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_run_gives_the_worked_example():
    row = np.array([[2.28125, 1.140625, -0.5703125, -1.5, 0.0999755859375]], "f2")
    result = quantize(row)
    assert result.outputs["y"].tolist() == [[127, 64, -32, -84, 6]]
    assert result.outputs["scale"].view("u4").tolist() == [0x3C93264D]
    assert (list(result.outputs), result.faults) == (["y", "scale"], ())


def test_a_contiguous_input_is_not_copied():
    assert as_array("x", X) is X


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray(X),
        np.repeat(X, 2, axis=1)[:, ::2],
        X.astype(">f2"),
        np.frombuffer(X.tobytes(), "f2").reshape(X.shape),
    ],
    ids=["fortran", "strided", "byte-swapped", "read-only"],
)
def test_any_array_layout(form):
    assert np.array_equal(quantize(form).outputs["y"], quantize().outputs["y"])


def test_torch_tensors_are_taken_as_they_are():
    torch = pytest.importorskip("torch")
    x = torch.tensor([[1.5, -2.0], [3.0, 0.25]], dtype=torch.bfloat16, requires_grad=True)
    array = as_array("x", x.T)
    assert (array.dtype.name, array.tolist()) == ("bfloat16", [[1.5, 3.0], [-2.0, 0.25]])
    with pytest.raises(ae.EmulatorError, match="on the CPU"):
        as_array("x", x.to("meta"))


def test_repeated_calls_share_no_outputs_and_no_settings():
    first, other = quantize(), quantize(-X)
    assert np.array_equal(first.outputs["y"], -other.outputs["y"])
    assert "offset" in quantize(symmetric=False).outputs
    assert quantize(soc=ae.soc(cores=2), symmetric=False).tiling.block_dim == 2
    assert quantize(soc=ae.soc(cores=3), symmetric=False).tiling.block_dim == 3


def test_a_strategy_function_is_called_every_time():
    def strategy(soc, params):
        return ae.tile("dynamic_quant", soc=ae.soc(cores=next(cores)), shape=params.shape)

    cores, x = iter([2, 3]), normal((9, 50))
    assert [quantize(x, strategy=strategy).tiling.block_dim for _ in range(2)] == [2, 3]


def test_a_wrong_tiling_faults_or_shows_in_the_comparison():
    x = normal((100, 50))
    tiling = ae.tile("dynamic_quant", shape=x.shape)
    assert_matches_reference(quantize(x, tiling=tiling))
    with pytest.raises(ae.KernelFault) as caught:
        quantize(x, tiling=tiling.replace(rowPerHeadCore=4))
    assert caught.value.faults[0].severity == "error"
    short = quantize(x, tiling=tiling.replace(block_dim=47), checks="basic")
    assert short.compare()["scale"].wrong.tolist() == [98, 99]
    assert not short.outputs["y"][98:].any()


def test_launch_writes_through_a_strided_output():
    tiling = ae.tile("dynamic_quant", shape=X.shape)
    kernel = ae.find_operator("dynamic_quant").kernel(ae.soc(), tiling)
    y = np.zeros(X.shape[::-1], "i1").T
    given = {"x": X, "y": y, "scale": np.zeros(50, "f4"), "tiling": tiling}
    ae.launch(kernel, [given.get(name) for name in kernel.parameters])
    assert np.array_equal(y, quantize().outputs["y"])
    with pytest.raises(ae.KernelFault):
        ae.launch(kernel, {name: (given | {"y": y[:9]}).get(name) for name in kernel.parameters})


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ({"x": X[0]}, {}, "rank"),
        ({"x": X.astype("f4")}, {}, "float16 or bfloat16, not float32"),
        ({"x": X.astype("f8")}, {}, "x is float64, a dtype that the chip lacks"),
        ({"x": [[1.0]]}, {}, "x must be a NumPy array"),
        ({"input": X}, {}, "has no input input; known: x"),
        (X, {}, "inputs must map names"),
        ({}, {"shape": (2, 2)}, r"needs the input x, float16 \[2, 2\]"),
        ({"x": X}, {"smooth": True}, "needs the input smooth_scales"),
        ({"x": X}, {"shape": (2, 2)}, "but the inputs say"),
        ({"x": X}, {"checks": "none"}, "checks must be basic or full"),
        ({"x": X}, {"threads": 0}, "threads must be"),
        ({"x": X}, {"engine": "gpu"}, "no engine"),
        ({"x": X}, {"tiling": b""}, "tiling must be a Tiling"),
        ({"x": np.broadcast_to(X[0, 0], (2**24, 2**24))}, {}, "not enough memory"),
    ],
)
def test_refusals(inputs, options, message):
    with pytest.raises(ae.EmulatorError, match=message):
        ae.run("dynamic_quant", inputs, **options)


def test_outputs_too_large_are_refused_before_allocation():
    tiling = ae.tile("dynamic_quant", shape=X.shape).replace(workspace=2**60)
    with pytest.raises(ae.EmulatorError, match="not enough memory for the outputs"):
        quantize(tiling=tiling)


def test_computing_a_tiling_does_not_load_the_machine():
    script = (
        "import sys, aicore_emu as ae\n"
        "ae.tile('dynamic_quant', shape=(4, 64), dtype='float16')\n"
        "print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "aicore_emu.api" in loaded
    assert not loaded & {"aicore_emu.machine.state", "aicore_emu.jit", "numba"}
