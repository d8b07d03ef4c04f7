"""`test`: the case tables of operator folders, against their goldens."""

from collections.abc import Sequence
from pathlib import Path

import click

from aicore_emu.cli import options, suite_flags, sweep_flags
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.cli.progress import count_cases


@click.command()
@suite_flags.folders
@suite_flags.soc
@click.option(
    "--only",
    "-k",
    default="",
    show_default=False,
    metavar="TEXT",
    help="Run the cases whose names hold this.",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Seeds the inputs.")
@options.junit
@options.suppressions
@suite_flags.include
@suite_flags.define
@suite_flags.source
@suite_flags.mutable
@sweep_flags.jobs
@options.as_json
def command(
    folders: Sequence[str],
    soc: str | None,
    only: str,
    seed: int,
    junit: Path | None,
    suppressions: Path | None,
    include: Sequence[str],
    define: Sequence[str],
    source: Sequence[str],
    mutable: Sequence[str],
    jobs: int | None,
    as_json: bool,
) -> None:
    """Run the case tables of operator folders against their goldens, under full checks."""
    from aicore_emu import chips
    from aicore_emu.files.suppressions import read_suppressions
    from aicore_emu.operators.folders.golden import GOLDEN
    from aicore_emu.reports.suite_text import render_test, write_test_junit
    from aicore_emu.suites.tables import find_tables
    from aicore_emu.suites.test import run_tests
    from aicore_emu.sweeps.runner import Workers

    chip = chips.soc(soc)
    found = suite_flags.operators(
        folders, include=include, define=define, source=source, mutable=mutable
    )
    paths = [each.layout.folder.path for each in found]
    read = [file for path in paths for file in (path / GOLDEN, *find_tables(path))]
    check_destinations([junit], [*read, suppressions])
    rules = read_suppressions(suppressions)
    with options.keep_stdout_clean(as_json), count_cases() as progress:
        workers = Workers(jobs=jobs, progress=progress)
        report = run_tests(found, chip, workers, seed=seed, only=only, suppressions=rules)
    if junit:
        write_test_junit(junit, report)
    suite_flags.finish(report, render_test, as_json)
