"""What the vendor's build makes of an operator's host side, and puts ahead of its kernel."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from aicore_emu.cpp.diagnostics import DEFAULT_STRUCT
from aicore_emu.cpp.entries import Entry
from aicore_emu.cpp.source import Preprocessed
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.headers.generate import declaration, in_dependency_order
from aicore_emu.headers.template_keys import CONSTANTS, Instance, TemplateKeys
from aicore_emu.headers.type_ids import ELEMENT_TYPES, FORMATS, TYPE_IDS
from aicore_emu.tiling import Layout
from aicore_emu.tiling.library import LIBRARY

_REGISTERED = re.compile(r'"aicore default tiling " "([^"]+)"')
_END_OF_PRELUDE = re.compile(r'^# \d+ "<built-in>" 2\n(?=# 1 "[^<].*" 2\n)', re.MULTILINE)


@cache
def generated_headers() -> dict[str, str]:
    """By their paths."""
    structs = (declaration(layout, bytes(layout.size)) for layout in LIBRARY.values())
    library = [
        "#include <stdint.h>\n\nnamespace AscendC::tiling {\n",
        *structs,
        "}  // namespace AscendC::tiling\n",
        *(f"using AscendC::tiling::{name};" for name in LIBRARY),
    ]
    bodies = {
        "kernel_tiling/kernel_tiling.h": library,
        "aicore_type_ids.h": [
            # A program may use these names for its own ends, so there they are no macros.
            "#if defined(__NPU_HOST__) || defined(__NPU_DEVICE__)\nnamespace AscendC {",
            *(f"constexpr int {name} = {value};" for name, value in TYPE_IDS.items()),
            "}\n#else",
            *(f"#define {name} {value}" for name, value in TYPE_IDS.items()),
            "#endif",
        ],
        "aicore_key_constants.h": [f"#define {name} {value}" for name, value in CONSTANTS.items()],
    }
    return {path: "\n".join(["#pragma once", *lines, ""]) for path, lines in bodies.items()}


def tensor_macros(dtypes: Mapping[str, DType], defines: Mapping[str, str]) -> dict[str, str]:
    """DTYPE_X, ORIG_DTYPE_X and FORMAT_X for each tensor x. The user's `defines` come first."""
    c_names = {element.dtype: element.c_name for element in ELEMENT_TYPES.values()}
    numbers = {element.c_name: element.number for element in ELEMENT_TYPES.values()}
    macros = {f"DTYPE_{name.upper()}": c_names[dtype] for name, dtype in dtypes.items()}
    macros.update(defines)
    for macro, c_name in list(macros.items()):
        if macro.startswith("DTYPE_") and c_name in numbers:
            macros.setdefault(f"ORIG_{macro}", str(numbers[c_name]))
    for name in dtypes:
        if (macro := f"FORMAT_{name.upper()}") not in FORMATS:
            macros.setdefault(macro, str(FORMATS["FORMAT_ND"]))
    return macros


def default_struct(
    source: Preprocessed, launched: Layout | None, selected: str | None
) -> str | None:
    """That of `GET_TILING_DATA`. One that a template key has `selected` comes first."""
    registered = _REGISTERED.search(source.user_text)
    return selected or (registered[1] if registered else launched.name if launched else None)


def with_tiling_struct(
    source: Preprocessed,
    launched: Layout | None,
    selected: str | None,
    others: Sequence[Layout] = (),
) -> Preprocessed:
    """Names the struct of `GET_TILING_DATA`, and declares those that are used and not defined."""
    text, default = source.text, default_struct(source, launched, selected)
    if default and DEFAULT_STRUCT in source.user_text:
        text = text.replace(DEFAULT_STRUCT, default)
    known = {each.name: each for each in (*others, launched) if each}
    used = [
        each for name, each in known.items() if _has_word(text, name) and not _defines(source, each)
    ]
    needed = {each.name: each for each in in_dependency_order(used) if not _defines(source, each)}
    if needed:
        # Marked as ours, so that the user's lines keep their numbers.
        lines = ['# 1 "<the tiling struct>" 3', *map(_packed_declaration, needed.values())]
        ahead = "\n".join(lines)
        text = _END_OF_PRELUDE.sub(lambda end: f"{ahead}\n{end[0]}", text, count=1)
    return source.with_text(text)


def _has_word(text: str, word: str) -> bool:
    """A pattern that starts with the letters, not with a boundary, is found far sooner."""
    letters = re.escape(word)
    return word in text and bool(re.search(rf"{letters}\b(?<!\w{letters})", text))


def _defines(source: Preprocessed, layout: Layout) -> bool:
    name = re.escape(layout.name)
    definition = rf"\b{name}\s*(?:final\s*)?(?:\{{|:[^:])"
    forms = (
        rf"\b(?:struct|class)\b[^;{{}}<>,]*{definition}",
        rf"\busing\s+(?:[\w:]*::{name}\s*;|{name}\s*=)",
        rf"(?:\btypedef\b[^;]*|\}}\s*)\b{name}\s*;",
    )
    return layout.name in LIBRARY or any(re.search(form, source.user_text) for form in forms)


def _packed_declaration(layout: Layout) -> str:
    packing = f"#pragma pack(push, {min(layout.alignment, 8)})"
    return f"{packing}\n{declaration(layout, None)}#pragma pack(pop)"


def template_arguments(entry: Entry, keys: TemplateKeys, instance: Instance) -> str:
    """As in `<half, 8, 1>`."""
    if len(keys.fields) > len(entry.template_parameters):
        raise EmulatorError(
            f"{entry.name} lacks a template parameter for each of "
            f"{', '.join(instance.values)}, which its tiling key holds\n  at {entry.site}"
        )
    c_names = {element.number: element.c_name for element in ELEMENT_TYPES.values()}
    arguments = []
    for (name, value), parameter in zip(
        instance.values.items(), entry.template_parameters, strict=False
    ):
        is_type = re.match(r"(typename|class)\b", parameter)
        if is_type and value not in c_names:
            raise EmulatorError(f"{name} is {value}, which is the number of no dtype")
        arguments.append(c_names[value] if is_type else str(value))
    return f"<{', '.join(arguments)}>"
