"""The sweep file: JSON Lines in which each row holds a request and what came of it."""

import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from aicore_emu.cases.recorded import check_format
from aicore_emu.errors import EmulatorError
from aicore_emu.files.lines import at_line, read_objects
from aicore_emu.operators.stored import CHIP_KEYS, read_chip

Row = dict[str, Any]

FORMAT_VERSION = 1
DEPTHS = ("tiling", "dry", "values")
DATA = ("normal", "extremes")
EXTREME_ROWS = 8
"""What the first input needs, to hold all the extreme data."""
BOUNDS = ("atol", "rtol")
"""The keys that override the operator's tolerances."""
CASE_KEYS = ("op", *CHIP_KEYS, "params", "data", "l2")
"""What makes two rows the same case, whichever strategies they used."""
REQUEST_KEYS = (
    *("op", *CHIP_KEYS, "params", "strategy", "set"),
    *("depth", "data", "atol", "rtol", "l2", "suppressions", "label", "calls"),
)

_BYTES_AT_ONCE = 1 << 16
_NUMBER = (int, float)
_KINDS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("op", "soc", "strategy", "depth", "data", "l2", "label"), str),
    **dict.fromkeys(("why", "template", "calibration", "suppressions"), str),
    **dict.fromkeys(("cores", "ub_size", "calls", "tiling_key", "block_dim"), _NUMBER),
    **dict.fromkeys(("workspace", "ub_used", "us"), _NUMBER),
    **dict.fromkeys(("chip", "params", "set", "fields", "mismatches", "silenced"), dict),
    **dict.fromkeys(BOUNDS, dict),
    "faults": list,
    "ok": bool,
}
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


def to_line(row: Mapping[str, Any]) -> bytes:
    return _encode(row).encode() + b"\n"


def from_lines(lines: Iterable[bytes]) -> list[Row]:
    """As one document, which takes half the time."""
    return json.loads(b"[%b]" % b",".join(lines))


def request_of(row: Mapping[str, Any]) -> Row:
    return {key: row[key] for key in REQUEST_KEYS if key in row and row[key] is not None}


def case_key(row: Mapping[str, Any], *more: str) -> str:
    return json.dumps([row.get(key) for key in (*CASE_KEYS, *more)], sort_keys=True)


def size_of(row: Mapping[str, Any]) -> tuple[float, ...]:
    """For picking the smallest of some cases."""
    params = row["params"]
    shape = params.get("shape")
    numbers = shape if isinstance(shape, list) else params.values()
    sizes = [max(1, abs(each)) for each in numbers if type(each) in (int, float)]
    return math.prod(sizes), len(params), len(sizes), sum(sizes)


def one_of(name: str, value: str, known: tuple[str, ...]) -> str:
    if (word := str(value).strip().lower()) not in known:
        raise EmulatorError(f"{name} must be {', '.join(known[:-1])} or {known[-1]}, not {value!r}")
    return word


def check_bounds(row: Mapping[str, Any]) -> None:
    for key in BOUNDS:
        for bound in row.get(key, {}).values():
            if not (isinstance(bound, _NUMBER) and 0 <= bound < math.inf):
                raise EmulatorError(f"{key} must be a finite number of 0 or more, not {bound!r}")


def fault_messages(row: Mapping[str, Any], severity: str = "error") -> dict[str, str]:
    """A message for each kind."""
    return {f["kind"]: f["message"] for f in row.get("faults", ()) if f["severity"] == severity}


def is_broken(row: Mapping[str, Any]) -> bool:
    return bool(row.get("mismatches") or fault_messages(row) or row.get("crashed"))


def ran_with_data(row: Mapping[str, Any]) -> bool:
    """False also where the dry run that comes first has found an error."""
    stopped_dry = row["ok"] and not row.keys() & {"us", "needs_data", "mismatches"}
    return row["depth"] == "values" and not stopped_dry and (row["ok"] or "crashed" in row)


def read_unchecked(path: Path) -> Iterator[Row]:
    """A file that this process has just written, and so need not check."""
    with path.open("rb") as stream:
        while lines := stream.readlines(_BYTES_AT_ONCE):
            yield from from_lines(lines)


def read_sweep(path: Path) -> Iterator[Row]:
    """Keys that a later release of the same format adds are kept, and not looked at."""
    empty = True
    for number, found in read_objects(path):
        row = {key: value for key, value in found.items() if value is not None}
        with at_line(path, number):
            _check(row)
        empty = False
        yield row
    if empty:
        raise EmulatorError(f"{path} has no rows")


def _check(row: Row) -> None:
    check_format(row, FORMAT_VERSION)
    for key in ("op", "params", "ok"):
        if key not in row:
            raise EmulatorError(f'it has no "{key}", so it is no row of a sweep')
    for key, value in row.items():
        fits = isinstance(value, _KINDS.get(key, object))
        if not fits or (key == "us" and not abs(value) <= sys.float_info.max):
            raise EmulatorError(f'"{key}" cannot be {json.dumps(value)[:60]}')
    for fault in row.get("faults", ()):
        parts = ("kind", "severity", "message")
        if not (isinstance(fault, dict) and all(isinstance(fault.get(p), str) for p in parts)):
            raise EmulatorError("each fault must have a kind, a severity and a message")
    check_bounds(row)
    row["depth"] = one_of("depth", row.get("depth", DEPTHS[0]), DEPTHS)
    one_of("data", row.get("data", DATA[0]), DATA)
    read_chip(row)
