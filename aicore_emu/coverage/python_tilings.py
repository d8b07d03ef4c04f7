"""Counting in a Python tiling.

While a strategy runs, each function that it can reach has a copy of its code with probes. The copy
keeps its file and lines, and no trace function is set, so debuggers and pytest-cov go on working.
"""

import ast
import linecache
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from aicore_emu.coverage.branches import Branch
from aicore_emu.coverage.python_statements import has_code
from aicore_emu.coverage.reach import Reach, codes_in
from aicore_emu.coverage.recordings import Recording

_PLACEHOLDER = "<the probes of this file>"
"""A constant in the compiled copy, which then gives way to the `_File`."""
_OPERATORS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


class _File:
    """The probes of one file, which its instrumented code calls."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.branches: list[Branch] = []
        self.compared: dict[int, Branch] = {}
        """By the slot of the left operand. The right one has the next."""
        self.loops: dict[int, Branch] = {}
        """By the slot that counts the iterations."""
        self.slots = 0
        with warnings.catch_warnings(action="ignore"):  # they were given at its import
            plain = compile(text, path, "exec", dont_inherit=True)
            tree = ast.fix_missing_locations(_Instrumenter(self).visit(ast.parse(text)))
            probed = self._bound(compile(tree, path, "exec", dont_inherit=True))
        copies = _by_name(probed)
        self.copies = {code: copies[at] for at, code in _by_name(plain).items() if at in copies}
        """By the plain code, so that a function whose file has changed is left as it is."""
        self._clear()

    def _bound(self, code: CodeType) -> CodeType:
        def bind(constant: Any) -> Any:
            if isinstance(constant, CodeType):
                return self._bound(constant)
            return self if type(constant) is str and constant == _PLACEHOLDER else constant

        return code.replace(co_consts=tuple(map(bind, code.co_consts)))

    def _clear(self) -> None:
        self.counts = [0] * len(self.branches)
        self._operands: dict[int, int] = {}
        self._entries: dict[int, list[int]] = {}

    def way(self, slot: int, condition: Any) -> bool:
        truth = bool(condition)
        self.counts[slot + truth] += 1
        return truth

    def operand(self, slot: int, value: Any) -> Any:
        if type(value) is int or isinstance(value, np.integer):
            self._operands[slot] = int(value)
        return value

    def enter(self, slot: int) -> None:
        self._entries.setdefault(slot, []).append(self.counts[slot])

    def move_to(self, seen: Recording) -> None:
        seen.add(pair for pair in zip(self.branches, self.counts, strict=True) if pair[1])
        for slot, left in self._operands.items():
            if slot in self.compared and slot + 1 in self._operands:
                seen.comparisons[self.compared[slot]] = left, self._operands[slot + 1]
        for slot, starts in self._entries.items():
            ends, loop = [*starts[1:], self.counts[slot]], self.loops[slot]
            turns = [*map(int.__sub__, ends, starts), *seen.loop_counts.get(loop, ())]
            seen.loop_counts[loop] = min(turns), max(turns)
        self._clear()


def _by_name(module: CodeType) -> dict[tuple[str, int, int], CodeType]:
    named, earlier = {}, Counter[tuple[str, int]]()
    for code in codes_in(module):
        earlier[name := (code.co_qualname, code.co_firstlineno)] += 1
        named[*name, earlier[name]] = code
    return named


class _Instrumenter(ast.NodeTransformer):
    def __init__(self, file: _File) -> None:
        self._file = file

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.pattern):  # which may hold no call
            return node
        counted = isinstance(node, ast.stmt) and has_code(node)
        self.generic_visit(node)
        match node:
            case ast.If() | ast.While() | ast.IfExp():
                node.test = self._condition(node.test)
            case ast.comprehension():
                node.ifs = [*map(self._condition, node.ifs)]
            case ast.Compare() if all(type(each) in _OPERATORS for each in node.ops):
                names = [_OPERATORS[type(each)] for each in node.ops]
                node.left, *node.comparators = self._operands([node.left, *node.comparators], names)
            case ast.Call(ast.Name("min" | "max" as name), [_, _] as pair, []):
                if not any(isinstance(each, ast.Starred) for each in pair):
                    node.args = self._operands(pair, [name])
        if not isinstance(node, ast.stmt):
            return node
        before = [self._count(node, str(node.col_offset), 1)] if counted else []
        if isinstance(node, ast.For | ast.While):
            slot = len(self._file.branches)
            node.body.insert(0, self._count(node, "loop", 0))
            self._file.loops[slot] = self._file.branches[slot]
            before.append(ast.copy_location(ast.Expr(_probe("enter", slot, node)), node))
        return [*before, node]

    def _place(self, node: ast.stmt | ast.expr, name: str, span: int = 0) -> Branch:
        return Branch("tiling", self._file.path, node.lineno, name, span)

    def _count(self, node: ast.stmt, name: str, span: int) -> ast.stmt:
        counts = ast.Attribute(ast.Constant(_PLACEHOLDER), "counts", ast.Load())
        counter = ast.Subscript(counts, ast.Constant(len(self._file.branches)), ast.Store())
        self._file.branches.append(self._place(node, name, span))
        return _at(node, ast.AugAssign(counter, ast.Add(), ast.Constant(1)))

    def _condition(self, test: ast.expr) -> ast.expr:
        match test:
            case ast.BoolOp():
                test.values = [*map(self._condition, test.values)]
            case ast.UnaryOp(ast.Not()):
                test.operand = self._condition(test.operand)
            case _ if not isinstance(test, ast.Constant):
                slot = len(self._file.branches)
                self._file.branches += (self._place(test, f"{test.col_offset}:{n}") for n in (0, 1))
                return _probe("way", slot, test, test)
        return test

    def _operands(self, operands: list[ast.expr], operators: list[str]) -> list[ast.expr]:
        first = self._file.slots
        self._file.slots += len(operands)
        for slot, (name, right) in enumerate(zip(operators, operands[1:], strict=True), first):
            self._file.compared[slot] = self._place(right, f"{right.col_offset} {name}")
        return [_probe("operand", slot, each, each) for slot, each in enumerate(operands, first)]


def _probe(method: str, slot: int, where: ast.stmt | ast.expr, *values: ast.expr) -> ast.expr:
    callee = ast.Attribute(ast.Constant(_PLACEHOLDER), method, ast.Load())
    return _at(where, ast.Call(callee, [ast.Constant(slot), *values], []))


def _at(where: ast.stmt | ast.expr, node: Any) -> Any:
    """On the first line of `where` alone, or a debugger would stop on its last line too."""
    node.lineno = node.end_lineno = where.lineno
    node.col_offset = node.end_col_offset = where.col_offset
    return node


@lru_cache(maxsize=256)
def _file(path: str, text: str) -> _File | None:
    try:
        return _File(path, text)
    except SyntaxError:  # it has been edited since it was loaded
        return None


class _Strategy:
    def __init__(self, strategy: Callable[..., Any], params: object) -> None:
        self.function = strategy
        reach = Reach(strategy, [params])
        self.caches = [each for each in reach.wrappers if hasattr(each, "cache_clear")]
        self.swaps: list[tuple[FunctionType, CodeType, CodeType]] = []
        self.files: dict[_File, None] = {}
        known = reach.marks("tiling")
        for path in {function.__code__.co_filename for function in reach.functions}:
            linecache.checkcache(path)
        for function in reach.functions:
            code = function.__code__
            file = _file(code.co_filename, "".join(linecache.getlines(code.co_filename)))
            if file and code in file.copies:
                self.files[file] = None
                self.swaps.append((function, code, file.copies[code]))
                lines = {line for each in codes_in(code) for *_, line in each.co_lines()}
                known.update(branch for branch in file.branches if branch.line in lines)
        self.known = frozenset(known)

    @contextmanager
    def counting(self, seen: Recording) -> Iterator[None]:
        seen.loaded[self.known] = None
        for cache in self.caches:  # or the counts would depend on earlier cases
            cache.cache_clear()
        try:
            for function, _, probed in self.swaps:
                function.__code__ = probed
            yield
        finally:
            for function, plain, _ in self.swaps:
                function.__code__ = plain
            for file in self.files:
                file.move_to(seen)


_strategies: dict[tuple[int, type], _Strategy] = {}
"""By `id`, since a strategy need not be hashable. Each keeps its function alive."""
_KEPT_STRATEGIES = 64
_swapping = threading.RLock()


@contextmanager
def counting(seen: Recording, strategy: Callable[..., Any], params: object) -> Iterator[None]:
    """For one call of the strategy."""
    with _swapping:
        probes = _strategies.get(key := (id(strategy), type(params)))
        if not probes or any(each.__code__ is not plain for each, plain, _ in probes.swaps):
            if len(_strategies) >= _KEPT_STRATEGIES:
                _strategies.clear()
            probes = _strategies[key] = _Strategy(strategy, params)
        with probes.counting(seen):
            yield
