"""The predicted time by source line, as the terminal and the HTML page show it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rich.text import Text

from aicore_emu.reports.output import Line, columns, counted, dim, printable

Document = Mapping[str, Any]
_MOST_BUSY, _MOST_WAITS = 10, 5
_LEAST_SHARE = 0.01
_LONGEST_TEXT = 48


class LineRow(NamedTuple):
    us: float
    share: float
    """Of the core's time."""
    pipe: str
    what: str
    place: str
    text: str
    is_wait: bool


def line_rows(core: Document) -> list[LineRow]:
    rows = []
    for line in core["lines"]:
        site, awaited = line["site"], line["waits_for"]
        rows.append(
            LineRow(
                line["us"],
                line["us"] / (core["us"] or 1),
                line["pipe"],
                f"waits for {awaited}" if awaited else f"{line['instruction']} x{line['calls']:,}",
                f"{Path(site['file']).name}:{site['line']}" if site else "",
                site["text"] if site else "",
                awaited is not None,
            )
        )
    return rows


def core_heading(core: Document) -> str:
    heading = f"{core['core']}, the slowest of its kind, takes {core['us']:,.2f} us; pipes overlap"
    if core["left_out"]:
        heading += f"; its last {counted(core['left_out'], 'instruction')} are left out"
    return heading


def render_lines(cores: Sequence[Document]) -> list[Line]:
    lines: list[Line] = []
    for core in cores:
        rows = line_rows(core)
        large = [row for row in rows if row.share >= _LEAST_SHARE]
        shown = [row for row in large if not row.is_wait][:_MOST_BUSY]
        shown += [row for row in large if row.is_wait][:_MOST_WAITS]
        lines += [core_heading(core), *columns(list(map(_cells, shown)), ">><<<<")]
        if rest := len(rows) - len(shown):
            lines.append(dim(f"and {rest:,} more; --json and --report list all"))
    return lines


def _cells(row: LineRow) -> list[Line]:
    text = row.text if len(row.text) <= _LONGEST_TEXT else f"{row.text[: _LONGEST_TEXT - 3]}..."
    what = Text(row.what, "yellow" if row.is_wait else "cyan")
    place, text = printable(row.place), printable(text)
    return [f"{row.us:,.2f} us", f"{row.share:.0%}", row.pipe, what, place, dim(text)]
