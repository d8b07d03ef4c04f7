"""Immutable values, and their form in memory: one 64-bit word for each scalar.

A value is an int, a float, a bool, an `IntEnum` member, a string, a tuple of values, or a frozen
dataclass of values. A string is stored as the address of its text.
"""

import ctypes
import dataclasses
import operator
import struct
from collections.abc import Iterator
from dataclasses import MISSING, FrozenInstanceError
from enum import IntEnum
from functools import cache
from inspect import Parameter, Signature
from typing import (
    Annotated,
    Any,
    NamedTuple,
    TypeVar,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

T = TypeVar("T")
WORD = 8
"""Bytes."""
_text_buffers: dict[str, ctypes.Array[ctypes.c_char]] = {}


class Word(NamedTuple):
    """One scalar of a value."""

    path: tuple[str | int, ...]
    """The field names and tuple indices that lead to it."""
    kind: type
    metadata: tuple[Any, ...]
    """What `Annotated` added to the type."""


class NoBool(NamedTuple):
    """Annotates an int field to refuse a bool, which shows that the caller meant another field."""

    hint: str


def is_value_class(cls: Any) -> bool:
    """Whether it is a frozen dataclass, a `value_class` or a `bare_value_class`."""
    return isinstance(cls, type) and dataclasses.is_dataclass(cls) and _is_frozen(cls)


def _is_frozen(cls: Any) -> bool:
    return bool(cls.__dataclass_params__.frozen) or is_bare(cls)


class _SignatureOfFields:
    """What `inspect.signature` would find in a dataclass's `__init__`."""

    def __init__(self, cls: Any) -> None:
        self.keyword_only = tuple(each.name for each in dataclasses.fields(cls) if each.kw_only)
        """Kept here for the class's digest."""

    def __get__(self, instance: Any, cls: Any) -> Signature:
        parameters = (
            Parameter(
                field.name,
                Parameter.KEYWORD_ONLY
                if field.name in self.keyword_only
                else Parameter.POSITIONAL_OR_KEYWORD,
                default=Parameter.empty if field.default is MISSING else field.default,
            )
            for field in dataclasses.fields(cls)
        )
        return Signature(sorted(parameters, key=lambda parameter: parameter.kind))


def bare_value_class(cls: type[T]) -> type[T]:
    """A value class with no generated method, each of which Python would compile at every start.

    Only compiled code and `assemble` can make its instances.
    """
    cls.__doc__ = cls.__doc__ or f"{cls.__name__}(...)"  # or `dataclass` would work out the rest
    dataclasses.dataclass(init=False, eq=False, repr=False)(cls)
    cls.__signature__ = _SignatureOfFields(cls)  # type: ignore[attr-defined]
    return cls


@dataclass_transform(frozen_default=True)
def value_class(cls: type[T]) -> type[T]:
    """As a frozen dataclass, but all share their methods, and so a start compiles none.

    It is for classes that every launch defines, and of which Python makes few instances.
    """
    bare_value_class(cls)
    for name in ("__init__", "__eq__", "__hash__", "__repr__", "__setattr__", "__delattr__"):
        setattr(cls, name, vars(_SharedMethods)[name])
    return cls


class _SharedMethods:
    def __init__(self: Any, /, *args: Any, **kwargs: Any) -> None:
        try:
            bound = _signature(self.__class__).bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}() {error}") from None
        bound.apply_defaults()
        vars(self).update(bound.arguments)

    def __eq__(self, other: object) -> bool:
        return fields(self) == fields(other) if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(fields(self))

    def __repr__(self: Any) -> str:
        shown = (
            f"{name}={getattr(self, name)!r}" for name in _signature(self.__class__).parameters
        )
        return f"{type(self).__qualname__}({', '.join(shown)})"

    def __setattr__(self, name: str, value: Any) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    def __delattr__(self, name: str) -> None:
        raise FrozenInstanceError(f"cannot delete field {name!r}")


@cache
def _signature(cls: Any) -> Signature:
    return cls.__signature__


def is_bare(cls: type) -> bool:
    signatures = (vars(base).get("__signature__") for base in cls.__mro__)
    return any(isinstance(signature, _SignatureOfFields) for signature in signatures)


def unannotated(annotation: Any) -> Any:
    """The type without its `Annotated` wrapper."""
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation


