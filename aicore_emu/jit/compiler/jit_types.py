"""The types that we add to Numba's, and the interfaces by which a call is typed and lowered."""

from __future__ import annotations

import ctypes
import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np
from llvmlite import ir
from numba.core import errors, types
from numba.core.datamodel import models, register_default
from numba.core.typeconv import Conversion
from numba.core.typing import signature, templates

from aicore_emu.jit.compiler.session import Compiled
from aicore_emu.jit.lanes import llvm_type
from aicore_emu.jit.structs import Struct

INT = ir.IntType(64)
ADDRESS = ir.IntType(8).as_pointer()
TypingError = errors.TypingError
"""The first line of its message is shown to the user, with the source line at fault."""


class Typed(NamedTuple):
    """An LLVM value, with its Numba type."""

    type: types.Type
    value: ir.Value


class Emitter(Protocol):
    """What a `Callee` may use to add code to the function being lowered."""

    builder: ir.IRBuilder
    context: Any
    """Numba's target context."""
    call_conv: Any

    @property
    def python_function(self) -> Callable[..., Any]:
        """The function being lowered."""

    @property
    def state(self) -> ir.Value:
        """The entry's struct, which every function takes as a hidden last argument."""

    def constant(self, value: Any) -> Typed: ...

    def cast(self, given: Typed, numba_type: types.Type) -> Typed: ...

    def assemble(self, numba_type: types.Type, parts: Mapping[Any, Typed]) -> Typed:
        """A tuple or a frozen dataclass, from its parts by index or name."""

    def parts(self, aggregate: Typed) -> list[Typed]:
        """The items of a tuple, or the fields of a frozen dataclass."""

    def flatten(self, given: Typed) -> list[ir.Value]:
        """The int64 words of a value, as `jit.words` lays them out."""

    def write_words(self, address: ir.Value, flat: Sequence[ir.Value]) -> None: ...

    def read_words(self, numba_type: types.Type, address: ir.Value) -> Typed: ...

    def attribute(self, owner: Typed, name: str) -> Typed: ...

    def set_attribute(self, owner: Typed, name: str, value: Typed) -> None: ...

    def store_site(self, owner: Typed) -> None:
        """Sets `owner.site` to the `file:line` being lowered."""

    def call(self, compiled: Compiled, args: Sequence[Typed]) -> Typed:
        """Calls a function of this object file, and passes on its exception."""

    def call_native(self, address: ir.Value, state: ir.Value) -> None:
        """Calls an entry function by its address, and passes on its exception."""


class IntEnumType(types.Integer):
    """An `IntEnum` member: an int64 that remembers its class."""

    def __init__(self, cls: type[IntEnum]) -> None:
        self.cls = cls
        super().__init__("int64")  # Numba finds the NumPy dtype by this name

    @property
    def key(self) -> Any:
        return self.cls

    def can_convert_to(self, context: Any, other: types.Type) -> Conversion | None:
        if other == types.int64:
            return Conversion.promote
        return None if isinstance(other, IntEnumType) else context.can_convert(types.int64, other)

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return context.unify_pairs(
            types.int64, types.int64 if isinstance(other, IntEnumType) else other
        )


class JitType(types.Type):
    """The base of our types. Two of one class are equal when their `parts` are."""

    def __init__(self, name: str, *parts: Any) -> None:
        self.parts = parts
        super().__init__(name)

    @property
    def key(self) -> Any:
        return self.parts

    def llvm(self, lookup: Callable[[types.Type], ir.Type]) -> ir.Type:
        return ADDRESS


class StringType(JitType):
    """A string, which can only be passed on."""

    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, types.StringLiteral) else None


class VectorType(JitType):
    """A SIMD vector, which a `@traced` function sees as `Lanes`."""

    def __init__(self, dtype: np.dtype, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"{count} lanes of {dtype}", dtype, count)

    def llvm(self, lookup: Callable[[types.Type], ir.Type]) -> ir.Type:
        return llvm_type(self.dtype, self.count)


class ValueType(JitType):
    """An instance of a frozen dataclass."""

    def __init__(self, cls: type, fields: Mapping[str, types.Type]) -> None:
        self.cls, self.fields = cls, dict(fields)
        super().__init__(cls.__name__, cls, *fields.values())

    def llvm(self, lookup: Callable[[types.Type], ir.Type]) -> ir.Type:
        return ir.LiteralStructType([lookup(field) for field in self.fields.values()])


