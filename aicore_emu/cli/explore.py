"""`explore`: a search for a case that breaks an operator."""

from collections.abc import Sequence
from pathlib import Path

import click

from aicore_emu.cli import options, sweep_flags
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.cli.progress import count_cases
from aicore_emu.errors import EmulatorError


@click.command(cls=sweep_flags.CrossingCommand)
@options.op
@click.option(
    "--seconds", type=float, metavar="N", help="How long to search; 30 unless --cases is given."
)
@click.option("--cases", type=int, metavar="N", help="How many cases to run.")
@click.option(
    "--seed", type=int, default=0, metavar="N", help="With --cases, it decides the whole search."
)
@sweep_flags.many(
    "--where", metavar="RULE", help="What every case must meet, as 'shape[-1] % 16 == 0'."
)
@sweep_flags.many(
    "--range", "ranges", metavar="NAME=LOW..HIGH", help="Bounds, as 'shape[-1]=1..4096'."
)
@options.soc
@options.cores
@options.ub_size
@options.strategy
@click.option("--no-reference", is_flag=True, help="Compare no values.")
@click.option("--fail-fast", is_flag=True, help="Stop at the first finding.")
@options.file_option("--out", help="Save few cases that cover all, as a baseline.")
@options.file_option("--lcov", help="Save the coverage as an lcov file.")
@sweep_flags.jobs
@sweep_flags.scheduler
@options.suppressions
@options.as_json
@click.pass_context
def command(
    ctx: click.Context,
    op: str,
    seconds: float | None,
    cases: int | None,
    seed: int,
    where: Sequence[str],
    ranges: Sequence[str],
    soc: str | None,
    cores: int | None,
    ub_size: int | None,
    strategy: str | None,
    no_reference: bool,
    fail_fast: bool,
    out: Path | None,
    lcov: Path | None,
    jobs: int | None,
    scheduler: str | None,
    suppressions: Path | None,
    as_json: bool,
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
            where=[*(where), *map(range_as_constraint, ranges)],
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
