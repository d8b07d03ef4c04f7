"""Calls from compiled code to `@traced` functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.np.numpy_support import as_dtype, from_dtype

from aicore_emu.jit import lanes, words
from aicore_emu.jit.compiler import jit_types
from aicore_emu.jit.compiler.jit_types import (
    Callee,
    Emitter,
    IntEnumType,
    Typed,
    TypingError,
    ValueType,
    VectorType,
    with_data_model,
)
from aicore_emu.jit.lanes import Lanes, Traced


@with_data_model
class TracedCall(Callee):
    def __init__(self, traced: Traced) -> None:
        self.traced = traced
        super().__init__(traced.function.__name__, traced)

    def result(self, args: Sequence[types.Type], kwargs: Mapping[str, types.Type]) -> types.Type:
        if kwargs:
            raise TypingError(f"{self.name}() takes no keyword arguments")
        return infer_type(self.traced, tuple(map(jit_types.without_literals, args)))

    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        with lanes.tracing(out.builder):
            result = self.traced.function(*(_argument(*arg) for arg in args))
        return _result(out, result)


@cache
def infer_type(traced: Traced, args: tuple[types.Type, ...]) -> types.Type:
    """The type of the result, found by tracing into a function that is thrown away."""
    scratch = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), []), "scratch")
    with lanes.tracing(ir.IRBuilder(scratch.append_basic_block())):
        try:
            return _type(traced.function(*(_argument(arg, None) for arg in args)))
        except TypeError as error:
            raise TypingError(f"{traced.function.__name__}(): {error}") from error


def _argument(numba_type: types.Type, value: ir.Value | None) -> Any:
    def part(index: int, part_type: types.Type) -> Any:
        return _argument(part_type, value and lanes.builder().extract_value(value, index))

    if isinstance(numba_type, types.NumberClass):
        return as_dtype(numba_type.instance_type)
    if isinstance(numba_type, types.BaseTuple):
        return tuple(part(index, member) for index, member in enumerate(numba_type))
    if isinstance(numba_type, ValueType):
        fields = enumerate(numba_type.fields.items())
        return words.assemble(
            numba_type.cls, {name: part(i, member) for i, (name, member) in fields}
        )
    if isinstance(numba_type, VectorType):
        dtype, count = numba_type.dtype, numba_type.count
    elif isinstance(numba_type, types.Number | types.Boolean):
        dtype, count = (
            as_dtype(
                types.int64
                if isinstance(numba_type, IntEnumType)
                else jit_types.without_literals(numba_type)
            ),
            0,
        )
    else:
        raise TypeError(f"it takes numbers, not {numba_type}")
    return Lanes(value or lanes.llvm_type(np.dtype(dtype), count)(ir.Undefined), dtype, count)


def _type(result: Any) -> types.Type:
    if result is None:
        return types.none
    if isinstance(result, tuple):
        return types.Tuple([_type(part) for part in result])
    return VectorType(result.dtype, result.count) if result.count else from_dtype(result.dtype)


def _result(out: Emitter, result: Any) -> Typed:
    if isinstance(result, tuple):
        return out.assemble(_type(result), dict(enumerate(_result(out, part) for part in result)))
    return out.constant(None) if result is None else Typed(_type(result), result.value)
