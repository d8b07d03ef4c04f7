"""The Python functions that a tiling or a kernel can reach by name, whether or not it does."""

import dis
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from importlib.util import find_spec
from operator import attrgetter
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from aicore_emu.coverage.branches import FUNCTION, Branch, Role
from aicore_emu.files import sources
from aicore_emu.jit.origins import EMULATOR, is_generated, is_library

_BUILT_IN_OPERATORS = ("aicore_kernels", "aicore_tilings")
_builtins_of = attrgetter("__builtins__")  # mypy knows this attribute only until it has a cache


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of every function which it defines."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


class Reach:
    """A method, or a module's function, is reached once any reached code mentions its name."""

    def __init__(self, root: Any, arguments: Iterable[Any] = ()) -> None:
        """The special methods of `arguments` are left out, since these were made beforehand."""
        self.functions: list[FunctionType] = []
        self.wrappers: list[Any] = []
        """The objects that stand for a function, such as kernels and caches."""
        self._packages = {*_BUILT_IN_OPERATORS, _package(getattr(root, "func", root))}
        self._names: set[str] = set()
        self._namespaces: list[Mapping[str, Any]] = [
            vars(cls) for each in arguments for cls in type(each).__mro__ if self._is_own(cls)
        ]
        seen: dict[int, Any] = {}
        pending = deque([root])
        while pending:
            if id(value := pending.popleft()) not in seen:
                seen[id(value)] = value
                pending += self._children(value)
            if not pending:
                named = (v for own in self._namespaces for n, v in own.items() if n in self._names)
                pending += (each for each in named if id(each) not in seen)

    def marks(self, role: Role) -> set[Branch]:
        codes = (function.__code__ for function in self.functions)
        return {Branch(role, code.co_filename, code.co_firstlineno, FUNCTION) for code in codes}

    def _is_own(self, value: FunctionType | ModuleType | type) -> bool:
        """Whether it is the operator's, and neither the emulator's nor another package's."""
        if is_library(value) or _package(value) == "aicore_emu":
            return False
        if isinstance(value, FunctionType):
            file = value.__code__.co_filename
            if is_generated(value) or file.startswith((EMULATOR, "<string>")):
                return False
        else:
            file = _file_of(value)
        is_installed = sources.is_library(file) and not file.startswith("<")
        return not is_installed or _package(value) in self._packages

    def _children(self, value: Any) -> Iterator[Any]:
        match value:
            case FunctionType():
                yield vars(value).get("__wrapped__")
                if self._is_own(value):
                    yield from self._function(value)
                for cell in value.__closure__ or ():  # of a library's decorator too
                    with suppress(ValueError):  # it is empty
                        yield cell.cell_contents
            case ModuleType():
                if self._is_own(value):
                    self._namespaces.append(vars(value))
            case type():
                if self._is_own(value):
                    self._namespaces.append(vars(value))
                    yield from value.__bases__
                    yield from (each for name, each in vars(value).items() if name[:2] == "__")
            case MethodType():
                yield from (value.__func__, value.__self__)
            case staticmethod() | classmethod():
                yield value.__func__
            case property():
                yield value.fget
            case cached_property():
                yield value.func
            case partial():
                yield from (value.func, *value.args, *value.keywords.values())
            case dict():
                yield from value.values()
            case tuple() | list():
                yield from (type(value), *value)
            case _:
                attributes = getattr(value, "__dict__", {})
                if "__wrapped__" in attributes:
                    self.wrappers.append(value)
                    yield attributes["__wrapped__"]
                elif self._is_own(type(value)):
                    self._namespaces.append(attributes)
                    yield type(value)

    def _function(self, function: FunctionType) -> Iterator[Any]:
        self.functions.append(function)
        names = [name for code in codes_in(function.__code__) for name in code.co_names]
        self._names.update(names)
        yield from map(function.__globals__.get, names)
        yield from self._imports(function)
        yield from (function.__defaults__, function.__kwdefaults__)

    def _imports(self, function: FunctionType) -> Iterator[ModuleType]:
        """The operator's modules that it imports late are loaded now, to count from the start."""
        for code in codes_in(function.__code__):
            steps = [each for each in dis.get_instructions(code) if each.opcode != dis.EXTENDED_ARG]
            for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
                if step.opname != "IMPORT_NAME":
                    continue
                top = _package(function) if level.argval else step.argval.partition(".")[0]
                with suppress(Exception):  # if it matters, it fails again where it stands
                    spec = find_spec(top)
                    is_foreign = spec and (
                        spec.origin in ("built-in", "frozen")
                        or sources.is_library(spec.origin or "")
                    )
                    if top in self._packages or not is_foreign:
                        # A user's file has an importer of its own.
                        load = _builtins_of(function)["__import__"]
                        scope = function.__globals__
                        yield load(step.argval, scope, None, names.argval, level.argval)


def _package(value: Any) -> str:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(name).partition(".")[0]


def _file_of(value: ModuleType | type) -> str:
    module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
    return getattr(module, "__dict__", {}).get("__file__") or ""
