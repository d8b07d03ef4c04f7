"""Tiling keys that hold a kernel's template arguments, as `ASCENDC_TPL_ARGS_DECL` declares them.

The fields fill the key from bit 0. A UINT field holds the index of its value in its list, and any
other holds the value itself.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aicore_emu.errors import EmulatorError
from aicore_emu.headers import arithmetic, limits
from aicore_emu.headers.symbols import Value
from aicore_emu.headers.type_ids import ELEMENT_TYPES, TYPE_IDS

KERNEL_TYPES = {
    "AIV_ONLY": 0,
    "AIC_ONLY": 1,
    "MIX_AIV_1_0": 4,
    "MIX_AIC_1_0": 5,
    "MIX_AIC_1_1": 6,
    "MIX_AIC_1_2": 7,
    "AICORE": 8,
    "VECTORCORE": 9,
    "MIX_AICORE": 10,
    "MIX_VECTOR_CORE": 11,
}
_RANGE, _LIST, _MIX = range(3)
CONSTANTS = {
    **{f"ASCENDC_TPL_{name}": number for name, number in KERNEL_TYPES.items()},
    **{f"ASCENDC_TPL_{bits}_BW": bits for bits in (1, 2, 4, 8)},
    **{f"C_{name}": number for name, number in TYPE_IDS.items()},
    "ASCENDC_TPL_UI_RANGE": _RANGE,
    "ASCENDC_TPL_UI_LIST": _LIST,
    "ASCENDC_TPL_UI_MIX": _MIX,
}
"""The names that declarations may use."""

_NAMES = {**CONSTANTS, **TYPE_IDS, "true": 1, "false": 0}
_KEY_BITS = 64
_MOST_VALUES = 1 << 20
_CALL = re.compile(r"ASCENDC_TPL_(\w+)\s*\(")
_OPERATORS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Mod: "%",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
}


class KeyField(NamedTuple):
    name: str
    kind: str
    """UINT, BOOL, DTYPE, DATATYPE, FORMAT or KERNEL_TYPE."""
    bits: int
    values: tuple[int, ...]

    def show(self, value: int) -> str:
        names = (f"C_{name}" for name, element in ELEMENT_TYPES.items() if element.number == value)
        return next(names, str(value)) if self.kind == "DATATYPE" else str(value)


class Selection(NamedTuple):
    """One `ASCENDC_TPL_ARGS_SEL`: values that may go together, and what they are built with."""

    allowed: Mapping[str, tuple[int, ...]]
    struct: str | None
    kernel_type: int | None
    deterministic: bool


class Instance(NamedTuple):
    """What one key stands for."""

    values: Mapping[str, int]
    struct: str | None
    kernel_type: str | None
    """One of `KERNEL_TYPES`."""
    deterministic: bool


@dataclass(frozen=True)
class TemplateKeys:
    fields: tuple[KeyField, ...]
    selections: tuple[Selection, ...]

    def decode(self, key: int) -> Instance:
        """Refuses a key that no selection allows."""
        values = self._cut(key)
        matching = [
            selection
            for selection in self.selections
            if all(values.get(name) in allowed for name, allowed in selection.allowed.items())
        ]
        if not matching:
            shown = ", ".join(f"{f.name} = {f.show(values[f.name])}" for f in self.fields)
            raise EmulatorError(
                f"tiling key {key} stands for {shown}, which no ASCENDC_TPL_ARGS_SEL allows"
            )
        chosen = min(matching, key=lambda selection: selection.deterministic)
        shared = (values[field.name] for field in self.fields if field.kind == "KERNEL_TYPE")
        number = next(shared, chosen.kernel_type)
        kernel_type = next((name for name, n in KERNEL_TYPES.items() if n == number), None)
        return Instance(values, chosen.struct, kernel_type, chosen.deterministic)

    def first_key(self) -> int:
        """Of the first values of the first selection."""
        allowed, values = self.selections[0].allowed if self.selections else {}, []
        for field in self.fields:
            listed = list(filter(set(field.values).__contains__, allowed.get(field.name, ())))
            values.append(next(iter(listed or field.values), 0))
        return self.encode(values)

    def encode(self, values: Sequence[int]) -> int:
        """The key for one value of each field."""
        key = 0
        for field, value in zip(self.fields[::-1], values[::-1], strict=True):
            key = key << field.bits | (field.values.index(value) if field.kind == "UINT" else value)
        return key

    def _cut(self, key: int) -> dict[str, int]:
        values, rest = {}, key
        for field in self.fields:
            rest, held = divmod(rest, 1 << field.bits)
            if field.kind == "UINT" and held >= len(field.values):
                raise EmulatorError(
                    f"tiling key {key} asks for the value of {field.name} at index {held}, and "
                    f"ASCENDC_TPL_UINT_DECL lists {len(field.values)}"
                )
            values[field.name] = field.values[held] if field.kind == "UINT" else held
        if rest:
            names = ", ".join(field.name for field in self.fields)
            bits = sum(field.bits for field in self.fields)
            raise EmulatorError(f"tiling key {key} does not fit the {bits} bits of {names}")
        return values


@dataclass
class _Ranges:
    """Lists the values of a header's ranges, up to a limit for them all."""

    count: int = 0

    def values(self, name: str, ends: Sequence[int]) -> list[int]:
        pairs = list(zip(ends[::2], ends[1::2], strict=True))
        self.count += sum(max(0, last - first + 1) for first, last in pairs)
        if self.count > _MOST_VALUES:
            raise EmulatorError(f"with {name}, the ranges have more than {_MOST_VALUES:,} values")
        return [value for first, last in pairs for value in range(first, last + 1)]


