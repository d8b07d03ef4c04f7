"""The commands in CMake files, read and never run."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from aicore_emu.errors import EmulatorError
from aicore_emu.files.lines import at_line
from aicore_emu.operators.folders.texts import read_text

_TOKEN = re.compile(
    r"""\#?\[(?P<level>=*+)\[(?:(?P<bracketed>.*?)\](?P=level)\]|(?P<unclosed>))
    |\#[^\n]*+
    |"(?P<quoted>(?:\\.|[^"\\])*+)"
    |(?:\\.|[^\s()\#"])(?:\\.|[^\s()\#"]|"(?:\\.|[^\n"\\])*+")*+  # as in -DNAME="a b"
    |[()"]""",
    re.DOTALL | re.VERBOSE,
)
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_ESCAPE = re.compile(r"\\(?:\n|([^\w;]))")
_VARIABLE = re.compile(r"\$\{([\w.+/-]++)\}")
_MOST_NESTED = 4
_MOST_CHARACTERS = 4 << 20
_KEYWORD = re.compile(r"[A-Z][A-Z_]+")


@dataclass(frozen=True)
class Command:
    name: str
    words: tuple[str, ...]
    folder: Path

    def after(self, keyword: str) -> list[str]:
        """The words between a keyword and the next one."""
        values, inside = [], False
        for word in self.words:
            if _KEYWORD.fullmatch(word) and word not in ("ON", "OFF", "TRUE", "FALSE"):
                inside = word == keyword
            elif inside:
                values.append(word)
        return values


def read_commands(files: Iterable[Path], known: Mapping[str, Path]) -> list[Command]:
    """Those of every branch, with the variables that `known`, `set` and `list(APPEND)` give."""
    variables = _Variables({name: str(value) for name, value in known.items()})
    commands = []
    for file in files:
        folder = file.parent
        variables.values["CMAKE_CURRENT_SOURCE_DIR"] = str(folder)
        variables.values["CMAKE_CURRENT_LIST_DIR"] = str(folder)
        for line, name, arguments in _calls(file):
            with at_line(file, line):
                words = variables.expand(";".join(arguments)).split(";")
                variables.follow(name, words)
            commands.append(Command(name, tuple(words), folder))
    return commands


@dataclass
class _Variables:
    values: dict[str, str]
    characters: int = 0
    """How many they have stood for. Each line can double a variable."""

    def expand(self, text: str) -> str:
        """From the inside out, as in `${DIRS_${UNIT}}`. One that is not known stays as it is."""
        for _ in range(_MOST_NESTED):
            text = _VARIABLE.sub(lambda use: self._value(use[1], use[0]), text)
        return text

    def follow(self, command: str, words: list[str]) -> None:
        match command, words:
            case "set", [name, *values, "CACHE", _, _] | [name, *values, "CACHE", _, _, "FORCE"]:
                self.values[name] = ";".join(values)
            case "set", [name, *values, "PARENT_SCOPE"] | [name, *values]:
                self.values[name] = ";".join(values)  # an empty word keeps its place in a list
            case "list", ["APPEND", name, *values]:
                self.values[name] = ";".join(filter(None, [self._value(name, ""), *values]))

    def _value(self, name: str, otherwise: str) -> str:
        self.characters += len(self.values.get(name, ""))
        if self.characters > _MOST_CHARACTERS:
            raise EmulatorError(f"variables expand to more than {_MOST_CHARACTERS:,} characters")
        return self.values.get(name, otherwise)


def _calls(file: Path) -> Iterator[tuple[int, str, list[str]]]:
    """Each command's line, name and arguments."""
    text = read_text(file)
    name, depth, line, counted = "", 0, 1, 0
    arguments: list[str] = []
    for token in _TOKEN.finditer(text):
        if not depth:
            line, counted = line + text.count("\n", counted, token.start()), token.start()
        if token[0] == '"' or token["unclosed"] is not None:
            raise EmulatorError(f"{file}, line {line}: a {token[0]:.20} is never closed")
        if token[0] == "(":
            depth += 1
        elif token[0] == ")":
            if not depth:
                raise EmulatorError(f"{file}, line {line}: this ) closes nothing")
            depth -= 1
            if not depth:
                yield line, name, arguments
                name, arguments = "", []
        elif token[0].startswith("#"):
            continue
        elif not depth:
            if name or not _NAME.fullmatch(word := token[0].lstrip("\ufeff")):
                raise EmulatorError(f"{file}, line {line}: {name or word!r:.60} is no command")
            name = word.lower()
        elif token["bracketed"] is not None:
            arguments.append(token["bracketed"].removeprefix("\n"))
        else:
            word = token[0] if token["quoted"] is None else token["quoted"]
            arguments.append(_ESCAPE.sub(r"\1", word))
    if depth:
        raise EmulatorError(f"{file}, line {line}: the ( of {name:.60} is never closed")
