"""What a user says that every case must meet, and bending a case until it does."""

import ast
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from itertools import pairwise

from aicore_emu.dtypes import as_dtype
from aicore_emu.errors import EmulatorError, suggest, unless_refused
from aicore_emu.sweeps.explore.points import Axis, Point, Tie
from aicore_emu.sweeps.expressions import UNDEFINED, Names, names_in, parse, value_of

_RANGE = re.compile(r"([^=]+)=(.*?)\.\.(.*)", re.DOTALL)
_MIRRORED = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE, ast.Eq: ast.Eq}
_MARGINS: Mapping[type, int] = {ast.Lt: -1, ast.Gt: 1}
_PASSES = 3
AxisOf = Callable[[ast.expr, Names], Axis | None]
"""The number of a case that an expression such as `shape[-1]` names, if it names just one."""


def range_as_constraint(text: str) -> str:
    """From `shape[-1]=16..4096`. One bound may be left out."""
    found = _RANGE.fullmatch(text)
    name, low, high = map(str.strip, found.groups() if found else ("", "", ""))
    if not (name and (low or high)):
        raise EmulatorError(f"a range is NAME=LOW..HIGH, as in 'shape[-1]=1..4096', not {text!r}")
    return " <= ".join(filter(None, (low, name, high)))


class Constraints:
    def __init__(
        self, texts: Sequence[str], known: Collection[str], dtypes: Collection[str]
    ) -> None:
        """`dtypes` are those of the known names that stand for a dtype."""
        self.texts = tuple(texts)
        trees = (_with_full_dtypes(parse(text), dtypes) for text in texts)
        self._rules = [rule for tree in trees for rule in _split(tree)]
        nodes = (node for rule in self._rules for node in ast.walk(rule))
        self.words = [node.value for node in nodes if isinstance(node, ast.Constant)]
        """The constants in the rules."""
        for rule in self._rules:
            if not isinstance(rule, (ast.Compare, ast.BoolOp, ast.UnaryOp, ast.Name)):
                raise EmulatorError(f"{ast.unparse(rule)} is no condition such as 'rank == 2'")
            for name in sorted(names_in(rule) - set(known)):
                raise EmulatorError(f"{ast.unparse(rule)!r} names {name}; {suggest(name, known)}")

    def take_ties(self, settable: Mapping[str, str]) -> dict[str, Tie]:
        """The parameters that a rule such as `gamma == x[-1:]` defines. `settable` names them.

        Such a rule is checked no more, so an optional tensor may still be left out.
        """
        ties: dict[str, Tie] = {}
        for rule in list(self._rules):
            for target, relation, other in _readings(rule):
                name = settable.get(getattr(target, "id", ""))
                if relation is ast.Eq and name and name not in ties:
                    ties[name] = Tie(ast.unparse(other))
                    self._rules.remove(rule)
                    break
        return ties

    def allow(self, about: Collection[str], names: Names) -> bool:
        """Whether the rules hold that speak of these names alone."""
        own = (rule for rule in self._rules if set() < names_in(rule) <= set(about))
        return all(_holds(rule, names) for rule in own)

    def bend(self, point: Point, names: Callable[[Point], Names], axis_of: AxisOf) -> Point | None:
        """A case near this one that meets all rules, if one is found."""
        for _ in range(_PASSES):
            start = point
            for rule in self._rules:
                if not _holds(rule, known := names(point)):
                    point = _mended(point, rule, known, axis_of)
            if point is start:
                break
        known = names(point) if self._rules else {}
        return point if all(_holds(rule, known) for rule in self._rules) else None


def _with_full_dtypes(tree: ast.expr, dtypes: Collection[str]) -> ast.expr:
    """Or `dtype != 'fp16'` would hold for float16."""
    tree = deepcopy(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare) and not names_in(node).isdisjoint(dtypes):
            for part in ast.walk(node):
                if isinstance(part, ast.Constant) and isinstance(part.value, str):
                    with unless_refused():
                        part.value = as_dtype(part.value).name
    return tree


def _split(tree: ast.expr) -> Iterator[ast.expr]:
    """`a < b < c and d` is three rules."""
    if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And):
        for part in tree.values:
            yield from _split(part)
    elif isinstance(tree, ast.Compare):
        for (left, right), op in zip(
            pairwise([tree.left, *tree.comparators]), tree.ops, strict=True
        ):
            yield ast.Compare(left, [op], [right])
    else:
        yield tree


def _holds(rule: ast.expr, names: Names) -> bool:
    try:
        return bool(value_of(rule, names))
    except UNDEFINED:
        # A rule about an optional tensor says nothing of a case without it.
        return any(names.get(name, ()) is None for name in names_in(rule))


def _readings(rule: ast.expr) -> Iterator[tuple[ast.expr, type, ast.expr]]:
    """A comparison from the left, and from the right."""
    if isinstance(rule, ast.Compare):
        left, relation, right = rule.left, type(rule.ops[0]), rule.comparators[0]
        yield left, relation, right
        if relation in _MIRRORED:
            yield right, _MIRRORED[relation], left


def _mended(point: Point, rule: ast.expr, names: Names, axis_of: AxisOf) -> Point:
    for target, relation, other in _readings(rule):
        with suppress(*UNDEFINED):
            wanted = value_of(other, names)
            if relation is ast.Eq and getattr(target, "id", "") == "shape":
                is_shape = [*map(type, wanted)] == [int] * len(point.shape)
                return point.shaped(wanted) if is_shape else point
            if isinstance(target, ast.BinOp) and isinstance(target.op, ast.Mod):
                now, period = value_of(target.left, names), value_of(target.right, names)
                target, size = target.left, now + (wanted - now) % period
            elif relation is ast.In:
                size = wanted[value_of(target, names) % len(wanted)]
            else:
                size = wanted + _MARGINS.get(relation, int(relation is ast.NotEq))
            if (axis := axis_of(target, names)) is not None and type(size) is int:
                return point.moved(axis, size)
    return point
