"""A kernel's scalar arithmetic, defined once for both modes: compiled, and run as Python.

An integer has 64 bits and a sign, and wraps. A float is a float64, and follows IEEE 754. Operands
are converted to one of the two before a rule sees them. If any is a float, all become floats.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from aicore_emu.jit import lanes, words
from aicore_emu.jit.lanes import Lanes, Traced, traced_with_fallback
from aicore_emu.jit.primitives import inlined

_INT64_LIMIT, _INT64_MIN = 2.0**63, -(2**63)


class Rule(NamedTuple):
    """The implementations of one operator or built-in."""

    for_ints: Callable[..., Any] | None
    """If None, integers are converted to floats."""
    for_floats: Callable[..., Any] | None
    """If None, floats are refused."""


def _in_both_modes(function: Callable[..., Any]) -> Traced:
    """For an operation that means the same to numbers and to lanes."""
    return Traced(function, function)


@cache
def _c_function(name: str, operands: int = 1) -> Traced:
    """A function of libm. Both modes get the same bits, and NaN where `math` would raise."""

    def as_python(*values: float) -> float:
        return np.float64(_load_c_function(name, operands)(*values))

    def call(*values: Lanes) -> Lanes:
        result = lanes.call(name, np.float64, 0, *values)
        if name not in ("sqrt", "fabs", "copysign", "floor", "ceil", "rint"):  # these are exact
            result.value.callee.attributes.add("nobuiltin")  # LLVM would make pow(2, x) exp2(x)
        return result

    return Traced(call, as_python)


@cache
def _load_c_function(name: str, operands: int) -> Any:
    prototype = ctypes.PYFUNCTYPE(ctypes.c_double, *[ctypes.c_double] * operands)
    return prototype((name, ctypes.PyDLL(None)))


_floor, _ceil, _rint, _log = map(_c_function, ("floor", "ceil", "rint", "log"))
_float_power, _float_remainder = _c_function("pow", 2), _c_function("fmod", 2)
_copy_sign = _c_function("copysign", 2)
_identity = _in_both_modes(lambda value: value)


@traced_with_fallback(lambda left, right: words.signed(left * right))
def _multiply(left: Lanes, right: Lanes) -> Lanes:
    return left * right


@traced_with_fallback(lambda left, right: words.signed(left - right))
def _subtract(left: Lanes, right: Lanes) -> Lanes:
    return left - right


@inlined
def _floor_divide(left: int, right: int) -> int:
    if right == 0:
        raise ZeroDivisionError("integer division by zero")
    return _multiply(left, -1) if right == -1 else left // right


@inlined
def _modulo(left: int, right: int) -> int:
    if right == 0:
        raise ZeroDivisionError("integer modulo by zero")
    return 0 if right == -1 else left % right


def _divmod(left: int, right: int) -> tuple[int, int]:
    return _floor_divide(left, right), _modulo(left, right)


def _float_modulo(left: float, right: float) -> float:
    remainder = _float_remainder(left, right)
    if remainder == 0:
        return _copy_sign(0.0, right)
    return remainder + right if (remainder < 0) != (right < 0) else remainder


def _float_floor_divide(left: float, right: float) -> float:
    if right == 0:
        return left / right
    remainder = _float_remainder(left, right)
    quotient = _rint((left - remainder) / right)
    if remainder != 0 and (remainder < 0) != (right < 0):
        quotient -= 1
    return _copy_sign(0.0, left / right) if quotient == 0 else quotient


def _float_divmod(left: float, right: float) -> tuple[float, float]:
    return _float_floor_divide(left, right), _float_modulo(left, right)


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError("an integer has no negative power; make the base a float, as in 2.0 ** n")
    result = 1
    while exponent:
        if exponent & 1:
            result = _multiply(result, base)
        base, exponent = _multiply(base, base), exponent >> 1
    return result


@inlined
def _shift_left(value: int, count: int) -> int:
    if count < 0:
        raise ValueError("negative shift count")
    return value << count if count < 64 else 0


@inlined
def _shift_right(value: int, count: int) -> int:
    if count < 0:
        raise ValueError("negative shift count")
    return value >> (count if count < 64 else 63)


def _gcd(left: int, right: int) -> int:
    while right != 0:
        left, right = right, _modulo(left, right)
    return _multiply(left, -1) if left < 0 else left


def _truncate(value: float) -> int:
    if value != value:
        raise ValueError("cannot convert float NaN to integer")
    if not -_INT64_LIMIT <= value < _INT64_LIMIT:
        raise OverflowError("this float does not fit an integer of 64 bits")
    return int(value)


def _round_down(value: float) -> int:
    return _truncate(_floor(value))


def _round_up(value: float) -> int:
    return _truncate(_ceil(value))


def _round(value: float) -> int:
    return _truncate(_rint(value))


def _round_to_digits(value: float, digits: float) -> float:
    scale = _float_power(10.0, abs(digits))
    rounded = _rint(value / scale) * scale if digits < 0 else _rint(value * scale) / scale
    return rounded if math.isfinite(rounded) else value


def _logarithm(value: float, base: float) -> float:
    return _log(value) / _log(base)


@inlined
def check_range_length(start: int, stop: int) -> None:
    """Precedes `range(start, stop, ...)`, whose length compiled code holds in an integer."""
    span = _subtract(stop, start)
    if (span < 0) != (stop < start) or span == _INT64_MIN:
        raise OverflowError("the ends of this range are more than 63 bits apart")


def _to_numpy_integer(cls: type) -> Rule:
    """As a cast in C."""
    narrow = Traced(lambda value: value.astype(cls), lambda value: np.int64(value).astype(cls))

    def truncate_and_narrow(value: float) -> Any:
        return narrow(_truncate(value))

    return Rule(narrow, truncate_and_narrow)


# As in Python's `min` and `max`, the first operand wins if either is NaN.
_smaller = Traced(lambda first, second: lanes.smaller(second, first), min)
_larger = Traced(lambda first, second: lanes.larger(second, first), max)
_COMPARISONS = operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne
_BITWISE = operator.and_, operator.or_, operator.xor
_INTEGER_CODES = "bhilBHIL"  # NumPy's int8 to int64, and uint8 to uint64
_C_NAMES = {
    1: "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh "
    "asinh acosh atanh erf erfc lgamma fabs",
    2: "pow atan2 hypot fmod copysign nextafter remainder",
}

RULES: dict[Any, dict[int, Rule]] = {
    **{
        function: {2: Rule(_in_both_modes(function), _in_both_modes(function))}
        for function in (operator.add, operator.sub, operator.mul, *_COMPARISONS)
    },
    **{function: {2: Rule(_in_both_modes(function), None)} for function in _BITWISE},
    **{
        function: {1: Rule(_in_both_modes(function), _in_both_modes(function))}
        for function in (operator.neg, abs)
    },
    **{
        getattr(math, name): {count: Rule(None, _c_function(name, count))}
        for count, names in _C_NAMES.items()
        for name in names.split()
    },
    **{np.dtype(code).type: {1: _to_numpy_integer(np.dtype(code).type)} for code in _INTEGER_CODES},
    **{function: {2: Rule(_power, _float_power)} for function in (operator.pow, pow)},
    **{function: {1: Rule(_identity, _truncate)} for function in (int, math.trunc)},
    operator.pos: {1: Rule(_identity, _identity)},
    operator.invert: {1: Rule(_in_both_modes(operator.invert), None)},
    operator.truediv: {2: Rule(None, _in_both_modes(operator.truediv))},
    operator.floordiv: {2: Rule(_floor_divide, _float_floor_divide)},
    operator.mod: {2: Rule(_modulo, _float_modulo)},
    operator.lshift: {2: Rule(_shift_left, None)},
    operator.rshift: {2: Rule(_shift_right, None)},
    # Floats need no check here, since `range` refuses them.
    check_range_length: {2: Rule(check_range_length, _in_both_modes(lambda start, stop: None))},
    divmod: {2: Rule(_divmod, _float_divmod)},
    float: {1: Rule(None, _identity)},
    round: {1: Rule(_identity, _round), 2: Rule(None, _round_to_digits)},
    min: {2: Rule(_smaller, _smaller)},
    max: {2: Rule(_larger, _larger)},
    sum: {2: Rule(_in_both_modes(operator.add), _in_both_modes(operator.add))},
    math.floor: {1: Rule(_identity, _round_down)},
    math.ceil: {1: Rule(_identity, _round_up)},
    math.gcd: {2: Rule(_gcd, None)},
    math.gamma: {1: Rule(None, _c_function("tgamma"))},
    math.log: {1: Rule(None, _log), 2: Rule(None, _logarithm)},
}
"""For each operator and built-in, by the number of its operands."""

REDUCTIONS = (min, max, sum)
"""These take any number of operands, or a tuple, and apply their rule from left to right."""
KEEP_CLASS = (*_BITWISE, min, max)
"""Given only bools, or only members of one enum, these are left to Python or Numba."""
IGNORE_SIGN = (
    *(*_BITWISE, operator.add, operator.sub, operator.mul, operator.eq, operator.ne),
    *(operator.invert, operator.neg, operator.lshift, np.uint64),
)
"""Only these may be given a constant from 2**63 up, which stands for the same 64 bits."""
TOO_LARGE = "an integer has 64 bits and a sign, which this constant does not fit"


def choose(function: Any, are_floats: list[bool]) -> tuple[Callable[..., Any] | None, bool]:
    """The implementation of `function` for these operands, or None, and whether it takes floats."""
    rule = RULES[function].get(len(are_floats), Rule(None, None))
    takes_floats = any(are_floats) or not rule.for_ints
    return rule.for_floats if takes_floats else rule.for_ints, takes_floats
