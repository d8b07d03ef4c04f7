"""The compiler's errors, as the user should read them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from aicore_emu.cpp.toolchain import ToolError
from aicore_emu.errors import EmulatorError


class CompileError(EmulatorError):
    """C++ that cannot be built."""


class Compiled(Protocol):
    @property
    def path(self) -> str: ...


@contextmanager
def explaining(source: Compiled) -> Iterator[None]:
    try:
        yield
    except ToolError as error:
        raise CompileError(f"cannot build {source.path}:\n{error}") from None
