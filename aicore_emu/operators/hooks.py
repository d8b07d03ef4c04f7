"""Calling what an operator's author wrote. A bug in it becomes a refusal that names its line."""

from bdb import BdbQuit
from collections.abc import Callable, Iterable
from typing import Any

from aicore_emu.errors import EmulatorError
from aicore_emu.files.python import describe_error
from aicore_emu.operators.definition import Operator


def call_authors(
    what: str, function: Callable[..., Any], *arguments: Any, gives: type = object
) -> Any:
    """With `gives=Iterable` the result is a list, since a generator fails only when it is read."""
    try:
        result = function(*arguments)
        if not isinstance(result, gives):
            wanted = "list" if gives is Iterable else gives.__name__.lower()
            raise EmulatorError(f"{what} must return a {wanted}, not {type(result).__name__}")
        return list(result) if gives is Iterable else result  # type: ignore[call-overload]
    except (EmulatorError, MemoryError, BdbQuit):
        raise
    except (Exception, SystemExit) as error:
        file = getattr(getattr(function, "__code__", None), "co_filename", None)
        raise EmulatorError(f"{what} failed: {describe_error(error, file)}") from error


def call_hook(op: Operator[Any], name: str, *arguments: Any, gives: type = object) -> Any:
    """Call the function in one of the operator's fields."""
    return call_authors(f"{name} of {op.name}", getattr(op, name), *arguments, gives=gives)
