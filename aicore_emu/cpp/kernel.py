"""`cpp_kernel`: the entry of an Ascend C file, as a kernel like any other."""

import ctypes
import os
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path
from typing import Any, NoReturn

from aicore_emu import chips
from aicore_emu.cpp import bindings, instrument, libraries, polling_loops, spelling, targets, tiling
from aicore_emu.cpp.aliases import with_aliases
from aicore_emu.cpp.arguments import Parameter
from aicore_emu.cpp.entries import Entry, find_entry, without_launches
from aicore_emu.cpp.gm_globals import GmGlobal, globals_of, with_globals
from aicore_emu.cpp.source import INCLUDE, Preprocessed, preprocess
from aicore_emu.cpp.struct_match import require_same_struct
from aicore_emu.cpp.tensor_lists import with_tables
from aicore_emu.errors import EmulatorError, Fault
from aicore_emu.files import sources
from aicore_emu.files.includes import named_headers
from aicore_emu.files.paths import user_path
from aicore_emu.headers.template_keys import Instance, read_template_keys
from aicore_emu.in_force import recordings
from aicore_emu.machine.hardware import CoreKind
from aicore_emu.machine.kernels import CORES, Program, Target
from aicore_emu.machine.state import Core, Poll
from aicore_emu.tiling import Layout

_ENTRY_NAME = re.compile(r"\s*([\w:]+)\s*(<.*>)?\s*", re.DOTALL)
_KEPT_BUILDS = 256
_EXPORTS = """
# 1 "<the launch>" 3
using aicore_entry = aicore::Entry<&::{entry}>;
extern "C" __attribute__((visibility("default"))) const void* aicore_export(int index)
{{
    return index == 0   ? reinterpret_cast<const void*>(&aicore_entry::Run)
           : index == 1 ? reinterpret_cast<const void*>(&aicore_visit_globals)
                        : aicore_entry::PARAMETERS;
}}
"""

PathLike = str | os.PathLike[str]


def cpp_kernel(
    path: PathLike,
    entry: str | None = None,
    *,
    defines: Mapping[str, Any] | None = None,
    include: Iterable[PathLike] = (),
    auto_sync: bool = True,
    cores: str | None = None,
    leaves: tuple[str, ...] = (),
) -> "CppKernel":
    """A kernel from an Ascend C file, which is built when it is first launched.

    `entry` may be left out where the file has one, and may carry template arguments, as in
    `"column_sum<64>"`. `defines` and `include` are the compiler's -D and -I. `auto_sync`, `cores`
    and `leaves` are as for `@kernel`; by default the source says on which cores it runs.
    """
    file = user_path(path).absolute()
    if not file.is_file():
        raise EmulatorError(f"there is no file {path}")
    name = _ENTRY_NAME.fullmatch(entry) if isinstance(entry, str) else None
    if entry is not None and name is None:
        raise EmulatorError(f"entry must be the name of a function, not {entry!r}")
    if not isinstance(defines, Mapping | None):
        raise EmulatorError(f"defines must map names to values, not {defines!r}")
    if cores not in (None, *CORES):
        raise EmulatorError(f"cores must be one of {', '.join(CORES)}, not {cores!r}")
    if isinstance(leaves, str):
        raise EmulatorError(f"leaves is a tuple of names, as ({leaves!r},)")
    listed: Any = (
        include if isinstance(include, Iterable) and not isinstance(include, str) else [include]
    )
    folders = [] if include is None else list(map(user_path, listed))
    for folder in folders:
        if not folder.is_dir():
            raise EmulatorError(f"there is no folder {folder} to include")
    sources.track_for_caller(source := os.path.abspath(file), sys._getframe(1))
    # A cluster is sent them before any build. Each build adds those that macros name.
    sources.track_includes(source, named_headers(source, [*map(os.path.abspath, folders)]))
    return CppKernel(
        path=str(file),
        entry=name[1] if name else None,
        template_arguments=name[2] or "" if name else "",
        defines={_macro_name(key): _macro_text(value) for key, value in (defines or {}).items()},
        include=tuple(str(folder.absolute()) for folder in folders),
        auto_sync=bool(auto_sync),
        cores=cores,
        leaves=tuple(leaves),
    )


def _macro_name(name: Any) -> str:
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?", name)):
        raise EmulatorError(f"{name!r} cannot be the name of a macro")
    return name


def _macro_text(value: Any) -> str:
    return "1" if value is None else str(int(value) if isinstance(value, bool) else value)


