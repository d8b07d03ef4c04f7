"""A digest of everything that a function reaches, so that stale code never runs."""

import dataclasses
import dis
import hashlib
import os
import re
import sys
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cache, partial
from operator import getitem, is_
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, get_args, get_origin

import numpy as np

from aicore_emu.native.words import is_value_class, members

# Covered by version numbers and by the digest of this package's own files.
_LIBRARIES = {*sys.stdlib_module_names, "_pytest", "llvmlite", "ml_dtypes", "numba", "numpy"}
_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, np.generic, np.dtype)
_MISSING = object()
_LOAD_GLOBAL = dis.opmap["LOAD_GLOBAL"]
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_EMULATOR = str(Path(__file__).parents[1]) + os.sep


def is_library(value: Any) -> bool:
    """Whether a function, class or module comes from Python itself or a library of ours."""
    name = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return (name or "").partition(".")[0] in _LIBRARIES


class Fingerprint:
    """Of code, defaults, closures, globals, module attributes and classes.

    An object with a `__fingerprint__` method stands for what that method returns.
    """

    def __init__(self, root: Any) -> None:
        walk = _Walk(root)
        digests, reached, known = [walk.digest], list(walk.settled), set(walk.settled)
        for value in reached:  # grows as it goes
            digest, further = _inside(value)
            digests.append(digest)
            reached += (each for each in further if each not in known)
            known.update(further)
        self.digest = _digest(" ".join(digests).encode())
        self._namespaces = [namespace for namespace, _, _ in walk.names.values()]
        self._keys = [name for _, name, _ in walk.names.values()]
        self._holders, self._attributes, self._mutable = walk.holders, walk.attributes, walk.mutable
        self._values = [value for _, _, value in walk.names.values()]
        self._values += map(getattr, self._holders, self._attributes)

    def is_current(self) -> bool:
        """False once a name has been rebound or a table changed, as happens in a notebook."""
        # Every launch asks, so the loops are left to `map`.
        try:
            now = (
                *map(getitem, self._namespaces, self._keys),
                *map(getattr, self._holders, self._attributes),
            )
        except (KeyError, ValueError):  # the name has been deleted
            return False
        return all(map(is_, now, self._values)) and all(
            _contents(table) == before for table, before in self._mutable
        )


def _is_settled(value: Any) -> bool:
    """Whether it is a function or class of the emulator's own, and the only one of its name.

    Those never change within a process, so each is walked once, however many entries reach it.
    """
    if isinstance(value, FunctionType):
        code = value.__code__
        return code.co_filename.startswith(_EMULATOR) and "<" not in code.co_qualname
    if isinstance(value, type) and value.__module__.startswith("aicore_emu."):
        return getattr(sys.modules[value.__module__], value.__qualname__, None) is value
    return False


@cache
def _inside(settled: Any) -> tuple[str, tuple[Any, ...]]:
    walk = _Walk(settled, opened=settled)
    return walk.digest, tuple(walk.settled)


