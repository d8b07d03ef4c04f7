"""What goes into the build of an operator's kernel."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from aicore_emu.chips import Chip, Family
from aicore_emu.cpp.staging import staged_folders
from aicore_emu.errors import EmulatorError
from aicore_emu.operators.folders.cmake import Command
from aicore_emu.operators.folders.host_files import defines_among, named_include_folders
from aicore_emu.operators.folders.layout import (
    KERNEL,
    Folder,
    Layout,
    code_of,
    files_under,
    snake_case,
    sources_under,
)
from aicore_emu.operators.folders.texts import matching, read_text
from aicore_emu.operators.folders.units import ARCH_FOLDERS, compute_units
from aicore_emu.operators.names import letters

_ENTRY = re.compile(r"\b__global__\b[^;{}]{0,2000}?\bvoid\s+(\w+)\s*\(")
_CLIMBING_INCLUDE = re.compile(r'#\s*include\s*"(?:\.\./)+(\w+)/')
_STAGING_COPY = re.compile(
    # Neither path may start with a slash, or it would lead out of the folder that it is joined to.
    r"\bcp -r \$\{PROJECT_SOURCE_DIR\}/++([\w/]{1,200})/\* "
    r"\$\{CMAKE_BINARY_DIR\}/tbe/ascendc/++([\w/]{1,200})"
)
_REPOSITORY_OPTIONS = "scripts/kernel/binary_config/ascendc_config.json"
_SCRIPTS = "cmake/*.cmake"
_OFF = ("false", "off", "0", "no")
_MODES_WITH_A_MACRO = ("high_performance", "high_precision")
"""The first is the default."""


@dataclass(frozen=True)
class KernelFiles:
    file: Path
    entry: str | None
    """None where the file must have only one."""
    include: tuple[Path, ...]
    defines: dict[str, str]
    auto_sync: bool


def kernel_files(layout: Layout, chip: Chip, op_file: str | None = None) -> KernelFiles:
    """`op_file` is the `opFile.value` of the chip's config in the OpDef."""
    folder, units = layout.folder, compute_units(chip)
    settings = _kernel_settings(layout, units)
    configured = _repository_options(layout, units)
    options = [*configured.get("compile_options", ()), *_compile_options(layout, units, settings)]
    switches = [str(configured.get("auto_sync", True))]
    switches += (word for command in settings for word in command.after("AUTO_SYNC"))
    switches += (o.partition("=")[2] for o in options if o.startswith("--cce-auto-sync"))

    file = _entry_file(layout, chip, op_file, settings)
    names = _ENTRY.findall(code_of(file))
    include = [file.parent, folder.kernel, *staged_folders(_staging(folder))]
    include += named_include_folders(c for c in folder.commands if c.folder == folder.kernel)
    include += (folder.kernel / option[2:] for option in options if option.startswith("-I"))
    return KernelFiles(
        file=file,
        entry=next((name for name in names if letters(name) == letters(layout.op_type)), None),
        include=tuple(filter(os.path.isdir, dict.fromkeys(include))),
        defines=_mode_macro(configured, settings) | defines_among(options),
        auto_sync=switches[-1].lower() not in _OFF,
    )


def _mode_macro(configured: Mapping[str, object], settings: Sequence[Command]) -> dict[str, str]:
    """The build tells a kernel its implementation mode. Of several modes, the first is built."""
    lists = [str(configured.get("impl_mode", ""))]
    lists += (word for command in settings for word in command.after("IMPL_MODE")[:1])
    mode = lists[-1].partition(",")[0] or _MODES_WITH_A_MACRO[0]
    return {mode.upper(): "1"} if mode in _MODES_WITH_A_MACRO else {}


def _kernel_settings(layout: Layout, units: Sequence[str]) -> list[Command]:
    """The commands that apply to this operator and chip, the most particular last."""
    found = []
    for unit in (None, *reversed(units)):
        for command in layout.folder.commands:
            named = command.after("COMPUTE_UNITS") + command.after("COMPUTE_UNIT")
            if (
                command.name in ("add_kernel_sources", "npu_op_kernel_sources")
                and command.after("OP_TYPE") in ([], [layout.op_type])
                and (unit in map(str.lower, named) if unit else not named)
            ):
                found.append(command)
    return found


