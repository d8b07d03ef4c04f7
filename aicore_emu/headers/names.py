"""From the spelling of a name or a type to what it stands for."""

from collections.abc import Callable

from tree_sitter import Node

from aicore_emu.headers import arithmetic, limits
from aicore_emu.headers.constants import Constants
from aicore_emu.headers.limits import HeaderError
from aicore_emu.headers.source import Source, brief, part, text
from aicore_emu.headers.symbols import Scope, Struct, Symbol, Template, Type, Value
from aicore_emu.tiling import SCALARS, Scalar
from aicore_emu.tiling.library import LIBRARY

SPECIFIERS = ("struct_specifier", "class_specifier", "union_specifier", "enum_specifier")

_SYNONYMS = {
    "char": "int8",
    "int": "int32",
    "size_t": "uint64",
    "uintptr_t": "uint64",
    "ssize_t": "int64",
    "intptr_t": "int64",
    "ptrdiff_t": "int64",
}
_SIZED_WORDS = {"signed", "unsigned", "char", "short", "int", "long", "const", "volatile"}


def global_scope() -> Scope:
    """An empty scope, around which lie the names that need no include."""
    known = Scope()
    for scalar in SCALARS.values():
        known.symbols[scalar.c_name] = Type(scalar)
        if "int" in scalar.name:
            for end, number in zip(("MIN", "MAX"), arithmetic.bounds(scalar), strict=True):
                known.symbols[f"{scalar.name.upper()}_{end}"] = Value(number, scalar)
    known.symbols |= {name: Type(SCALARS[same]) for name, same in _SYNONYMS.items()}
    for name, layout in LIBRARY.items():
        known.symbols[name] = Type(Struct(layout, Scope(name), is_library=True))
    known.symbols |= dict.fromkeys(("std", "AscendC", "tiling", "optiling"), known)
    return Scope(parent=known, used=[known])


