"""The params dataclass that an OpDef calls for."""

import dataclasses
import json
import keyword
import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from operator import attrgetter
from typing import Any

import numpy as np

from aicore_emu.cpp.host_side import OpDefinition, Presence
from aicore_emu.dtypes import DType, as_dtype
from aicore_emu.errors import EmulatorError, suggest
from aicore_emu.headers.type_ids import ELEMENT_TYPES, FORMATS
from aicore_emu.operators.definition import RESERVED_NAMES
from aicore_emu.operators.params import parse_boolean, parse_integer, parse_number, parse_shape

ABSENT = "none"
"""The shape of an optional tensor that is left out."""
STORED_AS = {name: each.dtype for name, each in ELEMENT_TYPES.items() if each.dtype}
STORED_AS["DT_BOOL"] = DType.uint8
DTYPE_NAMES = {name: dtype.name for name, dtype in STORED_AS.items()} | {"DT_BOOL": "bool"}
"""From the OpDef's spelling to the user's."""

_TAKEN = RESERVED_NAMES | {"shape", "dtype", "format", "values", "alias", "attr", "saturate"}
_Convert = Callable[[Any], Any]


def _dtype(value: Any) -> str:
    name = str(np.dtype(value) if isinstance(value, type) else value).strip().lower()
    return "bool" if name in ("bool", "torch.bool", "dt_bool") else as_dtype(value).name


def _format(value: Any) -> str:
    known = {name.removeprefix("FORMAT_").upper(): name for name in FORMATS}
    name = str(value).strip().upper().removeprefix("FORMAT_")
    if name not in known:
        raise EmulatorError(f"there is no format {value}; {suggest(name, known)}")
    return known[name].removeprefix("FORMAT_")


def _shapes(value: Any) -> tuple[tuple[int, ...], ...]:
    """Of a list of tensors: `2x3/4x5`, `[[2, 3], [4, 5]]`, or one shape."""
    if isinstance(value, str):
        nested = re.match(r"\s*[\[(]\s*[\[(]", value)
        value = re.findall(r"[\[(]([^\[\]()]*)[\])]", value) if nested else value.split("/")
    elif np.isscalar(value) or (len(value) and all(map(np.isscalar, value))):
        value = [value]
    return tuple(map(parse_shape, value))


def _or_absent(convert: _Convert, value: Any) -> Any:
    return ABSENT if isinstance(value, str) and value.strip().lower() == ABSENT else convert(value)


def _list_of(convert: _Convert, value: Any) -> tuple[Any, ...]:
    if isinstance(value, str):
        value = re.findall(r"[^\s,;\[\]()]+", value)
    elif hasattr(value, "tolist"):
        value = value.reshape(-1).tolist()
    return tuple(map(convert, [value] if np.isscalar(value) else value))


def _lists_of_integers(value: Any) -> tuple[tuple[int, ...], ...]:
    rows = json.loads(value) if isinstance(value, str) else value
    return tuple(tuple(map(parse_integer, row)) for row in rows)


_ATTRIBUTE_KINDS: Mapping[str, tuple[str, _Convert]] = {
    "Bool": ("flag", parse_boolean),
    "Int": ("integer", parse_integer),
    "Float": ("number", float),
    "String": ("text", str.__str__),
    "ListBool": ("list", partial(_list_of, parse_boolean)),
    "ListInt": ("list", partial(_list_of, parse_integer)),
    "ListFloat": ("list", partial(_list_of, float)),
    "ListListInt": ("list", _lists_of_integers),
}


def params_class(definition: OpDefinition) -> type:
    """`shape`, `dtype`, each attribute, and for each tensor x `x_shape`, `x_dtype` and so on."""
    fields: dict[str, Any] = {}

    def add(name: str, kind: str, convert: _Convert, text: str, default: Any, **more: Any) -> None:
        name = re.sub(r"\W", "_", name)
        while name in fields or keyword.iskeyword(name) or ("named" in more and name in _TAKEN):
            name = f"{more['named'][0]}_{name}"
        metadata = {"kind": kind, "convert": convert, "help": text, **more}
        fields[name] = dataclasses.field(default=default, metadata=metadata)

    add(
        "shape", "shape", parse_shape, "Of each required input; or NAME=SHAPE, of one tensor.", None
    )
    add("dtype", "dtype", _dtype, "Of the required inputs; or NAME=DTYPE, of one tensor.", None)
    for each in definition.attributes:
        default = dataclasses.MISSING if each.required and each.default is None else each.default
        kind, convert = _ATTRIBUTE_KINDS[each.type]
        text = f"An attribute of type {each.type}."
        add(each.name, kind, convert, text, default, named=("attr", each.name))
    inputs = [tensor.name for tensor in definition.inputs]
    for name, tensor in {t.name: t for t in (*definition.outputs, *definition.inputs)}.items():
        is_list = tensor.presence is Presence.DYNAMIC
        shape: _Convert = _shapes if is_list else parse_shape
        if tensor.presence is Presence.OPTIONAL:
            shape = partial(_or_absent, shape)
        aspects: dict[str, tuple[str, _Convert]] = {
            "shape": ("shapes" if is_list else "shape", shape),
            "dtype": ("dtype", _dtype),
            "format": ("text", _format),
        }
        if name not in inputs:
            aspects["alias"] = "text", str.__str__
        elif not is_list:
            aspects["values"] = "list", partial(_list_of, parse_number)
        for aspect, (kind, convert) in aspects.items():
            add(f"{name}_{aspect}", kind, convert, "", None, named=(aspect, name))
    return dataclasses.make_dataclass(
        f"{definition.op_type}Params",
        [(name, Any if f.default is not None else Any | None, f) for name, f in fields.items()],
        frozen=True,
        kw_only=True,
    )


def _field_names(params: type) -> Mapping[str, Mapping[str, str]]:
    found: dict[str, dict[str, str]] = {
        aspect: {} for aspect in ("shape", "dtype", "format", "values", "alias", "attr")
    }
    for field in dataclasses.fields(params):
        if named := field.metadata.get("named"):
            found[named[0]][named[1]] = field.name
    return found


# Annotated, since mypy does not let a `@cache` function take a class.
field_names: Callable[[type], Mapping[str, Mapping[str, str]]] = cache(_field_names)
"""Of a params class: by aspect, such as `shape` or `attr`, and then by the OpDef's name."""


def given(params: Any, aspect: str) -> dict[str, Any]:
    """One aspect of all the tensors that have it, or all attributes, by the OpDef's names."""
    values, names = vars(params), field_names(type(params))[aspect]
    return {name: values[field] for name, field in names.items() if values[field] is not None}


def said_of_tensors(params: Any) -> object:
    """All the aspects of single tensors, as one value to compare."""
    kind: type = type(params)
    return _tensor_fields(kind)(params)


@cache
def _tensor_fields(params: type) -> Callable[[Any], object]:
    aspects = (names for aspect, names in field_names(params).items() if aspect != "attr")
    return attrgetter(*(field for names in aspects for field in names.values()))
