"""A digest of everything that a function reaches, so that stale code never runs."""

import builtins
import dataclasses
import dis
import hashlib
import math
import re
import struct
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from functools import cache, cached_property, partial, partialmethod
from operator import call, is_
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, NamedTuple, get_args, get_origin

import numpy as np

from aicore_emu.jit.origins import EMULATOR, is_generated, is_library
from aicore_emu.jit.words import is_value_class, members

_PLAIN = {type(None), bool, int, complex, str, bytes, range}
_MISSING = object()
_LOAD_GLOBAL, _IMPORT_NAME = dis.opmap["LOAD_GLOBAL"], dis.opmap["IMPORT_NAME"]
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_BOOKKEEPING = re.compile(
    r"__(module|doc|dict|weakref|annotat\w+|dataclass_\w+|slotnames|firstlineno|orig_bases"
    r"|parameters|static_attributes|abstractmethods|objclass)__|_abc_impl|_fields_"
)
"""What Python and its libraries note in a class."""
_ENUM_BOOKKEEPING = re.compile(r"_[a-z]\w*[a-z]_")
_PURE_BUILT_INS = {
    *("abs", "all", "any", "bool", "divmod", "enumerate", "float", "int", "isinstance", "len"),
    *("list", "max", "min", "pow", "range", "reversed", "round", "sum", "tuple", "zip"),
}


class Watched(NamedTuple):
    """Stands for what `read` returns, which is asked for again to tell if anything has changed."""

    read: Callable[[], Any]


