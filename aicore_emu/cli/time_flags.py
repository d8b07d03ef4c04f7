"""The options with which `run` and `estimate` time a launch, and the files that they write."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aicore_emu.cli import options
from aicore_emu.defaults import DEFAULT_TRACED, TRACED_FOR_LINES

if TYPE_CHECKING:
    from aicore_emu.runtime.execute import Result
    from aicore_emu.runtime.results import LaunchOptions

l2 = click.option(
    "--l2", default="cold", metavar="cold|warm", help="Whether L2 holds the tensors at the start."
)
calibration = options.file_option("--calibration", help="Constants that `calibrate` wrote.")
trace = options.file_option("--trace", help="Write a Chrome trace, for Perfetto.")
trace_limit = click.option(
    "--trace-limit",
    type=click.IntRange(1, 2_000_000),
    default=DEFAULT_TRACED,
    metavar="N",
    help="The most instructions in a trace.",
)
pipe_csv = options.file_option("--pipe-csv", help="Write msprof's PipeUtilization.csv.")
page = options.file_option("--report", "page", help="Write one self-contained HTML page.")
by_line = click.option(
    "--by-line", is_flag=True, help="Show the predicted time of each line of the kernel."
)


class Timing:
    """Refuses what it can when it is made, which is before the kernel runs."""

    def __init__(
        self,
        l2: str,
        calibration: Path | None,
        trace: Path | None,
        trace_limit: int,
        pipe_csv: Path | None,
        report: Path | None,
        by_line: bool = False,
    ) -> None:
        from aicore_emu.timing.calibration import find_calibration
        from aicore_emu.timing.predict import check_l2

        self.l2, self.calibration = check_l2(l2), find_calibration(calibration)
        self.shown, self.by_line = trace_limit if trace or report else 0, by_line
        self.traced = TRACED_FOR_LINES if by_line or report else self.shown
        if pipe_csv and pipe_csv.is_dir():
            pipe_csv /= "PipeUtilization.csv"
        asked = {"--trace": trace, "--pipe-csv": pipe_csv, "--report": report}
        self.paths = {flag: path for flag, path in asked.items() if path}
        if report:
            from aicore_emu.reports.page import require_libraries

            require_libraries()

    def options(self, options: "LaunchOptions") -> "LaunchOptions":
        return replace(options, clock=True, traced=self.traced)

    def complete(self, report: dict[str, Any], result: "Result") -> None:
        """Add the prediction to a finished report, and write the files."""
        from aicore_emu.runtime.execute import has_error
        from aicore_emu.timing.export import write_pipe_csv, write_trace
        from aicore_emu.timing.source_lines import time_by_line
        from aicore_emu.timing.timeline import timelines

        recording, profile, lines, by_line = result.launch.recording, None, [], []
        if recording is None or has_error(result.faults):
            report["untimed"] = "a launch with errors is not timed"
        elif not (recording.complete or report["dry"]):  # the values still deserve their verdict
            report["untimed"] = "the launch issues too much to be timed"
        else:
            profile = result.predict(l2=self.l2, calibration=self.calibration)
            if self.shown:
                cores = len(recording.traces)
                most = [-(-self.shown // cores)] * cores
                lines = timelines(recording, self.l2, self.calibration, most)
            if self.by_line or "--report" in self.paths:
                by_line = [c.to_json() for c in time_by_line(profile, recording, self.calibration)]
        if self.by_line:
            report["by_line"] = by_line
        report["profile"] = profile and profile.to_json()

        written = report.setdefault("written", [])
        if profile and (path := self.paths.get("--trace")):
            write_trace(path, profile, lines)
            left_out = sum(line.left_out for line in lines)
            note = f" (less {left_out:,} instructions; see --trace-limit)" if left_out else ""
            written.append({"path": str(path), "what": f"the trace{note}"})
        if profile and (path := self.paths.get("--pipe-csv")):
            write_pipe_csv(path, profile)
            written.append({"path": str(path), "what": "pipe utilisation"})
        if path := self.paths.get("--report"):
            from aicore_emu.reports.page import write_page

            shown = report | {"by_line": by_line}
            write_page(path, shown, result.soc, profile, lines, self.calibration)
            written.append({"path": str(path), "what": "the report"})
