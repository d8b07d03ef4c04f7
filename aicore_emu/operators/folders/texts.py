"""The text of a folder's files, any of which may be missing."""

import glob
import os
from pathlib import Path

from aicore_emu.errors import EmulatorError
from aicore_emu.files.small import read_small, to_text

_MOST_BYTES = 64 << 20


def read_text(file: Path) -> str:
    """Empty for a file that is not there. Only ASCII matters to us."""
    if not os.path.exists(file):
        return ""
    if not os.path.isfile(file):  # reading a pipe would wait for ever
        raise EmulatorError(f"{file} is no regular file")
    return to_text(read_small(file, _MOST_BYTES), file)


def matching(folder: Path, pattern: str) -> list[Path]:
    """Sorted. Unlike `Path.glob`, it passes over what cannot be reached."""
    return sorted(folder / name for name in glob.glob(pattern, root_dir=folder))