def read_template_keys(text: str) -> TemplateKeys | None:
    """From text whose own macros are expanded, and which has no comments. None if it has none."""
    declaration = next(_calls(text, "ARGS_DECL"), None)
    if declaration is None:
        return None
    ranges = _Ranges()
    fields = tuple(_field(*_call(argument), ranges) for argument in declaration[1:])
    if (bits := sum(field.bits for field in fields)) > _KEY_BITS:
        raise EmulatorError(f"ASCENDC_TPL_ARGS_DECL takes {bits} bits, and a key has {_KEY_BITS}")
    selections = (_selection(parts, fields, ranges) for parts in _calls(text, "ARGS_SEL"))
    return TemplateKeys(fields, tuple(selections))


def _calls(text: str, macro: str) -> Iterator[list[str]]:
    for call in re.finditer(rf"\bASCENDC_TPL_{macro}\s*\(", text):
        yield _arguments(text, call.end())


def _call(text: str) -> tuple[str, list[str]]:
    call = _CALL.match(text)
    if call is None or not (arguments := _arguments(text, call.end())):
        raise EmulatorError(f"{text:.60} is not an ASCENDC_TPL macro with its arguments")
    return call[1], arguments


def _arguments(text: str, start: int) -> list[str]:
    """Of the call whose bracket opens just before `start`."""
    arguments, depth = [], 1
    for mark in re.compile("[(),]").finditer(text, start):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if depth > limits.MAX_DEPTH:
            raise EmulatorError(f"an ASCENDC_TPL macro nests more than {limits.MAX_DEPTH} deep")
        if not depth or (mark[0] == "," and depth == 1):
            arguments.append(text[start : mark.start()].strip())
            start = mark.end()
        if not depth:
            return list(filter(None, arguments))
    raise EmulatorError("an ASCENDC_TPL macro lacks its closing bracket")


def _field(macro: str, arguments: Sequence[str], ranges: _Ranges) -> KeyField:
    kind, name, numbers = macro.removesuffix("_DECL"), arguments[0], _numbers(arguments[1:])
    if kind == "UINT":
        if not (values := _listed(name, numbers[1:], ranges)):
            raise EmulatorError(f"ASCENDC_TPL_UINT_DECL gives {name} no value")
        if not 0 <= numbers[0] <= _KEY_BITS:
            raise EmulatorError(f"{name} cannot be {numbers[0]} bits wide")
        return KeyField(name, kind, numbers[0], values)
    if kind not in ("BOOL", "DTYPE", "DATATYPE", "FORMAT", "KERNEL_TYPE"):
        raise EmulatorError(f"ASCENDC_TPL_{macro} declares no field of a tiling key")
    return KeyField(name, kind, 1 if kind == "BOOL" else 8, numbers)


def _selection(parts: Sequence[str], fields: Sequence[KeyField], ranges: _Ranges) -> Selection:
    allowed: list[tuple[str, tuple[int, ...]]] = []
    struct, kernel_type, deterministic = None, None, False
    for macro, arguments in map(_call, parts):
        if macro == "TILING_STRUCT_SEL":
            struct = ", ".join(arguments)
        elif macro == "KERNEL_TYPE_SEL":
            kernel_type = _number(arguments[0])
        elif macro == "DETERMINISTIC_SEL":
            deterministic = all(_numbers(arguments))
        else:
            # The vendor's build reads only numbers here, so a name with no macro allows nothing.
            name, *values = arguments
            numbers = _numbers(
                [each for each in values if each in _NAMES or not each.isidentifier()]
            )
            numbers = _listed(name, numbers, ranges) if macro == "UINT_SEL" else numbers
            allowed.append((name, numbers))
    by_name, names = dict(allowed), [field.name for field in fields]
    if len(allowed) == len(names) and by_name.keys() != set(names):  # then only the order tells
        by_name = {name: values for name, (_, values) in zip(names, allowed, strict=True)}
    return Selection(by_name, struct, kernel_type, deterministic)


def _listed(name: str, numbers: Sequence[int], ranges: _Ranges) -> tuple[int, ...]:
    """A mode, then for ranges their count and their ends, then single values."""
    match numbers:
        case [mode, *values] if mode == _LIST:
            return tuple(values)
        case [mode, count, *rest] if mode in (_RANGE, _MIX) and 0 <= 2 * count <= len(rest):
            return (*ranges.values(name, rest[: 2 * count]), *rest[2 * count :])
    raise EmulatorError(f"the values of {name} are no ASCENDC_TPL_UI_LIST, _UI_RANGE or _UI_MIX")


def _numbers(arguments: Sequence[str]) -> tuple[int, ...]:
    """`ASCENDC_TPL_INPUT(0)` only says whose dtype a field follows."""
    return tuple(_number(text) for text in arguments if not _CALL.search(text))


def _number(text: str) -> int:
    try:
        if text.isdecimal() and text[0] != "0":
            return int(text)
        plain = re.sub(r"\b\d\w*", lambda word: str(arithmetic.literal(word[0]).number), text)
        return _evaluate(ast.parse(f"({plain})", mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError):
        raise EmulatorError(
            f"an ASCENDC_TPL macro takes numbers and macros that stand for them, not {text:.60}"
        ) from None


def _evaluate(node: ast.expr) -> int:
    match node:
        case ast.Constant(int(number)):
            return number
        case ast.Name(name) if name in _NAMES:
            return _NAMES[name]
        case ast.UnaryOp(ast.USub(), operand):
            return -_evaluate(operand)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            a, b = (Value(_evaluate(side), arithmetic.LONG) for side in (left, right))
            return int(arithmetic.binary(_OPERATORS[type(sign)], a, b).number)
    raise ArithmeticError
