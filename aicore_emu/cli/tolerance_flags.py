"""`--atol` and `--rtol`, which `run`, `sweep` and `tune` share."""

from collections.abc import Sequence

import click

from aicore_emu.cli.options import add_once, split_name
from aicore_emu.errors import EmulatorError

atol = click.option(
    "--atol",
    multiple=True,
    metavar="[NAME=]NUMBER",
    help="Absolute tolerance, for all outputs or for one.",
)
rtol = click.option(
    "--rtol",
    multiple=True,
    metavar="[NAME=]NUMBER",
    help="Relative tolerance, for all outputs or for one.",
)
_UNNAMED = "a value"


def parse_bounds(texts: Sequence[str] | None, flag: str) -> dict[str, float]:
    from aicore_emu.operators.tolerance import ANY_OUTPUT

    bounds: dict[str, float] = {}
    for text in texts or ():
        name, number = split_name(text)
        try:
            add_once(bounds, name or _UNNAMED, float(number), flag)
        except ValueError:
            raise EmulatorError(f"{flag} takes NUMBER or NAME=NUMBER, not {text!r}") from None
    return {ANY_OUTPUT if name == _UNNAMED else name: bound for name, bound in bounds.items()}
