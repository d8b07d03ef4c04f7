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
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum
from functools import cache, cached_property, partial, partialmethod
from itertools import chain, repeat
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

from aicore_emu.files.checkouts import without_places
from aicore_emu.jit.origins import EMULATOR, is_generated, is_library
from aicore_emu.jit.words import is_value_class, members

_ATOMIC_TYPES = {type(None), bool, int, complex, str, bytes, range}
_NUMPY_ATOMS = np.generic, np.dtype
_MISSING = object()
_LAZY_LANGUAGE = {"adv", "reg"}
_LANGUAGE = ("aicore_emu.lang", "aicore_emu.lang.adv", "aicore_emu.lang.reg")
_LOAD_GLOBAL, _IMPORT_NAME = dis.opmap["LOAD_GLOBAL"], dis.opmap["IMPORT_NAME"]
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_IGNORED_ATTRIBUTES = re.compile(
    r"__(module|doc|dict|weakref|annotat\w+|dataclass_\w+|slotnames|firstlineno|orig_bases"
    r"|parameters|static_attributes|abstractmethods|objclass)__|_abc_impl|_fields_"
)
"""Attributes that Python and its libraries add to a class, which do not affect its code."""
_IGNORED_ENUM_ATTRIBUTES = re.compile(r"_[a-z]\w*[a-z]_")
_PURE_BUILT_INS = {
    *("abs", "all", "any", "bool", "divmod", "enumerate", "float", "int", "isinstance", "len"),
    *("list", "max", "min", "pow", "range", "reversed", "round", "sum", "tuple", "zip"),
}


class Watched(NamedTuple):
    """Is digested as the result of `read`, which `is_current` calls again to detect a change."""

    read: Callable[[], Any]


class Fingerprint:
    """Covers code, defaults, closures, globals, module attributes, classes and objects' contents.

    An object with a `__fingerprint__` method is digested as that method's result.
    """

    def __init__(self, root: Any) -> None:
        walk = _GraphWalk(root)
        digests, reached, known = [walk.digest], list(walk.internals), set(walk.internals)
        files = list(walk.files)
        for value in reached:  # a worklist, which grows in the loop
            digest, references, more_files = _walk_internal(value)
            files += more_files
            digests.append(digest)
            if not known.issuperset(references):
                reached += [each for each in references if each not in known]
                known.update(references)
        self.digest = _digest(repr((digests, [*map(files.index, files)])).encode())
        self.paths = (EMULATOR, *(f"{file}:" for file in dict.fromkeys(files)))
        """How each `FILE:LINE` of the code starts. The digest is the same wherever files lie."""
        self.is_complete = walk.is_complete
        """False if, run as Python, the code might read what the digest lacks, such as a file."""
        self._readers, self._holders, self._names, self._values = (
            [binding[column] for binding in walk.bindings.values()] for column in range(4)
        )
        self._contents = walk.contents

    def is_current(self) -> bool:
        """False once a name has been rebound or a table changed, as happens in a notebook."""
        try:
            # This runs at every launch. A `map` over flat lists touches the least memory.
            now = map(call, self._readers, self._holders, self._names, repeat(_MISSING))
            return all(map(is_, now, self._values)) and all(
                read() == before for read, before in self._contents
            )
        except ValueError:  # a closure's variable has been deleted
            return False


def _is_internal(value: Any) -> bool:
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
def _walk_internal(value: Any) -> tuple[str, tuple[Any, ...], tuple[str, ...]]:
    """The digest of an internal function or class, and the internals and files that it reaches."""
    walk = _GraphWalk(value, expand=value)
    return walk.digest, tuple(walk.internals), tuple(walk.files)


