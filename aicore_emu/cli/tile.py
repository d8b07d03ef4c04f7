"""`tile`: a tiling, and what a dry run of it shows."""

from pathlib import Path
from typing import Any

import click

from aicore_emu.cli import dump_flags, operator_flags, options
from aicore_emu.cli.destinations import check_destinations


@click.command(cls=operator_flags.OperatorCommand)
@operator_flags.one_case
@dump_flags.save
@click.option(
    "--check",
    is_flag=True,
    help="Also look for races, overlap between cores and outputs left unwritten.",
)
@options.suppressions
@options.as_json
@click.pass_context
def command(
    ctx: click.Context,
    save: Path | None,
    check: bool,
    suppressions: Path | None,
    as_json: bool,
    **_case: Any,
) -> None:
    """Show a tiling, each core's share and the UB budget, with no data."""
    from aicore_emu.cases.dump import write_dump
    from aicore_emu.cli.request import Request, render
    from aicore_emu.runtime.results import LaunchOptions

    with options.keep_stdout_clean(as_json):
        request = Request.from_flags(ctx)
        case = request.case()
        saved = []
        if save:
            check_destinations([save], request.files)
            write_dump(save, case.tiling.to_bytes())
            saved = [{"path": str(save), "tensors": ["tiling"]}]
        launch = LaunchOptions(checks="full" if check else "basic", dry=True)
        report = request.dry_run(case, launch)[1] | {"saved": saved}
    options.finish(report, render, as_json)
