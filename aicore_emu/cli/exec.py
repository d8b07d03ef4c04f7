"""`exec`: a program that has its own `main` and launches."""

from pathlib import Path
from typing import Annotated, Any

import typer

from aicore_emu.cli.options import (
    Checks,
    Soc,
    Suppressions,
    Threads,
    add_once,
    file_argument,
    file_option,
)
from aicore_emu.cli.time_flags import L2, Calibration
from aicore_emu.defaults import DEFAULT_CHECKS
from aicore_emu.errors import EmulatorError

Include = Annotated[
    list[Path] | None,
    file_option("--include", "-I", metavar="DIR", help="A folder of headers. May be repeated."),
]
Define = Annotated[
    list[str] | None,
    typer.Option("--define", "-D", metavar="NAME=VALUE", help="A macro. May be repeated."),
]
Source = Annotated[
    list[Path] | None, file_option("--source", help="Another file to build. May be repeated.")
]


def command(
    file: Annotated[Path, file_argument("FILE", "An Ascend C program, such as add.asc.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[-- ARGS]", help="The program's own arguments.")
    ] = None,
    soc: Soc = None,
    include: Include = None,
    define: Define = None,
    source: Source = None,
    checks: Checks = DEFAULT_CHECKS,
    suppressions: Suppressions = None,
    auto_sync: Annotated[
        bool, typer.Option("--auto-sync/--no-auto-sync", help="The compiler's own flags.")
    ] = True,
    saturate: Annotated[
        bool, typer.Option("--saturate", help="Clamp float16 and bfloat16 overflow.")
    ] = False,
    trace_nan: Annotated[
        bool, typer.Option("--trace-nan", help="Report where the first NaN arises.")
    ] = False,
    threads: Threads = None,
    l2: L2 = "cold",
    calibration: Calibration = None,
    work_limit: Annotated[
        int | None,
        typer.Option("--work-limit", metavar="N", help="The work after which a core runs away."),
    ] = None,
    host_seconds: Annotated[
        float,
        typer.Option("--host-seconds", metavar="S", help="The CPU time that host code may take."),
    ] = 60,
) -> None:
    """Build a program that has a main and <<<...>>> launches, and run it under the checks."""
    from aicore_emu import chips
    from aicore_emu.cpp.kernel import cpp_kernel
    from aicore_emu.cpp.program import CppProgram
    from aicore_emu.files.suppressions import read_suppressions
    from aicore_emu.reports.output import show
    from aicore_emu.reports.program_text import render_event, render_outcome
    from aicore_emu.reports.standard_output import printing
    from aicore_emu.runtime.execute import launch_options
    from aicore_emu.runtime.programs.run import ProgramRun
    from aicore_emu.timing.calibration import find_calibration
    from aicore_emu.timing.predict import check_l2

    if not host_seconds > 0:
        raise EmulatorError(f"--host-seconds must be more than 0, not {host_seconds:g}")
    defines: dict[str, Any] = {}
    for text in define or ():
        name, equals, value = text.partition("=")
        add_once(defines, name.strip(), value if equals else None, "--define")
    main = cpp_kernel(file, defines=defines, include=include or (), auto_sync=auto_sync)
    others = [cpp_kernel(other).path for other in source or ()]
    options = launch_options(
        checks, threads, False, saturate, trace_nan=trace_nan, work_limit=work_limit
    )
    rules = read_suppressions(suppressions)
    run = ProgramRun(
        options=options,
        suppressions=rules,
        l2=check_l2(l2),
        calibration=find_calibration(calibration),
        tell=lambda event: show(render_event(event)),
        program=CppProgram(main, others, chips.soc(soc)),
    )
    outcome = run.run(arguments or (), host_seconds)
    with printing():
        show(render_outcome(outcome, rules))
    if not outcome.ok:
        raise typer.Exit(1)
