"""An operator's parameters, from what people type or pass."""

import dataclasses
import numbers
import re
import types
import typing
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np

from aicore_emu.dtypes import DType, as_dtype
from aicore_emu.errors import EmulatorError, suggest
from aicore_emu.operators.definition import Operator, P
from aicore_emu.operators.hooks import call_hook, call_user_code
from aicore_emu.operators.lists import spread
from aicore_emu.tensors import TensorSpec

_DIMS = re.compile(r"(?:torch\.Size)?[\[(\s\"']*(.*?)[\])\s\"',]*", re.DOTALL)
_OPTIONS = """
    atol block-dim budget calibration check checks cores csv data depth engine expect help input
    jobs json l2 no-reference out pipe-csv python python-core report restart rtol save scheduler
    seed set shapes soc strategy threads tiling tiling-form tiling-key tiling-struct tokens
    trace trace-limit trace-nan ub-size work-limit keep-going suppressions by-line vary
    cases fail-fast lcov range seconds where
"""
"""Of the commands that take an operator. A parameter of such a name is `--param-NAME` in all."""


def parse_shape(value: Any) -> tuple[int, ...]:
    """From `4096,4096`, `4096x4096`, `[4096, 4096]`, a sequence or one integer."""
    if type(value) is list and {*map(type, value)} == {int} and min(value) >= 0:
        return tuple(value)  # as each row of a sweep has it
    if isinstance(value, str):
        text = typing.cast(re.Match[str], _DIMS.fullmatch(value))[1]
        parts = re.split(r"\s*[,xX\N{MULTIPLICATION SIGN}*;]\s*|\s+", text) if text else []
        # No leading zero: 1,024 is more likely a thousands separator than two dims.
        if not all(re.fullmatch(r"0|[1-9][0-9_]{0,30}(?<!_)", part) for part in parts):
            raise ValueError
        return tuple(map(int, parts))
    dims = tuple(map(parse_integer, [value] if isinstance(value, numbers.Number) else value))
    if any(dim < 0 for dim in dims):
        raise ValueError
    return dims


def parse_integer(value: Any) -> int:
    if type(value) is int:
        return value
    if isinstance(value, (bool, np.bool_)):
        raise ValueError
    if isinstance(value, numbers.Integral):
        return int(value)
    exact = Decimal(value if isinstance(value, str) else float(value))  # so that 1e6 is whole
    if exact.adjusted() > 40 or exact != exact.to_integral_value():
        raise ValueError
    return int(exact)


def parse_number(value: Any) -> int | float:
    """An integer stays one, since a float cannot hold every int64."""
    whole = isinstance(value, str) and re.fullmatch(r"\s*[-+]?[0-9_]+\s*", value)
    return parse_integer(value) if whole or isinstance(value, numbers.Integral) else float(value)


def parse_boolean(value: Any) -> bool:
    words = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
    return words[str(value).strip().lower()]


def _choice(choices: Mapping[str, Any], value: Any) -> Any:
    word = value.name if isinstance(value, Enum) else str(value)
    if word in choices:
        return choices[word]
    return {name.lower(): choice for name, choice in choices.items()}[word.strip().lower()]


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


@dataclass(frozen=True)
class Parameter:
    """One field of a params dataclass."""

    name: str
    kind: str
    """One of `_WANTED`, or the choices joined by `|`."""
    convert: Callable[[Any], Any]
    default: Any
    required: bool
    nullable: bool
    help: str
    negation: str
    """What the flag is called that turns a boolean off."""
    named: tuple[str, str] | None = None
    """As `("shape", "x")`, for one that is given as `--shape x=VALUE` or `shape={"x": VALUE}`."""

    @property
    def has_own_flag(self) -> bool:
        return self.named is None or self.named == ("attr", self.name)

    @property
    def flags(self) -> tuple[str, ...]:
        if self.named and not self.has_own_flag:
            return ("--{} {}=".format(*self.named),)
        names = (self.name, self.negation) if self.kind == "flag" else (self.name,)
        words = (name.replace("_", "-") for name in names)
        return tuple(f"--param-{w}" if w in _OPTIONS.split() else f"--{w}" for w in words)

    def parse(self, value: Any) -> Any:
        if value is None and self.nullable:
            return None
        try:
            return self.convert(value)
        except EmulatorError as error:
            raise EmulatorError(f"{self.name}: {error}") from None
        except (ValueError, TypeError, KeyError, ArithmeticError):
            wanted = _WANTED.get(self.kind) or "one of " + self.kind.replace("|", ", ")
            raise EmulatorError(f"{self.name} must be {wanted}, not {value!r}") from None


