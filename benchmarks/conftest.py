"""Every benchmark is a ratio: our call and a baseline, timed one after the other in this process.

A target that is missed shows in the table and fails nothing, since a busy machine would miss it.
"""

import os
import time
import timeit
from dataclasses import dataclass

import pytest

# Triton reads this when it is first imported, which torch.compile does too.
os.environ["TRITON_INTERPRET"] = "1"

_SECONDS = 1.0
_ROWS = pytest.StashKey[list]()


@dataclass(frozen=True)
class Row:
    work: str
    baseline: str
    ours: float
    theirs: float
    speedup: float | None
    slowdown: float | None

    def cells(self):
        if self.slowdown is None:
            ratio = self.theirs / self.ours
            found, met = f"{ratio:.3g}x the speed", ratio >= (self.speedup or 0)
            target = f"at least {self.speedup:g}x" if self.speedup else ""
        else:
            ratio = self.ours / self.theirs
            found, met = f"{ratio:.3g}x the time", ratio <= self.slowdown
            target = f"at most {self.slowdown:g}x"
        times = (f"{1e3 * seconds:.4g}" for seconds in (self.ours, self.theirs))
        return self.work, self.baseline, *times, found, target + ("" if met else ": **missed**")


def _rounds(call):
    """Warms the call, and says how often to repeat it."""
    call()
    return max(3, min(200, int(_SECONDS / timeit.timeit(call, number=1))))


@pytest.fixture(autouse=True)
def _bytecode_is_cached(monkeypatch):
    """For the processes that we start: an installed package has its bytecode, as Numba does."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture
def compare(benchmark, request):
    """`compare(work, ours, "NumPy", theirs, speedup=10)`, or with `slowdown=` for "at most".

    Best of several warm rounds each. Calling it again in one test reuses our time.
    """
    rows = request.config.stash.setdefault(_ROWS, [])

    def run(work, ours, baseline, theirs, *, speedup=None, slowdown=None):
        if benchmark.stats is None:
            time.sleep(0.2)  # a peer's threads may still be spinning
            benchmark.pedantic(ours, rounds=_rounds(ours))
        best = min(timeit.repeat(theirs, number=1, repeat=_rounds(theirs)))
        benchmark.extra_info[baseline] = best
        rows.append(Row(work, baseline, benchmark.stats.stats.min, best, speedup, slowdown))

    return run


@pytest.fixture
def figure(request):
    """`figure(work, "12 MB", "at most 300 MB")`: for what is not a ratio of times."""
    return lambda *cells: request.config.stash.setdefault(_ROWS, []).append(cells)


def pytest_terminal_summary(terminalreporter, config):
    found = config.stash.get(_ROWS, [])
    heading = "Work", "Baseline", "Ours, ms", "Baseline, ms", "Ratio", "Target"
    tables = (
        (heading, [row.cells() for row in found if isinstance(row, Row)]),
        (("Work", "Measured", "Target"), [row for row in found if not isinstance(row, Row)]),
    )
    for heading, rows in tables:
        if rows:
            terminalreporter.write_line("")
            for cells in (heading, ["---"] * len(heading), *rows):
                terminalreporter.write_line(f"| {' | '.join(cells)} |")
