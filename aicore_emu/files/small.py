"""Reading a file that has no reason to be large."""

from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from aicore_emu.errors import EmulatorError


def read_small(path: Path | BinaryIO, limit: int) -> bytes:
    name = path if isinstance(path, Path) else "the input"
    try:
        with path.open("rb") if isinstance(path, Path) else nullcontext(path) as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise EmulatorError(f"cannot read {name}: {error.strerror or error}") from error
    if len(data) > limit:
        raise EmulatorError(f"{name} is too large: the limit is {limit:,} bytes")
    return data


def to_text(data: bytes, name: object) -> str:
    """For formats that are ASCII but for their comments, whose encoding then does not matter."""
    if b"\0" in data:
        raise EmulatorError(f"{name} is binary or UTF-16; text must be saved as UTF-8")
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
