"""Builds that are found again with no run of the compiler, by the files that it read last time."""

import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from aicore_emu.cpp.builds import built_path, cached_build
from aicore_emu.cpp.source import stamp_of
from aicore_emu.jit.store import compile_lock, use

_DEEPEST_INCLUDE = 4
_PREREQUISITE = re.compile(r"(?:\\[ #]|\S)+")


class Built(NamedTuple):
    folder: Path
    files: tuple[str, ...]
    """All that went into it, but for the system's headers."""


def listing_flags(folder: Path) -> tuple[str | Path, ...]:
    """With which a build in `folder` has the compiler list what it reads."""
    return "-MMD", "-MT", "built", "-MF", folder / "read.d"


def files_read(folder: Path) -> tuple[str, ...]:
    rule = os.fsdecode((folder / "read.d").read_bytes()).replace("\\\n", " ")
    names = (re.sub(r"\\([ #])|\$(\$)", r"\1\2", name) for name in _PREREQUISITE.findall(rule)[1:])
    return tuple(dict.fromkeys(name for name in names if not name.endswith(".pch")))


def tracked_build(
    command: Sequence[str], searched: Sequence[str], build: Callable[[Path], None]
) -> Built:
    """The folder that `build` fills. `searched` is where its command looks for headers."""
    listing = built_path(command, ".files")
    if found := _find(listing, command, searched):
        return found
    with compile_lock(listing.name), tempfile.TemporaryDirectory() as drafts:
        if found := _find(listing, command, searched):
            return found
        started, draft = time.time_ns(), Path(drafts)
        build(draft)
        files = files_read(draft)
        inputs = _inputs(command, searched, files)
        if any(started < stamp[0] <= time.time_ns() for stamp in map(stamp_of, files) if stamp):
            inputs.append(str(started))  # which of its versions was read is not known

        def keep(target: Path) -> None:
            shutil.copytree(draft, target)

        folder = cached_build(inputs, ".built", keep)
        with suppress(OSError):  # a cache that cannot be written costs only time
            listing.write_bytes(os.fsencode("\0".join(files)))
        return Built(folder, files)


def _find(listing: Path, command: Sequence[str], searched: Sequence[str]) -> Built | None:
    with suppress(OSError, ValueError):
        files = tuple(os.fsdecode(listing.read_bytes()).split("\0"))
        folder = built_path(_inputs(command, searched, files), ".built")
        if use(listing) and use(folder):
            return Built(folder, files)
    return None


def _inputs(command: Sequence[str], searched: Sequence[str], files: Sequence[str]) -> list[str]:
    names = {name for file in files for name in file.split(os.sep)[-_DEEPEST_INCLUDE:]}
    folders = dict.fromkeys([*searched, *map(os.path.dirname, files)])
    rivals = (path for folder in folders for path in _rivals(folder, names, _DEEPEST_INCLUDE))
    return [*command, *files, *map(_content, files), *rivals]


def _rivals(folder: str, names: set[str], depth: int) -> Iterator[str]:
    """The files that could be found in place of one that was read. A new one means a new build."""
    with suppress(OSError):
        for name in sorted(names.intersection(os.listdir(folder))):
            if not os.path.isdir(path := os.path.join(folder, name)):
                yield path
            elif depth > 1:
                yield from _rivals(path, names, depth - 1)


def _content(file: str) -> str:
    return hashlib.blake2b(Path(file).read_bytes(), digest_size=16).hexdigest()
