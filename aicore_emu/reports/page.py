"""The HTML report: one page that loads nothing and runs nothing."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.errors import EmulatorError, extra
from aicore_emu.files.atomic import atomic_write
from aicore_emu.reports.fields import shown_fields
from aicore_emu.reports.line_times import core_heading, line_rows
from aicore_emu.reports.time_text import describe_spread
from aicore_emu.timing.calibration import Calibration
from aicore_emu.timing.profile import Profile
from aicore_emu.timing.timeline import Timeline


def require_libraries() -> None:
    if not (find_spec("matplotlib") and find_spec("jinja2")):
        raise EmulatorError(f"a report needs Matplotlib and Jinja, from {extra('report')}")


def write_page(
    path: Path,
    report: Mapping[str, Any],
    soc: Chip,
    profile: Profile | None,
    lines: Sequence[Timeline],
    calibration: Calibration,
) -> None:
    import jinja2

    from aicore_emu.reports import charts

    drawn: dict[str, charts.Chart | None] = {}
    with charts.style():
        if report["shares"]:
            drawn["shares"] = charts.shares(report["shares"])
        if report["budgets"]:
            drawn["memory"] = charts.memory_map(report["budgets"])
        if profile:
            drawn["timeline"] = charts.timeline(profile, lines)
            drawn["cores"] = charts.utilisation(profile)
            drawn["roofline"] = charts.roofline(profile, soc, calibration.values(soc.family))
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))
    spread = profile and describe_spread(report)
    by_line = [(core_heading(core), line_rows(core)) for core in report.get("by_line", ())]
    page = template.render(
        report=report,
        fields=shown_fields(report),
        profile=profile,
        charts=drawn,
        spread=spread,
        by_line=by_line,
    )
    with atomic_write(path) as stream:
        stream.write(page.encode(errors="replace"))
