import signal
import subprocess
import sys

import pytest

STUCK = """
import hashlib, sys
import aicore_emu as ae
def plan(soc, params):
    print("stuck", file=sys.stderr, flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)  # one call of many minutes
"""


@pytest.mark.parametrize("line", ["run", "sweep --depth tiling --out out.jsonl --jobs 2"])
def test_ctrl_c_is_heard_in_the_middle_of_a_long_call(tmp_path, line):
    (tmp_path / "stuck.py").write_text(STUCK)
    case = "dynamic_quant --shape 4,64 --strategy stuck.py:plan"
    command = [sys.executable, "-m", "aicore_emu", *line.split(), *case.split()]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr.readline() == "stuck\n"
            process.send_signal(signal.SIGINT)
            # Standard error ends only once the workers have gone too.
            assert process.communicate(timeout=30)[1] == "interrupted\n"
        finally:
            process.kill()
    assert process.returncode == 130
