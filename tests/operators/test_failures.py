"""No failure counts as a pass: crashes, impure strategies, mismatched tilings, missing data."""

import itertools
from pathlib import Path

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.files.python import load_module
from aicore_emu.testing import assert_sound
from aicore_emu.testing.snapshot import Snapshot
from aicore_emu.testing.strategies import edge_cases
from aicore_emu.tiling import TilingData, int64, uint32
from support.sweeps import QUICK, rows, write_strategy

OPERATOR = """
import dataclasses, aicore_emu as ae, aicore_emu.lang as asc
from aicore_emu.tiling import TilingData, uint32
@dataclasses.dataclass(frozen=True)
class Params:
    shape: tuple[int, ...]
    dtype: ae.DType = ae.DType.float32
class Sizes(TilingData):
    length: uint32
    step: uint32
@asc.kernel
def kernel(x, y, tiling: Sizes):
    pipe, buffer = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(buffer, 4096)
    tile = buffer.get(x.dtype)
    asc.data_copy(tile, x, tiling.length)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    if tiling.step == 1:
        tile.reinterpret_cast(asc.int32).get_int(0)
    if tiling.step == 2 and abs(tile.get_value(0)) > 0:
        asc.data_copy(y, tile, 2 * tiling.length)
    asc.data_copy(y, tile, tiling.length)
op = ae.Operator(
    name="same", params=Params, inputs=("x",), outputs=("y",), kernel=kernel,
    tensors=lambda soc, p: dict.fromkeys("xy", ae.TensorSpec(p.shape, p.dtype)),
    strategies=dict(one=lambda soc, p: ae.Tiling(Sizes(length=p.shape[0]), block_dim=1)),
    reference=lambda case, inputs: dict(y=inputs["x"]),
)
"""
X = {"x": np.ones(64, np.float32)}
TWO = "--shape 96,64 --shape 5,64"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("operator") / "same.py"
    path.write_text(OPERATOR)
    return path


@pytest.fixture
def op(file):
    return ae.find_operator(file)


@pytest.mark.parametrize(
    ("bug", "says"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero (mine.py, line 6)"),
        ("raise SystemExit(0)", "SystemExit: 0 (mine.py, line 6)"),
        ("import missing_module", "ModuleNotFoundError"),
        ("import helper; helper.fail()", "KeyError: 1 (helper.py, line 2)"),
        ("return None", "must return a Tiling"),
        ("tiling.replace(block_dim=0)", "not 0 (mine.py, line 6)"),
        ("tiling.replace(rowLen=-1)", "(mine.py, line 6)"),
    ],
)
def test_a_bug_in_a_strategy_is_a_crash_in_every_command(cli, bug, says):
    Path("helper.py").write_text("def fail():\n    return {}[1]\n")
    strategy = write_strategy(f"if params.rows < 8: {bug}")
    swept = cli(f"{QUICK} {TWO} --strategy {strategy}")
    assert [row.get("crashed") for row in rows()] == [None, True]
    assert says in rows()[1]["why"]
    assert (swept.status, "Crashes" in swept.out, "Refused" in swept.out) == (1, True, False)
    saved = Path("out.jsonl").read_bytes()
    for line in (
        f"run dynamic_quant --shape 5,64 --strategy {strategy}",
        f"tile dynamic_quant --shape 5,64 --strategy {strategy}",
        f"estimate dynamic_quant --shape 5,64 --strategy {strategy}",
        f"tune dynamic_quant --shape 5,64 --strategy {strategy}",
        f"{QUICK} --shapes edges --strategy {strategy}",
        "regress out.jsonl -j 1 --fail-on none --json",
        "regress out.jsonl -j 1 --update --json",
    ):
        outcome = cli(line)
        assert (outcome.status, says in outcome.out + outcome.err) == (1, True), line
    assert Path("out.jsonl").read_bytes() == saved


def test_a_deliberate_refusal_is_a_row(cli):
    strategy = write_strategy("if params.rows < 8: raise ae.EmulatorError('too few rows')")
    report = cli(f"{QUICK} {TWO} --strategy {strategy} --json").json
    assert (report["ok"], report["refused"], report["crashes"]) == (True, 1, [])


