"""The header that a build puts ahead of a kernel's source, with or without values in it."""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence

from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import Field, Layout, Scalar
from aicore_emu.tiling.library import LIBRARY

_PROLOGUE = """\
#ifndef {guard}
#define {guard}

#include "kernel_tiling/kernel_tiling.h"
#ifdef ASCENDC_CPU_DEBUG
#include "kernel_log.h"
#elif !defined(__aicore__)
#define __aicore__ [aicore]
#endif
"""

_COPY = """\
template <class T, class Bytes>
inline __aicore__ void InitTilingData(Bytes source, T *target, uint64_t size = sizeof(T))
{
    static_assert(sizeof(*source) == 1, "tiling data is passed as a pointer to bytes");
    uint8_t *bytes = reinterpret_cast<uint8_t *>(target);
    for (uint64_t i = 0; i < sizeof(T); ++i) {
        bytes[i] = i < size ? source[i] : 0;
    }
}
"""

_LOAD_STATIC = """\
template <class T>
inline __aicore__ void LoadStaticTilingData(uint64_t offset, T *target)
{{
{values}
    const uint64_t start = offset < sizeof(values) ? offset : sizeof(values);
    InitTilingData(reinterpret_cast<const uint8_t *>(&values) + start, target,
                   sizeof(values) - start);
}}
"""

_MACROS = """\
#ifdef ASCENDC_TIME_STAMP_ON
#define TILING_DATA_TIME_STAMP(id) \\
    AscendC::PrintTimeStamp(static_cast<uint32_t>(AscendC::TimeStampId::id));
#else
#define TILING_DATA_TIME_STAMP(id)
#endif

#define TILING_DATA_DECLARE(type, offset, var, arg) \\
    {declare}

#define GET_TILING_DATA(var, arg) \\
    {default} \\
    TILING_DATA_TIME_STAMP(TIME_STAMP_TILING_DATA)

#define GET_TILING_DATA_WITH_STRUCT(type, var, arg) \\
    TILING_DATA_DECLARE(type, 0, var, arg) \\
    TILING_DATA_TIME_STAMP(TIME_STAMP_TILING_DATA_STRUCT)

#define GET_TILING_DATA_MEMBER(type, member, var, arg) \\
    TILING_DATA_DECLARE(decltype(static_cast<type *>(nullptr)->member), \\
                        __builtin_offsetof(type, member), var, arg) \\
    TILING_DATA_TIME_STAMP(TIME_STAMP_TILING_DATA_MEMBER)

#define __tiling_data_ptr__

#define GET_TILING_DATA_PTR_WITH_STRUCT(type, ptr, arg) \\
    TILING_DATA_DECLARE(type, 0, ptr##Value, arg) \\
    const type *ptr = &ptr##Value;

#define COPY_TILING_WITH_STRUCT(type, src, ptr) \\
    const type ptr##Value = *(src); \\
    const type *ptr = &ptr##Value;

#define COPY_TILING_WITH_ARRAY(type, count, src, ptr) \\
    type ptr##Value[count]; \\
    InitTilingData(reinterpret_cast<const uint8_t *>(src), &ptr##Value); \\
    const type (*ptr)[count] = &ptr##Value;

#endif
"""

_DECLARE_DYNAMIC = "type var; \\\n    InitTilingData((arg) + (offset), &var);"
_DECLARE_STATIC = (
    "type var##Copy; \\\n    LoadStaticTilingData(offset, &var##Copy); \\\n"
    "    const auto &var = var##Copy;"
)


def kernel_header(
    root: Layout, root_name: str, others: Iterable[Layout] = (), data: bytes | None = None
) -> str:
    """Static if given the root's `data`. `root_name` is how a kernel spells a plain struct."""
    is_macro = root.style == "macro"
    parts = [_PROLOGUE.format(guard=f"__{re.sub(r'[^A-Z0-9]', '_', root.name.upper())}_HEADER__")]
    if is_macro:
        structs = in_dependency_order([*others, root])
        nested = {f.type.name for each in structs for f in each.fields}
        for each in structs:
            held = bytes(each.size) if each.name in nested else None
            parts.append(declaration(each, data if data is not None and each == root else held))
    parts.append(_COPY)

    default = f"TILING_DATA_DECLARE({root.name if is_macro else root_name}, 0, var, arg)"
    if data is not None and is_macro:
        default = f"const {root.name} var{{}};"
        parts.append(_LOAD_STATIC.format(values=f"    const {root.name} values{{}};"))
    elif data is not None:
        array = f"const uint8_t values[{len(data)}] = {{{', '.join(map(str, data))}}};"
        parts.append(_LOAD_STATIC.format(values=_statement(array)))
    declare = _DECLARE_DYNAMIC if data is None else _DECLARE_STATIC
    return "\n".join([*parts, _MACROS.format(declare=declare, default=default)])


def in_dependency_order(layouts: Iterable[Layout]) -> list[Layout]:
    """These structs and all that they nest, each after those that it needs."""
    ordered: dict[str, Layout] = {}

    def visit(layout: Layout) -> None:
        if LIBRARY.get(layout.name) is layout or ordered.get(layout.name) is layout:
            return
        for field in layout.fields:
            if isinstance(field.type, Layout):
                visit(field.type)
        if ordered.setdefault(layout.name, layout) != layout:
            raise EmulatorError(f"two structs are named {layout.name}, and a kernel sees both")

    for layout in layouts:
        visit(layout)
    return list(ordered.values())


def _members(layout: Layout) -> Sequence[Field]:
    return sorted((*layout.fields, *layout.placeholders), key=lambda field: field.offset)


def declaration(layout: Layout, data: bytes | None) -> str:
    """The struct in C++, with its gaps spelt out, and with `data` as its fields' defaults."""
    if not layout.size and data is not None:
        raise EmulatorError(f"{layout.name} is empty, but in a kernel it would take a byte")
    members = _members(layout)
    if len({field.name for field in members}) < len(members):
        raise EmulatorError(f"{layout.name} has a field with the name of one of its placeholders")
    lines = [f"class {layout.name} {{", "public:"]
    for field in members:
        kind = field.type.c_name if isinstance(field.type, Scalar) else field.type.name
        declared = f"{kind} {field.name}" + "".join(f"[{length}]" for length in field.shape)
        value = "" if data is None else f" = {_initialiser(field, data, 0)}"
        lines.append(_statement(f"{declared}{value};"))
    return "\n".join([*lines, "} __attribute__((__may_alias__));\n" if data is None else "};\n"])


def _statement(code: str) -> str:
    return textwrap.fill(
        code,
        100,
        initial_indent=" " * 4,
        subsequent_indent=" " * 8,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _initialiser(field: Field, data: bytes, base: int) -> str:
    if isinstance(field.type, Layout):
        entries = [_initialiser(each, data, base + field.offset) for each in _members(field.type)]
        return f"{{{', '.join(entries)}}}"
    value = field.read(data, base)
    return f"{{{', '.join(map(_literal, value))}}}" if field.shape else _literal(value)


def _literal(value: float) -> str:
    if isinstance(value, int):
        if value == -(2**63):  # C++ has no negative literals, and 2**63 is no int64
            return f"({value + 1} - 1)"
        return f"{value:d}" + "ULL" * (value >= 2**63)
    if math.isfinite(value):
        return repr(value)
    return f"float({0.0 if math.isnan(value) else math.copysign(1, value)} / 0.0)"
