"""Finds, in a kernel's source, the loops that wait for another core to write GM.

A run cannot tell: a poll that succeeds at once looks like any other read, and whether it does
depends on scheduling.
"""

import ast
import linecache
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from operator import itemgetter
from types import CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from aicore_emu.machine.forms import ROUTINES
from aicore_emu.machine.instruction import Instruction, routine
from aicore_emu.machine.state import Poll

_READS = frozenset({"get_value", "get_int", "read_gm_by_pass_dcache"})
_COPIES = frozenset({"data_copy", "data_copy_pad"})
_FRESH = frozenset({"data_cache_clean_and_invalid", "read_gm_by_pass_dcache"})
"""With one of these, a loop sees GM itself and not the scalar cache."""
_WAITS = frozenset({"ib_set", "ib_wait", "wait_pre_block", "soft_sync_all"})
"""The calls that poll by themselves."""
_Loop = ast.While | ast.For
_Assignment = ast.Assign | ast.AugAssign | ast.AnnAssign | ast.NamedExpr
_Definition = tuple[str, ast.FunctionDef]
"""With its file."""
_DEFINED_NAME = re.compile(r"\bdef[ \t]+(\w+)")
_LIBRARIES = sys.stdlib_module_names | {"aicore_emu", "numpy", "torch"}
_known: WeakKeyDictionary[Any, tuple[dict[str, int], dict[str, Poll]]] = WeakKeyDictionary()
"""For each kernel, the identities of the callees in its module, and its polling lines."""


def polling_lines(kernel: Callable[..., None]) -> dict[str, Poll]:
    """The lines whose reads of GM are polls, as `file:line`."""
    scope, (callees, lines) = kernel.__globals__, _known.get(kernel, ({}, None))
    # A notebook may rebind them.
    if lines is None or any(id(scope.get(name)) != was for name, was in callees.items()):
        functions = _reachable_functions(kernel)
        names = {name for function in functions for name in _names(function.__code__)}
        lines = _Source(functions).waiting_calls() if names & _WAITS else {}
        lines |= _Source(functions).polling_lines() if names & _READS else {}
        callees = {name: id(scope[name]) for name in names if callable(scope.get(name))}
        _known[kernel] = callees, lines
    return lines


def _is_users(definition: FunctionType | type) -> bool:
    return str(definition.__module__).partition(".")[0] not in _LIBRARIES


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _reachable_functions(kernel: Callable[..., None]) -> list[FunctionType]:
    """The functions that a kernel may call, but for those of libraries."""
    found: dict[int, Any] = {}
    pending: list[Any] = [kernel]
    while pending:
        item = pending.pop()
        item = item.fget if isinstance(item, property) else item
        item = item.__func__ if isinstance(item, staticmethod) else item
        if callable(item) and (wrapped := getattr(item, "__dict__", {}).get("__wrapped__")):
            pending.append(wrapped)
        owner = item if isinstance(item, FunctionType | type) else type(item)
        if id(owner) in found or not _is_users(owner):
            continue
        found[id(owner)] = owner
        if isinstance(owner, type):
            members = (member for base in owner.__mro__ for member in vars(base).values())
            pending += (m for m in members if isinstance(m, FunctionType | staticmethod | property))
            continue
        pending += (value for _, value in _named_by(owner))
    return [item for item in found.values() if isinstance(item, FunctionType)]


def _named_by(function: FunctionType) -> list[tuple[str, Any]]:
    """Its globals, its closure, and what it may take from the modules among them."""
    names, scope = set(_names(function.__code__)), function.__globals__
    named = [(name, scope[name]) for name in names & scope.keys()]
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    for name, cell in cells:
        with suppress(ValueError):  # an empty cell
            named.append((name, cell.cell_contents))
    modules = [vars(value) for _, value in named if isinstance(value, ModuleType)]
    return named + [(name, module[name]) for module in modules for name in names & module.keys()]


def _source_lines(function: FunctionType) -> list[str]:
    code = function.__code__
    lines = linecache.getlines(code.co_filename, function.__globals__)
    last = max(filter(None, map(itemgetter(1), code.co_positions())), default=0)
    return lines[code.co_firstlineno - 1 : last]


