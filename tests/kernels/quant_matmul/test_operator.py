import json
import runpy
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from safetensors.numpy import save_file

import aicore_emu as ae
from support.cube import pack_int4

EXAMPLE = Path(__file__).parents[3] / "examples/w8a8_linear.py"
SMALL_CHIP = ae.soc("910B1", cores=4, ub_size=32768)
FORMS = ["float16", "int8", "float16 per token", "bfloat16", "bfloat16 per token", "int32"]


def operands(rng, *shapes, top=128):
    return [rng.integers(-top, top, shape, np.int8) for shape in shapes]


def expected(acc, out_dtype, scale, offset=None, pertoken_scale=None, bias=None):
    """From the int64 product, by the formula of each form."""
    if bias is not None and bias.dtype == np.int32:
        acc, bias = acc + bias, None
    if out_dtype == "int32":
        return acc.astype(np.int32)
    if pertoken_scale is None and out_dtype != "bfloat16":
        scale = (scale.view(np.uint32) & 0xFFFFE000).view(np.float32)
    y = acc.astype(np.float32) * scale.astype(np.float32)
    if out_dtype == "int8":
        shifted = np.clip(np.rint(y), -256, 255) + (0 if offset is None else np.rint(offset))
        return np.clip(shifted, -128, 127).astype(np.int8)
    y = y if pertoken_scale is None else y * pertoken_scale[:, None]
    return (y if bias is None else y + bias.astype(np.float32)).astype(out_dtype)


def assert_same_bits(result, want):
    assert not result.faults
    assert result.outputs["y"].shape == want.shape
    assert result.outputs["y"].tobytes() == want.tobytes()
    assert result.compare()["y"]


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=15)
@given(
    m=st.sampled_from([1, 2, 15, 16, 17, 129]) | st.integers(1, 300),
    k=st.integers(1, 70) | st.integers(1, 1500),
    n=st.integers(1, 70) | st.integers(1, 600),
    soc=st.sampled_from(["910B1", "950PR_9589", SMALL_CHIP]),
    seed=st.integers(0, 2**16),
)
@example(m=1, k=2100, n=333, soc="910B1", seed=1)
@example(m=513, k=701, n=801, soc=SMALL_CHIP, seed=2)
def test_against_an_int64_product(form, m, k, n, soc, seed):
    rng, out_dtype = np.random.default_rng(seed), form.split()[0]
    x1, x2 = operands(rng, (m, k), (k, n))
    more = {"scale": (rng.uniform(-0.01, 0.01, rng.choice([1, n])) / k**0.5).astype(np.float32)}
    if out_dtype == "int8" and rng.integers(2):
        more["offset"] = rng.uniform(-50, 50, rng.choice([1, n])).astype(np.float32)
    if out_dtype == "bfloat16" and rng.integers(2):
        more["scale"] = more["scale"].astype(ml_dtypes.bfloat16)
    if "token" in form:
        more["pertoken_scale"] = rng.uniform(0.1, 2, m).astype(np.float32)
    floats = ["float32", out_dtype] if "token" in form or out_dtype == "bfloat16" else []
    if bias_dtype := rng.choice([None, "int32", *floats]):
        more["bias"] = rng.uniform(-999, 999, n).astype(bias_dtype)
    layout = str(rng.choice(["ND", "NZ"]))
    inputs = {"x1": x1, "x2": x2, **more}
    result = ae.run(
        "quant_matmul", inputs, soc=soc, out_dtype=out_dtype, weight_format=layout, checks="full"
    )
    acc = (x1.astype(np.float64) @ x2).astype(np.int64) if m > 300 else x1.astype(np.int64) @ x2
    assert_same_bits(result, expected(acc, out_dtype, **more))


@pytest.mark.parametrize("layout", ["ND", "NZ"])
@pytest.mark.parametrize(
    ("left", "right", "batch_bias"),
    [((3,), (3,), True), ((3,), (), True), ((2, 3), (), False), ((2, 1, 3, 1), (4, 1, 2), False)],
)
def test_batches_broadcast(left, right, batch_bias, layout):
    rng = np.random.default_rng(0)
    x1, x2 = operands(rng, (*left, 19, 45), (*right, 45, 37))
    more = {
        "scale": rng.uniform(0.001, 0.01, 37).astype(np.float32),
        "bias": rng.integers(-999, 999, (3, 1, 37) if batch_bias else 37, np.int32),
    }
    for out_dtype in ("float16", "bfloat16"):
        options = {"out_dtype": out_dtype, "weight_format": layout, "checks": "full"}
        result = ae.run("quant_matmul", {"x1": x1, "x2": x2, **more}, **options)
        assert_same_bits(result, expected(x1.astype(np.int64) @ x2, out_dtype, **more))


