"""The compiler's errors, as the user should read them: few, by cause, and at the user's lines."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from aicore_emu.cpp import unemulated
from aicore_emu.cpp.instrument import Module
from aicore_emu.cpp.toolchain import ToolError
from aicore_emu.cpp.type_names import types_in_cpp
from aicore_emu.errors import EmulatorError, Site

FLAGS = ("-fno-caret-diagnostics", "-ferror-limit=500", "-ftemplate-backtrace-limit=0")
"""So that the compiler tells all, one line for each remark."""
DEFAULT_STRUCT = "AicoreDefaultTilingStruct"
"""What `GET_TILING_DATA` declares, until the struct is known."""

_OURS = str(Path(__file__).with_name("include"))
_MOST_ERRORS = 5
_MOST_NOTES = 3
_LONGEST_MESSAGE = 300
_REMARK = re.compile(r"^(?:(.+?):(\d+):\d+|\S+): (?:fatal )?(error|note): (.*)$", re.MULTILINE)
_UNDECLARED = re.compile(
    r"(?:use of undeclared identifier|unknown type name|no (?:member|template|type|namespace) named"
    r"|call to function) '(\w+)'(?: in (?:namespace )?'([^']*)')?"
)
_NOT_FOUND = re.compile(r"'(.+)' file not found")
_REFUSED = re.compile(r"static assertion failed.*: (.+) is not emulated")
_TENSOR_MACRO = re.compile(r"(?:ORIG_)?DTYPE_\w+|FORMAT_\w+")
_WORD = re.compile(r"[A-Za-z_]\w*")
_OWN_FUNCTION = re.compile(r"@(_Z(?!N?K?S[a-z]|[a-z]|T)\w+)\(")
"""A mangled name that is not the standard library's."""


class CompileError(EmulatorError):
    """C++ that cannot be built."""

    def __init__(
        self, message: str, unemulated: Sequence[str] = (), missing_header: str | None = None
    ) -> None:
        super().__init__(message)
        self.unemulated = tuple(unemulated)
        """All the calls, classes and headers that the source uses and the emulator lacks."""
        self.missing_header = missing_header


