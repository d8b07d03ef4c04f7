"""Laying out one struct, from its base, its data members and its attributes."""

from dataclasses import replace

from tree_sitter import Node

from aicore_emu.errors import EmulatorError
from aicore_emu.headers import limits
from aicore_emu.headers.names import Names
from aicore_emu.headers.source import MACRO_STYLE, brief, part, text
from aicore_emu.headers.symbols import DataMember, Scope, Struct, Type
from aicore_emu.tiling import Layout, Member

_ATTRIBUTES = ("attribute_specifier", "attribute_declaration", "alignas_qualifier")
_HARMLESS = {"may_alias", "deprecated", "unused", "maybe_unused", "nodiscard", "visibility"}


def is_macro_style(struct: Node) -> bool:
    return any(
        child.type == "attribute_declaration" and MACRO_STYLE in text(child)
        for child in struct.children
    )


class StructBuilder:
    def __init__(self, names: Names, node: Node, scope: Scope) -> None:
        self._names, self._source, self._node = names, names.source, node
        self.scope = scope
        self.is_public = node.type == "struct_specifier"
        self.is_pod = True
        self._is_macro = is_macro_style(node)
        self._members: list[Member] = []
        self._data: dict[str, DataMember] = {}
        if node.type == "union_specifier":
            raise self._source.error(node, "a union has no one layout to decode")
        for child in node.children:
            if child.type != "field_declaration_list":
                self._source.check_syntax(child)
        self._packed, self._align = self._attributes(node)
        self._base = self._find_base()

    def _find_base(self) -> Struct | None:
        clause = next((c for c in self._node.children if c.type == "base_class_clause"), None)
        if clause is None:
            return None
        if any(child.type in (",", "virtual") for child in clause.children):
            raise self._source.error(clause, "only one base, and not a virtual one, is laid out")
        base = self._names.type(clause.named_children[-1], self.scope).element
        if not isinstance(base, Struct) or (base.layout.style == "macro" and not base.is_library):
            raise self._source.error(clause, "the base must be a plain struct")
        self.scope.used.append(base.scope)
        return base

    def _attributes(self, node: Node) -> tuple[bool, int]:
        """Whether `node` is packed, and the alignment that it asks for, or 0."""
        packed, align = False, 0
        children = [c.children[0] if c.type == "type_qualifier" else c for c in node.children]
        for holder in (child for child in children if child.type in _ATTRIBUTES):
            if holder.type == "alignas_qualifier":
                align = max(align, self._alignment(holder.named_children[0]))
                continue
            if holder.type == "attribute_specifier":
                holder = holder.named_children[0]
            for attribute in holder.named_children:
                name = text(attribute).partition("(")[0].rpartition(":")[2].strip("_ ")
                arguments = (
                    attribute.named_children[-1].named_children if "(" in text(attribute) else []
                )
                if name == "packed":
                    packed = True
                elif name == "aligned" and arguments:
                    align = max(align, self._alignment(arguments[0]))
                elif name not in (*_HARMLESS, MACRO_STYLE):
                    reason = f"what the attribute {brief(attribute)} does to a layout is unknown"
                    raise self._source.error(attribute, reason)
        return packed, align

    def _alignment(self, node: Node) -> int:
        if node.type in ("primitive_type", "identifier", "type_descriptor"):
            found = self._names.resolve(node, self.scope)
            if isinstance(found, Type):
                return found.stored.alignment
        align = self._names.constants.integer(node, self.scope)
        if align < 0 or align & (align - 1):
            raise self._source.error(node, f"an alignment must be a power of two, not {align}")
        return align

    def add(self, name: str, kind: Type, declaration: Node, initialiser: Node | None) -> None:
        packed, asked = self._attributes(declaration)
        if (packed or asked) and len(declaration.children_by_field_name("declarator")) > 1:
            raise self._source.error(declaration, "declare a member with attributes on its own")
        if name in self._data or (self._base and name in self._base.members):
            raise self._source.error(declaration, "this name is declared twice")
        alignment = 1 if packed or self._packed else kind.stored.alignment
        if isinstance(nested := kind.element, Struct):
            if self._is_macro and nested.layout.style == "plain":
                reason = f"the tiling macros cannot nest the plain struct {nested.layout.name}"
                raise self._source.error(declaration, reason)
            if alignment < kind.stored.alignment and not nested.is_pod:
                reason = f"compilers disagree on packing {nested.layout.name}; use #pragma pack"
                raise self._source.error(declaration, reason)
            self.is_pod &= nested.is_pod
        self.is_pod &= self.is_public and initialiser is None
        self._members.append(Member(name, kind.stored, kind.shape, max(alignment, asked)))
        self._data[name] = DataMember(kind, initialiser, self.scope)

    def finish(self) -> Struct:
        node, base = self._node, self._base
        members = (base.members if base else {}) | self._data
        nested = [m.type.element for m in members.values() if isinstance(m.type.element, Struct)]
        depth = 1 + max((each.depth for each in nested), default=0)
        field_count = len(members) + sum(each.field_count for each in nested)
        if depth > limits.MAX_NESTING:
            raise self._source.error(node, f"structs nest more than {limits.MAX_NESTING} deep")
        if field_count > limits.MAX_FIELDS:
            raise self._source.error(node, f"it has more than {limits.MAX_FIELDS:,} fields in all")

        first = next(iter(members.values())).type.element if members else None
        at_start = first.at_start if isinstance(first, Struct) else frozenset()
        is_empty_base = base and not base.layout.fields
        if base and is_empty_base and (base.at_start & at_start or base.layout.alignment > 1):
            raise self._source.error(node, "its empty base would take room, which is not laid out")
        return Struct(
            self._layout(),
            self.scope,
            members,
            is_pod=self.is_pod and base is None,
            depth=depth,
            field_count=field_count,
            at_start=at_start.union([self.scope], base.at_start if base else ()),
        )

    def _layout(self) -> Layout:
        body, name = part(self._node, "body"), self.scope.name
        pack = self._source.pack_at(body.start_byte)
        if not self._is_macro and pack != self._source.pack_at(body.end_byte - 1):
            raise self._source.error(body, "compilers disagree on a #pragma pack inside a struct")
        base = self._base.layout if self._base else None
        if self._base and base and base.fields and not self._base.is_pod:
            base = replace(base, size=base.fields[-1].offset + base.fields[-1].size)
        try:
            if self._is_macro:
                return Layout.of(name, self._members)
            return Layout.of(
                name, self._members, style="plain", base=base, pack=pack, align=self._align or None
            )
        except EmulatorError as error:
            raise self._source.error(self._node, str(error)) from None
