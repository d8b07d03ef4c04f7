"""The call of an instruction from compiled code: fill in the record, and call `issue`."""

from collections.abc import Mapping, Sequence
from typing import Any

from numba.core import types

from aicore_emu.jit import words
from aicore_emu.jit.compiler.attributes import method
from aicore_emu.jit.compiler.callees import Function, of_annotation
from aicore_emu.jit.compiler.jit_types import (
    INT,
    Callee,
    Emitter,
    Reference,
    Typed,
    TypingError,
    python_class,
    with_data_model,
)
from aicore_emu.machine.forms import ROUTINES, Chooser, Form, Source
from aicore_emu.machine.state import Core


@with_data_model
class InstructionCall(Callee):
    def __init__(self, name: str, choose: Chooser, returns: Any) -> None:
        self.choose, self.returns = choose, returns
        super().__init__(name, choose)

    def _choose(
        self, args: Sequence[types.Type], kwargs: Mapping[str, types.Type]
    ) -> tuple[Form, list[Source]]:
        try:
            return self.choose(
                [python_class(arg) for arg in args],
                {k: python_class(v) for k, v in kwargs.items()},
            )
        except TypeError as error:
            raise TypingError(str(error)) from None

    def result(self, args: Sequence[types.Type], kwargs: Mapping[str, types.Type]) -> types.Type:
        self._choose(args, kwargs)
        return types.none if self.returns is None else of_annotation(self.returns)

    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        form, sources = self._choose([a.type for a in args], {k: v.type for k, v in kwargs.items()})
        given: dict[Any, Typed] = {**dict(enumerate(args)), **kwargs}
        flat = []
        for source, annotation in zip(sources, words.members(form.cls).values(), strict=True):
            value = given.get(source.argument) or out.constant(source.default)
            if source.convert:
                value = method(source.convert).emit(out, [value], {})
            if words.is_scalar(annotation):
                value = out.cast(value, of_annotation(annotation))
            flat += out.flatten(value)[: len(words.words(annotation))]
        key = INT(form.id)
        for index, factor in form.key_terms:
            key = out.builder.add(key, out.builder.mul(flat[index], INT(factor)))

        core = Typed(Reference(Core), out.state)
        out.write_words(out.attribute(core, "operands").value, flat)
        out.set_attribute(core, "key", Typed(types.int64, key))
        out.set_attribute(core, "form", out.constant(form.id))
        _note_site(out)
        out.call_native(out.attribute(core, "issue").value, out.state)
        if self.returns is None:
            return out.constant(None)
        result = out.attribute(core, "result").value
        return out.read_words(of_annotation(self.returns), result)


@with_data_model
class RoutineCall(Function):
    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        _note_site(out)
        return super().emit(out, args, kwargs)


@with_data_model
class EnclosedCall(Callee):
    """A function that returns nothing, between two instructions that take no arguments."""

    def __init__(self, function: Any, before: Any, after: Any) -> None:
        self.body, self.before, self.after = Function(function), method(before), method(after)
        super().__init__(function.__name__, function, before, after)

    def result(self, args: Sequence[types.Type], kwargs: Mapping[str, types.Type]) -> types.Type:
        if self.body.result(args, kwargs) != types.none:
            raise TypingError(f"{self.name} is a vector function, and can return nothing")
        return types.none

    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        self.before.emit(out, [], {})
        self.body.emit(out, args, kwargs)
        return self.after.emit(out, [], {})


def _note_site(out: Emitter) -> None:
    if out.python_function.__code__ not in ROUTINES:
        out.store_site(Typed(Reference(Core), out.state))
