"""The layouts of the host's structs, from the code that was built."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from aicore_emu.tiling import SCALARS, Field, Layout, Member, Scalar
from aicore_emu.tiling.library import LIBRARY

DUMP_FLAGS = ("-Xclang", "-fdump-record-layouts", "-Xclang", "-fdump-record-layouts-canonical")

_RECORD = re.compile(r"^ +0 \| (\S.*)\n((?:.+\n)*?) +\| \[sizeof=(\d+).*?align=(\d+)", re.MULTILINE)
_MEMBER = re.compile(r"^ *(\d+)(:\S*)? \|   (\S.*)$", re.MULTILINE)
_DECLARATOR = re.compile(r"(?P<type>.*?)(?P<lengths>(?:\[\d+\])*) (?P<name>\w*|\(base\))")
_KEYWORD = re.compile(r"\b(?:struct|class|const|volatile) ")
_FOREIGN = re.compile(r"std::|__gnu|\b(?:aicore|gert)::|TilingDef|[*&]|vtable|\(lambda")
_NAMED_TYPE = re.compile(r"\[T = (.*)\]")
_C_TYPES = {
    "_Bool": "bool",
    "bool": "bool",
    "char": "int8",
    "signed char": "int8",
    "unsigned char": "uint8",
    "short": "int16",
    "unsigned short": "uint16",
    "int": "int32",
    "unsigned int": "uint32",
    "long": "int64",
    "unsigned long": "uint64",
    "long long": "int64",
    "unsigned long long": "uint64",
    "float": "float32",
    "double": "float64",
}
_UNNAMED = "TilingData"


def macro_layout(described: list[Any]) -> Layout:
    """From `TilingDef::Description`: a name, and then each field's name, type and count."""
    name, *fields = described
    members = []
    for field, kind, count in fields:
        if isinstance(kind, list):
            members.append(Member(field, macro_layout(kind)))
        elif kind[1:] in ("1", "2", "4", "8") and np.dtype(kind).name in SCALARS:
            members.append(Member(field, SCALARS[np.dtype(kind).name], (count,) if count else ()))
        else:
            members.append(Member(field, SCALARS["uint8"], (int(kind[1:]) * (count or 1),)))
    layout = Layout.of(name, members)
    return LIBRARY[name] if name in LIBRARY and LIBRARY[name].fields == layout.fields else layout


def plain_records(dumped: str) -> dict[str, str]:
    """Of all that `-fdump-record-layouts` prints, the structs that could be a tiling."""
    blocks = (block for block in dumped.split("*** Dumping") if not _FOREIGN.search(block))
    records = (_RECORD.search(block) for block in blocks)
    return {_KEYWORD.sub("", record[1]): record[0] for record in records if record}


class PlainStructs:
    def __init__(self, records: Mapping[str, str]) -> None:
        self._records = records

    def named(self, full_name: str) -> Layout | None:
        record = _RECORD.match(self._records.get(full_name, ""))
        if record is None or full_name.startswith("union "):
            return None
        name = own_name(full_name)
        size = int(record[3])
        return Layout(name, size, tuple(self._fields(record[2], size)), int(record[4]), "plain")

    def of_size(self, size: int) -> Layout | None:
        """For bytes that were copied in: the one struct of that size that is named as a tiling."""
        layouts = (self.named(name) for name in self._records if "tiling" in own_name(name).lower())
        fitting = {each for each in layouts if each and each.size == size and each.fields}
        return fitting.pop() if len(fitting) == 1 else None

    def _fields(self, text: str, size: int) -> Iterator[Field]:
        members = _MEMBER.findall(text)
        offsets = [int(offset) for offset, _, _ in members]
        end = 0
        for offset, (_, bits, declaration) in zip(offsets, members, strict=True):
            parts = _DECLARATOR.fullmatch(_KEYWORD.sub("", declaration))
            if offset < end or not parts or declaration.endswith("(empty)"):
                continue
            room = next((later for later in offsets if later > offset), size) - offset
            shape = tuple(map(int, re.findall(r"\d+", parts["lengths"])))
            if 0 in shape:
                continue
            kind = None if bits else self._type(parts["type"], offset, room // math.prod(shape))
            if parts["name"] == "(base)" and isinstance(kind, Layout):
                yield from (replace(each, offset=offset + each.offset) for each in kind.fields)
                continue
            if kind is None:  # a union, or fields of bits
                kind, shape = SCALARS["uint8"], (room,)
            name = parts["name"] if parts["name"].isidentifier() else f"at{offset}"
            end = offset + kind.size * math.prod(shape)
            yield Field(name, offset, end - offset, kind, shape)

    def _type(self, name: str, offset: int, room: int) -> Scalar | Layout | None:
        if name.startswith("enum "):  # the compiler does not say how wide it is
            width = next(width for width in (4, 2, 1) if width <= room and offset % width == 0)
            return SCALARS[f"int{8 * width}"]
        return SCALARS[_C_TYPES[name]] if name in _C_TYPES else self.named(name)


def own_name(full_name: str) -> str:
    return re.sub("<.*>", "", full_name).rpartition("::")[2]


def noted_layout(note: str, plain: PlainStructs) -> Layout | None:
    """Of the struct that `NoteStruct` was told of."""
    if note.startswith("["):
        return macro_layout(json.loads(note))
    named = _NAMED_TYPE.search(note)
    return plain.named(_KEYWORD.sub("", named[1])) if named else None


def fitted(layout: Layout | None, size: int) -> Layout:
    """For a tiling of `size` bytes that starts with this struct. What follows it is `rest`."""
    layout = layout or Layout(_UNNAMED, 0, (), 1, "plain")
    fields = tuple(field for field in layout.fields if field.offset + field.size <= size)
    end = layout.size if layout.size <= size else max([0, *(f.offset + f.size for f in fields)])
    if end < size:
        word = SCALARS["uint32" if end % 4 == size % 4 == 0 else "uint8"]
        name = "rest" + "_" * any(field.name == "rest" for field in fields)
        fields += (Field(name, end, size - end, word, ((size - end) // word.size,)),)
    return layout if size == layout.size else replace(layout, size=size, fields=fields)