class Compiled(Protocol):
    """What is needed of a `Preprocessed`. While it is being made, only the path is known."""

    @property
    def path(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def user_text(self) -> str: ...
    @property
    def user_files(self) -> frozenset[str]: ...
    @property
    def lacking_headers(self) -> tuple[str, ...]: ...
    def site_at(self, offset: int) -> str: ...


class _Error(NamedTuple):
    message: str
    site: Site | None
    """The user's line at which it arises, or from which it is reached."""
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = [self.message, *([f"  at {self.site}"] if self.site else ()), *self.notes]
        return "\n".join(lines)


@contextmanager
def explaining(source: Compiled) -> Iterator[None]:
    try:
        yield
    except ToolError as error:
        raise _explained(source, str(error)) from None


def _explained(source: Compiled, printed: str) -> CompileError:
    errors = list(_errors(source, printed))
    if not errors:
        return _refusal(source, [printed])
    if header := _NOT_FOUND.match(errors[0].message):
        message = f"there is no header {header[1]}; add its folder to the folders to include"
        return _refusal(source, [errors[0]._replace(message=message)], missing_header=header[1])
    # Each of these causes gives rise to many other errors, which are then not worth showing.
    lacking = _lacking_names(source, errors)
    causes = [*_missing_definitions(errors), *map(_not_emulated, lacking, lacking.values())]
    if not causes:
        distinct = {error.site or error.message: error for error in reversed(errors)}
        causes = [error for error in errors if distinct[error.site or error.message] is error]
        if len(causes) > _MOST_ERRORS:
            causes[_MOST_ERRORS:] = [_Error(f"and {len(causes) - _MOST_ERRORS} more errors", None)]
    headers = (_not_emulated(f"the header {name}", None) for name in source.lacking_headers)
    return _refusal(source, [*causes, *headers], (*lacking, *source.lacking_headers))


def _refusal(
    source: Compiled,
    parts: Sequence[object],
    unemulated: Sequence[str] = (),
    missing_header: str | None = None,
) -> CompileError:
    message = "\n".join([f"cannot build {source.path}:", *map(str, parts)])
    return CompileError(message, unemulated, missing_header)


def _errors(source: Compiled, printed: str) -> Iterator[_Error]:
    """Each with the notes that follow it, among which are the steps that led into a template."""
    groups: list[list[tuple[str, str, str]]] = []
    for file, line, level, message in _REMARK.findall(printed):
        if level == "error":
            groups.append([])
        if groups:
            groups[-1].append((os.path.normpath(file), line, _plain(message)))
    for own, *notes in groups:
        steps = (note for note in notes if re.search("^(in|while) |requested here", note[2]))
        sites = (
            Site.at(file, int(line)) for file, line, _ in (own, *steps) if _is_users(source, file)
        )
        candidates = dict.fromkeys(note[2] for note in notes if note[2].startswith("candidate"))
        telling = sorted(candidates, key=lambda note: " requires " in note)[:_MOST_NOTES]
        yield _Error(own[2], next(sites, None), tuple(f"  {note}" for note in telling))


def _is_users(source: Compiled, file: str) -> bool:
    if source.user_files:
        return file in source.user_files
    return os.path.isfile(file) and not file.startswith(_OURS)


def _plain(message: str) -> str:
    message = re.sub(r"; did you mean '(::)?aicore::.*", "", message)  # which no kernel may name
    message = re.sub(r" \(aka '[^']*'\)|\baicore::(isa::)?", "", message)
    message = re.sub(r"^(static assertion failed) due to requirement '.*'(?=: )", r"\1", message)
    message = types_in_cpp(message)
    return message if len(message) <= _LONGEST_MESSAGE else f"{message[:_LONGEST_MESSAGE]}..."


def _missing_definitions(errors: Sequence[_Error]) -> list[_Error]:
    """What the vendor's build would have taken from the operator's host side."""
    found: dict[str, _Error] = {}
    for error in errors:
        name = undeclared[1] if (undeclared := _UNDECLARED.match(error.message)) else ""
        if name == DEFAULT_STRUCT:
            message = (
                "GET_TILING_DATA does not know its struct; name it with REGISTER_TILING_DEFAULT, "
                "or pass the tiling as a TilingData"
            )
        elif _TENSOR_MACRO.fullmatch(name):
            example = {"D": "half", "O": "DT_FLOAT16", "F": "FORMAT_ND"}[name[0]]
            message = f"{name} is not defined; add it to the defines, as in {name}={example}"
        else:
            continue
        found.setdefault(name, _Error(message, error.site))
    return list(found.values())


def _lacking_names(source: Compiled, errors: Sequence[_Error]) -> dict[str, Site | None]:
    """Each with its first use."""
    found: dict[str, Site | None] = {}
    for error in errors:
        if refused := _REFUSED.match(error.message):
            found.setdefault(refused[1], error.site)
        elif undeclared := _UNDECLARED.match(error.message):
            name, owner = undeclared[1], (undeclared[2] or "").removeprefix("const ")
            is_vendors = owner.startswith("AscendC") and "did you mean" not in error.message
            if is_vendors and owner != "AscendC":
                found.setdefault(
                    f"{owner.removeprefix('AscendC::').partition('<')[0]}::{name}", error.site
                )
            elif is_vendors or (owner in ("", "AscendC") and unemulated.is_known(name)):
                found.setdefault(name, error.site)
    # One error hides others, and the compiler passes over templates that are not used.
    for name, site in _undeclared_uses(source):
        if found or any(name in error.site.text for error in errors if error.site):
            found.setdefault(name, site)
    return found


def _undeclared_uses(source: Compiled) -> Iterator[tuple[str, Site]]:
    """The vendor's names that only the user's text has, and that it does not declare itself."""
    text = source.user_text
    own, everywhere = Counter(_WORD.findall(text)), Counter(_WORD.findall(source.text))
    for name, count in own.items():
        if count < everywhere[name] or not unemulated.is_known(name):
            continue
        declared = re.search(
            rf"\b(?!return|else|using|typename)\w+[\s*&>]+{name}\s*[({{=;,)]", text
        )
        declared = declared or re.search(rf"(?<!using )\b(class|struct|namespace) {name}\b", text)
        after = "" if name.startswith("__") else r"(?:\s*[(<]|::|\.[xyz]\b)"
        use = re.search(rf'(?:(?<=AscendC::)|(?<![\w.>:/"])){name}\b{after}', text)
        if use and not declared:
            yield name, _site(source.site_at(use.start()))


def _site(text: str) -> Site:
    file, _, line = text.rpartition(":")
    return Site.at(file, int(line))


def _not_emulated(name: str, site: Site | None) -> _Error:
    from aicore_emu.cpp.spelling import text_in_cpp  # here, since it loads the machine

    if name in unemulated.ONLY_ON_THE_950:
        return _Error(f"{name} is of the register API, which only the 950 has", site)
    instead = unemulated.known_names().get(name)
    advice = f"; use {text_in_cpp(instead)}" if instead else ""
    return _Error(f"{name} is not emulated{advice}", site)


def require_definitions(module: Module, source: Compiled) -> None:
    """Refuses calls of functions that are declared and never defined, each at its line."""
    defined = module.functions.keys() | module.globals.keys()
    errors: dict[str, _Error] = {}
    for function in module.functions.values():
        for line in function.lines:
            call = _OWN_FUNCTION.search(line) if "@_Z" in line else None
            if call and f"@{call[1]}" not in defined:
                site = module.site(line) if function.file in source.user_files else ""
                message = f"{demangled(call[1])} is declared but never defined"
                errors.setdefault(call[1], _Error(message, _site(site) if site else None))
    if errors:
        raise _refusal(source, list(errors.values()))


def demangled(symbol: str) -> str:
    """The function's name and its scopes, as far as the first template's arguments.

    A virtual table or a type's description goes by the name of its class.
    """
    plain = re.sub(r"^_ZT[VIS]", "_Z", symbol)
    names, rest = [], plain.lstrip("_ZNKL")
    while length := re.match(r"L?(\d+)", rest):
        stop = length.end() + int(length[1])
        names.append(rest[length.end() : stop])
        rest = rest[stop:] if plain.startswith("_ZN") else ""
    return "::".join(names) or symbol
