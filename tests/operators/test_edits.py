"""By mutation: edit each kind of thing that a strategy reaches, and see the result change."""

import importlib
import os
import py_compile
import sys
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

import aicore_emu as ae
from aicore_emu.operators import registry
from support.sweeps import rows, write_shapes

PLAN = """
import importlib, importlib.util, json, os, runpy, sys
from pathlib import Path
import aicore_emu as ae
HERE = Path(__file__).parent
{top}
def plan(soc, params):
    if params.rows == 8 and os.path.exists("stop"):
        raise KeyboardInterrupt
    {body}
    vendor = ae.find_operator("dynamic_quant").strategies["vendor"]
    return vendor(soc, params).replace(block_dim=CORES)
"""
BY_PATH = (
    "spec = importlib.util.spec_from_file_location('limits', HERE / 'limits.py'); "
    "limits = importlib.util.module_from_spec(spec); spec.loader.exec_module(limits); "
    "CORES = limits.CORES"
)
# The file that holds the figure, the strategy's top level and its function, and other files.
WAYS = {
    "sibling": ("limits.py", "from limits import CORES", "", {}),
    "relative": ("limits.py", "from .limits import CORES", "", {}),
    "chain": ("limits.py", "from middle import CORES", "", {"middle.py": "from limits import *"}),
    "in a function": ("limits.py", "", "from limits import CORES", {}),
    "package": (
        "pack/limits.py",
        "import pack; CORES = pack.limits.CORES",
        "",
        {"pack/__init__.py": "from . import limits"},
    ),
    "package by its name": (
        "pack/limits.py",
        "from pack import CORES",
        "",
        {"pack/__init__.py": "from pack.limits import CORES"},
    ),
    "wrapped": (
        "lib/tiling.py",
        "sys.path.insert(0, str(HERE / 'lib')); from tiling import CORES",
        "",
        {},
    ),
    "namespace": ("pack/limits.py", "", "from pack import limits; CORES = limits.CORES", {}),
    "dotted": ("pack/limits.py", "import pack.limits; CORES = pack.limits.CORES", "", {}),
    "computed": ("limits.py", "", "CORES = importlib.import_module('lim' + 'its').CORES", {}),
    "dunder": ("limits.py", "", "CORES = __import__('limits').CORES", {}),
    "appended": (
        "lib/limits.py",
        "sys.path.append(str(HERE / 'lib'))",
        "from limits import CORES",
        {},
    ),
    "added late": (
        "lib/limits.py",
        "",
        "sys.path.append(str(HERE / 'lib')); from limits import CORES",
        {},
    ),
    "by path": ("limits.py", BY_PATH, "", {}),
    "runpy": ("limits.py", "CORES = runpy.run_path(str(HERE / 'limits.py'))['CORES']", "", {}),
    "data": ("limits.txt", "CORES = int((HERE / 'limits.txt').read_text()[8:])", "", {}),
    "program": (
        "limits.txt",
        "import subprocess; CORES = int(subprocess.check_output(['cat', HERE / 'limits.txt'])[8:])",
        "",
        {},
    ),
    "late data": ("limits.txt", "", "CORES = int((HERE / 'limits.txt').read_text()[8:])", {}),
}


@pytest.fixture(autouse=True)
def own_path(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if folder])
    yield
    for name in ("limits", "middle", "tiling"):
        sys.modules.pop(name, None)