_NO_MAPPINGS = {bool, int, float, str, list, tuple}
_WANTED = {
    "shape": "whole numbers of 0 or more, as in 4096,4096 or 4096x4096",
    "shapes": "a list of shapes, as in 2x3/4x5",
    "list": "a list of its type, as in 1,2",
    "dtype": "a dtype",
    "flag": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "text": "text",
}


def _reader(name: str, hints: set[Any]) -> tuple[str, Callable[[Any], Any]]:
    hint = next(iter(hints))
    if DType in hints:
        return "dtype", as_dtype
    if hints == {int, float}:
        return "number", parse_number
    if len(hints) > 1:
        return "text", lambda value: value
    if hint is str and name.endswith("dtype"):
        return "dtype", lambda value: as_dtype(value).name
    if typing.get_origin(hint) is tuple or hint is tuple:
        return "shape", parse_shape
    if typing.get_origin(hint) is Literal:
        choices = {str(choice): choice for choice in typing.get_args(hint)}
        return "|".join(choices), partial(_choice, choices)
    if isinstance(hint, type) and issubclass(hint, Enum):
        members = {str(m.value) if isinstance(m, str) else m.name: m for m in hint}
        return "|".join(members), partial(_choice, {**hint.__members__, **members})
    plain: dict[Any, tuple[str, Callable[[Any], Any]]] = {
        bool: ("flag", parse_boolean),
        int: ("integer", parse_integer),
        float: ("number", float),
        str: ("text", _text),
    }
    return plain.get(hint, ("text", lambda value: value))


@lru_cache(maxsize=256)
def parameters(op: Operator[Any]) -> dict[str, Parameter]:
    """The fields of the operator's params dataclass, by name."""
    hints = call_user_code(f"reading the params of {op.name}", typing.get_type_hints, op.params)
    found = {}
    for field in (field for field in dataclasses.fields(op.params) if field.init):
        hint = hints[field.name]
        is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
        members = set(typing.get_args(hint)) if is_union else {hint}
        kind, convert = _reader(field.name, members - {type(None)})
        found[field.name] = Parameter(
            name=field.name,
            kind=field.metadata["kind"] if "convert" in field.metadata else kind,
            convert=field.metadata.get("convert", convert),
            default=None if field.default is dataclasses.MISSING else field.default,
            required=field.default is field.default_factory is dataclasses.MISSING,
            nullable=type(None) in members,
            help=field.metadata.get("help", ""),
            negation=field.metadata.get("negation", f"no_{field.name}"),
            named=field.metadata.get("named"),
        )
    return found


def find_parameter(op: Operator[Any], name: str) -> Parameter:
    known = parameters(op)
    if name not in known:
        raise EmulatorError(f"{op.name} has no parameter {name}; {suggest(str(name), known)}")
    return known[name]


@lru_cache(maxsize=256)
def named_parameters(op: Operator[Any]) -> dict[str, dict[str, str]]:
    """The parameters' own names, by the two parts of `Parameter.named`."""
    found: dict[str, dict[str, str]] = {}
    for each in parameters(op).values():
        if each.named:
            found.setdefault(each.named[0], {})[each.named[1]] = each.name
    return found


def find_named(op: Operator[Any], aspect: str, name: str) -> str:
    known = named_parameters(op).get(aspect, {})
    if name not in known:
        what = "attribute" if aspect == "attr" else f"tensor with {aspect}"
        raise EmulatorError(f"{op.name} has no {what} {name}; {suggest(str(name), known)}")
    return known[name]