class _Walk:
    """Names what is `settled`, but does not go into it unless that is `opened`."""

    def __init__(self, root: Any, opened: Any = None) -> None:
        self.settled: list[Any] = []
        self.names: dict[tuple[int, str], tuple[Mapping[str, Any], str, Any]] = {}
        self.holders: list[FunctionType | CellType] = []
        self.attributes: list[str] = []
        self.mutable: list[tuple[Any, Any]] = []
        self._opened = opened
        self._parts: list[str] = []
        self._seen: dict[int, tuple[int, Any]] = {}
        self._walk(root)
        self.digest = _digest("\0".join(self._parts).encode(errors="surrogateescape"))

    def _walk(self, value: Any) -> None:
        if isinstance(value, Enum):
            self._parts.append(value.name)
            value = type(value)
        if isinstance(value, _PLAIN):
            self._parts.append(repr(value))
        elif type(value) is not tuple and id(value) in self._seen:
            self._parts.append(f"#{self._seen[id(value)][0]}")
        else:
            if type(value) is not tuple:  # whether equal tuples are one object is an accident
                self._seen[id(value)] = len(self._seen), value
            self._parts.append(f"({type(value).__name__}")
            for part in self._reached_from(value):
                self._walk(part)
            self._parts.append(")")

    def _reached_from(self, value: Any) -> Iterator[Any]:
        if isinstance(value, list | dict | np.ndarray):
            self.mutable.append((value, _contents(value)))
        if isinstance(value, ModuleType):
            yield value.__name__
        elif get_origin(value):
            yield from (get_origin(value), *get_args(value))
        elif isinstance(value, type | FunctionType):
            yield f"{value.__module__}.{value.__qualname__}"
            if value is not self._opened and _is_settled(value):
                self.settled.append(value)
            elif not is_library(value) and not _is_covered(value):
                yield from self._class(value) if isinstance(value, type) else self._function(value)
        elif hasattr(value, "__fingerprint__"):
            yield value.__fingerprint__()
        else:
            yield from self._object(value)

    def _object(self, value: Any) -> Iterator[Any]:
        match value:
            case tuple() | list():
                yield from value
            case dict():
                yield from value.items()
            case set() | frozenset():
                yield from sorted(value, key=repr)
            case np.ndarray():
                yield _contents(value)
            case property():
                yield value.fget
            case partial():
                yield from (value.func, value.args, tuple(value.keywords.items()))
            case MethodType():
                yield from (value.__func__, value.__self__)
            case _ if hasattr(value, "__wrapped__"):
                yield value.__wrapped__
            case _ if dataclasses.is_dataclass(value):
                yield type(value)
                yield from (getattr(value, field.name) for field in dataclasses.fields(value))
            case _ if not is_library(type(value)) and hasattr(value, "__dict__"):
                yield type(value)
                yield from (self._bound(vars(value), name) for name in tuple(vars(value)))
            case _:
                yield _ADDRESS.sub("", repr(value))

    def _class(self, cls: type) -> Iterator[Any]:
        yield cls.__bases__
        if issubclass(cls, Enum):
            yield tuple((member.name, member.value) for member in cls)
        if is_value_class(cls):
            yield tuple(members(cls).items())
        fields = dict(vars(cls).get("_fields_", ()))
        yield tuple((name, _element_type(c_type)) for name, c_type in fields.items())
        for name, attribute in vars(cls).items():
            if name.startswith("_") and not isinstance(attribute, FunctionType):
                continue
            generated = getattr(attribute, "__code__", None) and not _has_source(attribute)
            if not (
                generated or name in fields or (issubclass(cls, Enum) and name in cls.__members__)
            ):
                yield name, self._bound(vars(cls), name)

    def _function(self, function: FunctionType) -> Iterator[Any]:
        digest, names, global_names = _code(function.__code__, function.__code__.co_filename)
        cells = function.__closure__ or ()
        self.holders += (function, *cells)
        self.attributes += ("__code__", *["cell_contents"] * len(cells))
        yield digest, function.__defaults__, tuple((function.__kwdefaults__ or {}).items())
        yield (*vars(function), vars(function).get("attributes")), repr(function.__annotations__)
        reached = [cell.cell_contents for cell in cells]
        namespace = function.__globals__
        reached += [self._bound(namespace, name) for name in global_names if name in namespace]
        modules: set[ModuleType] = set()
        for value in reached:  # grows as modules give up their attributes
            yield value
            if isinstance(value, ModuleType) and not is_library(value) and value not in modules:
                modules.add(value)
                reached += [self._bound(vars(value), n) for n in names if _exports(value, n)]

    def _bound(self, namespace: Mapping[str, Any], name: str) -> Any:
        value = namespace[name]
        self.names[id(namespace), name] = namespace, name, value
        return value


def _is_covered(value: Any) -> bool:
    """By the digest of this package's files. That does not tell its closures apart."""
    return value.__module__.startswith(f"{__package__}.") and _is_settled(value)


def _exports(module: ModuleType, name: str) -> bool:
    # Which submodules a package shows depends on what has been imported so far.
    value = vars(module).get(name, _MISSING)
    internal = isinstance(value, ModuleType) and value.__name__.startswith("aicore_emu.")
    return value is not _MISSING and not (internal and value.__name__ != "aicore_emu.lang")


def _has_source(function: FunctionType) -> bool:
    """False for the methods that `dataclass` writes."""
    return function.__code__.co_filename != "<string>" and not hasattr(function, "__wrapped__")


def _element_type(c_type: Any) -> Any:
    return (
        (c_type._length_, _element_type(c_type._type_)) if hasattr(c_type, "_length_") else c_type
    )


def _contents(table: Any) -> Any:
    if isinstance(table, np.ndarray):
        return table.dtype, table.shape, _digest(table.tobytes())
    return [id(item) for item in ((*table, *table.values()) if isinstance(table, dict) else table)]


@cache
def _code(code: CodeType, file: str) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """A digest of the code, all the names that it uses, and those of them that are globals."""
    names, global_names = dict.fromkeys(code.co_names), dict.fromkeys(_globals_read(code))
    constants: list[Any] = []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constant, inner, inner_globals = _code(constant, file)
            global_names.update(dict.fromkeys(inner_globals))
            names.update(dict.fromkeys(inner))
        constants.append(sorted(map(repr, constant)) if type(constant) is frozenset else constant)
    shape = code.co_varnames, code.co_freevars, code.co_argcount, code.co_kwonlyargcount
    # Reports quote a kernel's lines, but never the emulator's own.
    lines = () if file.startswith(_EMULATOR) else (file, code.co_firstlineno, code.co_linetable)
    digest = _digest(repr((code.co_code, constants, code.co_names, shape, lines)).encode())
    return digest, (*names,), (*global_names,)


def _globals_read(code: CodeType) -> Iterator[str]:
    """`asc.add` does not reach a global `add`. `dis.get_instructions` would slow the start."""
    argument = 0
    for operation, low in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        argument |= low
        if operation == _LOAD_GLOBAL:
            yield code.co_names[argument >> 1]
        argument = argument << 8 if operation == dis.EXTENDED_ARG else 0


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


def stable_number(text: str) -> int:
    """A positive int64 that every process derives from the same text."""
    return int(_digest(text.encode(errors="surrogateescape"))[:15], 16) + 1
