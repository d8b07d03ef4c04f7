"""From a header and its includes to plain C++, in which the tiling macros have become structs."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pcpp

from aicore_emu.errors import EmulatorError
from aicore_emu.files.small import read_small, to_text
from aicore_emu.headers import limits
from aicore_emu.headers.constants import is_true
from aicore_emu.headers.limits import HeaderError
from aicore_emu.headers.source import MACRO_STYLE, REGISTRATION, Source

_TILING_MACROS = (
    f"BEGIN_TILING_DATA_DEF(name) ; struct [[{MACRO_STYLE}]] name {{",
    "TILING_DATA_FIELD_DEF(type, name) type name;",
    "TILING_DATA_FIELD_DEF_ARR(type, count, name) type name[count];",
    "TILING_DATA_FIELD_DEF_STRUCT(type, name) type name;",
    "END_TILING_DATA_DEF };",
    f"REGISTER_TILING_DATA_CLASS(key, type) ; using {REGISTRATION}##key = type;",
)
_HEADERS_OF_MACROS = ("tilingdata_base.h", "tiling/template_argument.h")
"""They define the tiling macros and those of template keys, which we read as they are written."""
_QUALIFIERS = {"__aicore__", "__global__", "__gm__", "__ubuf__", "__forceinline__"}
"""Ascend C's own keywords, which no C++ grammar has."""
_OURS = {re.split(r"\W", macro)[0] for macro in _TILING_MACROS} | _QUALIFIERS

