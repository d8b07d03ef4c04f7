"""Writing a file so that a failure leaves the old one whole."""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from aicore_emu.errors import EmulatorError


def check_writable(path: Path) -> None:
    """Refuse a destination now, rather than after the work that was to go there."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise EmulatorError(f"cannot write {path}: it is not a regular file")
    if not target.parent.is_dir():
        raise EmulatorError(f"cannot write {path}: there is no folder {target.parent}")
    if not all(os.access(p, os.W_OK) for p in (target.parent, target) if p.exists()):
        raise EmulatorError(f"cannot write {path}: permission denied")


def remove_quietly(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


class _CheckedStream(io.BufferedWriter):
    """Hides its descriptor. NumPy would write to that itself, and miss an error on closing."""

    def fileno(self) -> int:
        raise io.UnsupportedOperation("fileno")


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only once the block has ended without an error."""
    check_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        with io.FileIO(draft, "x") as file, _CheckedStream(file) as stream:
            yield stream
            stream.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except EmulatorError:
        raise
    except Exception as error:  # each format's library has errors of its own
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise EmulatorError(f"cannot write {path}: {cause}") from error
    finally:
        remove_quietly(draft)
