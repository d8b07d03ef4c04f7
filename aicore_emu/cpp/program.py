"""A whole program: `main` built as host code, and its kernels built for each kind of core."""

import ctypes
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, NoReturn

from aicore_emu.chips import Chip
from aicore_emu.cpp import (
    bindings,
    host,
    instrument,
    libraries,
    polling_loops,
    spelling,
    targets,
    tiling,
)
from aicore_emu.cpp.builds import digest_of_modules
from aicore_emu.cpp.entries import Entry, find_entries
from aicore_emu.cpp.gm_globals import GmGlobal, globals_of, with_globals
from aicore_emu.cpp.host_side.headers import include_folders
from aicore_emu.cpp.kernel import CppKernel
from aicore_emu.cpp.launch_syntax import INSTANCE, Launches
from aicore_emu.cpp.source import INCLUDE, Preprocessed, preprocess
from aicore_emu.errors import EmulatorError, Fault
from aicore_emu.machine.hardware import CoreKind
from aicore_emu.machine.kernels import CORES, Program
from aicore_emu.machine.state import Core, Poll

_HOST_API = re.compile(r"\bclass (PlatformAscendC|TilingDef)\b")
_HOST_LIBRARY = Path(__file__).with_name("host_side") / "for_programs.h"
"""Defines what those classes declare."""
_MAIN = """
# 1 "<the start of the program>" 3
extern "C" void aicore_host_entry(void* line)
{
    aicore_host_exit(aicore::CallMain(&main, *static_cast<aicore::CommandLine*>(line)));
}
"""
_EXPORTS = """
# 1 "<the launches>" 3
extern "C" const aicore::KernelInstance* const aicore_instances[];
extern "C" __attribute__((visibility("default"))) const void* aicore_export(int index)
{
    return index == 0 ? aicore_instances : reinterpret_cast<const void*>(&aicore_visit_globals);
}
"""
_FROM_MAIN = """
# 1 "<the start of the program>" 3
extern "C" void aicore_export() { aicore::CallMain(&main, {}); }
"""
# A core's build still has to parse the host code, which may throw.
_CORE_FLAGS = (
    "-fignore-exceptions",
    *(flag for flag in libraries.BARE if flag not in ("-fno-exceptions", "-fno-rtti")),
)


class _Instance(ctypes.Structure):
    """`KernelInstance` in `include/aicore/launch.h`."""

    _fields_ = (("signature", ctypes.c_char_p), ("entry", ctypes.c_int64), ("run", ctypes.c_void_p))


class _CommandLine(ctypes.Structure):
    _fields_ = (("count", ctypes.c_int64), ("words", ctypes.POINTER(ctypes.c_char_p)))