def write(path, text):
    """With one time for all versions, and with bytecode that Python would take for current."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    is_new = not path.exists()
    path.write_text(text)
    os.utime(path, (1e9, 1e9))
    if is_new and path.suffix == ".py":
        py_compile.compile(path, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)


def checkout(folder, way, cores):
    holder, top, body, others = WAYS[way]
    files = {holder: f"CORES = {cores}", "tiling.py": PLAN.format(top=top, body=body), **others}
    for name, text in files.items():
        write(f"{folder}/{name}", text)
    return f"{folder}/tiling.py:plan"


def block_dim(strategy):
    return ae.tile("dynamic_quant", shape=(1000, 64), strategy=strategy).block_dim


@pytest.mark.parametrize("way", WAYS)
def test_an_edit_takes_effect(way):
    assert [block_dim(checkout("mine", way, cores)) for cores in (2, 3, 4)] == [2, 3, 4]


@pytest.mark.parametrize("way", WAYS)
def test_two_checkouts_have_their_own_modules(cli, way):
    both = f"--strategy {checkout('old', way, 2)} --strategy {checkout('new', way, 3)}"
    outcome = cli(f"sweep dynamic_quant --shape 9,64 --depth tiling -j 1 --out out.jsonl {both}")
    assert outcome.status == 0, outcome
    assert [row["block_dim"] for row in rows()] == [2, 3]


@pytest.mark.parametrize("way", WAYS)
def test_a_sweep_goes_on_only_with_the_same_code(cli, way):
    write_shapes(9)
    line = "sweep dynamic_quant --shapes shapes.txt --depth tiling -j 1 --out out.jsonl --json"
    for before, after in (2, 2), (2, 3):
        Path("stop").touch()
        assert cli(line, "--strategy", checkout("mine", way, before)).status == 130
        Path("stop").unlink()
        outcome = cli(line, "--strategy", checkout("mine", way, after))
        assert bool(outcome.json["resumed"]) == (before == after)
        assert [row["block_dim"] for row in rows()] == [after] * 9
    assert not list(Path().glob("*.partial*"))


def test_a_module_that_the_program_imported_before_the_edit(tmp_path):
    strategy = checkout("mine", "chain", 2)
    sys.path.insert(0, str(tmp_path / "mine"))
    assert importlib.import_module("limits").CORES == 2
    assert [block_dim(checkout("mine", "chain", cores)) for cores in (3, 4)] == [3, 4]
    sys.modules["middle"].CORES = 5  # it is the program's module too
    write("mine/tiling.py", Path("mine/tiling.py").read_text() + "\n")
    assert block_dim(strategy) == 5


def test_a_strategy_by_entry_point(monkeypatch, tmp_path):
    point = EntryPoint("dynamic_quant.mine", "tiling:plan", "")
    monkeypatch.setitem(registry._entry_points("strategies"), point.name, point)
    sys.path.insert(0, str(tmp_path / "mine"))
    for cores in 2, 3, 4:
        checkout("mine", "in a function", cores)
        assert block_dim("mine") == cores


def test_an_optional_module_that_is_written_later():
    top = "try:\n    from limits import CORES\nexcept ImportError:\n    CORES = 2"
    write("mine/tiling.py", PLAN.format(top=top, body=""))
    assert block_dim("mine/tiling.py:plan") == 2
    write("mine/limits.py", "CORES = 3")
    assert block_dim("mine/tiling.py:plan") == 3


def test_a_common_module_cannot_import_from_two_checkouts():
    write("common/middle.py", "from limits import CORES")
    top = "sys.path.append(str(HERE.parent / 'common'))\nfrom middle import CORES"
    for folder in "old", "new":
        write(f"{folder}/tiling.py", PLAN.format(top=top, body=""))
        write(f"{folder}/limits.py", "CORES = 2")
    assert block_dim("old/tiling.py:plan") == 2
    with pytest.raises(ae.EmulatorError, match=r"middle.py is loaded already.*new.limits.py"):
        block_dim("new/tiling.py:plan")


def test_a_library_that_was_built_again_is_refused():
    write("mine/limits.so", "one")
    top = "import ctypes\ntry: ctypes.CDLL(str(HERE / 'limits.so'))\nexcept OSError: CORES = 2"
    write("mine/tiling.py", PLAN.format(top=top, body=""))
    assert block_dim("mine/tiling.py:plan") == 2
    write("mine/limits.so", "two")
    with pytest.raises(ae.EmulatorError, match=r"limits.so has changed.*start a new process"):
        block_dim("mine/tiling.py:plan")


def test_an_edit_leaves_the_modules_that_it_does_not_concern():
    write("mine/limits.py", "CORES = 2\nLOADS = []")
    top = "from limits import *\nLOADS.append(1)"
    for count in 1, 2:
        write("mine/tiling.py", PLAN.format(top=top, body=f"CORES = len(LOADS)  # {count}"))
        assert [block_dim("mine/tiling.py:plan") for _ in range(2)] == [count] * 2
