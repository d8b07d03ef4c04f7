"""A folder of C++ as an operator, in the Python calls and the commands."""

import json
import logging
import shutil
from pathlib import Path

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.cases.request import request_case

FOLDERS = Path(__file__).with_name("folders")
GAP, EACH = FOLDERS / "squared_gap", FOLDERS / "repository/lists/add_to_each"
SCALE_SHIFT = Path(__file__).parents[2] / "examples/folders/scale_shift"


def rows_of(file):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


def test_a_folder_gives_exact_values_and_is_left_as_it_was():
    before = sorted(GAP.rglob("*"))
    a, b = np.random.default_rng(0).standard_normal((2, 3, 700)).astype(np.float16)
    result = ae.run(GAP, {"a": a, "b": b}, checks="full")
    assert np.array_equal(result.outputs["gap"], (a - b) * (a - b))
    assert result.tiling.fields == {"step": 256, "total": 2100, "share": 256, "buffers": 1}
    assert sorted(GAP.rglob("*")) == before


@pytest.mark.parametrize(
    "said",
    [
        {"shape": (1000, 1001), "dtype": "float32"},
        {"shape": {"a": (1000, 1001), "b": "1000x1001"}, "dtype": {"gap": "fp32"}},
        {"shape": (1000, 1001), "dtype": "float32", "attr": {}},
        {"a_shape": (1000, 1001), "b": ae.TensorSpec((1000, 1001), "float32")},
    ],
)
def test_tensors_may_be_described_in_several_ways(said):
    assert ae.tile(GAP, **said).fields["step"] == 8064


@pytest.mark.parametrize(
    ("op", "said", "message"),
    [
        (GAP, {"a": (8,)}, "needs the input b, or its shape: .*--shape b=DIMS"),
        (GAP, {"shape": 8, "dtype": "int8"}, r"not take a int8; .*\(float32, float32, float32\)"),
        (GAP, {"shape": 8, "a_dtype": "fp16", "b_dtype": "fp32"}, "does not take"),
        (GAP, {"shape": {"c": 8}}, "no tensor with shape c"),
        (GAP, {"shape": 8, "attr": {"axis": 1}}, "no attribute axis"),
        (GAP, {"shape": (2**40, 2**40)}, "more elements than int64"),
        (GAP, {"shape": 8, "soc": "Ascend310P3"}, "AddConfig for ascend910b, and not for"),
        (EACH, {"shape": 8}, "reads the values of amounts; .*--values amounts="),
        (EACH, {"shape": 8, "amounts_values": 1}, "no InferShape, so give --shape seen=DIMS"),
        (EACH, {"shape": 8, "amounts_values": 0.5}, "int64, which cannot hold 0.5"),
    ],
)
def test_a_refusal_says_what_to_give(op, said, message):
    with pytest.raises(ae.EmulatorError, match=message):
        ae.tile(op, **said)


def test_a_list_is_updated_in_place_by_values_that_the_tiling_reads():
    x = [np.arange(6, dtype=np.float32).reshape(2, 3), np.ones(40, np.float32)]
    inputs = {"x": x, "amounts": np.array([2, 3]), "mask": np.array([True, False])}
    result = ae.run(EACH, inputs, seen=(3,), attr={"strategy": 2}, checks="full")
    assert [each.tolist() for each in result.outputs["x"]] == [(each + 10).tolist() for each in x]
    assert result.outputs["seen"].tolist() == [2, 7, 7]
    assert x[1].tolist() == [1] * 40


@pytest.mark.parametrize(("dtype", "fill"), [("float32", 7), ("int32", 9)])
def test_each_column_has_its_own_initial_value(dtype, fill):
    params = {"x": (8,), "x_dtype": dtype, "amounts_values": [1], "seen": (3,)}
    assert request_case(EACH, params, None).starts_as["seen"] == fill


def test_an_opdef_without_outputs_updates_its_inputs():
    inputs = {"counter": np.array([40], np.int32), "step": np.array([2], np.int32)}
    outputs = ae.run(FOLDERS / "count_call", inputs, checks="full").outputs
    assert {name: each.tolist() for name, each in outputs.items()} == {"counter": [42], "step": [2]}
    assert inputs["counter"] == 40


