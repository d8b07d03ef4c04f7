"""How an instruction is defined, and how a call of it becomes a record for `issue`.

An instruction has one or more *forms*. A form is a frozen dataclass: its fields are the arguments,
and its `plan(core)` method, which is compiled, declares the bytes touched and updates the core's
bookkeeping. The instruction's `decode` is Python. It runs once for each combination of chip, modes,
and the form's enum and bool fields (dtypes and memories among them), and refuses that combination
or returns its `Variant`.
"""

from __future__ import annotations

import ctypes
import dataclasses
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from types import CodeType, FrameType, MethodType
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, Named
from aicore_emu.errors import EmulatorError, FaultKind, Site, SourceError
from aicore_emu.jit import words
from aicore_emu.jit.cache import Entry
from aicore_emu.jit.fingerprint import stable_number
from aicore_emu.jit.primitives import Halt
from aicore_emu.jit.structs import address_of
from aicore_emu.machine import spellings
from aicore_emu.machine.hardware import Atomic, CoreKind, PipeID, Range
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.machine.state import RECORD_WORDS, Core

R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])
KEY_FACTOR = 0x9E3779B97F4A7C15 - (1 << 64)
FORMS: dict[int, Form] = {}
_ENTRY_MODULE = "aicore_emu.lang.kernels"
ROUTINES: set[CodeType] = set()
current_core: ContextVar[Core] = ContextVar("current_core")


class When(IntEnum):
    """When a variant's loop runs."""

    WITH_DATA = 0
    """If it touches anything, and not in a dry run."""
    STEERING = 1
    """In a dry run too, where the data is there, since control flow may depend on it."""
    ALWAYS = 2


class Cost(Named):
    """Instructions that the chip runs equally fast. The clock holds the figures."""

    NONE = 0
    SCALAR = 1
    SCALAR_ACCESS = 2
    TRANSFER = 3
    """The first access is the destination and the second the source. From ND to NZ, the
    source's rows are those of the matrix, and the destination's are its strips."""
    UNARY = 4
    BINARY = 5
    CAST = 6
    DIVIDE = 7
    TRANSCENDENTAL = 8
    MULTIPLY_ADD = 9
    BLOCK_REDUCE = 10
    WHOLE_REDUCE = 11
    FULL_REDUCE = 12
    GATHER = 13
    GATHER_MASK = 14
    VECTOR_FUNCTION = 15
    """`core.iteration.repeats` counts steps of 64 lanes. `core.immediates[0:4]` hold the register
    operations of one step: plain ones (loads and 64-lane casts among them), casts of 32 lanes a
    cycle, divisions and stores. `[4]` holds those of each line (a row, or 64 columns from top to
    bottom), and `[5]` the lines."""
    MMAD = 16
    """`core.immediates[0:3]` hold m, n and k, and `constant(core, 0)` the elements of k that the
    cube takes in one step. Its accesses leave out the padding that it does not use.
    One that the chip orders before the next by itself ends with a BARRIER on PIPE_M."""
    FIXPIPE = 17
    """`core.immediates[0]` holds the count of elements. Words for each column, if any, are the
    first access, and a BARRIER on PIPE_FIX follows them. Each access to L0C is a source."""
    L2_HINT = 24
    """`core.immediates[0:2]` hold a GM tensor, and whether it now bypasses L2."""


@dataclass(frozen=True)
class Variant:
    pipe: PipeID = PipeID.PIPE_S
    loop: Callable[[Core], None] | None = None
    """Moves and computes. It may rely on `core.accesses`, which are checked by then."""
    cost: Cost = Cost.SCALAR
    when: When = When.WITH_DATA
    constants: tuple[int, ...] = ()
    """Up to eight, which the plan and the loop read with `constant(core, i)`."""
    ranges: Mapping[str, Range] = field(default_factory=dict)
    """Replaces the range that a field is annotated with."""
    ignored: bool = False
    """Does nothing at all on this kind of core."""
    propagation: Propagation | Callable[[Core], None] = Propagation.ALL
    """How undefined bytes pass from what is read to what is written; see `machine.propagation`."""
    overlap: Overlap = Overlap.NONE


class Call(NamedTuple):
    """What `decode` may look at. Of `op`, only enum and bool fields count."""

    name: str
    op: Any
    family: Family
    kind: CoreKind
    mixed: bool
    """Whether the launch has both cube and vector cores."""
    saturate: bool
    wrap_casts: bool
    unit_deq_scale: bool
    atomic: Atomic
    atomic_dtype: DType


class Refusal(Exception):
    """Raised by `decode`."""

    def __init__(self, kind: FaultKind, message: str, repair: str | None = None) -> None:
        self.kind, self.message, self.repair = kind, message, repair


def not_on_chip(call: Call, what: str, repair: str | None = None) -> Refusal:
    return Refusal(FaultKind.NOT_ON_CHIP, f"the {call.family} chip cannot {what}", repair)


