"""The header through which C++ reaches the instruction table. Nothing in it is written by hand.

In `aicore::isa` each enum and parameter struct keeps its Python name, with fields in camel case,
and each form is an overload of a function named as its instruction; the library's are in
`aicore::isa::adv`. Every integer has 64 bits, so that `issue`, and not a silent conversion, meets a
value that its field cannot hold.
"""

import ctypes
import dataclasses
import json
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_origin

from aicore_emu.cpp.builds import header_folder
from aicore_emu.cpp.spelling import camel_case
from aicore_emu.cpp.tiling import generated_headers
from aicore_emu.isa import table
from aicore_emu.isa.library.calls import WHOLE
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.registers import topics as register_topics
from aicore_emu.jit import words
from aicore_emu.machine import registers, state
from aicore_emu.machine.forms import Form
from aicore_emu.machine.record import Record

_SCALARS = {int: "int64_t", float: "double", bool: "bool", str: "const char*", None: "void"}
_KEYWORDS = ("xor",)
"""Names of instructions that C++ keeps for itself. There they end in an underscore."""
_CONSTANTS = {
    "ABSENT": state.ABSENT,
    "NOWHERE": state.NOWHERE,
    "WHOLE": WHOLE,
    "MAX_TENSORS": state.MAX_TENSORS,
    "MAX_BUFFERS": state.MAX_BUFFERS,
}


@cache
def header_text() -> str:
    instructions = (*table.INSTRUCTIONS.values(), *table.INTERNAL)
    forms = [form for instruction in instructions for form in instruction.forms]
    library = [
        form for call in dict.fromkeys(table.library_calls().values()) for form in call.forms
    ]
    types: dict[type, None] = dict.fromkeys(table.ENUMS)
    for form in (*forms, *library):
        for annotation in (*words.members(form.cls).values(), form.returns):
            _collect(_bound(annotation), types)
    parts = [
        "// Generated from the instruction table.\n#pragma once\n#include <stdint.h>",
        "namespace aicore {",
        _record(),
        "}  // namespace aicore",
        '#include "aicore/issue.h"',
        "namespace aicore::isa {",
        "\n".join(f"constexpr int64_t {name} = {value};" for name, value in _CONSTANTS.items()),
        *(_enum(cls) if issubclass(cls, IntEnum) else _struct(cls) for cls in types),
        f"constexpr Operand SPARE_UB = {_literal(SPARE_UB)};",
        *_functions(forms),
        "namespace adv {",
        *_functions(library),
        "}  // namespace adv",
        "}  // namespace aicore::isa\n",
    ]
    return "\n\n".join(parts)


@cache
def register_header_text() -> str:
    """`aicore::isa::reg`, which only the 950's kernels include."""
    # C++ has classes of its own for the registers that Python asks the machine for.
    calls = (call for name, call in table.register_calls().items() if not name[0].isupper())
    forms = [form for call in dict.fromkeys(calls) for form in call.forms]
    types: dict[type, None] = {}
    for form in forms:
        for annotation in (*words.members(form.cls).values(), form.returns):
            _collect(_bound(annotation), types)
    for cls in register_topics.listed().values():
        if isinstance(cls, type):
            _collect(_bound(cls), types)
    own = (cls for cls in types if cls.__module__.startswith("aicore_emu.isa.registers"))
    constants = ("WIDTH", "UNSET", "MIXED", "REGISTER_SIZE")
    parts = [
        '// Generated from the instruction table.\n#pragma once\n#include "aicore_bindings.h"',
        "namespace aicore::isa::reg {",
        "\n".join(f"constexpr int64_t {name} = {getattr(registers, name)};" for name in constants),
        *(_enum(cls) if issubclass(cls, IntEnum) else _struct(cls) for cls in own),
        *_functions(forms),
        "}  // namespace aicore::isa::reg\n",
    ]
    return "\n\n".join(parts)


def include_folder() -> Path:
    """A folder that holds the header as `aicore_bindings.h`, and the other generated ones."""
    own = {"aicore_bindings.h": header_text(), "aicore_register_bindings.h": register_header_text()}
    return header_folder({**own, **generated_headers()})


@cache
def _bound(annotation: Any) -> Any:
    """The class as C++ sees it. A subclass that adds no field, as `Tensor`, is its base."""
    cls = words.unannotated(annotation)
    if not words.is_value_class(cls):
        return cls
    return next(base for base in cls.__mro__[::-1] if words.members(base) == words.members(cls))


def _collect(cls: Any, types: dict[type, None]) -> None:
    """Members come before what holds them."""
    if cls in types:
        return
    for member in words.members(cls).values():
        _collect(_bound(member), types)
    if isinstance(cls, type) and cls not in _SCALARS:
        types[cls] = None


