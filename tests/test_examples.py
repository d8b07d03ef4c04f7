import runpy
import sys
from bdb import BdbQuit
from pathlib import Path

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.files.python import load_module

EXAMPLES = Path(__file__).parents[1] / "examples"
gallery = load_module(EXAMPLES / "gallery.py")


def clean_run(example, inputs, **options):
    result = ae.run(str(EXAMPLES / example), inputs, checks="full", **options)
    assert not result.faults
    assert all(result.compare().values())
    return result


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float16)


@pytest.mark.parametrize(
    ("script", "says"),
    [
        ("add.py", "on 48 cores"),
        ("rms_norm.py", "of the reference"),
        ("tail_core_bug.py", "no core writes rows 96 to 99 of y"),
        ("register_quant.py", "the largest error is 0.500 of a step"),
        ("gallery.py", "repaired: clean"),
    ],
)
def test_as_a_script(script, says, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [script])
    runpy.run_path(str(EXAMPLES / script), run_name="__main__")
    assert says in capsys.readouterr().out


@pytest.mark.parametrize("python", [False, True])
@pytest.mark.parametrize("length", [0, 1, 17, 5003])
def test_add(length, python):
    x, y = normal(2, length)
    result = clean_run("add.py", {"x": x, "y": y}, soc=ae.soc(cores=3, ub_size=4096), python=python)
    np.testing.assert_array_equal(result.outputs["z"], x + y)


@pytest.mark.parametrize("debug", ["0", "1"])
def test_add_in_cpp_is_the_twin_of_add(debug, monkeypatch):
    monkeypatch.setenv("AICORE_EMU_DEBUG", debug)
    op = ae.find_operator(EXAMPLES / "add.py").replace(kernel=ae.cpp_kernel(EXAMPLES / "add.cpp"))
    x, y = normal(2, 5003)
    inputs, chip = {"x": x, "y": y}, ae.soc(cores=3, ub_size=4096)
    result = ae.run(op, inputs, soc=chip)
    np.testing.assert_array_equal(result.outputs["z"], x + y)
    assert result.profile.us == pytest.approx(clean_run("add.py", inputs, soc=chip).profile.us, 0.1)


def test_add_from_the_command_line(cli):
    assert cli("run", EXAMPLES / "add.py", "--shape", "100,1001", "--dtype", "int32").status == 0
    report = cli("tile", EXAMPLES / "add.py", "--shape", "2000003", "--json").json
    assert [group["loads"] for group in report["shares"]["groups"]] == [3, 3]


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('inputs["y"]', 'inputs["w"]', "reference of add failed: KeyError: 'w' (add.py, line"),
        ('{"z": inputs["x"] + inputs["y"]}', 'inputs["x"]', "must map the outputs' names"),
        ("params.dtype))", "params.dtyp))", "tensors of add failed: AttributeError"),
        ("ae.TensorSpec(params.shape, params.dtype)", "params.shape", "names to TensorSpec"),
        ('fromkeys("xyz"', 'fromkeys("xy"', "lacks the output z"),
    ],
)
def test_a_slip_in_editing_add_is_a_crash_in_one_line(cli, old, new, says):
    Path("add.py").write_text((EXAMPLES / "add.py").read_text().replace(old, new))
    outcome = cli("run add.py --shape 100 --python")
    assert outcome.status == 1
    assert says in outcome.err.splitlines()[-1]


def test_quitting_the_debugger_ends_the_run(cli, monkeypatch):
    def quit_at_once():
        raise BdbQuit

    monkeypatch.setattr(sys, "breakpointhook", quit_at_once)
    source = (EXAMPLES / "add.py").read_text()
    Path("add.py").write_text(source.replace("    pipe = ", "    breakpoint()\n    pipe = "))
    assert cli("run add.py --shape 100 --python").status == 130


@pytest.mark.parametrize("shape", [(1, 1), (2, 64), (50, 100)])
def test_rms_norm_has_the_same_bits_in_both_modes(shape):
    inputs, chip = {"x": normal(*shape), "gamma": normal(shape[-1])}, ae.soc(cores=3, ub_size=4096)
    compiled, python = (clean_run("rms_norm.py", inputs, soc=chip, python=p) for p in (False, True))
    assert compiled.outputs["y"].tobytes() == python.outputs["y"].tobytes()


def test_the_planted_bug_needs_tail_cores():
    clean_run("tail_core_bug.py:buggy", {"x": normal(96, 100)})
    clean_run("tail_core_bug.py:repaired", {"x": normal(100, 100)})
    with pytest.raises(ae.KernelFault) as caught:
        clean_run("tail_core_bug.py:buggy", {"x": normal(100, 100)})
    assert {fault.kind for fault in caught.value.faults} == {"core-race", "output-unwritten"}


@pytest.mark.parametrize("name", gallery.EXHIBITS)
def test_an_exhibit_has_its_fault_and_its_repair_is_clean(name):
    kind = gallery.EXHIBITS[name][0].__doc__.partition(":")[0]
    faults = gallery.faults_of(name, repaired=False)
    assert kind in {fault.kind for fault in faults}
    assert any(fault.severity is ae.Severity.ERROR for fault in faults)
    assert not gallery.faults_of(name, repaired=True)


@pytest.mark.parametrize("name", ["missing_flag", "freed_too_soon", "idle_core_leaves"])
def test_an_exhibit_gives_the_same_report_compiled(name):
    assert gallery.faults_of(name, False, python=False) == gallery.faults_of(name, False)
