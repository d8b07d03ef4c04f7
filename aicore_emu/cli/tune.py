"""`tune`: the tiling of least predicted time."""

from collections.abc import Sequence
from pathlib import Path

import click

from aicore_emu.cli import options, sweep_flags, time_flags, tolerance_flags
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.cli.progress import count_cases
from aicore_emu.cli.tolerance_flags import parse_bounds
from aicore_emu.defaults import DEFAULT_BUDGET


@click.command(cls=sweep_flags.CrossingCommand)
@options.op
@sweep_flags.shapes
@sweep_flags.tokens
@sweep_flags.socs
@sweep_flags.cores
@sweep_flags.ub_sizes
@click.option("--strategy", metavar="NAME", help="The strategy to beat.")
@sweep_flags.many(
    "--vary",
    metavar="FIELD=VALUES",
    help="Search a field, block_dim, soc.cores or soc.ub_size over 1,2,4 or LOW..HIGH[:STEP|:xN]; "
    "or derive it, as block_dim=ceil_div(total,perCore).",
)
@click.option(
    "--data",
    default="extremes",
    metavar="normal|extremes",
    help="With normal, a winner need not be right on extreme data.",
)
@tolerance_flags.atol
@tolerance_flags.rtol
@time_flags.l2
@time_flags.calibration
@click.option(
    "--budget",
    type=click.IntRange(16, 10**6),
    default=DEFAULT_BUDGET,
    metavar="N",
    help="Tilings of one template; a larger space is sampled.",
)
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="For that sample."
)
@options.file_option(
    "--save",
    "--out",
    help="The winner as .bin or .hex, or the winners as a strategy, in .json or .jsonl.",
)
@sweep_flags.jobs
@options.suppressions
@options.as_json
@click.pass_context
def command(
    ctx: click.Context,
    op: str,
    shapes: Sequence[str],
    tokens: Sequence[str],
    socs: Sequence[str],
    cores: Sequence[str],
    ub_sizes: Sequence[str],
    strategy: str | None,
    vary: Sequence[str],
    data: str,
    atol: Sequence[str],
    rtol: Sequence[str],
    l2: str,
    calibration: Path | None,
    budget: int,
    seed: int,
    save: Path | None,
    jobs: int | None,
    suppressions: Path | None,
    as_json: bool,
) -> None:
    """Search for the sound tiling of least predicted time."""
    from aicore_emu.reports.speedup_text import render_tuning
    from aicore_emu.sweeps.references import References
    from aicore_emu.sweeps.rows import DATA, one_of
    from aicore_emu.sweeps.runner import Workers
    from aicore_emu.sweeps.tune_job import Tuner, tune_all
    from aicore_emu.sweeps.variations import Variations
    from aicore_emu.timing.calibration import find_calibration

    with options.keep_stdout_clean(as_json), count_cases() as progress:
        plan = sweep_flags.make_plan(
            *(ctx, op, shapes, tokens, socs, cores, ub_sizes),
            strategies=[strategy] if strategy else [],
            atol=parse_bounds(atol, "--atol"),
            rtol=parse_bounds(rtol, "--rtol"),
            l2=l2,
            suppressions=suppressions,
        )
        check_destinations([save], [calibration, suppressions, *plan.names])
        tuner = Tuner(
            References(Path.cwd()),
            find_calibration(calibration),
            budget,
            seed,
            DATA[:1] if one_of("data", data, DATA) == DATA[0] else DATA,
            Variations.parse(vary),
        )
        workers = Workers(jobs=jobs, progress=progress)
        report = tune_all(plan.requests(tuner.references), tuner, workers, save)
    options.finish(report, render_tuning, as_json)
