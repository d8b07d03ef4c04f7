"""Objects in a user's Python file, named as `file.py` or `file.py:name`."""

import importlib.machinery
import importlib.util
import re
import sys
import traceback
import zlib
from pathlib import Path
from types import ModuleType

from aicore_emu.errors import EmulatorError
from aicore_emu.files.paths import user_path

_REFERENCE = re.compile(r"(.+\.py)(?::(\w+))?", re.IGNORECASE)
_loaded: dict[Path, tuple[bytes, ModuleType]] = {}


def split_reference(text: str) -> tuple[Path, str | None] | None:
    """The file and the name in `file.py[:name]`, or None if the text is something else."""
    match = _REFERENCE.fullmatch(text)
    return (user_path(match[1]), match[2]) if match else None


def load_module(path: Path) -> ModuleType:
    """Run a file as a module: once, and again whenever its text has changed."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise EmulatorError(f"cannot read {path}: {error.strerror}") from error
    full = path.resolve()
    if full in _loaded and _loaded[full][0] == source:
        return _loaded[full][1]

    # The same name in every process, for pickles and compile caches; unlike any installed module's.
    name = re.sub(r"\W", "_", f"{full.stem}_{zlib.crc32(bytes(full)):08x}")
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None))
    module.__file__ = str(full)
    sys.modules[name] = module
    if str(full.parent) not in sys.path:
        sys.path.append(str(full.parent))  # so that it can import the files beside it
    try:
        # Not through a loader, whose bytecode cache misses two edits within a second.
        exec(compile(source, str(full), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise EmulatorError(f"cannot load {path}: {describe_error(error, str(full))}") from error
    _loaded[full] = source, module
    return module


def load_object(path: Path, name: str) -> object:
    try:
        return getattr(load_module(path), name)
    except AttributeError:
        raise EmulatorError(f"{path} defines no {name}") from None


def describe_error(error: BaseException, file: str | None) -> str:
    """An exception in one line, with the last line of `file` that it passed through."""
    text = str(error)
    if not isinstance(error, EmulatorError):
        text = f"{type(error).__name__}: {' '.join(text.split())}"
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    return (
        f"{text} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else text
    )