def spell_out(op: Operator[Any], given: Mapping[str, Any]) -> Mapping[str, Any]:
    """By the parameters' own names: `shape={"x": ...}`, and `x=` a tensor or a shape."""
    named = named_parameters(op)
    if not named or (
        given.keys() <= parameters(op).keys() and {*map(type, given.values())} <= _NO_MAPPINGS
    ):
        return given
    spelt: dict[str, Any] = {}
    for key, value in given.items():
        if isinstance(value, Mapping) and (key in named or key == "attr"):
            found = {find_named(op, key, name): each for name, each in value.items()}
        elif key in parameters(op) or key not in named.get("shape", ()):
            found = {key: value}
        else:
            found = _said_by_tensor(op, key, value)
        for name in found.keys() & spelt.keys():
            raise EmulatorError(f"{name} is given twice")
        spelt |= found
    return spelt


def _said_by_tensor(op: Operator[Any], name: str, value: Any) -> dict[str, Any]:
    tensors = spread(op, {name: value})
    if not (tensors and all(getattr(each, "shape", None) is not None for each in tensors.values())):
        return {find_named(op, "shape", name): value}
    specs = {
        key: each if isinstance(each, TensorSpec) else TensorSpec.of(key, each)
        for key, each in tensors.items()
    }
    if name in op.inputs:
        return dict(read_params(op, specs))
    shapes, dtype = [spec.shape for spec in specs.values()], next(iter(specs.values())).dtype
    shape = shapes if name in op.lists else shapes[0]
    return {find_named(op, "shape", name): shape, find_named(op, "dtype", name): dtype}


def missing_params(op: Operator[Any], given: Container[str]) -> list[str]:
    return [name for name in _required(op) if name not in given]


@lru_cache(maxsize=256)
def _required(op: Operator[Any]) -> list[str]:
    return [name for name, each in parameters(op).items() if each.required]


def read_params(op: Operator[Any], inputs: Mapping[str, TensorSpec]) -> Mapping[str, Any]:
    """The parameters that these inputs, perhaps only some of the operator's, already say."""
    if op.params_from_inputs:
        return call_hook(op, "params_from_inputs", inputs, gives=Mapping)
    if not op.inputs or op.inputs[0] not in inputs:
        return {}
    known = parameters(op)
    return {key: getattr(inputs[op.inputs[0]], key) for key in ("shape", "dtype") if key in known}


def make_params(op: Operator[P], given: Mapping[str, Any], inputs: Mapping[str, TensorSpec]) -> P:
    """The params from the user's values and what the inputs say, which must agree."""
    given = spell_out(op, given)
    values = {name: find_parameter(op, name).parse(value) for name, value in given.items()}
    for name, value in read_params(op, inputs).items():
        said = find_parameter(op, name).parse(value)
        if values.setdefault(name, said) != said:
            raise EmulatorError(
                f"{name} is given as {plain(values[name])}, but the inputs say {plain(said)}"
            )
    if missing := missing_params(op, values):
        raise EmulatorError(f"{op.name} needs a value for {' and '.join(missing)}")
    return call_user_code(f"the params of {op.name}", _construct, op, values)


def _construct(op: Operator[P], values: Mapping[str, Any]) -> P:
    try:
        return op.params(**values)
    except (ValueError, AssertionError) as error:  # how a user's own dataclass is likely to refuse
        raise EmulatorError(f"{op.name}: {str(error) or 'its params fail an assertion'}") from error


def plain(value: Any) -> Any:
    """A parameter's value as JSON holds it, and as `Parameter.parse` reads it back."""
    if isinstance(value, Enum):
        return value.value if isinstance(value, str) else value.name
    if isinstance(value, tuple):
        return [list(each) if isinstance(each, tuple) else each for each in value]
    return value


def plain_params(op: Operator[P], params: P) -> dict[str, Any]:
    """Without what nobody has said of single tensors."""
    values = ((each, getattr(params, name)) for name, each in parameters(op).items())
    return {each.name: plain(v) for each, v in values if v is not None or each.has_own_flag}