def not_emulated(what: str, repair: str | None = None) -> Refusal:
    return Refusal(FaultKind.NOT_EMULATED, f"{what} is not emulated, though a chip has it", repair)


class Source(NamedTuple):
    """Where a field of a form gets its value."""

    argument: int | str | None
    """A position or a keyword; None for the default."""
    default: Any
    convert: Callable[[Any], Any] | None


class Form:
    def __init__(self, instruction: Instruction[Any], cls: Any) -> None:
        self.instruction, self.cls = instruction, cls
        self.id = stable_number(f"{instruction.name} {instruction.identity} {cls.__qualname__}")
        FORMS[self.id] = self

    @cached_property
    def selectors(self) -> tuple[int, ...]:
        """The words that go into the key of the variant."""
        layout = words.words(self.cls)
        if len(layout) > RECORD_WORDS:
            raise EmulatorError(f"{self.instruction.name} has too many arguments for one record")
        return tuple(i for i, word in enumerate(layout) if issubclass(word.kind, bool | IntEnum))

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.cls)

    def sources(self, args: Sequence[type], kwargs: Mapping[str, type]) -> list[Source]:
        """Raises TypeError where the arguments do not fit, ValueError where a class does not."""
        named = spellings.by_field(kwargs, self.signature.parameters)
        given = self.signature.bind(*range(len(args)), **named).arguments
        sources = []
        for name, annotation in words.members(self.cls).items():
            default, at = self.signature.parameters[name].default, given.get(name)
            cls = class_of(default) if at is None else kwargs[at] if at in kwargs else args[at]
            wanted, convert = words.bare(annotation), None
            if cls is DType and wanted is not DType:  # an int to Python, but a misplaced argument
                raise ValueError(words.mismatch(name, cls, wanted))
            if not words.stands_for(cls, wanted):
                convert = getattr(wanted, f"from_{cls.__name__}", None)
                if convert is None:
                    raise ValueError(words.mismatch(name, cls, wanted))
            sources.append(Source(at, default, convert))
        return sources

    def __str__(self) -> str:
        shown = [
            name if parameter.default is parameter.empty else f"[{name}]"
            for name, parameter in self.signature.parameters.items()
            if parameter.kind != parameter.KEYWORD_ONLY
        ]
        return f"{self.instruction.name}({', '.join(shown)})"


def class_of(value: Any) -> type:
    if isinstance(value, np.generic):
        return type(value.item())
    return tuple if isinstance(value, list) else type(value)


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
        identity: str = "",
    ) -> None:
        """`dtypes` is for the manual. `identity` tells apart instructions of one name."""
        self.name, self.ascend_c, self.__doc__ = name, ascend_c, summary
        self.decode, self.returns, self.dtypes, self.identity = decode, returns, dtypes, identity
        self.forms = [Form(self, cls) for cls in forms]
        self._chosen: dict[Any, tuple[Form, list[Source]]] = {}

    def __repr__(self) -> str:
        return f"<instruction {self.name}>"

    def __get__(self, owner: Any, cls: Any = None) -> Callable[..., R]:
        return self if owner is None else MethodType(self, owner)

    def __fingerprint__(self) -> Any:
        """Only what a compiled call depends on: plans and loops are reached at run time."""
        return self.returns, tuple((form.id, _shape(form.cls)) for form in self.forms)

    def __callee__(self) -> Any:
        from aicore_emu.machine.compiled_call import InstructionCall

        return InstructionCall(self)

    def choose(self, args: Sequence[type], kwargs: Mapping[str, type]) -> tuple[Form, list[Source]]:
        """The first form that takes arguments of these classes. Raises TypeError if none does."""
        key = tuple(args), tuple(kwargs.items())
        if key not in self._chosen:
            mismatches = []
            for form in self.forms:
                try:
                    self._chosen[key] = form, form.sources(args, kwargs)
                    break
                except ValueError as error:
                    mismatches.append(f"{form}: {error}")
                except TypeError:
                    continue
            else:
                expected = " or ".join(map(str, self.forms))
                raise TypeError("; ".join(mismatches) or f"wrong arguments; expected {expected}")
        return self._chosen[key]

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
        key = form.id
        for index in form.selectors:
            key = (key + flat[index]) * KEY_FACTOR
        record = words.packing(form.cls).pack(*flat)
        ctypes.memmove(address_of(core.operands), record, len(record))
        core.key, core.form = words.signed(key), form.id
        if caller.f_globals.get("__name__") != _ENTRY_MODULE:
            core.site = words.text_address(f"{caller.f_code.co_filename}:{caller.f_lineno}")
        reason = Entry(core.issue)(ctypes.addressof(core))
        if reason is not None:
            raise Halt(reason)
        return self._result(core)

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
            if misplaced and (why := words.objection(f"{cls.__name__}.{name}", given, annotation)):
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
