"""`tune`: the tiling of least predicted time."""

from pathlib import Path
from typing import Annotated

import typer

from aicore_emu.cli import options, sweep_flags, time_flags
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.cli.progress import count_cases
from aicore_emu.cli.tolerance_flags import Atol, Rtol, parse_bounds
from aicore_emu.defaults import DEFAULT_BUDGET

COMMAND_CLASS = sweep_flags.CrossingCommand

Strategy = Annotated[
    str | None, typer.Option("--strategy", metavar="NAME", help="The strategy to beat.")
]
Vary = Annotated[
    list[str] | None,
    sweep_flags.many(
        "--vary",
        "FIELD=VALUES",
        "Search a field, block_dim, soc.cores or soc.ub_size over 1,2,4 or LOW..HIGH[:STEP|:xN]; "
        "or derive it, as block_dim=ceil_div(total,perCore).",
    ),
]
Data = Annotated[
    str,
    typer.Option(
        metavar="normal|extremes", help="With normal, a winner need not be right on extreme data."
    ),
]
Budget = Annotated[
    int,
    typer.Option(
        min=16, max=10**6, metavar="N", help="Tilings of one template; a larger space is sampled."
    ),
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="For that sample.")]
Save = Annotated[
    Path | None,
    options.file_option(
        "--save",
        "--out",
        help="The winner as .bin or .hex, or the winners as a strategy, in .json or .jsonl.",
    ),
]


def command(
    ctx: typer.Context,
    op: options.Op,
    shapes: sweep_flags.Shapes = None,
    tokens: sweep_flags.Tokens = None,
    socs: sweep_flags.Socs = None,
    cores: sweep_flags.Cores = None,
    ub_sizes: sweep_flags.UbSizes = None,
    strategy: Strategy = None,
    vary: Vary = None,
    data: Data = "extremes",
    atol: Atol = None,
    rtol: Rtol = None,
    l2: time_flags.L2 = "cold",
    calibration: time_flags.Calibration = None,
    budget: Budget = DEFAULT_BUDGET,
    seed: Seed = 0,
    save: Save = None,
    jobs: sweep_flags.Jobs = None,
    suppressions: options.Suppressions = None,
    as_json: options.Json = False,
) -> None:
    """Search for the sound tiling of least predicted time."""
    from aicore_emu.reports.sweep_text import render_tuning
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
            Variations.parse(vary or ()),
        )
        workers = Workers(jobs=jobs, progress=progress)
        report = tune_all(plan.requests(tuner.references), tuner, workers, save)
    options.finish(report, render_tuning, as_json)