def test_only_an_input_that_is_named_mutable_may_be_updated(tmp_path, cli):
    folder = shutil.copytree(FOLDERS / "keep_positive", tmp_path / "op")
    kernel, anchor = folder / "op_kernel/keep_positive.cpp", "kept.SetValue(count++, value);"
    kernel.write_text(kernel.read_text().replace(anchor, anchor + " source.SetValue(index, 0);"))
    golden = "def keep_positive_golden(x):\n    return x[x > 0], x.clip(None, 0)\n"
    (folder / "tests/assets/golden.py").write_text(golden)
    x = np.array([[1, -2, 3], [-4, 5, -6]], np.float32)
    with pytest.raises(ae.KernelFault, match=r"(?s)x is read-only.*--mutable"):
        ae.run(folder, {"x": x})
    result = ae.run(ae.find_operator(folder, mutable="x"), {"x": x}, checks="full")
    assert result.outputs["x"].tolist() == [[0, -2, 0], [-4, 0, -6]]
    assert result.outputs["shape_out"][0, 1] == 3
    assert result.compare()["x"]
    assert x[0, 0] == 1
    assert cli("run --shape 2,3 --mutable x", folder).status == 0
    with pytest.raises(ae.EmulatorError, match="KeepPositive has no input y"):
        ae.find_operator(folder, mutable=["y"])


def test_a_kernel_may_compute_the_shape_of_an_output():
    x = np.array([[1, -2, 3], [-4, 5, -6]], np.float32)
    result = ae.run(FOLDERS / "keep_positive", {"x": x}, checks="full")
    assert result.outputs["y"].tolist() == [[1, 3, 5], [0, 0, 0]]
    assert result.outputs["shape_out"].tolist() == [[1, 3, *[0] * 7]]
    assert result.compare()["y"]


def test_an_opdef_without_tensors_is_refused(tmp_path):
    source = shutil.copytree(FOLDERS / "count_call", tmp_path / "op") / "op_host/count_call.cpp"
    lines = source.read_text().splitlines(keepends=True)
    source.write_text("".join(line for line in lines if "Input(" not in line))
    with pytest.raises(ae.EmulatorError, match="CountCall has no tensors"):
        ae.find_operator(tmp_path / "op")


def test_an_opdef_may_leave_its_tensors_to_a_config(tmp_path):
    source = shutil.copytree(FOLDERS / "count_call", tmp_path / "op") / "op_host/count_call.cpp"
    text = source.read_text().replace("Input(", "OpAICoreConfig chip; chip.Input(", 1)
    source.write_text(text.replace(" Input(", " chip.Input(").replace('910b"', '910b", chip'))
    assert ae.find_operator(tmp_path / "op").inputs == ("counter", "step")


def test_an_ascend_string_is_a_key_of_a_hash_table(tmp_path):
    source = shutil.copytree(FOLDERS / "count_call", tmp_path / "op") / "op_host/count_call.cpp"
    cores = 'std::unordered_map<ge::AscendString, int>{{"few", 2}, {"many", 9}}.at("many")'
    text = source.read_text().replace("SetBlockDim(1)", f"SetBlockDim({cores})")
    source.write_text("#include <unordered_map>\n" + text)
    assert ae.tile(tmp_path / "op", shape=(8,)).block_dim == 9


def test_flags_name_single_tensors_and_attributes(cli):
    flags = (
        "--shape x=2x3/40 --shape seen=3 --values amounts=2,3 --attr strategy=-1 --save x_1=y.npy"
    )
    assert cli(f"run {flags}", EACH).status == 0
    assert (
        cli("run", str(EACH), *flags.replace("-1", "0").replace("y.npy", "x.npy").split()).status
        == 0
    )
    assert np.array_equal(np.load("y.npy"), np.load("x.npy") - 5)


def test_an_output_may_be_given_the_memory_of_an_input():
    a, b = np.full((2, 64), [[5], [2]], np.float16)
    result = ae.run(GAP, {"a": a, "b": b}, alias={"gap": "a"}, checks="full")
    assert result.outputs["gap"].tolist() == [9] * 64
    assert a.tolist() == [5] * 64


def test_random_integers_can_serve_as_indices():
    from aicore_emu.cases.request import request_case
    from aicore_emu.operators.inputs import random_inputs

    said = {"shape": 500, "dtype": "int32", "mask": 99, "seen": 4, "amounts_values": [1] * 5}
    inputs = random_inputs(request_case(EACH, said, None))
    assert set(inputs["x_0"].tolist()) == {0, 1, 2, 3}
    assert set(inputs["mask"].tolist()) == {0, 1}


