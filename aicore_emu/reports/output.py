"""Printing a report as aligned, coloured lines."""

import io
import sys
from collections.abc import Iterable, Sequence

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


def spans(numbers: Sequence[int], limit: int = 6) -> str:
    """Sorted numbers as `0-3, 7`."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    parts = [str(first) if first == last else f"{first}-{last}" for first, last in runs]
    return ", ".join(parts[:limit] + ["..."] * (len(parts) > limit))
