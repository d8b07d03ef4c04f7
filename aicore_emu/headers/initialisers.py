"""The bytes that a static generated header has compiled in."""

import re
from dataclasses import replace
from pathlib import Path

from tree_sitter import Node

from aicore_emu.errors import EmulatorError
from aicore_emu.files.small import read_small, to_text
from aicore_emu.headers.declarations import Declarations
from aicore_emu.headers.limits import MAX_FILE_BYTES, HeaderError
from aicore_emu.headers.names import Names
from aicore_emu.headers.preprocess import preprocess
from aicore_emu.headers.source import brief
from aicore_emu.headers.symbols import Scope, Struct, Type
from aicore_emu.tiling import Layout, Scalar

_BYTE_ARRAY = re.compile(
    r"\bconst(?:expr)?\s+uint8_t\s+[\w#]+\s*\[\w*\]\s*=\s*\{([\s\\,0-9a-fA-Fx]+)\}"
)
_GUARD = re.compile(r"#\s*ifndef\s+__(\w+)_HEADER__")


def compiled_in_bytes(text: str, path: Path) -> bytes:
    """From the array of bytes, if the header has one, or else the root struct's initialisers."""
    if len(text) > MAX_FILE_BYTES:
        raise EmulatorError(f"{path} is too large: the limit is {MAX_FILE_BYTES:,} bytes")
    if array := _BYTE_ARRAY.search(text):
        try:
            return bytes(int(word, 0) for word in re.findall(r"\w+", array[1]))
        except ValueError:
            raise EmulatorError(f"{path}: its uint8_t array holds something but bytes") from None
    names, root = _root(text, path)
    buffer = bytearray(root.layout.size)
    _store(names, Type(root), None, root.scope, memoryview(buffer))
    return bytes(buffer)


def declared_layout(path: Path) -> Layout | None:
    """The struct of a static header's initialisers, as the host had it. None for plain bytes."""
    text = to_text(read_small(path, MAX_FILE_BYTES), path)
    return None if _BYTE_ARRAY.search(text) else _without_placeholders(_root(text, path)[1].layout)


def _without_placeholders(layout: Layout) -> Layout:
    following = [*(field.name for field in layout.fields[1:]), layout.name]
    fields = tuple(
        field
        if isinstance(field.type, Scalar)
        else replace(field, type=_without_placeholders(field.type))
        for field, name in zip(layout.fields, following, strict=False)
        if field.name != f"{name}PH"
    )
    return replace(layout, fields=fields)


def _root(text: str, path: Path) -> tuple[Names, Struct]:
    declarations = Declarations(preprocess(text, path, [], {}))
    guard = _GUARD.search(text)
    own = [each for each in declarations.definitions if each.file == str(path)]
    named = [each for each in own if guard and each.name.upper() == guard[1]]
    for definition in reversed(named or own):
        root = definition.result
        if isinstance(root, HeaderError):
            raise root
        if any(member.initialiser for member in root.members.values()):
            return declarations.names, root
    raise EmulatorError(f"{path} has no values compiled in; it is not a static header")


def _store(names: Names, kind: Type, node: Node | None, scope: Scope, out: memoryview) -> None:
    """As in C++, a member that a brace list leaves out takes its own initialiser, or else 0."""
    element = kind.element
    if isinstance(element, Scalar) and (node is None or not kind.shape):
        if node:
            buffer = bytearray(element.size)
            element.write(buffer, 0, names.constants.value(node, scope, element).number, "")
            out[:] = buffer
        return
    if node and (node.type != "initializer_list" or node.has_error):
        raise names.source.error(node, f"expected a list in braces, not `{brief(node)}`")
    given = node.named_children if node else []
    room = kind.shape[0] if kind.shape else len(getattr(kind.stored, "fields", ()))
    if node and len(given) > room:
        raise names.source.error(node, f"this list has {len(given)} entries, for {room} places")
    if kind.shape:
        item = Type(element, kind.shape[1:])
        for at in range(len(given) if isinstance(element, Scalar) else room):
            entry = given[at] if at < len(given) else None
            _store(names, item, entry, scope, out[at * item.size : (at + 1) * item.size])
        return
    assert isinstance(element, Struct)
    for at, field in enumerate(element.layout.fields):
        member, own, where = element.members.get(field.name) or (None, None, scope)
        if member is None:  # a library struct's
            assert isinstance(field.type, Scalar)
            member = Type(field.type, field.shape)
        entry, where = (given[at], scope) if at < len(given) else (own, where)
        _store(names, member, entry, where, out[field.offset : field.offset + field.size])
