"""The commands in CMake files, read and never run."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

_TOKEN = re.compile(r'#\[\[.*?\]\]|#[^\n]*|"(?:\\.|[^"\\])*"|[()]|[^\s()#"]+', re.DOTALL)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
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


def read_text(file: Path) -> str:
    """Empty for a file that is not there. Only ASCII matters to us."""
    try:
        return file.read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""


def read_commands(files: Iterable[Path], known: Mapping[str, Path]) -> list[Command]:
    """Those of every branch, with the variables that `known`, `set` and `list(APPEND)` give."""
    variables = {name: str(value) for name, value in known.items()}
    commands = []
    for file in files:
        variables["CMAKE_CURRENT_SOURCE_DIR"] = str(file.parent)
        variables["CMAKE_CURRENT_LIST_DIR"] = str(file.parent)
        for name, arguments in _calls(read_text(file)):
            text = _VARIABLE.sub(lambda use: variables.get(use[1], use[0]), ";".join(arguments))
            words = tuple(filter(None, text.split(";")))
            if name == "set" and words:  # an empty word keeps its place in a list
                variables[words[0]] = text.partition(";")[2]
            elif name == "list" and words[:1] == ("APPEND",) and len(words) > 1:
                variables[words[1]] = ";".join([variables.get(words[1], ""), *words[2:]])
            commands.append(Command(name, tuple(text.split(";")), file.parent))
    return commands


def _calls(text: str) -> Iterator[tuple[str, list[str]]]:
    name, depth = "", 0
    arguments: list[str] = []
    for token in _TOKEN.findall(text):
        if token == "(":
            depth += 1
        elif token == ")":
            depth = max(0, depth - 1)
            if not depth:
                yield name, arguments
                arguments = []
        elif token.startswith("#"):
            continue
        elif depth:
            arguments.append(token.removeprefix('"').removesuffix('"'))
        else:
            name = token.lower()