@cache
def members(annotation: Any) -> dict[Any, Any]:
    """The annotation of each part of a tuple or a dataclass. A scalar has none."""
    if get_origin(annotation) is tuple:
        return dict(enumerate(get_args(annotation)))
    if not is_value_class(annotation):
        return {}
    hints = get_type_hints(annotation, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(annotation)}


def is_scalar(annotation: Any) -> bool:
    kind = unannotated(annotation)
    return kind in (int, float, bool, str) or (isinstance(kind, type) and issubclass(kind, IntEnum))


@cache
def words(annotation: Any) -> tuple[Word, ...]:
    if is_scalar(annotation):
        return (Word((), unannotated(annotation), get_args(annotation)[1:]),)
    return tuple(
        word._replace(path=(name, *word.path))
        for name, member in members(unannotated(annotation)).items()
        for word in words(member)
    )


@cache
def text_address(text: str) -> int:
    """The address of a C string that lives as long as the process."""
    fresh = ctypes.create_string_buffer(text.encode(errors="surrogateescape"))
    # Two threads may get here at once, and only the buffer that is kept may be handed out.
    return ctypes.addressof(_text_buffers.setdefault(text, fresh))


def text_at(address: int) -> str:
    return ctypes.string_at(address).decode(errors="surrogateescape") if address else ""


@cache
def packing(annotation: Any) -> struct.Struct:
    return struct.Struct("".join("d" if w.kind is float else "q" for w in words(annotation)))


def signed(value: int) -> int:
    """The int64 with the same low 64 bits."""
    return (value + (1 << 63)) % (1 << 64) - (1 << 63)


def flatten(annotation: Any, value: Any) -> list[Any]:
    flat: list[Any] = []
    for path, kind, _ in words(annotation):
        part = value
        for step in path:
            part = part[step] if isinstance(step, int) else getattr(part, step)
        if kind in (str, bool):
            part = text_address(part) if kind is str else bool(part)
        flat.append(part if kind is float else signed(operator.index(part)))
    return flat


def pack(annotation: Any, value: Any) -> bytes:
    return packing(annotation).pack(*flatten(annotation, value))


def read(annotation: Any, address: int) -> Any:
    """The value of that class stored at a host address."""
    layout = packing(annotation)
    return _rebuild(annotation, iter(layout.unpack(ctypes.string_at(address, layout.size))))


def write(address: int, value: Any) -> None:
    cls: Any = type(value)
    data = pack(cls, value)
    ctypes.memmove(address, data, len(data))


def assemble(cls: Any, fields: dict[str, Any]) -> Any:
    """A value with these fields, made without its constructor."""
    value = object.__new__(cls)
    for name, part in fields.items():
        object.__setattr__(value, name, part)
    return value


def _rebuild(annotation: Any, flat: Iterator[Any]) -> Any:
    kind = unannotated(annotation)
    if is_scalar(kind):
        return text_at(next(flat)) if kind is str else kind(next(flat))
    parts = {name: _rebuild(member, flat) for name, member in members(kind).items()}
    return tuple(parts.values()) if get_origin(kind) is tuple else assemble(kind, parts)


def fields(value: Any) -> tuple[Any, ...]:
    return tuple(getattr(value, field.name) for field in dataclasses.fields(value))


def is_assignable(given: type, wanted: type) -> bool:
    """Whether a value of one class may be passed for the other. Nothing is truncated."""
    if issubclass(given, IntEnum):
        return given is wanted or wanted is int
    if wanted in (bool, int, float):
        return given in (bool, int, wanted)
    return issubclass(given, wanted)


def field_error(what: str, given: type, annotation: Any) -> str | None:
    """Why a scalar field cannot hold a value of that class, if it cannot."""
    if not is_assignable(given, unannotated(annotation)):
        return mismatch(what, given, unannotated(annotation))
    for marker in get_args(annotation)[1:] if given is bool else ():
        if isinstance(marker, NoBool):
            return f"{mismatch(what, given, int)}; {marker.hint}"
    return None


def mismatch(what: str, given: type, wanted: type) -> str:
    """The message for a value of the wrong class."""
    hint = "; for a whole quotient use //" if (given, wanted) == (float, int) else ""
    if wanted.__name__ == "DType":
        hint = "; use a tensor's dtype, or one such as asc.float32"
    return f"{what} must be {wanted.__name__}, not {given.__name__}{hint}"
