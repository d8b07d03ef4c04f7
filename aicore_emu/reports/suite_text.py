"""The reports of `check` and `test`, as text and as JUnit XML."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from rich.text import Text

from aicore_emu.reports.output import Line, columns, counted, dim, printable
from aicore_emu.reports.sweep_files import write_junit

Document = Mapping[str, Any]
_MOST_BLOCKERS = 15
_MOST_LINES = 8
_STYLES = {"builds": "green", "passed": "green", "skipped": "dim", "refused": "yellow"}
_STYLES |= {"unjudged": "yellow"}
_ELEMENTS = {"failed": "failure", "crashed": "error", "refused": "error", "skipped": "skipped"}
_ELEMENTS |= {"unjudged": "skipped"}
_WIDTH = len("unjudged  ")


def _status(status: str) -> tuple[str, str]:
    return status.ljust(_WIDTH), _STYLES.get(status, "red")


def _indented(text: str, most: int | None = None) -> Iterator[Line]:
    lines = text.splitlines()
    yield from (" " * _WIDTH + printable(line) for line in lines[:most])
    if most and len(lines) > most:
        yield dim(" " * _WIDTH + f"and {counted(len(lines) - most, 'more line')}")


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)


def render_check(report: Document) -> Iterator[Line]:
    """Alone, a folder shows its whole error. Among many, only its first line."""
    folders = report["folders"]
    for each in folders:
        note = f"  {printable(each['built'])}" if each.get("built") else ""
        yield Text.assemble(_status(each["status"]), printable(each["folder"]), dim(note))
        if each["unemulated"]:
            yield from _indented(f"not emulated: {', '.join(each['unemulated'])}")
        if len(folders) == 1:
            yield from _indented(each["why"] or "")
        elif each["why"] and not each["unemulated"]:
            yield from _indented(each["why"].splitlines()[0])
    counts = report["counts"]
    tried = len(folders) - counts["skipped"]
    summary = f"{counts['builds']:,} of {counted(tried, 'operator')} built for {report['soc']}"
    yield ""
    yield summary + f"; {counts['skipped']:,} skipped" * bool(counts["skipped"])
    if len(folders) > 1 and report["blockers"]:
        rows: list[list[Line]] = [[dim("Commonest blockers"), dim("operators"), dim("alone")]]
        for blocker in report["blockers"][:_MOST_BLOCKERS]:
            rows.append([printable(blocker["name"]), str(blocker["count"]), str(blocker["alone"])])
        yield ""
        yield from columns(rows, " >>")


def _place(case: Document) -> str:
    return f"{case['table']}:{case['line']}" if case["line"] else case["table"] or case["folder"]


def render_test(report: Document) -> Iterator[Line]:
    """Cases that are skipped or refused for one reason share a line."""
    for folder, grouped in groupby(report["cases"], lambda case: case["folder"]):
        cases = list(grouped)
        counts = Counter(case["status"] for case in cases)
        yield Text.assemble((printable(folder), "bold"), f": {_counts(counts)}")
        alike: dict[tuple[str, str], list[Document]] = {}
        for case in cases:
            said = "\n".join(filter(None, [case["why"], *case["notes"]]))
            if said:
                alike.setdefault((case["status"], said), []).append(case)
        for (status, said), (first, *others) in alike.items():
            more = f" and {len(others):,} more" * bool(others)
            place = f"  {printable(_place(first))}"
            yield Text.assemble(_status(status), printable(first["name"]) + more, dim(place))
            yield from _indented(said, _MOST_LINES)
        yield ""
    word = ("ok", "bold green") if report["ok"] else ("FAILED", "bold red")
    nothing = "; no case was run" * (not report["ok"] and not report["ran"])
    yield Text.assemble(word, f": {_counts(report['counts'])} on {report['soc']}{nothing}")


def write_test_junit(path: Path, report: Document) -> None:
    suites = []
    for folder, cases in groupby(report["cases"], lambda case: case["folder"]):
        suites.append(suite := ElementTree.Element("testsuite", name=printable(folder)))
        for case in cases:
            names = {"classname": case["table"] or folder, "name": case["name"]}
            element = ElementTree.SubElement(
                suite, "testcase", {key: printable(name) for key, name in names.items()}
            )
            if tag := _ELEMENTS.get(case["status"]):
                lines = [printable(line) for line in case["why"].splitlines()] or [""]
                ElementTree.SubElement(element, tag, message=lines[0]).text = "\n".join(lines)
            if notes := "\n".join(case["notes"]).splitlines():
                ElementTree.SubElement(element, "system-out").text = "\n".join(
                    map(printable, notes)
                )
    write_junit(path, suites)
