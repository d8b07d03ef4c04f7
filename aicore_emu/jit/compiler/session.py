"""One run of the compiler: its options, and the functions that it has compiled."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import errors, funcdesc, types
from numba.core.registry import cpu_target
from numba.core.typing import Signature, signature

ArgumentTypes = tuple[types.Type, ...]


class Library:
    """Holds a function's IR. Numba's `CodeLibrary` would optimise each callee in every caller."""

    def __init__(self) -> None:
        self.dependencies: dict[Any, None] = {}
        self.codegen = cpu_target.target_context.codegen()

    def create_ir_module(self, name: str) -> ir.Module:
        return self.codegen._create_empty_module(name)

    def add_ir_module(self, module: ir.Module) -> None:
        self._module = llvm.parse_assembly(str(module))

    def add_linking_library(self, library: Any) -> None:
        self.dependencies[library] = None

    def _get_module_for_linking(self) -> llvm.ModuleRef:
        return self._module


@dataclass(frozen=True)
class Compiled:
    """One function, lowered for one set of argument types."""

    function: FunctionType
    descriptor: funcdesc.FunctionDescriptor
    library: Library

    @property
    def result(self) -> types.Type:
        return self.descriptor.restype

    @cached_property
    def signature(self) -> Signature:
        return signature(self.result, *self.descriptor.argtypes)


class LoopHook(NamedTuple):
    """A function to call at the head of every loop, and the type of the struct that it takes."""

    function: Callable[[Any], None]
    state: types.Type


class Options(NamedTuple):
    """All that shapes a function's code, besides the function and the types of its arguments."""

    skip_debugging: bool
    loop_hook: LoopHook | None
    """Only a kernel has one."""
    counted: bool


FunctionCache = dict[tuple[FunctionType, ArgumentTypes, Options], Compiled]


@dataclass
class Session:
    """Compiles one entry function and everything that it calls."""

    options: Options
    run_passes: Callable[[FunctionType, ArgumentTypes], Compiled]
    cache: FunctionCache
    """Shared with earlier sessions, so that a common helper is compiled once in a process."""
    _in_progress: set[FunctionType] = field(default_factory=set)

    def compile(self, function: FunctionType, args: ArgumentTypes) -> Compiled:
        key = function, args, self.options
        if key not in self.cache:
            if function in self._in_progress:
                message = f"{function.__name__}() calls itself, which a kernel cannot do"
                raise errors.TypingError(message)
            self._in_progress.add(function)
            try:
                self.cache[key] = self.run_passes(function, args)
            finally:
                self._in_progress.remove(function)
        return self.cache[key]

    @contextmanager
    def activated(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Session] = ContextVar("session")


def current_session() -> Session:
    """Numba calls back into our types while it infers, and has no way to pass them the session."""
    return _current.get()
