"""Which lines and branches of an operator's tiling and kernel have run.

    with coverage.recording() as seen:
        ...  # tilings and launches
    print(coverage.Report.of(seen.counts, seen.known).text())

Nothing else imports this package until a recording is in force: see `in_force.recordings`.
"""

from aicore_emu.coverage.branches import Branch, Role
from aicore_emu.coverage.recordings import Recording, recording
from aicore_emu.coverage.report import Report

__all__ = ["Branch", "Recording", "Report", "Role", "recording"]
