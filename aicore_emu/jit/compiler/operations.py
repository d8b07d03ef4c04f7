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
    IntEnumType,
    Typed,
    TypingError,
    ValueType,
    with_data_model,
)

_NONE_TESTS = {
    operator.is_: True,
    operator.eq: True,
    operator.is_not: False,
    operator.ne: False,
}
"""What each operator gives for `None` and `None`."""


def apply_rules(function: nir.FunctionIR) -> None:
    """Turn each operator into a call of an `Operation`, and give constants a kernel's types."""
    assignments = rewrites.assignments(function)
    called = {inst.value.func.name for inst in assignments if _is_expr(inst.value, "call")}
    unsigned, ranges, callees = set(), set(), {}
    for inst in assignments:
        if isinstance(inst.value, nir.Const | nir.Global | nir.FreeVar):
            value = inst.value.value
            if type(value) is int and 2**63 <= value < 2**64:
                unsigned.add(inst.target.name)
            if value is range:
                ranges.add(inst.target.name)
            # A class may also be passed as a value, as in `isinstance(n, int)`.
            is_class_as_value = isinstance(value, type) and inst.target.name not in called
            if any(value is known for known in scalars.RULES) and not is_class_as_value:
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
            if _is_expr(expr, "call") and expr.func.name in callees:
                refuse_unsigned(callees[expr.func.name], expr.args, inst.loc)
            elif _is_expr(expr, "call") and expr.func.name in ranges:
                refuse_unsigned(range, expr.args, inst.loc)
                if len(expr.args) > 1:
                    check = Operation(scalars.check_range_length)
                    load_callee, call = rewrites.call(block, check, expr.args[:2], inst.loc)
                    body += load_callee, nir.Assign(call, block.scope.make_temp(inst.loc), inst.loc)
            elif _is_expr(expr, "binop", "inplace_binop", "unary"):
                operation = expr.immutable_fn if expr.op == "inplace_binop" else expr.fn
                operands = [expr.value] if expr.op == "unary" else [expr.lhs, expr.rhs]
                if operation in scalars.RULES or operation in _NONE_TESTS:
                    refuse_unsigned(operation, operands, inst.loc)
                    load_callee, inst.value = rewrites.call(
                        block, Operation(operation), operands, expr.loc
                    )
                    body.append(load_callee)
            body.append(inst)
        block.body = body


def _is_expr(value: Any, *operations: str) -> bool:
    return isinstance(value, nir.Expr) and value.op in operations


def _kernel_constant(value: Any, where: nir.Loc) -> Any:
    """Converts a constant to int64 or float64. Numba would unify uint64 and int64 as a float."""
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
    """A kernel's operator or built-in. Numba does what no rule covers, such as tuple + tuple."""

    def __init__(self, function: Any) -> None:
        self.function = function
        super().__init__(function.__name__, function)

    def result(self, args: Sequence[types.Type], kwargs: Mapping[str, types.Type]) -> types.Type:
        if kwargs:
            raise TypingError(f"in compiled code {self.name}() takes no keyword arguments")
        if self._none_tested_operand(args) is not None:
            return types.boolean
        if self._is_reduction(args):
            start = [types.int64] if self.function is sum else []
            return reduce(self._result, [*start, *(args if len(args) > 1 else args[0])])
        return self._result(*args)

    def emit(self, out: Emitter, args: Sequence[Typed], kwargs: Mapping[str, Typed]) -> Typed:
        given = [arg.type for arg in args]
        if (index := self._none_tested_operand(given)) is not None:
            return self._test_for_none(out, args[index])
        if self._is_reduction(given):
            start = [out.constant(0)] if self.function is sum else []
            operands = [*start, *(args if len(args) > 1 else out.parts(args[0]))]
            return reduce(lambda first, second: self._emit(out, first, second), operands)
        return self._emit(out, *args)

    def _is_reduction(self, args: Sequence[types.Type]) -> bool:
        if self.function not in scalars.REDUCTIONS or not args:
            return False
        if len(args) == 1:
            return isinstance(args[0], types.BaseTuple) and len(args[0]) > 0
        return self.function is not sum

    def _rule(self, args: Sequence[types.Type]) -> tuple[Callee, types.Type] | None:
        """What to call, and the type that the operands must have."""
        operand_types = [
            jit_types.without_literals(arg.type if isinstance(arg, types.Optional) else arg)
            for arg in args
        ]
        are_numbers = all(
            isinstance(numba_type, types.Integer | types.Float | types.Boolean)
            for numba_type in operand_types
        )
        if not are_numbers or not operand_types or self.function not in scalars.RULES:
            return None
        if self.function in _NONE_TESTS and any(isinstance(a, types.Optional) for a in args):
            return None
        is_bool_or_enum = len(set(operand_types)) == 1 and isinstance(
            operand_types[0], IntEnumType | types.Boolean
        )
        if is_bool_or_enum and self.function in scalars.KEEP_CLASS:
            return None
        are_floats = [isinstance(operand, types.Float) for operand in operand_types]
        chosen, takes_floats = scalars.choose(self.function, are_floats)
        if chosen is None:
            raise self._refusal(args)
        return attributes.method(chosen), types.float64 if takes_floats else types.int64

    def _result(self, *args: types.Type) -> types.Type:
        if rule := self._rule(args):
            callee, operand_type = rule
            return callee.result([operand_type] * len(args), {})
        _, signature = self._numba_overload(args)
        return signature.return_type

    def _emit(self, out: Emitter, *args: Typed) -> Typed:
        given = [arg.type for arg in args]
        if rule := self._rule(given):
            callee, operand_type = rule
            return callee.emit(out, [out.cast(arg, operand_type) for arg in args], {})
        function, signature = self._numba_overload(given)
        values = [out.cast(*pair).value for pair in zip(args, signature.args, strict=False)]
        values += [out.context.get_dummy_value()] * (len(signature.args) - len(args))  # defaults
        emit = out.context.get_function(function, signature)
        return Typed(signature.return_type, emit(out.builder, values))

    def _numba_overload(self, args: Sequence[types.Type]) -> tuple[types.Type, Any]:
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
        operands = ", ".join(str(jit_types.without_literals(arg)) for arg in args)
        return TypingError(f"compiled code cannot do {self.name}({operands})")

    def _none_tested_operand(self, args: Sequence[types.Type]) -> int | None:
        """The index of the operand compared with None, if its class sets `FALSE_IS_NONE`.

        An optional tensor that was left out is false, and must compare equal to None.
        """
        if self.function in _NONE_TESTS and types.none in args:
            for index, arg in enumerate(args):
                inner = arg.type if isinstance(arg, types.Optional) else arg
                if isinstance(inner, ValueType) and hasattr(inner.cls, "FALSE_IS_NONE"):
                    return index
        return None

    def _test_for_none(self, out: Emitter, tested: Typed) -> Typed:
        builder, is_valid = out.builder, out.constant(True).value
        if isinstance(tested.type, types.Optional):
            optional = out.context.make_helper(builder, tested.type, tested.value)
            is_valid, tested = optional.valid, Typed(tested.type.type, optional.data)
        is_true = attributes.special_method(tested.type, "__bool__").emit(out, [tested], {}).value
        given = builder.and_(is_valid, is_true)
        return Typed(types.boolean, builder.not_(given) if _NONE_TESTS[self.function] else given)
