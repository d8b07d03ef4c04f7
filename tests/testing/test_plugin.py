import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import find, given

import aicore_emu as ae
from aicore_emu.testing.snapshot import Snapshot
from aicore_emu.testing.strategies import dims, edge_cases, shapes
from support.sweeps import EXAMPLE, rows

vendor = ae.find_operator("dynamic_quant").strategies["vendor"]


def run_pytest(folder, *flags):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *flags]
    env = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def test_an_unrelated_suite_loads_next_to_nothing(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    ours = {name for name in sys.modules if name.startswith('aicore')}\n"
        "    assert ours == {'aicore_emu', 'aicore_emu.errors', 'aicore_emu.pytest_plugin'}\n"
        "    assert 'numpy' not in sys.modules\n"
    )
    done = run_pytest(tmp_path)
    assert done.returncode == 0, done.stdout


def test_the_examples_suite_passes_and_its_snapshot_can_be_written(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    done = run_pytest(tmp_path)
    assert "2 passed" in done.stdout, done.stdout
    shutil.rmtree(tmp_path / "snapshots")
    assert run_pytest(tmp_path, "-k", "unchanged", "--update-tilings").returncode == 0
    saved = rows(tmp_path / "snapshots" / "test_my_tiling" / "test_unchanged.jsonl")
    assert (len(saved), saved[0]["strategy"]) == (8, "../../my_tiling.py:all_cores")


def test_a_snapshot_fails_when_it_is_missing_or_differs(tmp_path):
    changes = {}

    def take(some=((100, 1004), (7, 1004)), update=False):
        snapshot = Snapshot(tmp_path / "test", update)
        return snapshot("dynamic_quant", some, strategy=lambda *a: vendor(*a).replace(**changes))

    with pytest.raises(pytest.fail.Exception, match="no snapshot"):
        take()
    assert take(update=True) == take() == rows(tmp_path / "test.jsonl")
    with pytest.raises(pytest.fail.Exception, match=r"new: 1, such as 8x1004(.|\n)*no longer"):
        take([(100, 1004), (8, 1004)])
    changes["headCoreNum"] = 0
    with pytest.raises(pytest.fail.Exception, match=r"shrunk to 49x1 (.|\n)*headCoreNum 4 -> 0"):
        take()


@pytest.mark.parametrize("name", ["a/b", "a:b"])
def test_each_test_has_its_own_file(tiling_snapshot, name):
    stem = tiling_snapshot.stem
    assert stem.parent == Path(__file__).parent / "snapshots" / "test_plugin"
    assert stem.name.startswith("test_each_test_has_its_own_file-a_b-")


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        ({"rowPerTailCore": 1}, "output-unwritten"),
        ({"rowPerTailCore": 3}, "gm-overrun"),
        ({"multiRowNumHeadCore": 200}, "capacity"),
        ({"hasSmooth": 0}, "scale: 100 of 100 differ"),
    ],
)
def test_an_unsound_tiling_fails_the_assertion(assert_sound, change, finding):
    request = {"shape": (100, 1004), "smooth": True, "values": True}
    tiling = assert_sound("dynamic_quant", **request)
    with pytest.raises(AssertionError, match=finding):
        assert_sound("dynamic_quant", tiling=tiling.replace(**change), **request)


@given(shapes((2, 4), max_rows=300, max_length=999, multiple_of=32), dims(5, 9))
def test_shapes_keep_their_bounds(shape, dim):
    assert len(shape) in (2, 4)
    assert 1 <= ae.TensorSpec(shape[:-1], "int8").size <= 300
    assert shape[-1] in range(32, 999, 32)
    assert 5 <= dim <= 9


def test_strategies_reach_awkward_sizes():
    assert find(shapes(), lambda shape: shape[0] > 48 and shape[0] % 48 == 0)[1] == 1
    assert find(shapes(empty=True), lambda shape: 0 in shape) == (0, 0)
    large = edge_cases("dynamic_quant", smooth=True).filter(lambda p: p["shape"][0] == 49)
    found = find(large, lambda p: ae.tile("dynamic_quant", **p).template == "b910_large_shape")
    assert found["smooth"]
    assert found["shape"][1] > 11488