class Reference(JitType):
    """The address of a `Struct`, or of an array in one."""

    def __init__(self, cls: Any) -> None:
        self.cls = cls
        super().__init__(cls.__name__, cls)

    @property
    def is_array(self) -> bool:
        return issubclass(self.cls, ctypes.Array)


class Callee(JitType, types.Callable):
    """The type of a callable. `result` gives the type of a call, and `emit` lowers it."""

    def result(self, args: Sequence[types.Type], kwargs: Mapping[str, types.Type]) -> types.Type:
        raise NotImplementedError

    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        raise NotImplementedError

    def __callee__(self) -> Callee:
        return self

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return signature(self.result(args, dict(kws)), *args)

    def get_call_signatures(self) -> Any:
        return (), False

    def get_impl_key(self, sig: Any) -> Any:
        return self


class BoundMethod(Callee):
    """A method. Its run-time value is the receiver."""

    def __init__(self, method: Callee, receiver: types.Type) -> None:
        self.method, self.receiver = method, receiver
        super().__init__(f"{receiver}.{method}", method, receiver)

    def llvm(self, lookup: Callable[[types.Type], ir.Type]) -> ir.Type:
        return lookup(self.receiver)

    def result(self, args: Sequence[types.Type], kwargs: Mapping[str, types.Type]) -> types.Type:
        return self.method.result([self.receiver, *args], kwargs)


STRING = StringType("str")
_C_SCALARS = {
    ctypes.c_int64: types.int64,
    ctypes.c_double: types.float64,
    ctypes.c_bool: types.boolean,
}


class _DataModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: JitType) -> None:
        super().__init__(
            manager, numba_type, numba_type.llvm(lambda part: manager[part].get_value_type())
        )


def with_data_model(cls: type[JitType]) -> Any:
    """Registers a `JitType` with Numba, which does not let a subclass inherit a data model."""
    register_default(cls)(_DataModel)
    return cls


for _cls in (StringType, VectorType, ValueType, Reference, BoundMethod):
    with_data_model(_cls)
register_default(IntEnumType)(models.IntegerModel)


def of_c_type(c_type: Any) -> types.Type:
    return _C_SCALARS.get(c_type) or Reference(c_type)


@cache
def c_fields(cls: type[Struct]) -> dict[str, Any]:
    """The C type of each field. `_fields_` lists only a class's own, and not those of its bases."""
    bases = reversed(cls.__mro__)
    return dict(field[:2] for base in bases for field in vars(base).get("_fields_", ()))


def class_attribute(owner: types.Type, name: str) -> Any:
    """A method, property or constant of the class behind one of our types."""
    try:
        return inspect.getattr_static(owner.cls, name)
    except AttributeError:
        raise TypingError(f"{owner.cls.__name__} has no attribute '{name}'") from None


def python_class(numba_type: types.Type) -> type:
    """The class that a value of this type would have if the code ran as Python."""
    if isinstance(numba_type, IntEnumType | ValueType | Reference):
        return numba_type.cls
    classes = (
        (types.Boolean, bool),
        (types.Integer, int),
        (types.Float, float),
        (types.StringLiteral | StringType, str),
        (types.BaseTuple, tuple),
        (types.NoneType, type(None)),
    )
    return next((cls for numba, cls in classes if isinstance(numba_type, numba)), object)


def without_literals(numba_type: types.Type) -> types.Type:
    """`Literal[3]` becomes int64, so that a function is compiled once for all constants."""
    if isinstance(numba_type, types.StringLiteral):
        return STRING
    if isinstance(numba_type, types.BaseAnonymousTuple):
        return types.Tuple([without_literals(part) for part in numba_type])
    return types.unliteral(numba_type)


def overload(function: Callable[..., Any], resolve: Callable[..., types.Type | None]) -> None:
    """Types a built-in whose first argument is a `JitType`. `Lowering` lowers these itself."""

    @templates.infer_global(function)
    class Template(templates.AbstractTemplate):
        def generic(self, args: Any, kws: Any) -> Any:
            if args and not kws and isinstance(args[0], JitType):
                result = resolve(*args)
                return None if result is None else signature(result, *args)
            return None


def _array_item(array: JitType, index: types.Type) -> types.Type | None:
    if isinstance(array, Reference) and array.is_array and isinstance(index, types.Integer):
        return of_c_type(array.cls._type_)
    return None


overload(operator.getitem, _array_item)
overload(operator.setitem, lambda array, index, _: _array_item(array, index) and types.none)