def test_an_edit_takes_effect_and_two_checkouts_are_compared(cli, tmp_path, caplog):
    new = shutil.copytree(GAP, tmp_path / "new")
    held = ae.find_operator(new)
    assert ae.find_operator(new) is held
    Path("shapes.txt").write_text("3,700\n64,1024\n")
    sweep = ["sweep", "new", "--shapes", "shapes.txt", "-j", "1"]
    assert cli(*sweep, "--out", "base.jsonl").status == 0
    with caplog.at_level(logging.INFO, "aicore_emu"):
        caplog.clear()
        assert cli("regress", "base.jsonl", "-j", "1").status == 0
        assert "compiling" not in caplog.text

    host = new / "op_host/squared_gap.cpp"
    host.write_text(host.read_text().replace("GRAIN_BYTES = 512", "GRAIN_BYTES = 256"))
    assert [ae.tile(op, shape=(3, 700)).block_dim for op in (new, held)] == [17, 17]
    assert cli("regress", "base.jsonl", "-j", "1").status == 1

    assert (
        cli(*sweep, "--strategy", "host", "--strategy", str(GAP), "--out", "two.jsonl").status == 0
    )
    assert [row["block_dim"] for row in rows_of("two.jsonl")[:2]] == [17, 9]
    assert cli("compare", "two.jsonl").status == 0
    assert ae.run(
        new, dict.fromkeys("ab", np.ones(8, np.float16)), strategy=str(GAP)
    ).case.kernel.path.startswith(str(GAP))


def test_an_infershape_that_sets_nothing_gives_no_scalar(tmp_path):
    folder = shutil.copytree(GAP, tmp_path / "idle")
    host = folder / "op_host/squared_gap.cpp"
    host.write_text(host.read_text().replace("*context->GetOutputShape(0) = ", ""))
    with pytest.raises(ae.EmulatorError, match="leaves a dim unknown, so give --shape gap=DIMS"):
        ae.tile(folder, shape=(3, 700))
    assert ae.tile(folder, shape=(3, 700), gap_shape=(3, 700)).block_dim == 9


def test_the_pytest_plugin_and_estimate_take_a_folder(tmp_path):
    from aicore_emu.testing import assert_sound
    from aicore_emu.testing.snapshot import Snapshot

    for update in (True, False):
        rows = Snapshot(tmp_path / "gap", update)(ae.find_operator(GAP), [(3, 700)])
    assert (tmp_path / rows[0]["op"]).resolve() == GAP.resolve()
    assert rows[0]["us"] == pytest.approx(ae.estimate(GAP, shape=(3, 700)).us, abs=1e-3)
    assert assert_sound(GAP, shape=(3, 700)).block_dim == 9


def test_an_operator_that_is_kept_cannot_change_its_tensors(tmp_path):
    new = shutil.copytree(GAP, tmp_path / "new")
    held, host = ae.find_operator(new), new / "op_host/squared_gap.cpp"
    host.write_text(host.read_text().replace('Output("gap")', 'Output("y")'))
    with pytest.raises(ae.EmulatorError, match="has changed; call find_operator again"):
        ae.tile(held, shape=8)
    assert ae.find_operator(new).outputs == ("y",)


def test_rows_keep_what_was_added_to_the_build(cli, tmp_path):
    new = shutil.copytree(GAP, tmp_path / "new")
    host = new / "op_host/squared_gap.cpp"
    host.write_text('#include "grain.h"\n' + host.read_text().replace("= 512", "= GRAIN"))
    Path("more").mkdir()
    Path("more/grain.h").write_text("#define GRAIN (128 * FACTOR)\n")
    added = ["--include", "more", "--define=FACTOR=2"]
    Path("shapes.csv").write_text("a_shape,b_shape\n3x700,3x700\n")
    flags = ["--shapes", "shapes.csv", "--depth", "tiling", "--out", "base.jsonl"]
    assert cli("sweep", "new", *added, *flags).status == 0
    (row,) = rows_of("base.jsonl")
    assert (row["op"], row["block_dim"]) == ("./new --include=../more --define=FACTOR=2", 17)
    assert cli("regress", "base.jsonl").status == 0


def test_a_folder_is_the_strategy_of_an_operator_in_python():
    from dataclasses import make_dataclass

    def tensors(soc, params):
        return dict.fromkeys(("rows", "scaled"), ae.TensorSpec(params.shape, "float16"))

    op = ae.Operator(
        name="scale",
        params=make_dataclass("Params", [("shape", tuple), ("scale", float)], frozen=True),
        inputs=("rows",),
        outputs=("scaled",),
        tensors=tensors,
        strategies={"none": lambda soc, params: None},
        kernel=None,
    )
    fields = ae.tile(op, strategy=SCALE_SHIFT, shape=(96, 20), scale=0.5).fields
    assert (fields["coreRows"], fields["columns"], fields["scale"]) == (2, 20, 0.5)
