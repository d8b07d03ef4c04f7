"""For coverage: counters in the IR of the user's functions, and reading them once it is loaded.

A module exports its counters, and a table in JSON that says what each counts.
"""

import ctypes
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from aicore_emu.coverage import conditionals
from aicore_emu.coverage.branches import Branch, Role
from aicore_emu.coverage.recordings import Counters, Recording
from aicore_emu.cpp.builds import digest, digest_of_modules
from aicore_emu.cpp.instrument import LABEL, TARGET, Function, Module, debug_of
from aicore_emu.jit.origins import real_path

_CONDITION = re.compile(r"  br i1 (%[^,]+),")
_COMPARISON = re.compile(r"  \S+ = icmp (\w+) (i32|i64) (%[^, ]+|-?\d+), (%[^, ]+|-?\d+),")
_MUST_LEAD = re.compile(r"  \S+ = (?:phi|alloca|landingpad) |   +(?:cleanup|catch|filter)|\s*$")
_NOT_THE_USERS = re.compile(r"!nosanitize|@aicore_|@llvm\.lifetime|#dbg_|@llvm\.dbg")
_OPERATORS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_WORDS_OF_A_COMPARISON = 3
"""Whether it was made, and its operands."""


def own_digest() -> str:
    """A build for coverage depends on how it is rewritten here."""
    return digest_of_modules(__file__, conditionals.__file__)


@dataclass
class _Block:
    """Basic blocks that only a sanitizer's check or a call that may throw has cut apart."""

    start: int
    """The line of the IR before which it is counted."""
    sites: set[tuple[str, int]] = field(default_factory=set)


class _Rewriter:
    def __init__(self, module: Module, role: Role, files: Collection[str], name: str) -> None:
        self._module, self._role, self._files, self._name = module, role, files, name
        self._sites: dict[str, tuple[str, int] | None] = {}
        self.branches: list[Branch] = []
        self.comparisons: list[tuple[Branch, bool]] = []
        """Each with whether it is unsigned."""

    def _site(self, line: str) -> tuple[str, int] | None:
        if not (debug := debug_of(line)) or _NOT_THE_USERS.search(line):
            return None
        if debug not in self._sites:
            file, _, number = self._module.site(debug).rpartition(":")
            self._sites[debug] = (file, int(number)) if file in self._files else None
        return self._sites[debug]

    def rewrite(self, function: Function) -> None:
        lines = function.lines
        added: dict[int, list[str]] = {}
        earlier = Counter[tuple[str, frozenset[int]]]()
        for block in self._blocks(lines):
            for file in sorted({file for file, _ in block.sites}):
                numbers = frozenset(number for each, number in block.sites if each == file)
                branch = Branch.block(self._role, file, numbers, earlier[file, numbers])
                earlier[file, numbers] += 1
                added.setdefault(block.start, []).extend(self._count([branch]))
        conditions, comparisons = Counter[tuple[str, int]](), Counter[tuple[str, int]]()
        for index, line in enumerate(lines):
            if not (site := self._site(line)):
                continue
            if (condition := _CONDITION.match(line)) and not _guards_a_static(line):
                ways = [Branch(self._role, *site, f"{conditions[site]}:{n}") for n in (0, 1)]
                conditions[site] += 1
                added.setdefault(index, []).extend(self._count(ways, condition[1]))
            elif self._role == "tiling" and (comparison := _COMPARISON.match(line)):
                name = f"{comparisons[site]} {_OPERATORS[comparison[1][-2:]]}"
                comparisons[site] += 1
                added.setdefault(index, []).extend(
                    self._note(Branch(self._role, *site, name), comparison)
                )
        function.lines = [
            each for at, line in enumerate(lines) for each in (*added.get(at, ()), line)
        ]

    def _blocks(self, lines: Sequence[str]) -> list[_Block]:
        blocks = [block := _Block(1)]
        continued: dict[str, _Block] = {}
        for index, line in enumerate(lines[1:], 1):
            if label := LABEL.match(line):
                if label[1] not in continued:
                    blocks.append(_Block(index + 1))
                block = continued.get(label[1], blocks[-1])
                continue
            if block.start == index and _MUST_LEAD.match(line):
                block.start += 1
            elif site := self._site(line):
                block.sites.add(site)
            if target := TARGET.search(line):
                if _guards_a_static(line):  # what only the first case runs is not counted
                    continued[target[1]] = _Block(0)
                elif " to label " in line or (_CONDITION.match(line) and "!nosanitize" in line):
                    continued[target[1]] = block
        return blocks

    def _count(self, branches: list[Branch], condition: str = "") -> Iterator[str]:
        """With a condition, it picks one of two branches."""
        first = len(self.branches)
        self.branches += branches
        own, slot = f"%counter.{first}", str(first)
        if condition:
            yield f"  {own}.slot = select i1 {condition}, i64 {first + 1}, i64 {first}"
            slot = f"{own}.slot"
        yield f"  {own} = getelementptr i64, ptr @{self._name}_counts, i64 {slot}"
        yield f"  {own}.old = atomicrmw add ptr {own}, i64 1 monotonic"

    def _note(self, place: Branch, comparison: re.Match[str]) -> Iterator[str]:
        predicate, kind, *operands = comparison.groups()
        first, is_unsigned = _WORDS_OF_A_COMPARISON * len(self.comparisons), predicate[0] == "u"
        self.comparisons.append((place, is_unsigned))
        widen = "bitcast" if kind == "i64" else "zext" if is_unsigned else "sext"
        for slot, value in enumerate(["1", *operands], first):
            own = f"%operand.{slot}"
            yield f"  {own}.value = {widen} {kind} {value} to i64"
            yield f"  {own} = getelementptr i64, ptr @{self._name}_operands, i64 {slot}"
            yield f"  store i64 {own}.value, ptr {own}"