class _GraphWalk:
    """Digests all that `root` reaches, and records how to tell later whether any of it changed.

    An internal function or class (see `_is_internal`) is only named and added to `internals`,
    unless it is `expand`.
    """

    def __init__(self, root: Any, expand: Any = None) -> None:
        self.internals: list[Any] = []
        self.files: dict[str, int] = {}
        """Numbers the files of the functions that are not the emulator's."""
        self.bindings: dict[tuple[int, Any], tuple[Any, ...]] = {}
        """For each name read: `getattr` or a `get`, the holder, the name, and what was found."""
        self.contents: list[tuple[Callable[[], Any], Any]] = []
        """The same for the contents of containers, which are compared with `==`."""
        self.is_complete = True
        self._expand = expand
        self._parts: list[str] = []
        self._seen: dict[int, tuple[int, Any]] = {}
        self._names: set[str] = set()
        self._modules: list[ModuleType] = []
        self._walk(root)
        self._walk_modules()
        self.digest = _digest(without_places("\0".join(self._parts)).encode(errors="surrogatepass"))

    def _walk(self, root: Any) -> None:
        stack, add, seen, files = [iter([root])], self._parts.append, self._seen, self.files
        while stack:
            for value in stack[-1]:
                cls = type(value)
                if cls is str and files and (site := value.rpartition(":"))[0] in files:
                    add(f"@{files[site[0]]}:{site[2]}")
                elif cls in _ATOMIC_TYPES:
                    add(hex(value) if cls is int else repr(value))
                elif cls is tuple:  # whether equal tuples are one object is an accident
                    add("(")
                    stack.append(iter(value))
                    break
                elif id(value) in seen:
                    add(f"#{seen[id(value)][0]}")
                elif cls is float:
                    add(f"f{struct.pack('d', value).hex()}")
                elif issubclass(cls, _NUMPY_ATOMS):
                    add(repr(value if isinstance(value, np.dtype) else _array_state(value)))
                else:
                    seen[id(value)] = len(seen), value
                    if value is not self._expand and _is_internal(value):
                        self.internals.append(value)
                        add(f"{value.__module__}.{value.__qualname__}")
                        continue
                    add(f"({cls.__name__}")
                    stack.append(iter(self._children(value)))
                    break
            else:
                stack.pop()
                add(")")

    def _walk_modules(self) -> None:
        """A module may be passed around, so any name in any function may be its attribute."""
        done: set[tuple[ModuleType, str]] = set()
        while pending := [
            (module, name)
            for module in self._modules
            for name in _exports(module, self._names)
            if (module, name) not in done
        ]:
            done.update(pending)
            found = ((f"{m.__name__}.{n}", self._read_name(vars(m), n)) for m, n in pending)
            self._walk(tuple(chain.from_iterable(found)))

    def _children(self, value: Any) -> Iterable[Any]:
        cls = type(value)
        if cls is FunctionType:
            return self._definition(value, self._function)
        if isinstance(value, ModuleType):
            return self._module(value)
        if isinstance(value, Enum) and _is_internal(cls):
            return value._name_, value._value_, cls
        if get_origin(value):
            return get_origin(value), *get_args(value)
        if isinstance(value, type):
            return self._definition(value, self._class)
        if isinstance(value, Watched):
            return (self._watch(value.read),)
        if hasattr(cls, "__fingerprint__"):
            return (value.__fingerprint__(),)
        if _is_internal(cls) and "__wrapped__" in getattr(value, "__dict__", ()):
            return (self._read_name(vars(value), "__wrapped__"),)
        return self._object(value)

    def _module(self, module: ModuleType) -> Iterable[Any]:
        if is_library(module):
            self.is_complete &= module is math
        else:
            self._modules.append(module)
            is_ours = module.__name__.startswith("aicore_emu")
            self.is_complete &= is_ours or "__getattr__" not in vars(module)
        return (module.__name__,)

    def _definition(self, value: Any, contents: Callable[[Any], Iterable[Any]]) -> Iterable[Any]:
        """Of a function or a class."""
        name = f"{value.__module__}.{value.__qualname__}"
        if is_library(value):
            self.is_complete &= value in (object, bool, int, float, str, tuple, type)
            return (name,)
        return (name,) if _is_part_of_jit(value) else (name, *contents(value))

    def _object(self, value: Any) -> Iterator[Any]:
        cls = type(value)
        match value:
            case Enum():
                yield value.name, value.value
            case int() | float() | str():
                yield value.__getnewargs__()
            case tuple():
                yield getattr(cls, "_fields", ()), *value
            case list() | deque() | dict():
                items = _items(value)
                self._watch(partial(_has_same_items, value, items))
                yield from items
            case set() | frozenset():
                self._watch(partial(frozenset, value))
                yield from sorted(value, key=repr)
            case np.ndarray():
                self.is_complete &= not value.dtype.hasobject
                yield repr(self._watch(partial(_array_state, value)))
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
            case _ if is_library(cls):
                is_math = isinstance(value, BuiltinFunctionType) and value.__self__ is math
                self.is_complete &= is_math
                wrapped = getattr(value, "__dict__", {}).get("__wrapped__")
                yield _ADDRESS.sub("", repr(value)) if wrapped is None else wrapped
                yield getattr(value, "py_func", None)  # of a function that Numba compiles
            case _:
                self.is_complete &= dataclasses.is_dataclass(value)
        if not is_library(cls):
            yield cls
            yield from self._instance_attributes(value)

    def _instance_attributes(self, value: Any) -> Iterator[Any]:
        """The attributes of an instance."""
        cls: Any = type(value)
        if _is_internal(cls) and is_value_class(cls):
            yield from (getattr(value, name) for name in members(cls))  # these never change
            return
        if hasattr(value, "__dict__"):
            yield from self._namespace(vars(value), isinstance(value, Enum))
        for base in cls.__mro__:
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
                _IGNORED_ATTRIBUTES.fullmatch(name)
                or (of_enum and _IGNORED_ENUM_ATTRIBUTES.fullmatch(name))
            ):
                self._read_name(namespace, name)
                if not isinstance(value, MemberDescriptorType) and type(value).__name__ != "CField":
                    yield name, value

    def _class(self, cls: type) -> Iterator[Any]:
        yield self._attribute(cls, "__bases__"), type(cls)
        if issubclass(cls, Enum):
            yield from ((name, member._value_) for name, member in cls.__members__.items())
            if not _is_internal(cls):
                yield from cls.__members__.values()
        if is_value_class(cls):
            yield tuple(members(cls).items())
        own_fields = vars(cls).get("_fields_", ())  # those of a base are digested with the base
        yield tuple((name, _element_type(c_type)) for name, c_type, *_ in own_fields)
        yield from self._namespace(vars(cls), issubclass(cls, Enum))

    def _function(self, function: FunctionType) -> list[Any]:
        file, scope, own = function.__code__.co_filename, function.__globals__, vars(function)
        code = _summarize_code(function.__code__, file)
        self._names.update(code.names)
        self.is_complete &= not code.imports
        found: list[Any] = [code.digest, _ADDRESS.sub("", repr(function.__annotations__))]
        # A routine's `__callee__` adds nothing but its presence.
        found += function.__defaults__, function.__kwdefaults__, "__callee__" in own
        attributes = [name for name in own if name != "__callee__"]
        cells = function.__closure__ or ()
        if not file.startswith(EMULATOR):  # nobody edits a closure of the emulator's
            found.append(self.files.setdefault(file, len(self.files)))
            for name in ("__code__", "__defaults__", "__kwdefaults__"):
                self._attribute(function, name)
            for name in ("__callee__", *attributes):
                self._read_name(own, name)
            for cell in filter(_is_filled, cells):
                self._attribute(cell, "cell_contents")
        found += ((name, own[name]) for name in attributes)
        found += [cell.cell_contents if _is_filled(cell) else () for cell in cells]
        for name in code.global_names:
            # A name that is absent is watched too: it may come to hide a built-in.
            value = self._read_name(scope, name)
            if value is not _MISSING:
                found += name, value
            elif hasattr(builtins, name):
                self.is_complete &= name in _PURE_BUILT_INS
        return found

    def _read_name(self, namespace: Mapping[str, Any], name: str) -> Any:
        value = namespace.get(name, _MISSING)
        self.bindings[id(namespace), name] = type(namespace).get, namespace, name, value
        return value

    def _attribute(self, holder: Any, name: str) -> Any:
        value = getattr(holder, name, _MISSING)
        self.bindings[id(holder), name] = getattr, holder, name, value
        return None if value is _MISSING else value

    def _watch(self, read: Callable[[], Any]) -> Any:
        self.contents.append((read, value := read()))
        return value


