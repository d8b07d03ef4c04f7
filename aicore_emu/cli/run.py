"""`run`: an operator on random data or files, with a verdict on its outputs."""

from typing import Annotated

import typer

from aicore_emu.cli import dump_flags, options, time_flags
from aicore_emu.cli.operator_flags import OperatorCommand
from aicore_emu.cli.tolerance_flags import Atol, Rtol
from aicore_emu.defaults import DEFAULT_CHECKS, DEFAULT_TRACED

COMMAND_CLASS = OperatorCommand

Input = Annotated[
    list[str] | None,
    typer.Option(
        "--input",
        metavar="NAME=FILE[:TENSOR]",
        help="An input from a .npy, .npz, .safetensors or raw .bin file. The rest are random.",
    ),
]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The seed of the random inputs.")]
Expect = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=FILE[:TENSOR]",
        help="Compare an output with a device dump or golden file instead of the reference.",
    ),
]
NoReference = Annotated[
    bool,
    typer.Option("--no-reference", help="Skip the reference and the notes, for time and memory."),
]
Save = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[NAME=]FILE",
        help="Write the outputs to .npz or .safetensors, or one tensor to .npy or .bin.",
    ),
]
KeepGoing = Annotated[
    bool,
    typer.Option(
        "--keep-going", help="Compare and save the outputs after errors that stopped no core."
    ),
]
Python = Annotated[
    bool, typer.Option("--python", help="Run the kernel as Python, for print and pdb.")
]
PythonCore = Annotated[
    list[int] | None,
    typer.Option(min=0, metavar="N", help="Run only this core as Python. May be repeated."),
]
Engine = Annotated[
    str,
    typer.Option(
        metavar="emulated|direct",
        help="direct gives the same values sooner, but runs no kernel, no checks and no clock.",
    ),
]
TraceNan = Annotated[
    bool, typer.Option("--trace-nan", help="Report the line at which each core's first NaN arises.")
]
WorkLimit = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Units of work after which a core is a runaway."),
]
Saturate = Annotated[
    bool | None,
    typer.Option(
        "--saturate/--no-saturate",
        help="Clamp float16 and bfloat16 results that would overflow to infinity.",
        show_default=False,
    ),
]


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
    inputs: Input = None,
    seed: Seed = 0,
    expect: Expect = None,
    atol: Atol = None,
    rtol: Rtol = None,
    no_reference: NoReference = False,
    save: Save = None,
    keep_going: KeepGoing = False,
    l2: time_flags.L2 = "cold",
    calibration: time_flags.Calibration = None,
    trace: time_flags.Trace = None,
    trace_limit: time_flags.TraceLimit = DEFAULT_TRACED,
    pipe_csv: time_flags.PipeCsv = None,
    page: time_flags.Report = None,
    by_line: time_flags.ByLine = False,
    checks: options.Checks = DEFAULT_CHECKS,
    engine: Engine = "emulated",
    saturate: Saturate = None,
    trace_nan: TraceNan = False,
    work_limit: WorkLimit = None,
    threads: options.Threads = None,
    python: Python = False,
    python_core: PythonCore = None,
    suppressions: options.Suppressions = None,
    as_json: options.Json = False,
) -> None:
    """Run an operator, compare its outputs with the reference, and predict its time."""
    from aicore_emu.cli.request import Request
    from aicore_emu.cli.run_job import RunJob
    from aicore_emu.reports.case_text import render_case
    from aicore_emu.runtime.execute import launch_options

    with options.keep_stdout_clean(as_json):
        timing = time_flags.Timing(l2, calibration, trace, trace_limit, pipe_csv, page, by_line)
        request = Request.from_flags(ctx)
        job = RunJob(
            request,
            inputs=inputs,
            expect=expect,
            atol=atol,
            rtol=rtol,
            save=save,
            keep_going=keep_going,
        )
        clamp = bool(getattr(job.case.params, "saturate", saturate))
        launch = launch_options(
            checks,
            threads,
            python_core or python,
            clamp,
            trace_nan=trace_nan,
            work_limit=work_limit,
        )
        report = job.run(engine, launch, timing, seed, use_reference=not no_reference)
    options.finish(report, render_case, as_json)
