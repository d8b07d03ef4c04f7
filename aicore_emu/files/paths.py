"""Paths as people type them."""

import os
from pathlib import Path

from aicore_emu.errors import EmulatorError


def user_path(text: str | os.PathLike[str]) -> Path:
    """With `~` expanded. `Path.expanduser` would raise for a name such as `~old.csv`."""
    if not isinstance(text, (str, os.PathLike)) or "\0" in str(text):
        raise EmulatorError(f"a file is named by its path, not by {text!r:.60}")
    return Path(os.path.expanduser(text))
