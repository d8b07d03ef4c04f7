"""Reading a header's declarations in order, as a compiler does, and passing over the rest."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from tree_sitter import Node

from aicore_emu.headers import arithmetic
from aicore_emu.headers.limits import HeaderError
from aicore_emu.headers.names import SPECIFIERS, Names, is_function, path_of, scope_of, unwrap
from aicore_emu.headers.source import REGISTRATION, Source, brief, part, text
from aicore_emu.headers.structs import StructBuilder, is_macro_style
from aicore_emu.headers.symbols import Function, Scope, Struct, Symbol, Template, Type, Value
from aicore_emu.tiling import Scalar

_TYPE_MEMBERS = ("type_definition", "alias_declaration", "template_declaration")
_ATTRIBUTE_MACRO = re.compile(r"[A-Z_]*(PACKED|ALIGN(ED)?|_packed|_aligned)[A-Z0-9_]*(\(.*\))?")
"""After a struct's closing brace, such a macro would pass for a variable."""
_TAKE_NO_ROOM = ("friend_declaration", "static_assert_declaration", "using_declaration")


@dataclass(frozen=True, kw_only=True)
class Definition:
    """A struct that is defined in a namespace, or why it cannot be laid out."""

    name: str
    qualified_name: str
    file: str
    result: Struct | HeaderError
    is_macro_style: bool = False
    is_other_code: bool = False
    """A union, or a class with functions, which may well not be meant as tiling data."""


