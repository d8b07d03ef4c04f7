"""Finds, in a kernel's unoptimised IR, the loops that wait for another core to write GM.

A loop waits if a value that it reads decides when it ends, and it reads one place again and again.
`lang/polling_loops.py` does the same for Python, and says why a run cannot tell.
"""

import ctypes
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from aicore_emu.cpp.instrument import Function, Module
from aicore_emu.machine.state import Poll

_EXPORT = "aicore_polling_lines"
_NAME = r'(?:[-\w$.]+|"[^"]*")'
_VALUE = re.compile(rf"(?<!label )%{_NAME}")
_LABEL = re.compile(rf"({_NAME}):")
_TARGET = re.compile(rf"label %({_NAME})")
_CALLEE = re.compile(rf"\bcall [^@]*(@{_NAME})\(")
_POINTER = re.compile(rf", ptr (?:addrspace\(\d+\) )?([%@]{_NAME}), align")
_RAW_READ = re.compile(r" = load [^,]*, ptr addrspace\([12]\) ")
_VOLATILE_READ = re.compile(r" = load volatile [^,]*, ptr addrspace\(1\) ")
_WRAPS = re.compile(r" = (and|[su]rem) ")


def export_polling_lines(module: Module, user_files: frozenset[str]) -> None:
    """Keeps them in the library, so that a build from the cache has them too."""
    calls = _Calls(module)
    lines: dict[str, Poll] = {}
    waiters = dict.fromkeys(calls.waiting, Poll.FRESH)
    for function in module.functions.values():
        if function.name in calls.reading and any("!llvm.loop" in s for s in function.lines):
            for kind, polls in _Body(function, calls).polls():
                if function.file in user_files:
                    lines |= dict.fromkeys(map(module.site, polls), kind)
                else:
                    waiters[function.name] = kind
    # A wait inside our headers is known by the user's line that calls it.
    users = {name for name, function in module.functions.items() if function.file in user_files}
    for waiter, kind in waiters.items():
        waiting = calls.callers_of([waiter], but_not=users)
        for line in (line for name in users for line in module.functions[name].lines):
            if _callee(line) in waiting:
                lines[module.site(line)] = kind
    text = json.dumps({site: kind for site, kind in lines.items() if site}).encode() + b"\0"
    escaped = "".join(f"\\{byte:02X}" for byte in text)
    module.globals[f"@{_EXPORT}"] = f'@{_EXPORT} = constant [{len(text)} x i8] c"{escaped}"'


def polling_lines(library: ctypes.CDLL) -> dict[str, Poll]:
    text = ctypes.string_at(ctypes.addressof(ctypes.c_char.in_dll(library, _EXPORT)))
    return {site: Poll(kind) for site, kind in json.loads(text).items()}


def _callee(line: str) -> str:
    call = _CALLEE.search(line)
    return call[1] if call else ""


class _Calls:
    """Which functions read a value, copy, or clean the scalar cache, themselves or by others."""

    def __init__(self, module: Module) -> None:
        self._callers = defaultdict(set)
        raw = []
        for name, function in module.functions.items():
            for callee in module.references(name):
                self._callers[callee].add(name)
            if _RAW_READ.search("\n".join(function.lines)):
                raw.append(name)

        def issuing(instruction: str) -> list[str]:
            return [name for name in module.functions if re.search(rf"3isa\d+{instruction}", name)]

        self.waiting = issuing("(ib_set|ib_wait|wait_pre_block|soft_sync_all)")
        """The calls that poll by themselves."""
        self.reading = self.callers_of([*raw, *issuing("(load_bits|read_gm_by_pass)")])
        self.copying = self.callers_of(issuing("data_copy"))
        self.cleaning = self.callers_of(issuing("(data_cache_clean|read_gm_by_pass)"))

    def callers_of(self, functions: Iterable[str], but_not: Iterable[str] = ()) -> set[str]:
        """With those functions themselves."""
        found, pending, excluded = set(), list(functions), set(but_not)
        while pending:
            if (name := pending.pop()) not in found and name not in excluded:
                found.add(name)
                pending += self._callers[name]
        return found


class _Line(NamedTuple):
    number: int
    block: str
    text: str


