"""A sweep as CSV, and a regression test as JUnit XML. Users' text stays text in both."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from aicore_emu.files.atomic import atomic_write
from aicore_emu.reports.output import printable
from aicore_emu.reports.sweep_text import render_regression
from aicore_emu.sweeps.changes import Change
from aicore_emu.sweeps.messages import case_text, command_for
from aicore_emu.sweeps.references import References
from aicore_emu.sweeps.rows import REQUEST_KEYS, Row

_OUTCOME = ("ok", "why", "template", "tiling_key", "block_dim", "workspace", "ub_used", "us")
_ORDER = (*REQUEST_KEYS, *_OUTCOME, "calibration", "faults", "mismatches", "fields")


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        value = "x".join(map(str, value))
    if not isinstance(value, str):
        return value
    text = printable(value)
    # A spreadsheet would run such a cell as a formula.
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _flat(row: Row) -> dict[tuple[str, str], Any]:
    flat: dict[tuple[str, str], Any] = {}
    for key in filter(row.__contains__, _ORDER):
        if key == "faults":
            flat[key, key] = " ".join(f"{f['severity']}:{f['kind']}" for f in row[key])
        elif isinstance(row[key], dict):
            prefix = "" if key == "params" else f"{key}."
            flat |= {(key, prefix + name): value for name, value in row[key].items()}
        else:
            flat[key, key] = row[key]
    return flat


def write_csv(path: Path, read: Callable[[], Iterable[Row]]) -> None:
    """Reads the rows twice, the first time for the columns."""
    found = dict.fromkeys(column for row in read() for column in _flat(row))
    titles = sorted(found, key=lambda column: _ORDER.index(column[0]))
    with atomic_write(path) as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig", newline="")  # Excel needs the BOM
        writer = csv.writer(text)
        writer.writerow(_cell(title) for _, title in titles)
        for flat in map(_flat, read()):
            writer.writerow(_cell(flat.get(column, "")) for column in titles)
        text.detach()


class JUnit:
    """One test case for each row."""

    def __init__(self, name: str, fail_on: frozenset[str], references: References) -> None:
        self.fail_on, self.references = fail_on, references
        self.suite = ElementTree.Element("testsuite", name=printable(name))

    def add(self, row: Row, changes: list[Change]) -> None:
        group = printable(f"{row['op']}.{row.get('strategy', 'default')}")
        name = printable(case_text(row))
        case = ElementTree.SubElement(self.suite, "testcase", classname=group, name=name)
        if not changes:
            return
        lines = [printable(f"{cause}: {what}: {detail}") for cause, what, detail in changes]
        failing = [change for change in changes if change.cause in self.fail_on]
        if failing:
            message = printable(failing[0].detail)
            note = ElementTree.SubElement(case, "failure", type=failing[0].cause, message=message)
        else:
            note = ElementTree.SubElement(case, "system-out")
        note.text = "\n".join([*lines, printable(command_for(row, self.references))])

    def write(self, path: Path, report: Mapping[str, Any]) -> None:
        text = "\n".join(printable(line.plain) for line in render_regression(report))
        ElementTree.SubElement(self.suite, "system-out").text = text
        write_junit(path, [self.suite])


def write_junit(path: Path, suites: Iterable[ElementTree.Element]) -> None:
    """Each suite is given the counts of its cases."""
    root = ElementTree.Element("testsuites")
    for suite in suites:
        suite.set("tests", str(len(suite.findall("testcase"))))
        for count, tag in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
            suite.set(count, str(len(suite.findall(f"testcase/{tag}"))))
        root.append(suite)
    ElementTree.indent(root)
    with atomic_write(path) as stream:
        ElementTree.ElementTree(root).write(stream, "utf-8", xml_declaration=True)
