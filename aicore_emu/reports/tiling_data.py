"""The documents and printed reports of `tiling-data`."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.text import Text

from aicore_emu.headers.forms import WORD_SIZES, Decoded
from aicore_emu.reports.output import Line, columns, counted, dim
from aicore_emu.tiling import Field, Layout, Scalar

if TYPE_CHECKING:
    from aicore_emu.headers.header import TilingHeader

Document = Mapping[str, Any]
_SURPLUS_SHOWN = 32


def _type_name(field: Field) -> str:
    name = field.type.c_name if isinstance(field.type, Scalar) else field.type.name
    return name + "".join(f"[{length}]" for length in field.shape)


def _describe_field(field: Field) -> dict[str, Any]:
    return {
        "name": field.name,
        "type": _type_name(field),
        "offset": field.offset,
        "size": field.size,
    }


def describe_header(header: "TilingHeader") -> dict[str, Any]:
    return {
        "structs": {
            name: {
                "style": layout.style,
                "size": layout.size,
                "keys": [key for key, struct in header.registered.items() if struct == name],
                "fields": [_describe_field(field) for field in layout.fields],
                "placeholders": [_describe_field(field) for field in layout.placeholders],
            }
            for name, layout in header.items()
        },
        "skipped": header.skipped,
    }


def render_header(document: Document) -> list[Line]:
    lines: list[Line] = []
    for name, struct in document["structs"].items():
        facts = f"  {counted(struct['size'], 'byte')}, {struct['style']} style"
        if struct["keys"]:
            facts += f", registered as {', '.join(struct['keys'])}"
        rows: list[list[Line]] = [[dim(title) for title in ("Offset", "Size", "Type", "Name")]]
        for field in sorted(struct["fields"] + struct["placeholders"], key=lambda f: f["offset"]):
            cells = [str(field[key]) for key in ("offset", "size", "type", "name")]
            is_gap = field in struct["placeholders"]
            if is_gap and struct["style"] == "plain":
                cells[2:] = "", "(padding)"
            rows.append([dim(cell) if is_gap else cell for cell in cells])
        lines += ["", Text.assemble((name, "bold"), facts), *columns(rows, ">>")]
    if document["skipped"]:
        lines += ["", *(dim(f"Skipped: {why}") for why in document["skipped"].values())]
    return lines[1:]


def describe_decoded(decoded: Decoded) -> dict[str, Any]:
    return {
        # A string of words cannot hold a last partial one, so that loss is no mismatch.
        "ok": decoded.missing < WORD_SIZES.get(decoded.form, 1),
        "struct": decoded.layout.name,
        "size": decoded.layout.size,
        "form": decoded.form,
        "given": len(decoded.data),
        "missing": decoded.missing,
        "surplus": decoded.surplus.hex(),
        "fields": decoded.fields,
    }


def render_decoded(decoded: Decoded) -> list[Line]:
    layout = decoded.layout
    facts = f"  {counted(layout.size, 'byte')}, read as {decoded.form}"
    rows = list(_rows(layout, decoded.data, 0, ""))
    lines: list[Line] = [Text.assemble((layout.name, "bold"), facts), *columns(rows, ">")]
    if decoded.missing:
        note = f"{counted(decoded.missing, 'byte')} missing, from offset {len(decoded.data)}"
        if decoded.missing < WORD_SIZES.get(decoded.form, 1):
            note += f": an {decoded.form} string drops a last partial word"
        lines.append(Text(note, "yellow"))
    if surplus := decoded.surplus:
        shown = surplus[:_SURPLUS_SHOWN].hex(" ") + " ..." * (len(surplus) > _SURPLUS_SHOWN)
        note = f"{counted(len(surplus), 'surplus byte')} after the struct"
        lines.append(Text(f"{note}: {shown if any(surplus) else 'all zero'}", "yellow"))
    return lines


def _rows(layout: Layout, data: bytes, base: int, indent: str) -> Iterator[list[Line]]:
    """Padding shows only where it is not zero, which hints at the wrong struct."""
    gaps = [gap for gap in layout.placeholders if any(gap.read(data, base))]
    for field in sorted((*layout.fields, *gaps), key=lambda field: field.offset):
        offset = base + field.offset
        head: list[Line] = [dim(str(offset)), indent + field.name, dim(_type_name(field))]
        if isinstance(field.type, Scalar):
            value = _spell(field.read(data, base), field.type)
            note = "  padding, but not zero" if field in gaps else ""
            for line in textwrap.wrap(value + note, 64, subsequent_indent=" "):
                yield [*head, line]
                head = ["", "", ""]
            continue
        yield [*head, ""]
        for at, index in enumerate(np.ndindex(field.shape)):
            start = offset + at * field.type.size
            if index:
                yield [dim(str(start)), f"{indent}  {list(index)}", "", ""]
            yield from _rows(field.type, data, start, indent + "  " * (1 + bool(index)))


def _spell(value: Any, kind: Scalar) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(_spell(item, kind) for item in value)}]"
    return "missing" if value is None else str(kind.dtype.type(value)).lower()
