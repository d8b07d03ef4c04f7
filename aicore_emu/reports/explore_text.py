"""The printed report of `explore`."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.text import Text

from aicore_emu.reports.output import Line, columns, counted, dim, printable, sections, spans

Document = Mapping[str, Any]
_MOST_SHOWN = 8
_LONGEST_REFUSAL = 160
_HOW_TO_GUARD = (
    "If such cases are not meant, refuse them in the tiling or exclude them with --where."
)


def _first(lines: Sequence[Line]) -> list[Line]:
    rest = [dim(f"and {len(lines) - _MOST_SHOWN} more; --json lists them")]
    return [*lines[:_MOST_SHOWN], *(rest if lines[_MOST_SHOWN:] else ())]


def _told(findings: Sequence[Document], style: str) -> list[Line]:
    lines: list[Line] = []
    for finding in findings:
        count = dim(f"  ({counted(finding['cases'], 'case')} failed so)")
        lines.append(Text.assemble((printable(finding["case"]), style), count))
        report = finding["report"].split("\n")
        if finding["doubt"]:
            report = [report[0], f"in doubt: {finding['doubt']}"]
        if finding["caveat"]:
            report.append(f"perhaps a case to refuse: {finding['caveat']}")
        lines += (f"  {printable(line)}" for line in report)
        lines.append(Text(f"  {printable(finding['command'])}", "cyan"))
    return lines


def _tried(report: Document) -> list[Line]:
    tally = report["tally"]
    parts = {
        "refused": "were refused",
        "huge": "had 2^31 elements or more",
        "cut_short": "ran only each core's first steps",
        "lacked_data": "read data that a dry run lacks, and went on without",
        "compared": "had their values compared with the reference",
    }
    rows = [[f"{tally[key]:,}", text] for key, text in parts.items() if tally.get(key)]
    unchecked = [] if tally.get("compared") else [dim("no values were compared")]
    return [*columns(rows, ">"), *unchecked]


def _keys(report: Document) -> list[Line]:
    several = len({each["soc"] for each in report["keys"]}) > 1
    rows = [
        [
            f"{each['cases']:,}",
            f"key {each['key']}",
            printable(each["template"]),
            each["soc"] * several,
        ]
        for each in sorted(report["keys"], key=lambda each: -each["cases"])
    ]
    never = set(report["keys_never_run"]) - set(report["coverage"]["unchosen_keys"])
    lacking = [Text(f"never chosen: {spans(sorted(never), 24)}", "yellow")] if never else []
    return [*_first(columns(rows, ">")), *lacking]


def render_exploration(report: Document) -> list[Text]:
    verdict = Text("nothing found", "green")
    if report["findings"]:
        verdict = Text(counted(len(report["findings"]), "finding"), "bold red")
    unguarded = [each for each in report["findings"] if each["caveat"]]
    if unguarded:
        verdict.append(f"; {len(unguarded)} in cases that the host side perhaps should refuse")
    if report["unreached"]:
        verdict.append("; not all was reached", "yellow")
    if report["doubts"]:
        verdict.append(f"; {counted(len(report['doubts']), 'failure')} in doubt", "yellow")
    refusals = [
        [f"{count:,}", printable(why)[:_LONGEST_REFUSAL]]
        for why, count in report["refusals"].items()
    ]
    warnings = [[each["kind"], f"as for {printable(each['case'])}"] for each in report["warnings"]]
    again = f"--seed {report['seed']} --cases {report['cases']}"
    heading = (
        f"{printable(report['op'])}: {counted(report['cases'], 'case')} showed "
        f"{counted(report['tally']['behaviours'], 'behaviour')}"
    )
    return [
        Text.assemble(heading, dim(f"  ({again} repeats this search)" * report["is_repeatable"])),
        *sections(
            [
                ("Learnt", _first([*map(printable, report["learnt"])])),
                ("Cases", _tried(report)),
                ("Refused", _first(columns(refusals, ">"))),
                ("Keys", _keys(report)),
                ("Warnings", columns(warnings)),
                ("Doubts", _told(report["doubts"], "yellow")),
                ("Findings", _told([f for f in report["findings"] if not f["caveat"]], "bold red")),
                (
                    "Unguarded",
                    [*_told(unguarded, "bold red"), *([dim(_HOW_TO_GUARD)] if unguarded else ())],
                ),
                ("Unreached", _first([*map(printable, report["unreached"])])),
                ("Coverage", [*map(printable, report["coverage"]["text"].split("\n"))]),
                ("Saved", report["saved"]),
                ("Verdict", [verdict]),
            ]
        ),
    ]
