"""Where each field of a struct lies, and how values go to and from its bytes."""

from __future__ import annotations

import difflib
import math
import struct
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from aicore_emu.errors import EmulatorError
from aicore_emu.tiling.arithmetic import align_up
from aicore_emu.tiling.scalars import SCALARS, Scalar

STORED_AS_WORDS = frozenset(
    f"{call}Tiling"
    for call in (
        *("BatchNorm", "DeepNorm", "GroupNorm", "LayerNorm", "LayerNormGrad", "LayerNormSeparate"),
        *("RmsNorm", "ConfusionTranspose", "LogSoftMax", "Pad", "Topk", "UnPad"),
    )
)
"""The library's structs that release 0.1.0 stored as one array, `words`."""

Style = Literal["macro", "plain"]
"""`macro`: `BEGIN_TILING_DATA_DEF` and its kin. `plain`: an ordinary C++ struct, on LP64."""

MAX_STRUCT_SIZE = 1 << 20
_MACRO_ALIGNMENT = 8


class Member(NamedTuple):
    """A field that has no place yet."""

    name: str
    type: Scalar | Layout
    shape: tuple[int, ...] = ()
    alignment: int | None = None
    """In place of its type's, as `alignas` or `packed` on a member gives."""


@dataclass(frozen=True)
class Field:
    name: str
    offset: int
    size: int
    type: Scalar | Layout
    shape: tuple[int, ...] = ()
    """Empty unless the field is an array."""

    def read(self, buffer: bytes, base: int = 0) -> Any:
        """A number, a tuple for an array, or a dict for a struct. None past the buffer's end."""
        return _read(self.type, self.shape, buffer, base + self.offset)