def _guards_a_static(line: str) -> bool:
    """No other branch has weights before the optimiser has run."""
    return line.startswith("  br i1 ") and "!prof" in line and "!nosanitize" not in line


def _symbol(unit: str) -> str:
    return f"aicore_coverage_{digest([unit])}"


def add_counters(
    module: Module, role: Role, files: Collection[str], unit: str = "", marks: Iterable[Branch] = ()
) -> None:
    """`unit` tells apart the modules that are linked together."""
    rewriter = _Rewriter(module, role, files, name := _symbol(unit))
    for function in module.functions.values():
        if function.file in files:
            rewriter.rewrite(function)
    table = json.dumps([rewriter.branches, rewriter.comparisons, sorted(marks)]) + "\0"
    escaped = re.sub(r"[^ -~]|[\\\"]", lambda found: f"\\{ord(found[0]):02X}", table)
    operands = _WORDS_OF_A_COMPARISON * len(rewriter.comparisons)
    for part, definition in {
        "table": f'constant [{len(table)} x i8] c"{escaped}"',
        "counts": f"global [{len(rewriter.branches) + 1} x i64] zeroinitializer",
        "operands": f"global [{operands + 1} x i64] zeroinitializer",
    }.items():
        module.globals[f"@{name}_{part}"] = f"@{name}_{part} = protected {definition}, align 8"


class LoadedCounters(Counters):
    """Those that `add_counters` gave to one module of a library."""

    def __init__(self, library: ctypes.CDLL, unit: str = "") -> None:
        def words(part: str, count: int) -> np.ndarray:
            return np.asarray((ctypes.c_int64 * count).in_dll(library, f"{_symbol(unit)}_{part}"))

        table = ctypes.c_char.in_dll(library, f"{_symbol(unit)}_table")
        branches, comparisons, marks = json.loads(ctypes.string_at(ctypes.addressof(table)))
        super().__init__(
            [*map(_branch, branches)], words("counts", len(branches)), map(_branch, marks)
        )
        self._comparisons = [(_branch(place), is_unsigned) for place, is_unsigned in comparisons]
        operands = words("operands", _WORDS_OF_A_COMPARISON * len(comparisons))
        self._operands = operands.reshape(-1, _WORDS_OF_A_COMPARISON)

    def clear(self) -> None:
        super().clear()
        self._operands.fill(0)

    def add_to(self, seen: Recording) -> None:
        super().add_to(seen)
        (made,) = self._operands[:, 0].nonzero()
        for index, (_, a, b) in zip(made.tolist(), self._operands[made].tolist(), strict=True):
            place, is_unsigned = self._comparisons[index]
            seen.comparisons[place] = (a % 2**64, b % 2**64) if is_unsigned else (a, b)


def _branch(stored: list[object]) -> Branch:
    branch = Branch._make(stored)
    return branch._replace(file=real_path(branch.file))
