"""`calibrate`: fit the clock to measurements."""

from pathlib import Path
from typing import Annotated

import typer

from aicore_emu.cli import options
from aicore_emu.cli.destinations import check_destinations
from aicore_emu.errors import EmulatorError

Measurements = Annotated[
    Path | None,
    options.file_argument(
        "[FILE]",
        "Measured times, as CSV or JSON Lines. Without it, list the constants and the errors.",
    ),
]
Ops = Annotated[
    list[str] | None,
    typer.Option("--op", metavar="FILE.py[:NAME]", help="Your own operator, which rows may name."),
]
Out = Annotated[Path | None, options.file_option(help="Where the calibration goes.")]
Name = Annotated[str | None, typer.Option(metavar="TEXT", help="By default, that of the file.")]
Base = Annotated[
    Path | None, options.file_option(help="Start from this calibration, not the built-in one.")
]
Fresh = Annotated[
    bool, typer.Option("--fresh", help="Start from constants that were never fitted.")
]
Fit = Annotated[
    list[str] | None,
    typer.Option(metavar="CONSTANT", help="Fit only this constant. May be repeated."),
]
Folds = Annotated[
    int, typer.Option(min=0, max=100, metavar="N", help="Folds of cross-validation; 0 for none.")
]


def command(
    measurements: Measurements = None,
    out: Out = None,
    ops: Ops = None,
    name: Name = None,
    base: Base = None,
    fresh: Fresh = False,
    fit: Fit = None,
    folds: Folds = 5,
    as_json: options.Json = False,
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
    check_destinations([out], [measurements, *(ops or ())])  # --base may be refined in place
    name = name or (out or measurements).stem
    if not name.isprintable():
        raise EmulatorError("--name must be one line of text")

    from aicore_emu.calibrate.fitting import calibrate
    from aicore_emu.calibrate.measurements import read_measurements
    from aicore_emu.operators.registry import find_operator

    with options.keep_stdout_clean(as_json):
        rows, skipped = read_measurements(measurements, [*map(find_operator, ops or ())])
        if not rows:
            hint = f"; no operator is named {', '.join(skipped)}" if skipped else ""
            raise EmulatorError(f"{measurements} has no measurement to fit to{hint}")
        fitted = calibrate(rows, start, name, dict.fromkeys(fit or ()), folds)
    if out:
        fitted.save(out)
    outcome = {"skipped": skipped, "saved": out and str(out)}
    options.finish({**describe_calibration(fitted, start), **outcome}, render_calibration, as_json)
