"""What never ran, as text, as JSON and as an lcov file."""

import linecache
import os
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self, get_args

from aicore_emu.coverage import conditionals, python_statements
from aicore_emu.coverage.branches import FILE, FOLDER, FUNCTION, KEPT, KEY, Branch, Role
from aicore_emu.errors import EmulatorError

_MOST_SHOWN = 24
"""Ranges of lines in one list of the text. The JSON and the lcov file have them all."""
_MOST_NAMES_SHOWN = 8


@dataclass(frozen=True)
class FileCoverage:
    role: Role
    path: str
    lines: Mapping[int, int]
    """How often each statement ran, by its first line, in order."""
    ways: Mapping[tuple[int, str], int]
    """How often each condition went each way, by its line and its id, in order."""
    removed: Sequence[range]
    """The arms of `#if`s that hold statements, and that no build kept. They are not counted."""

    @property
    def never_ran(self) -> list[tuple[int, int]]:
        """The first and the last line of each run of statements."""
        runs = groupby(self.lines, lambda line: self.lines[line] > 0)
        return [(min(run := [*lines]), max(run)) for has_run, lines in runs if not has_run]

    @property
    def one_way(self) -> list[int]:
        """The lines of the conditions that were tested, and always gave the same."""
        lacking = (way for way, count in self.ways.items() if not count)
        return sorted({line for line, name in lacking if self._was_tested(line, name)})

    def _was_tested(self, line: int, way: str) -> bool:
        return any(self.ways.get((line, way[:-1] + truth)) for truth in "01")

    def lcov(self) -> Iterator[str]:
        tested: dict[int, int] = defaultdict(int)
        for (line, _), count in self.ways.items():
            tested[line] += count
        # lcov wants a count for each line with a branch, though its statement starts earlier, and
        # refuses a line that ran while none of its conditions was tested.
        lines = dict(sorted({**tested, **self.lines}.items()))
        ways = {
            way: n for way, n in self.ways.items() if bool(tested[way[0]]) == bool(lines[way[0]])
        }
        yield from (f"TN:{self.role}", f"SF:{self.path}")
        for (line, way), count in ways.items():
            taken = count if self._was_tested(line, way) else "-"
            yield f"BRDA:{line},{way.replace(':', ',')},{taken}"
        yield from (f"BRF:{len(ways)}", f"BRH:{_hit(ways)}")
        yield from (f"DA:{line},{count}" for line, count in lines.items())
        yield from (f"LF:{len(lines)}", f"LH:{_hit(lines)}", "end_of_record")


@dataclass(frozen=True)
class Report:
    files: Sequence[FileCoverage]
    unchosen_keys: Mapping[int, str]
    """Those that a C++ kernel handles or declares, each with what it stands for, if it is said."""
    unused_shared_files: Sequence[str]
    """Those outside an operator's folder of which nothing ran. They are not counted."""

    @classmethod
    def of(cls, counts: Mapping[Branch, int], known: Iterable[Branch]) -> Self:
        """From the sum of any recordings' `counts`, and the union of their `known`."""
        by_file: dict[tuple[Role, str], dict[Branch, int]] = defaultdict(dict)
        keys: dict[int, str] = {}
        chosen: set[int] = set()
        folders: tuple[str, ...] = ()
        for branch in sorted({*known, *counts}):
            if branch.id == FOLDER:
                folders += (os.path.join(branch.file, ""),)
            elif branch.tiling_key is None:
                by_file[branch.role, branch.file][branch] = counts.get(branch, 0)
            elif counts.get(branch):
                chosen.add(branch.tiling_key)
            else:
                keys[branch.tiling_key] = max(keys.get(branch.tiling_key, ""), branch.id)
        in_order = sorted(by_file, key=lambda each: get_args(Role).index(each[0]))
        files = [_file_coverage(*each, by_file[each]) for each in in_order]
        own, shared = [], set()
        for file in files:
            if not folders or file.path.startswith(folders) or _hit(file.lines):
                own.append(file)
            elif file.lines:
                shared.add(file.path)
        return cls(
            [file for file in own if file.lines or file.removed],
            {key: keys[key].removeprefix(KEY) for key in sorted(keys.keys() - chosen)},
            sorted(shared),
        )

    def totals(self, role: Role) -> dict[str, int]:
        files = [file for file in self.files if file.role == role]
        return {
            "lines": sum(len(file.lines) for file in files),
            "lines_run": sum(_hit(file.lines) for file in files),
            "branches": sum(len(file.ways) for file in files),
            "branches_taken": sum(_hit(file.ways) for file in files),
        }

    def text(self) -> str:
        return "\n".join(self._text_lines())

    def _text_lines(self) -> Iterator[str]:
        folders = [os.path.dirname(file.path) for file in self.files if os.path.isabs(file.path)]
        root = os.path.join(os.path.commonpath(folders), "") if folders else ""
        for role in get_args(Role):
            totals = self.totals(role)
            if not totals["lines"]:
                yield f"{role}: no line was recorded"
                continue
            summary = "{lines_run} of {lines} lines ran, {branches_taken} of {branches} branches"
            yield f"{role}: {summary.format_map(totals)}"
            for file in self.files:
                if file.role == role and (gaps := "; ".join(_gaps(file))):
                    yield f"  {file.path.removeprefix(root)}: {gaps}"
        if keys := [*self.unchosen_keys.values()]:
            yield f"tiling keys that no case chose: {_listed(keys, _MOST_NAMES_SHOWN)}"
        if names := [*map(os.path.basename, self.unused_shared_files)]:
            yield f"not counted, as shared and unused: {_listed(names, _MOST_NAMES_SHOWN)}"

    def document(self) -> dict[str, Any]:
        """For JSON."""
        files = [
            {
                "role": file.role,
                "file": file.path,
                "never_ran": [*map(list, file.never_ran)],
                "one_way": file.one_way,
                "removed": [[arm[0], arm[-1]] for arm in file.removed],
            }
            for file in self.files
        ]
        totals: dict[str, Any] = {role: self.totals(role) for role in get_args(Role)}
        return totals | {
            "files": files,
            "unchosen_keys": [*self.unchosen_keys],
            "unused_shared_files": [*self.unused_shared_files],
        }

    def lcov(self) -> str:
        return "".join(f"{line}\n" for file in self.files if file.lines for line in file.lcov())


