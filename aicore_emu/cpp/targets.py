"""What the vendor's build tells a kernel about its chip and its cores."""

import re

from aicore_emu.chips import Family
from aicore_emu.cpp.entries import Entry
from aicore_emu.errors import EmulatorError
from aicore_emu.machine.hardware import CoreKind

_CHIP_MACROS = {
    Family.A2: {"__NPU_ARCH__": "2201", "__CCE_AICORE__": "220"},
    Family.P310: {"__NPU_ARCH__": "2002", "__CCE_AICORE__": "200", "__DAV_M200__": "1"},
    Family.A950: {"__NPU_ARCH__": "3510", "__CCE_AICORE__": "310", "__DAV_C310__": "1"},
}
_CORE_NAMES = {Family.A2: "C220", Family.A950: "C310"}


def chip_macros(family: Family, kind: CoreKind) -> dict[str, str]:
    macros = dict(_CHIP_MACROS[family])
    if kind != CoreKind.UNIFIED:
        unit = "CUBE" if kind == CoreKind.CUBE else "VEC"
        macros |= {f"__DAV_{unit}__": "1", f"__DAV_{_CORE_NAMES[family]}_{unit}__": "1"}
    return macros


def cores_of(entry: Entry) -> str:
    """`vector`, `cube` or `mixed`, as the entry declares."""
    mark = re.search(r'"aicore " "cores (\w+) ?"(?: "(\d+)" " " "(\d+)")?', entry.declaration)
    if mark and mark[2] and mark.group(2, 3) != ("1", "2"):
        raise EmulatorError(f"__mix__({mark[2]}, {mark[3]}) is not emulated\n  at {entry.site}")
    return mark[1] if mark else "vector"