def test_the_pytest_helpers_fail_on_a_crash(tmp_path):
    def broken(soc, params):
        return 1 / 0

    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        assert_sound("dynamic_quant", shape=(4, 64), strategy=broken)
    with pytest.raises(ae.Crash, match="ZeroDivisionError"):
        edge_cases("dynamic_quant", strategy=broken)
    with pytest.raises(pytest.fail.Exception, match="ZeroDivisionError"):
        Snapshot(tmp_path / "one", update=True)("dynamic_quant", (4, 64), strategy=broken)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "hook", ["tensors", "reference", "validate", "prepare", "warnings", "random_input", "tolerance"]
)
def test_a_bug_in_a_hook_is_a_crash(op, hook):
    with pytest.raises(AssertionError, match=r"failed: ZeroDivisionError.*test_failures.py, line"):
        assert_sound(op.replace(**{hook: lambda *_: 1 / 0}), shape=(64,), values=True)


@pytest.mark.parametrize(
    ("hook", "result", "says"),
    [
        ("starts_as", {"y": None}, "y is int16, which cannot hold None"),
        ("starts_as", {"y": 10**6}, "y is int16, which cannot hold 1000000"),
        ("starts_as", {"y": 0.5}, "y is int16, which cannot hold 0.5"),
        ("starts_as", {"yy": 0}, "there is no output yy"),
        ("integers_below", 0, "must be 1 or more"),
        ("shares", ("row", 3), "a unit and a number for each core"),
        ("shares", ("row",), "a unit and a number for each core"),
        ("integers_below", 10**6, None),
        ("notes", {"error": 0.25}, None),
    ],
)
def test_a_hooks_odd_result_is_used_or_is_a_crash(cli, file, hook, result, says):
    Path("odd.py").write_text(
        f"import aicore_emu as ae\nodd = ae.find_operator({str(file)!r})"
        f".replace({hook}=lambda *_: {result!r})"
    )
    outcome = cli("run odd.py --shape 64 --dtype int16")
    assert (outcome.status, (says or "") in outcome.err) == (1 if says else 0, True)


def test_an_operators_own_error_counts_however_it_is_spelt(op):
    def warning(severity):
        fault = {"kind": "vendor-differs", "severity": severity, "message": "mine"}
        return op.replace(warnings=lambda *_: [ae.Fault(**fault)])

    assert ae.run(warning("warning"), X).faults[0].kind is ae.FaultKind.VENDOR_DIFFERS
    with pytest.raises(ae.KernelFault, match="mine"):
        ae.run(warning("error"), X)
    with pytest.raises(ae.EmulatorError, match="severity is error or warning"):
        ae.run(warning("fatal"), X)


@pytest.mark.parametrize(
    "state",
    [
        "SEEN.append(params.rows); unused = len(SEEN)",
        "SEEN.append(params.rows); unused = max(SEEN)",
        "SEEN.append(params.rows); unused = SEEN[0]",
    ],
)
def test_a_sweep_notices_a_strategy_that_depends_on_earlier_calls(cli, state):
    strategy = write_strategy(f"{state}; tiling = tiling.replace(unused=unused)", top="SEEN = []")
    outcome = cli(f"{QUICK} {TWO} --strategy {strategy}")
    assert (outcome.status, "depends on earlier calls" in outcome.out) == (1, True)
    outcome = cli("regress out.jsonl -j 1 --update")
    assert (outcome.status, "depends on earlier calls" in outcome.err) == (1, True)


def test_a_users_strategy_is_asked_at_every_run(op):
    calls = itertools.count()

    def counting(soc, params):
        return op.strategies["one"](soc, params).replace(workspace=next(calls))

    counted = op.replace(strategies={"counting": counting})
    assert [ae.run(counted, X).tiling.workspace for _ in range(3)] == [0, 1, 2]


class Wider(TilingData):
    length: int64
    step: int64


class Swapped(TilingData):
    step: uint32
    length: uint32


class Twin(TilingData):
    length: uint32
    step: uint32


def mismatch(call):
    with pytest.raises(ae.KernelFault) as raised:
        call()
    (fault,) = raised.value.faults
    assert fault.kind == "tiling-mismatch"
    return fault.message


def test_a_tiling_is_held_to_its_struct(op):
    def declaring(struct):
        return ae.run(op.replace(tiling_struct=lambda soc, key: struct), X)

    assert not declaring(Twin).faults
    assert "Wider (16 B), but the tiling is Sizes (8 B)" in mismatch(lambda: declaring(Wider))
    assert "Swapped" in mismatch(lambda: declaring(Swapped))
    assert "no tiling key 0" in mismatch(lambda: declaring(None))
    other = ae.Tiling(Wider(length=64), block_dim=1)
    assert "kernel takes Sizes" in mismatch(lambda: ae.run(op, X, tiling=other))
    assert "kernel takes Sizes" in mismatch(
        lambda: ae.launch(op.kernel, [*X.values()] * 2 + [other])
    )