def _callee(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _calls(node: ast.AST) -> list[ast.Call]:
    return [inner for inner in ast.walk(node) if isinstance(inner, ast.Call)]


def _statements(node: ast.AST) -> list[Any]:
    """As `ast.walk`, but it does not enter expressions, which are most of a tree."""
    found = [node]
    for each in found:  # grows as it goes
        found += (inner for inner in ast.iter_child_nodes(each) if not isinstance(inner, ast.expr))
    return found


def _variables(node: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}


def _may_exit(node: ast.AST, exits: Any = ast.Break | ast.Return) -> bool:
    """Whether a statement in a loop may end that loop."""
    exits = ast.Return if isinstance(node, _Loop) else exits
    return isinstance(node, exits) or any(_may_exit(n, exits) for n in ast.iter_child_nodes(node))


def _exit_conditions(loop: _Loop) -> tuple[list[ast.AST], set[str]]:
    """The expressions that decide when a loop ends, and their variables."""
    inside = [node for statement in loop.body for node in ast.walk(statement)]
    found: list[ast.AST] = [loop.test] if isinstance(loop, ast.While) else []
    while True:
        variables = {name for node in found for name in _variables(node, ast.Load)}
        more = [
            part
            for node in inside
            if isinstance(node, _Assignment | ast.If) and _affects_exit(node, variables)
            if (part := node.test if isinstance(node, ast.If) else node.value) and part not in found
        ]
        if not more:
            return found, variables
        found += more


def _affects_exit(node: ast.AST, variables: set[str]) -> bool:
    return _may_exit(node) or bool(variables & _variables(node, ast.Store))


def _while_waiting(statements: list[ast.stmt], variables: set[str]) -> Iterator[ast.Call]:
    """The calls that are statements, but for those made once the wait is over."""
    for node in statements:
        if isinstance(node, ast.Expr):
            yield from _calls(node)
        elif isinstance(node, ast.If | _Loop):
            for branch in node.body, node.orelse:
                if isinstance(node, _Loop) or not any(_affects_exit(n, variables) for n in branch):
                    yield from _while_waiting(branch, variables)


def _moves_on(loop: _Loop, reads: list[ast.Call]) -> bool:
    """Whether each iteration reads a new place, as a search does."""
    inside = [node for statement in loop.body for node in ast.walk(statement)]
    stored = [n.id for n in inside if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    moving = _variables(loop.target, ast.Store) if isinstance(loop, ast.For) else set()

    def moves(node: ast.AST) -> bool:
        wraps = any(isinstance(part, ast.Mod | ast.BitAnd) for part in ast.walk(node))
        return not wraps and bool(moving & _variables(node, ast.Load))

    if not any(isinstance(node, ast.Continue) for node in inside):
        for node in loop.body:
            if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add | ast.Sub):
                is_steady = not _calls(node) and _variables(node.value, ast.Load).isdisjoint(stored)
                names = _variables(node, ast.Store)
                moving |= {name for name in names if is_steady and stored.count(name) == 1}
    for node in loop.body:
        if isinstance(node, ast.Assign) and moves(node.value):
            moving |= _variables(node, ast.Store)
    return all(map(moves, reads))


class _Source:
    """The parsed source of a kernel, and of the functions that it may call."""

    def __init__(self, functions: list[FunctionType]) -> None:
        self.aliases: dict[str, set[str]] = {}
        self.reached = functions
        for name, value in (each for function in functions for each in _named_by(function)):
            if isinstance(value, Instruction | FunctionType):
                real = value.name if isinstance(value, Instruction) else value.__name__
                self.aliases.setdefault(name, set()).add(real)
        self._texts = texts = {each: "".join(_source_lines(each)) for each in functions}
        self._parsed: dict[FunctionType, list[_Definition]] = {}
        self._defining: dict[str, dict[FunctionType, None]] = {}
        for function, text in texts.items():
            for name in _DEFINED_NAME.findall(text):
                self._defining.setdefault(name, {})[function] = None
        cleans = any(_FRESH & names for names in self.aliases.values())
        self._may_wait = [each for each in functions if cleans or "while" in texts[each]]
        if self._may_wait and any(name in text for name in _FRESH for text in texts.values()):
            cleans, self._may_wait = True, functions
        self.loops: Any = _Loop if cleans else ast.While
        """Without a clean, only a `while` can wait."""

    def _definitions(self, function: FunctionType) -> list[_Definition]:
        """Its own, and those within it. Few kernels wait, so most functions are never parsed."""
        if function not in self._parsed:
            code, text = function.__code__, self._texts[function]
            indented, nodes = text[:1].isspace(), []
            above = "\n" * (code.co_firstlineno - 1 - indented) + "if 1:\n" * indented
            with suppress(SyntaxError):  # a lambda, or the file has changed since
                nodes = _statements(ast.parse(above + text))
            self._parsed[function] = [
                (code.co_filename, node) for node in nodes if isinstance(node, ast.FunctionDef)
            ]
        return self._parsed[function]

    def _named(self, name: str) -> list[_Definition]:
        found = chain.from_iterable(map(self._definitions, self._defining.get(name, ())))
        return [(file, node) for file, node in found if node.name == name]

    @cached_property
    def functions(self) -> dict[str, list[_Definition]]:
        return {name: group for name in self._defining if (group := self._named(name))}

    def _waits(self) -> bool:
        return any(
            isinstance(loop, self.loops) and self._polls(loop)[0]
            for function in self._may_wait
            for _, node in self._definitions(function)
            for loop in _statements(node)
        )

    def _called(self, calls: list[ast.Call]) -> set[str]:
        """Their names, and those of all that they call."""
        names, pending = set(), [_callee(call) for call in calls]
        while pending:
            if (name := pending.pop()) not in names:
                names.add(name)
                pending += self.aliases.get(name, ())
                pending += (_callee(call) for _, body in self._named(name) for call in _calls(body))
        return names

    def waiting_calls(self) -> dict[str, Poll]:
        routines = {each.__name__ for each in self.reached if each.__code__ in ROUTINES}
        return {
            f"{file}:{line}": Poll.FRESH
            for file, function in chain.from_iterable(self.functions.values())
            for call in _calls(function)
            if _callee(call) in routines or _callee(call) not in self.functions
            if self._called([call]) & _WAITS
            for line in range(call.lineno, (call.end_lineno or call.lineno) + 1)
        }

    def polling_lines(self) -> dict[str, Poll]:
        if not self._waits():
            return {}
        lines, waiters = {}, {}
        for file, function in (each for group in self.functions.values() for each in group):
            for loop in _statements(function):
                if isinstance(loop, self.loops):
                    kind, calls = self._polls(loop)
                    if kind:
                        waiters[function.name] = kind
                    # The same calls may be made once before the loop.
                    texts = set(map(ast.dump, calls))
                    earlier = (call for call in _calls(function) if call.lineno < loop.lineno)
                    calls += (call for call in earlier if ast.dump(call) in texts)
                    places: list[tuple[str, Any]] = [(file, call) for call in calls]
                    for name in self._called(calls):
                        places += self.functions.get(name, ())
                    for path, node in places:
                        for line in range(node.lineno, node.end_lineno + 1):
                            lines[f"{path}:{line}"] = kind
        if lines:
            self._tell_calls_apart(lines, waiters)
        return lines

    def _tell_calls_apart(self, lines: dict[str, Poll], waiters: dict[str, Poll]) -> None:
        """A routine's instructions count at the line that calls it. So that line polls where the
        routine waits, and a helper that reads both signals and data is made a routine."""
        routines = {each.__name__ for each in self.reached if each.__code__ in ROUTINES}
        helpers = {each.__name__ for each in self.reached}
        polled = {
            name
            for name, group in self.functions.items()
            if any(f"{file}:{function.lineno}" in lines for file, function in group)
        }
        for file, function in (each for group in self.functions.values() for each in group):
            for call in _calls(function):
                called = self._called([call])
                own, site = called & self.functions.keys(), f"{file}:{call.lineno}"
                if waiting := own & waiters.keys():
                    if waiting & routines and _callee(call) not in own - routines:
                        lines[site] = max(waiters[name] for name in waiting)
                elif site not in lines and called & (_READS | _COPIES) and own <= polled & helpers:
                    for helper in self.reached:
                        if helper.__name__ in own:
                            routine(helper)

    def _polls(self, loop: _Loop) -> tuple[Poll, list[ast.Call]]:
        """The calls by which a loop looks at GM, if it waits."""
        conditions, variables = _exit_conditions(loop)
        calls = [call for node in conditions for call in _calls(node)]
        reads = [call for call in calls if self._called([call]) & _READS]
        calls += _while_waiting(loop.body, variables)
        called = self._called(_calls(loop))
        if reads and called & _FRESH:
            is_search = not called & _COPIES and _moves_on(loop, reads)
            return (Poll.NONE, []) if is_search else (Poll.FRESH, calls)
        if reads and isinstance(loop, ast.While):
            # A loop that walks through data is not waiting, though the data says when it ends.
            steps = [node for node in loop.body if isinstance(node, ast.AugAssign)]
            counters = variables & {name for n in steps for name in _variables(n, ast.Store)}
            if called & _COPIES:
                if not any(counters & _variables(call, ast.Load) for call in _calls(loop)):
                    return Poll.CACHED, calls
            elif not counters:
                changing = _variables(loop, ast.Store)
                if not any(changing & _variables(call, ast.Load) for call in reads):
                    return Poll.CACHED, calls
        return Poll.NONE, []
