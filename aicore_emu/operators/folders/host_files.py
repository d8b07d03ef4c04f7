"""What goes into the build of an operator's host side."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from aicore_emu.chips import Chip
from aicore_emu.files.includes import named_headers
from aicore_emu.operators.folders.cmake import Command, read_commands
from aicore_emu.operators.folders.layout import HOST, Folder, Layout, code_of
from aicore_emu.operators.folders.texts import matching, read_text
from aicore_emu.operators.folders.units import ARCH_FOLDERS, compute_units

_ARCH = re.compile(r"arch\d+")


@dataclass(frozen=True)
class HostFiles:
    sources: tuple[Path, ...]
    spare_sources: tuple[Path, ...]
    """Those of other chips and of sibling folders. They may define what `sources` only declare."""
    include: tuple[Path, ...]
    defines: dict[str, str]


def host_files(layout: Layout, chip: Chip) -> HostFiles:
    folder, op_type = layout.folder, layout.op_type
    own = _for_chip(folder, chip)
    if len(folder.op_types) > 1:
        own = _of_one_operator(layout, own)
    sources = list(dict.fromkeys([folder.op_types[op_type], *own]))
    for other in folder.dependencies:
        sources += _registering(op_type, _for_chip(other, chip))
    if not any(_has_tiling(op_type, code_of(file)) for file in sources):
        sources += _registered_nearby(layout, chip)

    include = _include_folders(folder)
    folders = [str(each) for each in include]
    headers = {header for file in sources for header in named_headers(str(file), folders)}
    used = sorted({Path(h.partition(f"{os.sep}{HOST}{os.sep}")[0]) for h in headers if HOST in h})
    others = [folder, *map(Folder, used), *folder.dependencies]
    spare = [file for other in others if os.path.isdir(other.path) for file in other.host_sources]
    return HostFiles(
        sources=tuple(dict.fromkeys(sources)),
        spare_sources=tuple(file for file in dict.fromkeys(spare) if file not in sources),
        include=include,
        defines=_defines(c for c in folder.commands if c.folder in (folder.path, folder.host)),
    )


def _for_chip(folder: Folder, chip: Chip) -> list[Path]:
    """Without the subfolders that belong to other chips."""
    by_unit: dict[str, str] = {}
    for command in folder.commands:
        by_unit |= zip(command.after("COMPUTE_UNIT"), command.after("TILING_DIR"), strict=False)
    named = [by_unit[unit] for unit in compute_units(chip) if unit in by_unit]
    wanted = named[:1] or ARCH_FOLDERS[chip.family]

    def is_wanted(file: Path) -> bool:
        parts = file.relative_to(folder.host).parts[:-1]
        of_chips = [part for part in parts if _ARCH.fullmatch(part) or part in by_unit.values()]
        return all(part in wanted for part in of_chips)

    return [file for file in folder.host_sources if is_wanted(file)]


def _of_one_operator(layout: Layout, sources: Sequence[Path]) -> list[Path]:
    """Without the files and subfolders of a project's other operators."""
    own = layout.folder.op_types[layout.op_type]
    others = set(layout.folder.op_types.values()) - {own}
    subfolders = {file.parent for file in others} - {own.parent, layout.folder.host}
    return [file for file in sources if file not in others and file.parent not in subfolders]


def _registering(op_type: str, sources: Iterable[Path]) -> list[Path]:
    registration = re.compile(rf'\b(?!OP_LOG)[A-Z][A-Z_0-9]+\s*\(\s*"?{op_type}"?\s*[,)]')
    mentioning = (file for file in sources if op_type in read_text(file))
    return [file for file in mentioning if registration.search(code_of(file))]


def _has_tiling(op_type: str, code: str) -> bool:
    return bool(re.search(rf"\bSetTiling\b|\bIMPL_OP(_OPTILING)?\s*\(\s*{op_type}\b", code))


def _registered_nearby(layout: Layout, chip: Chip) -> list[Path]:
    """A repository builds all its folders into one library, so not every need is written down."""
    if not layout.folder.repository:
        return []
    beside = (Folder(host.parent) for host in matching(layout.folder.path.parent, f"*/{HOST}"))
    return [
        file
        for other in beside
        if layout.op_type not in other.op_types
        for file in _registering(layout.op_type, _for_chip(other, chip))
    ]


def _include_folders(folder: Folder) -> tuple[Path, ...]:
    found = [folder.host, *named_include_folders(folder.commands)]
    if root := folder.repository:
        found += [root, *_common_folders(root), folder.path.parent]
        for other in folder.dependencies:
            found += [other.host, other.path.parent]
    else:
        found += [folder.path, folder.kernel]
    return tuple(filter(os.path.isdir, dict.fromkeys(found)))


def _common_folders(root: Path) -> list[Path]:
    """Only the subfolders that the build names, since another may hide a header of the vendor's."""
    common = root / "common" / "inc"
    named = [
        common / word.partition("/common/inc/")[2]
        for command in read_commands([root / "cmake" / "variables.cmake"], {})
        if command.name == "set" and command.words[0] in ("OP_TILING_INCLUDE", "OP_PROTO_INCLUDE")
        for word in command.words
    ]
    return [common, *(named or [common / HOST])]


def named_include_folders(commands: Iterable[Command]) -> list[Path]:
    words = [
        (command.folder, word)
        for command in commands
        if command.name in ("include_directories", "target_include_directories")
        for word in command.words
    ]
    paths = (Path(os.path.normpath(base / word)) for base, word in words if "$" not in word)
    return list(filter(os.path.isdir, paths))


def _defines(commands: Iterable[Command]) -> dict[str, str]:
    options: list[str] = []
    for command in commands:
        if command.name in ("add_definitions", "add_compile_options", "target_compile_options"):
            options += command.words
        elif command.name in ("add_compile_definitions", "target_compile_definitions"):
            words = command.words[command.name.startswith("target") :]
            scopes = ("PRIVATE", "PUBLIC", "INTERFACE")
            options += (f"-D{word.removeprefix('-D')}" for word in words if word not in scopes)
    return defines_among(options)


def defines_among(options: Iterable[str]) -> dict[str, str]:
    """Of a compiler's options, the -D that hold no variable of the build."""
    found = (re.fullmatch(r"-D([A-Za-z_]\w*)(?:=([^$]*))?", option) for option in options)
    return {each[1]: "1" if each[2] is None else each[2] for each in found if each}