def _file_coverage(role: Role, path: str, counts: Mapping[Branch, int]) -> FileCoverage:
    by_line: dict[int, int] = {}
    for branch, count in counts.items():
        for line in branch.lines:
            by_line[line] = max(by_line.get(line, 0), count)
    try:
        statements, removed = _statements(path, counts, by_line)
    except (OSError, SyntaxError) as error:
        raise EmulatorError(f"cannot read {path} to report its coverage: {error}") from None
    lines: dict[int, int] = {}
    for own in sorted(statements, key=lambda own: own.start):
        lines[own.start] = max(lines.get(own.start, 0), *(by_line.get(line, 0) for line in own))
    counted = {line for own in statements for line in own}
    ways = {(b.line, b.id): count for b, count in counts.items() if b.is_way and b.line in counted}
    return FileCoverage(role, path, lines, ways, removed)


def _statements(
    path: str, known: Iterable[Branch], compiled: Mapping[int, int]
) -> tuple[list[range], list[range]]:
    """The lines of each statement, and of each part that the preprocessor removed."""
    marked: dict[str, set[int]] = defaultdict(set)
    for branch in known:
        marked[branch.id].add(branch.line)
    if FILE not in marked:
        linecache.checkcache(path)
        if not (text := "".join(linecache.getlines(path))):  # typed at a prompt
            return [range(line, line + 1) for line in compiled], []
        return [*python_statements.statements(text, marked[FUNCTION])], []

    from aicore_emu.coverage import cpp_statements  # here, since it loads the parser

    code = conditionals.code_of(path)
    lines, arms = code.split("\n"), cpp_statements.removed(code, marked[KEPT])
    removed = [
        arm
        for arm in arms
        if not any(arm.start in other[1:] for other in arms)
        and any(";" in text and "#" not in text for text in lines[arm.start : arm[-1]])
    ]
    return [*cpp_statements.statements(code, marked[KEPT], compiled.keys())], removed


def _hit(counts: Mapping[Any, int]) -> int:
    return sum(count > 0 for count in counts.values())


def _gaps(file: FileCoverage) -> Iterator[str]:
    if file.lines and not _hit(file.lines):
        yield "nothing ran"
        return
    # A condition before a line that never ran would tell the same twice.
    starts, unrun = [*file.lines], {first for first, _ in file.never_ran}
    one_way = [
        line for line in file.one_way if unrun.isdisjoint(starts[bisect(starts, line) :][:1])
    ]
    for label, ranges in {
        "never ran": file.never_ran,
        "only one way": [(line, line) for line in one_way],
        "removed by #if": [(arm[0], arm[-1]) for arm in file.removed],
    }.items():
        if ranges:
            shown = [f"{first}-{last}" if last > first else str(first) for first, last in ranges]
            yield f"{label} {_listed(shown, _MOST_SHOWN)}"


def _listed(items: Sequence[str], most: int) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")
