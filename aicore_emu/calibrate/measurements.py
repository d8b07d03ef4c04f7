"""Times measured on a chip, from JSON Lines or a spreadsheet's CSV."""

import io
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from aicore_emu.cases.request import request_case
from aicore_emu.errors import EmulatorError
from aicore_emu.files.lines import at_line, parse_objects, starts_as_json
from aicore_emu.files.python import split_reference
from aicore_emu.files.small import read_small, to_text
from aicore_emu.files.tables import HEADER_WITHIN, Line, find_header, read_rows
from aicore_emu.operators.definition import Case, Operator
from aicore_emu.operators.folders.references import folder_reference
from aicore_emu.operators.registry import (
    OperatorLike,
    find_operator,
    installed_name,
    strategy_names,
)
from aicore_emu.timing.predict import check_l2

MAX_BYTES, MAX_ROWS = 4 << 20, 2000
_REQUIRED = ("op", "soc", "us")
_OWN_COLUMNS = (*_REQUIRED, "l2", "strategy", "note", "notes", "remarks", "comment", "source")
Row = tuple[int, Mapping[str, Any]]


class Measurement(NamedTuple):
    case: Case[Any]
    l2: str
    us: float
    where: str


def read_measurements(
    path: Path, operators: Sequence[Operator[Any]] = ()
) -> tuple[list[Measurement], Counter[str]]:
    """The measurements, and a count of rows for each operator neither installed nor given."""
    given = {op.name: op for op in operators}
    text = to_text(read_small(path, MAX_BYTES), path)
    found: list[Measurement] = []
    skipped: Counter[str] = Counter()
    lines = list(enumerate(io.StringIO(text), 1))
    for line, row in (_json_rows if starts_as_json(lines) else _table_rows)(path, lines):
        with at_line(path, line):
            if missing := [name for name in _REQUIRED if row.get(name) is None]:
                raise EmulatorError(f"there is no {missing[0]}")
            name = str(row["op"])
            if op := given.get(name) or installed_name(name):
                l2, us = check_l2(row.get("l2") or "cold"), _microseconds(row["us"])
                found.append(Measurement(_case(op, row), l2, us, f"{path}, line {line}"))
            else:
                skipped[name] += 1
        if len(found) > MAX_ROWS:
            raise EmulatorError(f"{path} has over {MAX_ROWS:,} measurements; take a sample")
    return found, skipped


def _case(op: OperatorLike, row: Mapping[str, Any]) -> Case[Any]:
    given, strategy = row.get("params", {}), row.get("strategy")
    if not isinstance(given, dict):
        raise EmulatorError("params must map names to values")
    is_code = split_reference(str(strategy)) or (
        folder_reference(str(strategy)) and strategy not in strategy_names(find_operator(op))
    )
    if strategy is not None and is_code:  # data never runs code
        raise EmulatorError("strategy must be a name; put your own in the operator that --op gives")
    params = {name: value for name, value in given.items() if value is not None}
    return request_case(op, params, str(row["soc"]), None if strategy is None else str(strategy))


def _microseconds(value: Any) -> float:
    text = str(value)
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise EmulatorError(f"us is {text}, which can be read two ways; write it with no comma")
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise EmulatorError(f"us must be a plain number above 0, not {text!r:.40}")
    return number


def _json_rows(path: Path, lines: Sequence[Line]) -> Iterator[Row]:
    for number, row in parse_objects(path, lines):
        yield number, {name.lower(): value for name, value in row.items()}


def _table_rows(path: Path, lines: Sequence[Line]) -> Iterator[Row]:
    header = find_header(lines[:HEADER_WITHIN], set(_REQUIRED).issubset)
    if header is None:
        raise EmulatorError(f"{path} has no header row with the columns {', '.join(_REQUIRED)}")
    return (_named(header.names, *row, path) for row in read_rows(path, lines, header))


def _named(header: list[str], line: int, cells: list[str], path: Path) -> Row:
    filled = [(name, cell) for name, cell in zip(header, cells, strict=False) if name and cell]
    if any(cells[len(header) :]):
        raise EmulatorError(f"{path}, line {line}: more cells than columns; quote the shape")
    row: dict[str, Any] = dict(filled)
    if len(row) < len(filled):
        raise EmulatorError(f"{path}, line {line}: two columns have one name")
    return line, row | {"params": {k: v for k, v in row.items() if k not in _OWN_COLUMNS}}
