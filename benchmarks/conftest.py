"""The options and fixtures of the benchmarks. docs/performance.md describes the method."""

import os
from pathlib import Path

import pytest

import harness

# Triton reads this when it is first imported, which torch.compile does too.
os.environ["TRITON_INTERPRET"] = "1"

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
_ROWS = pytest.StashKey[list]()


def pytest_addoption(parser):
    add = parser.getgroup("benchmarks").addoption
    add("--against", type=Path, metavar="PATH", help="Also measure beside the version at PATH.")
    add("--rounds", type=int, help="Time each pair this often.")
    add("--update-page", action="store_true", help="Write the table into docs/performance.md.")


@pytest.fixture(scope="session", autouse=True)
def _bytecode_is_cached(tmp_path_factory):
    """For the processes that we start, since an installed package has its bytecode."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
        yield


@pytest.fixture(autouse=True)
def _unfused(monkeypatch):
    """Or else a row would be fused or not, by how much the rows before it had run its kernel."""
    monkeypatch.setenv("AICORE_EMU_FUSION", "never")


@pytest.fixture
def figure(request):
    """`figure(work, "12 MB")` adds a row for what is not a pair of times."""
    rows = request.config.stash.setdefault(_ROWS, [])
    return lambda work, measured, comparison="": rows.append((work, measured, comparison))


@pytest.fixture
def compare(figure, request):
    """`compare(work, ours, "NumPy", theirs, check=...)` checks a pair, times it and adds its row.

    With `cases`, the number of cases that a call handles, the row gives a rate.
    """

    def run(work, ours, baseline, theirs, *, check, warm=True, cases=None):
        times = harness.time_pair(ours, theirs, check, request.config.option.rounds, warm)
        if cases:
            measured = f"{harness.rounded(cases / times[0])} a second"
        else:
            measured = harness.duration(times[0])
        figure(work, measured, harness.comparison(*times, baseline))

    return run


def pytest_terminal_summary(terminalreporter, exitstatus, config):
    rows = config.stash.get(_ROWS, [])
    if not rows:
        return
    terminalreporter.write_line(f"\n{harness.table(rows)}\n")
    if config.option.update_page and exitstatus == pytest.ExitCode.OK:
        harness.write_table(PAGE, rows)
        terminalreporter.write_line(f"The table is now in {PAGE}.")
    elif config.option.update_page:
        terminalreporter.write_line(f"{PAGE} is unchanged, because the run did not pass.")
