"""The cells of a case table: Python literals, which are parsed and never run."""

import ast
import sys
from collections.abc import Callable, Sequence
from typing import Any

from aicore_emu.errors import EmulatorError

_MOST_CHARACTERS = 100_000
_WORDS = {"nan": float("nan"), "inf": float("inf"), "true": True, "false": False, "none": None}


def read_cell(column: str, text: str) -> Any:
    """Lists become tuples, and an empty cell None. A bare word, such as ND, is text."""
    if len(text) > _MOST_CHARACTERS:
        raise EmulatorError(f"{column} has over {_MOST_CHARACTERS:,} characters")
    try:
        return _value(ast.parse(text.strip(), mode="eval").body) if text.strip() else None
    except OverflowError:
        raise EmulatorError(f"{column} has a number that no dtype holds: {text:.80}") from None
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise EmulatorError(f"{column} is not a literal: {text:.80}") from None


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(int(number)) if number > sys.float_info.max:
            raise OverflowError
        case ast.Constant(None | bool() | int() | float() | str() as value):
            return value
        case ast.Name(word):
            return _WORDS.get(word.lower(), word)
        case ast.Tuple(items) | ast.List(items):
            return tuple(map(_value, items))
        case ast.Dict(keys, values):
            return dict(zip(map(_value, keys), map(_value, values), strict=True))
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.UnaryOp(ast.UAdd(), operand):
            return +_value(operand)
        case ast.Call(ast.Name("float"), [ast.Constant(str(number))], []):
            return float(number)
    raise ValueError


def spread(
    column: str, cell: Any, counts: Sequence[int], is_item: Callable[[Any], bool]
) -> list[list[Any]]:
    """An item for each instance of each tensor, where a tensor has so many instances.

    A cell may have an entry for each tensor or for each instance, and the last serves the rest.
    """

    def as_list(value: Any) -> tuple[Any, ...]:
        if value is None or is_item(value):
            return (value,)
        if not isinstance(value, tuple):
            raise EmulatorError(f"{column} cannot hold {value!r:.60}")
        return value or (None,)

    entries = as_list(cell)
    if len(entries) == sum(counts) != len(counts) and all(map(is_item, entries)):
        flat = iter(entries)
        entries = tuple(tuple(next(flat) for _ in range(count)) for count in counts)
    spread_out = []
    for index, count in enumerate(counts):
        own = as_list(entries[min(index, len(entries) - 1)])
        for item in own:
            if not (item is None or is_item(item)):
                raise EmulatorError(f"{column} cannot hold {item!r:.60}")
        spread_out.append([own[min(at, len(own) - 1)] for at in range(count)])
    return spread_out
