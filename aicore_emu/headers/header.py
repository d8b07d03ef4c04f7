"""The structs of a header, and what can be done with them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from aicore_emu.errors import EmulatorError, suggest
from aicore_emu.files.paths import user_path
from aicore_emu.files.small import read_small, to_text
from aicore_emu.headers import limits
from aicore_emu.headers.declarations import Declarations, Definition
from aicore_emu.headers.forms import Decoded, Form, decode, encode, read_form
from aicore_emu.headers.generate import kernel_header
from aicore_emu.headers.limits import HeaderError
from aicore_emu.headers.preprocess import preprocess
from aicore_emu.headers.symbols import Struct, Type
from aicore_emu.headers.template_keys import read_template_keys
from aicore_emu.tiling import Layout, TilingData
from aicore_emu.tiling.library import LIBRARY

PathLike = str | os.PathLike[str]
Values = Mapping[str, Any] | TilingData
_KEY_DIGITS = len(str(2**64))


def parse_tiling_header(
    path: PathLike,
    *,
    include: PathLike | Iterable[PathLike] = (),
    defines: Mapping[str, object] | None = None,
    struct: str | None = None,
) -> "TilingHeader":
    """The layouts of a C++ header's tiling structs, by name.

    `include` and `defines` are a compiler's `-I` and `-D`. With `struct`, a name or a registered
    key, only that struct and those in it have to be laid out.
    """
    file = user_path(path)
    if not (defines is None or isinstance(defines, Mapping)):
        raise EmulatorError(f"defines must map names to values, not {defines!r:.60}")
    listed = [include] if isinstance(include, str) or not isinstance(include, Iterable) else include
    folders = list(map(user_path, listed))
    for folder in folders:
        if not os.path.isdir(folder):
            raise EmulatorError(f"there is no folder {folder} to look for includes in")
    text = to_text(read_small(file, limits.MAX_FILE_BYTES), file)
    return TilingHeader(Declarations(preprocess(text, file, folders, defines or {})), struct)


class TilingHeader(Mapping[str, Layout]):
    """Layouts by name. Wherever a method takes `struct`, it may be a name, a registered key or a
    tiling key, or be left out if the header has a default or only one outermost struct.
    """

    registered: Mapping[str, str]
    """The struct's name for each key of `REGISTER_TILING_DATA_CLASS`."""
    skipped: Mapping[str, str]
    """The header's classes that are taken not to be tiling data, and why each has no layout."""

    def __init__(self, declarations: Declarations, struct: str | None = None) -> None:
        self._file = declarations.source.file
        self._definitions = declarations.definitions
        self._registrations = declarations.registrations
        self._names = declarations.names
        self._key_declarations = "".join(declarations.source.key_declarations)
        self.registered = {
            key: found.stored.name
            for key, found in self._registrations.items()
            if isinstance(found, Type)
        }
        self.skipped = {}
        self._chosen: Struct | None = None
        if struct is not None:
            self._chosen = self._find(struct)
        self._layouts = self._by_name([self._chosen] if self._chosen else self._tiling_structs())

    def _tiling_structs(self) -> list[Struct]:
        found = [d for d in self._definitions if not _is_empty(d)]
        found = [d for d in found if d.file == self._file] or found
        found = [d for d in found if d.is_macro_style] or found
        good = [d.result for d in found if isinstance(d.result, Struct)]
        failed = [(d, d.result) for d in found if isinstance(d.result, HeaderError)]
        for definition, error in failed:
            if not (good and definition.is_other_code):
                hint = "; to read one of the other structs, name it" * bool(good)
                raise HeaderError(error.place, error.reason + hint)
        if not good:
            raise EmulatorError(f"{self._file} defines no struct with data members")
        self.skipped = {definition.name: str(error) for definition, error in failed}
        return good

    def _by_name(self, structs: list[Struct]) -> dict[str, Layout]:
        """With those that they nest from other files. A name that two share is qualified."""
        wanted = set(structs)
        for struct in structs:
            for member in struct.members.values():
                if isinstance(inner := member.type.element, Struct) and inner not in wanted:
                    wanted.add(inner)
                    structs.append(inner)
        defined = {d.result: d for d in self._definitions if d.result in wanted}
        alike: dict[str, list[tuple[Definition, Layout]]] = {}
        for result, definition in defined.items():
            if isinstance(result, Struct):
                alike.setdefault(definition.name, []).append((definition, result.layout))
        layouts: dict[str, Layout] = {}
        for name, group in alike.items():
            for definition, layout in group:
                key = name if len(group) == 1 else definition.qualified_name
                if layouts.setdefault(key, layout) != layout:
                    raise EmulatorError(f"{definition.file} defines {key} twice, differently")
        if self._chosen and self._chosen not in defined:
            layouts[self._chosen.layout.name] = self._chosen.layout
        return layouts

    def __getitem__(self, name: str) -> Layout:
        if name in self.skipped and name not in self._layouts:
            raise KeyError(self.skipped[name])
        return self._layouts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._layouts)

    def __len__(self) -> int:
        return len(self._layouts)

    def __repr__(self) -> str:
        return f"<tiling header {self._file}: {', '.join(self)}>"

    def _operator_keys(self) -> list[str]:
        """The keys that name an operator's default struct."""
        return [
            key
            for key, name in self.registered.items()
            if key not in (f"{name}Op", f"{name}OpApi") and not key.rpartition("_")[2].isdigit()
        ]

    def _find(self, struct: str | int | None) -> Struct:
        if struct is None:
            return self._chosen or self._default()
        name = str(struct).strip()
        matches = [d for d in self._definitions if f"::{d.qualified_name}".endswith(f"::{name}")]
        matches = [d for d in matches if d.qualified_name == name] or matches
        if len({each.qualified_name for each in matches}) > 1:
            names = " or ".join(each.qualified_name for each in matches)
            raise EmulatorError(f"{name} may be {names}")
        found: object = matches[0].result if matches else self._registrations.get(name)
        if found is None and name.isdecimal() and (bound := self._bound_by_template_key(name)):
            return bound
        if found is None and self.registered and name.rpartition("_")[2].isdigit():
            return self._for_tiling_key(name)
        found = found or self._names.find(name)
        found = found.element if isinstance(found, Type) and not found.shape else found
        if isinstance(found, HeaderError):
            raise found.with_traceback(None)
        if not isinstance(found, Struct):
            known = [*(d.name for d in self._definitions), *self.registered]
            raise EmulatorError(f"{self._file} has no struct or key {name}; {suggest(name, known)}")
        return found

    def _bound_by_template_key(self, key: str) -> Struct | None:
        """The struct of the key's `ASCENDC_TPL_ARGS_SEL`, or else the header's default."""
        if self.registered and "TILING_STRUCT_SEL" not in self._key_declarations:
            return None
        if (keys := read_template_keys(self._key_declarations)) is None:
            return None
        if len(key) > _KEY_DIGITS:
            raise EmulatorError(f"a tiling key has at most {_KEY_DIGITS} digits")
        if (name := keys.decode(int(key)).struct) and not name.isdecimal():
            return self._find(name)
        if self.registered:
            return None
        others = {selection.struct for selection in keys.selections}
        layouts = self._by_name(self._tiling_structs())
        nested = {field.type.name for layout in layouts.values() for field in layout.fields}
        unbound = layouts.keys() - nested - {(each or "").rpartition("::")[2] for each in others}
        if len(unbound) != 1:
            known = ", ".join(layouts)
            raise EmulatorError(f"{self._file} binds no struct to key {key}; name one of {known}")
        return self._find(unbound.pop())

    def _for_tiling_key(self, name: str) -> Struct:
        """For `1001` or `Op_1001`: the struct of that key, or else the operator's default."""
        operator, _, key = name.rpartition("_")
        keys = [each for each in self._registrations if not operator and each.endswith(f"_{key}")]
        keys = keys or [each for each in self._operator_keys() if operator in ("", each)]
        if len({self.registered.get(each) for each in keys}) != 1:
            known = ", ".join(self.registered)
            raise EmulatorError(f"no one struct is registered for {name}; the keys are {known}")
        return self._find(keys[0])

    def _default(self) -> Struct:
        names = {self.registered[key] for key in self._operator_keys()} & self.keys()
        if not names:
            nested = {field.type.name for layout in self.values() for field in layout.fields}
            names = {name for name, layout in self.items() if layout.name not in nested}
        if len(names) != 1 or self.skipped:
            known = ", ".join([*self, *self.skipped])
            raise EmulatorError(f"{self._file} has several structs; name one of {known}")
        return self._find(names.pop())

    def struct(self, struct: str | int | None = None) -> type[TilingData]:
        """The struct as a class, for a strategy or a kernel."""
        return TilingData.from_layout(self._find(struct).layout)

    def decode(
        self,
        data: bytes | str | os.PathLike[str],
        struct: str | int | None = None,
        *,
        form: Form | None = None,
    ) -> Decoded:
        """The fields in raw bytes, in a string, or in the file at a `Path`."""
        layout = self._find(struct).layout
        return decode(layout, *read_form(data, form, [layout.size]))

    def encode(
        self, values: Values, struct: str | int | None = None, *, form: Form = "bin"
    ) -> bytes | str:
        """Bytes for the form `bin`, and text for the others. Fields left out are zero."""
        if form == "header":
            return self.kernel_header(struct, values=values)
        return encode(_to_bytes(self._find(struct).layout, values), form)

    def kernel_header(
        self, struct: str | int | None = None, *, values: Values | None = None
    ) -> str:
        """The generated header: static, with `values` compiled in, or else dynamic."""
        root = self._find(struct)
        registered = (
            each.stored for each in self._registrations.values() if isinstance(each, Type)
        )
        others = [
            layout
            for layout in (*self.values(), *registered)
            if isinstance(layout, Layout) and layout.style == "macro"
            if layout is not root.layout and layout.name not in LIBRARY
        ]
        data = None if values is None else _to_bytes(root.layout, values)
        return kernel_header(root.layout, root.scope.qualify(""), others, data)


def _is_empty(definition: Definition) -> bool:
    result = definition.result
    return isinstance(result, Struct) and not (result.layout.fields or definition.is_macro_style)


def _to_bytes(layout: Layout, values: Values) -> bytes:
    buffer = bytearray(layout.size)
    layout.write(buffer, 0, values, layout.name)
    return bytes(buffer)
