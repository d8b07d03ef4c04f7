"""`socs`: the chips that are known."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import click

from aicore_emu.cli import options


@click.command()
@click.argument(
    "names", nargs=-1, metavar="[CHIP]...", help="Only these: names or platform .ini files."
)
@options.as_json
def command(names: Sequence[str], as_json: bool) -> None:
    """List the chips, with their cores and memories."""
    from aicore_emu.chips import DEFAULT_SOC, PARTS, soc

    chips = [soc(name) for name in names] if names else PARTS.values()
    document = {"default": DEFAULT_SOC, "socs": [asdict(chip) for chip in chips]}
    options.finish(document, _render, as_json)


def _render(document: Mapping[str, Any]) -> list[Any]:
    from rich.text import Text

    from aicore_emu.reports.output import Line, columns, dim

    figures = {
        "Vector cores": "cores",
        "Cube cores": "cube_cores",
        "Usable UB": "ub_size",
        "L1": "l1_size",
        "L0C": "l0c_size",
        "MHz": "frequency_mhz",
    }
    rows: list[list[Line]] = [[Text(title, "bold") for title in ("Chip", "Family", *figures, "")]]
    for chip in document["socs"]:
        note = chip["note"] or "default" * (chip["name"] == document["default"])
        numbers = [f"{chip[key]:,}" for key in figures.values()]
        rows.append([chip["name"], str(chip["family"]), *numbers, dim(note)])
    return [*columns(rows, "<<>>>>>>"), "", dim("Sizes are bytes a core, as a tiling sees them.")]
