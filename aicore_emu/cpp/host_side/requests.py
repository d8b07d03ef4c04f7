"""A case in the 64-bit words that `library/calls.cpp` reads."""

import struct
from array import array
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate
from typing import Any

from aicore_emu.cpp.host_side.calls import HostCall, HostTensor
from aicore_emu.cpp.host_side.definitions import AttributeDefinition, OpDefinition
from aicore_emu.cpp.host_side.headers import DTYPE_NUMBERS, FORMAT_NUMBERS
from aicore_emu.errors import EmulatorError, suggest

MOST_AXES = 25
_NO_VALUES = (-1,)


class Action(IntEnum):
    DESCRIBE = 0
    INFER_SHAPES = 1
    INFER_DTYPES = 2
    TILE = 3
    RESTORE_GLOBALS = 4


def _bytes_in_words(data: bytes) -> list[int]:
    return [len(data), *array("q", data + bytes(-len(data) % 8))]


def _vector(code: str, values: Sequence[Any]) -> bytes:
    return struct.pack(f"Q{len(values)}{code}", len(values), *values)


def _vectors(rows: Sequence[Sequence[int]]) -> bytes:
    packed = [_vector("q", row) for row in rows]
    starts = list(accumulate(map(len, packed), initial=8 + 8 * len(rows)))
    return b"".join([_vector("Q", starts[:-1]), *packed])


_PACKERS: dict[str, tuple[Callable[[Any], bytes], Any]] = {
    "Bool": (struct.Struct("?").pack, False),
    "Int": (struct.Struct("q").pack, 0),
    "Float": (struct.Struct("=f").pack, 0.0),
    "String": (lambda text: text.encode() + b"\0", ""),
    "ListBool": (lambda values: _vector("?", values), ()),
    "ListInt": (lambda values: _vector("q", values), ()),
    "ListFloat": (lambda values: _vector("f", values), ()),
    "ListListInt": (_vectors, ()),
}
"""For each type of attribute, how it is packed, and what an optional one with no default has."""


def _attribute_words(attribute: AttributeDefinition, value: Any) -> list[int]:
    pack, nothing = _PACKERS[attribute.type]
    try:
        return _bytes_in_words(pack(nothing if value is None else value))
    except (struct.error, TypeError, AttributeError, OverflowError, UnicodeError):
        raise EmulatorError(
            f"the attribute {attribute.name} is of type {attribute.type}, so it cannot be "
            f"{value!r:.60}"
        ) from None


@lru_cache(maxsize=256)
def _kind_words(dtype: str, tensor_format: str) -> tuple[int, int]:
    for name, known in ((dtype, DTYPE_NUMBERS), (tensor_format, FORMAT_NUMBERS)):
        if name not in known:
            raise EmulatorError(f"host code knows no {name}; {suggest(name, known)}")
    return DTYPE_NUMBERS[dtype], FORMAT_NUMBERS[tensor_format]


def _add_tensors(words: list[int], tensors: Sequence[Sequence[HostTensor]]) -> None:
    words.append(len(tensors))
    for instances in tensors:
        words.append(len(instances))
        for shape, dtype, tensor_format, data in instances:
            if len(shape) > MOST_AXES:
                raise EmulatorError(f"a shape has at most {MOST_AXES} axes, not {len(shape)}")
            words += _kind_words(dtype, tensor_format)
            words.append(len(shape))
            words += shape
            words += _NO_VALUES if data is None else _bytes_in_words(data.tobytes())


class Requests:
    """Packs the cases of one operator."""

    def __init__(self, definition: OpDefinition) -> None:
        self._definition = definition
        self._name = _bytes_in_words(definition.op_type.encode() + b"\0")
        self._defaults = {
            attribute.name: _attribute_words(attribute, attribute.default)
            for attribute in definition.attributes
            if attribute.default is not None or not attribute.required
        }

    def pack(self, action: Action, call: HostCall) -> bytes:
        words = [action, *self._name]
        _add_tensors(words, call.inputs)
        _add_tensors(words, call.outputs)
        words.append(len(self._definition.attributes))
        for attribute in self._definition.attributes:
            value = call.attributes.get(attribute.name)
            if value is not None and value is not attribute.default:
                words += _attribute_words(attribute, value)
            elif attribute.name in self._defaults:
                words += self._defaults[attribute.name]
            else:
                raise EmulatorError(
                    f"{self._definition.op_type} needs the attribute {attribute.name}"
                )
        try:
            return struct.pack(f"{len(words)}q", *words)
        except struct.error:
            raise EmulatorError("the lengths of a shape must be whole numbers of 64 bits") from None
