"""Changes to a function's Numba IR before its types are inferred."""

import dis
import inspect
from collections import Counter
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any

from numba.core import ir as nir

from aicore_emu.jit.compiler.jit_types import TypingError
from aicore_emu.jit.origins import is_library

_DEBUGGING = {("builtins", "print"), ("builtins", "breakpoint"), ("pdb", "set_trace")}


def assignments(function: nir.FunctionIR) -> list[nir.Assign]:
    return [inst for block in function.blocks.values() for inst in block.find_insts(nir.Assign)]


def call(
    block: nir.Block, callee: Any, operands: list[nir.Var], where: nir.Loc
) -> tuple[nir.Assign, nir.Expr]:
    """A statement that loads the callee, and a call expression to place after it."""
    name = block.scope.make_temp(where)
    load_callee = nir.Assign(nir.Global(str(callee), callee, where), name, where)
    return load_callee, nir.Expr.call(name, operands, (), where)


def fold_constants(function: nir.FunctionIR) -> None:
    """Look up `module.name` and `Class.name` now, and make lists tuples, as there is no heap."""
    _refuse_growing_lists(function)
    known: dict[str, Any] = {}
    for inst in assignments(function):
        value = inst.value
        if isinstance(value, nir.Global) and value.name.startswith("@py"):
            raise TypingError(
                "pytest has rewritten this assert; use `if` and `raise`", loc=inst.loc
            )
        if isinstance(value, nir.Expr) and value.op == "build_list":
            inst.value = nir.Expr.build_tuple(value.items, value.loc)
        elif isinstance(value, nir.Expr) and value.op == "getattr" and value.value.name in known:
            found = _attribute(known[value.value.name], value.attr, value.loc)
            inst.value = nir.Global(value.attr, found, value.loc)
        if isinstance(inst.value, nir.Global | nir.FreeVar) and inst.target.is_temp:
            found = inst.value.value
            if isinstance(found, ModuleType | type):
                known[inst.target.name] = found


def _refuse_growing_lists(function: nir.FunctionIR) -> None:
    """`+=` changes a list under all its names, which the tuple in its place would not do."""
    lists: set[str] = set()
    for inst in assignments(function):
        value = inst.value
        operation = value.op if isinstance(value, nir.Expr) else None
        if (
            operation == "build_list"
            or (isinstance(value, nir.Var) and value.name in lists)
            or (isinstance(value, nir.Global | nir.FreeVar) and isinstance(value.value, list))
        ):
            lists.add(inst.target.name)
        elif operation == "inplace_binop" and lists & {value.lhs.name, value.rhs.name}:
            raise TypingError(
                "compiled code cannot change a list in place; write `a = a + b`", loc=inst.loc
            )


def _attribute(owner: ModuleType | type, name: str, where: nir.Loc) -> Any:
    try:
        found = getattr(owner, name)
    except AttributeError as error:
        if stand_in := getattr(error, "stand_in", None):  # it faults only if it is called
            return stand_in
        raise TypingError(str(error), loc=where) from None
    if is_library(owner) or isinstance(found, Enum) or owner.__name__.startswith("aicore_emu"):
        return found
    stored = inspect.getattr_static(owner, name, None)
    if stored is not found and not isinstance(stored, staticmethod | classmethod):
        raise TypingError(
            f"{owner.__name__}.{name} is computed on demand, so a change to it would go unnoticed; "
            "assign it to a name outside the kernel",
            loc=where,
        )
    return found


def refuse_handlers(function: FunctionType) -> None:
    """Refuses `try` and `with`. Numba would compile them, but they would never see our errors."""
    code = function.__code__
    if code.co_exceptiontable:
        lines = [code.co_firstlineno]
        for instruction in dis.get_instructions(code):
            lines.append((instruction.positions and instruction.positions.lineno) or lines[-1])
            if instruction.opname == "PUSH_EXC_INFO":
                where = nir.Loc(code.co_filename, lines[-1])
                raise TypingError("compiled code has no `try` and no `with`", loc=where)


def remove_debugging(function: nir.FunctionIR, allowed: bool) -> None:
    """Take out calls of `print` and the debugger, and the expressions that are their arguments."""
    callees = {
        inst.target.name: inst.value.name
        for inst in assignments(function)
        if isinstance(inst.value, nir.Global) and _origin(inst.value.value) in _DEBUGGING
    }
    maybe_unused: set[str] = set()
    for inst in assignments(function):
        value = inst.value
        if isinstance(value, nir.Expr) and value.op == "call" and value.func.name in callees:
            if not allowed:
                raise TypingError(
                    f"{callees[value.func.name]}() works only where the kernel runs as Python: "
                    "pass python=True, or the number of a core",
                    loc=inst.loc,
                )
            maybe_unused.update(variable.name for variable in value.list_vars())
            inst.value = nir.Const(None, inst.loc)
    while maybe_unused:
        body = [inst for block in function.blocks.values() for inst in block.body]
        uses = Counter(variable.name for inst in body for variable in inst.list_vars())
        uses.subtract(inst.target.name for inst in assignments(function))
        dead = [
            inst
            for inst in assignments(function)
            if inst.target.name in maybe_unused
            and inst.target.is_temp
            and not uses[inst.target.name]
        ]
        maybe_unused = {variable.name for inst in dead for variable in inst.list_vars()}
        for block in function.blocks.values():
            block.body = [inst for inst in block.body if not any(inst is each for each in dead)]


def _origin(value: Any) -> tuple[str, str] | None:
    if not callable(value):
        return None
    return getattr(value, "__module__", ""), getattr(value, "__name__", "")
