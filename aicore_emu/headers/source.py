"""Preprocessed text and its syntax tree, with the file, line and packing of every part."""

import re
from bisect import bisect_right
from functools import cache

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from aicore_emu.headers import limits
from aicore_emu.headers.limits import HeaderError

MACRO_STYLE = "tiling_macro_style"
"""The attribute on a struct that the tiling macros declared."""
REGISTRATION = "tiling_registered_as_"
"""With a key after it, the alias that stands for `REGISTER_TILING_DATA_CLASS`."""

_KEY_MACROS = ("ASCENDC_TPL_ARGS_DECL", "ASCENDC_TPL_SEL")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_BRACKETED_NAME = re.compile(rb"\(\s*((?:::)?[A-Za-z_][\w:]*)\s*\)\s*\Z")
_BUILT_IN_TYPE = re.compile(rb"[\w:]+_t|bool|char|short|int|long|signed|unsigned|float|double")
_PACK = re.compile(r"pack\((?:(push|pop),?)?([A-Za-z_]\w*)?,?(1|2|4|8|16|0)?\)")


@cache
def _language() -> Language:
    return Language(tree_sitter_cpp.language())


def text(node: Node) -> str:
    return (node.text or b"").decode()


def brief(node: Node) -> str:
    words = " ".join(text(node).split())
    return words if len(words) <= 60 else words[:57] + "..."


def part(node: Node, name: str) -> Node:
    """A child that the grammar requires."""
    child = node.child_by_field_name(name)
    assert child is not None, (node.type, name)
    return child


class Source:
    def __init__(self, file: str) -> None:
        self.file = file
        self.missing_includes: list[str] = []
        self.key_declarations: list[str] = []
        """The tokens of the macros that declare template keys, which are kept from the parser."""
        self._key_depth = 0
        self.steps = 0
        self._text = bytearray()
        self._word = ""
        self._starts: list[int] = []
        self._lines: list[tuple[str, int]] = []
        self._brackets: list[tuple[str, str]] = []
        self._pack_starts = [0]
        self._packs: list[int | None] = [None]
        self._pushed: list[tuple[str | None, int | None]] = []

    def add(self, token: str, file: str, line: int) -> None:
        if token in _KEY_MACROS or self._key_depth or self._awaits_key_arguments(token):
            self.key_declarations.append(token or " ")
            self._key_depth += (token == "(") - (token == ")")
            return
        if not self._lines or self._lines[-1] != (file, line):
            self._starts.append(len(self._text))
            self._lines.append((file, line))
        self._respell_for_parser(token)
        self._word = token.strip() or self._word
        self._text += (token or " ").encode(errors="replace")
        if token in _CLOSERS:
            self._brackets.append((token, f"{file}:{line}"))
            if len(self._brackets) > limits.MAX_DEPTH:
                reason = f"brackets nest more than {limits.MAX_DEPTH} deep"
                raise HeaderError(f"{file}:{line}", reason)
        elif token in (")", "]", "}"):
            if not self._brackets:
                raise HeaderError(f"{file}:{line}", f"this {token} closes nothing")
            if _CLOSERS[self._brackets[-1][0]] != token:
                self.close()
            self._brackets.pop()

    def _awaits_key_arguments(self, token: str) -> bool:
        last = (each for each in reversed(self.key_declarations) if each.strip())
        return token == "(" and next(last, "") in _KEY_MACROS

    def _respell_for_parser(self, token: str) -> None:
        """Respell, before `token`, what the parser would refuse or misread."""
        if token == ":" and self._word == "enum":
            self._text += b" unnamed_enum_%d " % len(self._text)
        elif token in ("+", "-", "*", "&", "&&") and self._word == ")":
            # Not knowing what N is, it may take `(N) + 1` for a cast, but never `((N)) + 1`.
            match = _BRACKETED_NAME.search(self._text, max(0, len(self._text) - 200))
            if match and not _BUILT_IN_TYPE.fullmatch(match[1]):
                self._text[match.start() :] = b"(%b)" % match[0].rstrip()
                self._starts[-1] = min(self._starts[-1], len(self._text))

    def close(self) -> None:
        """Refuse a bracket left open, from which the parser would recover by guessing."""
        if self._key_depth:
            raise HeaderError(self.file, "an ASCENDC_TPL macro lacks its closing bracket")
        if self._brackets:
            bracket, place = self._brackets[-1]
            hint = "; is a } or an END_TILING_DATA_DEF missing?" * (bracket == "{")
            raise HeaderError(place, f"the {bracket} opened here is never closed{hint}")

    def add_pragma(self, pragma: str, place: str) -> None:
        if not re.match(r"\s*pack\b", pragma):
            return
        match = _PACK.fullmatch("".join(pragma.split()).rstrip(";"))
        # A name alone after push may be a label or a macro, and compilers disagree on which.
        if not match or (match[2] and match[1] != "pop" and not (match[1] and match[3])):
            raise HeaderError(place, f"#pragma {pragma.strip()} needs one of 1, 2, 4, 8 and 16")
        action, label, number = match.groups()
        pack = self._packs[-1] if action else None
        if action == "push":
            self._pushed.append((label, pack))
        while action == "pop" and self._pushed:
            pushed_label, pack = self._pushed.pop()
            if label in (None, pushed_label):
                break
        self._pack_starts.append(len(self._text))
        self._packs.append(int(number) or None if number else pack)

    def parse(self) -> Node:
        return Parser(_language()).parse(bytes(self._text)).root_node

    def pack_at(self, byte: int) -> int | None:
        return self._packs[bisect_right(self._pack_starts, byte) - 1]

    def line_of(self, node: Node) -> tuple[str, int]:
        return self._lines[bisect_right(self._starts, node.start_byte) - 1]

    def place(self, node: Node) -> str:
        return "{}:{}".format(*self.line_of(node))

    def error(self, node: Node, reason: str) -> HeaderError:
        return HeaderError(self.place(node), reason)

    def check_syntax(self, node: Node) -> None:
        if node.has_error:
            raise self.error(node, f"cannot parse `{brief(node)}`")

    def step(self, node: Node) -> None:
        self.steps += 1
        if self.steps > limits.MAX_STEPS:
            reason = f"constants and templates take more than {limits.MAX_STEPS:,} steps"
            raise self.error(node, reason)
