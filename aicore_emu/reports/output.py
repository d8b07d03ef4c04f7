"""Printing a report as aligned, coloured lines."""

import io
import sys
from collections.abc import Iterable, Mapping, Sequence

from rich.console import Console
from rich.text import Text

Line = Text | str


def show(lines: Iterable[Line]) -> None:
    """Print lines as they are: a file or buffer name is never taken for markup."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not be encodable
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    for line in lines:
        console.print(line)


def printable(text: str) -> str:
    """A label from a user's file must not steer a terminal, or be illegal in XML."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def dim(text: str) -> Text:
    return Text(text, "dim")


def columns(rows: Sequence[Sequence[Line]], align: str = "") -> list[Text]:
    """Rows as lines with their cells lined up: to the left, or right where `align` has `>`."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        line = Text()
        for cell, width, side in zip(row, widths, align.ljust(len(row)), strict=False):
            if width:
                gap = " " * (width - len(cell))
                line += Text.assemble(*((gap, cell) if side == ">" else (cell, gap)), "  ")
        line.rstrip()
        lines.append(line)
    return lines


def sections(parts: Iterable[tuple[str, Sequence[Line]]]) -> list[Text]:
    """Each part's lines beside its label, with an empty line before each part."""
    parts = [(label, lines) for label, lines in parts if lines]
    width = max((len(label) for label, _ in parts), default=0) + 2
    out = []
    for label, lines in parts:
        out.append(Text())
        for number, line in enumerate(lines):
            out.append(Text.assemble((("" if number else label).ljust(width), "bold"), line))
    return out


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def render_silenced(by_rule: Mapping[str, int], unused_rules: Sequence[str]) -> list[Line]:
    lines: list[Line] = [f"{counted(n, 'finding')} by {printable(r)}" for r, n in by_rule.items()]
    return [*lines, *(Text(f"nothing by {printable(rule)}", "yellow") for rule in unused_rules)]


def runs_of(numbers: Sequence[int]) -> list[list[int]]:
    """The first and last of each run of consecutive numbers."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return runs


def span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def spans(numbers: Sequence[int], limit: int = 6) -> str:
    """Sorted numbers as `0-3, 7`."""
    parts = [span(*run) for run in runs_of(numbers)]
    return ", ".join(parts[:limit] + ["..."] * (len(parts) > limit))
