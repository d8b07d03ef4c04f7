"""A kernel's own `__gm__` globals, which join each of its launches as tensors that it may read."""

import ctypes
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

import numpy as np

from aicore_emu.cpp.instrument import Module, size_of, type_of
from aicore_emu.dtypes import DType
from aicore_emu.machine.arguments import KernelConstant

_EXPORT = "aicore_gm_constants"
_IN_GM = re.compile(r"(?<!external) (?:unnamed_addr )?addrspace\(1\) (?:global|constant) (.*)")
_ROW = "{ ptr, ptr addrspace(1), i64 }"


class _Row(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("data", ctypes.c_void_p), ("size", ctypes.c_int64))


def export_constants(module: Module) -> None:
    """Lists them in the library, with an empty row at the end."""
    rows = []
    for symbol, line in list(module.globals.items()):
        if found := _IN_GM.search(line):
            name, label = _plain_name(symbol[1:].strip('"')), f"@{_EXPORT}.{len(rows)}"
            text = f'[{len(name) + 1} x i8] c"{name}\\00"'
            module.globals[label] = f"{label} = private constant {text}"
            size = size_of(type_of(found[1]))
            rows.append(f"{_ROW} {{ ptr {label}, ptr addrspace(1) {symbol}, i64 {size} }}")
    rows.append(f"{_ROW} zeroinitializer")
    table = f"[{len(rows)} x {_ROW}] [{', '.join(rows)}]"
    module.globals[f"@{_EXPORT}"] = f"@{_EXPORT} = constant {table}"


def _plain_name(symbol: str) -> str:
    """A mangled name ends with the variable's own, after its length."""
    for found in re.finditer(r"(?=(\d+)([A-Za-z_]\w*)$)", symbol):
        if found[2][int(found[1]) :] in ("", "E") and len(found[2]) >= int(found[1]):
            return found[2][: int(found[1])]
    return re.sub(r"\W", "_", symbol, flags=re.ASCII)


def constants_of(library: ctypes.CDLL) -> Iterator[tuple[str, KernelConstant]]:
    """They are views of the library's own memory, so the machine knows each by its address."""
    rows: Any = ctypes.pointer(_Row.in_dll(library, _EXPORT))
    for row in takewhile(lambda row: row.name, rows):
        data = np.frombuffer((ctypes.c_char * row.size).from_address(row.data), np.uint8)
        tensor = KernelConstant(dtype=DType.uint8, nbytes=row.size, data=data, role="input")
        yield row.name.decode(), tensor


def with_constants(
    arguments: dict[str, Any], constants: Iterable[tuple[str, KernelConstant]]
) -> dict[str, Any]:
    """Each gets a name of its own."""
    for name, tensor in constants:
        while name in arguments:
            name += "'"
        arguments[name] = tensor
    return arguments
