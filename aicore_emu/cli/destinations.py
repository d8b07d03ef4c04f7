"""The check that every command makes of the files that it is about to write."""

import os
from collections.abc import Iterable
from pathlib import Path

from aicore_emu.errors import EmulatorError
from aicore_emu.files.atomic import check_writable
from aicore_emu.files.paths import user_path
from aicore_emu.files.python import split_reference


def check_destinations(written: Iterable[Path | None], read: Iterable[str | Path | None]) -> None:
    """Refuse now what could not be written later, or would replace a file that is needed.

    `read` holds arguments as they were typed: paths, `FILE.py:NAME`, or names that are no file.
    """
    sources = (_file_in(str(each)) for each in read if each)
    taken = {os.path.realpath(path) for path in sources if os.path.exists(path)}
    for path in filter(None, written):
        check_writable(path)
        if (target := os.path.realpath(path)) in taken:
            raise EmulatorError(f"writing {path} would overwrite a file that this command uses")
        taken.add(target)


def _file_in(argument: str) -> Path:
    reference = split_reference(argument)
    return reference[0] if reference else user_path(argument)
