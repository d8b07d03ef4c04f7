"""Gives a kernel that runs as Python the arithmetic of compiled code, as `jit.scalars` defines it.

What runs is an instrumented copy of the kernel, with the same names and line numbers. Its operands
and callees pass through filters, which leave alone any value that compiled code could not handle.
"""

import dis
import operator
import re
import sys
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import lru_cache, partial, reduce
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any

import numpy as np

from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.jit import scalars, words
from aicore_emu.jit.cache import Entry
from aicore_emu.jit.origins import is_kernel_code
from aicore_emu.jit.primitives import Halt
from aicore_emu.jit.structs import address_of
from aicore_emu.lang.splicing import Filter, is_spliced, splice
from aicore_emu.machine.instruction import ROUTINES, current_core
from aicore_emu.machine.state import Request

_CALLEE_DEPTH = 1 if sys.version_info < (3, 13) else 2
"""How far the callee lies beneath a call's arguments on the stack."""
_HAS_KEYWORDS = 1
"""A flag in the argument of `CALL_FUNCTION_EX`."""


def instrumented(function: Any) -> FunctionType:
    """The instrumented copy of a function."""
    code = function.__code__
    if is_spliced(code):
        return function
    spliced = _spliced(code, code.co_filename, _package(function))
    if code in ROUTINES:
        ROUTINES.add(spliced)
    copy = FunctionType(
        spliced,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


@lru_cache(maxsize=4096)
def _spliced(code: CodeType, file: str, package: str) -> CodeType:
    """`file` is only part of the cache key, since code objects from two files may be equal."""
    return splice(code, partial(_filters, package))


def _filters(package: str, instruction: dis.Instruction) -> Iterator[Filter]:
    name, count = instruction.opname, instruction.arg or 0
    callee = partial(_callee, package)
    if "BACKWARD" in name and not name.endswith("NO_INTERRUPT"):
        yield Filter(0, _count_iteration)
    if name in ("TO_BOOL", "UNARY_NOT") or re.fullmatch("POP_JUMP.*_(TRUE|FALSE)", name):
        yield Filter(1, partial(_with_special_method, package, "__bool__"))
    elif name == "BINARY_SUBSCR" or (name, instruction.argrepr) == ("BINARY_OP", "[]"):
        yield Filter(2, partial(_with_special_method, package, "__getitem__"))
    elif name == "BINARY_OP":
        yield Filter(2, _operand)
    elif name == "COMPARE_OP":
        yield Filter(2, _compared)
    elif name in ("UNARY_NEGATIVE", "UNARY_INVERT", "UNARY_POSITIVE"):
        yield Filter(1, _operand)
    elif name in ("BUILD_SLICE", "BINARY_SLICE"):
        yield from (Filter(1, _from_numpy), Filter(2, _from_numpy))
    elif name == "CONTAINS_OP":
        yield Filter(2, _from_numpy)
    elif name == "IS_OP":
        yield from (Filter(1, _none_if_absent), Filter(2, _none_if_absent))
    elif name.startswith("POP_JUMP") and name.endswith("_NONE"):
        yield Filter(1, _none_if_absent)
    elif name in ("LOAD_ATTR", "LOAD_METHOD"):
        yield Filter(1, partial(_attribute_owner, package, instruction.argval))
    elif name == ("PRECALL" if "PRECALL" in dis.opmap else "CALL"):
        yield Filter(count + _CALLEE_DEPTH, callee)
    elif name == "CALL_KW":
        yield Filter(count + 1 + _CALLEE_DEPTH, callee)
    elif name == "CALL_FUNCTION_EX":
        keywords = 1 if instruction.arg is None else count & _HAS_KEYWORDS
        yield Filter(1 + keywords + _CALLEE_DEPTH, callee)


def _package(function: FunctionType) -> str:
    return str(function.__globals__.get("__name__")).partition(".")[0]


def _should_instrument(caller_package: str, function: Any) -> bool:
    """True for a kernel's helpers, and false for an installed library called for debugging."""
    if not isinstance(function, FunctionType) or not is_kernel_code(function):
        return False
    package = _package(function)
    is_installed = "-packages" in function.__code__.co_filename
    return (
        not is_installed
        or package == caller_package
        or package.startswith("aicore_")
        or any(value is sys.modules[__package__] for value in function.__globals__.values())
    )


def _callee(caller_package: str, callee: Any) -> Any:
    if isinstance(callee, MethodType):
        function = callee.__func__
        return (
            MethodType(instrumented(function), callee.__self__)
            if _should_instrument(caller_package, function)
            else callee
        )
    if type(callee) in (BuiltinFunctionType, type):
        if callee is len:
            return lambda sized: len(_with_special_method(caller_package, "__len__", sized))
        if callee is bool:
            return lambda value=False: bool(_with_special_method(caller_package, "__bool__", value))
        if callee is range:
            return _range
        return partial(_call, callee) if callee in scalars.RULES else callee
    function = callee
    if type(callee).__module__.startswith(("aicore_emu.lang", "numba.")):
        function = getattr(callee, "__wrapped__", callee)  # a kernel, or Numba's dispatcher
    return instrumented(function) if _should_instrument(caller_package, function) else callee


def _attribute_owner(caller_package: str, name: str, owner: Any) -> Any:
    """The owner of an attribute, or a proxy whose attribute is what compiled code would read."""
    cls: Any = type(owner)
    found = getattr(cls, name, None)
    if isinstance(found, property) and _should_instrument(caller_package, found.fget):
        value = instrumented(found.fget)(owner)
    elif _should_instrument(caller_package, found):
        value = getattr(owner, name)  # bound, or else the call would not show it to `_callee`
    elif name in getattr(cls, "__dataclass_fields__", ()) and words.is_value_class(cls):
        value, declared = getattr(owner, name), cls.__dataclass_fields__[name].type
        if isinstance(value, int) and declared in (float, "float", bool, "bool"):
            value = float(value) if declared in (float, "float") else bool(value)
    else:
        return owner
    return SimpleNamespace(**{name: value})


class _SpecialMethodProxy:
    """Stands in for a value while Python calls one of its special methods."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self.method = method

    def __getitem__(self, *index: Any) -> Any:
        return self.method(*index)

    __len__ = __bool__ = __getitem__


def _with_special_method(caller_package: str, name: str, value: Any) -> Any:
    method: Any = getattr(type(value), name, None)
    return (
        _SpecialMethodProxy(MethodType(instrumented(method), value))
        if _should_instrument(caller_package, method)
        else value
    )


def _range(*args: Any) -> range:
    made = range(*map(_from_numpy, args))
    _compute(scalars.check_range_length, made.start, made.stop)
    return made


def _count_iteration(_: Filter) -> None:
    """As `runaway.count_iteration`, so that a loop which issues nothing ends in this mode too."""
    core = current_core.get(None)
    if core is None:
        return
    core.work += 1
    if core.work > core.work_limit:
        loop = sys._getframe(2)
        core.site = words.text_address(f"{loop.f_code.co_filename}:{loop.f_lineno}")
        core.form, core.request = 0, Request.MORE_WORK
        if (reason := Entry(core.host)(address_of(core))) is not None:
            raise Halt(reason)


def _none_if_absent(value: Any) -> Any:
    return None if isinstance(value, Tensor) and not value else value


def _from_numpy(value: Any) -> Any:
    """A Python number for one of NumPy's."""
    if not isinstance(value, np.generic):
        return value
    return words.signed(int(value)) if isinstance(value, np.integer) else value.item()


def _call(function: Any, *args: Any, **kwargs: Any) -> Any:
    if kwargs:
        return function(*args, **kwargs)
    if function not in scalars.REDUCTIONS:
        return _compute(function, *args)
    operands = args[0] if len(args) == 1 else () if function is sum else args
    if not isinstance(operands, tuple | list | np.ndarray) or not len(operands):
        return function(*args)
    if not all(isinstance(_from_numpy(operand), int | float) for operand in operands):
        return function(*args)
    return reduce(partial(_compute, function), [0, *operands] if function is sum else operands)


def _compute(function: Any, *args: Any) -> Any:
    numbers = [_from_numpy(arg) for arg in args]
    if not numbers or not all(isinstance(number, int | float) for number in numbers):
        return function(*args)
    is_bool_or_enum = len(set(map(type, numbers))) == 1 and isinstance(numbers[0], bool | IntEnum)
    chosen, takes_floats = scalars.choose(
        function, [isinstance(number, float) for number in numbers]
    )
    if chosen is None or (is_bool_or_enum and function in scalars.KEEP_CLASS):
        return function(*numbers)
    operands: list[Any] = []
    for number in numbers:
        if isinstance(number, int):
            if not -(2**63) <= number < (2**64 if function in scalars.IGNORE_SIGN else 2**63):
                raise OverflowError(scalars.TOO_LARGE)
            number = words.signed(number)
        operands.append(np.float64(number) if takes_floats else number)  # no error on x / 0
    return _result(chosen(*operands))


def _result(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_result, value))
    if isinstance(value, np.float64 | np.bool_):
        return value.item()
    return words.signed(value) if type(value) is int else value


class _NumberProxy:
    """Wraps the left or only operand of an operator, so that `_compute` does the operation."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __matmul__(self, other: Any) -> Any:
        return self.value @ other


def _method(function: Any) -> Callable[..., Any]:
    return lambda self, *others: _compute(function, self.value, *others)


for _function in scalars.RULES:
    if _function in vars(operator).values():
        setattr(_NumberProxy, f"__{_function.__name__.rstrip('_')}__", _method(_function))


def _operand(value: Any) -> Any:
    return _NumberProxy(value) if isinstance(value, int | float | np.generic) else value


def _compared(value: Any) -> Any:
    return _operand(_none_if_absent(value))
