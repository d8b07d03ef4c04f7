"""`tile`: a tiling, and what a dry run of it shows."""

from typing import Annotated

import typer

from aicore_emu.cli import dump_flags, options
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.cli.operator_flags import OperatorCommand

COMMAND_CLASS = OperatorCommand

Check = Annotated[
    bool,
    typer.Option(
        "--check", help="Also look for races, overlap between cores and outputs left unwritten."
    ),
]


def command(
    ctx: typer.Context,
    op: options.Op,
    soc: options.Soc = None,
    cores: options.Cores = None,
    ub_size: options.UbSize = None,
    strategy: options.Strategy = None,
    settings: options.Set = None,
    tiling: dump_flags.File = None,
    tiling_key: dump_flags.Key = None,
    block_dim: dump_flags.BlockDim = None,
    tiling_form: dump_flags.Form = None,
    tiling_struct: dump_flags.Struct = None,
    save: dump_flags.Save = None,
    check: Check = False,
    suppressions: options.Suppressions = None,
    as_json: options.Json = False,
) -> None:
    """Show a tiling, each core's share and the UB budget, with no data."""
    from aicore_emu.cases.dump import write_dump
    from aicore_emu.cli.request import Request
    from aicore_emu.reports.case_text import render_case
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
    options.finish(report, render_case, as_json)