def test_a_tiling_is_held_to_its_keys(cli, file, op):
    tiling = ae.Tiling(
        load_module(file).Sizes(), block_dim=1, tiling_key=144, templates={16: "all"}
    )
    assert "key 144" in mismatch(lambda: ae.run(op, X, tiling=tiling))
    assert "key 144" in mismatch(lambda: ae.launch(op.kernel, [X["x"], X["x"], tiling]))
    assert cli(f"{QUICK} --shape 4,64 --set tiling_key=144").status == 1
    for command in "run", "tile", "estimate":
        outcome = cli(f"{command} dynamic_quant --shape 4,64 --set tiling_key=144")
        assert (outcome.status, "tiling-mismatch" in outcome.out) == (1, True)


def test_a_kernel_that_needs_its_data_is_judged_by_a_real_run(cli, file, op):
    sweep = f"sweep {file} --shape 64 -j 1 --out out.jsonl"
    assert cli(f"{sweep} --set step=1 --depth values").status == 0
    assert "faults" not in rows()[0]
    assert rows()[0]["us"] > 0
    assert_sound(op, shape=(64,), tiling=ae.tile(op, shape=(64,)).replace(step=1))

    for line in sweep, f"tile {file} --shape 64 --check", f"estimate {file} --shape 64":
        outcome = cli(f"{line} --set step=2")
        assert (outcome.status, "no faults" in outcome.out) == (0, False)
        assert "decides" in outcome.out.rpartition("Verdict")[2]
    report = cli(f"{sweep} --set step=2 --depth values --json").json
    assert (report["ok"], report["faults"][0]["what"]) == (False, "gm-overrun")
    assert report["faults"][0]["command"].startswith("aicore-emu run")
    with pytest.raises(AssertionError, match="gm-overrun"):
        assert_sound(op, shape=(64,), tiling=ae.tile(op, shape=(64,)).replace(step=2))


def test_what_was_not_compared_is_named(cli):
    x = np.ones((4, 64), np.float16)
    result = ae.run("dynamic_quant", {"x": x}, engine="direct")
    assert result.compare({"y": result.outputs["y"]}).not_compared == ("scale",)
    with pytest.raises(ae.EmulatorError, match="some of the outputs"):
        result.compare({})
    np.savez("golden.npz", x=x, y=result.outputs["y"], scales=result.outputs["scale"])
    line = "run dynamic_quant --engine direct --input golden.npz --expect golden.npz"
    assert [each["name"] for each in cli(line, "--json").json["not_compared"]] == [
        "scale",
        "scales",
    ]
    assert "scales in golden.npz was not compared" in cli(line).out


@pytest.mark.parametrize(
    ("tolerance", "passes"),
    [
        (ae.Tolerance(atol=1), [True, True]),
        ({"y": ae.Tolerance(atol=1)}, [True, False]),
        (lambda case: ae.Tolerance(atol=case.params.rows / 8), [False, True]),
        (lambda case: {"scale": ae.Tolerance(atol=0.25)}, [False, True]),
    ],
)
def test_a_tolerance_by_output_or_by_case(tolerance, passes):
    op = ae.find_operator("dynamic_quant").replace(tolerance=tolerance)
    result = ae.run(op, {"x": np.ones((4, 64), np.float16)}, engine="direct")
    near = {"y": result.outputs["y"] - 1, "scale": result.outputs["scale"] + 0.125}
    assert [*map(bool, result.compare(near).values())] == passes


def test_a_tolerance_for_no_output_is_refused(op):
    with pytest.raises(ae.EmulatorError, match="no output z"):
        op.replace(tolerance={"z": ae.Tolerance()})


def test_an_edit_beside_an_operator_reaches_its_reference(tmp_path):
    source = OPERATOR.replace('y=inputs["x"]', 'y=__import__("golden").GAIN * inputs["x"]')
    (tmp_path / "same.py").write_text(source)
    for gain in 1, 2:
        (tmp_path / "golden.py").write_text(f"GAIN = {gain}")
        assert bool(ae.run(tmp_path / "same.py", X, python=True).compare()["y"]) == (gain == 1)
