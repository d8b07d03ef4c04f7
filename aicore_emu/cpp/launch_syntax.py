"""Turns a program's `<<<...>>>` launches into C++, and moves no line.

`add<T><<<8, 0, stream>>>(x)` becomes `add<T>(aicore::LaunchConfig(8, 0, stream), x)`, and each
kernel gains an overload that takes those arguments: its stub. So the compiler itself deduces the
template arguments and converts the values. On the host a stub asks for the launch, and in a core's
build it lists the kernel's instance. `include/aicore/launch.h` has the rest.

A kernel that is taken as a value, to be launched under another name, must not be overloaded. So it
becomes a function of its own, which calls the stub.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from aicore_emu.cpp.entries import Entry, parameter_names, split_list
from aicore_emu.cpp.source import Preprocessed
from aicore_emu.errors import EmulatorError

INSTANCE = "aicore_instance"
"""The name of the constant in each stub of a core's build."""

_NOT_CODE = re.compile(
    r'^# \d+ ".*"[ \d]* 3\b.*(?:\n(?!# \d+ ").*)*'  # a header of ours or of the compiler's
    r'|^#.*|"aicore " "entry"|R"(\w*)\((?s:.*?)\)\1"|"(?:\\.|[^"\\\n])*"'
    r"|(?<![0-9a-fA-F])'(?:\\.|[^'\\\n])+'",
    re.MULTILINE,
)
_ENTRY = '"aicore " "entry"'
_ATTRIBUTE = r"__attribute__ *\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)"
_ADDRESS_SPACE = r"__attribute__\(\(address_space\(\d+\)\)\)"
_MARK = re.compile(rf"(?!{_ADDRESS_SPACE}){_ATTRIBUTE}")
# A struct's member keeps its address space, so a cast for one must too.
_HOST_POINTER = re.compile(
    rf"(?:\.|->)\w+(?:\[[^]]*\])?\s*=\s*(?:\(|\w+_cast<)\s*{_ADDRESS_SPACE}|({_ADDRESS_SPACE})"
)
_SIGNATURE = re.compile(
    r"(?:template\s*<(?P<template>.*)>)?[\w\s]*?\bvoid\s+(?P<name>\w+)\s*\((?P<parameters>.*)\)",
    re.DOTALL,
)
_LAUNCH = re.compile(r"(?<!operator)(<<<)(?:(?!<<<)[^;])*?(>>>\s*\()(\s*\))?")
_TEMPLATE_ARGUMENTS = r"(?:<[^;{}]*?>\s*)?"
_VALUE_PREFIX = "aicore_value_of_"
_ONLY_ON_THE_HOST = re.compile(r"<<<|\baclrt[A-Z]")
_FUNCTION_HEAD = re.compile(r"\)[\w\s]*(?:->[^()]*)?$")

_Edit = tuple[int, int, str]


@dataclass(frozen=True)
class _Function:
    """Offsets. A declaration's body is its semicolon."""

    start: int
    body: int
    stop: int


