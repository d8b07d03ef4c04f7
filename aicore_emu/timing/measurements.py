"""Times measured on a chip, from JSON Lines or a spreadsheet's CSV."""

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from aicore_emu.errors import EmulatorError
from aicore_emu.files.python import split_reference
from aicore_emu.files.small import read_small, to_text
from aicore_emu.operators.case import Case, choose_soc, make_case
from aicore_emu.operators.definition import Operator
from aicore_emu.operators.params import make_params
from aicore_emu.operators.registry import find_operator, installed_name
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
    for line, row in (_json_rows if text.lstrip()[:1] in "{[" else _table_rows)(text, path):
        where = f"{path}, line {line}"
        if missing := [name for name in _REQUIRED if row.get(name) is None]:
            raise EmulatorError(f"{where}: there is no {missing[0]}")
        name = str(row["op"])
        if not (op := given.get(name) or installed_name(name)):
            skipped[name] += 1
            continue
        if len(found) == MAX_ROWS:
            raise EmulatorError(f"{path} has over {MAX_ROWS:,} measurements; take a sample")
        try:
            l2 = check_l2(row.get("l2") or "cold")
            case = _case(find_operator(op), row)
            found.append(Measurement(case, l2, _microseconds(row["us"]), where))
        except EmulatorError as error:
            raise EmulatorError(f"{where}: {error}") from None
    return found, skipped


def _case(op: Operator[Any], row: Mapping[str, Any]) -> Case[Any]:
    given, strategy = row.get("params", {}), row.get("strategy")
    if not isinstance(given, dict):
        raise EmulatorError("params must map names to values")
    if strategy is not None and split_reference(str(strategy)):  # data never runs code
        raise EmulatorError("strategy must be a name; put your own in the operator that --op gives")
    params = make_params(op, {k: v for k, v in given.items() if v is not None}, {})
    soc = choose_soc(op, params, str(row["soc"]))
    return make_case(op, soc, params, None if strategy is None else str(strategy))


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


def _json_rows(text: str, path: Path) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise EmulatorError(f"{path}, line {number}: each line must be one JSON object")
            yield number, {name.lower(): value for name, value in row.items()}


def _table_rows(text: str, path: Path) -> Iterator[Row]:
    """The header is the first row with the required columns, under whichever separator."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise EmulatorError(f"{path}, line {reader.line_num}: {error}") from None
        for index, (_, cells) in enumerate(rows):
            header = [re.sub("[- ]", "_", cell.lower()) for cell in cells]
            if set(header).issuperset(_REQUIRED):
                return (_named(header, *row, path) for row in rows[index + 1 :] if any(row[1]))
    raise EmulatorError(f"{path} has no header row with the columns {', '.join(_REQUIRED)}")


def _named(header: list[str], line: int, cells: list[str], path: Path) -> Row:
    filled = [(name, cell) for name, cell in zip(header, cells, strict=False) if name and cell]
    if any(cells[len(header) :]):
        raise EmulatorError(f"{path}, line {line}: more cells than columns; quote the shape")
    row: dict[str, Any] = dict(filled)
    if len(row) < len(filled):
        raise EmulatorError(f"{path}, line {line}: two columns have one name")
    return line, row | {"params": {k: v for k, v in row.items() if k not in _OWN_COLUMNS}}
