"""Python objects as compile-time constants: functions, classes, primitives and plain values."""

from __future__ import annotations

import ctypes
import inspect
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from functools import cache
from types import FunctionType, MethodType
from typing import Any, get_origin

from numba.core import types
from numba.core.dispatcher import Dispatcher
from numba.core.typing.typeof import typeof

from aicore_emu.jit import primitives, words
from aicore_emu.jit.compiler import jit_types, tracing
from aicore_emu.jit.compiler.jit_types import (
    INT,
    STRING,
    Callee,
    Emitter,
    IntEnumType,
    Reference,
    Typed,
    TypingError,
    ValueType,
    with_data_model,
)
from aicore_emu.jit.compiler.session import Compiled, current_session
from aicore_emu.jit.lanes import Traced
from aicore_emu.jit.origins import is_generated, is_library
from aicore_emu.jit.structs import Struct

Types = Sequence[types.Type]
NamedTypes = Mapping[str, types.Type]
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, str: STRING}


@cache
def signature_of(function: Any) -> inspect.Signature:
    """Of a decorated function, the wrapper's signature, since the wrapper is what is compiled."""
    return inspect.signature(function, follow_wrapped=False)


def custom_type_of(value: Any) -> types.Type | None:
    """Our type for a constant, or None when Numba's will do.

    An object with a `__callee__` method supplies its own type.
    """
    if isinstance(value, type):
        if hasattr(value, "__callee__"):
            return value.__callee__()
        return Constructor(value) if words.is_value_class(value) else None
    if isinstance(value, IntEnum):
        return IntEnumType(type(value))
    if isinstance(value, int) and type(value) not in (int, bool):
        return types.int64
    if isinstance(value, tuple) and any(custom_type_of(part) for part in value):
        return types.Tuple([type_of(part) for part in value])
    if words.is_value_class(type(value)):
        fields = {name: type_of(getattr(value, name)) for name in words.members(value.__class__)}
        return Constructor(type(value)).type_with_fields(fields)
    if hasattr(value, "__callee__"):
        return value.__callee__()
    return _callee_of(value) if callable(value) else None


def _callee_of(value: Any) -> types.Type | None:
    if isinstance(value, Traced):
        return tracing.TracedCall(value)
    if isinstance(value, MethodType) and getattr(value.__func__, "__name__", "") == "at":
        return StructAt(value.__self__)
    if isinstance(value, Dispatcher):
        return Function(value.py_func)
    for primitive, callee in _PRIMITIVES:
        if value is primitive:
            return callee(primitive.__name__)
    return Function(value) if isinstance(value, FunctionType) and not is_library(value) else None


def type_of(value: Any) -> types.Type:
    return custom_type_of(value) or (STRING if isinstance(value, str) else typeof(value))


def of_annotation(annotation: Any) -> types.Type:
    numba_type = words.unannotated(annotation)
    if words.is_scalar(numba_type):
        return _SCALARS.get(numba_type) or IntEnumType(numba_type)
    parts = {name: of_annotation(member) for name, member in words.members(numba_type).items()}
    return (
        types.Tuple(list(parts.values()))
        if get_origin(numba_type) is tuple
        else ValueType(numba_type, parts)
    )


def bind(
    function: Any, args: Sequence[Any], kwargs: Mapping[str, Any], default: Callable[[Any], Any]
) -> dict[str, Any]:
    """Each parameter's argument; `default` converts the values of those left out."""
    signature = signature_of(function)
    try:
        given = signature.bind(*args, **kwargs).arguments
    except TypeError as error:
        raise TypingError(f"{function.__name__}(): {error}") from None
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in signature.parameters.values()):
        raise TypingError(f"{function.__name__}(): compiled code cannot take *args or **kwargs")
    return {
        name: given[name] if name in given else default(parameter.default)
        for name, parameter in signature.parameters.items()
    }


@with_data_model
class Function(Callee):
    """A plain Python function, compiled for each set of argument types."""

    def __init__(self, function: Any) -> None:
        self.function = function
        super().__init__(function.__name__, function)

    def _compiled(self, args: NamedTypes) -> Compiled:
        def widened(name: str, numba_type: types.Type) -> types.Type:
            # One copy serves every enum and bool that is passed for an int.
            wants_int = self.function.__annotations__.get(name) in (int, "int")
            is_integer = isinstance(numba_type, types.Integer | types.Boolean)
            return (
                types.int64 if wants_int and is_integer else jit_types.without_literals(numba_type)
            )

        arg_types = tuple(widened(*arg) for arg in args.items())
        return current_session().compile(self.function, arg_types)

    def result(self, args: Types, kwargs: NamedTypes) -> types.Type:
        return self._compiled(bind(self.function, args, kwargs, type_of)).result

    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        bound = bind(self.function, args, kwargs, out.constant)
        compiled = self._compiled({name: arg.type for name, arg in bound.items()})
        return out.call(compiled, [*bound.values()])