class Fingerprint:
    """Of code, defaults, closures, globals, module attributes, classes and the contents of objects.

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
        self.is_complete = walk.is_complete
        """False if, run as Python, the code might read what the digest lacks, such as a file."""
        self._readers = [read for read, _ in walk.bindings.values()]
        self._values = [value for _, value in walk.bindings.values()]
        self._contents = walk.contents

    def is_current(self) -> bool:
        """False once a name has been rebound or a table changed, as happens in a notebook."""
        try:
            # Every launch asks, so the long loop is left to `map`.
            return all(map(is_, map(call, self._readers), self._values)) and all(
                read() == before for read, before in self._contents
            )
        except ValueError:  # a closure's variable has been deleted
            return False


def _is_settled(value: Any) -> bool:
    """Whether it is a function or class of the emulator's own, and the only one of its name.

    Those never change within a process, so each is walked once, however many entries reach it.
    """
    if isinstance(value, FunctionType):
        code = value.__code__
        return code.co_filename.startswith(EMULATOR) and "<" not in code.co_qualname
    if isinstance(value, type) and str(value.__module__).startswith("aicore_emu."):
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
        self.bindings: dict[tuple[int, Any], tuple[Callable[[], Any], Any]] = {}
        """How to read each again, and the very object that it must then give."""
        self.contents: list[tuple[Callable[[], Any], Any]] = []
        """Likewise, but an equal one will do."""
        self.is_complete = True
        self._opened = opened
        self._parts: list[str] = []
        self._seen: dict[int, tuple[int, Any]] = {}
        self._names: dict[str, None] = {}
        self._modules: list[ModuleType] = []
        self._walk(root)
        self._walk_modules()
        self.digest = _digest("\0".join(self._parts).encode(errors="surrogatepass"))

    def _walk(self, root: Any) -> None:
        stack = [iter([root])]
        while stack:
            value: Any = next(stack[-1], _MISSING)
            kind = type(value)
            if value is _MISSING:
                stack.pop()
                self._parts.append(")")
            elif kind in _PLAIN:
                self._parts.append(hex(value) if kind is int else repr(value))
            elif kind is float:
                self._parts.append(f"f{struct.pack('d', value).hex()}")
            elif isinstance(value, np.generic | np.dtype):
                self._parts.append(repr(value if isinstance(value, np.dtype) else _bits(value)))
            elif kind is not tuple and id(value) in self._seen:
                self._parts.append(f"#{self._seen[id(value)][0]}")
            else:
                if kind is not tuple:  # whether equal tuples are one object is an accident
                    self._seen[id(value)] = len(self._seen), value
                self._parts.append(f"({kind.__name__}")
                stack.append(iter(value) if kind is tuple else self._reached_from(value))

    def _walk_modules(self) -> None:
        """A module may be passed around, so any name in any function may be its attribute."""
        done: set[tuple[ModuleType, str]] = set()
        while pending := [
            (module, name)
            for module in self._modules
            for name in self._names
            if _exports(module, name) and (module, name) not in done
        ]:
            done.update(pending)
            self._walk(tuple((m.__name__, n, self._bound(vars(m), n)) for m, n in pending))

    def _reached_from(self, value: Any) -> Iterator[Any]:
        if isinstance(value, ModuleType):
            yield value.__name__
            if is_library(value):
                self.is_complete &= value is math
            else:
                self._modules.append(value)
                is_ours = value.__name__.startswith("aicore_emu")
                self.is_complete &= is_ours or "__getattr__" not in vars(value)
        elif get_origin(value):
            yield from (get_origin(value), *get_args(value))
        elif isinstance(value, type | FunctionType):
            yield f"{value.__module__}.{value.__qualname__}"
            if value is not self._opened and _is_settled(value):
                self.settled.append(value)
            elif is_library(value):
                self.is_complete &= value in (object, bool, int, float, str, tuple, type)
            elif not _is_covered(value):
                yield from self._class(value) if isinstance(value, type) else self._function(value)
        elif isinstance(value, Watched):
            yield self._watch(value.read)
        elif hasattr(type(value), "__fingerprint__"):
            yield value.__fingerprint__()
        else:
            yield from self._object(value)

    def _object(self, value: Any) -> Iterator[Any]:
        kind = type(value)
        match value:
            case Enum():
                yield value.name, value.value
            case int() | float() | str():
                yield value.__getnewargs__()
            case tuple():
                yield getattr(kind, "_fields", ()), *value
            case list() | deque() | dict():
                items = _items(value)
                self._watch(partial(_holds, value, items))
                yield from items
            case set() | frozenset():
                self._watch(partial(frozenset, value))
                yield from sorted(value, key=repr)
            case np.ndarray():
                self.is_complete &= not value.dtype.hasobject
                yield repr(self._watch(partial(_bits, value)))
            case property():
                yield value.fget
            case cached_property():
                yield value.func
            case partial() | partialmethod():
                yield value.func, value.args, value.keywords
            case MethodType():
                yield value.__func__, value.__self__
            case staticmethod() | classmethod():
                yield value.__func__
            case _ if _is_settled(kind) and "__wrapped__" in getattr(value, "__dict__", ()):
                yield self._bound(vars(value), "__wrapped__")
                return
            case _ if is_library(kind):
                is_math = isinstance(value, BuiltinFunctionType) and value.__self__ is math
                self.is_complete &= is_math
                wrapped = getattr(value, "__dict__", {}).get("__wrapped__")
                yield _ADDRESS.sub("", repr(value)) if wrapped is None else wrapped
                yield getattr(value, "py_func", None)  # of a function that Numba compiles
            case _:
                self.is_complete &= dataclasses.is_dataclass(value)
        if not is_library(kind):
            yield kind
            yield from self._state(value)

    def _state(self, value: Any) -> Iterator[Any]:
        """The attributes of an instance."""
        kind: Any = type(value)
        if _is_settled(kind) and (is_value_class(kind) or isinstance(value, Enum)):
            yield from (getattr(value, name) for name in members(kind))  # these never change
            return
        if hasattr(value, "__dict__"):
            yield from self._namespace(vars(value), isinstance(value, Enum))
        for base in kind.__mro__:
            for name, slot in vars(base).items():
                if isinstance(slot, MemberDescriptorType) and not is_library(base):
                    yield name, self._attribute(value, name)

    def _namespace(self, namespace: Mapping[str, Any], of_enum: bool) -> Iterator[Any]:
        self._watch(namespace.__len__)
        for name, value in tuple(namespace.items()):
            if is_generated(value):
                if name == "__init__":
                    yield value.__defaults__, value.__kwdefaults__
            elif not (
                _BOOKKEEPING.fullmatch(name) or (of_enum and _ENUM_BOOKKEEPING.fullmatch(name))
            ):
                self._bound(namespace, name)
                if not isinstance(value, MemberDescriptorType) and type(value).__name__ != "CField":
                    yield name, value

    def _class(self, cls: type) -> Iterator[Any]:
        yield self._attribute(cls, "__bases__"), type(cls)
        if issubclass(cls, Enum):
            yield tuple(cls.__members__.items())
        if is_value_class(cls):
            yield tuple(members(cls).items())
        yield tuple((f[0], _element_type(f[1])) for f in vars(cls).get("_fields_", ()))
        yield from self._namespace(vars(cls), issubclass(cls, Enum))

    def _function(self, function: FunctionType) -> Iterator[Any]:
        code = _code(self._attribute(function, "__code__"), function.__code__.co_filename)
        self._names.update(dict.fromkeys(code.names))
        self.is_complete &= not code.imports
        yield code.digest, _ADDRESS.sub("", repr(function.__annotations__))
        yield self._attribute(function, "__defaults__"), self._attribute(function, "__kwdefaults__")
        # A routine's `__callee__` adds nothing but its presence.
        yield "__callee__" in vars(function)
        for name in tuple(vars(function)):
            if name != "__callee__":
                yield name, self._bound(vars(function), name)
        for cell in function.__closure__ or ():
            yield self._attribute(cell, "cell_contents") if _is_filled(cell) else ()
        for name in code.global_names:
            # A name that is absent is watched too: it may come to hide a built-in.
            value = self._bound(function.__globals__, name)
            if value is not _MISSING:
                yield name, value
            elif hasattr(builtins, name):
                self.is_complete &= name in _PURE_BUILT_INS

    def _bound(self, namespace: Mapping[str, Any], name: str) -> Any:
        return self._bind((id(namespace), name), partial(namespace.get, name, _MISSING))

    def _attribute(self, holder: Any, name: str) -> Any:
        return self._bind((id(holder), name), partial(getattr, holder, name, None))

    def _bind(self, key: tuple[int, str], read: Callable[[], Any]) -> Any:
        self.bindings[key] = read, (value := read())
        return value

    def _watch(self, read: Callable[[], Any]) -> Any:
        self.contents.append((read, value := read()))
        return value


def _is_covered(value: Any) -> bool:
    """By the digest of this package's files. That does not tell its closures apart."""
    return str(value.__module__).startswith(f"{__package__}.") and _is_settled(value)


