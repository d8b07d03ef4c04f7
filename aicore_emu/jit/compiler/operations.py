"""A kernel's operators and built-ins, compiled by the rules of `jit.scalars`."""

import operator
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numba.core import ir as nir
from numba.core import types
from numba.core.registry import cpu_target

from aicore_emu.jit import scalars, words
from aicore_emu.jit.compiler import attributes, jit_types, rewrites
from aicore_emu.jit.compiler.jit_types import (
    Callee,
    Emitter,
    Member,
    Typed,
    TypingError,
    Value,
    with_data_model,
)

_TESTS_FOR_NONE = {
    operator.is_: True,
    operator.eq: True,
    operator.is_not: False,
    operator.ne: False,
}


def apply_rules(function: nir.FunctionIR) -> None:
    """Turn each operator into a call of an `Operation`, and give constants a kernel's types."""
    assignments = rewrites.assignments(function)
    called = {inst.value.func.name for inst in assignments if _is(inst.value, "call")}
    unsigned, ranges, callees = set(), set(), {}
    for inst in assignments:
        if isinstance(inst.value, nir.Const | nir.Global | nir.FreeVar):
            value = inst.value.value
            if type(value) is int and 2**63 <= value < 2**64:
                unsigned.add(inst.target.name)
            if value is range:
                ranges.add(inst.target.name)
            # A class may also be named for itself, as in `isinstance(n, int)`.
            is_named = isinstance(value, type) and inst.target.name not in called
            if any(value is known for known in scalars.RULES) and not is_named:
                callees[inst.target.name] = value
                inst.value = nir.Global(value.__name__, Operation(value), inst.loc)
            else:
                inst.value.value = _kernel_constant(value, inst.loc)

    def refuse_unsigned(operation: Any, operands: Sequence[nir.Var], where: nir.Loc) -> None:
        if operation not in scalars.IGNORE_SIGN and any(v.name in unsigned for v in operands):
            raise TypingError(scalars.TOO_LARGE, loc=where)

    for block in function.blocks.values():
        body: list[nir.Stmt] = []
        for inst in block.body:
            expr: Any = inst.value if isinstance(inst, nir.Assign) else None
            if _is(expr, "call") and expr.func.name in callees:
                refuse_unsigned(callees[expr.func.name], expr.args, inst.loc)
            elif _is(expr, "call") and expr.func.name in ranges:
                refuse_unsigned(range, expr.args, inst.loc)
                if len(expr.args) > 1:
                    check = Operation(scalars.check_span)
                    named, call = rewrites.call(block, check, expr.args[:2], inst.loc)
                    body += named, nir.Assign(call, block.scope.make_temp(inst.loc), inst.loc)
            elif _is(expr, "binop", "inplace_binop", "unary"):
                operation = expr.immutable_fn if expr.op == "inplace_binop" else expr.fn
                operands = [expr.value] if expr.op == "unary" else [expr.lhs, expr.rhs]
                if operation in scalars.RULES or operation in _TESTS_FOR_NONE:
                    refuse_unsigned(operation, operands, inst.loc)
                    named, inst.value = rewrites.call(
                        block, Operation(operation), operands, expr.loc
                    )
                    body.append(named)
            body.append(inst)
        block.body = body


def _is(value: Any, *operations: str) -> bool:
    return isinstance(value, nir.Expr) and value.op in operations


def _kernel_constant(value: Any, where: nir.Loc) -> Any:
    """Numba would make a float of a variable that holds a uint64 and an int64."""
    if isinstance(value, np.ndarray):
        if value.dtype == np.uint64 or not value.dtype.isnative or value.dtype.kind == "f":
            return value.astype(np.float64 if value.dtype.kind == "f" else np.int64)
        return value
    if type(value) in (tuple, list):
        return tuple(_kernel_constant(part, where) for part in value)
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if type(value) is int and not -(2**63) <= value < 2**64:
        raise TypingError(scalars.TOO_LARGE, loc=where)
    return words.signed(value) if type(value) is int else value


