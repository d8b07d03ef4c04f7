"""Arithmetic on shapes and parameters, written as in Python. It is parsed, and never run."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from aicore_emu.errors import EmulatorError

Names = Mapping[str, Any]
UNDEFINED = (ArithmeticError, LookupError, TypeError, ValueError)
"""What `value_of` raises where a case lacks the dim or the tensor that an expression names."""
_LONGEST = 500
_MOST_BITS = 256


def _multiply(left: Any, right: Any) -> Any:
    if not (isinstance(left, (int, float)) and isinstance(right, (int, float))):
        raise TypeError  # a repeated list could fill the memory
    return left * right


def _power(base: int, exponent: int) -> int:
    if operator.index(base).bit_length() * abs(exponent) > _MOST_BITS:
        raise OverflowError
    return base**exponent


FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    each.__name__: each for each in (len, min, max, abs, math.prod)
}
_OPERATORS: Mapping[type, Callable[..., Any]] = {
    ast.Add: operator.add,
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
    *(ast.Constant, ast.Name, ast.List, ast.Tuple, ast.Subscript, ast.Slice, ast.Call, ast.Load),
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp, ast.And, ast.Or, *_OPERATORS),
)


@lru_cache(maxsize=1024)
def parse(text: str) -> ast.expr:
    if len(text) > _LONGEST:
        raise EmulatorError(f"a constraint has at most {_LONGEST} characters")
    try:
        tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise EmulatorError(f"{text!r} is no expression such as 'shape[-1] % 16 == 0'") from None
    for node in ast.walk(tree):
        is_call = isinstance(node, ast.Call)
        if not isinstance(node, _SYNTAX) or (is_call and _callee(node) not in FUNCTIONS):
            raise EmulatorError(
                f"{text!r} may use only names, numbers, lists, indices, + - * // % **, "
                f"comparisons, and, or, not, and {', '.join(FUNCTIONS)}"
            )
    return tree


def _callee(call: Any) -> str | None:
    return getattr(call.func, "id", None)


def names_in(tree: ast.expr) -> set[str]:
    callees = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    return {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and n not in callees}


def value_of(node: Any, names: Names) -> Any:
    match node:
        case None:
            return None
        case ast.Name(name):
            return names[name]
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
