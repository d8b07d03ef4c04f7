"""Calling what an operator's author wrote. A bug in it becomes a `Crash` that names its line."""

import dataclasses
import os
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from aicore_emu import tiling
from aicore_emu.errors import Crash, EmulatorError, KernelFault
from aicore_emu.files.python import describe_error
from aicore_emu.files.sources import is_library

_TILING_FOLDER = os.path.dirname(tiling.__file__) + os.sep
_INTERMEDIATE_FILES = (_TILING_FOLDER, dataclasses.__file__, "<")
"""The files between a call that makes a tiling and the refusal of its values."""


class HookOwner(Protocol):
    """An `Operator`, as far as calling its hooks needs one."""

    @property
    def name(self) -> str: ...


def call_user_code(
    what: str, function: Callable[..., Any], *arguments: Any, gives: type = object
) -> Any:
    """With `gives=Iterable` the result is a list, since a generator fails only when it is read."""
    try:
        result = function(*arguments)
        if not isinstance(result, gives):
            wanted = "list" if gives is Iterable else gives.__name__
            raise Crash(f"{what} must return a {wanted}, not {type(result).__name__}")
        return list(result) if gives is Iterable else result  # type: ignore[call-overload]
    except KernelFault as error:
        raise _crash(what, function, error) from error
    except (EmulatorError, MemoryError, BdbQuit):
        raise
    except (Exception, SystemExit) as error:
        raise _crash(what, function, error) from error


def call_hook(op: HookOwner, name: str, *arguments: Any, gives: type = object) -> Any:
    """Call the function in one of the operator's fields."""
    return call_user_code(f"{name} of {op.name}", getattr(op, name), *arguments, gives=gives)


def call_strategy(name: str, function: Callable[..., Any], *arguments: Any) -> tiling.Tiling:
    """A value that no tiling can hold, such as a block dim of 0, is a bug and not a refusal."""
    try:
        return call_user_code(f"strategy {name}", function, *arguments, gives=tiling.Tiling)
    except EmulatorError as error:
        files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
        caller = [file for file in files if not file.startswith(_INTERMEDIATE_FILES)][-1]
        if files[-1].startswith(_TILING_FOLDER) and not is_library(caller):
            raise _crash(f"strategy {name}", function, error) from error
        raise


@contextmanager
def returned_by(op: HookOwner, name: str) -> Iterator[None]:
    """What is refused in this block is a hook's result, and so that hook's bug."""
    try:
        yield
    except EmulatorError as error:
        raise Crash(f"{name} of {op.name} failed: {error}") from error


def _crash(what: str, function: object, error: BaseException) -> Crash:
    file = getattr(getattr(function, "__code__", None), "co_filename", None)
    return Crash(f"{what} failed: {describe_error(error, file)}")
