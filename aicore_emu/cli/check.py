"""`check`: whether operator folders build, and what they use that is not emulated."""

from aicore_emu.cli import options, suite_flags, sweep_flags
from aicore_emu.cli.progress import count_cases


def command(
    folders: suite_flags.Folders,
    soc: suite_flags.Soc = None,
    include: suite_flags.Include = None,
    define: suite_flags.Define = None,
    source: suite_flags.Source = None,
    jobs: sweep_flags.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Build operator folders for a chip, and list what they use that is not emulated."""
    from aicore_emu import chips
    from aicore_emu.reports.suite_text import render_check
    from aicore_emu.suites.check import check_folders
    from aicore_emu.sweeps.runner import Workers

    chip, found = chips.soc(soc), suite_flags.operators(folders, include, define, source)
    with options.keep_stdout_clean(as_json), count_cases("operators") as progress:
        report = check_folders(found, chip, Workers(jobs=jobs, progress=progress))
    suite_flags.finish(report, render_check, as_json)