@with_data_model
class Constructor(Callee):
    """The class of a frozen dataclass, called to make an instance."""

    def __init__(self, cls: type) -> None:
        self.cls = cls
        super().__init__(f"class {cls.__name__}", cls)

    def type_with_fields(self, fields: NamedTypes) -> ValueType:
        """A scalar field has the type that it is annotated with; any other, that of its value."""
        field_types = {}
        for name, annotation in words.members(self.cls).items():
            field_types[name] = jit_types.without_literals(fields[name])
            if words.is_scalar(annotation):
                label, given = (
                    f"{self.cls.__name__}.{name}",
                    jit_types.python_class(field_types[name]),
                )
                if problem := words.field_error(label, given, annotation):
                    raise TypingError(problem)
                field_types[name] = of_annotation(annotation)
        return ValueType(self.cls, field_types)

    def result(self, args: Types, kwargs: NamedTypes) -> types.Type:
        if hasattr(self.cls, "__post_init__"):
            raise TypingError(f"compiled code cannot run {self.cls.__name__}.__post_init__")
        if not (
            words.is_bare(self.cls) or is_generated(inspect.getattr_static(self.cls, "__init__"))
        ):
            raise TypingError(f"compiled code cannot run {self.cls.__name__}.__init__")
        fields = bind(self.cls, args, kwargs, type_of)
        if missing := words.members(self.cls).keys() - fields.keys():
            raise TypingError(f"in compiled code {self.cls.__name__}() must take {min(missing)}")
        return self.type_with_fields(fields)

    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        fields = bind(self.cls, args, kwargs, out.constant)
        return out.assemble(self.type_with_fields({n: f.type for n, f in fields.items()}), fields)


@with_data_model
class StructAt(Callee):
    """`Struct.at`."""

    def __init__(self, cls: Any) -> None:
        assert issubclass(cls, Struct)
        self.cls = cls
        super().__init__(f"{cls.__name__}.at", cls)

    def result(self, args: Types, kwargs: NamedTypes) -> types.Type:
        return Reference(self.cls)

    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        address, *index = (out.cast(arg, types.int64).value for arg in args)
        start = out.builder.inttoptr(address, jit_types.ADDRESS)
        offset = out.builder.mul(index[0] if index else INT(0), INT(ctypes.sizeof(self.cls)))
        return Typed(Reference(self.cls), out.builder.gep(start, [offset]))


class _Primitive(Callee):
    """A function listed in `_PRIMITIVES`, whose calls are lowered inline and by hand."""

    def __init__(self, name: str) -> None:
        super().__init__(name, name)

    def result(self, args: Types, kwargs: NamedTypes) -> types.Type:
        return types.none


@with_data_model
class _AddressOf(_Primitive):
    def result(self, args: Types, kwargs: NamedTypes) -> types.Type:
        return types.int64

    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        pointer = out.cast(args[0], jit_types.without_literals(args[0].type))
        return Typed(types.int64, out.builder.ptrtoint(pointer.value, INT))


@with_data_model
class _Read(_Primitive):
    def result(self, args: Types, kwargs: NamedTypes) -> types.Type:
        return of_annotation(args[0].cls)

    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        address = out.builder.inttoptr(args[1].value, jit_types.ADDRESS)
        return out.read_words(of_annotation(args[0].type.cls), address)


@with_data_model
class _Write(_Primitive):
    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        out.write_words(
            out.builder.inttoptr(args[0].value, jit_types.ADDRESS), out.flatten(args[1])
        )
        return out.constant(None)


@with_data_model
class _CallNative(_Primitive):
    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        out.call_native(args[0].value, args[1].value)
        return out.constant(None)


@with_data_model
class _Fields(_Primitive):
    def result(self, args: Types, kwargs: NamedTypes) -> types.Type:
        return types.Tuple(list(args[0].fields.values()))

    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        return out.assemble(self.result([args[0].type], {}), dict(enumerate(out.parts(args[0]))))


_PRIMITIVES: tuple[tuple[Any, type[_Primitive]], ...] = (
    (ctypes.addressof, _AddressOf),
    (words.text_address, _AddressOf),
    (words.read, _Read),
    (words.write, _Write),
    (words.fields, _Fields),
    (primitives.call_native, _CallNative),
)
