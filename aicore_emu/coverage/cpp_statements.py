"""The statements of a C++ file, as the report counts them.

They are read from the source, since a template that no build instantiates leaves no other trace.
"""

import re
from collections.abc import Iterator, Set

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from aicore_emu.coverage import conditionals

_QUALIFIER = re.compile(r"\b__(?!attribute|func|asm|typeof)[a-z][a-z_0-9]*__\b")
"""Such as `__aicore__` and `__gm__`, which the grammar lacks."""
_JUMP_AS_ARGUMENT = re.compile(r"(,\s*)(?:return|break|continue)\b(\s*(?=[,)]))?")
"""As in `OP_CHECK_IF(bad, OP_LOGE(...), return FAILED)`, at which the parser would lose its way."""
_BARE_CONDITION = re.compile(r"\bif( +)([A-Z]\w*)")
"""As in `if ASCEND_IS_AIV {`."""
_BODIES = ("body", "consequence", "alternative")
_WITH_BODY = {f"{name}_statement" for name in ("if", "for", "while", "switch")} | {"for_range_loop"}
_ONLY_HOLDERS = {f"{name}_statement" for name in ("compound", "case", "do", "try", "labeled")}
_JUMP = re.compile(rb"\b(return|break|continue|goto)\b")
_DECLARES_ONLY = re.compile(rb"(static\s+)?constexpr\b|;")


def removed(code: str, kept: Set[int]) -> list[range]:
    """The arms of `#if`s that no build has kept. `kept` has the first lines of the others."""
    return [arm for arm in conditionals.arms(code) if arm.start not in kept]


def statements(code: str, kept: Set[int], compiled: Set[int]) -> Iterator[range]:
    """The lines of each, less its body. `compiled` has the lines that have code in some build."""
    blank = {line for arm in removed(code, kept) for line in arm}
    blank.update(line for each in conditionals.directives(code) for line in each.lines)
    lines = ("" if at in blank else text for at, text in enumerate(code.split("\n"), 1))
    parser = Parser(Language(tree_sitter_cpp.language()))
    text = _JUMP_AS_ARGUMENT.sub(
        lambda jump: jump[1] + ("" if jump[2] is None else f"0{jump[2]}"), "\n".join(lines)
    )
    text = _BARE_CONDITION.sub(r"if\1(\2)", text)
    pending = [parser.parse(_QUALIFIER.sub("", text).encode()).root_node]
    while pending:
        node = pending.pop()
        if node.type in _WITH_BODY or node.type == "return_statement" or _is_in_error(node):
            yield from _in_block([node], compiled)  # of a function that was not recognised
        elif node.type != "function_definition":
            pending += node.named_children
        elif (body := node.child_by_field_name("body")) and _is_meant_to_run(node, body, compiled):
            yield from _in_block([body], compiled)


def _is_in_error(node: Node) -> bool:
    parent = node.parent
    is_inside = parent is not None and parent.type in ("ERROR", "compound_statement")
    return is_inside and node.type == "expression_statement"


def _is_meant_to_run(function: Node, body: Node, compiled: Set[int]) -> bool:
    head = (function.text or b"")[: body.start_byte - function.start_byte]
    if b"InferDataTypeContext" in head:  # it is asked only where the OpDef leaves a choice
        return False
    return b"constexpr" not in head or not compiled.isdisjoint(_lines(body))


def _in_block(block: list[Node], compiled: Set[int], is_reached: bool = False) -> Iterator[range]:
    """A statement without code, such as an empty macro, is left out where its block is compiled."""
    has_code = [not compiled.isdisjoint(_lines(each)) for each in block]
    is_reached |= any(has_code)
    for index, node in enumerate(block):
        if node.type in _ONLY_HOLDERS or node.type == "catch_clause":
            yield from _in_block(node.named_children, compiled, is_reached and _is_plain(node))
        elif _is_statement(node):
            own = _own_lines(node)
            if not is_reached or not compiled.isdisjoint(own):
                yield own
            for body in _bodies(node):
                yield from _in_block([body], compiled)
        # After `if constexpr (...) { return; }`, the compiler may have dropped the rest.
        if has_code[index] and _JUMP.search(node.text or b"") and not any(has_code[index + 1 :]):
            is_reached = False


def _is_plain(holder: Node) -> bool:
    return holder.type not in ("case_statement", "catch_clause")


def _is_statement(node: Node) -> bool:
    is_one = node.type.endswith("_statement") or node.type in ("declaration", "for_range_loop")
    return is_one and not _DECLARES_ONLY.match(node.text or b"")


def _bodies(statement: Node) -> Iterator[Node]:
    """Its own, and those of its lambdas."""
    if statement.type in _WITH_BODY:
        for body in filter(None, map(statement.child_by_field_name, _BODIES)):
            yield from body.named_children if body.type == "else_clause" else [body]
        return
    pending = statement.named_children.copy()
    while pending:
        if (node := pending.pop()).type == "compound_statement":
            yield node
        else:
            pending += node.named_children


def _lines(node: Node) -> range:
    return range(node.start_point.row + 1, node.end_point.row + 2)


def _own_lines(statement: Node) -> range:
    lines = _lines(statement)
    if statement.type in _WITH_BODY and (body := next(_bodies(statement), None)):
        return range(lines.start, _lines(body.prev_sibling or statement).stop)
    return lines