class Declarations:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.names = Names(source, self._instantiate)
        self.definitions: list[Definition] = []
        self.registrations: dict[str, Symbol] = {}
        self._inside = 0
        try:
            self._read(source.parse(), self.names.root)
        except RecursionError:
            raise HeaderError(source.file, "its declarations nest too deeply") from None

    def _read(self, node: Node, scope: Scope) -> None:
        match node.type:
            case "namespace_definition":
                self._read(part(node, "body"), self._namespace(node, scope))
            case "namespace_alias_definition" if not node.has_error:
                name, target = node.named_children
                scope.symbols[text(name)] = _symbol_or_error(
                    partial(self.names.resolve, target, scope)
                )
            case "using_declaration" if not node.has_error:
                self._using(node, scope)
            case "alias_declaration":
                self._alias(node, scope)
            case "type_definition":
                self._typedef(node, scope)
            case "declaration":
                self._constants(node, scope)
            case "template_declaration":
                self._template(node, scope)
            case "function_definition":
                self._function(node, scope)
            case kind if kind in SPECIFIERS:
                self._specifier(node, scope)
            case "struct" | "class" | "union":  # a keyword that the parser could not place
                self._unparsed(node, scope)
            case kind if kind != "compound_statement" and (node.has_error or "expr" not in kind):
                for child in node.children:
                    self._read(child, scope)

    def _unparsed(self, node: Node, scope: Scope) -> None:
        following = node.next_named_sibling
        name = brief(following) if following else "a struct"
        error = self.source.error(node, f"{name}: cannot parse its declaration")
        file = self.source.line_of(node)[0]
        self.definitions.append(
            Definition(name=name, qualified_name=scope.qualify(name), file=file, result=error)
        )

    def _namespace(self, node: Node, scope: Scope) -> Scope:
        name = node.child_by_field_name("name")
        for step in map(text, path_of(name)) if name else ():
            inner = scope.symbols.get(step)
            if not isinstance(inner, Scope):
                inner = scope.symbols[step] = Scope(step, scope)
                if node.children[0].type == "inline":
                    scope.used.append(inner)
            scope = inner
        return scope

    def _using(self, node: Node, scope: Scope) -> None:
        target = node.named_children[-1]
        found = _symbol_or_error(partial(self.names.resolve, target, scope))
        if not any(child.type in ("namespace", "enum") for child in node.children):
            scope.symbols[text(path_of(target)[-1])] = found
        elif (used := scope_of(found)) and used.parent and used not in scope.used:
            scope.used.append(used)

    def _alias(self, node: Node, scope: Scope) -> None:
        name = text(part(node, "name"))
        specifier = part(node, "type").child_by_field_name("type")

        def aliased() -> Symbol:
            self._check_alias(node)
            if specifier and specifier.child_by_field_name("body"):
                return self._specifier(specifier, scope, name)
            return self.names.type(part(node, "type"), scope)

        if name.startswith(REGISTRATION):
            self.registrations[name.removeprefix(REGISTRATION)] = _symbol_or_error(aliased)
        else:
            scope.symbols[name] = _symbol_or_error(aliased)

    def _typedef(self, node: Node, scope: Scope) -> None:
        declarators = node.children_by_field_name("declarator")
        plain = [text(each) for each in declarators if each.type == "type_identifier"]
        kind = self._specifier(part(node, "type"), scope, plain[0] if plain else None)

        def aliased(declarator: Node) -> Type:
            self._check_alias(node)
            return self.names.declared(self._as_type(kind, node), declarator, scope)

        for declarator in declarators:
            scope.symbols[text(unwrap(declarator)[-1])] = _symbol_or_error(
                partial(aliased, declarator)
            )

    def _check_alias(self, node: Node) -> None:
        self.source.check_syntax(node)
        if any("attribute" in child.type for child in node.children):
            raise self.source.error(node, "attributes on an alias are not laid out")

    def _constants(self, node: Node, scope: Scope) -> None:
        """A declaration of variables, of which only numbers that are `const` can matter."""
        specifier = node.child_by_field_name("type")
        for child in node.children:
            if child.type == "ERROR":
                self._read(child, scope)
        if specifier is None:
            return
        kind = self._specifier(specifier, scope)

        def constant(declarator: Node, value: Node | None) -> Value:
            self.source.check_syntax(declarator)
            if value is None or not {"const", "constexpr"} & _words(node):
                raise self.source.error(node, f"{brief(unwrap(declarator)[-1])} is not a constant")
            if text(specifier) == "auto":
                return self.names.constants.value(value, scope)
            declared = self.names.declared(self._as_type(kind, node), declarator, scope)
            if declared.shape or not isinstance(declared.element, Scalar):
                raise self.source.error(node, f"{brief(unwrap(declarator)[-1])} is not a number")
            return self.names.constants.value(value, scope, declared.element)

        for declarator, value in _declarators(node):
            if not is_function(declarator):
                name = text(unwrap(declarator)[-1])
                scope.symbols[name] = _symbol_or_error(partial(constant, declarator, value))

    def _template(self, node: Node, scope: Scope) -> None:
        struct = node.named_children[-1]
        name = struct.child_by_field_name("name")
        if struct.type not in SPECIFIERS or not name or not struct.child_by_field_name("body"):
            return
        if name.type == "template_type":
            reason = f"{brief(name)} is a specialisation, and those are not laid out"
            scope.symbols[text(part(name, "name"))] = self.source.error(name, reason)
        else:
            scope.symbols[text(name)] = Template(part(node, "parameters"), struct, scope)

    def _instantiate(self, node: Node, scope: Scope, name: str) -> Symbol:
        return self._struct(node, Scope(name, scope))

    def _function(self, node: Node, scope: Scope) -> None:
        declarator, specifier = part(node, "declarator"), node.child_by_field_name("type")
        if specifier and specifier.type in SPECIFIERS and not is_function(declarator):
            # `struct SOME_MACRO Name {...}`, which the grammar takes for a function.
            self._unparsed(specifier, scope)
        elif declarator.type == "function_declarator" and "constexpr" in _words(node):
            name = text(part(declarator, "declarator"))
            if name in scope.symbols:
                scope.symbols[name] = self.source.error(node, f"{name} is overloaded")
            elif specifier and node.child_by_field_name("body"):
                scope.symbols[name] = Function(node, scope)
        for child in node.children:
            if child.type == "ERROR" or child.type in SPECIFIERS:
                self._read(child, scope)

    def _as_type(self, symbol: Symbol, node: Node) -> Type:
        if isinstance(symbol, HeaderError):
            raise symbol.with_traceback(None)
        if not isinstance(symbol, Type):
            raise self.source.error(node, f"`{brief(node)}` does not start with a type")
        return symbol

    def _specifier(self, node: Node, scope: Scope, alias: str | None = None) -> Symbol:
        """The type that starts a declaration, which may be defined on the spot."""
        body, own = node.child_by_field_name("body"), node.child_by_field_name("name")
        if node.type == "enum_specifier" and (body or node.child_by_field_name("base")):
            found = _symbol_or_error(partial(self._enum, node, scope))
        elif node.type in SPECIFIERS and body:
            name = alias or (text(path_of(own)[-1]) if own else "(unnamed)")
            found = self._define(node, scope, name)
        else:
            return _symbol_or_error(partial(self.names.resolve, node, scope))
        if own:
            scope.symbols[text(own)] = found
        return found

    def _define(self, node: Node, scope: Scope, name: str) -> Symbol:
        found = self._struct(node, Scope(name, scope))
        after = node.next_named_sibling
        if after and node.next_sibling == after and _ATTRIBUTE_MACRO.fullmatch(text(after)):
            found = self.source.error(after, f"{name}: the macro {brief(after)} is not defined")
        result = found.element if isinstance(found, Type) else found
        if not self._inside and isinstance(result, (Struct, HeaderError)):
            definition = Definition(
                name=name,
                qualified_name=scope.qualify(name),
                file=self.source.line_of(node)[0],
                result=result,
                is_macro_style=is_macro_style(node),
                is_other_code=node.type == "union_specifier"
                or any(map(_declares_function, part(node, "body").named_children)),
            )
            self.definitions.append(definition)
        return found

    def _enum(self, node: Node, scope: Scope) -> Type:
        self.source.check_syntax(node)
        base, body = node.child_by_field_name("base"), node.child_by_field_name("body")
        is_scoped = any(child.type in ("class", "struct") for child in node.children)
        fixed = self.names.type(base, scope).element if base else None
        if isinstance(fixed, Struct) or any("attribute" in child.type for child in node.children):
            raise self.source.error(node, "this enum's size is unknown; give it an integer type")
        fixed = fixed or (arithmetic.INT if is_scoped else None)

        inner, last = Scope(parent=scope), Value(-1, arithmetic.LONG)
        previous: Symbol = last

        def following(enumerator: Node) -> Value:
            if given := enumerator.child_by_field_name("value"):
                number = self.names.constants.integer(given, inner)
            elif isinstance(previous, HeaderError):
                raise previous.with_traceback(None)
            else:
                number = int(last.number) + 1
            return Value(number, fixed or self._underlying_type([number], enumerator))

        for enumerator in body.named_children if body else ():
            previous = _symbol_or_error(partial(following, enumerator))
            last = previous if isinstance(previous, Value) else last
            inner.symbols[text(part(enumerator, "name"))] = previous
        if not is_scoped:
            scope.symbols |= inner.symbols
        if fixed:
            return Type(fixed, enumerators=inner)
        for symbol in inner.symbols.values():
            if isinstance(symbol, HeaderError):  # any one of them might widen the enum
                raise symbol.with_traceback(None)
        numbers = [each.number for each in inner.symbols.values() if isinstance(each, Value)]
        return Type(self._underlying_type([0, *numbers], node), enumerators=inner)

    def _underlying_type(self, numbers: list[float], node: Node) -> Scalar:
        with suppress(ArithmeticError):
            kinds = ("int32", "uint32", "int64", "uint64")
            return arithmetic.first_type_holding(min(numbers), max(numbers), *kinds)
        raise self.source.error(node, "no integer type holds this enum")

    def _struct(self, node: Node, scope: Scope) -> Type | HeaderError:
        if (own := node.child_by_field_name("name")) and scope.name.isidentifier():
            recursive = self.source.error(own, f"{text(own)} contains itself, so it is recursive")
            scope.symbols[text(own)] = recursive
        where = scope.name
        self._inside += 1
        try:
            builder = StructBuilder(self.names, node, scope)
            for member in part(node, "body").named_children:
                names = [unwrap(declarator)[-1] for declarator, _ in _declarators(member)]
                where = f"{scope.name}.{brief(names[0])}" if names else scope.name
                self._member(member, builder)
            where = scope.name
            made = Type(builder.finish())
        except HeaderError as error:
            return HeaderError(error.place, f"{where}: {error.reason[-400:]}")
        finally:
            self._inside -= 1
        if own:
            scope.symbols[text(own)] = made
        return made

    def _member(self, node: Node, builder: StructBuilder) -> None:
        if self.names.instantiating:
            self.source.step(node)
        scope = builder.scope
        if "virtual" in _words(node):
            raise self.source.error(node, "tiling data cannot have virtual functions")
        if node.type == "access_specifier":
            builder.is_public = text(node) == "public"
        elif node.type in _TYPE_MEMBERS:
            self._read(node, scope)
        elif _declares_function(node):
            self._method(node, builder)
        elif node.type == "field_declaration" and "static" in _words(node):
            self.source.check_syntax(node)
            self._constants(node, scope)
        elif node.type == "field_declaration":
            self._fields(node, builder)
        elif node.type not in _TAKE_NO_ROOM:
            raise self.source.error(node, f"cannot parse `{brief(node)}`")

    def _method(self, node: Node, builder: StructBuilder) -> None:
        """A function takes no room, unless it is a macro in disguise or has swallowed a field."""
        for child in node.children:
            if child.type != "compound_statement":
                self.source.check_syntax(child)
        name = "".join(text(unwrap(part(node, "declarator"))[-1]).split())
        is_special = name.lstrip("~") == builder.scope.name.partition("<")[0]
        is_special |= name.lstrip("~") in builder.scope.symbols
        if not (node.child_by_field_name("type") or is_special or name.startswith("operator")):
            raise self.source.error(node, f"{name} looks like a macro that is not defined")
        if is_special or name == "operator=":
            builder.is_pod &= any(child.type.endswith("method_clause") for child in node.children)
        elif node.type == "function_definition":
            self._function(node, builder.scope)

    def _fields(self, node: Node, builder: StructBuilder) -> None:
        specifier = part(node, "type")
        for child in node.children:
            if child.has_error and child != specifier:
                raise self.source.error(node, f"cannot parse `{brief(node)}`")
            if child.type == "bitfield_clause":
                raise self.source.error(node, "bit-fields are not laid out")
        kind = self._specifier(specifier, builder.scope)
        declarators = list(_declarators(node))
        is_named = specifier.child_by_field_name("name") or specifier.type == "enum_specifier"
        if not declarators and not (specifier.type in SPECIFIERS and is_named):
            raise self.source.error(node, f"`{brief(node)}` has no name, so it is not laid out")
        for declarator, initialiser in declarators:
            self.names.declared(Type(arithmetic.INT), declarator, builder.scope)  # pointers first
            declared = self.names.declared(self._as_type(kind, node), declarator, builder.scope)
            builder.add(text(unwrap(declarator)[-1]), declared, node, initialiser)


def _symbol_or_error(work: Callable[[], Symbol]) -> Symbol:
    try:
        return work()
    except HeaderError as error:
        return error


def _words(node: Node) -> set[str]:
    """A declaration's keywords, such as `static` and `const`."""
    kinds = ("type_qualifier", "storage_class_specifier", "virtual")
    return {text(child) for child in node.children if child.type in kinds}


def _declarators(node: Node) -> Iterator[tuple[Node, Node | None]]:
    """Each declarator with its initialiser."""
    values = {each.start_byte: each for each in node.children_by_field_name("default_value")}
    for declarator in node.children_by_field_name("declarator"):
        following = declarator.next_named_sibling
        while following and following.type == "attribute_specifier":
            following = following.next_named_sibling
        value = values.get(following.start_byte) if following else None
        yield declarator, value or declarator.child_by_field_name("value")


def _declares_function(node: Node) -> bool:
    declarators = node.children_by_field_name("declarator")
    return bool(declarators) and all(map(is_function, declarators))
