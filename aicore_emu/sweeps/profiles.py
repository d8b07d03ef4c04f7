"""The shapes of a real model, from the profiler's `op_summary*.csv` or `kernel_details.csv`."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from aicore_emu.errors import EmulatorError
from aicore_emu.files.lines import at_line
from aicore_emu.files.tables import Header, Line, column_name, read_rows
from aicore_emu.operators.definition import Operator
from aicore_emu.operators.hooks import call_hook
from aicore_emu.operators.params import parse_shape, read_params
from aicore_emu.operators.stored import parse_params
from aicore_emu.operators.sweeping import ProfiledCall
from aicore_emu.sweeps.rows import Row
from aicore_emu.tensors import TensorSpec

_log = logging.getLogger("aicore_emu")
_TYPES = ("op_type", "type")
_TENSORS = (
    "input_shapes",
    "input_data_types",
    "output_shapes",
    "output_data_types",
    "input_formats",
)
_NO_TENSOR = ("", "undefined", "dt_undefined", "null", "n/a")


def score(names: list[str]) -> int:
    """How much these columns look like a profiler's."""
    if "input_shapes" not in names and not {"task_duration_us", "duration_us"} & set(names):
        return 0
    return len({*_TYPES, *_TENSORS} & set(names)) * ("shape" not in names)


def _letters(name: str) -> str:
    return column_name(name).replace("_", "")


def read_profile(
    op: Operator[Any], path: Path, lines: Iterable[Line], header: Header
) -> Iterator[Row]:
    """Each distinct call once, in order of first appearance, with how often it was made."""
    typed = next((name for name in _TYPES if name in header.names), None)
    if typed is None or not {"input_shapes", "input_data_types"} <= set(header.names):
        raise EmulatorError(
            f"{path} lacks one of the columns Type (or OP Type), Input Shapes and Input Data "
            "Types; profile at level 1, with shapes recorded"
        )
    wanted = {_letters(name) for name in op.profiler_types or (op.name,)}
    others: Counter[str] = Counter()
    seen: dict[tuple[str, ...], Row] = {}
    entries: dict[str, Row] = {}
    shapeless = 0
    for number, cells in read_rows(path, lines, header):
        row = dict(zip(header.names, cells, strict=False))
        kind = row.get(typed, "")
        if _letters(kind) not in wanted:
            others[kind] += 1
            continue
        call = (kind, *(row.get(name, "").strip("\"' ") for name in _TENSORS))
        if call[1].lower() in _NO_TENSOR:
            shapeless += 1
            continue
        with at_line(path, number):
            if len(cells) > len(header.names):
                raise EmulatorError("more cells than columns; the shapes must be in quotes")
            if call not in seen:
                params = parse_params(op, _params(op, *call))
                seen[call] = entries.setdefault(repr(params), {"params": params, "calls": 0})
        seen[call]["calls"] += 1
    names = " or ".join(op.profiler_types or (op.name,))
    if shapeless:
        message = f"{path} has {shapeless:,} calls of {names} without shapes"
        if not entries:
            raise EmulatorError(f"{message}; profile at level 1, with shapes recorded")
        _log.warning("%s, which are left out", message)
    if not entries:
        common = ", ".join(name for name, _ in others.most_common(8) if name) or "no calls"
        raise EmulatorError(f"{path} has no call of {names}; it has {common}")
    return iter(entries.values())


def _params(op: Operator[Any], kind: str, *cells: str) -> Mapping[str, Any]:
    call = ProfiledCall(
        type=kind,
        inputs=_tensors(*cells[:2]),
        outputs=_tensors(*cells[2:4]),
        formats=[part.strip().upper() for part in cells[4].split(";")],
    )
    if op.params_from_profile:
        return call_hook(op, "params_from_profile", call)
    named = zip(op.inputs, call.inputs, strict=False)
    return read_params(op, {name: spec for name, spec in named if spec})


def _tensors(shapes: str, dtypes: str) -> list[TensorSpec | None]:
    """A tensor that was left out has no shape or no type. So has a scalar no shape."""
    if shapes.lower() in _NO_TENSOR:
        return []
    dims, types = ([part.strip("\"' ") for part in cell.split(";")] for cell in (shapes, dtypes))
    types += [""] * (len(dims) - len(types))
    tensors: list[TensorSpec | None] = []
    for shape, dtype in zip(dims, types, strict=False):
        if shape and not dtype:
            raise EmulatorError(f"the shapes {shapes!r} outnumber the types {dtypes!r}")
        try:
            absent = not shape or dtype.lower() in _NO_TENSOR
            tensors.append(None if absent else TensorSpec(parse_shape(shape), dtype))
        except ValueError:
            raise EmulatorError(f"{shape!r} is not a shape of whole numbers, 0 or more") from None
    return tensors
