"""`calibrate`: fit the clock to measurements."""

from collections.abc import Sequence
from pathlib import Path

import click

from aicore_emu.cli import options
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.errors import EmulatorError
from aicore_emu.files.paths import user_path


@click.command()
@click.argument(
    "measurements",
    type=user_path,
    required=False,
    metavar="[FILE]",
    help="Measured times, as CSV or JSON Lines. Without it, list the constants and the errors.",
)
@options.file_option("--out", help="Where the calibration goes.")
@click.option(
    "--op",
    "ops",
    multiple=True,
    metavar="FILE.py[:NAME]",
    help="Your own operator, which rows may name.",
)
@click.option("--name", metavar="TEXT", help="By default, that of the file.")
@options.file_option("--base", help="Start from this calibration, not the built-in one.")
@click.option("--fresh", is_flag=True, help="Start from constants that were never fitted.")
@click.option(
    "--fit", multiple=True, metavar="CONSTANT", help="Fit only this constant. May be repeated."
)
@click.option(
    "--folds",
    type=click.IntRange(0, 100),
    default=5,
    metavar="N",
    help="Folds of cross-validation; 0 for none.",
)
@options.as_json
def command(
    measurements: Path | None,
    out: Path | None,
    ops: Sequence[str],
    name: str | None,
    base: Path | None,
    fresh: bool,
    fit: Sequence[str],
    folds: int,
    as_json: bool,
) -> None:
    """Fit the clock's constants to times measured on a chip."""
    from aicore_emu.reports.calibration import describe_calibration, render_calibration
    from aicore_emu.timing.calibration import Calibration, find_calibration

    if fresh and base:
        raise EmulatorError("give --fresh or --base, not both")
    start = Calibration(name="unfitted", fresh=True) if fresh else find_calibration(base)
    if measurements is None:
        if out or fit or name:
            raise EmulatorError("name the file of measurements to fit to")
        options.finish(describe_calibration(start), render_calibration, as_json)
        return
    check_destinations([out], [measurements, *(ops)])  # --base may be refined in place
    name = name or (out or measurements).stem
    if not name.isprintable():
        raise EmulatorError("--name must be one line of text")

    from aicore_emu.calibrate.fitting import calibrate
    from aicore_emu.calibrate.measurements import read_measurements
    from aicore_emu.operators.registry import find_operator

    with options.keep_stdout_clean(as_json):
        rows, skipped = read_measurements(measurements, [*map(find_operator, ops)])
        if not rows:
            hint = f"; no operator is named {', '.join(skipped)}" if skipped else ""
            raise EmulatorError(f"{measurements} has no measurement to fit to{hint}")
        fitted = calibrate(rows, start, name, dict.fromkeys(fit), folds)
    if out:
        fitted.save(out)
    outcome = {"skipped": skipped, "saved": out and str(out)}
    options.finish({**describe_calibration(fitted, start), **outcome}, render_calibration, as_json)
