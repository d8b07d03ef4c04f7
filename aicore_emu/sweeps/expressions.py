"""Arithmetic on shapes, parameters and fields, written as in Python. It is parsed, never run."""

import ast
import operator
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, reduce
from typing import Any

from aicore_emu.errors import EmulatorError
from aicore_emu.tiling.arithmetic import align_down, align_up, ceil_div

Names = Mapping[str, Any]
UNDEFINED = (ArithmeticError, LookupError, TypeError, ValueError)
"""What `value_of` raises where a case lacks the dim or the tensor that an expression names."""
_LONGEST, _DEEPEST = 500, 40
_MOST_BITS = _MOST_ITEMS = 1024


def _add(left: Any, right: Any) -> Any:
    total = left + right
    if isinstance(total, (list, str)) and len(total) > _MOST_ITEMS:
        raise OverflowError
    return total


def _multiply(left: Any, right: Any) -> Any:
    if not (isinstance(left, (int, float)) and isinstance(right, (int, float))):
        raise TypeError  # a repeated list could fill the memory
    if abs(product := left * right) > 1 << _MOST_BITS:
        raise OverflowError
    return product


def _power(base: int, exponent: int) -> int:
    if operator.index(base).bit_length() * abs(exponent) > _MOST_BITS:
        raise OverflowError
    return base**exponent


def prod(factors: Iterable[Any]) -> Any:
    return reduce(_multiply, factors, 1)


def _of_integers(function: Callable[[int, int], int]) -> Callable[[Any, Any], int]:
    return lambda value, unit: function(operator.index(value), operator.index(unit))


FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    **{each.__name__: each for each in (len, min, max, abs, prod)},
    **{each.__name__: _of_integers(each) for each in (ceil_div, align_up, align_down)},
}
_OPERATORS: Mapping[type, Callable[..., Any]] = {
    ast.Add: _add,
    ast.Sub: operator.sub,
    ast.Mult: _multiply,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: lambda left, right: divmod(left, right)[1],
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_SYNTAX = (
    *(ast.Name, ast.List, ast.Tuple, ast.Subscript, ast.Slice, ast.Load),
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp, ast.And, ast.Or, *_OPERATORS),
)


@lru_cache(maxsize=1024)
def parse(text: str) -> ast.expr:
    if len(text) > _LONGEST:
        raise EmulatorError(f"an expression has at most {_LONGEST} characters")
    try:
        tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise EmulatorError(f"{text!r} is no expression such as 'shape[-1] % 16 == 0'") from None
    level: list[ast.AST] = [tree]
    for _ in range(_DEEPEST):
        if not all(map(_is_allowed, level)):
            raise EmulatorError(
                f"{text!r} may use only names, numbers, lists, indices, + - * // % **, "
                f"comparisons, and, or, not, and {', '.join(FUNCTIONS)}"
            )
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise EmulatorError(f"an expression is nested at most {_DEEPEST} deep")
    return tree


def _is_allowed(node: ast.AST) -> bool:
    match node:
        case ast.Constant(value):
            return value is None or isinstance(value, (int, float, str))
        case ast.Call(ast.Name(function)):
            return function in FUNCTIONS
        case ast.Attribute(ast.Name() | ast.Attribute()):
            return True
    return isinstance(node, _SYNTAX)


def names_in(node: ast.AST) -> set[str]:
    """`soc.cores` is one name."""
    if isinstance(node, ast.Name):
        return {node.id}
    if isinstance(node, ast.Attribute):
        return {ast.unparse(node)}
    parts = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    return {name for part in parts for name in names_in(part)}


def value_of(node: Any, names: Names) -> Any:
    match node:
        case None:
            return None
        case ast.Name(name):
            return names[name]
        case ast.Attribute():
            return names[ast.unparse(node)]
        case ast.Constant(value):
            return value
        case ast.Subscript(whole, index):
            return value_of(whole, names)[value_of(index, names)]
        case ast.Slice(lower, upper, step):
            return slice(*(value_of(each, names) for each in (lower, upper, step)))
        case ast.List(items) | ast.Tuple(items):
            return [value_of(item, names) for item in items]
        case ast.UnaryOp(op, operand):
            return _OPERATORS[type(op)](value_of(operand, names))
        case ast.BinOp(left, op, right):
            return _OPERATORS[type(op)](value_of(left, names), value_of(right, names))
        case ast.BoolOp(op, parts):
            return (all if isinstance(op, ast.And) else any)(value_of(p, names) for p in parts)
        case ast.Compare(first, ops, rest):
            sides = [value_of(side, names) for side in (first, *rest)]
            return all(_OPERATORS[type(op)](*sides[at : at + 2]) for at, op in enumerate(ops))
    return FUNCTIONS[node.func.id](*(value_of(argument, names) for argument in node.args))