def _type(annotation: Any) -> str:
    cls = _bound(annotation)
    if get_origin(cls) is tuple:
        return f"Array<{_type(get_args(cls)[0])}, {len(get_args(cls))}>"
    return _SCALARS.get(cls) or cls.__name__


def _record() -> str:
    fields = (
        f"    int64_t {name}[{c_type._length_}];"
        if issubclass(c_type, ctypes.Array)
        else f"    int64_t {name};"
        for name, c_type, *_ in Record._fields_
    )
    return "\n".join(["struct Record {", *fields, "};"])


def _enum(cls: type[IntEnum]) -> str:
    members = (f"    {name} = {member.value}," for name, member in cls.__members__.items())
    return "\n".join([f"enum class {cls.__name__} : uint8_t {{", *members, "};"])


def _literal(value: Any) -> str:
    if isinstance(value, IntEnum):
        return f"{type(value).__name__}::{value.name}"
    if dataclasses.is_dataclass(value):
        return f"{_type(type(value))}({', '.join(map(_literal, words.fields(value)))})"
    return json.dumps(value)


def _parameters(cls: Any, all_optional: bool) -> Iterator[str]:
    for field in dataclasses.fields(cls):
        annotation = words.members(cls)[field.name]
        reference = "const {}&" if words.is_value_class(_bound(annotation)) else "{}"
        parameter = f"{reference.format(_type(annotation))} {camel_case(field.name)}"
        default = None if field.default is dataclasses.MISSING else field.default
        if default is not None and words.is_assignable(type(default), _bound(annotation)):
            yield f"{parameter} = {_literal(default)}"
        else:
            yield f"{parameter} = {{}}" if all_optional or default is not None else parameter


def _struct(cls: Any) -> str:
    names = [camel_case(name) for name in words.members(cls)]
    fields = zip(map(_type, words.members(cls).values()), names, strict=True)
    lines = [
        f"struct {cls.__name__} {{",
        f"    constexpr {cls.__name__}({', '.join(_parameters(cls, all_optional=True))})",
        f"        : {', '.join(f'{name}({name})' for name in names)} {{}}",
        *(f"    {kind} {name};" for kind, name in fields),
        "};",
    ]
    return "\n".join(lines)


def _read_result(annotation: Any, indices: Iterator[int]) -> str:
    cls = _bound(annotation)
    if not words.members(cls):
        return f"FromWord<{_type(cls)}>(record.result[{next(indices)}])"
    parts = (_read_result(member, indices) for member in words.members(cls).values())
    return f"{_type(cls)}{{{', '.join(parts)}}}"


def _member(path: Iterable[str | int]) -> str:
    steps = (
        f".items[{step}]" if isinstance(step, int) else f".{camel_case(step)}" for step in path
    )
    return "".join(steps)[1:]


def _unsigned(value: int) -> str:
    return f"{value % 2**64:#x}U"


def _functions(forms: Sequence[Form]) -> Iterator[str]:
    """Forms of one class share the function that fills the record, to keep the header short."""
    writers: dict[type, str] = {}
    for form in forms:
        if form.cls not in writers:
            writers[form.cls] = f"Issue{form.id:x}"
            yield _writer(writers[form.cls], form)
        yield _function(form, writers[form.cls])


def _writer(name: str, form: Form) -> str:
    values = [f"ToWord({_member(word.path)})" for word in words.words(form.cls)]
    terms = (f"uint64_t({values[index]}) * {_unsigned(factor)}" for index, factor in form.key_terms)
    parameters = (parameter.partition(" = ")[0] for parameter in _parameters(form.cls, False))
    lines = [
        f"inline void {name}({', '.join(['uint64_t formId', *parameters])})",
        "{",
        "    Record& record = CurrentRecord();",
        *(f"    record.operands[{index}] = {value};" for index, value in enumerate(values)),
        f"    Issue(formId, {' + '.join(['formId', *terms])});",
    ]
    return "\n".join([*lines, "}"])


def _function(form: Form, writer: str) -> str:
    name = form.name.removeprefix("reg.").replace(".", "_").replace(" ", "_")
    name += "_" * (name in _KEYWORDS)
    arguments = [_unsigned(form.id), *map(camel_case, words.members(form.cls))]
    lines = [
        f"inline {_type(form.returns)} {name}({', '.join(_parameters(form.cls, False))})",
        "{",
        f"    {writer}({', '.join(arguments)});",
    ]
    if form.returns is not None:
        indices = iter(range(len(words.words(form.returns))))
        lines.append("    const Record& record = CurrentRecord();")
        lines.append(f"    return {_read_result(form.returns, indices)};")
    return "\n".join([*lines, "}"])
