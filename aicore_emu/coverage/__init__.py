"""Which lines and branches of an operator's tiling and kernel have run.

    with coverage.recording() as seen:
        ...  # tilings and launches
    seen.counts, seen.known

Nothing else imports this package until a recording is in force: see `in_force.recordings`.
"""

from aicore_emu.coverage.branches import Branch, Role
from aicore_emu.coverage.recordings import Recording, recording

__all__ = ["Branch", "Recording", "Role", "recording"]
