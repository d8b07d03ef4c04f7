import json
import signal
from collections import Counter
from dataclasses import dataclass

import ml_dtypes  # noqa: F401 (lets tests name bfloat16 to NumPy)
import pytest
from hypothesis import settings

from aicore_emu.cli import main
from support.samples import WANTS_SHARED

# No deadline: the first example of a test may have to compile a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the processes that its tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_terminal_summary(terminalreporter):
    """Says what went untested for want of the vendor's data, which a count of skips would hide."""
    skipped = Counter()
    for report in terminalreporter.stats.get("skipped", []):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason.startswith(WANTS_SHARED):
            skipped[report.nodeid.partition("[")[0], reason] += 1
    if skipped:
        terminalreporter.section("skipped for want of the vendor's data", yellow=True)
    for (test, reason), count in sorted(skipped.items()):
        cases = f" ({count} cases)" if count > 1 else ""
        terminalreporter.write_line(f"{test}{cases} {reason}")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one line of a refused request."""
        assert (self.status, self.out) == (2, "")
        (line,) = self.err.splitlines()
        assert line.startswith("error: ")
        return line


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command line in this process, in `tmp_path`. The first argument is split at spaces."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        capsys.readouterr()
        status = main([*line.split(), *map(str, more)])
        return Outcome(status, *capsys.readouterr())

    return run
