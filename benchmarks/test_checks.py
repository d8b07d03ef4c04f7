"""What the full checks cost, beside the basic ones."""

import subprocess
import sys

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.runtime.execute import dry_run
from aicore_emu.runtime.results import LaunchOptions
from baselines import match_the_formula, normal
from support.operators import case_for

# The peak of this process alone: ru_maxrss would start from that of its parent.
_PEAK = """
import sys
import aicore_emu as ae
import numpy as np

def peak():
    return int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])

x = np.ones((int(sys.argv[1]), 128), np.float16)
ae.run("dynamic_quant", {"x": x[:4096]}, checks="full")
ae.run("dynamic_quant", {"x": x}, checks="basic")
before = peak()
ae.run("dynamic_quant", {"x": x}, checks="full")
print(peak() - before)
"""


def quantise(x, checks, soc=None):
    return lambda: ae.run("dynamic_quant", {"x": x}, checks=checks, soc=soc)


@pytest.mark.parametrize("soc", ["910B1", "310P3", "950"])
@pytest.mark.parametrize(("rows", "length"), [(4096, 4096), (65536, 128)])
def test_beside_basic(compare, soc, rows, length):
    x, work = normal((rows, length)), f"Full checks, DynamicQuant {rows}x{length}, {soc}"
    full, basic = quantise(x, "full", soc), quantise(x, "basic", soc)
    compare(work, full, "basic checks", basic, check=match_the_formula)


def test_ten_times_the_rows(compare):
    x = normal((163840, 128))
    tenths = [quantise(part, "full") for part in x.reshape(10, -1, 128)]
    work, baseline = "Full checks, DynamicQuant 163840x128", "ten runs of 16384x128"
    compare(
        work,
        quantise(x, "full"),
        baseline,
        lambda: [run() for run in tenths],
        check=lambda whole, parts: match_the_formula(whole, *parts),
    )


@asc.kernel
def scatter(x, rows, y):
    pipe, queue = asc.TPipe(), asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 2)
    pipe.init_buffer(queue, 2, 32)
    for row in range(asc.get_block_idx(), rows.get_size(), asc.get_block_num()):
        tile = queue.alloc_tensor(x.dtype)
        asc.data_copy(tile, x[8 * row :], 8)
        queue.enque(tile)
        tile = queue.deque(x.dtype)
        asc.data_copy(y[8 * rows.get_int(row) :], tile, 8)
        queue.free_tensor(tile)


def test_a_scatter_of_ten_times_the_rows(compare):
    def scatters(count, times):
        rows = np.random.default_rng(0).permutation(count).astype(np.int32)
        x = normal((count, 8), np.float32)
        y = np.zeros_like(x)

        def run():
            for _ in range(times):
                ae.launch(scatter, [x, rows, y], block_dim=48)
            return x, rows, y

        return run

    def check(*both):
        return all(np.array_equal(y[rows], x) for x, rows, y in both)

    work, baseline = "Full checks, a scatter of 200000 rows", "ten of 20000 rows"
    compare(work, scatters(200_000, 1), baseline, scatters(20_000, 10), check=check)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_memory_at_ten_times_the_rows(figure):
    def beyond_basic(rows):
        command = [sys.executable, "-c", _PEAK, str(rows)]
        return 1024 * int(subprocess.run(command, capture_output=True, check=True).stdout) / 1e6

    small, large = beyond_basic(262144), beyond_basic(2621440)
    work = "Full checks, DynamicQuant 2621440x128: peak memory beyond basic checks"
    figure(work, f"{large:.0f} MB", f"{small:.0f} MB for a tenth of the rows")


@pytest.mark.parametrize("shape", [(4096, 4096), (2**18, 4096)])
def test_a_checked_dry_run(compare, shape):
    case = case_for("dynamic_quant", shape=shape)

    def vet(checks):
        return dry_run(case, LaunchOptions(checks=checks, dry=True)).launch

    def check(full, basic):
        """A dry run has no outputs, so its findings and its buffers are compared."""
        assert not full.faults
        assert not basic.faults
        assert any(full.allocations)
        assert list(map(list, full.allocations)) == list(map(list, basic.allocations))

    work = f"Dry run with full checks, DynamicQuant {shape[0]}x{shape[1]}"
    compare(work, lambda: vet("full"), "basic checks", lambda: vet("basic"), check=check)
