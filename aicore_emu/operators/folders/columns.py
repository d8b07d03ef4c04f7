"""Choosing a column of an OpDef's lists of dtypes and formats."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from aicore_emu.cpp.host_side import TensorDefinition
from aicore_emu.errors import EmulatorError
from aicore_emu.operators.folders.params import DTYPE_NAMES, STORED_AS

_MOST_SHOWN = 12
_PLAIN_FORMAT = "FORMAT_ND"


class Column(NamedTuple):
    """For every tensor, in the OpDef's spelling."""

    dtypes: Mapping[str, str]
    formats: Mapping[str, str]
    initial_values: Mapping[str, float]
    """Only for the outputs that have an `InitValue`."""


def columns_of(tensors: Sequence[TensorDefinition]) -> list[Column]:
    def at(values: Sequence[str], index: int, otherwise: str) -> str:
        return values[min(index, len(values) - 1)] if values else otherwise

    return [
        Column(
            {tensor.name: at(tensor.dtypes, index, "DT_UNDEFINED") for tensor in tensors},
            {tensor.name: at(tensor.formats, index, _PLAIN_FORMAT) for tensor in tensors},
            {t.name: t.initial_values[index] for t in tensors if t.initial_values},
        )
        for index in range(max(len(tensor.dtypes) for tensor in tensors))
    ]


def fitting_columns(
    op_type: str,
    columns: Sequence[Column],
    present: Collection[str],
    dtypes: Mapping[str, str],
    formats: Mapping[str, str],
    general: tuple[str | None, Sequence[str]],
) -> list[Column]:
    """The best first. `general` is a dtype and the inputs that it serves, if they can take it."""
    usable = [c for c in columns if all(c.dtypes[name] in STORED_AS for name in present)]
    if not usable:
        raise EmulatorError(f"{op_type} takes only dtypes that are not emulated")
    fitting = [
        column
        for column in usable
        if all(DTYPE_NAMES.get(column.dtypes[name]) == dtype for name, dtype in dtypes.items())
        and all(column.formats[name] == f"FORMAT_{each}" for name, each in formats.items())
    ]
    dtype, served = general
    asked = [f"{name} {each}" for name, each in (*dtypes.items(), *formats.items())]
    if dtype and served:
        able = [n for n in served if any(DTYPE_NAMES[c.dtypes[n]] == dtype for c in usable)]
        if able or not dtypes:
            leader = (able or served)[0]
            fitting = [c for c in fitting if DTYPE_NAMES[c.dtypes[leader]] == dtype]
            asked.append(f"{leader} {dtype}")
        elif dtype not in dtypes.values():
            fitting, asked = [], [*asked, f"{served[0]} {dtype}"]
    if not fitting:
        raise EmulatorError(f"{op_type} does not take {', '.join(asked)}; {_list(usable, present)}")

    def rank(column: Column) -> tuple[int, int]:
        others = sum(DTYPE_NAMES[column.dtypes[name]] != dtype for name in served) if dtype else 0
        return others, sum(column.formats[name] != _PLAIN_FORMAT for name in present)

    return sorted(fitting, key=rank)


def _list(columns: Sequence[Column], names: Collection[str]) -> str:
    def cell(column: Column, name: str) -> str:
        form = column.formats[name]
        suffix = "" if form == _PLAIN_FORMAT else f" {form.removeprefix('FORMAT_')}"
        return DTYPE_NAMES[column.dtypes[name]] + suffix

    rows = list(dict.fromkeys(f"({', '.join(cell(c, name) for name in names)})" for c in columns))
    more = f" and {len(rows) - _MOST_SHOWN} more" * (len(rows) > _MOST_SHOWN)
    return f"for ({', '.join(names)}) its OpDef has {', '.join(rows[:_MOST_SHOWN])}{more}"
