"""The report of `calibrate`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from rich.text import Text

from aicore_emu.chips import Family
from aicore_emu.reports.output import Line, columns, counted, dim, sections
from aicore_emu.timing.calibration import Calibration
from aicore_emu.timing.constants import CONSTANTS


def describe_calibration(
    calibration: Calibration, before: Calibration | None = None
) -> dict[str, Any]:
    """All the constants, or only those that differ from `before`."""
    constants: dict[str, list[dict[str, Any]]] = {}
    for family in Family:
        old = before.values(family) if before else {}
        constants[family.value] = [
            {
                "name": name,
                "value": value,
                "before": old.get(name),
                "origin": _origin(calibration, family, name),
                "meaning": CONSTANTS[family][name].meaning,
            }
            for name, value in calibration.values(family).items()
            if value != old.get(name)
        ]
    accuracy = [asdict(entry) for entry in calibration.accuracy]
    return {"calibration": str(calibration), "constants": constants, "accuracy": accuracy}


def _origin(calibration: Calibration, family: Family, name: str) -> str:
    if name in calibration.changes.get(family, ()):
        return "fitted" if any(each.family == family for each in calibration.accuracy) else "set"
    if name in calibration.inherited(family):
        return "fitted"
    return CONSTANTS[family][name].origin.replace("fitted", "guessed")


def render_calibration(report: Mapping[str, Any]) -> list[Text]:
    parts = [
        (family, columns([_constant(each) for each in own], "<><<"))
        for family, own in report["constants"].items()
    ]
    heading: list[Line] = ["", "", "", "", dim("fitted"), dim("cross-validated")]
    errors = [_errors(each) for each in report["accuracy"]]
    if errors:
        legend = dim("relative error at the median / the 90th percentile")
        parts.append(("Errors", [legend, *columns([heading, *errors], "<<<>>>")]))
    skipped = report.get("skipped", {}).items()
    parts.append(
        ("Skipped", [Text(f"{counted(n, 'row')} of {op}: no such operator") for op, n in skipped])
    )
    if "saved" in report:
        parts.append(("Saved", [Text(report["saved"] or "nothing; give --out FILE to keep it")]))
    return [Text(f"calibration {report['calibration']}", "bold"), *sections(parts)]


def _constant(each: Mapping[str, Any]) -> list[Line]:
    note = each["origin"] if each["before"] is None else f"was {each['before']:g}"
    return [each["name"], f"{each['value']:g}", dim(note), dim(each["meaning"])]


def _errors(each: Mapping[str, Any]) -> list[Line]:
    pairs = (each["median"], each["p90"]), (each["held_out_median"], each["held_out_p90"])
    figures = ["-" if None in pair else "{:.1%} / {:.1%}".format(*pair) for pair in pairs]
    return [str(each["op"]), str(each["soc"]), f"{each['l2']} L2", f"{each['rows']} rows", *figures]
