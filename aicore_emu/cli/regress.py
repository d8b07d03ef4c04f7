"""`regress`: a saved sweep run again, and what has changed."""

from collections.abc import Sequence
from pathlib import Path

import click

from aicore_emu.cli import options, sweep_flags, time_flags
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.cli.progress import count_cases
from aicore_emu.defaults import DEFAULT_TOLERANCE
from aicore_emu.errors import EmulatorError
from aicore_emu.files.paths import user_path


def _share(percent: str) -> float:
    try:
        number = float(percent.strip().removesuffix("%"))
    except ValueError:
        raise EmulatorError(f"--tolerance takes a percentage, as in 5%, not {percent!r}") from None
    if 0 < number < 1 and "%" not in percent:
        raise EmulatorError(f"--tolerance {percent}: write {percent}% or {100 * number:g}%")
    return number / 100


@click.command()
@click.argument("baseline", type=user_path, metavar="BASELINE", help="A file that `sweep` wrote.")
@click.option("--strategy", metavar="NAME", help="Run this one in place of the baseline's.")
@click.option(
    "--fail-on",
    multiple=True,
    metavar="CAUSE,CAUSE",
    help="Of faults, values, refusals, template, fields, block-dim, ub, warnings and time; "
    "or all, none, default. The default is the first six.",
)
@click.option(
    "--tolerance",
    default=f"{DEFAULT_TOLERANCE:.0%}",
    metavar="PERCENT",
    help="The change in predicted time that is ignored.",
)
@time_flags.calibration
@click.option("--update", is_flag=True, help="Accept the changes into the baseline.")
@options.junit
@click.option("--no-shrink", is_flag=True, help="Leave failing shapes as they are.")
@sweep_flags.jobs
@sweep_flags.scheduler
@options.as_json
def command(
    baseline: Path,
    strategy: str | None,
    fail_on: Sequence[str],
    tolerance: str,
    calibration: Path | None,
    update: bool,
    junit: Path | None,
    no_shrink: bool,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Run a saved sweep again, and explain what has changed."""
    from aicore_emu.reports.sweep_files import JUnit
    from aicore_emu.reports.sweep_text import render_regression
    from aicore_emu.sweeps.changes import parse_causes
    from aicore_emu.sweeps.evaluate import Evaluator
    from aicore_emu.sweeps.references import References
    from aicore_emu.sweeps.regress import Regression, regress
    from aicore_emu.sweeps.runner import Workers
    from aicore_emu.timing.calibration import find_calibration

    check_destinations([junit], [baseline, strategy, calibration])
    references = References(baseline.resolve().parent)
    regression = Regression(fail_on=parse_causes(fail_on or None), tolerance=_share(tolerance))
    xml = JUnit(baseline.name, frozenset() if update else regression.fail_on, references)
    if junit:
        regression.listener = xml.add
    with options.keep_stdout_clean(as_json), count_cases() as progress:
        report = regress(
            baseline,
            Evaluator(references, find_calibration(calibration)),
            Workers(jobs=jobs, scheduler=scheduler, progress=progress),
            regression,
            strategy=strategy,
            update=update,
            shrinking=not no_shrink,
        )
    if junit:
        xml.write(junit, report)
    options.finish(report, render_regression, as_json)
