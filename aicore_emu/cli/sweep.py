"""`sweep`: many shapes, crossed with chips, options and strategies, into one file."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from aicore_emu.cli import options, sweep_flags, time_flags
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.cli.progress import count_cases
from aicore_emu.cli.tolerance_flags import Atol, Rtol, parse_bounds
from aicore_emu.errors import EmulatorError

COMMAND_CLASS = sweep_flags.CrossingCommand

Out = Annotated[Path, options.file_option(help="The rows, as JSON Lines or as .csv.")]
Csv = Annotated[Path | None, options.file_option(help="Also write them as CSV.")]
Strategies = Annotated[
    list[str] | None,
    sweep_flags.many("--strategy", "NAME", "A strategy, FILE.py:FUNCTION or RECORDED.jsonl."),
]
Depth = Annotated[
    str,
    typer.Option(
        metavar="tiling|dry|values",
        help="The tiling alone; also a checked, timed dry run; also values against the reference.",
    ),
]
Data = Annotated[
    str,
    typer.Option(
        metavar="normal|extremes", help="For values: add zero, constant, huge, NaN and inf rows."
    ),
]
Restart = Annotated[bool, typer.Option("--restart", help="Discard an interrupted sweep's rows.")]


def command(
    ctx: typer.Context,
    op: options.Op,
    out: Out,
    shapes: sweep_flags.Shapes = None,
    tokens: sweep_flags.Tokens = None,
    socs: sweep_flags.Socs = None,
    cores: sweep_flags.Cores = None,
    ub_sizes: sweep_flags.UbSizes = None,
    strategies: Strategies = None,
    settings: options.Set = None,
    depth: Depth = "dry",
    data: Data = "normal",
    atol: Atol = None,
    rtol: Rtol = None,
    l2: time_flags.L2 = "cold",
    calibration: time_flags.Calibration = None,
    csv: Csv = None,
    jobs: sweep_flags.Jobs = None,
    scheduler: sweep_flags.Scheduler = None,
    restart: Restart = False,
    suppressions: options.Suppressions = None,
    as_json: options.Json = False,
) -> None:
    """Tile, check and time many shapes, and save the rows. Flags that are repeated are crossed."""
    from aicore_emu.sweeps.evaluate import Evaluator
    from aicore_emu.sweeps.references import References
    from aicore_emu.sweeps.rows import read_unchecked
    from aicore_emu.sweeps.runner import Workers, run_sweep
    from aicore_emu.sweeps.summary import Summary
    from aicore_emu.timing.calibration import find_calibration

    if (atol or rtol) and depth.strip().lower() != "values":
        raise EmulatorError("a tolerance needs the depth values")
    rows = out
    if only_csv := out.suffix.lower() == ".csv":
        if csv:
            raise EmulatorError("--out is CSV already; with --csv, name it .jsonl")
        csv, rows = out, out.with_name(f"{out.name}.rows")
    with options.keep_stdout_clean(as_json):
        plan = sweep_flags.make_plan(
            *(ctx, op, shapes, tokens, socs, cores, ub_sizes),
            strategies=sweep_flags.listed(strategies),
            changes=options.parse_changes(settings),
            depth=depth,
            data=data,
            atol=parse_bounds(atol, "--atol"),
            rtol=parse_bounds(rtol, "--rtol"),
            l2=l2,
            suppressions=suppressions,
        )
        check_destinations([rows, csv], [calibration, suppressions, *plan.names])
        references = References(out.resolve().parent)
        evaluator = Evaluator(references, find_calibration(calibration))
        with count_cases() as progress:
            workers = Workers(jobs=jobs, scheduler=scheduler, progress=progress)
            requests, summary = plan.requests(references), Summary()
            resumed = run_sweep(
                requests, evaluator, rows, workers, restart=restart, on_row=summary.add
            )
        report = summary.report(evaluator)
        if csv:
            from aicore_emu.reports.sweep_files import write_csv

            write_csv(csv, lambda: read_unchecked(rows))
        if only_csv:
            rows.unlink()
    saved = [str(path) for path in dict.fromkeys((out, csv)) if path]
    report |= {"depth": depth.lower(), "resumed": resumed, "saved": saved}
    options.finish(report, _render, as_json)


def _render(report: Mapping[str, Any]) -> Iterable[Any]:
    from aicore_emu.reports.sweep_text import render_sweep

    return render_sweep(report)
