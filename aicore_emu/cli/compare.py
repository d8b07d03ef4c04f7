"""`compare`: two strategies side by side."""

from collections.abc import Sequence
from pathlib import Path

import click

from aicore_emu.cli import options, sweep_flags
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.errors import EmulatorError, extra
from aicore_emu.files.paths import user_path


@click.command()
@click.argument(
    "sweeps",
    type=user_path,
    nargs=-1,
    required=True,
    metavar="SWEEP [SWEEP]",
    help="One sweep of two strategies, or two sweeps.",
)
@sweep_flags.many("--strategy", "strategies", metavar="NAME", help="Which two, and in which order.")
@options.file_option("--plot", help="Plot the speed-up, as .png, .svg, .pdf or .html.")
@options.as_json
def command(
    sweeps: Sequence[Path], strategies: Sequence[str], plot: Path | None, as_json: bool
) -> None:
    """Show the predicted times of two strategies side by side."""
    from aicore_emu.reports.speedup_text import render_side_by_side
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
