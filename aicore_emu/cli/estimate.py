"""`estimate`: the predicted time, from a dry run."""

from pathlib import Path
from typing import Any

import click

from aicore_emu.cli import operator_flags, options, time_flags
from aicore_emu.cli.destinations import check_destinations


@click.command(cls=operator_flags.OperatorCommand)
@operator_flags.one_case
@time_flags.l2
@time_flags.calibration
@time_flags.trace
@time_flags.trace_limit
@time_flags.pipe_csv
@time_flags.page
@time_flags.by_line
@options.checks(default="basic")
@options.threads
@options.suppressions
@options.as_json
@click.pass_context
def command(
    ctx: click.Context,
    l2: str,
    calibration: Path | None,
    trace: Path | None,
    trace_limit: int,
    pipe_csv: Path | None,
    page: Path | None,
    by_line: bool,
    checks: str,
    threads: int | None,
    suppressions: Path | None,
    as_json: bool,
    **_case: Any,
) -> None:
    """Predict the time on the chip, and show where it goes, with no data."""
    from aicore_emu.cli.request import Request, render
    from aicore_emu.runtime.results import launch_options

    with options.keep_stdout_clean(as_json):
        timing = time_flags.Timing(l2, calibration, trace, trace_limit, pipe_csv, page, by_line)
        request = Request.from_flags(ctx)
        check_destinations(timing.paths.values(), request.files)
        launch = timing.options(launch_options(checks=checks, threads=threads, dry=True))
        result, document = request.dry_run(request.case(), launch)
        timing.complete(document, result)
    options.finish(document, render, as_json)
