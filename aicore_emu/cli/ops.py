"""`ops`: the operators that are known."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from aicore_emu.cli import options


@click.command()
@click.argument("names", nargs=-1, metavar="[OP]...", help="Only these: names or FILE.py[:NAME].")
@options.as_json
def command(names: Sequence[str], as_json: bool) -> None:
    """List the operators, with their tensors, strategies and flags."""
    from aicore_emu.operators.registry import find_operator, operator_names
    from aicore_emu.reports.documents import describe_operator

    with options.keep_stdout_clean(as_json):
        found = [describe_operator(find_operator(name)) for name in names or operator_names()]
    options.finish({"ops": found}, _render, as_json)


def _render(document: Mapping[str, Any]) -> list[Any]:
    from rich.text import Text

    from aicore_emu.reports.output import Line, columns, dim

    lines: list[Text] = []
    for op in document["ops"]:
        facts: list[list[Line]] = [
            [dim(key), ", ".join(op[key])] for key in ("inputs", "outputs", "strategies")
        ]
        flags: list[list[Line]] = [
            [", ".join(each["flags"]), dim(each["help"])] for each in op["params"]
        ]
        lines += [Text()] * bool(lines)
        lines.append(
            Text.assemble((op["name"], "bold cyan"), op["summary"] and ": ", op["summary"])
        )
        lines += [Text.assemble("  ", line) for line in (*columns(facts), *columns(flags))]
    return lines
