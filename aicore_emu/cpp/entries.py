"""The entries of a preprocessed file, found by the marks of `include/aicore/qualifiers.h`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from aicore_emu.cpp.source import Preprocessed
from aicore_emu.errors import EmulatorError, suggest

_ENTRY_MARK = re.compile(r'annotate\("aicore " "entry"\)\)\)')
_ATTRIBUTE = re.compile(r"__attribute__ *\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)|\n# \d.*")
_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])+\'|namespace\s+([\w:]+)\s*\{|[{}]')
_LAUNCH = re.compile(r"(?<![\w:])[\w:]+\s*(?:<[^;{}()]*>\s*)?<<<[^;]*>>>\s*\([^;]*\)(?=\s*;)")
_TYPE_WORDS = {"char", "short", "int", "long", "unsigned", "float", "double", "bool", "const"}


@dataclass(frozen=True)
class Entry:
    name: str
    """With its namespaces."""
    parameters: tuple[str, ...]
    template_parameters: tuple[str, ...]
    """Each as it is declared."""
    declaration: str
    body: str
    site: str


def find_entry(source: Preprocessed, name: str | None) -> Entry:
    # A template stands for its specialisations, and for a plain function of its name.
    found = sorted(find_entries(source), key=lambda entry: bool(entry.template_parameters))
    entries = {entry.name: entry for entry in found}
    if not entries:
        raise EmulatorError(f"{source.path} defines no __global__ function")
    if name is None and len(entries) > 1:
        raise EmulatorError(f"{source.path} has the entries {', '.join(entries)}; name one")
    named = [e for e in entries.values() if name in (None, e.name, e.name.rpartition("::")[2])]
    if not named:
        raise EmulatorError(f"{source.path} has no entry {name}; {suggest(str(name), entries)}")
    return named[0]


def find_entries(source: Preprocessed) -> Iterator[Entry]:
    text = source.user_text
    for mark in _ENTRY_MARK.finditer(text):
        start = max(text.rfind(end, 0, mark.start()) for end in ";{}") + 1
        opening = re.compile("[;{]").search(text, mark.end())
        if opening is None or opening[0] == ";":
            continue
        declaration = text[start : opening.start()]
        plain = _ATTRIBUTE.sub(" ", declaration)
        signature = re.search(r"\bvoid\s+([\w:]+)\s*(<.*>\s*)?\((.*)\)", plain, re.DOTALL)
        if signature is None:
            raise EmulatorError(f"a kernel must return void\n  at {source.site_at(mark.start())}")
        template = re.search(r"template\s*<(.*)>", plain[: signature.start()], re.DOTALL)
        yield Entry(
            name="::".join([*_namespaces(text, start), signature[1]]),
            parameters=parameter_names(split_list(signature[3])),
            template_parameters=tuple(split_list(template[1])) if template else (),
            declaration=declaration,
            body=text[opening.start() : _block_end(text, opening.start())],
            site=source.site_at(mark.start()),
        )


def without_launches(text: str) -> str:
    """A kernel's file may end in a host function with a `<<<...>>>`, which no core runs."""

    def blank(launch: re.Match[str]) -> str:
        return "void()" + re.sub(r"(?m)^(?!# \d).+", "", launch[0])  # the lines keep their numbers

    return _LAUNCH.sub(blank, text) if "<<<" in text else text


def split_list(text: str) -> list[str]:
    """At the commas that no brackets enclose."""
    items, depth, start = [], 0, 0
    for token in re.finditer(r"[<(\[{]|[>)\]}]|,", text):
        depth += (token[0] in "<([{") - (token[0] in ">)]}")
        if token[0] == "," and not depth:
            items.append(text[start : token.start()])
            start = token.end()
    return [item.strip() for item in (*items, text[start:]) if item.strip() not in ("", "void")]


def parameter_names(parameters: list[str]) -> tuple[str, ...]:
    found = (re.search(r"[\s*&](\w+)$", text.partition("=")[0].strip()) for text in parameters)
    return tuple(
        name[1] if name and name[1] not in _TYPE_WORDS else f"argument{index}"
        for index, name in enumerate(found)
    )


def _namespaces(text: str, offset: int) -> list[str]:
    scopes: list[str | None] = []
    for token in _TOKEN.finditer(text, 0, offset):
        if token[0].endswith("{"):
            scopes.append(token[1])
        elif token[0] == "}" and scopes:
            scopes.pop()
    return [name for name in scopes if name]


def _block_end(text: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += token[0].endswith("{") - (token[0] == "}")
        if not depth:
            return token.end()
    return len(text)
