"""From the builder's calls, as `library/registries.cpp` writes them down, to an `OpDefinition`."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from aicore_emu.cpp.host_side.definitions import (
    AttributeDefinition,
    ChipConfig,
    OpDefinition,
    Presence,
    TensorDefinition,
)
from aicore_emu.cpp.host_side.headers import DTYPE_NAMES, FORMAT_NAMES
from aicore_emu.errors import EmulatorError

_Declared = Mapping[str, Any]
_Tensors = tuple[TensorDefinition, ...]

_OPTIONAL, _REQUIRED, _DYNAMIC = 1, 2, 3
_PRESENCES = {_OPTIONAL: Presence.OPTIONAL, _DYNAMIC: Presence.DYNAMIC}
_PARTS = {"dtypes": (DTYPE_NAMES, "DT_UNDEFINED"), "formats": (FORMAT_NAMES, "FORMAT_ND")}
"""The names of each part's numbers, and what a tensor has that declares none."""
_MOST_COLUMNS = 1 << 16


def _float32(text: str) -> float:
    """The shortest decimal, which is what the source is likely to say."""
    return float(str(np.float32(float.fromhex(text))))


_ELEMENTS: dict[str, Callable[[Any], Any]] = {
    "Bool": bool,
    "Int": int,
    "Float": _float32,
    "String": str,
}


def read_definition(op_type: str, declared: _Declared) -> OpDefinition:
    by_soc = declared["more_configs"] | declared["configs"]
    # An OpDef may leave its tensors to its configs.
    owner = next((d for d in (declared, *by_soc.values()) if d["inputs"] or d["outputs"]), declared)
    inputs = [
        {**tensor, "value_dependent": True} if index in declared["read_inputs"] else tensor
        for index, tensor in enumerate(owner["inputs"])
    ]
    outputs = owner["outputs"]
    attributes = [*declared["attributes"], *declared["private_attributes"]]
    configs = {
        soc: ChipConfig(
            *_tensors(
                op_type, _merged(inputs, config["inputs"]), _merged(outputs, config["outputs"])
            ),
            config["settings"],
        )
        for soc, config in by_soc.items()
    }
    return OpDefinition(
        op_type,
        *_tensors(op_type, inputs, outputs),
        tuple(_attribute(op_type, attribute) for attribute in attributes),
        configs,
        declared["file"],
        *(bool(declared[key]) for key in ("has_tiling", "infers_shapes", "infers_dtypes")),
    )


def _merged(tensors: Sequence[_Declared], changes: Sequence[_Declared]) -> list[_Declared]:
    by_name = {change["name"]: change for change in changes}
    return [{**tensor, **by_name.get(tensor["name"], {})} for tensor in tensors]


def _attribute(op_type: str, declared: _Declared) -> AttributeDefinition:
    if "type" not in declared:
        raise EmulatorError(f"the attribute {declared['name']} of {op_type} has no type")
    convert = _ELEMENTS[declared["type"].replace("List", "")]

    def read(value: Any) -> Any:
        return tuple(map(read, value)) if isinstance(value, list) else convert(value)

    default = None if declared["default"] is None else read(declared["default"])
    required = declared.get("presence", _REQUIRED) == _REQUIRED
    return AttributeDefinition(declared["name"], declared["type"], required, default)


def _tensors(
    op_type: str, inputs: Sequence[_Declared], outputs: Sequence[_Declared]
) -> tuple[_Tensors, _Tensors]:
    declared = [*inputs, *outputs]
    columns = _columns(op_type, declared)
    tensors = tuple(
        TensorDefinition(
            tensor["name"],
            _PRESENCES.get(tensor.get("presence", _REQUIRED), Presence.REQUIRED),
            columns[index, "dtypes"],
            columns[index, "formats"],
            bool(tensor.get("value_dependent")),
            tensor.get("shape", {}).get("follows"),
            _by_column(tensor.get("initial_values", ()), len(columns[index, "dtypes"])),
            bool(tensor.get("has_computed_shape")),
        )
        for index, tensor in enumerate(declared)
    )
    return tensors[: len(inputs)], tensors[len(inputs) :]


def _by_column(values: Sequence[str], columns: int) -> tuple[float, ...]:
    """One value serves them all. A `DataTypeList` makes several columns of each that is listed."""
    places = range(columns if values else 0)
    return tuple(float.fromhex(values[place * len(values) // columns]) for place in places)


def _columns(op_type: str, tensors: Sequence[_Declared]) -> dict[tuple[int, str], tuple[str, ...]]:
    """Each column that is spelt out goes with every choice from each `DataTypeList`."""
    parts = {(i, part): tensor.get(part, {}) for i, tensor in enumerate(tensors) for part in _PARTS}
    free = {place: part["any"] for place, part in parts.items() if part.get("any")}
    width = max([1, *(len(part.get("columns", ())) for part in parts.values())])
    if width * math.prod(map(len, free.values())) > _MOST_COLUMNS:
        raise EmulatorError(f"{op_type} has more than {_MOST_COLUMNS} columns of dtypes")
    choices = list(product(range(width), *free.values()))
    names = [tensor["name"] for tensor in tensors]
    columns: dict[tuple[int, str], tuple[str, ...]] = {}
    for place, part in parts.items():
        known, nothing = _PARTS[place[1]]
        if "follows" in part:
            if part["follows"] not in names[: place[0]]:
                raise EmulatorError(
                    f"{names[place[0]]} of {op_type} follows {part['follows']}, which is no "
                    "earlier input"
                )
            columns[place] = columns[names.index(part["follows"]), place[1]]
            continue
        if place in free:
            position = 1 + list(free).index(place)
            numbers = [choice[position] for choice in choices]
        else:
            listed = part.get("columns") or [None]
            numbers = [listed[min(choice[0], len(listed) - 1)] for choice in choices]
        columns[place] = tuple(known.get(number, nothing) for number in numbers)
    return columns
