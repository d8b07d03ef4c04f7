"""Python's names as Ascend C spells them. The machine words its reports in Python's."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from aicore_emu.cpp.type_names import types_in_cpp
from aicore_emu.errors import Fault, FaultKind
from aicore_emu.isa import table
from aicore_emu.isa.library import topics
from aicore_emu.jit import words
from aicore_emu.machine.instruction import Instruction

_PHRASES = {
    r"set_flag and wait_flag with HardEvent\.(\w+)": (
        r"SetFlag<HardEvent::\1> and WaitFlag<HardEvent::\1>"
    ),
    r"pipe_barrier\(PipeID\.(\w+)\)": r"PipeBarrier<\1>()",
    r"sync_all\(False\)": "SyncAll<false>()",
    r"`if is_(vector|cube)_core\(\):`": lambda m: f"`if ASCEND_IS_AI{m[1][0].upper()}`",
    r"`if (\S+):`": r"`if (\1 != nullptr)`",
    r"\bpass (\w+)=(True|False)\b": lambda m: f"set {m[1]} to {m[2].lower()}",
    r"(?<=\w)=(True|False)\b": lambda m: f" = {m[1].lower()}",
    r"a function that is marked @reg\.vector_function": "__VEC_SCOPE__ or a __simd_vf__ function",
    r"reg\.local_mem_bar\(reg\.MemType\.(\w+), reg\.MemType\.(\w+)\)": (
        r"LocalMemBar<MemType::\1, MemType::\2>()"
    ),
    r"\bPipeID\.": "",
    r"\b(HardEvent|TPosition|RoundMode|CMPMODE|CacheLine|ReduceOrder)\.(?=[A-Z])": r"\1::",
    r"\bSelMode\.(?=[A-Z])": "SELMODE::",
    r"\blaunch with cores=": "give cpp_kernel cores=",
    r"\bsay (leaves=\(.*\)) in @kernel": r"give cpp_kernel \1",
    r"\breinterpret_cast it to (\w+)": r"use ReinterpretCast<\1_t>()",
    r"\bpack (.*) with trans_quant_param": r"pack \1 on the host with trans_quant_param",
}
_ONLY_IN_PYTHON = re.compile(r"; if the \w+ decides no branch, count or address, say so with .*")
_ENGLISH = {"add", "adds", "broadcast", "cast", "compare", "copy", "discard", "duplicate", "fill"}
_ENGLISH |= {"gather", "max", "min", "reciprocal", "scatter", "select", "sort", "sub", "transpose"}
"""Instructions whose names a report may also use as plain words, as it may the library's."""
_AS_A_NAME = re.compile(r" (on (PIPE_|\w+\d)|(reads|writes|loads|also|has|goes|is an|at|by|with) )")
_WORD = re.compile(r"(?<![\w./])(?<!\w-)[A-Za-z]\w*(?:\.[a-z]\w*)?(?![\w/-])")
_SITE = re.compile(r"(?:/[^\n]*?|\S+):\d+\b(?:: .*)?")
"""A path and a line, with the user's own text after it."""


@cache
def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def _public() -> list[Instruction[Any]]:
    return [*table.library_calls().values(), *table.INSTRUCTIONS.values()]


@cache
def instruction_names() -> Mapping[str, str]:
    names = {second.name: second.ascend_c for second in table.SECOND_NAMES}
    for instruction in (*_public(), *table.INTERNAL):
        if spelt := instruction.ascend_c_name:
            names[instruction.name] = spelt
            if "_" in (method := instruction.name.rpartition(".")[2]) or method.endswith("que"):
                names[method] = spelt
    return names | {call.name: call.ascend_c_name for call in table.register_calls().values()}


def _fields_of(cls: Any) -> Iterator[str]:
    return (step for word in words.words(cls) for step in word.path if isinstance(step, str))


@cache
def _names() -> Mapping[str, str]:
    forms = (form for instruction in (*_public(), *table.INTERNAL) for form in instruction.forms)
    fields = {name: camel_case(name) for form in forms for name in _fields_of(form.cls)}
    return {**fields, **instruction_names()}


def in_cpp(fault: Fault) -> Fault:
    def respelt(text: str) -> str:
        return text_in_cpp(text, fault.instruction, fault.buffer)

    if fault.kind is FaultKind.KERNEL_ERROR and fault.instruction is None:
        # An assertion or a crash, in the user's own words.
        return replace(fault, message=types_in_cpp(fault.message))
    return replace(
        fault,
        message=respelt(fault.message),
        instruction=instruction_names().get(fault.instruction or "", fault.instruction),
        details=tuple(map(respelt, fault.details)),
        repair=fault.repair and respelt(_ONLY_IN_PYTHON.sub("", fault.repair)),
    )


def text_in_cpp(text: str, instruction: str | None = None, buffer: str | None = None) -> str:
    """The user's lines, and the name of the `buffer`, stay as they are."""

    def respelt(word: re.Match[str]) -> str:
        name, before = word[0], word.string[: word.start()]
        if name in _ENGLISH or (name.isalpha() and name in topics.listed()):
            follows = _AS_A_NAME.match(word.string, word.end()) and not before.endswith(
                ("a ", "the ", "atomic ")
            )
            if not follows and not (name == instruction and before.endswith(("run ", " in "))):
                return name
        return name if name == buffer else _names().get(name, name)

    if site := _SITE.search(text):
        before, after = text[: site.start()], text[site.end() :]
        return site[0].join(text_in_cpp(part, instruction, buffer) for part in (before, after))
    for phrase, spelt in _PHRASES.items():
        text = re.sub(phrase, spelt, text)  # type: ignore[call-overload]
    return _WORD.sub(respelt, text)
