"""Tiling structs, declared as annotated classes."""

import inspect
from collections.abc import Sequence
from struct import unpack_from
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, get_args, get_origin

from aicore_emu.errors import EmulatorError
from aicore_emu.tiling.layout import Layout, Member, Style
from aicore_emu.tiling.scalars import SCALARS, Scalar

Array = Sequence
"""`Annotated[Array[uint32], 8]` is `uint32_t[8]`; more lengths give more dimensions."""


class TilingData:
    """An immutable struct, held as the bytes that a kernel gets. Fields left out are zero.

        class AddTiling(TilingData):
            totalLength: uint32
            tileLengths: Annotated[Array[uint16], 4]

    The layout is that of the vendor's macros; `class T(TilingData, style="plain")` gives that of a
    C++ struct, and also takes `pack` and `align`. A subclass adds fields at the end.
    A field named like a method, or `layout`, is read as `data["layout"]`.
    """

    layout: ClassVar[Layout] = Layout.of("TilingData", ())
    _nested: ClassVar[dict[str, type["TilingData"]]] = {}
    _bytes: bytes

    def __init_subclass__(
        cls,
        *,
        style: Style | None = None,
        pack: int | None = None,
        align: int | None = None,
        layout: Layout | None = None,
    ) -> None:
        """With `layout`, the class takes its fields from that and not from annotations."""
        cls._nested = dict(cls._nested)
        if layout is not None:
            cls.layout = layout
            for field in layout.fields:
                if isinstance(field.type, Layout):
                    cls._nested[field.name] = TilingData.from_layout(field.type)
            return
        if sum(issubclass(base, TilingData) for base in cls.__bases__) > 1:
            raise EmulatorError(f"{cls.__name__} may extend only one struct")
        try:
            annotations = inspect.get_annotations(cls, eval_str=True)
        except NameError as error:
            raise EmulatorError(f"a field of {cls.__name__} has an unknown type: {error}") from None
        members = [
            cls._declare(name, annotation)
            for name, annotation in annotations.items()
            if ClassVar not in (annotation, get_origin(annotation))
        ]
        style = style or cls.layout.style
        cls.layout = Layout.of(
            cls.__name__, members, style=style, base=cls.layout, pack=pack, align=align
        )

    @classmethod
    def _declare(cls, name: str, annotation: Any) -> Member:
        where = f"{cls.__name__}.{name}"
        if name in vars(cls):
            raise EmulatorError(f"{where} has a default, but tiling fields always start as zero")
        shape: tuple[int, ...] = ()
        is_array = False
        while get_origin(annotation) in (Annotated, Sequence):
            is_array |= get_origin(annotation) is Sequence
            annotation, *extras = get_args(annotation)
            shape += tuple(extra for extra in extras if isinstance(extra, int))
            annotation = next((e for e in extras if isinstance(e, Scalar)), annotation)
        if is_array != bool(shape):
            raise EmulatorError(f"{where}: write an array as Annotated[Array[uint32], 8]")
        if annotation is bool:
            annotation = SCALARS["bool"]
        if isinstance(annotation, Scalar):
            return Member(name, annotation, shape)
        if isinstance(annotation, type) and issubclass(annotation, TilingData):
            cls._nested[name] = annotation
            return Member(name, annotation.layout, shape)
        raise EmulatorError(
            f"{where} must be a struct, or one of {', '.join(SCALARS)} from aicore_emu.tiling, "
            f"not {annotation!r}"
        )

    def __init__(self, /, **values: Any) -> None:
        buffer = bytearray(self.layout.size)
        self.layout.write(buffer, 0, values, self.layout.name)
        vars(self)["_bytes"] = bytes(buffer)

    @staticmethod
    def from_layout(layout: Layout) -> type["TilingData"]:
        """A struct class for a layout that came from elsewhere, such as a C++ header."""
        return type(layout.name, (TilingData,), {}, layout=layout)

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Self:
        """The struct held in exactly these bytes. Padding is kept as it is."""
        try:
            if isinstance(data, int):  # which `bytes` takes for a length
                raise TypeError
            data = bytes(data)
        except (TypeError, ValueError):
            raise EmulatorError(f"from_bytes takes bytes, not {data!r:.60}") from None
        if len(data) != cls.layout.size:
            raise EmulatorError(f"{cls.layout.name} is {cls.layout.size} bytes, not {len(data)}")
        struct = cls.__new__(cls)
        vars(struct)["_bytes"] = data
        return struct

    def to_bytes(self) -> bytes:
        return self._bytes

    def to_dict(self) -> dict[str, Any]:
        """Every field, zeros included: arrays as tuples and nested structs as dicts."""
        return self.layout.read(self._bytes)

    def replace(self, /, **values: Any) -> Self:
        """A changed copy. A nested field is reached by a mapping, or by a dotted name."""
        buffer = bytearray(self._bytes)
        self.layout.write(buffer, 0, values, self.layout.name)
        return self.from_bytes(buffer)

    def __getitem__(self, path: str) -> Any:
        field = self.layout.field(path)
        if isinstance(field.type, Scalar):
            return field.read(self._bytes)
        name, _, rest = path.partition(".")
        if rest:
            return self[name][rest]
        data = self._bytes[field.offset : field.offset + field.size]
        return _structs(self._nested[name], field.shape, data)

    if not TYPE_CHECKING:  # so that a type checker still catches a misspelt field

        def __getattr__(self, name: str) -> Any:
            if number := self.layout.numbers.get(name):
                return unpack_from(number[0], self._bytes, number[1])[0]
            try:
                return self[name]
            except EmulatorError as error:
                raise AttributeError(str(error)) from None

        def __setattr__(self, name: str, value: Any) -> None:
            raise AttributeError(f"a tiling struct cannot be changed; use replace({name}=...)")

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self._bytes,)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TilingData):
            return NotImplemented
        return self._bytes == other._bytes and self.layout == other.layout

    def __hash__(self) -> int:
        return hash(self._bytes)

    def __repr__(self) -> str:
        shown = [
            f"{field.name}={self[field.name]!r}"
            for field in self.layout.fields
            if any(self._bytes[field.offset : field.offset + field.size])
        ]
        return f"{self.layout.name}({', '.join(shown)})"


def _structs(struct: type[TilingData], shape: tuple[int, ...], data: bytes) -> Any:
    if not shape:
        return struct.from_bytes(data)
    step = len(data) // shape[0]
    return tuple(_structs(struct, shape[1:], data[i : i + step]) for i in range(0, len(data), step))