# pcpp knows no raw string, digit separator or continued `//` comment. A backslash after an
# undecodable byte is the second half of a GBK character, and continues nothing.
_LEXICAL = re.compile(
    r"""(?P<comment>//(?:(?<!\ufffd)\\\n|[^\n])*+|/\*.*?(?:\*/|(?P<open>\Z)))
    |(?P<raw>\bR"(?P<tag>\w{0,16})\(.*?(?:\)(?P=tag)"|\Z))
    |(?P<number>\b\d\w*+(?:'\w++)++)
    |"(?:\\.|[^"\\\n])*+(?:"|(?P<unclosed>))
    |'(?:\\.|[^'\\\n]){1,8}'|(?P<stray>')""",
    re.DOTALL | re.VERBOSE,
)
_ODD_SPACES = re.compile(r"[^\S\n]")
_DEFINED = re.compile(r"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_HAS_INCLUDE = re.compile(r"\b__has_include\s*\(\s*([<\"][^>\"]*[>\"])\s*\)")
_WORDS = {"true": "1", "and": "&&", "or": "||", "not": "!"}
_NAME = re.compile(r"(?<![\w'])[A-Za-z_]\w*")
_FROM_THE_BUILD = ("_", "ASCENDC_")
"""How the macros start that the compiler and its flags define."""
_LONG_STATEMENT = 1000
"""In tokens."""
_log = logging.getLogger("aicore_emu")

Token = Any


def preprocess(
    text: str, path: Path, include: Sequence[Path], defines: Mapping[str, object]
) -> Source:
    source = Source(str(path))
    reader = _Preprocessor(include, source)
    for name, value in defines.items():
        if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
            raise EmulatorError(f"cannot define {name!r}: it is not a macro's name")
        reader.define(f"{name} {int(value) if isinstance(value, bool) else value}")
    try:
        is_pragma = False
        for token in reader.read(text, path):
            if token.value == "_Pragma" or is_pragma:
                is_pragma = token.value != ")"
                if token.type == "CPP_STRING":
                    source.add_pragma(token.value[1:-1], _place(token))
            elif token.type == "PRAGMA":
                source.add_pragma(token.value, _place(token))
            elif token.value not in _QUALIFIERS:
                source.add(token.value, token.source, token.lineno)
    except (IndexError, AttributeError) as error:  # how pcpp meets a directive that is cut short
        place = _place(reader.lastdirective) if reader.lastdirective else str(path)
        raise HeaderError(place, "this directive is malformed") from error
    source.close()
    return source


def _place(token: Token) -> str:
    return f"{token.source}:{token.lineno}"


def _join(tokens: Sequence[Token]) -> str:
    return "".join(token.value for token in tokens)


def _without_comments(text: str, path: Path) -> str:
    def replace(match: re.Match[str]) -> str:
        if match["open"] is not None:
            line = match.string.count("\n", 0, match.start()) + 1
            raise HeaderError(f"{path}:{line}", "this comment is never closed")
        if match["number"]:
            return match[0].replace("'", "")
        lines = " \\\n" * match[0].count("\n")
        if match["comment"] or match["stray"]:
            return lines + " "
        return lines + '""' if match["raw"] or match["unclosed"] is not None else match[0]

    return _LEXICAL.sub(replace, _ODD_SPACES.sub(" ", text)) + "\n"


class _Preprocessor(pcpp.Preprocessor):
    """pcpp, with limits, our own `#if` arithmetic, and errors that are raised."""

    def __init__(self, include: Sequence[Path], output: Source) -> None:
        super().__init__()
        self.rewrite_paths: list[Any] = []
        self.expand_filemacro = False
        self._folders, self._output = include, output
        self._open: list[Path] = []
        self._spellings: dict[Path, Path] = {}
        self._characters = self._includes = self._expansion = self._depth = 0
        self._copies = 1
        self._at = output.file
        for macro in ("__cplusplus 201703L", *_TILING_MACROS):
            self.define(macro)

    def read(self, text: str, path: Path) -> Iterator[Token]:
        self._characters += len(text)
        if self._characters > limits.MAX_TOTAL_BYTES:
            raise HeaderError(
                str(path), f"with its includes, a header may be {limits.MAX_TOTAL_BYTES:,} bytes"
            )
        self._spellings[path.resolve()] = path
        self._open.append(path)
        yield from self.parsegen(_without_comments(text, path), str(path), str(path))
        self._open.pop()

    def _find(self, spelling: str) -> Path | None:
        beside = [self._open[-1].parent] if spelling.startswith('"') else []
        for folder in (*beside, *self._folders):
            path = folder / spelling[1:-1].replace("\\", "/")
            try:
                if path.is_file():
                    return self._spellings.get(path.resolve(), path)
            except OSError:
                continue
        return None

    def include(self, tokens: list[Token], original_line: list[Token]) -> Iterator[Token]:
        place, spelling = _place(original_line[0]), _join(tokens)
        self._includes += 1
        if self._includes > limits.MAX_INCLUDES:
            raise HeaderError(place, f"there are more than {limits.MAX_INCLUDES:,} includes")
        if spelling[1:-1].endswith(_HEADERS_OF_MACROS):
            return
        path = self._find(spelling)
        if path is None:
            if spelling.startswith('"'):
                self._output.missing_includes.append(spelling[1:-1])
            return
        if str(path) in self.include_once:
            return
        if self._open.count(path) > 1:  # a guard would have stopped it the second time
            cycle = self._open[self._open.index(path) :]
            names = " -> ".join(each.name for each in cycle[: cycle.index(path, 1) + 1])
            raise HeaderError(place, f"circular include with no guard: {names}")
        if len(self._open) > limits.MAX_NESTING:
            raise HeaderError(place, f"includes nest more than {limits.MAX_NESTING} deep")
        yield from self.read(to_text(read_small(path, limits.MAX_FILE_BYTES), path), path)

    def expand_macros(self, tokens: list[Token], expanding_from: Sequence[str] = ()) -> list[Token]:
        if self._depth:
            self._charge(tokens, 1)
            return self._charge(self._expand(tokens, expanding_from), self._copies)
        # A statement at a time, since pcpp copies all that follows each call of a macro.
        expanded, start, brackets = [], 0, 0
        for end, token in enumerate(tokens, 1):
            brackets += (token.value == "(") - (token.value == ")")
            is_long = end - start > _LONG_STATEMENT  # as where no macro has a semicolon after it
            if end == len(tokens) or (
                not brackets
                and (token.value == ";" or (is_long and tokens[end].value in self.macros))
            ):
                statement = tokens[start:end]
                if macro := next((each for each in statement if each.value in self.macros), None):
                    self._at = _place(macro)
                    statement = self._expand(statement, ())
                expanded += statement
                start = end
        return expanded

    def _expand(self, tokens: list[Token], expanding_from: Sequence[str]) -> list[Token]:
        if self._depth > limits.MAX_DEPTH:
            raise HeaderError(self._at, f"macros nest more than {limits.MAX_DEPTH} deep")
        self._depth += 1
        expanded = super().expand_macros(tokens, list(expanding_from))
        self._depth -= 1
        return expanded

    def macro_expand_args(self, macro: Any, args: list[list[Token]]) -> list[Token]:
        """An argument is paid for before it is copied to each place where the macro names it."""
        uses = Counter(token.value for token in macro.value if token.value in macro.arglist)
        outer, self._copies = self._copies, max(uses.values(), default=1)
        for name, argument in zip(macro.arglist, args, strict=False):
            self._charge(argument, uses[name])
        replaced = super().macro_expand_args(macro, args)
        self._copies = outer
        return replaced

    def _charge(self, tokens: list[Token], copies: int) -> list[Token]:
        self._expansion += copies * (1 + sum(len(token.value) for token in tokens))
        if self._expansion > limits.MAX_EXPANSION:
            raise HeaderError(
                self._at, f"macros expand to more than {limits.MAX_EXPANSION:,} characters"
            )
        return tokens

    def evalexpr(self, tokens: list[Token]) -> tuple[bool, None]:
        directive = self.lastdirective
        asked = {first or second for first, second in _DEFINED.findall(_join(tokens))}
        text = _DEFINED.sub(lambda m: str(int((m[1] or m[2]) in self.macros)), _join(tokens))
        text = _HAS_INCLUDE.sub(lambda m: str(int(self._find(m[1]) is not None)), text)
        tokens = self.tokenize(text)
        for token in tokens:
            token.source, token.lineno = directive.source, directive.lineno
        text = _join(self.expand_macros(tokens))
        for name in _NAME.findall(text):
            if name not in asked and (doubt := self._why_maybe_macro(name)):
                raise HeaderError(_place(directive), f"{doubt}; give -I, or -D {name}=VALUE")
        self._warn_of_unknown_macros(sorted(asked), directive)
        text = _NAME.sub(lambda m: _WORDS.get(m[0], "0"), text)
        return is_true(text, directive.source, directive.lineno), None

    def _why_maybe_macro(self, name: str) -> str | None:
        """Why `name` may be a macro after all."""
        if name in self.macros or name in (*_WORDS, "false") or name.startswith(_FROM_THE_BUILD):
            return None
        if not (missing := ", ".join(list(dict.fromkeys(self._output.missing_includes))[:5])):
            return None
        return f"{name} is not defined, but may be by an include that was not found ({missing})"

    def _warn_of_unknown_macros(self, names: Sequence[str], directive: Token) -> None:
        """Only a warning, since most macros that a header asks about are meant to be absent."""
        for doubt in filter(None, map(self._why_maybe_macro, names)):
            _log.warning("%s: %s; see -I and -D", _place(directive), doubt)

    def on_directive_handle(self, directive: Token, toks: list[Token], *rest: Any) -> Any:
        if directive.value in ("define", "undef") and toks and toks[0].value in _OURS:
            raise pcpp.OutputDirective(pcpp.Action.IgnoreAndRemove)
        if directive.value == "ifdef" and toks:
            self._warn_of_unknown_macros([toks[0].value], directive)
        return super().on_directive_handle(directive, toks, *rest)

    def on_directive_unknown(self, directive: Token, toks: list[Token], *rest: Any) -> bool | None:
        """None sends the line on, in its place among the others, and True drops it."""
        if directive.value in ("warning", "line", "ident") or directive.type == "CPP_INTEGER":
            return True
        if directive.value != "pragma":
            raise HeaderError(_place(directive), f"#{directive.value} {_join(toks)}".strip())
        directive.type, directive.value = "PRAGMA", _join(toks)
        for token in (*rest[-1], *toks):
            token.value = ""
        return None

    def on_error(self, file: str, line: int, msg: str) -> None:
        raise HeaderError(f"{file}:{line}", msg.strip())
