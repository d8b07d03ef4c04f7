"""C++ literals and arithmetic, on LP64. What C++ leaves undefined raises `ArithmeticError`."""

import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from aicore_emu.headers.symbols import Value
from aicore_emu.tiling import SCALARS, Scalar

BOOL, INT, LONG, SIZE = (SCALARS[name] for name in ("bool", "int32", "int64", "uint64"))

_INTEGER = re.compile(r"(0x[0-9a-f]{1,32}|0b[01]{1,64}|[0-9]{1,32})(u?l{0,2}|l{1,2}u)")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_ON_ANY = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def _quotient(a: int, b: int) -> int:
    if not b:
        raise ArithmeticError("divides by zero")
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


_ON_INTEGERS: dict[str, Callable[[Any, Any], int]] = {
    **_ON_ANY,
    "/": _quotient,
    "%": lambda a, b: a - b * _quotient(a, b),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


def is_float(kind: Scalar) -> bool:
    return kind.name.startswith("float")


def bounds(kind: Scalar) -> tuple[int, int]:
    span = 2 if kind is BOOL else 1 << 8 * kind.size
    least = -span // 2 if kind.name.startswith("int") else 0
    return least, least + span - 1


def first_type_holding(least: float, most: float, *names: str) -> Scalar:
    for kind in map(SCALARS.__getitem__, names):
        if bounds(kind)[0] <= least and most <= bounds(kind)[1]:
            return kind
    raise ArithmeticError(f"overflows {names[-1]}")


def literal(spelling: str) -> Value:
    spelling = spelling.lower()
    if spelling[0] in "+-":  # the grammar takes a sign for part of the number
        return unary(spelling[0], literal(spelling[1:]))
    try:
        if not (match := _INTEGER.fullmatch(spelling)):
            if spelling.isdigit():
                raise ArithmeticError("overflows uint64")
            kind = SCALARS["float32" if spelling.endswith("f") else "float64"]
            return convert(Value(float(spelling.removesuffix("f")), kind), kind)
        digits, suffix = match.groups()
        number = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    except ValueError:
        raise ArithmeticError("is not a number") from None
    names = ["int32", "uint32", "int64", "uint64"][2 * ("l" in suffix) :]
    if "u" in suffix:
        names = names[1::2]
    elif digits[0] != "0":
        names = [name for name in names if name != "uint32"]
    return Value(number, first_type_holding(number, number, *names))


def convert(value: Value, kind: Scalar) -> Value:
    if kind is BOOL:
        return Value(int(bool(value.number)), kind)
    if is_float(kind):
        with np.errstate(over="ignore"):
            return Value(float(kind.dtype.type(value.number)), kind)
    least, most = bounds(kind)
    if is_float(value.type) and not least - 1 < value.number < most + 1:
        raise ArithmeticError(f"overflows {kind}")
    return Value((int(value.number) - least) % (most - least + 1) + least, kind)


def common_type(*values: Value) -> Scalar:
    """The usual arithmetic conversions."""
    kinds = [INT, *(value.type for value in values)]
    return max(kinds, key=lambda kind: (is_float(kind), kind.size, kind.name.startswith("u")))


def unary(sign: str, value: Value) -> Value:
    if sign == "!":
        return Value(int(not value.number), BOOL)
    if sign == "~":
        return binary("^", value, Value(-1, INT))
    return binary("*", value, Value(-1 if sign == "-" else 1, INT))


def binary(sign: str, left: Value, right: Value) -> Value:
    kind = common_type(left, right)
    a, b = convert(left, kind).number, convert(right, kind).number
    if sign in _COMPARISONS:
        return Value(int(_COMPARISONS[sign](a, b)), BOOL)
    if is_float(kind) and sign in "+-*/":
        with np.errstate(all="ignore"):
            number = _ON_ANY.get(sign, operator.truediv)(np.float64(a), b)
        return convert(Value(number, kind), kind)
    if is_float(kind) or sign not in (*_ON_INTEGERS, "<<", ">>"):
        raise ArithmeticError(f"applies {sign} to {kind}")
    if sign in ("<<", ">>"):
        kind, a, b = common_type(left), int(left.number), int(right.number)
        if not 0 <= b < 8 * kind.size:
            raise ArithmeticError(f"shifts {kind} by {b}")
        return convert(Value(a << b if sign == "<<" else a >> b, kind), kind)
    exact = Value(_ON_INTEGERS[sign](a, b), kind)
    wrapped = convert(exact, kind)
    if wrapped != exact and kind.name.startswith("int"):
        raise ArithmeticError(f"overflows {kind}")
    return wrapped
