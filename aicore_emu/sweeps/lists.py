"""Shape lists: one shape a line, or a table with a header."""

import difflib
import logging
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from aicore_emu.errors import EmulatorError
from aicore_emu.files.lines import at_line
from aicore_emu.files.tables import Header, Line, find_header, lines_below, read_rows, split
from aicore_emu.operators.definition import Operator
from aicore_emu.operators.params import parameters, parse_shape
from aicore_emu.operators.stored import parse_params, read_chip, store_chip, whole_number
from aicore_emu.sweeps.rows import Row

_log = logging.getLogger("aicore_emu")

_DIMS = (
    "b batch batch_size",
    "s seq seq_len m rows tokens num_tokens",
    "k",
    "n h hidden hidden_size hidden_dim cols columns length row_length",
)
"""Names of columns that hold one dim, outermost first, whatever their order in the file."""
_DIM_PLACES = {name: place for place, names in enumerate(_DIMS) for name in names.split()}
_LABELS = ("label", "name", "model", "layer", "note", "notes", "comment")
_ALIASES = {"shapes": "shape", "chip": "soc", "data_type": "dtype"}
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'\u2019 \xa0\u202f])\d{3}(?:\1\d{3})*")
_PLAIN = re.compile(r"[1-9][0-9]{0,17}([,x])[1-9][0-9]{0,17}(?:\1[1-9][0-9]{0,17})*\n?")
"""A shape that can be read only one way. Long lists are written by programs, and look like this."""
_ERROR_CELL = r"#N/A|#[A-Z/0]+[!?]|(?<=[,;|\t])###+(?![# ])"
"""What a spreadsheet shows for an error, or for a number in too narrow a column."""
_COMMENT = re.compile(rf"(?<!#)((?!{_ERROR_CELL})#|```).*")
_OPENS_A_SHAPE = re.compile(r"""[\s"'\[(]*(torch\.Size|[-+]?\d)""")
_TWO_DIMS = re.compile(
    r"""(?:^|[,;|\t])[ "'\[(]*(?:torch\.Size\(\[)?\d+[ "]*[,;|\txX*\xd7][ "]*\d+"""
    r"""[ "'\])]*(?:$|[,;|\txX*\xd7#])"""
)
"""Two whole numbers side by side, in cells of their own or in one."""
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|[合总]计", re.IGNORECASE)
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
"""For the digits, commas and brackets that a Chinese input method types."""
_ABSENT = ("", "-", "n/a", "none", "null")


def _role(op: Operator[Any], name: str) -> tuple[str, Any] | None:
    if name not in parameters(op):  # a title comes in lower case
        name = {each.lower(): each for each in parameters(op)}.get(name) or _ALIASES.get(name, name)
    if name in parameters(op):
        return "param", name
    if name in ("soc", "cores", "ub_size"):
        return "chip", name
    if numbered := re.fullmatch(r"(?:dim|d|axis)_?(\d{1,2})", name):
        return "dim", int(numbered[1])
    if name in _DIM_PLACES:
        return "dim", _DIM_PLACES[name]
    return ("label", name) if name in _LABELS else None


def _score(op: Operator[Any], names: list[str]) -> int:
    kinds = [role[0] for name in names if (role := _role(op, name))]
    return len(kinds) if {"param", "dim"} & set(kinds) else 0


def read_list(
    op: Operator[Any], path: Path, head: list[Line], lines: Iterable[Line]
) -> Iterator[Row]:
    """`head` is the first few of `lines`."""
    header = find_header(head, partial(_score, op))
    if header is None:
        return _read_plain_list(op, path, lines)
    is_bare = header.names in (["shape"], ["shapes"])  # then a comma is part of the shape
    for number, line in head[: header.number - 1]:
        if _holds_dims(line) and not _COMMENT.match(line.lstrip()):
            if is_bare or _COMMENT.match(header.titles[0]):
                return _read_plain_list(op, path, lines)
            raise EmulatorError(
                f"{path}, line {number}: a shape above the header of line {header.number}; keep "
                "one table in a file, or start this line with #"
            )
    if is_bare:
        return _read_plain_list(op, path, lines_below(path, lines, header))
    return _table(op, path, lines, header)


def _holds_dims(text: str) -> bool:
    return bool(_TWO_DIMS.search(text.translate(_HALF_WIDTH).strip()))