class Names:
    """`define` lays out a struct or enum that is defined where a type is expected."""

    def __init__(self, source: Source, define: Callable[[Node, Scope, str], Symbol]) -> None:
        self.source, self._define = source, define
        self.root = global_scope()
        self.constants = Constants(source, self.resolve)
        self.instantiating = 0

    def type(self, node: Node, scope: Scope) -> Type:
        found = self.resolve(node, scope)
        if not isinstance(found, Type):
            raise self.source.error(node, f"{brief(node)} is not a type")
        return found

    def resolve(self, node: Node, scope: Scope) -> Symbol:
        if node.type == "type_descriptor":
            found = self.resolve(part(node, "type"), scope)
            if declarator := node.child_by_field_name("declarator"):
                return self.declared(self.type(part(node, "type"), scope), declarator, scope)
            return found
        if node.type == "sized_type_specifier":
            return self._sized(node)
        if node.type in SPECIFIERS:
            self.source.check_syntax(node)
            return self.resolve(part(node, "name"), scope)
        return self._look_up(node, scope)

    def find(self, name: str) -> Symbol | None:
        """What a name that the user typed stands for. Its namespace may be left out."""
        first, *rest = name.split("::")
        scopes = [self.root]
        for scope in scopes:
            inner = (each for each in scope.symbols.values() if isinstance(each, Scope))
            scopes += dict.fromkeys(each for each in inner if each.parent is scope)
        found = next((s for each in scopes if (s := each.member(first)) is not None), None)
        for step in rest:
            found = outer.member(step) if (outer := scope_of(found)) else None
        return found

    def declared(self, kind: Type, declarator: Node, scope: Scope) -> Type:
        """The type that a declarator makes of `kind`, by its array lengths."""
        for node in unwrap(declarator):
            if "array" in node.type:
                length = node.child_by_field_name("size")
                if length is None:
                    raise self.source.error(node, "an array needs a length")
                kind = self._array(kind, length, scope)
            elif any(word in node.type for word in ("pointer", "reference", "function")):
                raise self.source.error(node, "tiling data cannot hold a pointer or a reference")
        return kind

    def _array(self, kind: Type, length: Node, scope: Scope) -> Type:
        count = self.constants.integer(length, scope)
        if count < 1 or not kind.size:
            raise self.source.error(length, f"an array cannot take {count * kind.size} bytes")
        if len(kind.shape) == limits.MAX_RANK:
            raise self.source.error(length, f"an array may have {limits.MAX_RANK} dimensions")
        return Type(kind.element, (count, *kind.shape))

    def _sized(self, node: Node) -> Type:
        words = text(node).split()
        if not _SIZED_WORDS.issuperset(words):
            raise self.source.error(node, f"tiling data cannot hold a {brief(node)}")
        bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
        return Type(SCALARS[f"{'u' * ('unsigned' in words)}int{bits}"])

    def _look_up(self, node: Node, scope: Scope) -> Symbol:
        self.source.check_syntax(node)
        path = path_of(node)
        scopes = [self.root] if text(node).startswith("::") else list(scope.outwards())
        for step in path:
            is_instance = step.type == "template_type"
            name = text(part(step, "name") if is_instance else step)
            found = next((s for each in scopes if (s := each.member(name)) is not None), None)
            if found is None and (name in LIBRARY or text(path[0]) == "std"):
                found = self.root.used[0].symbols.get(name)  # the header reopened its namespace
            if is_instance and found is None and name == "array":
                return self._std_array(step, scope)
            if found is None:
                raise self._unknown(node)
            if isinstance(found, HeaderError):
                raise found.with_traceback(None)
            if is_instance:
                found = self._instance(found, step, scope)
            scopes = [inner] if (inner := scope_of(found)) else []
        assert found is not None
        return found

    def _unknown(self, node: Node) -> HeaderError:
        reason = f"{brief(node)} is not defined before this line"
        if missing := list(dict.fromkeys(self.source.missing_includes)):
            reason += f"; includes not found (see -I): {', '.join(missing[:5])}"
        return self.source.error(node, reason)

    def _std_array(self, node: Node, scope: Scope) -> Type:
        arguments = part(node, "arguments").named_children
        if len(arguments) != 2:
            raise self.source.error(node, "std::array takes a type and a length")
        return self._array(self.type(arguments[0], scope), _expression(arguments[1]), scope)

    def _instance(self, template: Symbol, node: Node, scope: Scope) -> Type:
        if not isinstance(template, Template):
            raise self.source.error(node, f"{brief(node)} is not a struct template")
        if self.instantiating == limits.MAX_NESTING:
            raise self.source.error(node, f"templates nest more than {limits.MAX_NESTING} deep")
        self.instantiating += 1
        try:
            bound = self._bind(template, node, scope)
            key = tuple(s for s in bound.symbols.values() if isinstance(s, (Type, Value)))
            if key not in template.instances:
                spelt = (_spell(each) for each in key)
                name = f"{text(part(node, 'name'))}<{', '.join(spelt)}>"
                made = self._define(template.struct, bound, name[:200])
                if isinstance(made, HeaderError):
                    raise made.with_traceback(None)
                assert isinstance(made, Type)
                template.instances[key] = made
            return template.instances[key]
        finally:
            self.instantiating -= 1

    def _bind(self, template: Template, node: Node, scope: Scope) -> Scope:
        bound, given = Scope(parent=template.scope), part(node, "arguments").named_children
        self.source.check_syntax(template.parameters)
        parameters = template.parameters.named_children
        for at, parameter in enumerate(parameters):
            named = parameter.named_children
            if "optional" in parameter.type:
                *named, default = named
            elif at >= len(given):
                break
            argument, where = (given[at], scope) if at < len(given) else (default, bound)
            if not named or "variadic" in parameter.type or "template" in parameter.type:
                break
            if "type_parameter" in parameter.type:
                bound.symbols[text(named[-1])] = self.type(argument, where)
            else:
                kind = self.type(part(parameter, "type"), bound).element
                scalar = kind if isinstance(kind, Scalar) else None
                value = self.constants.value(_expression(argument), where, scalar)
                bound.symbols[text(named[-1])] = value
        if not len(given) <= len(bound.symbols) == len(parameters):
            raise self.source.error(node, f"cannot match the arguments of {brief(node)}")
        return bound


def _spell(argument: Type | Value) -> str:
    if isinstance(argument, Value):
        return str(argument.number)
    stored = argument.stored
    name = stored.c_name if isinstance(stored, Scalar) else stored.name
    return name + "".join(f"[{length}]" for length in argument.shape)


def _expression(argument: Node) -> Node:
    """The grammar takes a lone name among a template's arguments for a type."""
    is_name = argument.type == "type_descriptor" and argument.named_child_count == 1
    return argument.named_children[0] if is_name else argument


def path_of(name: Node) -> list[Node]:
    """The parts of `a::b::c`."""
    if name.type not in ("qualified_identifier", "nested_namespace_specifier"):
        return [name]
    return [step for child in name.named_children for step in path_of(child)]


def scope_of(symbol: Symbol | None) -> Scope | None:
    if isinstance(symbol, Type):
        return symbol.element.scope if isinstance(symbol.element, Struct) else symbol.enumerators
    return symbol if isinstance(symbol, Scope) else None


def unwrap(declarator: Node) -> list[Node]:
    """A declarator's layers, from the outermost to its name."""
    layers = [declarator]
    while layers[-1].type.endswith("declarator"):
        outer = layers[-1]
        inner = outer.child_by_field_name("declarator")
        if inner is None and outer.named_children and "array" not in outer.type:
            inner = outer.named_children[0]
        if inner is None:
            break
        layers.append(inner)
    return layers


def is_function(declarator: Node) -> bool:
    """As opposed to data, of which a pointer to a function is one kind."""
    layers = [layer.type for layer in unwrap(declarator)]
    return "operator_cast" in layers or layers[-2:-1] == ["function_declarator"]
