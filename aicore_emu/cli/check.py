"""`check`: whether operator folders build, and what they use that is not emulated."""

from collections.abc import Sequence

import click

from aicore_emu.cli import options, suite_flags, sweep_flags
from aicore_emu.cli.progress import count_cases


@click.command()
@suite_flags.folders
@suite_flags.soc
@suite_flags.include
@suite_flags.define
@suite_flags.source
@sweep_flags.jobs
@options.as_json
def command(
    folders: Sequence[str],
    soc: str | None,
    include: Sequence[str],
    define: Sequence[str],
    source: Sequence[str],
    jobs: int | None,
    as_json: bool,
) -> None:
    """Build operator folders for a chip, and list what they use that is not emulated."""
    from aicore_emu import chips
    from aicore_emu.reports.suite_text import render_check
    from aicore_emu.suites.check import check_folders
    from aicore_emu.sweeps.runner import Workers

    chip = chips.soc(soc)
    found = suite_flags.operators(folders, include=include, define=define, source=source)
    with options.keep_stdout_clean(as_json), count_cases("operators") as progress:
        report = check_folders(found, chip, Workers(jobs=jobs, progress=progress))
    suite_flags.finish(report, render_check, as_json)
