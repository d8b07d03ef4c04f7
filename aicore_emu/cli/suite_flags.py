"""What `check` and `test` share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click
from click.exceptions import Exit

from aicore_emu.cli import options

if TYPE_CHECKING:
    from aicore_emu.suites.folders import Found

folders = click.argument(
    "folders",
    nargs=-1,
    required=True,
    metavar="DIR...",
    help="An operator's folder, or a repository of them.",
)
soc = click.option(
    "--soc", metavar="CHIP", help="A chip's name or a platform .ini. By default Ascend910B1."
)
include = click.option(
    "--include", multiple=True, metavar="DIR", help="Also search this folder for headers."
)
define = click.option(
    "--define",
    multiple=True,
    metavar="NAME=VALUE",
    help="Define a macro for the host side and the kernel.",
)
source = click.option(
    "--source", multiple=True, metavar="FILE", help="Also build this file into the host side."
)
mutable = click.option(
    "--mutable",
    multiple=True,
    metavar="INPUT",
    help="Let the kernel update this input, and treat it as an output too.",
)


def operators(folders: Sequence[str], **additions: Sequence[str]) -> "list[Found]":
    from aicore_emu.suites.folders import find_operators

    return find_operators(folders, additions)


def finish(
    report: Mapping[str, Any], render: Callable[[Any], Iterable[Any]], as_json: bool
) -> None:
    """The status is 2 where nothing was found wrong, but not all could be tried."""
    try:
        options.finish(report, render, as_json)
    except Exit:
        found_wrong = report["counts"]["failed"] or report["counts"]["crashed"]
        raise Exit(1 if found_wrong else 2) from None