class _Body:
    """One function. Its variables are still in memory, so each is known by its address."""

    def __init__(self, function: Function, calls: _Calls) -> None:
        self.calls, self.lines, block = calls, [], ""
        self.successors: dict[str, set[str]] = defaultdict(set)
        self.predecessors: dict[str, set[str]] = defaultdict(set)
        self.branches: dict[str, _Line] = {}
        """The user's own conditions, and not the sanitizer's, by their blocks."""
        for number, text in enumerate(function.lines[1:]):
            block = label[1] if (label := _LABEL.match(text)) else block
            self.lines.append(line := _Line(number, block, text))
            for target in _TARGET.findall(text):
                self.successors[block].add(target)
                self.predecessors[target].add(block)
            if text.startswith(("  br i1 ", "  switch ")) and "!nosanitize" not in text:
                self.branches[block] = line
        self.definitions = {
            line.text.split()[0]: line for line in self.lines if line.text.startswith("  %")
        }

    def polls(self) -> Iterator[tuple[Poll, list[str]]]:
        """For each loop that waits, the lines by which it looks at GM."""
        order = {line.block: line.number for line in reversed(self.lines)}
        for header, blocks in list(self.predecessors.items()):
            if latches := [block for block in blocks if order[block] >= order[header]]:
                loop = _Loop(self, self._leading_to(latches, header))
                if kind := loop.kind():
                    yield kind, [line.text for line in loop.polls()]

    def _leading_to(self, latches: list[str], header: str) -> set[str]:
        found = {header}
        while latches:
            if (block := latches.pop()) not in found:
                found.add(block)
                latches += self.predecessors[block]
        return found

    def reads(self, line: _Line) -> bool:
        return _callee(line.text) in self.calls.reading or bool(_RAW_READ.search(line.text))

    def variable(self, line: _Line) -> str:
        """That which a load or a store names. A member is spelt as the steps that lead to it."""
        pointer = _POINTER.search(line.text)
        return self._spelt(pointer[1]) if pointer else ""

    def expression(self, line: _Line, depth: int = 4) -> str:
        """What a line computes, in a form that is the same where it is written twice."""
        text = (line.text.partition(" = ")[2] or line.text).partition(", !")[0]
        return _VALUE.sub(lambda value: self._spelt(value[0], depth - 1), text)

    def _spelt(self, value: str, depth: int = 4) -> str:
        line = self.definitions.get(value)
        if line is None or not depth or " = alloca " in line.text:
            return value
        return self.expression(line, depth)

    def operands(self, line: _Line) -> list[_Line]:
        names = _VALUE.findall(line.text.partition(" = ")[2] or line.text)
        return [self.definitions[name] for name in names if name in self.definitions]

    def condition_of(self, block: str, within: set[str]) -> list[_Line]:
        """The nearest branch that decides whether a block runs, if the way to it is plain."""
        for _ in within:
            if len(self.predecessors[block]) != 1:
                break
            (block,) = self.predecessors[block]
            if block in self.branches:
                return [self.branches[block]] if block in within else []
        return []


class _Loop:
    def __init__(self, body: _Body, blocks: set[str]) -> None:
        self.body, self.blocks = body, blocks
        self.lines = [line for line in body.lines if line.block in blocks]
        self.stores: dict[str, list[_Line]] = defaultdict(list)
        for line in self.lines:
            if line.text.startswith("  store "):
                self.stores[body.variable(line)].append(line)
        exits = (
            b
            for block, b in body.branches.items()
            if block in blocks and body.successors[block] - blocks
        )
        self.deciding = self._sources(exits, with_conditions=True)
        self.reads = [line for line in self.deciding if line.block in blocks and body.reads(line)]

    def _sources(self, lines: Iterable[_Line], with_conditions: bool = False) -> set[_Line]:
        """These lines, and those whose values reach them within the loop."""
        found, pending = set(), list(lines)
        while pending:
            if (line := pending.pop()) in found:
                continue
            found.add(line)
            if line.block in self.blocks:
                pending += self.body.operands(line)
                if " = load " in line.text:
                    pending += self.stores.get(self.body.variable(line), ())
                if with_conditions and (line.text.startswith("  store ") or " = phi " in line.text):
                    pending += self._conditions(line)
        return found

    def _conditions(self, line: _Line) -> list[_Line]:
        body = self.body
        if " = phi " in line.text:  # of && or ||
            return [body.branches[b] for b in body.predecessors[line.block] if b in body.branches]
        return body.condition_of(line.block, self.blocks)

    def _has_counter(self, lines: Iterable[_Line]) -> bool:
        """Whether one of them stores a value that depends on what it stored before."""
        stores = (line for line in lines if line.text.startswith("  store "))
        return any(store in self._sources(self.body.operands(store)) for store in stores)

    def _has_own_counter(self, lines: set[_Line]) -> bool:
        """That of an inner loop starts again in each iteration of this one."""
        stores = (line for line in lines if line.text.startswith("  store "))
        restarted = {self.body.variable(s) for s in stores if not self._has_counter([s])}
        return self._has_counter(s for s in lines if self.body.variable(s) not in restarted)

    def _moves_on(self, read: _Line) -> bool:
        """Whether each iteration reads a new place, as a search does."""
        place = self._sources([read])
        return self._has_own_counter(place) and not any(_WRAPS.search(line.text) for line in place)

    def _calling(self, functions: set[str]) -> list[_Line]:
        return [line for line in self.lines if _callee(line.text) in functions]

    def kind(self) -> Poll:
        calls = self.body.calls
        if not self.reads:
            return Poll.NONE
        if self._calling(calls.cleaning):
            is_search = not self._calling(calls.copying) and all(map(self._moves_on, self.reads))
            return Poll.NONE if is_search else Poll.FRESH
        if self._calling(calls.copying) and not self._has_own_counter(set(self.lines)):
            return Poll.CACHED
        if any(
            _VOLATILE_READ.search(read.text) and not self._moves_on(read) for read in self.reads
        ):
            return Poll.CACHED  # whatever else may end the loop
        # A loop that counts walks through data, though the data may say when it ends.
        return Poll.NONE if self._has_counter(self.deciding) else Poll.CACHED

    def polls(self) -> list[_Line]:
        """Its reads and copies, and the same ones made once before it."""
        inside = [*self.reads, *self._calling(self.body.calls.copying)]
        earlier = self.body.lines[: self.lines[0].number]
        looks = set(map(self.body.expression, inside))
        return [*inside, *(line for line in earlier if self.body.expression(line) in looks)]
