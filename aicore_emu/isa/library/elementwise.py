"""Makes a library call of a formula."""

import dataclasses
import inspect
from collections.abc import Callable, Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import chunks, registers
from aicore_emu.isa.library.calls import REALS, WHOLE, LibraryForm
from aicore_emu.isa.library.chunks import Recipe, Steps, Value
from aicore_emu.isa.library.formulas import Op, Vector
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.library.steps import schedule
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.jit import words
from aicore_emu.library.scratch import Copies
from aicore_emu.machine.forms import (
    Call,
    Cost,
    Form,
    Refusal,
    Variant,
    When,
    form_class,
    not_emulated,
    not_on_chip,
)
from aicore_emu.machine.hardware import BLOCK, Template
from aicore_emu.machine.instruction import Instruction
from aicore_emu.numerics.formats import RoundMode

Formula = Callable[..., Vector]


class _Traced(NamedTuple):
    dtype: DType
    operands: list[Vector]
    result: Vector


@dataclasses.dataclass(frozen=True)
class elementwise:
    """A decorator. `f(src, *, option=False)` becomes the call

        f(dst, src, [count], [shared_tmp_buffer], [is_reuse_source], [option])

    whose summary is the docstring. The formula's positional parameters are the sources; one that is
    named `dst` is what dst held. Its keyword-only ones are options, each a bool or an enum, but
    `call` gets the `Call`. Its result is cast to dst's dtype.
    """

    ascend_c: str
    scratch: Copies | Callable[[Call], Copies]
    dtypes: rules.DTypes = dataclasses.field(default_factory=lambda: REALS)
    _: dataclasses.KW_ONLY
    widens: bool = True
    """Whether the formula gets floats of 16 bits as float32."""
    scalars: Sequence[str] = ()
    """The sources that may be numbers."""
    any_dtype: Sequence[str] = ()
    """The operands that need not have the dtype of the others. The formula checks them."""

    def __call__(self, formula: Formula) -> Instruction[None]:
        parameters = inspect.signature(formula).parameters.values()
        sources = [one.name for one in parameters if one.kind != one.KEYWORD_ONLY]
        keywords = [one for one in parameters if one.kind == one.KEYWORD_ONLY]
        operands = tuple(dict.fromkeys(["dst", *sources]))
        options = tuple((one.name, one.default) for one in keywords if one.name != "call")

        name, form = formula.__name__.removesuffix("_"), _form(operands, options)

        def trace(call: Call) -> _Traced:
            dtype, vectors = self._operands(call, operands)
            given = {source: self._widened(vectors[source]) for source in sources}
            known = vars(call.op) | {"call": call}
            result = formula(**given, **{one.name: known[one.name] for one in keywords})
            return _Traced(dtype, [*vectors.values()], _narrowed(result, vectors["dst"].dtype))

        def decode_in_registers(call: Call) -> Variant:
            _, vectors, result = trace(call)
            return registers.variant(call, vectors, schedule(result, in_place=False).steps)

        def decode(call: Call) -> Variant:
            if rules.lacks_vector_unit(call):
                return Variant(ignored=True)
            on_950 = call.family == Family.A950
            twin = Form(name, _in_registers(form), decode_in_registers, None).id if on_950 else 0
            recipe = self._recipe(call, trace(call), instruction.forms[0].id, twin)
            address = chunks.lasting(words.pack(Recipe, recipe))
            return Variant(loop=chunks.run, cost=Cost.NONE, when=When.ALWAYS, constants=(address,))

        summary = " ".join((formula.__doc__ or "").split())
        instruction: Instruction[None] = Instruction(
            name, self.ascend_c, summary, form, decode=decode, dtypes=self.dtypes
        )
        return instruction

    def _operands(self, call: Call, names: Sequence[str]) -> tuple[DType, dict[str, Vector]]:
        """The call's dtype, and a vector for each operand."""
        values: dict[str, Value] = {name: getattr(call.op, name) for name in names}
        tensors = {name: value.tensor for name, value in values.items() if not value.is_number}
        for name in values.keys() - tensors.keys() - set(self.scalars):
            raise Refusal(FaultKind.KERNEL_ERROR, f"{name} of {call.name} must be a tensor")
        for name, tensor in (*tensors.items(), ("shared_tmp_buffer", call.op.shared_tmp_buffer)):
            rules.require_ub(call, name, tensor)
        alike = {name: tensor for name, tensor in tensors.items() if name not in self.any_dtype}
        dtype = rules.shared_dtype(call._replace(op=SimpleNamespace(**alike)), self.dtypes)
        return dtype, {
            name: Vector(Op.TENSOR, tensors[name].dtype, number=place)
            if name in tensors
            else Vector(Op.SCALAR, dtype, number=place)
            for place, name in enumerate(names)
        }

    def _widened(self, vector: Vector) -> Vector:
        return vector.to(DType.float32) if self.widens and vector.dtype.is_float else vector

    def _recipe(self, call: Call, traced: _Traced, form: int, in_registers: int) -> Recipe:
        apart, in_place = (Steps.of(schedule(traced.result, shared)) for shared in (False, True))
        granule = BLOCK // min(vector.dtype.sizeof() for vector in traced.operands)
        rule = self.scratch if isinstance(self.scratch, Copies) else self.scratch(call)
        rule, size = rule.on(call.family), traced.dtype.sizeof()
        copies = rule.count(size, call.op.is_reuse_source)
        least = rule.sizes((0,), size, call.op.is_reuse_source).min_value
        ours = [steps.slots * steps.widest * granule for steps in (apart, in_place)]
        if ours[0] > least and not in_registers:
            raise not_emulated(f"{call.name} on {traced.dtype} within {least} B of scratch")
        return Recipe(
            len(traced.operands),
            *(apart, in_place, form, in_registers, granule),
            *(least, copies * size, rule.extra, rule.at_once),
            gives_up_source=copies < rule.count(size),
            bare=least if in_registers else max(*ours, rule.bare(size, call.op.is_reuse_source)),
        )


def require_950(call: Call, option: str) -> None:
    if call.family != Family.A950:
        raise not_on_chip(call, f"run {call.name} with {option}; 950 chips can")


def _narrowed(vector: Vector, dtype: DType) -> Vector:
    rounds = dtype == DType.bfloat16 and vector.dtype != dtype
    return vector.to(dtype, RoundMode.CAST_RINT if rounds else RoundMode.CAST_NONE).stored()


@cache
def _form(operands: tuple[str, ...], options: tuple[tuple[str, Any], ...]) -> type:
    """`chunks.run` counts on this order."""
    fields: dict[str, Any] = dict.fromkeys(operands, Value)
    defaults = {"count": WHOLE, "shared_tmp_buffer": SPARE_UB, "is_reuse_source": False}
    fields |= {"count": int, "shared_tmp_buffer": Tensor, "is_reuse_source": Template[bool]}
    fields |= {name: Template[type(default)] for name, default in options}  # type: ignore[misc]
    body = {"__module__": __name__, "__annotations__": fields, **defaults, **dict(options)}
    return form_class(type("Elementwise", (LibraryForm,), body))


@cache
def _in_registers(form: type) -> type:
    """The same arguments, so that `chunks.run` can issue the record again under another id."""
    body = {"__module__": __name__, "plan": registers.plan}
    return form_class(type("InRegisters", (form,), body))
