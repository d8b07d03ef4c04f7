"""An operator's folder: its C++ tiling beside a Python twin, and the start of a second command."""

import json
import os
import subprocess
import sys
from pathlib import Path

from baselines import shape_list

CLIP = Path(__file__).parents[1] / "examples" / "folders" / "clip"
TWIN = Path(__file__).with_name("clip_twin.py")
NO_COMPILING = """
import sys

def forbid(event, arguments):
    assert event != "subprocess.Popen" or "-E" in arguments[1], arguments[1]

sys.addaudithook(forbid)
"""


def command(folder, *words):
    line = [sys.executable, "-m", "aicore_emu", *map(str, words)]
    return subprocess.run(line, cwd=folder, check=True, capture_output=True, text=True).stdout


def test_sweep_beside_the_python_twin(compare, tmp_path):
    cases = 10_000
    (tmp_path / "shapes.txt").write_text(shape_list(cases))
    command(tmp_path, "tile", CLIP, "--shape", "1000")  # which builds it

    def sweeper(op, out):
        def sweep():
            options = "--shapes shapes.txt --depth tiling --jobs 1 --out"
            (tmp_path / out).unlink(missing_ok=True)
            command(tmp_path, "sweep", op, *options.split(), out)
            return tmp_path / out

        return sweep

    def tile_alike(*files):
        ours, theirs = (
            [(row["block_dim"], row["fields"]) for row in map(json.loads, lines) if "fields" in row]
            for lines in (file.read_text().splitlines() for file in files)
        )
        return len(ours) == cases and ours == theirs

    work = "`aicore-emu sweep` of the C++ tiling of `examples/folders/clip`"
    cpp, python = sweeper(CLIP, "cpp.jsonl"), sweeper(TWIN, "python.jsonl")
    compare(work, cpp, "its Python twin", python, check=tile_alike, cases=cases)


def test_a_second_command(compare, tmp_path, monkeypatch):
    def tiler(op):
        return lambda: json.loads(command(tmp_path, "tile", op, "--shape", "1000,4096", "--json"))

    def both_count_the_elements(*reports):
        return all(report["fields"]["totalLength"] == 1000 * 4096 for report in reports)

    cpp, python = tiler(CLIP), tiler(CLIP.parents[1] / "add.py")
    cpp()
    python()
    # From here on, a command that ran the compiler for more than preprocessing would fail.
    (tmp_path / "sitecustomize.py").write_text(NO_COMPILING)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    work = "A second `aicore-emu tile examples/folders/clip`, which compiles nothing"
    compare(work, cpp, "that of `examples/add.py`", python, check=both_count_the_elements)
