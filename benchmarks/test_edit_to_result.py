"""How long a kernel's author waits after an edit, in a new process each time."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import duration

ADD = Path(__file__).parents[1] / "examples" / "add.py"


@pytest.mark.parametrize("mode", ["as Python", "compiled"])
def test_edit_to_result(figure, tmp_path, mode):
    edited, waits = tmp_path / "add.py", []
    command = [sys.executable, "-m", "aicore_emu", "run", edited, "--shape", "1000003"]
    command += ["--checks", "full", *["--python"] * (mode == "as Python")]
    for _ in range(3):
        old = "    pipe = asc.TPipe()\n"
        assert old in ADD.read_text()
        # An edit that no earlier run of this benchmark has left in the cache.
        edited.write_text(ADD.read_text().replace(old, f"{old}    edit = {time.time_ns()}\n"))
        start = time.perf_counter()
        # The command fails if the sum differs from the example's NumPy reference.
        subprocess.run(command, check=True, capture_output=True)
        waits.append(time.perf_counter() - start)
    wait = min(waits[1:])  # the first run fills the cache of units
    figure(f"`examples/add.py` from an edit to a result, {mode}", duration(wait))
