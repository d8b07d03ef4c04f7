"""What `check` and `test` share."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aicore_emu.cli import options

if TYPE_CHECKING:
    from aicore_emu.suites.folders import Found

Folders = Annotated[
    list[str],
    typer.Argument(metavar="DIR...", help="An operator's folder, or a repository of them."),
]
Soc = Annotated[
    str | None,
    typer.Option(
        "--soc", metavar="CHIP", help="A chip's name or a platform .ini. By default Ascend910B1."
    ),
]
Include = Annotated[
    list[str] | None, typer.Option(metavar="DIR", help="Also search this folder for headers.")
]
Define = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="Define a macro for the host side and the kernel."),
]
Source = Annotated[
    list[str] | None, typer.Option(metavar="FILE", help="Also build this file into the host side.")
]


def operators(folders: Folders, include: Include, define: Define, source: Source) -> "list[Found]":
    from aicore_emu.suites.folders import find_operators

    return find_operators(
        folders, {"include": include or (), "define": define or (), "source": source or ()}
    )


def finish(
    report: Mapping[str, Any], render: Callable[[Any], Iterable[Any]], as_json: bool
) -> None:
    """The status is 2 where nothing was found wrong, but not all could be tried."""
    try:
        options.finish(report, render, as_json)
    except typer.Exit:
        found_wrong = report["counts"]["failed"] or report["counts"]["crashed"]
        raise typer.Exit(1 if found_wrong else 2) from None
