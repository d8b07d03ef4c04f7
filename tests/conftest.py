import json
from dataclasses import dataclass

import ml_dtypes  # noqa: F401 (lets tests name bfloat16 to NumPy)
import pytest
from hypothesis import settings

from aicore_emu.cli import main

# No deadline: the first example of a test may have to compile a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