def _is_part_of_jit(value: Any) -> bool:
    """Whether the digest of this package's files covers it, which is not so for a closure."""
    return str(value.__module__).startswith(f"{__package__}.") and _is_internal(value)


def _is_filled(cell: CellType) -> bool:
    return cell != CellType()


def _exports(module: ModuleType, names: set[str]) -> list[str]:
    """Those of the names that the module has."""
    if module.__name__ == _LANGUAGE[0]:
        for name in names & _LAZY_LANGUAGE:
            getattr(module, name)
    found = vars(module)
    return [name for name in sorted(names.intersection(found)) if not _is_hidden(found[name])]


def _is_hidden(value: Any) -> bool:
    """Which submodules a package shows depends on what has been imported so far."""
    is_internal = isinstance(value, ModuleType) and value.__name__.startswith("aicore_emu.")
    return is_internal and value.__name__ not in _LANGUAGE


def _element_type(c_type: Any) -> Any:
    return (
        (c_type._length_, _element_type(c_type._type_)) if hasattr(c_type, "_length_") else c_type
    )


def _array_state(array: np.ndarray | np.generic) -> tuple[Any, ...]:
    return array.dtype, array.shape, _digest(array.tobytes())


def _items(table: Any) -> list[Any]:
    return [*table, *table.values()] if isinstance(table, dict) else [*table]