@dataclass(frozen=True, kw_only=True, eq=False)
class CppKernel:
    path: str
    entry: str | None
    template_arguments: str
    defines: Mapping[str, str]
    include: tuple[str, ...]
    auto_sync: bool
    cores: str | None
    leaves: tuple[str, ...]
    host_files: frozenset[str] = frozenset()
    """Those of its host side. A tiling struct defined in any other must match the host's."""
    structs: tuple[Layout, ...] = ()
    """Those of the operator's host side, which the build declares for the kernel."""
    by_position: bool = False
    """Whether an operator's tensors go by position even where the parameters have their names."""
    _builds: dict[object, "Build"] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return self.entry or os.path.basename(self.path)

    @property
    def parameters(self) -> tuple[str, ...]:
        """On the default chip."""
        target = Target(chips.soc())
        source = self.preprocess(target, targets.first_kind(target.soc))
        return find_entry(source, self.entry).parameters

    def __getstate__(self) -> dict[str, Any]:
        """A copy, as for another process, loads its own builds."""
        return {**vars(self), "_builds": {}}

    def specialise(self, target: Target) -> "Build":
        key: tuple[object, ...] = (
            target.soc.family,
            target.tiling_key,
            target.tiling_struct,
            target.names,
            bool(recordings),
        )
        key += tuple(target.dtypes.items())
        build = self._builds.get(key)
        if build is None or not all(source.is_current() for source in build.sources.values()):
            if len(self._builds) == _KEPT_BUILDS:
                self._builds.clear()
            build = self._builds[key] = Build(self, target)
            for source in build.sources.values():
                sources.track_includes(os.path.abspath(self.path), source.user_files)
        return build

    def preprocess(
        self, target: Target, kind: CoreKind, deterministic: bool = False
    ) -> Preprocessed:
        defines = targets.chip_macros(target.soc.family, kind)
        defines["TILING_KEY_VAR"] = f"{target.tiling_key}UL"
        # Or libc++ would declare all of libc's functions, and no entry could be called `abs`.
        defines["_LIBCPP_REMOVE_TRANSITIVE_INCLUDES"] = "1"
        if deterministic:
            defines["DETERMINISTIC_MODE"] = "1"
        defines |= tiling.tensor_macros(target.dtypes, self.defines)
        ours = ("-isystem", INCLUDE, "-isystem", bindings.include_folder())
        flags = (*libraries.BARE, *ours, "-include", "aicore/prelude.h")
        return preprocess(self.path, defines, self.include, flags)