@pytest.mark.parametrize(("m", "layout"), [(1, "ND"), (70, "ND"), (70, "NZ")])
def test_int4(m, layout):
    x1, x2 = operands(np.random.default_rng(0), (m, 1110), (1110, 150), top=8)
    inputs = {"x1": pack_int4(x1), "x2": pack_int4(x2)}
    result = ae.run("quant_matmul", inputs, out_dtype="int32", weight_format=layout, checks="full")
    assert_same_bits(result, (x1.astype(np.int64) @ x2).astype(np.int32))


@pytest.mark.parametrize(
    ("out_dtype", "scale", "per_token", "largest"),
    [
        ("float16", 1e3, False, 65504),
        ("float16", 1e3, True, 65504),
        ("bfloat16", 1e37, False, (2 - 2**-7) * 2**127),
    ],
)
@pytest.mark.parametrize("saturate", [False, True])
def test_overflow(out_dtype, scale, per_token, largest, saturate):
    inputs = {"x1": np.int8([[100]]), "x2": np.int8([[100, -100, 0]]), "scale": np.float32([scale])}
    if per_token:
        inputs["pertoken_scale"] = np.float32([1])
    result = ae.run("quant_matmul", inputs, out_dtype=out_dtype, saturate=saturate)
    top = largest if saturate else np.inf
    assert_same_bits(result, np.array([[top, -top, 0]], out_dtype))


def test_the_kernel_follows_its_tiling():
    x1, x2 = operands(np.random.default_rng(0), (200, 300), (300, 100))
    tiling = ae.tile("quant_matmul", shape=(200, 300, 100), out_dtype="int32")

    def run(**changes):
        changed = tiling.replace(**changes)
        return ae.run("quant_matmul", {"x1": x1, "x2": x2}, out_dtype="int32", tiling=changed)

    result = run(baseM=16, baseN=32, baseK=64, stepK=2, bandTiles=5)
    assert_same_bits(result, (x1.astype(np.int64) @ x2).astype(np.int32))
    with pytest.raises(ae.KernelFault, match="L0C"):
        run(baseM=256, baseN=256, baseK=32)


def test_a_large_product_fills_l0c_on_every_core():
    tiling = ae.tile("quant_matmul", shape=(1024, 4096, 14336))
    bases = [tiling.fields[name] for name in ("baseM", "baseN", "baseK")]
    assert (tiling.block_dim, bases) == (24, [128, 256, 128])
    assert ae.tile("quant_matmul", shape=(1, 7168, 7168)).block_dim == 24


@pytest.mark.parametrize(
    "flags",
    [
        "--shape 1,7168,7168 --out-dtype bf16 --scale per_tensor",
        "--shape 1024,4096,1025 --scale per_tensor --weight-format NZ",
        "--shape 300,4096,4096 --batch 3 --out-dtype fp16 --pertoken-scale --bias-dtype int32",
        "--shape 0,8,8 --out-dtype bf16",
        "--shape 8,8,0",
        "--shape 8,8,8 --batch 0",
    ],
)
def test_dry_runs(cli, flags):
    outcome = cli(f"tile quant_matmul {flags}")
    assert outcome.status == 0, outcome.out + outcome.err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--soc 310P3", "not emulated"),
        ("--soc 310P3 --out-dtype bf16", "cannot run"),
        ("--soc 950 --dtype int4", "cannot multiply int4"),
        ("--pertoken-scale", "needs out_dtype"),
        ("--out-dtype fp16 --offset per_tensor", "takes no offset"),
        ("--out-dtype fp16 --bias-dtype fp32", "bias of int32"),
        ("--out-dtype bf16 --scale-dtype int64", "float32 or bfloat16"),
        ("--x1-batch 2 --x2-batch 3", "do not broadcast"),
    ],
)
def test_refusals(cli, flags, words):
    assert words in cli(f"tile quant_matmul --shape 8,8,8 {flags}").refusal


