"""The host headers that are made from the emulator's own tables, and where all of them lie."""

from functools import cache
from pathlib import Path

from aicore_emu.cpp.builds import header_folder
from aicore_emu.cpp.host_side.forwarding import forwarding_folder
from aicore_emu.cpp.source import INCLUDE
from aicore_emu.cpp.tiling import generated_headers
from aicore_emu.headers.type_ids import ELEMENT_TYPES, FORMATS
from aicore_emu.tiling import Layout, Scalar
from aicore_emu.tiling.library import LIBRARY

HOST_INCLUDE = INCLUDE / "host"

_ONLY_ON_THE_HOST = {
    "DT_STRING": 13,
    "DT_DUAL_SUB_INT8": 14,
    "DT_DUAL_SUB_UINT8": 15,
    "DT_QINT8": 18,
    "DT_QINT16": 19,
    "DT_QINT32": 20,
    "DT_QUINT8": 21,
    "DT_QUINT16": 22,
    "DT_RESOURCE": 23,
    "DT_STRING_REF": 24,
    "DT_DUAL": 25,
    "DT_VARIANT": 26,
    "DT_FLOAT6_E3M2": 38,
    "DT_FLOAT6_E2M3": 39,
    "DT_HIFLOAT4": 42,
    "DT_MAX": 43,
}
DTYPE_NUMBERS = {name: each.number for name, each in ELEMENT_TYPES.items()} | _ONLY_ON_THE_HOST
DTYPE_NAMES = {number: name for name, number in DTYPE_NUMBERS.items()}
FORMAT_NUMBERS = FORMATS | {"FORMAT_END": len(FORMATS), "FORMAT_MAX": 0xFF}
FORMAT_NAMES = {number: name for name, number in FORMAT_NUMBERS.items()}


def _enumeration(name: str, numbers: dict[str, int]) -> list[str]:
    """And a macro that lists its names, from which C++ makes its tables."""
    return [
        f"namespace ge {{\nenum {name} : int32_t {{",
        *(f"    {each} = {number}," for each, number in numbers.items()),
        "};\n}  // namespace ge",
        f"#define AICORE_EACH_{name.upper()}(DO) " + " ".join(f"DO({each})" for each in numbers),
    ]


def _macro_struct(layout: Layout) -> list[str]:
    lines = [f"BEGIN_TILING_DATA_DEF({layout.name})"]
    for field in layout.fields:
        if not isinstance(field.type, Scalar):
            lines.append(f"TILING_DATA_FIELD_DEF_STRUCT({field.type.name}, {field.name})")
        elif field.shape:
            arguments = f"{field.type.c_name}, {field.shape[0]}, {field.name}"
            lines.append(f"TILING_DATA_FIELD_DEF_ARR({arguments})")
        else:
            lines.append(f"TILING_DATA_FIELD_DEF({field.type.c_name}, {field.name})")
    copies = " ".join(f"set_{field.name}(plain.{field.name});" for field in layout.fields)
    lines += [
        f"using Plain = AscendC::tiling::{layout.name};",
        f"void CopyFrom(const Plain& plain) {{ {copies} }}",
    ]
    return [*lines, "END_TILING_DATA_DEF"]


def _generated() -> dict[str, str]:
    bodies = {
        "aicore_host_enums.h": [
            "#include <cstdint>",
            *_enumeration("DataType", DTYPE_NUMBERS),
            *_enumeration("Format", FORMAT_NUMBERS),
        ],
        "aicore_library_structs.h": [
            "#include <kernel_tiling/kernel_tiling.h>",
            '#include "register/tilingdata_base.h"\nnamespace optiling {',
            *(line for layout in LIBRARY.values() for line in _macro_struct(layout)),
            "}  // namespace optiling",
        ],
    }
    return {name: "\n".join(["#pragma once", *lines, ""]) for name, lines in bodies.items()}


@cache
def include_folders() -> tuple[Path, ...]:
    """Ours, in the order in which host code searches them."""
    made = header_folder(_generated() | generated_headers())
    return HOST_INCLUDE, made, forwarding_folder(), INCLUDE
