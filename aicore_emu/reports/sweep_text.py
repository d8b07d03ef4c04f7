"""The printed reports of `sweep` and `regress`."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.text import Text

from aicore_emu.errors import FaultKind
from aicore_emu.reports.output import (
    Line,
    columns,
    counted,
    dim,
    printable,
    render_silenced,
    sections,
)

Document = Mapping[str, Any]
_MOST_GROUPS = 5
_STYLES = {"fail": "bold red", "warn": "yellow", "note": "green"}


def _groups(groups: Sequence[Document], style: str, commands: bool = True) -> list[Line]:
    lines: list[Line] = []
    for group in groups[:_MOST_GROUPS]:
        what = printable(group["what"])
        lines.append(Text.assemble((counted(group["count"], "case"), style), f"  {what}"))
        example = group.get("shrunk", group)
        lines.append(Text.assemble(dim("  smallest  "), printable(group["case"])))
        if "shrunk" in group:
            lines.append(Text.assemble(dim("  shrunk to "), printable(example["case"])))
        if example["detail"] != group["what"]:
            lines.append(f"  {printable(example['detail'])}")
        if commands:
            lines.append(Text(f"  {printable(example['command'])}", "cyan"))
    if rest := groups[_MOST_GROUPS:]:
        cases = counted(sum(group["count"] for group in rest), "case")
        lines.append(dim(f"and {cases} in {counted(len(rest), 'more group')}; --json lists them"))
    return lines


def _counts(counts: Mapping[str, int]) -> list[Text]:
    return columns([[f"{count:,}", name] for name, count in counts.items()], ">")


def render_sweep(report: Document) -> list[Text]:
    resumed = f" ({report['resumed']:,} from an earlier try)" if report["resumed"] else ""
    verdict = Text("no faults", "green")
    if report["broken"]:
        verdict = Text(f"{counted(report['broken'], 'case')} failed", "bold red")
    elif report["impure"]:
        verdict = Text("the rows cannot be relied on", "bold red")
    elif unchecked := report["warnings"].get(FaultKind.DATA_NEEDED):
        cases = counted(unchecked, "case")
        lacking = f"in {cases} the kernel read data that a dry run lacks; --depth values decides"
        verdict = Text(lacking, "yellow")
    elif report["refused"] == report["cases"]:
        verdict = Text("every case was refused", "yellow")
    elif report["depth"] == "tiling":
        verdict = dim("tilings only; nothing was run")
    if silenced := sum(report["silenced"].values()):
        verdict.append(f"; {counted(silenced, 'finding')} silenced")
    return [
        Text(f"{counted(report['cases'], 'row')} in {' and '.join(report['saved'])}{resumed}"),
        *sections(
            [
                ("Templates", _counts(report["templates"])),
                ("Warnings", _counts(report["warnings"])),
                ("Silenced", render_silenced(report["silenced"], report["unused_rules"])),
                ("Refused", _groups(report["refusals"], "yellow", commands=False)),
                ("Crashes", _groups(report["crashes"], "bold red")),
                ("Impure", [printable(finding) for finding in report["impure"]]),
                ("Faults", _groups(report["faults"], "bold red")),
                ("Values", _groups(report["values"], "bold red")),
                ("Verdict", [verdict]),
            ]
        ),
    ]


def render_regression(report: Document) -> list[Text]:
    parts: list[tuple[str, Sequence[Line]]] = []
    for cause in report["causes"]:
        fails = cause["verdict"] == "fail"
        lines = _groups(cause["groups"], _STYLES[cause["verdict"]], commands=fails)
        parts.append((cause["title"] + " (fails)" * fails, lines))
    time: list[Line] = []
    if report["calibrations"]:
        was, now = map(printable, report["calibrations"])
        time.append(Text(f"not compared: the calibration was {was}, and is {now}", "yellow"))
    if report["time_ratio"] not in (None, 1):
        time.append(f"{report['time_ratio'] - 1:+.1%} predicted, as a geometric mean")
    cases = counted(report["cases"], "case")
    if report.get("updated"):
        verdict = [Text(f"accepted: {report['changed']:,} of {cases} changed", "green")]
    elif report["failed"]:
        verdict = [Text(f"{report['failed']:,} of {cases} regressed", "bold red")]
    else:
        changed = f"{report['changed']:,} of {cases} changed" if report["changed"] else cases
        verdict = [Text(f"no regression: {changed}", "green")]
    if report["broken"] and report["ok"]:
        broken = counted(report["broken"], "case")
        verdict.append(Text(f"the baseline holds faults or wrong values in {broken}", "yellow"))
    return sections([*parts, ("Time", time), ("Verdict", verdict)])[1:]