def test_a_profiled_call_with_nz_weights():
    spec = ae.TensorSpec
    inputs = [spec((5, 100), "int8"), spec((3, 7, 16, 32), "int8"), spec(70, "bf16"), None, None]
    call = ae.ProfiledCall(
        type="QuantBatchMatmulV3",
        inputs=[*inputs, spec(5, "float32")],
        outputs=[spec((5, 70), "bf16")],
        formats=["ND", "FRACTAL_NZ"],
    )
    found = ae.find_operator("quant_matmul").params_from_profile(call)
    given = {"out_dtype": "bf16", "pertoken_scale": True, "weight_format": "NZ"}
    assert ae.tile("quant_matmul", **found) == ae.tile("quant_matmul", shape=(5, 100, 70), **given)


@pytest.mark.parametrize(
    ("more", "out", "found"),
    [
        (";5", "FLOAT>DT_BF16", {"pertoken_scale": True}),
        (";64", "INT32>DT_BF16", {"bias_dtype": "int32"}),
        (";64", "FLOAT>DT_BF16", {"bias_dtype": "float32"}),
        (";64;5", "FLOAT;FLOAT>FLOAT16", {"bias_dtype": "float32", "pertoken_scale": True}),
        (";64;5", "DT_BF16;FLOAT>DT_BF16", {"bias_dtype": "bfloat16", "pertoken_scale": True}),
        (";1;64", "FLOAT;INT32>INT8", {"offset": "per_tensor", "bias_dtype": "int32"}),
        (";;64;", "UNDEFINED;FLOAT;UNDEFINED>DT_BF16", {"bias_dtype": "float32"}),
    ],
)
def test_a_profile_may_keep_no_slot_for_an_absent_input(cli, more, out, found):
    types, y_type = out.split(">")
    Path("kernel_details.csv").write_text(
        "Type,Input Shapes,Input Data Types,Output Shapes,Output Data Types\n"
        f'QuantBatchMatmulV3,"5,32;32,64;64{more}",INT8;INT8;FLOAT;{types},"5,64",{y_type}\n'
    )
    cli("sweep quant_matmul --shapes kernel_details.csv --depth tiling --out rows.jsonl")
    row = json.loads(Path("rows.jsonl").read_text())
    optional = row["params"].keys() & {"offset", "bias_dtype", "pertoken_scale"}
    assert (row["ok"], {name: row["params"][name] for name in optional}) == (True, found)


def test_rows_of_weights_too_long_for_one_copy():
    x1, x2 = operands(np.random.default_rng(0), (3, 5), (5, 65_570))
    result = ae.run("quant_matmul", {"x1": x1, "x2": x2}, out_dtype="int32", checks="full")
    assert_same_bits(result, x1.astype(np.int32) @ x2)


def test_torch_npu():
    torch = pytest.importorskip("torch")
    from aicore_emu import torch_npu

    x1, x2 = operands(np.random.default_rng(0), (5, 16), (16, 24), top=8)
    acc, scale = x1.astype(np.int64) @ x2, torch.tensor([0.1])
    words = torch_npu.npu_trans_quant_param(scale, torch.tensor([-3.0]))
    assert (words.dtype, words.tolist()) == (torch.int64, [0x00007FA03DCCC000])
    y = torch_npu.npu_quant_matmul(torch.from_numpy(x1), torch.from_numpy(x2), words)
    assert y.tolist() == expected(acc, "int8", scale.numpy(), offset=-3).tolist()

    a, b, turned = (torch.from_numpy(pack_int4(x).view(np.int32)) for x in (x1, x2, x2.T.copy()))
    for weights in (b, turned.T):
        y = torch_npu.npu_quant_matmul(a, weights, scale, output_dtype=torch.bfloat16)
        assert y.dtype == torch.bfloat16
        assert y.tolist() == expected(acc, "bfloat16", scale.numpy()).tolist()


def test_the_w8a8_example(tmp_path, capsys):
    main, rng = runpy.run_path(str(EXAMPLE))["main"], np.random.default_rng(0)
    file = tmp_path / "layer.safetensors"
    shapes = {"x": (2, 9, 200), "weight": (70, 200), "bias": (70,)}
    save_file({name: rng.normal(size=dims).astype("f2") for name, dims in shapes.items()}, file)
    for arguments in ([], [f"--{name}={file}" for name in shapes]):
        assert main(arguments) == 0
        error = capsys.readouterr().out.split("relative error:")[1].split("%")[0]
        assert 0.3 < float(error) < 2  # two roundings to 8 bits
    assert main([f"--x={file}:bias", f"--weight={file}"]) == 2
    assert "must be [out, 70]" in capsys.readouterr().err
