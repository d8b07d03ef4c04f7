"""`run`: an operator on random data or files, with a verdict on its outputs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from aicore_emu.cli import operator_flags, options, time_flags, tolerance_flags
from aicore_emu.defaults import DEFAULT_CHECKS


@click.command(cls=operator_flags.OperatorCommand)
@operator_flags.one_case
@click.option(
    "--input",
    "inputs",
    multiple=True,
    metavar="NAME=FILE[:TENSOR]",
    help="An input from a .npy, .npz, .safetensors or raw .bin file. The rest are random.",
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, metavar="N", help="The seed of the random inputs."
)
@click.option(
    "--expect",
    multiple=True,
    metavar="NAME=FILE[:TENSOR]",
    help="Compare an output with a device dump or golden file instead of the reference.",
)
@tolerance_flags.atol
@tolerance_flags.rtol
@click.option(
    "--no-reference", is_flag=True, help="Skip the reference and the notes, for time and memory."
)
@click.option(
    "--save",
    multiple=True,
    metavar="[NAME=]FILE",
    help="Write the outputs to .npz or .safetensors, or one tensor to .npy or .bin.",
)
@click.option(
    "--keep-going",
    is_flag=True,
    help="Compare and save the outputs after errors that stopped no core.",
)
@time_flags.l2
@time_flags.calibration
@time_flags.trace
@time_flags.trace_limit
@time_flags.pipe_csv
@time_flags.page
@time_flags.by_line
@options.checks(default=DEFAULT_CHECKS)
@click.option(
    "--engine",
    default="emulated",
    metavar="emulated|direct",
    help="direct gives the same values sooner, but runs no kernel, no checks and no clock.",
)
@click.option(
    "--saturate/--no-saturate",
    default=None,
    help="Clamp float16 and bfloat16 results that would overflow to infinity.",
)
@click.option(
    "--trace-nan", is_flag=True, help="Report the line at which each core's first NaN arises."
)
@click.option(
    "--work-limit",
    type=click.IntRange(1),
    metavar="N",
    help="Units of work after which a core is a runaway.",
)
@options.threads
@click.option("--python", is_flag=True, help="Run the kernel as Python, for print and pdb.")
@click.option(
    "--python-core",
    type=click.IntRange(0),
    multiple=True,
    metavar="N",
    help="Run only this core as Python. May be repeated.",
)
@options.suppressions
@options.as_json
@click.pass_context
def command(
    ctx: click.Context,
    inputs: Sequence[str],
    seed: int,
    expect: Sequence[str],
    atol: Sequence[str],
    rtol: Sequence[str],
    no_reference: bool,
    save: Sequence[str],
    keep_going: bool,
    l2: str,
    calibration: Path | None,
    trace: Path | None,
    trace_limit: int,
    pipe_csv: Path | None,
    page: Path | None,
    by_line: bool,
    checks: str,
    engine: str,
    saturate: bool | None,
    trace_nan: bool,
    work_limit: int | None,
    threads: int | None,
    python: bool,
    python_core: Sequence[int],
    suppressions: Path | None,
    as_json: bool,
    **_case: Any,
) -> None:
    """Run an operator, compare its outputs with the reference, and predict its time."""
    from aicore_emu.cli.request import Request, render
    from aicore_emu.cli.run_job import RunJob
    from aicore_emu.runtime.results import launch_options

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
            checks=checks,
            threads=threads,
            python=python_core or python,
            saturate=clamp,
            trace_nan=trace_nan,
            work_limit=work_limit,
        )
        report = job.run(engine, launch, timing, seed, use_reference=not no_reference)
    options.finish(report, render, as_json)
