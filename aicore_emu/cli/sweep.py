"""`sweep`: many shapes, crossed with chips, options and strategies, into one file."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from aicore_emu.cli import options, sweep_flags, time_flags, tolerance_flags
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.cli.progress import count_cases
from aicore_emu.cli.tolerance_flags import parse_bounds
from aicore_emu.errors import EmulatorError


@click.command(cls=sweep_flags.CrossingCommand)
@options.op
@options.file_option("--out", required=True, help="The rows, as JSON Lines or as .csv.")
@sweep_flags.shapes
@sweep_flags.tokens
@sweep_flags.socs
@sweep_flags.cores
@sweep_flags.ub_sizes
@sweep_flags.many(
    "--strategy",
    "strategies",
    metavar="NAME",
    help="A strategy, FILE.py:FUNCTION or RECORDED.jsonl.",
)
@options.settings
@click.option(
    "--depth",
    default="dry",
    metavar="tiling|dry|values",
    help="The tiling alone; also a checked, timed dry run; also values against the reference.",
)
@click.option(
    "--data",
    default="normal",
    metavar="normal|extremes",
    help="For values: add zero, constant, huge, NaN and inf rows.",
)
@tolerance_flags.atol
@tolerance_flags.rtol
@time_flags.l2
@time_flags.calibration
@options.file_option("--csv", help="Also write them as CSV.")
@sweep_flags.jobs
@sweep_flags.scheduler
@click.option("--restart", is_flag=True, help="Discard an interrupted sweep's rows.")
@options.suppressions
@options.as_json
@click.pass_context
def command(
    ctx: click.Context,
    op: str,
    out: Path,
    shapes: Sequence[str],
    tokens: Sequence[str],
    socs: Sequence[str],
    cores: Sequence[str],
    ub_sizes: Sequence[str],
    strategies: Sequence[str],
    settings: Sequence[str],
    depth: str,
    data: str,
    atol: Sequence[str],
    rtol: Sequence[str],
    l2: str,
    calibration: Path | None,
    csv: Path | None,
    jobs: int | None,
    scheduler: str | None,
    restart: bool,
    suppressions: Path | None,
    as_json: bool,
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
