"""The builds of one operator's folder, which last until one of its files changes."""

import dataclasses
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from aicore_emu import chips
from aicore_emu.chips import Chip
from aicore_emu.cpp.host_side import HostSide, OpDefinition
from aicore_emu.errors import EmulatorError
from aicore_emu.files import sources
from aicore_emu.files.includes import named_headers
from aicore_emu.headers.type_ids import ELEMENT_TYPES, FORMATS
from aicore_emu.operators.folders.columns import Column
from aicore_emu.operators.folders.golden import GOLDEN
from aicore_emu.operators.folders.host import Host
from aicore_emu.operators.folders.host_files import host_files
from aicore_emu.operators.folders.kernel_files import kernel_files, repository_files
from aicore_emu.operators.folders.layout import code_of, files_under, read_layout
from aicore_emu.operators.folders.references import FolderReference
from aicore_emu.operators.folders.units import USUAL_CHIPS, compute_units

if TYPE_CHECKING:
    from aicore_emu.cpp.kernel import CppKernel


class Project:
    def __init__(self, reference: FolderReference) -> None:
        self.reference = reference
        self._reloaded = False
        self._load()
        self.definition = self.host(self.usual_chip).definition

    def _load(self) -> None:
        self.layout = read_layout(str(dataclasses.replace(self.reference, additions=())))
        self._hosts: dict[tuple[str, ...], Host] = {}
        self._last: tuple[Chip, Host] | None = None
        self._kernels: dict[object, CppKernel] = {}
        self._stamps: dict[str, str] = {}
        folder = self.layout.folder
        sources.refresh(str(folder.path))
        own = [*files_under(folder.host), *files_under(folder.kernel)]
        self._listings = {each: _listing(each) for each in {file.parent for file in own}}
        scripts = (file for each in (folder, *folder.dependencies) for file in each.cmake_files)
        self._watch([*own, *scripts, folder.path / GOLDEN, *repository_files(folder)])

        # The OpDef is read from a build, and a build is for a chip.
        words = set(re.findall(r"\w+", code_of(folder.op_types[self.layout.op_type]).lower()))
        usual = [chips.soc(name) for name in USUAL_CHIPS]
        self.usual_chip = next((c for c in usual if words & set(compute_units(c))), usual[0])
        with suppress(EmulatorError):  # a cluster is sent these before any kernel is built
            files = kernel_files(self.layout, self.usual_chip)
            include = [*map(str, (*files.include, *self.reference.paths("include")))]
            self._watch(map(os.path.realpath, named_headers(str(files.file), include)))

    def _watch(self, files: Iterable[str | Path]) -> None:
        for file in map(str, files):
            if file not in self._stamps:
                self._stamps[file] = sources.stamp(file)
                sources.track(file, str(self.layout.folder.path))

    def is_as_found(self) -> bool:
        """Whether `definition` is still that of the files."""
        return not self._reloaded and self._is_current()

    def _is_current(self) -> bool:
        return (
            all(sources.stamp(file) == was for file, was in self._stamps.items())
            and all(_listing(folder) == was for folder, was in self._listings.items())
            and all(host.side.is_current() for host in self._hosts.values())  # it may have grown
        )

    def refresh(self) -> None:
        """For those who keep the `Operator`, whose tensors and parameters cannot change."""
        if not self._is_current():
            self._reloaded = True
            self._load()
        if _signature(self.host(self.usual_chip).definition) != _signature(self.definition):
            raise EmulatorError(
                f"the OpDef of {self.layout.op_type} has changed; call find_operator again"
            )

    def host(self, chip: Chip) -> Host:
        if (last := self._last) and last[0] is chip:
            return last[1]
        units = compute_units(chip)
        if units not in self._hosts:
            self._hosts[units] = Host(self._build_side(chip), self.layout.op_type, chip)
        self._last = chip, self._hosts[units]
        return self._hosts[units]

    def _build_side(self, chip: Chip) -> HostSide:
        files, added = host_files(self.layout, chip), self.reference
        built = list(dict.fromkeys([*files.sources, *added.paths("source")]))
        self._watch([*built, *files.spare_sources])
        side = HostSide.build(
            built,
            [*added.paths("include"), *files.include],
            files.defines | added.defines,
            chip.family,
            [file for file in files.spare_sources if file not in built],
        )
        self._watch(side.files)
        if self.layout.op_type not in side.definitions:
            raise EmulatorError(
                f"the build for the {chip.name} does not reach OP_ADD({self.layout.op_type})"
            )
        return side

    def kernel(self, chip: Chip, column: Column) -> "CppKernel":
        from aicore_emu.cpp.kernel import cpp_kernel  # computing a tiling never loads the machine

        key = compute_units(chip), *column.dtypes.values(), *column.formats.values()
        if key not in self._kernels:
            host = self.host(chip)
            files = kernel_files(self.layout, chip, host.op_file)
            kernel = cpp_kernel(
                files.file,
                files.entry,
                defines=_tensor_macros(column) | files.defines | self.reference.defines,
                include=[*self.reference.paths("include"), *files.include],
                auto_sync=files.auto_sync,
            )
            self._kernels[key] = dataclasses.replace(
                kernel,
                structs=tuple(host.side.structs.values()),
                host_files=host.side.files,
                by_position=True,
            )
        return self._kernels[key]


def _listing(folder: Path) -> frozenset[str]:
    try:
        return frozenset(os.listdir(folder))
    except OSError:
        return frozenset()


def _signature(definition: OpDefinition) -> object:
    tensors = [(each.name, each.presence) for each in (*definition.inputs, *definition.outputs)]
    return tensors, definition.attributes


def _tensor_macros(column: Column) -> dict[str, str]:
    """The build defines them for every tensor of the OpDef, present or not."""
    macros = {}
    for name, dtype in column.dtypes.items():
        if element := ELEMENT_TYPES.get(dtype):
            macros[f"DTYPE_{name.upper()}"] = element.c_name
            macros[f"ORIG_DTYPE_{name.upper()}"] = str(element.number)
        if (macro := f"FORMAT_{name.upper()}") not in FORMATS:
            macros[macro] = str(FORMATS[column.formats[name]])
    return macros
