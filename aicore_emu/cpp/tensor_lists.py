"""A list of tensors as the vendor's runtime passes it: a table of their shapes and addresses."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.machine.arguments import ListTable, TensorList


def _address(index: int) -> int:
    """Of the launch's tensor of that number, as `GmAddress` in `include/aicore/operands.h`."""
    return (1 << 62) + (index << 48) + (1 << 47)


def with_tables(parameters: Sequence[str], arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    """The first word of a table is the byte offset of the addresses, and the shapes follow it."""
    numbers: dict[str, int] = {}
    tables = {}
    for name in parameters:
        if not isinstance(listed := arguments.get(name), TensorList):
            continue
        shapes = []
        for index, tensor in enumerate(listed.members.values()):
            shapes += [index << 32 | len(tensor.shape), *tensor.shape]
        addresses = [_address(numbers.setdefault(each, len(numbers))) for each in listed.members]
        words = np.array([8 + 8 * len(shapes), *shapes, *addresses], np.uint64)
        tables[name] = ListTable(
            dtype=DType.uint64,
            nbytes=words.nbytes,
            data=words,
            role="input",
            members=listed.members,
        )
    return {**arguments, **tables} if tables else arguments