class Launches:
    def __init__(self, source: Preprocessed, entries: Sequence[Entry]) -> None:
        self._source, self._entries = source, entries
        self._code = _NOT_CODE.sub(lambda m: m[0] if m[0] == _ENTRY else _blank(m[0]), source.text)
        self._functions = list(_functions(self._code))
        self._values = self._kernels_as_values()

    def has_main(self) -> bool:
        heads = (self._code[f.start : f.body] for f in self._functions if f.stop > f.body + 1)
        return any(re.search(r"\bmain\s*\(", head) for head in heads)

    def for_host(self) -> str:
        return self._rewritten(None)

    def for_core(self, entries: Collection[int]) -> str:
        """With the kernels of these numbers."""
        return self._rewritten(entries)

    def _kernels_as_values(self) -> list[re.Match[str]]:
        names = "|".join(entry.name.rpartition("::")[2] for entry in self._entries)
        kernel = rf"\b({names})\b\s*{_TEMPLATE_ARGUMENTS}"
        direct = re.findall(rf"{kernel}<<<", self._code)
        if not names or len(direct) == len(_LAUNCH.findall(self._code)):
            return []
        value = rf"(?:\breturn|[=?:,({{])\s*&?(?:\w+::)*{kernel}(?=[;,)}}]|:(?!:))"
        return list(re.finditer(value, self._code))

    def _rewritten(self, wanted: Collection[int] | None) -> str:
        text, done = self._source.text, 0
        parts: list[str] = []
        for start, stop, new in sorted([*self._host_edits(), *self._kernel_edits(wanted)]):
            parts += text[done:start], new + "\n" * self._code.count("\n", start, stop)
            done = stop
        return "".join([*parts, text[done:]])

    def _host_edits(self) -> Iterator[_Edit]:
        for launch in _LAUNCH.finditer(self._code):
            yield *launch.span(1), "(aicore::LaunchConfig("
            yield *launch.span(2), ")" if launch[3] else "), "
        yield from ((*value.span(1), _VALUE_PREFIX + value[1]) for value in self._values)
        # On the host, GM_ADDR is a pointer like any other.
        for function in self._functions:
            if _ONLY_ON_THE_HOST.search(self._code, function.body, function.stop):
                found = _HOST_POINTER.finditer(self._code, function.start, function.stop)
                yield from ((*pointer.span(1), "") for pointer in found if pointer[1])

    def _kernel_edits(self, wanted: Collection[int] | None) -> Iterator[_Edit]:
        stubbed, defined = set(), 0
        for function in self._functions:
            head = self._code[function.start : function.body]
            if _ENTRY not in head:
                continue
            is_defined = self._code[function.body] == "{"
            defined += is_defined
            if defined > len(self._entries):
                raise EmulatorError(
                    f"cannot tell where a kernel of {self._source.path} starts; is a ; or a "
                    "bracket out of place?"
                )
            if _ONLY_ON_THE_HOST.search(self._code, function.body, function.stop):
                site = self._entries[defined - 1].site
                raise EmulatorError(f"a kernel can neither launch nor call acl\n  at {site}")
            signature = _SIGNATURE.search(" ".join(_MARK.sub(" ", head).split()))
            if signature is None:  # a specialisation, which the stub of its template serves
                continue
            stub = _Stub(signature)
            number = defined - 1 if is_defined else self._number_of(stub.name)
            if number is None or (key := (self._entries[number].name, stub.types)) in stubbed:
                continue
            stubbed.add(key)
            if wanted is None:
                body = stub.launching()
            else:
                body = stub.listing(number) if number in wanted else ""
            added = f" {stub.head()} {{ {body} }}"
            if any(value[1] == stub.name for value in self._values):
                added += f" {stub.head(_VALUE_PREFIX)} {{ {stub.forwarding()} }}"
            yield function.stop, function.stop, added

    def _number_of(self, name: str) -> int | None:
        names = [entry.name.rpartition("::")[2] for entry in self._entries]
        return names.index(name) if name in names else None


class _Stub:
    def __init__(self, signature: re.Match[str]) -> None:
        self.name, self._template = signature["name"], signature["template"]
        declared = split_list(signature["parameters"])
        self._names = parameter_names(declared)
        self._defaults = ["".join(each.partition("=")[1:]) for each in declared]
        self.types = tuple(
            each.partition("=")[0].strip().removesuffix(name).strip()
            for each, name in zip(declared, self._names, strict=True)
        )

    def head(self, prefix: str = "") -> str:
        parameters = (
            f", {re.sub(_ADDRESS_SPACE, '', kind)} {name} {default}"
            for kind, name, default in zip(self.types, self._names, self._defaults, strict=True)
        )
        template = f"template <{self._template}>" if self._template else ""
        listed = "".join(["aicore::LaunchConfig aicore_config", *parameters])
        return f'extern "C++" {template} inline void {prefix}{self.name}({listed})'

    @property
    def _arguments(self) -> str:
        return ", ".join(["aicore_config", *_expanded(self._names, self.types)])

    @property
    def _instance(self) -> str:
        declared = split_list(self._template or "")
        names = _expanded(parameter_names(declared), declared)
        # Those without a name come last, and have defaults.
        given = [name for name in names if not re.fullmatch(r"argument\d+", name)]
        return f"{self.name}<{', '.join(given)}>" if self._template else self.name

    def launching(self) -> str:
        return f"aicore::Launch(__PRETTY_FUNCTION__, {self._arguments});"

    def forwarding(self) -> str:
        return f"{self._instance}({self._arguments});"

    def listing(self, number: int) -> str:
        run = f"aicore::Launched<void({', '.join(self.types)}), &{self._instance}>::Run"
        fields = f"__PRETTY_FUNCTION__, {number}, {run}"
        # No core runs this. It has the compiler keep the constant, and shows what a launch reaches.
        return (
            f"static constexpr aicore::KernelInstance {INSTANCE}{{{fields}}}; "
            f"aicore::Keep({INSTANCE}); {run}(nullptr);"
        )


def _expanded(names: Sequence[str], declared: Sequence[str]) -> list[str]:
    return [name + "..." * ("..." in kind) for name, kind in zip(names, declared, strict=True)]


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def _functions(code: str) -> Iterator[_Function]:
    """Those that no other function encloses."""
    start = body = depth = brackets = 0
    for token in re.finditer(r"[;{}()]", code):
        mark, at = token[0], token.start()
        if depth:
            depth += (mark == "{") - (mark == "}")
            if not depth:
                yield _Function(start, body, at + 1)
                start = at + 1
        elif mark in "()":
            brackets += 1 if mark == "(" else -1
        elif not brackets:
            is_function = _FUNCTION_HEAD.search(code[start:at].strip())
            if is_function and mark == "{":
                body, depth = at, 1
                continue
            if is_function and mark == ";":
                yield _Function(start, at, at + 1)
            start = at + 1
