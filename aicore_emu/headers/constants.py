"""Constant expressions, worked out on the syntax tree."""

from collections.abc import Callable

from tree_sitter import Node

from aicore_emu.headers import arithmetic, limits
from aicore_emu.headers.arithmetic import BOOL, INT, LONG, SIZE
from aicore_emu.headers.limits import HeaderError
from aicore_emu.headers.source import Source, brief, part, text
from aicore_emu.headers.symbols import Function, Scope, Symbol, Type, Value
from aicore_emu.tiling import Scalar

_NAMES = ("identifier", "qualified_identifier", "type_identifier", "primitive_type")

Resolve = Callable[[Node, Scope], Symbol]


class Constants:
    """`resolve` says what a name or a type's spelling stands for, and raises if it cannot."""

    def __init__(self, source: Source, resolve: Resolve, *, wide: bool = False) -> None:
        self._source, self._resolve, self._wide = source, resolve, wide
        self._depth = 0
        self._is_untaken = False

    def integer(self, node: Node, scope: Scope) -> int:
        value = self.value(node, scope)
        if arithmetic.is_float(value.type):
            raise self._source.error(node, f"`{brief(node)}` is not an integer")
        return int(value.number)

    def value(self, node: Node, scope: Scope, kind: Scalar | None = None) -> Value:
        self._source.check_syntax(node)
        if self._depth:
            self._source.step(node)
        if self._depth > limits.MAX_DEPTH:
            reason = f"an expression nests more than {limits.MAX_DEPTH} deep"
            raise self._source.error(node, reason)
        self._depth += 1
        try:
            value = self._evaluate(node, scope)
            if self._wide and value.type is not SIZE:
                kind = SIZE if node.type == "number_literal" and "u" in text(node).lower() else LONG
            return arithmetic.convert(value, kind) if kind else value
        except ArithmeticError as error:
            raise self._source.error(node, f"`{brief(node)}` {error}") from None
        finally:
            self._depth -= 1

    def _evaluate(self, node: Node, scope: Scope) -> Value:
        inner = node.named_children
        match node.type:
            case "number_literal":
                return arithmetic.literal(text(node))
            case "true" | "false":
                return Value(int(node.type == "true"), BOOL)
            case "char_literal" if len(text(node)) == 3 and text(node).isascii():
                return Value(ord(text(node)[1]), INT)
            case "parenthesized_expression" | "initializer_list" | "argument_list" if (
                len(inner) < 2
            ):
                return self.value(inner[0], scope) if inner else Value(0, INT)
            case "unary_expression" if (sign := part(node, "operator").type) in "+-~!":
                return arithmetic.unary(sign, self.value(part(node, "argument"), scope))
            case "binary_expression":
                return self._binary(node, scope)
            case "conditional_expression" if len(inner) == 3:
                return self._conditional(inner[0], inner[1], inner[2], scope)
            case "cast_expression" | "compound_literal_expression":
                return self._cast(part(node, "type"), part(node, "value"), scope)
            case "sizeof_expression":
                return Value(self._type(inner[0], scope).size, SIZE)
            case "alignof_expression":
                return Value(self._type(inner[0], scope).stored.alignment, SIZE)
            case "call_expression":
                return self._call(part(node, "function"), part(node, "arguments"), scope)
            case name if name in _NAMES and isinstance(found := self._resolve(node, scope), Value):
                return found
        raise ArithmeticError("is not a constant that can be worked out")

    def _binary(self, node: Node, scope: Scope) -> Value:
        sign, left = part(node, "operator").type, self.value(part(node, "left"), scope)
        if sign not in ("&&", "||", "and", "or"):
            return arithmetic.binary(sign, left, self.value(part(node, "right"), scope))
        if bool(left.number) == (sign in ("||", "or")):
            return arithmetic.convert(left, BOOL)
        return arithmetic.convert(self.value(part(node, "right"), scope), BOOL)

    def _conditional(self, condition: Node, taken: Node, other: Node, scope: Scope) -> Value:
        """The branch that is not taken still has a say in the type, if it has a value at all."""
        if not self.value(condition, scope).number:
            taken, other = other, taken
        value = self.value(taken, scope)
        outer, self._is_untaken = self._is_untaken, True
        try:
            untaken = self.value(other, scope)
        except HeaderError:
            untaken = value
        self._is_untaken = outer
        same = untaken.type is value.type
        return value if same else arithmetic.convert(value, arithmetic.common_type(value, untaken))

    def _type(self, node: Node, scope: Scope) -> Type:
        """The type that is named, or that of the constant that is."""
        found = self._resolve(_unbracketed(node), scope)
        if isinstance(found, Value):
            return Type(found.type)
        if not isinstance(found, Type):
            raise ArithmeticError("needs a type")
        return found

    def _scalar(self, node: Node, scope: Scope) -> Scalar | None:
        if text(node) == "auto":
            return None
        kind = self._resolve(_unbracketed(node), scope)
        if not isinstance(kind, Type) or kind.shape or not isinstance(kind.element, Scalar):
            raise ArithmeticError(f"takes {brief(node)} for a type of number, which it is not")
        return kind.element

    def _cast(self, kind: Node, operand: Node, scope: Scope) -> Value:
        return self.value(operand, scope, self._scalar(kind, scope))

    def _call(self, callee: Node, arguments: Node, scope: Scope) -> Value:
        name, _, explicit = "".join(text(callee).split()).partition("<")
        if name in ("static_cast", "std::max", "std::min"):
            kind = self._scalar(_template_argument(callee), scope) if explicit else None
            given = arguments.named_children
            if len(given) == 1 and given[0].type == "initializer_list":
                given = given[0].named_children
            if not given:
                raise ArithmeticError("needs an argument")
            pick = min if name == "std::min" else max
            return pick((self.value(each, scope, kind) for each in given), key=lambda v: v.number)
        found = self._resolve(_unbracketed(callee), scope)
        if isinstance(found, Function):
            return self._apply(found, arguments.named_children, scope)
        return self._cast(callee, arguments, scope)

    def _apply(self, function: Function, arguments: list[Node], scope: Scope) -> Value:
        """Call a `constexpr` function whose body is one `return`."""
        definition, local = function.definition, Scope(parent=function.scope)
        self._source.check_syntax(definition)
        body = part(definition, "body").named_children
        parameters = part(part(definition, "declarator"), "parameters").named_children
        if [each.type for each in body] != ["return_statement"] or not body[0].named_children:
            raise ArithmeticError("calls a function that is more than one return statement")
        if self._is_untaken:  # only its type matters, and a recursion has to end
            return Value(1, self._scalar(part(definition, "type"), local) or INT)
        if len(arguments) != len(parameters):
            raise ArithmeticError(f"needs {len(parameters)} arguments")
        for parameter, argument in zip(parameters, arguments, strict=True):
            if name := parameter.child_by_field_name("declarator"):
                kind = self._scalar(part(parameter, "type"), local)
                local.symbols[text(name).lstrip("& ")] = self.value(argument, scope, kind)
        return self._cast(part(definition, "type"), body[0].named_children[0], local)


def _unbracketed(node: Node) -> Node:
    while node.type == "parenthesized_expression":
        node = node.named_children[0]
    return node


def _template_argument(callee: Node) -> Node:
    while callee.type == "qualified_identifier":
        callee = part(callee, "name")
    if callee.type != "template_function" or not part(callee, "arguments").named_children:
        raise ArithmeticError("needs a type")
    return part(callee, "arguments").named_children[0]


def is_true(condition: str, file: str, line: int) -> bool:
    """The condition of an `#if`, with no names left in it. All its integers have 64 bits."""
    source = Source(file)
    source.add(f"({condition});", file, line)
    root = source.parse()

    def no_names(node: Node, scope: Scope) -> Symbol:
        raise source.error(node, "this condition calls a macro that is not defined")

    if root.has_error or root.named_child_count != 1:
        raise source.error(root, "cannot parse this condition")
    expression = root.named_children[0].named_children[0]
    return bool(Constants(source, no_names, wide=True).integer(expression, Scope()))
