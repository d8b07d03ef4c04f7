"""What a dumped tiling implies, and how it differs from a strategy's."""

import textwrap
from collections.abc import Mapping
from typing import Any

from rich.text import Text

from aicore_emu.cases.dump import Dump
from aicore_emu.errors import Crash, EmulatorError
from aicore_emu.operators.definition import NamedStrategy
from aicore_emu.operators.params import parameters, plain
from aicore_emu.reports.fields import field_values, is_set
from aicore_emu.reports.output import Line, columns, counted, dim
from aicore_emu.runtime.execute import Result, has_error, never_read
from aicore_emu.tiling import Tiling
from aicore_emu.tiling.text import field_text


def describe_dump(dump: Dump, result: Result, strategy: NamedStrategy | None) -> dict[str, Any]:
    tiling = result.tiling
    watched = result.engine == "emulated" and not has_error(result.faults)
    document = {
        "path": str(dump.path),
        "form": dump.form,
        "struct": tiling.data.layout.name,
        "surplus": dump.surplus,
        "missing": list(dump.missing),
        "implied": {name: plain(value) for name, value in dump.implied.items()},
        "not_implied": [name for name in parameters(dump.operator) if name not in dump.implied],
        "unread": never_read(result, field_values(tiling)) if watched else None,
    }
    try:
        usual = dump.strategy_case(result.params, strategy)
    except EmulatorError as error:
        if strategy is not None or isinstance(error, Crash):
            raise
        return document | {"compared_with": None, "refusal": str(error), "differences": []}
    ours, theirs = _values(tiling), _values(usual.tiling)
    differences = [
        {"name": name, "dump": value, "strategy": theirs.get(name)}
        for name, value in ours.items()
        if repr(value) != repr(theirs.get(name))  # so that NaN equals NaN
        and (name not in dump.missing or is_set(value))
    ]
    return document | {"compared_with": usual.strategy, "refusal": None, "differences": differences}


def _values(tiling: Tiling) -> dict[str, Any]:
    beside = {name: getattr(tiling, name) for name in ("template", "tiling_key", "block_dim")}
    return beside | field_values(tiling)


def render_dump(dump: Mapping[str, Any], fields: Mapping[str, Any]) -> list[Line]:
    origin = f"{dump['path']}, as {dump['struct']}"
    if dump["surplus"]:
        origin += f"; {counted(dump['surplus'], 'surplus byte')} ignored"
    implied = " ".join(f"{k}={v}".replace(" ", "") for k, v in dump["implied"].items())
    unread = dump["unread"] or ()
    lists = {
        "ends before": ", ".join(dump["missing"]),
        "implies": implied,
        "does not say": ", ".join(dump["not_implied"]),
        "set but never read:": ", ".join(name for name in unread if is_set(fields[name])),
    }
    lines: list[Line] = [origin]
    for label, words in lists.items():
        lines += textwrap.wrap(f"{label} {words}", 86, subsequent_indent="  ") if words else []

    strategy, differences = dump["compared_with"], dump["differences"]
    if strategy is None:
        return [*lines, f"no strategy tiles this case: {dump['refusal']}"]
    if not differences:
        return [*lines, Text(f"the same as strategy {strategy}", "green")]
    harmless = all(each["name"] in unread for each in differences)
    heading = f"differs from strategy {strategy}" + " only in fields never read" * harmless
    rows: list[list[Line]] = [["", dim("dump"), dim(strategy), ""]]
    for each in differences:
        theirs = "-" if each["strategy"] is None else field_text(each["strategy"])
        note = dim("never read" * (each["name"] in unread))
        rows.append([f"  {each['name']}", field_text(each["dump"]), theirs, note])
    return [*lines, Text(heading, "green" if harmless else "yellow"), *columns(rows, "<>>")]
