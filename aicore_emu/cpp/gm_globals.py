"""A kernel's own `__gm__` globals, which join each of its launches as tensors."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from aicore_emu.cpp.instrument import Module, size_of, type_of
from aicore_emu.dtypes import DType
from aicore_emu.machine.arguments import KernelGlobal

_EXPORT = "aicore_gm_globals"
_DEFINITION = re.compile(r"\S+ = (?!external )(?:\w+ )*addrspace\(1\) (global|constant) (.*)")
_ROW = "{ ptr, ptr addrspace(1), i64, i64 }"


class _Row(ctypes.Structure):
    _fields_ = (
        ("symbol", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("size", ctypes.c_int64),
        ("is_constant", ctypes.c_int64),
    )


class GmGlobal(NamedTuple):
    """As one library holds it. Only its first value lies there, and that is never changed."""

    symbol: str
    address: int
    size: int
    is_constant: bool


def export_globals(module: Module) -> None:
    """Lists them in the library, with an empty row at the end."""
    rows: list[str] = []
    for symbol, line in list(module.globals.items()):
        if found := _DEFINITION.match(line):
            name, label = re.sub(r"(?a)\W", "", symbol), f"@{_EXPORT}.{len(rows)}"
            module.globals[label] = (
                f'{label} = private constant [{len(name) + 1} x i8] c"{name}\\00"'
            )
            figures = f"i64 {size_of(type_of(found[2]))}, i64 {int(found[1] == 'constant')}"
            rows.append(f"{_ROW} {{ ptr {label}, ptr addrspace(1) {symbol}, {figures} }}")
    rows.append(f"{_ROW} zeroinitializer")
    table = f"[{len(rows)} x {_ROW}] [{', '.join(rows)}]"
    module.globals[f"@{_EXPORT}"] = f"@{_EXPORT} = constant {table}"


def globals_of(library: ctypes.CDLL) -> tuple[GmGlobal, ...]:
    rows: Any = ctypes.pointer(_Row.in_dll(library, _EXPORT))
    return tuple(
        GmGlobal(row.symbol.decode(), row.address, row.size, bool(row.is_constant))
        for row in takewhile(lambda row: row.symbol, rows)
    )


def _plain_name(symbol: str) -> str:
    """A mangled name ends with the variable's own, after its length."""
    for found in re.finditer(
        r"(?=(\d+)([A-Za-z_]\w*)$)", symbol if symbol.startswith("_Z") else ""
    ):
        length, rest = int(found[1]), found[2]
        if len(rest) >= length and rest[length:] in ("", "E"):
            return rest[:length]
    return symbol


def with_globals(arguments: Mapping[str, Any], listed: Iterable[GmGlobal]) -> Mapping[str, Any]:
    """Each launch starts from the first values. Cube and vector cores share one tensor."""
    by_symbol: dict[str, list[GmGlobal]] = defaultdict(list)
    for each in listed:
        by_symbol[each.symbol].append(each)
    joined = dict(arguments)
    for symbol, (first, *others) in by_symbol.items():
        name = _plain_name(symbol)
        while name in joined:
            name += "'"
        data = np.ctypeslib.as_array((ctypes.c_uint8 * first.size).from_address(first.address))
        joined[name] = KernelGlobal(
            dtype=DType.uint8,
            nbytes=first.size,
            data=data if first.is_constant else data.copy(),
            role="input" if first.is_constant else "inout",
            addresses=(first.address, (others or [first])[0].address),
        )
    return joined
