"""Exceptions in compiled code, as a status and a constant message. Numba's would need pickle."""

import copy
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import callconv, cgutils
from numba.core.cpu import CPUContext
from numba.core.registry import cpu_target

from aicore_emu.jit.compiler.jit_types import ADDRESS
from aicore_emu.jit.compiler.operator_types import typing_context
from aicore_emu.jit.fingerprint import stable_number
from aicore_emu.jit.primitives import Halt

ENTRY = ir.FunctionType(ADDRESS, [ADDRESS])
_ERROR_WITH_MESSAGE = callconv.errcode_t(2)
TEXTS: dict[str, str] = {}
"""Each constant string, by the name of its global."""


def string_constant(builder: ir.IRBuilder, value: str) -> ir.Value:
    name = f"text.{stable_number(value)}"
    TEXTS[name] = value
    data = cgutils.make_bytearray(value.encode(errors="surrogateescape") + b"\0")
    stored = builder.module.globals.get(name) or cgutils.global_constant(
        builder, name, data, linkage="linkonce_odr"
    )
    return stored.bitcast(ADDRESS)


class _CallConvention(callconv.CPUCallConv):
    def unwind(self, builder: ir.IRBuilder, reason: ir.Value) -> None:
        slot = self._get_excinfo_argument(builder.function)
        builder.store(builder.bitcast(reason, slot.type.pointee), slot)
        builder.ret(_ERROR_WITH_MESSAGE)

    def return_user_exc(
        self, builder: ir.IRBuilder, exc: Any, exc_args: Any = None, *_: Any, **__: Any
    ) -> None:
        where = self.context.location
        message = ": ".join([getattr(exc, "__name__", "error"), *map(str, exc_args or ())])
        place = "" if self.context.blames_caller else f"{where.filename}:{where.line}"
        reason = "" if exc is Halt else f"{place}\n{message}"
        self.unwind(builder, string_constant(builder, reason))

    def return_dynamic_user_exc(
        self, builder: ir.IRBuilder, exc: Any, exc_args: Any, *_: Any, **__: Any
    ) -> None:
        self.return_user_exc(builder, exc, [arg for arg in exc_args if isinstance(arg, str)])

    def return_status_propagate(self, builder: ir.IRBuilder, status: Any) -> None:
        builder.store(status.excinfoptr, self._get_excinfo_argument(builder.function))
        builder.ret(status.code)


class _ErrorModel(callconv.PythonErrorModel):
    """Floats divide by zero as IEEE says; integers raise."""

    def fp_zero_division(
        self, builder: ir.IRBuilder, exc_args: Any = None, loc: Any = None
    ) -> bool:
        return "integer" in str(exc_args) and super().fp_zero_division(builder, exc_args, loc)


class _Context(CPUContext):
    location: Any = None
    blames_caller = False
    """Whether errors carry no location, because the calling kernel stores its own line."""
    allow_dynamic_globals = False
    """Numba would refer to a large or strided table by its address, which no cache can keep."""

    @property
    def call_conv(self) -> _CallConvention:
        return _CallConvention(self)

    @property
    def error_model(self) -> _ErrorModel:
        return _ErrorModel(self.call_conv)

    def compile_subroutine(self, *args: Any, **kwargs: Any) -> Any:
        """Numba writes some built-ins in Python, and compiles those under its own conventions."""
        numba_context = copy.copy(self)
        numba_context.__class__ = CPUContext
        return numba_context.compile_subroutine(*args, **kwargs)

    def make_constant_array(self, builder: ir.IRBuilder, numba_type: Any, table: np.ndarray) -> Any:
        """Numba would pack a strided table, but keep its strides."""
        packed = table.copy() if numba_type.layout == "A" else table
        return super().make_constant_array(builder, numba_type, packed)

    def post_lowering(self, module: ir.Module, library: Any) -> None:
        """Numba would link its heap here."""


def device_context() -> CPUContext:
    """Numba's CPU target with no heap, checked indices, and the convention above."""
    context = copy.copy(cpu_target.target_context)
    context.__class__ = _Context
    context.typing_context = typing_context()
    return context.subtarget(enable_nrt=False, enable_boundscheck=True)


def exit_reason(builder: ir.IRBuilder, status: Any) -> ir.Value:
    """What an entry returns: null after success, or else the message that `Halt` describes."""
    has_message = builder.icmp_signed("==", status.code, _ERROR_WITH_MESSAGE)
    fallback = string_constant(
        builder, "\na built-in function raised an error; python=True shows which"
    )
    reason = builder.select(has_message, builder.bitcast(status.excinfoptr, ADDRESS), fallback)
    return builder.select(status.is_ok, ADDRESS(None), reason)
