"""What `check` and `test` share."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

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


def found_nothing_wrong(report: Mapping[str, Any]) -> bool:
    """Whether what keeps a report from being `ok` is only what could not be tried."""
    return not (report["counts"].get("failed") or report["counts"]["crashed"])
