"""A C++ file, preprocessed. That text is all that a build depends on, and all that we read."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from aicore_emu.cpp import diagnostics
from aicore_emu.cpp.builds import header_folder
from aicore_emu.cpp.diagnostics import CompileError, explaining
from aicore_emu.cpp.staging import unstaged
from aicore_emu.cpp.toolchain import Toolchain, ToolError, find_toolchain, run
from aicore_emu.cpp.unemulated import BASIC_HEADER, LACKING_HEADER

INCLUDE = Path(__file__).with_name("include")
DIALECT = (
    "-std=gnu++17",
    "-fsigned-char",
    "-fdeclspec",  # for the properties of include/aicore/fields.h
    "-w",
    *diagnostics.FLAGS,
    # The vendor's compiler lets these pass.
    "-Wno-c++11-narrowing",
    "-Wno-missing-template-arg-list-after-template-kw",
    "-Wno-enum-constexpr-conversion",
    "-Wno-register",
    *("-Xclang", "-ffloat16-excess-precision=none", "-Xclang", "-fbfloat16-excess-precision=none"),
)
_LINE_MARKER = re.compile(r'^# (\d+) "(.*)"([ \d]*)\n', re.MULTILINE)
_OLD_QUALIFIER = re.compile(r"\[aicore\](?=\s*[A-Za-z_])")
"""What `__aicore__` stands for in the vendor's compiler. It is not C++."""
_SETTLED_NS = 50_000_000
"""A file changed more recently than this may change again with the same time stamp."""

_Stamp = tuple[int, int, int] | None


@dataclass(frozen=True)
class Preprocessed:
    path: str
    toolchain: Toolchain
    text: str = ""
    user_files: frozenset[str] = frozenset()
    """Those that are neither ours nor the compiler's."""
    user_text: str = field(default="", repr=False)
    """The part of the text that comes from them, with its line markers."""
    lacking_headers: tuple[str, ...] = ()
    """The vendor's, which it includes and we do not have. That matters only if it uses them."""
    stamps: Mapping[str, _Stamp] | None = field(default=None, repr=False)

    def is_current(self) -> bool:
        stamps = self.stamps
        return stamps is not None and all(stamp_of(path) == was for path, was in stamps.items())

    def with_text(self, text: str) -> Self:
        return replace(self, text=text)

    def text_without_paths(self, prefix: str = "") -> tuple[str, list[str]]:
        """The text with each file named by `prefix` and a number, and the files in that order."""
        numbers: dict[str, int] = {}

        def rename(marker: re.Match[str]) -> str:
            if marker[2].startswith("<"):
                return marker[0]
            number = numbers.setdefault(_file_of(marker), len(numbers))
            return f'# {marker[1]} "{prefix}{number}"{marker[3]}\n'

        return _LINE_MARKER.sub(rename, self.text), list(numbers)

    def site_at(self, offset: int) -> str:
        """`file:line` of a place in `user_text`."""
        *_, marker = _LINE_MARKER.finditer(self.user_text, 0, offset)
        line = int(marker[1]) + self.user_text.count("\n", marker.end(), offset)
        return f"{_file_of(marker)}:{line}"


def stamp_of(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size, status.st_ino


def _file_of(marker: re.Match[str]) -> str:
    return os.path.normpath(
        os.fsdecode(os.fsencode(marker[2]).decode("unicode_escape").encode("latin-1"))
    )


def _is_vendors(header: str) -> bool:
    return bool(BASIC_HEADER.fullmatch(header) or LACKING_HEADER.fullmatch(header))


def _run_with_stand_ins(
    command: Sequence[str | Path], source: Preprocessed
) -> tuple[str, list[str]]:
    """`kernel_operator.h` stands in for each of the vendor's headers that is not found.

    So a needless include does no harm, and the compiler goes on to all the names that are lacking.
    """
    headers: list[str] = []
    while True:
        stand_ins = dict.fromkeys(headers, "#include <kernel_operator.h>\n")
        more = ("-idirafter", header_folder(stand_ins)) if headers else ()
        try:
            with explaining(source):
                return run([*command, *more]), headers
        except CompileError as error:
            header = error.missing_header or ""
            if header in headers or not _is_vendors(header):
                raise
            headers.append(header)
            with suppress(ToolError):  # one run that lists all the others spares a run for each
                listed = filter(_is_vendors, run([*command, "-M", "-MG"]).split())
                headers = list(dict.fromkeys([*headers, *listed]))


def preprocess(
    path: str, defines: Mapping[str, str], include: Sequence[str], flags: Sequence[str | Path]
) -> Preprocessed:
    """`path` and `include` are absolute. `flags` name our own headers."""
    source, started = Preprocessed(path, find_toolchain()), time.time_ns()
    command = [*source.toolchain.compiler, *DIALECT, "-fPIC", *flags]
    command += (f"-I{folder}" for folder in include)
    command += (f"-D{name}={value}" for name, value in defines.items())
    text, stood_in = _run_with_stand_ins([*command, "-E", "-xc++", path], source)
    source = replace(source, lacking_headers=tuple(filter(LACKING_HEADER.fullmatch, stood_in)))
    text = _OLD_QUALIFIER.sub("", text)
    text = _LINE_MARKER.sub(lambda marker: marker[0].replace(marker[2], unstaged(marker[2])), text)
    markers = list(_LINE_MARKER.finditer(text))
    stops = [marker.start() for marker in markers[1:]] + [len(text)]
    own = [
        (marker, stop)
        for marker, stop in zip(markers, stops, strict=True)
        if "3" not in marker[3] and not marker[2].startswith("<")
    ]
    files = frozenset(_file_of(marker) for marker, _ in own)
    # A new file in any of these folders could be found in place of one that was included.
    folders = {*include, *map(os.path.dirname, files)}
    stamps = {watched: stamp_of(watched) for watched in (*files, *folders)}
    settled = all(not stamp or stamp[0] < started - _SETTLED_NS for stamp in stamps.values())
    user_text = "".join(text[marker.start() : stop] for marker, stop in own)
    return replace(
        source, text=text, user_files=files, user_text=user_text, stamps=stamps if settled else None
    )
