"""The headers that a C++ file names, found without a compiler."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

_INCLUDE = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.MULTILINE)


def named_headers(file: str, folders: Sequence[str]) -> Iterator[str]:
    """Under any #if, and at any depth. Each is given before it is read."""
    found, seen = [file], {_place(file)}
    for each in found:  # grows as it goes
        names = []
        with suppress(OSError):  # the compiler will say why
            names = _INCLUDE.findall(Path(each).read_bytes())
        for name in map(os.fsdecode, names):
            for folder in (os.path.dirname(each), *folders):
                header = os.path.normpath(os.path.join(folder, name))
                if os.path.isfile(header) and _place(header) not in seen:
                    seen.add(_place(header))
                    found.append(header)
                    yield header


def _place(file: str) -> tuple[str, str]:
    """Links to folders can give one file ever longer paths."""
    folder, name = os.path.split(file)
    return os.path.realpath(folder), name
