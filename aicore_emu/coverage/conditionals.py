"""Which arms of a C++ file's `#if`s a build has kept."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from aicore_emu.coverage.branches import FILE, KEPT, Branch, Role

_COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')|//[^\n]*|/\*.*?\*/""", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)(?:\\\n|.)*", re.MULTILINE)
_LINE_MARKER = re.compile(r'# (\d+) "(.*)"')


class Directive(NamedTuple):
    line: int
    name: str
    text: str

    @property
    def lines(self) -> range:
        return range(self.line, self.line + self.text.count("\n") + 1)


def code_of(file: str) -> str:
    """Its text with the same lines, and no comments."""
    text = Path(file).read_text(encoding="utf-8-sig", errors="replace")
    return _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)


def directives(code: str) -> Iterator[Directive]:
    line, offset = 1, 0
    for found in _DIRECTIVE.finditer(code):
        line, offset = line + code.count("\n", offset, found.start()), found.start()
        yield Directive(line, found[1], found[0])


def arms(code: str) -> Iterator[range]:
    """The lines of each, from its own directive up to the next of its `#if`."""
    starts: list[int] = []
    for line, name, _ in directives(code):
        if name.startswith(("el", "endif")) and starts:
            yield range(starts.pop(), line)
        if name.startswith(("if", "el")):
            starts.append(line)


def marks(role: Role, files: Collection[str], preprocessed: str) -> Iterator[Branch]:
    kept = _lines_with_text(preprocessed)
    for file in files:
        yield Branch(role, file, 1, FILE)
        for arm in arms(code_of(file)):
            if not kept[file].isdisjoint(arm):
                yield Branch(role, file, arm.start, KEPT)


def _lines_with_text(preprocessed: str) -> dict[str, set[int]]:
    files: dict[str, set[int]] = defaultdict(set)
    lines, number = set[int](), 0
    for text in preprocessed.split("\n"):
        if marker := _LINE_MARKER.match(text):
            name = os.fsencode(marker[2]).decode("unicode_escape").encode("latin-1")
            lines, number = files[os.path.normpath(os.fsdecode(name))], int(marker[1])
            continue
        if text.strip():
            lines.add(number)
        number += 1
    return files
