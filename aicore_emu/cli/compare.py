"""`compare`: two strategies side by side."""

from pathlib import Path
from typing import Annotated

from aicore_emu.cli import options, sweep_flags
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.errors import EmulatorError, extra

Sweeps = Annotated[
    list[Path],
    options.file_argument("SWEEP [SWEEP]", "One sweep of two strategies, or two sweeps."),
]
Strategies = Annotated[
    list[str] | None, sweep_flags.many("--strategy", "NAME", "Which two, and in which order.")
]
Plot = Annotated[
    Path | None, options.file_option(help="Plot the speed-up, as .png, .svg, .pdf or .html.")
]


def command(
    sweeps: Sweeps, strategies: Strategies = None, plot: Plot = None, as_json: options.Json = False
) -> None:
    """Show the predicted times of two strategies side by side."""
    from aicore_emu.reports.sweep_text import render_side_by_side
    from aicore_emu.sweeps.side_by_side import side_by_side

    check_destinations([plot], sweeps)
    report = side_by_side(sweeps, sweep_flags.listed(strategies))
    if plot:
        try:
            from aicore_emu.reports.speedup_plot import write_plot
        except ModuleNotFoundError as error:
            raise EmulatorError(f"{error}; plots need {extra('report')}") from None

        write_plot(plot, report)
    options.finish(report | {"saved": [str(plot)] if plot else []}, render_side_by_side, as_json)
