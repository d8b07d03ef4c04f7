"""The printed report of `run`, `tile` and `estimate`."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from rich.text import Text

from aicore_emu.errors import FaultKind
from aicore_emu.host_memory import format_bytes
from aicore_emu.operators.tolerance import Tolerance
from aicore_emu.reports.dump import render_dump
from aicore_emu.reports.fields import shown_fields
from aicore_emu.reports.line_times import render_lines
from aicore_emu.reports.output import (
    Line,
    columns,
    counted,
    dim,
    printable,
    render_silenced,
    sections,
    spans,
)
from aicore_emu.reports.shares import name_cores, summarise
from aicore_emu.reports.time_text import render_time

Document = Mapping[str, Any]
_WIDTH = 86
_BAR = 24
_MOST_ROWS = 8


def render_case(report: Document) -> list[Text]:
    """Whichever parts the document has, with the verdict last, where the eye lands."""
    chip = f"{counted(report['cores'], 'core')}, {report['ub_size']:,} B of usable UB"
    title = Text.assemble((report["op"], "bold"), " on ", (report["soc"], "bold"), f" ({chip})")
    phases = {budget["phase"] for budget in report["budgets"]}
    by_rule = Counter(fault["silenced_by"] for fault in report["silenced"])
    parts: list[tuple[str, Sequence[Line]]] = [
        ("Tensors", _tensors(report)),
        ("Tiling", _tiling(report)),
        ("Dump", render_dump(report["dump"], report["fields"]) if report.get("dump") else []),
        ("Shares", _shares(report["shares"])),
        *((budget["memory"], _budget(budget, len(phases) > 1)) for budget in report["budgets"]),
        ("Time", render_time(report)),
        ("Lines", render_lines(report.get("by_line", ()))),
        ("Notes", columns([[dim(label), text] for label, text in report.get("notes", {}).items()])),
        ("Faults", [line for fault in report["faults"] for line in _fault(fault)]),
        ("Silenced", render_silenced(by_rule, report["unused_rules"])),
        ("Saved", [f"{', '.join(s['tensors'])} to {s['path']}" for s in report.get("saved", ())]),
        ("Written", [f"{each['what']} to {each['path']}" for each in report.get("written", ())]),
        ("Verdict", _verdict(report)),
    ]
    note = [Text(report["soc_note"], "yellow")] if report["soc_note"] else []
    return [title, *note, *sections(parts)]


def _settings(values: Mapping[str, Any]) -> list[Text]:
    words = " ".join(f"{name}={value}".replace(" ", "") for name, value in values.items())
    lines = [Text(line) for line in textwrap.wrap(words, _WIDTH, break_on_hyphens=False)]
    for line in lines:
        line.highlight_regex(r"[\w.]+=", "dim")
    return lines


def _tensors(report: Document) -> list[Text]:
    rows = [
        [
            dim("in" if tensor["role"] == "input" else "out"),
            tensor["name"],
            tensor["dtype"],
            str(tensor["shape"]),
            dim(tensor["source"] or ""),
        ]
        for tensor in report["tensors"]
    ]
    options = {k: v for k, v in report["params"].items() if k != "shape" and v is not None}
    return [*columns(rows), *_settings(options)]


def _tiling(report: Document) -> list[Text]:
    facts = f", key {report['tiling_key']}, block dim {report['block_dim']}"
    if report["workspace"]:
        facts += f", workspace {report['workspace']:,} B"
    origin = [f"strategy {report['strategy']}"] if report["strategy"] else []
    if report["changed"]:
        origin.append(f"with {', '.join(report['changed'])} set")
    heading = Text.assemble(
        (report["template"], "bold cyan"), facts, dim(f"  ({', '.join(origin)})" if origin else "")
    )
    return [heading, *_settings(shown_fields(report))]


def _shares(shares: Document | None) -> list[Text]:
    if shares is None:
        return []
    rows: list[list[Line]] = []
    for share in summarise(shares["groups"]):
        work = share.amount(shares["unit"])
        work += f" of {shares['tensor']}" if shares["tensor"] else ""
        work += " each" if len(share.cores) > 1 else ""
        rows.append(
            [
                share.role,
                name_cores(share.cores),
                work if share.most else dim("nothing"),
                dim(f"in {counted(share.loads, 'load')}" if share.loads else ""),
            ]
        )
    return columns(rows)


def _more(total: int, noun: str) -> list[Text]:
    rest = total - _MOST_ROWS
    return [dim(f"and {counted(rest, f'more {noun}')}; --json lists all")] if rest > 0 else []


def _budget(budget: Document, phased: bool) -> list[Text]:
    used, capacity = budget["used"], max(1, budget["capacity"])
    over = used > capacity
    heading = Text.assemble(
        (f"{used:,} of {budget['capacity']:,} B ({used / capacity:.0%})", "bold red" * over),
        f", {format_bytes(abs(capacity - used))} {'over' if over else 'free'}",
        dim(f"  (core {budget['core']}" + (f", phase {budget['phase'] + 1})" if phased else ")")),
    )
    rows: list[list[Line]] = []
    for buffer in budget["buffers"]:
        total = buffer["count"] * buffer["size"]
        region = buffer["parent"] is not None
        rows.append(
            [
                "  " * region + buffer["name"],
                dim(f"{buffer['count']} x {buffer['size']:,}" if buffer["count"] > 1 else ""),
                f"{total:,} B",
                Text(
                    "#" * round(_BAR * min(1, total / capacity)), "dim cyan" if region else "cyan"
                ),
            ]
        )
    return [heading, *columns(rows, "<>><")]


def _fault(fault: Document) -> list[Text]:
    heading, *rest = fault["report"].splitlines()
    wrapped = textwrap.wrap(heading, _WIDTH, subsequent_indent="  ", break_long_words=False)
    lines = [Text(line) for line in (*wrapped, *rest)]
    colour = "bold red" if fault["severity"] == "error" else "bold yellow"
    lines[0].stylize(colour, 0, heading.index(":"))
    return lines


def _verdict(report: Document) -> list[Line]:
    errors = sum(fault["severity"] == "error" for fault in report["faults"])
    warnings = len(report["faults"]) - errors
    comparisons = report.get("comparisons", ())
    found = [counted(n, what) for n, what in ((errors, "error"), (warnings, "warning")) if n]
    summary = f"{' and '.join(found) or 'no faults'} under {report['checks']} checks"
    if report["checks"] is None:
        summary = "; ".join(["no checks ran, on the direct engine", *found])
    if report["dry"]:
        summary += ", in a dry run"
        if any(fault["kind"] == FaultKind.DATA_NEEDED for fault in report["faults"]):
            summary += " that lacked data which the kernel reads; `run` decides"
    elif not comparisons and not errors:
        summary += "; the values were not compared with anything"
    if report["silenced"]:
        summary += f"; {counted(len(report['silenced']), 'finding')} silenced"
    if errors and report.get("finished") and not (comparisons or report["not_compared"]):
        summary += "; --keep-going compares and saves the outputs"
    if wrong := [each["name"] for each in comparisons if not each["ok"]]:
        summary = f"wrong values in {', '.join(wrong)}; {summary}"
    word = ("ok", "bold green") if report["ok"] else ("FAILED", "bold red")
    width = max((len(each["name"]) for each in comparisons), default=0) + 2
    lines: list[Line] = [Text.assemble(word, f": {summary}")]
    for comparison in comparisons:
        first, *rest = _comparison(comparison)
        lines.append(Text.assemble(comparison["name"].ljust(width), first))
        lines += [Text.assemble(" " * width, line) for line in rest]
    left_out = [f"{each['name']} {each['why']}" for each in report.get("not_compared", ())]
    lines += [Text(printable(line), "yellow") for line in left_out[:_MOST_ROWS]]
    if rest_count := len(left_out[_MOST_ROWS:]):
        lines.append(dim(f"and {rest_count:,} more that were not compared; --json lists them"))
    return lines


def _comparison(each: Document) -> list[Line]:
    tolerance = Tolerance(atol=each["atol"], rtol=each["rtol"])
    terms = f"{each['against']} ({tolerance})"
    largest = f"largest difference {each['max_error']:.3g}"
    if each["ok"]:
        return [f"matches {terms}" + (f"; {largest}" if each["max_error"] else "")]

    first, origin = each["first"], each["origin"]
    share = f"{each['mismatches']:,} of {each['elements']:,} differ"
    got, want = (f"{v:.9g}" if isinstance(v, float) else v for v in (first["got"], first["want"]))
    where = f"first at {list(first['index'])}: got {got}, want {want}"
    lines: list[Line] = [Text.assemble((share, "red"), f" from {terms}; {largest}")]
    if origin is None:
        return [*lines, where]
    writer = f"written by core {origin['core']} in load {origin['load']}"
    lines.append(f"{where}, {'never written' if origin['core'] is None else writer}")
    rows: list[list[Line]] = [
        [
            f"core {core['core']}",
            f"{core['count']:,} wrong",
            dim(f"in load{'s' * (len(core['loads']) > 1)} {spans(core['loads'])}"),
        ]
        for core in origin["by_core"][:_MOST_ROWS]
    ]
    if origin["unwritten"]:
        rows.insert(0, ["no core", f"{origin['unwritten']:,} wrong", dim("never written")])
    return [*lines, *columns(rows, "<><"), *_more(len(origin["by_core"]), "core")]