@with_data_model
class Operation(Callee):
    """What no rule covers, such as the sum of two tuples, is left to Numba."""

    def __init__(self, function: Any) -> None:
        self.function = function
        super().__init__(function.__name__, function)

    def result(self, args: Sequence[types.Type], kwargs: Mapping[str, types.Type]) -> types.Type:
        if kwargs:
            raise TypingError(f"in compiled code {self.name}() takes no keyword arguments")
        if self._optional_tensor(args) is not None:
            return types.boolean
        if self._folds(args):
            start = [types.int64] if self.function is sum else []
            return reduce(self._result, [*start, *(args if len(args) > 1 else args[0])])
        return self._result(*args)

    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        given = [arg.type for arg in args]
        if (place := self._optional_tensor(given)) is not None:
            return self._test_for_none(out, args[place])
        if self._folds(given):
            start = [out.constant(0)] if self.function is sum else []
            operands = [*start, *(args if len(args) > 1 else out.parts(args[0]))]
            return reduce(lambda first, second: self._emit(out, first, second), operands)
        return self._emit(out, *args)

    def _folds(self, args: Sequence[types.Type]) -> bool:
        if self.function not in scalars.FOLDS or not args:
            return False
        if len(args) == 1:
            return isinstance(args[0], types.BaseTuple) and len(args[0]) > 0
        return self.function is not sum

    def _rule(self, args: Sequence[types.Type]) -> tuple[Callee, types.Type] | None:
        """What to call, and the type that the operands must have."""
        held = [
            jit_types.plain(arg.type if isinstance(arg, types.Optional) else arg) for arg in args
        ]
        numbers = all(
            isinstance(kind, types.Integer | types.Float | types.Boolean) for kind in held
        )
        if not numbers or not held or self.function not in scalars.RULES:
            return None
        if self.function in _TESTS_FOR_NONE and any(isinstance(a, types.Optional) for a in args):
            return None
        is_special = len(set(held)) == 1 and isinstance(held[0], Member | types.Boolean)
        if is_special and self.function in scalars.KEEP_CLASS:
            return None
        chosen, real = scalars.choose(self.function, [isinstance(k, types.Float) for k in held])
        if chosen is None:
            raise self._refusal(args)
        return attributes.method(chosen), types.float64 if real else types.int64

    def _result(self, *args: types.Type) -> types.Type:
        if rule := self._rule(args):
            return rule[0].result([rule[1]] * len(args), {})
        return self._numbas(args)[1].return_type

    def _emit(self, out: Emitter, *args: Typed) -> Typed:
        given = [arg.type for arg in args]
        if rule := self._rule(given):
            return rule[0].emit(out, [out.cast(arg, rule[1]) for arg in args], {})
        function, signature = self._numbas(given)
        values = [out.cast(*pair).value for pair in zip(args, signature.args, strict=False)]
        values += [out.context.get_dummy_value()] * (len(signature.args) - len(args))  # defaults
        emit = out.context.get_function(function, signature)
        return Typed(signature.return_type, emit(out.builder, values))

    def _numbas(self, args: Sequence[types.Type]) -> tuple[types.Type, Any]:
        context = cpu_target.typing_context
        try:
            function = context.resolve_value_type(self.function)
            signature = context.resolve_function_type(function, tuple(args), {})
        except (TypingError, ValueError):
            signature = None
        if signature is None:
            raise self._refusal(args)
        return function, signature

    def _refusal(self, args: Sequence[types.Type]) -> Exception:
        operands = ", ".join(str(jit_types.plain(arg)) for arg in args)
        return TypingError(f"compiled code cannot do {self.name}({operands})")

    def _optional_tensor(self, args: Sequence[types.Type]) -> int | None:
        """The operand that is tested for None, if its class has false values that count so."""
        if self.function in _TESTS_FOR_NONE and types.none in args:
            for place, arg in enumerate(args):
                held = arg.type if isinstance(arg, types.Optional) else arg
                if isinstance(held, Value) and hasattr(held.cls, "FALSE_IS_NONE"):
                    return place
        return None

    def _test_for_none(self, out: Emitter, tested: Typed) -> Typed:
        builder, is_there = out.builder, out.constant(True).value
        if isinstance(tested.type, types.Optional):
            optional = out.context.make_helper(builder, tested.type, tested.value)
            is_there, tested = optional.valid, Typed(tested.type.type, optional.data)
        is_true = attributes.special(tested.type, "__bool__").emit(out, [tested], {}).value
        given = builder.and_(is_there, is_true)
        return Typed(
            types.boolean, builder.not_(given) if _TESTS_FOR_NONE[self.function] else given
        )