def _warn_skipped(path: Path, number: int, what: str) -> None:
    _log.warning("%s, line %d: taken as %s, and left out", path, number, what)


def _read_plain_list(op: Operator[Any], path: Path, lines: Iterable[Line]) -> Iterator[Row]:
    title, titles = "", []
    margin = None  # the empty cells before the first shape, once that has come
    as_it_is = getattr(parameters(op).get("shape"), "convert", None) is parse_shape
    for number, typed in lines:
        if margin == 0 and (plain := _PLAIN.fullmatch(typed)):
            given = {"shape": [*map(int, typed.split(plain[1]))]}
            yield {"params": given if as_it_is else parse_params(op, given)}
            continue
        line = typed.translate(_HALF_WIDTH)
        text = _COMMENT.sub("", line).strip().strip(",;|\t ")
        if not text.strip('",; \t') or text.lower().strip('"') in ("shape", "shapes"):
            if re.search(r"\d\W*[\W_xX]\d", line):
                _warn_skipped(path, number, "a comment")
            continue
        if margin is None and not _OPENS_A_SHAPE.match(text):
            titles.append(number)
            title = text
            continue
        with at_line(path, number):
            separator = next((each for each in ";\t|" if each in text), ",")
            cells, before = split(text, separator), line.partition(text)[0]
            # Before a shape that is typed in one piece, a tab only indents.
            in_cells = separator != "," or text.isdigit()
            empty = sum(map(before.count, ",;|" + "\t" * in_cells))
            if margin is None:
                if len(cells) > 1 and len(split(title, separator)) == len(cells):
                    raise EmulatorError(
                        f"the columns above ({title}) are not known; name them dim0, dim1 and so "
                        "on, or start that line with #"
                    )
                for each in titles:  # only now, so that a file with no shapes gets just its refusal
                    _log.info("%s, line %d: taken as a title", path, each)
                margin = empty
            if empty != margin:
                raise EmulatorError("it starts in another column than the first shape")
            in_columns = separator != "," or re.search(r'"|\d[eE][-+]?\d', text)
            if len(cells) > 1 and in_columns and text[0] not in "[(":
                text = " ".join(str(_dim("a dim", cell, separator)) for cell in cells)
            yield {"params": parse_params(op, {"shape": _shape(text)})}


def _shape(text: str) -> str:
    """In `5,120 x 11,264` or `12 288, 7 168`, one of the marks must group thousands."""
    gaps = re.findall(r"(?<=\d)[\s,xX*\N{MULTIPLICATION SIGN}]+(?=\d)", text)
    if len({"," if "," in gap else bool(gap.strip()) for gap in gaps}) > 1:
        raise EmulatorError(f"{text!r} parts its numbers in two ways; write it as in 5120x11264")
    return re.sub(r"(?<=\d)\.0\b", "", text)


def _dim(name: str, cell: str, separator: str) -> int:
    """A dim is whole, so 4,096 and 4.096 can only be 4096. But 4.000 might be 4."""
    if grouped := _GROUPED.fullmatch(cell):
        if re.fullmatch(r"\d+[.,]000", cell) and grouped[1] != separator:
            raise EmulatorError(f"{cell} may be {cell[:-4]} or {cell[:-4]}000; write digits alone")
        return int(cell.replace(grouped[1], ""))
    return whole_number(name, re.sub(r",0{1,2}$", "", cell))


def _columns(op: Operator[Any], header: Header) -> dict[int, tuple[str, Any]]:
    roles = {at: role for at, name in enumerate(header.names) if (role := _role(op, name))}
    if ("param", "shape") in roles.values():
        roles = {at: role for at, role in roles.items() if role[0] != "dim"}
    first: dict[tuple[str, Any], int] = {}
    for at, role in roles.items():
        if first.setdefault(role, at) != at:
            raise EmulatorError(
                f"the columns {header.titles[first[role]]} and {header.titles[at]} give the same "
                "thing; name a shape's columns dim0, dim1 and so on"
            )
    for at, name in enumerate(header.names):
        if name and at not in roles:
            if close := difflib.get_close_matches(name, parameters(op), 1, 0.8):
                raise EmulatorError(f"unknown column {header.titles[at]}; did you mean {close[0]}?")
            _log.info("ignoring the column %s", header.titles[at])
    columns = dict(sorted(roles.items(), key=lambda item: item[1]))
    dims = [at for at, (kind, _) in columns.items() if kind == "dim"]
    if dims != sorted(dims):
        order = ", ".join(header.titles[at] for at in dims)
        _log.warning("reading each shape as [%s], which is not the order of the columns", order)
    return columns