def _is_filled(cell: CellType) -> bool:
    return cell != CellType()


def _exports(module: ModuleType, name: str) -> bool:
    # Which submodules a package shows depends on what has been imported so far.
    value = vars(module).get(name, _MISSING)
    internal = isinstance(value, ModuleType) and value.__name__.startswith("aicore_emu.")
    return value is not _MISSING and not (internal and value.__name__ != "aicore_emu.lang")


def _element_type(c_type: Any) -> Any:
    return (
        (c_type._length_, _element_type(c_type._type_)) if hasattr(c_type, "_length_") else c_type
    )


def _bits(array: np.ndarray | np.generic) -> tuple[Any, ...]:
    return array.dtype, array.shape, _digest(array.tobytes())


def _items(table: Any) -> list[Any]:
    return [*table, *table.values()] if isinstance(table, dict) else [*table]


def _holds(table: Any, items: list[Any]) -> bool:
    now = _items(table)
    return len(now) == len(items) and all(map(is_, now, items))


class _Code(NamedTuple):
    digest: str
    names: tuple[str, ...]
    """All that it uses, attributes among them."""
    global_names: tuple[str, ...]
    imports: bool


@cache
def _code(code: CodeType, file: str) -> _Code:
    names, global_names = dict.fromkeys(code.co_names), dict.fromkeys(_globals_read(code))
    imports = _IMPORT_NAME in code.co_code[::2]
    constants: list[Any] = []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner = _code(constant, file)
            global_names.update(dict.fromkeys(inner.global_names))
            names.update(dict.fromkeys(inner.names))
            constant, imports = inner.digest, imports or inner.imports
        constants.append(sorted(map(repr, constant)) if type(constant) is frozenset else constant)
    arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
    shape = code.co_varnames, code.co_freevars, arguments, code.co_exceptiontable
    # Reports quote a kernel's lines, but never the emulator's own.
    lines = () if file.startswith(EMULATOR) else (file, code.co_firstlineno, code.co_linetable)
    digest = _digest(repr((code.co_code, constants, code.co_names, shape, lines)).encode())
    return _Code(digest, (*names,), (*global_names,), imports)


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