def _has_same_items(table: Any, items: list[Any]) -> bool:
    now = _items(table)
    return len(now) == len(items) and all(map(is_, now, items))


class _CodeSummary(NamedTuple):
    digest: str
    names: frozenset[str]
    """Every name that it uses, including the names of attributes."""
    global_names: tuple[str, ...]
    imports: bool


@cache
def _summarize_code(code: CodeType, file: str) -> _CodeSummary:
    names, global_names = frozenset(code.co_names), dict.fromkeys(_globals_read(code))
    imports = _IMPORT_NAME in code.co_code[::2]
    constants: list[Any] = []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner = _summarize_code(constant, file)
            global_names.update(dict.fromkeys(inner.global_names))
            names |= inner.names
            constant, imports = inner.digest, imports or inner.imports
        constants.append(sorted(map(repr, constant)) if type(constant) is frozenset else constant)
    arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
    shape = code.co_varnames, code.co_freevars, arguments, code.co_exceptiontable
    # Reports quote a kernel's lines, but never the emulator's own.
    lines = () if file.startswith(EMULATOR) else (code.co_firstlineno, code.co_linetable)
    digest = _digest(repr((code.co_code, constants, code.co_names, shape, lines)).encode())
    return _CodeSummary(digest, names, (*global_names,), imports)


def _globals_read(code: CodeType) -> Iterator[str]:
    """The globals that the code loads. `co_names` would also list `add` for `asc.add`.

    The bytecode is decoded by hand, since `dis.get_instructions` would slow every start.
    """
    bytecode = code.co_code
    operations, at = bytecode[::2], -1
    while (at := operations.find(_LOAD_GLOBAL, at + 1)) >= 0:
        first = at
        while first and operations[first - 1] == dis.EXTENDED_ARG:
            first -= 1
        argument = int.from_bytes(bytecode[2 * first + 1 : 2 * at + 2 : 2])
        yield code.co_names[argument >> 1]  # the lowest bit is a flag


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


def stable_number(text: str) -> int:
    """A positive int64 that every process derives from the same text."""
    return int(_digest(text.encode(errors="surrogateescape"))[:15], 16) + 1
