"""What the vendor's build tells a kernel about its chip, and the cores on which it runs it."""

import re
from collections.abc import Callable
from pathlib import Path

from aicore_emu.chips import Chip, Family
from aicore_emu.cpp.builds import cached_build
from aicore_emu.cpp.diagnostics import explaining
from aicore_emu.cpp.entries import Entry
from aicore_emu.cpp.source import DIALECT, Preprocessed
from aicore_emu.cpp.toolchain import run
from aicore_emu.errors import EmulatorError
from aicore_emu.machine.hardware import CoreKind

_CHIP_MACROS = {
    Family.A2: {"__NPU_ARCH__": "2201", "__CCE_AICORE__": "220"},
    Family.P310: {"__NPU_ARCH__": "2002", "__CCE_AICORE__": "200", "__DAV_M200__": "1"},
    Family.A950: {"__NPU_ARCH__": "3510", "__CCE_AICORE__": "310", "__DAV_C310__": "1"},
}
_CORE_NAMES = {Family.A2: "C220", Family.A950: "C310"}
_RATIOS = {(0, 1): "vector", (1, 0): "cube", (1, 1): "mixed_1_1", (1, 2): "mixed"}
_KERNEL_TYPES = {
    "AIV_ONLY": "vector",
    "AIC_ONLY": "cube",
    "MIX_AIV_1_0": "vector",
    "MIX_AIC_1_0": "cube",
    "MIX_AIC_1_1": "mixed_1_1",
    "MIX_AIC_1_2": "mixed",
    "AICORE": "vector",
}
_OF_THE_310P = re.compile(r"(AICORE|VECTORCORE|VECTOR_CORE)\s*$")
_QUALIFIER = re.compile(r'"aicore " "cores (\w+) ?"(?: "(\w+)" " " "(\w+)")?')
_TASK_TYPE = re.compile(r'"aicore task type"\s*"([^"]*)"\s*"([^"]*)"')
_MAY_USE_CUBE = re.compile(r"Mmad|Fixpipe|LoadData|Nd2Nz|InitConstValue|Matmul|_CUBE__")
_CUBE_CALL = re.compile(
    r"6aicore3isa\d+(mmad|fixpipe|load_data|fill)|3isa9data_copy.*Nd2Nz|3adv6Matmul"
)
_SERVES_MATMUL = "3adv15register_matmul"
_USES_UB = re.compile(r"\bVEC(IN|OUT|CALC)\b|\bHardware::UB\b|address_space\(2\)|Allocator\s*<\s*>")
_DEFINITION = re.compile(r"^define [^@]*@(\w+)(.*?)^}", re.MULTILINE | re.DOTALL)


def first_kind(soc: Chip) -> CoreKind:
    """The build for this kind of core says which others there are."""
    return CoreKind.VECTOR if soc.split_cores else CoreKind.UNIFIED


def chip_macros(family: Family, kind: CoreKind) -> dict[str, str]:
    macros = dict(_CHIP_MACROS[family])
    if kind != CoreKind.UNIFIED:
        unit = "CUBE" if kind == CoreKind.CUBE else "VEC"
        macros |= {f"__DAV_{unit}__": "1", f"__DAV_{_CORE_NAMES[family]}_{unit}__": "1"}
    return macros


def cores_of_type(kernel_type: str) -> str:
    """For a name such as KERNEL_TYPE_AIV_ONLY, with any prefix."""
    for suffix, cores in _KERNEL_TYPES.items():
        if re.search(rf"(TYPE|TPL)_{suffix}\b", kernel_type):
            return cores
    raise EmulatorError(f"the kernel type {kernel_type} is not emulated; choose one with cores=")


def declared_cores(entry: Entry, tiling_key: int, soc: Chip) -> str | None:
    """By `__vector__` and its like, or else by KERNEL_TASK_TYPE for the key, or its default."""
    if mark := _QUALIFIER.search(entry.declaration):
        if mark[1] != "mixed":
            return mark[1]
        cores = _RATIOS.get((_number(mark[2]), _number(mark[3])))  # type: ignore[arg-type]
        if cores is None:
            raise EmulatorError(f"no chip has __mix__({mark[2]}, {mark[3]})\n  at {entry.site}")
        return cores
    # An entry for several chips has a type for each, and the build passes over the others'.
    marks = [
        (key, name)
        for key, name in _TASK_TYPE.findall(entry.body)
        if soc.split_cores != bool(_OF_THE_310P.search(name))
    ]
    for key, _ in marks:
        if key != "default" and _number(key) is None:
            raise EmulatorError(
                f"KERNEL_TASK_TYPE needs a number or a macro as its key, not {key}"
                f"\n  at {entry.site}"
            )
    types = {name for key, name in marks if _number(key) == tiling_key}
    types = types or {name for key, name in marks if key == "default"}
    choices = set(map(cores_of_type, types))
    if len(choices) > 1:
        raise EmulatorError(
            f"{entry.name} has the kernel types {' and '.join(sorted(types))}; "
            f"choose one with cores=\n  at {entry.site}"
        )
    return choices.pop() if choices else None


def inferred_cores(for_vector: Preprocessed, for_cube: Callable[[], Preprocessed]) -> str:
    """For an entry that declares nothing: a cube core if it has work, and vector cores likewise.

    `for_cube` gives the source of a cube core, ending in the launch's `aicore_export`.
    """
    texts = (Path(file).read_text(errors="replace") for file in for_vector.user_files)
    calls = _calls_of(for_cube()) if any(map(_MAY_USE_CUBE.search, texts)) else ""
    if _SERVES_MATMUL in calls:
        return "mixed"
    if not _CUBE_CALL.search(calls):
        return "vector"
    return "mixed" if _USES_UB.search(for_vector.user_text) else "cube"


def _number(text: str | None) -> int | None:
    digits = re.fullmatch(r"[( ]*(0[xX][\da-fA-F]+|0|[1-9]\d*)[uUlL]*[) ]*", text or "")
    return int(digits[1], 0) if digits else None


def _calls_of(source: Preprocessed) -> str:
    """Asks the compiler, which leaves out other tiling keys and templates that are never used."""

    def list_calls(target: Path) -> None:
        flags = (
            *DIALECT,
            "-fignore-exceptions",
            "-S",
            "-emit-llvm",
            "-xc++-cpp-output",
            "-",
            "-o",
            "-",
        )
        with explaining(source):
            bodies = dict(_DEFINITION.findall(run([*compiler, *flags], source.text)))
        reached, waiting = set(), ["aicore_export"]
        while waiting:
            if (name := waiting.pop()) not in reached:
                reached.add(name)
                waiting += re.findall(r"@(\w+)", bodies.get(name, ""))
        target.write_text("\n".join(reached))

    compiler = source.toolchain.compiler
    text, _ = source.text_without_paths()
    calls = cached_build([source.toolchain.identity, text], ".calls", list_calls)
    return calls.read_text()
