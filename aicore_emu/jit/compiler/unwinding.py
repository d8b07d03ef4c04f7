"""Exceptions in compiled code, as a status and a constant text. Numba's own would need pickle."""

import copy
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import callconv, cgutils
from numba.core.cpu import CPUContext
from numba.core.registry import cpu_target

from aicore_emu.jit.compiler.jit_types import ADDRESS
from aicore_emu.jit.fingerprint import stable_number
from aicore_emu.jit.primitives import Halt

ENTRY = ir.FunctionType(ADDRESS, [ADDRESS])
_HAS_TEXT = callconv.errcode_t(2)


def text(builder: ir.IRBuilder, value: str) -> ir.Value:
    name = f"text.{stable_number(value)}"
    data = cgutils.make_bytearray(value.encode(errors="surrogateescape") + b"\0")
    stored = builder.module.globals.get(name) or cgutils.global_constant(
        builder, name, data, linkage="linkonce_odr"
    )
    return stored.bitcast(ADDRESS)


class _Convention(callconv.CPUCallConv):
    def unwind(self, builder: ir.IRBuilder, reason: ir.Value) -> None:
        slot = self._get_excinfo_argument(builder.function)
        builder.store(builder.bitcast(reason, slot.type.pointee), slot)
        builder.ret(_HAS_TEXT)

    def return_user_exc(
        self, builder: ir.IRBuilder, exc: Any, exc_args: Any = None, *_: Any, **__: Any
    ) -> None:
        where = self.context.location
        message = ": ".join([getattr(exc, "__name__", "error"), *map(str, exc_args or ())])
        place = "" if self.context.blames_caller else f"{where.filename}:{where.line}"
        reason = "" if exc is Halt else f"{place}\n{message}"
        self.unwind(builder, text(builder, reason))

    def return_dynamic_user_exc(
        self, builder: ir.IRBuilder, exc: Any, exc_args: Any, *_: Any, **__: Any
    ) -> None:
        self.return_user_exc(builder, exc, [arg for arg in exc_args if isinstance(arg, str)])

    def return_status_propagate(self, builder: ir.IRBuilder, status: Any) -> None:
        builder.store(status.excinfoptr, self._get_excinfo_argument(builder.function))
        builder.ret(status.code)


class _Division(callconv.PythonErrorModel):
    """Floats divide by zero as IEEE says; integers raise."""

    def fp_zero_division(
        self, builder: ir.IRBuilder, exc_args: Any = None, loc: Any = None
    ) -> bool:
        return "integer" in str(exc_args) and super().fp_zero_division(builder, exc_args, loc)


class _Context(CPUContext):
    location: Any = None
    blames_caller = False
    """Whether errors name no line, since the kernel that calls this function notes its own."""
    allow_dynamic_globals = False
    """Numba would refer to a large or strided table by its address, which no cache can keep."""

    @property
    def call_conv(self) -> _Convention:
        return _Convention(self)

    @property
    def error_model(self) -> _Division:
        return _Division(self.call_conv)

    def compile_subroutine(self, *args: Any, **kwargs: Any) -> Any:
        """Numba writes some built-ins in Python, and compiles those under its own conventions."""
        stock = copy.copy(self)
        stock.__class__ = CPUContext
        return stock.compile_subroutine(*args, **kwargs)

    def make_constant_array(self, builder: ir.IRBuilder, kind: Any, table: np.ndarray) -> Any:
        """Numba would pack a strided table, but keep its strides."""
        packed = table.copy() if kind.layout == "A" else table
        return super().make_constant_array(builder, kind, packed)

    def post_lowering(self, module: ir.Module, library: Any) -> None:
        """Numba would link its heap here."""


def device_context() -> CPUContext:
    """Numba's CPU target with no heap, checked indices, and the convention above."""
    context = copy.copy(cpu_target.target_context)
    context.__class__ = _Context
    return context.subtarget(enable_nrt=False, enable_boundscheck=True)


def reason_of(builder: ir.IRBuilder, status: Any) -> ir.Value:
    """What an entry returns."""
    ours = builder.icmp_signed("==", status.code, _HAS_TEXT)
    foreign = text(builder, "\na built-in function raised an error; python=True shows which")
    reason = builder.select(ours, builder.bitcast(status.excinfoptr, ADDRESS), foreign)
    return builder.select(status.is_ok, ADDRESS(None), reason)