@dataclass(kw_only=True)
class LaunchedKernel:
    """A `Launchable`. Its first parameter is where the host holds the kernel's own arguments."""

    name: str
    cores: str
    auto_sync: bool
    runtime: ctypes.CDLL
    modules: dict[int, libraries.Module] = field(default_factory=dict)
    """By the kind of core."""
    polls: dict[str, Poll] = field(default_factory=dict)
    gm_globals: list[GmGlobal] = field(default_factory=list)
    parameters: tuple[str, ...] = ()
    leaves: tuple[str, ...] = ()

    def adapt(self, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
        return with_globals(arguments, self.gm_globals)

    def reword(self, fault: Fault) -> Fault:
        return spelling.in_cpp(fault)

    def polling_lines(self) -> Mapping[str, Poll]:
        return self.polls

    def instruction_names(self) -> Mapping[str, str]:
        return spelling.instruction_names()

    def interpreted(self, kinds: tuple[type, ...]) -> NoReturn:
        raise EmulatorError(f"{self.name} is C++, so it cannot run as Python")

    def compiled(self, kinds: tuple[type, ...], skip_debugging: bool) -> Program:
        programs = {
            kind: partial(self.runtime.aicore_run, ctypes.addressof(module))
            for kind, module in self.modules.items()
        }
        return lambda core: programs[Core.at(core).kind](core)


class CppProgram:
    def __init__(self, file: CppKernel, others: Sequence[str], soc: Chip) -> None:
        """`file` has the path and the settings. `others` are built as if it included them."""
        self._file, self._others, self.soc = file, others, soc
        self._kernels: dict[bytes, LaunchedKernel] = {}
        first = targets.first_kind(soc)
        source = self._preprocess(first, (*host.FLAGS, "-D__NPU_HOST__"))
        if _HOST_API.search(source.text):
            more = (*host.FLAGS, "-D__NPU_HOST__", "-include", str(_HOST_LIBRARY))
            source = self._preprocess(first, more)
        entries = list(find_entries(source))
        launches = Launches(source, entries)
        if not launches.has_main():
            raise EmulatorError(
                f"{file.path} has no main; add the file that has it with --source, or launch the "
                "kernel from Python with cpp_kernel"
            )
        self._host = host.HostLibrary(
            source.with_text(launches.for_host() + _MAIN), f"{file.path}:1"
        )
        self._cores = {(entry.name, entry.site): self._cores_of(entry, source) for entry in entries}
        for kind in (first, CoreKind.CUBE) if soc.split_cores else (first,):
            if any(self._runs_on(entry, kind) for entry in entries):
                self._build_for(kind)

    def run(self, arguments: Sequence[str], serve: host.Serve, seconds: float) -> host.Ending:
        words = [os.fsencode(word) for word in (self._file.path, *arguments)]
        buffers = [ctypes.create_string_buffer(word) for word in words]  # `main` may change them
        pointers = (ctypes.c_char_p * (len(words) + 1))(
            *(ctypes.cast(buffer, ctypes.c_char_p) for buffer in buffers)
        )
        line = _CommandLine(len(words), pointers)
        return self._host.call(ctypes.addressof(line), serve, seconds)

    def kernel(self, signature: bytes) -> LaunchedKernel:
        if signature not in self._kernels:
            raise EmulatorError(
                f"the host launches {signature.decode()}, but the cores' build has no such launch"
            )
        return self._kernels[signature]

    def _preprocess(
        self, kind: CoreKind, more: Sequence[str] = ("-D__NPU_DEVICE__",)
    ) -> Preprocessed:
        file = self._file
        defines = targets.chip_macros(self.soc.family, kind) | {"TILING_KEY_VAR": "0UL"}
        defines |= tiling.tensor_macros({}, file.defines)
        flags: list[str | Path] = ["-isystem", INCLUDE, "-isystem", bindings.include_folder()]
        flags += (word for folder in include_folders()[:-1] for word in ("-isystem", folder))
        flags += ("-include", "aicore/prelude.h", "-include", "aicore/launch.h", *more)
        flags += (word for other in self._others for word in ("-include", other))
        return preprocess(file.path, defines, file.include, flags)

    def _cores_of(self, entry: Entry, source: Preprocessed) -> str:
        def for_cube() -> Preprocessed:
            cube = self._preprocess(CoreKind.CUBE)
            entries = list(find_entries(cube))
            wanted = [number for number, each in enumerate(entries) if each.name == entry.name]
            return cube.with_text(Launches(cube, entries).for_core(wanted) + _FROM_MAIN)

        declared = targets.declared_cores(entry, 0, self.soc)
        if declared or not self.soc.split_cores:
            return declared or "vector"
        return targets.inferred_cores(source, for_cube)

    def _runs_on(self, entry: Entry, kind: CoreKind) -> bool:
        cores = self._cores.get((entry.name, entry.site), "vector")
        return kind == CoreKind.UNIFIED or kind in CORES[cores]

    def _build_for(self, kind: CoreKind) -> None:
        source = self._preprocess(kind)
        entries = list(find_entries(source))
        wanted = [number for number, entry in enumerate(entries) if self._runs_on(entry, kind)]
        source = source.with_text(Launches(source, entries).for_core(wanted) + _EXPORTS)
        flags = (*_CORE_FLAGS, f"-DAICORE_LISTING={digest_of_modules(__file__)}")
        label = f"the kernels of {os.path.basename(source.path)}"
        path = libraries.build_library(
            source, flags, source.toolchain.bare_linker, partial(_prepare, source), label
        )
        library = libraries.load_library(path, source)
        export = library.aicore_export
        export.restype = ctypes.c_void_p
        listed: Any = ctypes.cast(export(0), ctypes.POINTER(ctypes.POINTER(_Instance)))
        for instance in (pointer.contents for pointer in takewhile(bool, listed)):
            entry = entries[instance.entry]
            kernel = self._kernels.setdefault(
                instance.signature,
                LaunchedKernel(
                    name=entry.name + _template_arguments(instance.signature.decode()),
                    cores=self._cores[entry.name, entry.site],
                    auto_sync=self._file.auto_sync,
                    runtime=libraries.runtime(source.toolchain),
                ),
            )
            if kind in kernel.modules:
                raise EmulatorError(
                    f"two launches of {kernel.name} have different types of one name; rename one"
                )
            root = libraries.Place(os.fsencode(entry.site))
            kernel.modules[kind] = libraries.Module(instance.run, export(1), root)
            kernel.polls |= polling_loops.polling_lines(library)
            kernel.gm_globals += globals_of(library)
            _modules.append(kernel.modules[kind])


_modules: list[libraries.Module] = []
"""The runtime knows a module by its address, so none is ever freed."""


def _template_arguments(signature: str) -> str:
    """The compiler ends a template's signature with `[T = float, N = 8]`."""
    _, found, arguments = signature.partition(") [")
    return f"<{arguments[:-1]}>" if found else ""


def _prepare(source: Preprocessed, module: instrument.Module) -> None:
    mangled = f"{len(INSTANCE)}{INSTANCE}"
    listed = [*(f"ptr {name}" for name in module.globals if mangled in name), "ptr null"]
    module.globals["@aicore_instances"] = (
        f"@aicore_instances = hidden constant [{len(listed)} x ptr] [{', '.join(listed)}]"
    )
    libraries.prepare_for_cores(source, module)
