"""CSV as people and spreadsheets save it: any separator, a title on top, empty rows."""

import csv
import itertools
import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from aicore_emu.errors import EmulatorError

Line = tuple[int, str]
HEADER_WITHIN = 50
_SEPARATORS = ",;\t|"
_END = "\uffff"
"""A noncharacter that is read after the last line. A quote left open swallows it."""
_log = logging.getLogger("aicore_emu")


@dataclass(frozen=True)
class Header:
    number: int
    separator: str
    titles: list[str]
    names: list[str]
    """The titles as `column_name` spells them."""


def column_name(title: str) -> str:
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", title).lower()).strip("_")


def split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line.rstrip("\n")], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]
    return _trimmed(cells)


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_header(head: Sequence[Line], score: Callable[[list[str]], int]) -> Header | None:
    """The first of the lines, and the separator, whose column names score highest, if any do."""
    best, found = 0, None
    for number, line in head:
        for separator in _SEPARATORS:
            titles = split(line, separator)
            names = list(map(column_name, titles))
            if (points := score(names)) > best:
                best, found = points, Header(number, separator, titles, names)
    return found


def lines_below(path: Path, lines: Iterable[Line], header: Header) -> Iterator[Line]:
    """Says which lines above the header it passes over."""
    for number, line in lines:
        if number > header.number:
            yield number, line
        elif number < header.number and column_name(line):
            _log.info("%s, line %d: taken as a title", path, number)


def read_rows(path: Path, lines: Iterable[Line], header: Header) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header, without empty ones and repeats of the header."""
    below = itertools.chain((line for _, line in lines_below(path, lines, header)), [_END])
    reader = csv.reader(below, delimiter=header.separator, skipinitialspace=True)
    first = next(at for at, name in enumerate(header.names) if name)
    start = header.number + 1
    try:
        for row in reader:
            if row == [_END]:
                return
            if row and row[-1].endswith(_END):
                raise csv.Error("the file ends inside a cell")
            cells, number, start = _trimmed(row), start, header.number + reader.line_num + 1
            if start > number + 1:
                _log.warning("%s: quotes join lines %d to %d into one row", path, number, start - 1)
            repeated = len(cells) > first and column_name(cells[first]) == header.names[first]
            if cells and not (repeated and list(map(column_name, cells)) == header.names):
                yield number, cells
    except csv.Error as error:
        raise EmulatorError(f"{path}, line {start}: {error}; is a quote left open?") from None