def _table(op: Operator[Any], path: Path, lines: Iterable[Line], header: Header) -> Iterator[Row]:
    with at_line(path, header.number):
        columns = _columns(op, header)
    by_dims = any(kind == "dim" for kind, _ in columns.values())
    others = [
        at
        for at, name in enumerate(header.names)
        if by_dims and at not in columns and name not in ("", "id", "index", "no", "count", "calls")
    ]
    for number, cells in read_rows(path, lines, header):
        if _COMMENT.match(cells[0]):
            if not any(_OPENS_A_SHAPE.match(cell.translate(_HALF_WIDTH)) for cell in cells):
                if cells != ["```"]:
                    _warn_skipped(path, number, "a comment")
                continue
            if not re.fullmatch(r"#\d+", cells[0]) and columns.get(0, ("label",))[0] == "label":
                _log.warning("%s, line %d: taken as a row, though it starts with #", path, number)
        # Shapes cannot be added up, so a row that has one is a layer of that name.
        if _TOTAL.fullmatch(cells[0]) and (by_dims or not any(map(_holds_dims, cells))):
            _warn_skipped(path, number, "a total")
            continue
        with at_line(path, number):
            if len(cells) > len(header.names):
                raise EmulatorError(
                    f"{len(cells)} cells under {len(header.names)} columns; "
                    "put a shape in quotes, or write it as 4096x4096"
                )
            cells += [""] * (len(header.names) - len(cells))
            for at in others:
                if cells[at].isdigit():
                    raise EmulatorError(
                        f"is the column {header.titles[at]} a dim? Name a shape's columns dim0, "
                        "dim1 and so on, and remove other columns of numbers"
                    )
            yield _entry(op, header, columns, cells)


def _entry(
    op: Operator[Any], header: Header, columns: dict[int, tuple[str, Any]], cells: list[str]
) -> Row:
    params: dict[str, Any] = {}
    chip: dict[str, Any] = {}
    labels, dims = [], []
    gap = ""  # the title of an empty dim after a filled one
    for at, (kind, name) in columns.items():
        cell = cells[at]
        if kind == "label":
            labels.append((at, cell))
        elif kind == "dim":
            if cell or re.search(r"\d", header.names[at]) is None:  # dim2 is empty at rank 2
                if gap:
                    raise EmulatorError(f"{gap} is empty, though the dims around it are given")
                dims.append(_dim(header.titles[at], cell, header.separator))
            elif dims:
                gap = header.titles[at]
        elif cell.lower() in _ABSENT:
            continue
        elif kind == "chip":
            chip[name] = cell if name == "soc" else _dim(name, cell, header.separator)
        else:
            params[name] = _value(parameters(op)[name].kind, name, cell, header.separator)
    if dims:
        params["shape"] = dims
    if not params or ("shape" not in params and ("param", "shape") in columns.values()):
        raise EmulatorError("the row has no shape")
    entry: Row = {"params": parse_params(op, params)}
    if chip:
        stored = store_chip(read_chip(chip))
        entry |= stored if "soc" in chip else chip
    if label := " ".join(text for _, text in sorted(labels) if text):
        if "\ufffd" in label:
            raise EmulatorError("its text is not UTF-8; save the file as CSV UTF-8")
        entry["label"] = label
    return entry


def _value(kind: str, name: str, cell: str, separator: str) -> Any:
    if kind == "shape":
        return _shape(cell.translate(_HALF_WIDTH))
    if kind == "integer":
        return _dim(name, cell, separator)
    return _number(name, cell, separator) if kind == "number" else cell


def _number(name: str, cell: str, separator: str) -> str:
    """Where cells are parted by semicolons, a point may group thousands as well as a comma."""
    grouped = _GROUPED.fullmatch(cell)
    if not grouped:
        return cell if separator == "," else cell.replace(",", ".")
    mark, digits = grouped[1], cell.replace(grouped[1], "")
    if mark not in ",." or cell.count(mark) > 1:
        return digits
    if mark == "," or separator == ";":
        fraction = cell.replace(",", ".") + "0"
        raise EmulatorError(f"{name} is {cell}, which reads two ways; write {digits} or {fraction}")
    return cell
