"""`test`: the case tables of operator folders, against their goldens."""

from typing import Annotated

import typer

from aicore_emu.cli import options, suite_flags, sweep_flags
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.cli.progress import count_cases

Only = Annotated[
    str, typer.Option("--only", "-k", metavar="TEXT", help="Run the cases whose names hold this.")
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="Seeds the inputs.")]


def command(
    folders: suite_flags.Folders,
    soc: suite_flags.Soc = None,
    only: Only = "",
    seed: Seed = 0,
    junit: options.Junit = None,
    suppressions: options.Suppressions = None,
    include: suite_flags.Include = None,
    define: suite_flags.Define = None,
    source: suite_flags.Source = None,
    jobs: sweep_flags.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Run the case tables of operator folders against their goldens, under full checks."""
    from aicore_emu import chips
    from aicore_emu.files.suppressions import read_suppressions
    from aicore_emu.operators.folders.golden import GOLDEN
    from aicore_emu.reports.suite_text import render_test, write_test_junit
    from aicore_emu.suites.tables import find_tables
    from aicore_emu.suites.test import run_tests
    from aicore_emu.sweeps.runner import Workers

    chip, found = chips.soc(soc), suite_flags.operators(folders, include, define, source)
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
