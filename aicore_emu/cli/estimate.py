"""`estimate`: the predicted time, from a dry run."""

import typer

from aicore_emu.cli import dump_flags, options, time_flags
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.cli.operator_flags import OperatorCommand
from aicore_emu.defaults import DEFAULT_TRACED

COMMAND_CLASS = OperatorCommand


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
    l2: time_flags.L2 = "cold",
    calibration: time_flags.Calibration = None,
    trace: time_flags.Trace = None,
    trace_limit: time_flags.TraceLimit = DEFAULT_TRACED,
    pipe_csv: time_flags.PipeCsv = None,
    report: time_flags.Report = None,
    by_line: time_flags.ByLine = False,
    checks: options.Checks = "basic",
    threads: options.Threads = None,
    suppressions: options.Suppressions = None,
    as_json: options.Json = False,
) -> None:
    """Predict the time on the chip, and show where it goes, with no data."""
    from aicore_emu.cli.request import Request
    from aicore_emu.reports.case_text import render_case
    from aicore_emu.runtime.execute import launch_options

    with options.keep_stdout_clean(as_json):
        timing = time_flags.Timing(l2, calibration, trace, trace_limit, pipe_csv, report, by_line)
        request = Request.from_flags(ctx)
        check_destinations(timing.paths.values(), request.files)
        launch = timing.options(launch_options(checks, threads, False, False, dry=True))
        result, document = request.dry_run(request.case(), launch)
        timing.complete(document, result)
    options.finish(document, render_case, as_json)