def _compile_options(
    layout: Layout, units: Sequence[str], settings: Sequence[Command]
) -> Iterator[str]:
    commands = list(settings)
    for command in layout.folder.commands:
        named = [unit.lower() for unit in command.after("COMPUTE_UNIT")]
        if (
            command.name in ("add_ops_compile_options", "npu_op_kernel_options")
            and not {"ALL", layout.op_type}.isdisjoint(command.words[:2])
            and (not named or units[0] in named)
        ):
            commands.append(command)
    for command in commands:
        yield from " ".join(command.after("OPTIONS")).split()


def _repository_options(layout: Layout, units: Sequence[str]) -> dict[str, list[str]]:
    """The operator's row in its repository's table. A value may be given by compute unit."""
    if not layout.folder.repository:
        return {}
    table = layout.folder.repository / _REPOSITORY_OPTIONS
    try:
        rows = [r for r in json.loads(read_text(table) or "[]") if r["name"] == layout.op_type]
        for unit in units:
            for row in (row for row in rows if unit in _words(row, "compute_units", units)):
                values = {key: v.get(unit) if isinstance(v, dict) else v for key, v in row.items()}
                given = {key: value for key, value in values.items() if value is not None}
                return given | {"compile_options": _words(given, "compile_options", ())}
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        why = f"a row has no {error}" if isinstance(error, KeyError) else error
        raise EmulatorError(f"cannot read the kernels' options in {table}: {why}") from None
    return {}


def _words(row: Mapping[str, object], key: str, otherwise: Sequence[str]) -> list[str]:
    words = row.get(key, list(otherwise))
    if not (isinstance(words, list) and all(isinstance(word, str) for word in words)):
        raise ValueError(f"{key} must be a list of strings, not {words!r:.60}")
    return words


def _entry_file(
    layout: Layout, chip: Chip, op_file: str | None, settings: Sequence[Command]
) -> Path:
    root = layout.folder.kernel
    for command in reversed(settings):
        for name in command.after("KERNEL_SRC") + command.after("KERNEL_FILE"):
            if os.path.isfile(file := root.joinpath(*command.after("KERNEL_DIR"), name)):
                return file

    own = ARCH_FOLDERS[chip.family]

    def other_chips(file: Path) -> bool:
        return file.parent.name.startswith("arch") and file.parent.name not in own

    sources = [file for file in sources_under(root) if not other_chips(file)]
    sources.sort(key=lambda file: file.parent.name not in own)
    stems = [op_file or "", layout.op_type, layout.folder.path.name]
    if chip.family is Family.A950:
        stems.insert(1, f"{layout.op_type}_apt")
    for stem in stems:
        for file in sources:
            if letters(file.stem) == letters(Path(stem).name):
                return file
    entries = [file for file in sources if "__global__" in code_of(file)]
    if len(entries) > 1:
        named = {file: map(letters, _ENTRY.findall(code_of(file))) for file in entries}
        entries = [file for file in entries if letters(layout.op_type) in named[file]]
    if len(entries) != 1:
        expected = root / f"{op_file or snake_case(layout.op_type)}.cpp"
        raise EmulatorError(
            f"{layout.op_type} has no kernel for {chip.name}: {expected} is missing"
        )
    return entries[0]


def repository_files(folder: Folder) -> list[Path]:
    """Those outside the folder that say how its kernel is built."""
    root = folder.repository
    return [root / _REPOSITORY_OPTIONS, *matching(root, _SCRIPTS)] if root else []


def _staging(folder: Folder) -> dict[str, Path]:
    """A repository's build copies each `op_kernel` to `<operator>/`, beside the common headers."""
    staged: dict[str, Path] = {}
    if root := folder.repository:
        scripts = "".join(map(read_text, matching(root, _SCRIPTS)))
        for source, target in [(f"common/inc/{KERNEL}", "inc"), *_STAGING_COPY.findall(scripts)]:
            staged |= {f"{target}/{each.name}": each for each in matching(root / source, "*")}
    seen = {name.partition("/")[0] for name in staged} | {folder.path.name}
    found = [folder]
    for each in found:  # grows as it goes
        staged[each.path.name] = each.kernel
        names = set()
        for file in files_under(each.kernel):
            with suppress(EmulatorError):  # it is data, or else the compiler will say why
                names.update(_CLIMBING_INCLUDE.findall(read_text(file)))
        for name in sorted(names):
            if name not in seen and (other := folder.neighbour(name)):
                found.append(other)
            seen.add(name)
    return staged
