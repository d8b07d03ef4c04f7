"""`explore`: a search for a case that breaks an operator."""

from pathlib import Path
from typing import Annotated

import typer

from aicore_emu.cli import options, sweep_flags
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.cli.progress import count_cases
from aicore_emu.errors import EmulatorError

COMMAND_CLASS = sweep_flags.CrossingCommand

Seconds = Annotated[
    float | None, typer.Option(metavar="N", help="How long to search; 30 unless --cases is given.")
]
Cases = Annotated[int | None, typer.Option(metavar="N", help="How many cases to run.")]
Seed = Annotated[int, typer.Option(metavar="N", help="With --cases, it decides the whole search.")]
Where = Annotated[
    list[str] | None,
    sweep_flags.many("--where", "RULE", "What every case must meet, as 'shape[-1] % 16 == 0'."),
]
Ranges = Annotated[
    list[str] | None,
    sweep_flags.many("--range", "NAME=LOW..HIGH", "Bounds, as 'shape[-1]=1..4096'."),
]
NoReference = Annotated[bool, typer.Option("--no-reference", help="Compare no values.")]
FailFast = Annotated[bool, typer.Option("--fail-fast", help="Stop at the first finding.")]
Out = Annotated[
    Path | None, options.file_option(help="Save few cases that cover all, as a baseline.")
]
Lcov = Annotated[Path | None, options.file_option(help="Save the coverage as an lcov file.")]


def command(
    ctx: typer.Context,
    op: options.Op,
    seconds: Seconds = None,
    cases: Cases = None,
    seed: Seed = 0,
    where: Where = None,
    ranges: Ranges = None,
    soc: options.Soc = None,
    cores: options.Cores = None,
    ub_size: options.UbSize = None,
    strategy: options.Strategy = None,
    no_reference: NoReference = False,
    fail_fast: FailFast = False,
    out: Out = None,
    lcov: Lcov = None,
    jobs: sweep_flags.Jobs = None,
    scheduler: sweep_flags.Scheduler = None,
    suppressions: options.Suppressions = None,
    as_json: options.Json = False,
) -> None:
    """Search for a shape that breaks an operator, and say what of it never ran.

    An operator's own flag holds that parameter to the values given. --shape gives an example.
    """
    from aicore_emu.files.atomic import atomic_write
    from aicore_emu.reports.explore_text import render_exploration
    from aicore_emu.sweeps.explore.constraints import range_as_constraint
    from aicore_emu.sweeps.explore.job import Job
    from aicore_emu.sweeps.runner import Workers

    if out and out.suffix.lower() == ".csv":
        raise EmulatorError("--out saves a baseline, which is JSON Lines; name it .jsonl")
    check_destinations([out, lcov], [op, soc, strategy, suppressions])
    with options.keep_stdout_clean(as_json):
        job = Job(
            op=op,
            options=sweep_flags.crossed_options(ctx, op),
            where=[*(where or ()), *map(range_as_constraint, ranges or ())],
            soc=soc,
            cores=cores,
            ub_size=ub_size,
            strategy=strategy,
            suppressions=suppressions,
            seconds=seconds,
            cases=cases,
            seed=seed,
            values=not no_reference,
            fail_fast=fail_fast,
        )
        with count_cases("cases" if cases else "seconds") as progress:
            found = job.run(Workers(jobs=jobs, scheduler=scheduler, progress=progress), out)
    saved = [f"{out}, a baseline of {len(found.cover)} cases"] if out else []
    if lcov:
        with atomic_write(lcov) as stream:
            stream.write(found.coverage.lcov().encode(errors="surrogateescape"))
        saved.append(str(lcov))
    options.finish(found.document() | {"saved": saved}, render_exploration, as_json)
