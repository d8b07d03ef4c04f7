"""How long a kernel's author waits after an edit, in a new process each time."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

ADD = Path(__file__).parents[1] / "examples" / "add.py"


@pytest.mark.parametrize(("mode", "target"), [("as Python", 2), ("compiled", None)])
def test_edit_to_result(figure, tmp_path, mode, target):
    edited, waits = tmp_path / "add.py", []
    command = [sys.executable, "-m", "aicore_emu", "run", edited, "--shape", "1000003"]
    command += ["--checks", "full", *["--python"] * (mode == "as Python")]
    for edit in range(4):
        old = "    pipe = asc.TPipe()\n"
        assert old in ADD.read_text()
        edited.write_text(ADD.read_text().replace(old, f"{old}    edit = {edit}\n"))
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        waits.append(time.perf_counter() - start)
    wait = min(waits[1:])  # the first run fills the cache of units
    verdict = f"under {target} s" + ": **missed**" * (wait >= target) if target else ""
    figure(f"examples/add.py from an edit to a result, {mode}", f"{wait:.2f} s", verdict)