@dataclass(frozen=True)
class Layout:
    name: str
    size: int
    fields: tuple[Field, ...]
    """In order, without the padding."""
    alignment: int = 1
    """As a member of a plain struct."""
    style: Style = "macro"

    @classmethod
    def of(
        cls,
        name: str,
        members: Iterable[Member],
        *,
        style: Style = "macro",
        base: Layout | None = None,
        pack: int | None = None,
        align: int | None = None,
    ) -> Layout:
        """Place `members` after those of `base`. `pack` is `#pragma pack`; `align` is `alignas`."""
        _check_options(name, style, pack, align)
        macro = style == "macro"
        fields = {field.name: field for field in base.fields} if base else {}
        end, alignment = 0, 1
        if base and base.fields:
            end = base.fields[-1].offset + base.fields[-1].size if macro else base.size
            alignment = min(base.alignment, pack or base.alignment)
        for member in members:
            if member.name in fields:
                raise EmulatorError(f"{name} has two fields named {member.name}")
            _check_member(name, member, macro)
            needs = member.alignment or member.type.alignment
            needs = min(needs, pack or needs)
            alignment = max(alignment, needs)
            if macro and isinstance(member.type, Layout):
                needs = _MACRO_ALIGNMENT
            offset, size = align_up(end, needs), member.type.size * math.prod(member.shape)
            fields[member.name] = Field(member.name, offset, size, member.type, member.shape)
            end = offset + size
        alignment = max(alignment, align or 1)
        size = align_up(end, _MACRO_ALIGNMENT) if macro else align_up(max(end, 1), alignment)
        if size > MAX_STRUCT_SIZE:
            raise EmulatorError(f"{name} takes {size} bytes; the limit is {MAX_STRUCT_SIZE}")
        return cls(name, size, tuple(fields.values()), alignment, style)

    @cached_property
    def _by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @cached_property
    def numbers(self) -> dict[str, tuple[str, int]]:
        """The format and offset of each field that is one number, which `struct` checks alone."""
        return {
            field.name: (field.type.format, field.offset)
            for field in self.fields
            if isinstance(field.type, Scalar) and not field.shape and field.type.name != "bool"
        }

    def field(self, path: str) -> Field:
        """The field of that name. With a dotted path, its offset counts from this struct."""
        if path in self._by_name:
            return self._by_name[path]
        if path == "words" and self.name in STORED_AS_WORDS:
            return Field(path, 0, self.size, SCALARS["uint32"], (self.size // 4,))
        name, _, rest = str(path).partition(".")
        outer = self._by_name.get(name)
        if outer and isinstance(outer.type, Layout) and not outer.shape:
            inner = outer.type.field(rest)
            return replace(inner, name=path, offset=outer.offset + inner.offset)
        lowered = {known.lower(): known for known in self._by_name}
        close = difflib.get_close_matches(name.lower(), lowered, n=1)
        hint = f"; did you mean {lowered[close[0]]}?" if close else ""
        raise EmulatorError(f"{self.name} has no field {path}{hint}")

    def leaves(self) -> Iterator[Field]:
        """Every field that is not a single struct, under its dotted path and full offset."""
        for field in self.fields:
            if isinstance(field.type, Layout) and not field.shape:
                for leaf in field.type.leaves():
                    path = f"{field.name}.{leaf.name}"
                    yield replace(leaf, name=path, offset=field.offset + leaf.offset)
            else:
                yield field

    @property
    def placeholders(self) -> tuple[Field, ...]:
        """The gaps, named after what follows them, as the vendor's macros name theirs."""
        gaps, end = [], 0
        for field in (*self.fields, Field(self.name, self.size, 0, self)):
            if length := field.offset - end:
                gaps.append(Field(f"{field.name}PH", end, length, SCALARS["uint8"], (length,)))
            end = field.offset + field.size
        return tuple(gaps)

    def read(self, buffer: bytes, offset: int = 0) -> dict[str, Any]:
        return {field.name: field.read(buffer, offset) for field in self.fields}

    def write(self, buffer: bytearray, offset: int, value: Any, path: str) -> None:
        """Store a struct of this layout, or a mapping of some of its fields."""
        if isinstance(value, (dict, Mapping)):
            numbers = self.numbers
            for name, item in value.items():
                try:
                    spelling, place = numbers[name]
                    struct.pack_into(spelling, buffer, offset + place, item)
                    continue
                except (KeyError, struct.error, OverflowError, TypeError, ValueError):
                    pass  # the general way takes other kinds of field, and words the refusals
                field = self.field(name)
                _write(
                    field.type, field.shape, buffer, offset + field.offset, item, f"{path}.{name}"
                )
        elif getattr(value, "layout", None) == self:
            buffer[offset : offset + self.size] = value.to_bytes()
        else:
            raise EmulatorError(f"{path} takes a {self.name} or a mapping, not {value!r}")


def _check_options(name: str, style: Style, pack: int | None, align: int | None) -> None:
    if style not in ("macro", "plain"):
        raise EmulatorError(f"the style of {name} must be 'macro' or 'plain', not {style!r}")
    for option, value in (("pack", pack), ("align", align)):
        if value is not None and style == "macro":
            raise EmulatorError(f"{name}: {option} applies only to style='plain'")
        if value is not None and (value < 1 or value & (value - 1)):
            raise EmulatorError(f"{name}: {option} must be a power of two, not {value}")


def _check_member(owner: str, member: Member, macro: bool) -> None:
    if any(length < 1 for length in member.shape):
        raise EmulatorError(f"{owner}.{member.name}: an array needs at least one element")
    if macro and len(member.shape) > (0 if isinstance(member.type, Layout) else 1):
        raise EmulatorError(
            f"{owner}.{member.name}: a macro-style array is one row of scalars; use style='plain'"
        )


def _read(kind: Scalar | Layout, shape: tuple[int, ...], buffer: bytes, offset: int) -> Any:
    if not shape:
        return kind.read(buffer, offset)
    stride = kind.size * math.prod(shape[1:])
    return tuple(_read(kind, shape[1:], buffer, offset + i * stride) for i in range(shape[0]))


def _write(
    kind: Scalar | Layout,
    shape: tuple[int, ...],
    buffer: bytearray,
    offset: int,
    value: Any,
    path: str,
) -> None:
    if not shape:
        kind.write(buffer, offset, value, path)
        return
    try:
        length = len(value)
    except TypeError:
        raise EmulatorError(f"{path} is an array of {shape[0]}, not {value!r}") from None
    if length > shape[0]:
        raise EmulatorError(f"{path} holds {shape[0]} elements, not {length}")
    stride = kind.size * math.prod(shape[1:])
    # As in a C initialiser, the elements left out are zero.
    buffer[offset : offset + shape[0] * stride] = bytes(shape[0] * stride)
    for i, item in enumerate(value):
        _write(kind, shape[1:], buffer, offset + i * stride, item, f"{path}[{i}]")
