"""Paths as people type them."""

import os
from pathlib import Path


def user_path(text: str | os.PathLike[str]) -> Path:
    """With `~` expanded. `Path.expanduser` would raise for a name such as `~old.csv`."""
    return Path(os.path.expanduser(text))