class Build:
    """A kernel for one target. It is compiled once for each kind of core that runs it."""

    def __init__(self, kernel: CppKernel, target: Target) -> None:
        self.kernel, self.target, self._is_counted = kernel, target, bool(recordings)
        self.auto_sync, self.leaves = kernel.auto_sync, kernel.leaves
        first = targets.first_kind(target.soc)
        self._selected: Instance | None = None
        self.sources = {first: self._preprocess(first)}
        self.entry: Entry = find_entry(self.sources[first], kernel.entry)
        self.name, self.parameters = self.entry.name, self.entry.parameters
        # The vendor's runtime passes an operator's tensors by position, whatever they are called.
        if kernel.by_position:
            self.parameters = self._by_position(target.names)
        elif len(self.parameters) == len(target.names) and {*self.parameters} != {*target.names}:
            self.parameters = target.names
        self._template_arguments = kernel.template_arguments
        if self.entry.template_parameters and not kernel.template_arguments:
            self._select(first)
        self.cores = kernel.cores or self._own_cores()
        if target.soc.split_cores and self.cores != "vector":
            self.sources[CoreKind.CUBE] = self._preprocess(CoreKind.CUBE)
            if self.cores == "cube":
                del self.sources[first]

    def _by_position(self, names: tuple[str, ...]) -> tuple[str, ...]:
        if len(self.parameters) != len(names):
            raise EmulatorError(
                f"{self.name} takes ({', '.join(self.parameters)}), but its operator passes "
                f"({', '.join(names)})\n  at {self.entry.site}"
            )
        return names

    def _select(self, kind: CoreKind) -> None:
        """Take the entry's template arguments from the tiling key, if the source says how."""
        if keys := read_template_keys(self.sources[kind].user_text):
            self._selected = keys.decode(self.target.tiling_key)
            self._template_arguments = tiling.template_arguments(self.entry, keys, self._selected)
            if self._selected.deterministic:
                self.sources[kind] = self._preprocess(kind)

    def _own_cores(self) -> str:
        if self._selected and self._selected.kernel_type:
            return targets.cores_of_type(f"ASCENDC_TPL_{self._selected.kernel_type}")
        declared = targets.declared_cores(self.entry, self.target.tiling_key, self.target.soc)
        if declared or not self.target.soc.split_cores:
            return declared or "vector"
        return targets.inferred_cores(
            self.sources[CoreKind.VECTOR], lambda: self._whole(self._preprocess(CoreKind.CUBE))
        )

    def _preprocess(self, kind: CoreKind) -> Preprocessed:
        deterministic = self._selected is not None and self._selected.deterministic
        return self.kernel.preprocess(self.target, kind, deterministic)

    def _instance(self) -> str:
        if self.entry.template_parameters and not self._template_arguments:
            if all("=" in parameter for parameter in self.entry.template_parameters):
                return f"{self.name}<>"
            raise EmulatorError(
                f"{self.name} is a template; give its arguments, as in "
                f'"{self.name}<{", ".join(self.entry.template_parameters)}>"'
            )
        return self.name + self._template_arguments

    @property
    def _selected_struct(self) -> str | None:
        return self._selected.struct if self._selected else None

    def _whole(self, source: Preprocessed) -> Preprocessed:
        whole = tiling.with_tiling_struct(
            source, self.target.tiling_struct, self._selected_struct, self.kernel.structs
        )
        return whole.with_text(
            without_launches(whole.text) + _EXPORTS.format(entry=self._instance())
        )

    @cached_property
    def _loaded(self) -> dict[CoreKind, "_Library"]:
        if self.kernel.host_files and (launched := self.target.tiling_struct):
            source = next(iter(self.sources.values()))
            default = tiling.default_struct(source, launched, self._selected_struct)
            require_same_struct(self._whole(source), launched, default, self.kernel.host_files)
        return {
            kind: _Library.of(self._whole(source), self.entry, self._is_counted)
            for kind, source in self.sources.items()
        }

    @cached_property
    def _probes(self) -> list[Any]:
        """For coverage."""
        from aicore_emu.cpp.kernel_coverage import marks_of

        marks = (marks_of(source, self.target.tiling_key) for source in self.sources.values())
        return [*marks, *(library.counters for library in self._loaded.values())]

    def adapt(self, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
        types = dict(
            zip(self.parameters, next(iter(self._loaded.values())).parameters, strict=True)
        )
        admitted = {
            name: types[name].admit(name, value) if name in types else value
            for name, value in with_tables(self.parameters, arguments).items()
        }
        gm_globals = (each for library in self._loaded.values() for each in library.gm_globals)
        return with_globals(admitted, gm_globals)

    def polling_lines(self) -> Mapping[str, Poll]:
        loaded = self._loaded.values()
        return {site: poll for library in loaded for site, poll in library.polling_lines.items()}

    def instruction_names(self) -> Mapping[str, str]:
        return spelling.instruction_names()

    def interpreted(self, kinds: tuple[type, ...]) -> NoReturn:
        raise EmulatorError(
            f"{self.name} is C++, so it cannot run as Python; use printf, DumpTensor or gdb"
        )

    def compiled(self, kinds: tuple[type, ...], skip_debugging: bool) -> Program:
        runtime = libraries.runtime(next(iter(self.sources.values())).toolchain)
        runtime.aicore_catch_signals()
        for probes in self._probes if recordings and self._is_counted else ():
            recordings[0].watch(probes)
        programs = {
            int(kind): partial(runtime.aicore_run, ctypes.addressof(library.module))
            for kind, library in self._loaded.items()
        }
        return lambda core: programs[Core.at(core).kind](core)

    def reword(self, fault: Fault) -> Fault:
        return spelling.in_cpp(fault)


@dataclass(frozen=True)
class _Library:
    module: libraries.Module
    parameters: tuple[Parameter, ...]
    polling_lines: Mapping[str, Poll]
    gm_globals: tuple[GmGlobal, ...]
    counters: object | None
    """For coverage."""

    @staticmethod
    def of(source: Preprocessed, entry: Entry, counted: bool) -> "_Library":
        flags: tuple[str, ...] = libraries.BARE
        if counted:
            from aicore_emu.cpp import counting

            flags += (f"-DAICORE_COUNTERS={counting.own_digest()}",)

        def build(named: Preprocessed) -> Path:
            def prepare(module: instrument.Module) -> None:
                libraries.prepare_for_cores(named, module)
                if counted:
                    counting.add_counters(module, "kernel", named.user_files)

            linker = named.toolchain.bare_linker
            return libraries.build_library(named, flags, linker, prepare, entry.name)

        path = None
        if not libraries.debugging():
            with suppress(EmulatorError):  # the build under the real names then words the error
                path = build(with_aliases(source))
        path = path or build(source)
        if path not in _libraries:
            loaded = libraries.load_library(path, source)
            export = loaded.aicore_export
            export.restype = ctypes.c_void_p
            listed: Any = ctypes.cast(export(2), ctypes.POINTER(Parameter))
            root = libraries.Place(os.fsencode(entry.site))
            parameters = tuple(takewhile(lambda parameter: parameter.kind, listed))
            module = libraries.Module(export(0), export(1), root)
            counters = counting.LoadedCounters(loaded) if counted else None
            polls, gm_globals = polling_loops.polling_lines(loaded), globals_of(loaded)
            library = _Library(module, parameters, polls, gm_globals, counters)
            _libraries.setdefault(path, library)
        return _libraries[path]


_libraries: dict[object, _Library] = {}
"""By path. The runtime knows a module by its address, so none is ever freed."""
