"""A C++ kernel beside its Python twin, and the wait after an edit to it."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import aicore_emu as ae
from baselines import normal
from harness import duration

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("checks", ["basic", "full"])
@pytest.mark.parametrize(
    ("tiles", "length", "changes"),
    [("tiles that fill UB", 1 << 24, {}), ("tiles of 16 elements", 1 << 19, {"tileLength": 16})],
    ids=["ordinary", "tiny"],
)
def test_beside_the_python_twin(compare, tiles, length, changes, checks):
    x, y = normal((2, length))
    cpp, python = (ae.find_operator(EXAMPLES / name) for name in ("add_cpp.py", "add.py"))
    tiling = ae.tile(python, shape=x.shape, dtype=x.dtype).replace(**changes)

    def adder(op):
        return lambda: ae.run(op, {"x": x, "y": y}, tiling=tiling, checks=checks).outputs["z"]

    def both_are_the_sum(*outputs):
        return all(np.array_equal(z, x + y) for z in outputs)

    work = f"`examples/add.cpp`, {length:,} elements in {tiles}, {checks} checks"
    compare(work, adder(cpp), "its Python twin", adder(python), check=both_are_the_sum)


def test_edit_to_result(figure, tmp_path):
    for name in "add.py", "add_cpp.py":
        shutil.copy(EXAMPLES / name, tmp_path)
    command = [sys.executable, "-m", "aicore_emu", "run", "add_cpp.py", "--shape", "1000003"]
    source, waits = (EXAMPLES / "add.cpp").read_text(), []
    for _ in range(4):
        # A text that no earlier run of this benchmark has left in the cache.
        (tmp_path / "add.cpp").write_text(f"{source}constexpr long EDIT = {time.time_ns()};\n")
        start = time.perf_counter()
        # The command fails if the sum differs from the example's NumPy reference.
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        waits.append(time.perf_counter() - start)
    figure("`examples/add.cpp` from an edit to a result", duration(min(waits[1:])))
