"""What an instruction is made of: its forms, and the variants that `decode` makes of them.

A *form* is a frozen dataclass: its fields are the arguments, and its `plan(core)` method, which is
compiled, declares the bytes touched and updates the core's bookkeeping. An instruction's `decode`
is Python. It runs once for each combination of chip, modes, and the form's enum and bool fields
(dtypes and memories among them), and refuses that combination or returns its `Variant`.
"""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, cached_property
from types import CodeType
from typing import Any, NamedTuple, TypeVar, dataclass_transform, get_args

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, Named
from aicore_emu.errors import EmulatorError, FaultKind
from aicore_emu.jit import words
from aicore_emu.jit.fingerprint import stable_number
from aicore_emu.machine import spellings
from aicore_emu.machine.hardware import Atomic, CoreKind, PipeID, Range
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.machine.record import OPERAND_WORDS, RESULT_WORDS
from aicore_emu.machine.state import Core

T = TypeVar("T")
KEY_FACTOR = 0x9E3779B97F4A7C15 - (1 << 64)
"""2**64 over the golden ratio, as an int64: multiplying by it spreads small numbers well."""
FORMS: dict[int, Form] = {}
"""By id. `isa.table` lists the instructions that kernels can name."""
ROUTINES: set[CodeType] = set()
"""The functions whose instructions are reported at the line that calls them."""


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
    """`core.iteration.repeats` counts steps of 64 lanes. The rest is in
    `core.figures.vector_function`."""
    MMAD = 16
    """Its shape is in `core.figures.mmad`.
    Its accesses leave out the padding that it does not use.
    One that the chip orders before the next by itself ends with a BARRIER on PIPE_M."""
    FIXPIPE = 17
    """`core.figures.fixpipe` counts the elements. Words for each column, if any, are the
    first access, and a BARRIER on PIPE_FIX follows them. Each access to L0C is a source."""
    L2_HINT = 24
    """`core.figures.l2_hint` names a GM tensor, and says whether it now bypasses L2."""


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
    stateless: bool = False
    """Its plan reads only the record and the core's place in the launch, and writes only the
    result. A twin then runs it by itself, with its own operands; see `machine.twins`."""
    propagation: Propagation | Callable[[Core], None] = Propagation.ALL
    """How undefined bytes pass from what is read to what is written; see `machine.propagation`."""
    overlap: Overlap = Overlap.NONE
    past_cache: bool = False
    """Its scalar access to GM does not go through the scalar cache."""
    scalar_atomic: Atomic = Atomic.NONE
    """How its scalar write combines with GM."""
    cuts_tail: bool = False
    """It copies bursts from access 1 to access 0, and its loop heeds `last_length` in GM."""
    step: Callable[[str], tuple[int, int]] | None = None
    """For a register instruction, `Step.compile`, in place of a plan and a loop."""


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
    casts_choose: bool
    """Whether each cast says if it saturates. The two modes above then count for nothing."""
    keep_float8_nan: bool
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


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def form_class(cls: type[T]) -> type[T]:
    """Every launch waits for some 160 of these to be defined, so they are bare."""
    return words.bare_value_class(cls)


class Form:
    """One way to call an instruction. Its arguments lie in the record as `words.words(cls)`."""

    def __init__(
        self,
        name: str,
        cls: Any,
        decode: Callable[[Call], Variant],
        returns: Any,
        identity: str = "",
    ) -> None:
        """`identity` tells apart the forms of instructions that share a name."""
        self.name, self.cls, self.decode, self.returns = name, cls, decode, returns
        # Compiled callers hold the id, so it must change with the meaning of any word.
        layout = f"{_layout(cls)} {_layout(returns)}"
        self.id = stable_number(f"{name} {identity} {cls.__qualname__} {layout}")
        FORMS[self.id] = self

    @cached_property
    def key_terms(self) -> tuple[tuple[int, int], ...]:
        """The index and the factor of each word that picks the variant: its enums and bools.

        The key is the id plus the sum of those products, in 64 bits. Every caller is generated
        from these terms.
        """
        layout = words.words(self.cls)
        if len(layout) > OPERAND_WORDS or len(words.words(self.returns)) > RESULT_WORDS:
            raise EmulatorError(f"{self.name} has too many arguments or results for a record")
        return tuple(
            (index, words.signed(pow(KEY_FACTOR, index + 1, 1 << 64)))
            for index, word in enumerate(layout)
            if issubclass(word.kind, bool | IntEnum)
        )

    def key(self, operands: Sequence[int]) -> int:
        terms = (operands[index] * factor for index, factor in self.key_terms)
        return words.signed(self.id + sum(terms))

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
            wanted, convert = words.unannotated(annotation), None
            if cls is DType and wanted is not DType:  # an int to Python, but a misplaced argument
                raise ValueError(words.mismatch(name, cls, wanted))
            if not words.is_assignable(cls, wanted):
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
        return f"{self.name}({', '.join(shown)})"


@cache
def _layout(annotation: Any) -> str:
    """All that gives the words of a value their meaning."""
    cls = words.unannotated(annotation)
    if isinstance(cls, type) and issubclass(cls, IntEnum):
        return repr([(member.name, member.value) for member in cls])
    if not words.is_value_class(cls):
        return repr([_layout(part) for part in get_args(cls)] or getattr(cls, "__name__", cls))
    types: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(cls)}
    if any(isinstance(written, str) for written in types.values()):
        types = words.members(cls)  # which resolves them, but takes far longer
    return "{" + " ".join(f"{name}:{_layout(member)}" for name, member in types.items()) + "}"


def choose(
    forms: Sequence[Form], args: Sequence[type], kwargs: Mapping[str, type]
) -> tuple[Form, list[Source]]:
    """The first form that takes arguments of these classes. Raises TypeError if none does."""
    mismatches = []
    for form in forms:
        try:
            return form, form.sources(args, kwargs)
        except ValueError as error:
            mismatches.append(f"{form}: {error}")
        except TypeError:
            continue
    expected = " or ".join(map(str, forms))
    raise TypeError("; ".join(mismatches) or f"wrong arguments; expected {expected}")


Chooser = Callable[[Sequence[type], Mapping[str, type]], tuple[Form, list[Source]]]


def class_of(value: Any) -> type:
    if isinstance(value, np.generic):
        return type(value.item())
    return tuple if isinstance(value, list) else type(value)
