"""Objects in a user's Python file, named as `file.py` or `file.py:name`."""

import re
import traceback
from bdb import BdbQuit
from pathlib import Path
from types import ModuleType

from aicore_emu.errors import EmulatorError
from aicore_emu.files.checkouts import Checkout
from aicore_emu.files.paths import user_path
from aicore_emu.files.sources import is_library

_REFERENCE = re.compile(r"(.+\.py)(?::(\w+))?", re.IGNORECASE)


def split_reference(text: str) -> tuple[Path, str | None] | None:
    """The file and the name in `file.py[:name]`, or None if the text is something else."""
    match = _REFERENCE.fullmatch(text)
    return (user_path(match[1]), match[2]) if match else None


def load_module(path: Path) -> ModuleType:
    """Run a file as a module: once, and again whenever it or anything that it reaches changes."""
    try:
        path.open("rb").close()
    except OSError as error:
        raise EmulatorError(f"cannot read {path}: {error.strerror}") from error
    file = str(path.resolve())
    try:
        return Checkout(file).load()
    except BdbQuit:
        raise
    except (Exception, SystemExit) as error:
        raise EmulatorError(f"cannot load {path}: {describe_error(error, file)}") from error


def load_object(path: Path, name: str) -> object:
    try:
        return getattr(load_module(path), name)
    except AttributeError:
        raise EmulatorError(f"{path} defines no {name}") from None


def describe_error(error: BaseException, file: str | None) -> str:
    """An exception in one line, with the last line that it passed in the user's code or `file`."""
    text = str(error)
    if not isinstance(error, EmulatorError):
        text = f"{type(error).__name__}: {' '.join(text.split())}"
    passed = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in passed if frame.filename == file or not is_library(frame.filename)]
    return (
        f"{text} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else text
    )
