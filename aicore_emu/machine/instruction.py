"""An instruction as kernels call it, and how a call from Python becomes a record for `issue`."""

from __future__ import annotations

import ctypes
import dataclasses
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from types import FrameType, MethodType
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError, Site, SourceError
from aicore_emu.jit import words
from aicore_emu.jit.cache import Entry
from aicore_emu.jit.primitives import Halt
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.forms import (
    ROUTINES,
    Call,
    Form,
    Source,
    Variant,
    choose,
    class_of,
)
from aicore_emu.machine.state import Core

R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])
_ENTRY_MODULE = "aicore_emu.lang.kernels"
current_core: ContextVar[Core] = ContextVar("current_core")


class Instruction(Generic[R]):
    """Callable from a kernel in either mode. As a class attribute it is a method."""

    def __init__(
        self,
        name: str,
        ascend_c: str,
        summary: str,
        *forms: type,
        decode: Callable[[Call], Variant] = lambda _: Variant(),
        returns: Any = None,
        dtypes: Mapping[Family, Sequence[DType]] | None = None,
    ) -> None:
        """`dtypes` is for the manual."""
        self.name, self.ascend_c, self.__doc__ = name, ascend_c, summary
        self.returns, self.dtypes = returns, dtypes
        self.forms = tuple(Form(name, cls, decode, returns) for cls in forms)
        self._chosen: dict[Any, tuple[Form, list[Source]]] = {}

    @property
    def ascend_c_name(self) -> str:
        """`AllocTensor` for `TQue::AllocTensor`, and empty where Ascend C has no such call."""
        return self.ascend_c.rpartition("::")[2]

    def __repr__(self) -> str:
        return f"<instruction {self.name}>"

    def __get__(self, owner: Any, cls: Any = None) -> Callable[..., R]:
        return self if owner is None else MethodType(self, owner)

    def __fingerprint__(self) -> Any:
        """Only what a compiled call depends on: plans and loops are reached at run time."""
        return self.returns, tuple((form.id, _shape(form.cls)) for form in self.forms)

    def __callee__(self) -> Any:
        from aicore_emu.machine.compiled_call import InstructionCall

        return InstructionCall(self.name, self.choose, self.returns)

    def __call__(self, *args: Any, **kwargs: Any) -> R:
        core = current_core.get(None)
        if core is None:
            raise EmulatorError(f"{self.name} works only inside a kernel that has been launched")
        caller = _caller(sys._getframe(1))
        try:
            form, sources = self.choose(
                [class_of(arg) for arg in args], {k: class_of(v) for k, v in kwargs.items()}
            )
            given: dict[Any, Any] = {**dict(enumerate(args)), **kwargs}
            fields = [given.get(at, default) for at, default, _ in sources]
            fields = [
                s.convert(f) if s.convert else f for s, f in zip(sources, fields, strict=True)
            ]
            op = words.assemble(form.cls, dict(zip(words.members(form.cls), fields, strict=True)))
            _check_structs(op)
            flat = words.flatten(form.cls, op)
        except (TypeError, ValueError) as error:
            site = Site.at(caller.f_code.co_filename, caller.f_lineno)
            raise SourceError(str(error), site) from None
        record = words.packing(form.cls).pack(*flat)
        ctypes.memmove(address_of(core.operands), record, len(record))
        core.key, core.form = form.key(flat), form.id
        if caller.f_globals.get("__name__") != _ENTRY_MODULE:
            core.site = words.text_address(f"{caller.f_code.co_filename}:{caller.f_lineno}")
        reason = Entry(core.issue)(ctypes.addressof(core))
        if reason is not None:
            raise Halt(reason)
        return self._result(core)

    def choose(self, args: Sequence[type], kwargs: Mapping[str, type]) -> tuple[Form, list[Source]]:
        """The form for arguments of these classes. Raises TypeError if none takes them."""
        key = tuple(args), tuple(kwargs.items())
        if key not in self._chosen:
            self._chosen[key] = choose(self.forms, args, kwargs)
        return self._chosen[key]

    def _result(self, core: Core) -> Any:
        if self.returns is None:
            return None
        result = words.read(self.returns, core.result_address)
        # So that dividing by zero gives infinity, as it does when compiled.
        return np.float64(result) if self.returns is float else result


class Constructed:
    """A value class whose instances come from the instruction `create`."""

    create: ClassVar[Instruction[Any]]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        return cls.create(*args, **kwargs)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """`create` has filled it in."""

    @classmethod
    def __callee__(cls) -> Any:
        return inspect.getattr_static(cls, "create").__callee__()


ROUTINES.add(Constructed.__new__.__code__)


def _check_structs(op: Any) -> None:
    """Python lets a struct hold anything, and pyasc orders the fields of some differently."""
    for struct in vars(op).values():
        cls: Any = type(struct)
        for name, annotation in words.members(cls).items():
            given = type(getattr(struct, name))
            misplaced = given in (bool, DType)
            if misplaced and (
                why := words.field_error(f"{cls.__name__}.{name}", given, annotation)
            ):
                raise TypeError(why)


def _shape(annotation: Any) -> Any:
    """The names, defaults and conversions of a form's fields, without its plan."""
    return tuple(
        (field.name, words.members(annotation)[field.name], default)
        for field in dataclasses.fields(annotation)
        for default in [None if field.default is dataclasses.MISSING else field.default]
    )


def routine(function: F) -> F:
    """Marks a function whose instructions are reported at the line that calls it."""

    def callee() -> Any:
        from aicore_emu.machine.compiled_call import RoutineCall

        return RoutineCall(function)

    ROUTINES.add(function.__code__)
    vars(function)["__callee__"] = callee
    return function


def _caller(frame: FrameType) -> FrameType:
    while frame.f_code in ROUTINES and frame.f_back is not None:
        frame = frame.f_back
    return frame
