"""Per-token DynamicQuant on the 910B, beside the NumPy formula."""

import subprocess
import sys

import pytest

import aicore_emu as ae
from baselines import normal, numpy_quant, same_quantisation
from harness import rounded

# The peak of this process alone: ru_maxrss would start from that of its parent.
_PEAK = """
import sys
from aicore_emu.cli import main
assert main(sys.argv[1:]) == 0
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


@pytest.mark.parametrize(("rows", "length"), [(4096, 4096), (65536, 128)])
def test_per_token(compare, rows, length):
    x = normal((rows, length))

    def ours():
        return ae.run("dynamic_quant", {"x": x}, checks="basic")

    work = f"DynamicQuant per-token {rows}x{length} float16, 910B"
    compare(work, ours, "NumPy", lambda: numpy_quant(x), check=same_quantisation)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(("rows", "length"), [(4096, 4096), (16384, 16384)])
def test_peak_memory(figure, rows, length):
    line = f"run dynamic_quant --shape {rows},{length} --checks basic --no-reference"
    for _ in range(2):  # the first may have to compile, which takes memory of its own
        done = subprocess.run(
            [sys.executable, "-c", _PEAK, *line.split()], capture_output=True, text=True, check=True
        )
    beyond = 1024 * int(done.stdout.split()[-1]) - rows * (3 * length + 4)
    work = f"DynamicQuant {rows}x{length}: peak memory beyond inputs and outputs"
    figure(work, f"{rounded(beyond / 1e6)} MB")
