"""`exec`: a program that has its own `main` and launches."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from click.exceptions import Exit

from aicore_emu.cli import options, time_flags
from aicore_emu.defaults import DEFAULT_CHECKS
from aicore_emu.errors import EmulatorError
from aicore_emu.files.paths import user_path


@click.command()
@click.argument(
    "file", type=user_path, metavar="FILE", help="An Ascend C program, such as add.asc."
)
@click.argument("arguments", nargs=-1, metavar="[-- ARGS]", help="The program's own arguments.")
@options.soc
@options.file_option(
    "--include", "-I", multiple=True, metavar="DIR", help="A folder of headers. May be repeated."
)
@click.option(
    "--define", "-D", multiple=True, metavar="NAME=VALUE", help="A macro. May be repeated."
)
@options.file_option("--source", multiple=True, help="Another file to build. May be repeated.")
@options.checks(default=DEFAULT_CHECKS)
@options.suppressions
@click.option("--auto-sync/--no-auto-sync", default=True, help="The compiler's own flags.")
@click.option("--saturate", is_flag=True, help="Clamp float16 and bfloat16 overflow.")
@click.option("--trace-nan", is_flag=True, help="Report where the first NaN arises.")
@options.threads
@time_flags.l2
@time_flags.calibration
@click.option("--work-limit", type=int, metavar="N", help="The work after which a core runs away.")
@click.option(
    "--host-seconds",
    type=float,
    default=60,
    metavar="S",
    help="The CPU time that host code may take.",
)
def command(
    file: Path,
    arguments: Sequence[str],
    soc: str | None,
    include: Sequence[Path],
    define: Sequence[str],
    source: Sequence[Path],
    checks: str,
    suppressions: Path | None,
    auto_sync: bool,
    saturate: bool,
    trace_nan: bool,
    threads: int | None,
    l2: str,
    calibration: Path | None,
    work_limit: int | None,
    host_seconds: float,
) -> None:
    """Build a program that has a main and <<<...>>> launches, and run it under the checks."""
    from aicore_emu import chips
    from aicore_emu.cpp.kernel import cpp_kernel
    from aicore_emu.cpp.program import CppProgram
    from aicore_emu.files.suppressions import read_suppressions
    from aicore_emu.reports.output import show
    from aicore_emu.reports.program_text import render_event, render_outcome
    from aicore_emu.reports.standard_output import printing
    from aicore_emu.runtime.programs.run import ProgramRun
    from aicore_emu.runtime.results import launch_options
    from aicore_emu.timing.calibration import find_calibration
    from aicore_emu.timing.predict import check_l2

    if not host_seconds > 0:
        raise EmulatorError(f"--host-seconds must be more than 0, not {host_seconds:g}")
    defines: dict[str, Any] = {}
    for text in define:
        name, equals, value = text.partition("=")
        options.add_once(defines, name.strip(), value if equals else None, "--define")
    main = cpp_kernel(file, defines=defines, include=include, auto_sync=auto_sync)
    others = [cpp_kernel(other).path for other in source]
    launch = launch_options(
        checks=checks,
        threads=threads,
        saturate=saturate,
        trace_nan=trace_nan,
        work_limit=work_limit,
    )
    rules = read_suppressions(suppressions)
    run = ProgramRun(
        options=launch,
        suppressions=rules,
        l2=check_l2(l2),
        calibration=find_calibration(calibration),
        tell=lambda event: show(render_event(event)),
        program=CppProgram(main, others, chips.soc(soc)),
    )
    outcome = run.run(arguments, host_seconds)
    with printing():
        show(render_outcome(outcome, rules))
    if not outcome.ok:
        raise Exit(1)
