"""Which operators a folder holds, and where the repository around it keeps its other folders."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from aicore_emu.errors import EmulatorError, suggest
from aicore_emu.operators.folders.cmake import Command, read_commands
from aicore_emu.operators.folders.references import folder_reference
from aicore_emu.operators.folders.texts import matching, read_text
from aicore_emu.operators.names import letters

HOST, KERNEL, CMAKE = "op_host", "op_kernel", "CMakeLists.txt"
SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx")
_NOT_BUILT = {"op_api", "tests", "config", "build", "build_out", "framework", "third_party"}
_COMMENT = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|('\\?"'|"(?:\\.|[^"\\\n])*+"?)""", re.DOTALL)
_OP_ADD = re.compile(r"\bOP_ADD\s*\(\s*(\w+)")


def code_of(file: Path) -> str:
    """Its text without comments."""
    return _COMMENT.sub(lambda found: found[1] or " ", read_text(file))


def files_under(folder: Path) -> Iterator[Path]:
    """In a fixed order, and without the folders that are no part of a tiling or a kernel."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(f for f in folders if f not in _NOT_BUILT and not f.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def sources_under(folder: Path) -> list[Path]:
    return [file for file in files_under(folder) if file.suffix in SOURCE_SUFFIXES]


def snake_case(op_type: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", op_type).lower()


@dataclass(frozen=True)
class Folder:
    """One with `op_host` and `op_kernel`, or a flat project that has both kinds of file."""

    path: Path

    @cached_property
    def host(self) -> Path:
        return self.path / HOST if os.path.isdir(self.path / HOST) else self.path

    @cached_property
    def kernel(self) -> Path:
        is_flat = self.host == self.path and not os.path.isdir(self.path / KERNEL)
        return self.path if is_flat else self.path / KERNEL

    @cached_property
    def repository(self) -> Path | None:
        """The root of the operator repository around it."""
        return next((p for p in self.path.parents if os.path.isdir(p / "common" / "inc")), None)

    @cached_property
    def cmake_files(self) -> list[Path]:
        return [folder / CMAKE for folder in dict.fromkeys([self.path, self.host, self.kernel])]

    @cached_property
    def commands(self) -> list[Command]:
        root = self.repository or self.path
        return read_commands(
            self.cmake_files, {"PROJECT_SOURCE_DIR": root, "CMAKE_SOURCE_DIR": root}
        )

    @cached_property
    def host_sources(self) -> list[Path]:
        """For all chips."""
        sources = (
            sources_under(self.host) if self.host != self.path or self.kernel == self.path else []
        )
        if self.host == self.kernel:
            return [file for file in sources if "__global__" not in code_of(file)]
        return sources

    @cached_property
    def op_types(self) -> dict[str, Path]:
        """Each with the file of its OpDef."""
        sources = self.host_sources
        return {name: file for file in sources for name in _OP_ADD.findall(code_of(file))}

    def neighbour(self, name: str) -> "Folder | None":
        """The nearest other folder of that name, in its repository or else beside it."""
        top = self.repository or self.path.parent
        for parent in self.path.parents:
            patterns = (name, f"*/{name}") if self.repository else (name,)
            for found in (path for each in patterns for path in matching(parent, each)):
                if found != self.path and any(os.path.isdir(found / p) for p in (HOST, KERNEL)):
                    return Folder(found)
            if parent == top:
                break
        return None

    @cached_property
    def dependencies(self) -> list["Folder"]:
        """The folders that its CMake files name, and those that theirs name."""
        found = [self]
        for folder in found:  # grows as it goes
            names = (name for command in folder.commands for name in command.after("DEPENDENCIES"))
            for name in dict.fromkeys(names):
                is_new = re.fullmatch(r"\w+", name) and all(f.path.name != name for f in found)
                if is_new and (other := self.neighbour(name)):
                    found.append(other)
        return found[1:]


@dataclass(frozen=True)
class Layout:
    """One operator of a folder."""

    folder: Folder
    op_type: str

    @property
    def reference(self) -> str:
        """What names it as an `OP`."""
        several = len(self.folder.op_types) > 1
        return f"{self.folder.path}:{self.op_type}" if several else str(self.folder.path)


def read_layout(text: str | os.PathLike[str]) -> Layout:
    """From `DIR`, or `DIR:OpType` where the folder has several operators."""
    if not (reference := folder_reference(os.fspath(text))):
        raise EmulatorError(f"there is no folder {text}")
    given, wanted = reference.path, reference.op_type
    folder = Folder(given.resolve())
    types = list(folder.op_types) if _may_hold_operators(folder.path) else []
    if not types:
        raise EmulatorError(
            f"{given} is no operator's folder: it has no {HOST} with a source that calls OP_ADD"
        )
    if wanted is None and len(types) == 1:
        return Layout(folder, types[0])
    for op_type in types:
        if letters(op_type) == letters(wanted or folder.path.name):
            return Layout(folder, op_type)
    if wanted:
        raise EmulatorError(f"{given} has no operator {wanted}; {suggest(wanted, types)}")
    raise EmulatorError(f"{given} defines {', '.join(types)}; pick one with {given}:NAME")


def _may_hold_operators(path: Path) -> bool:
    return os.path.isdir(path / HOST) or "npu_op_kernel_sources" in read_text(path / CMAKE)


def find_layouts(text: str | os.PathLike[str]) -> list[Layout]:
    """Every operator in a folder, or anywhere under it."""
    reference = folder_reference(os.fspath(text))
    if not reference or reference.op_type:
        return [read_layout(text)]
    found: list[Layout] = []
    for parent, folders, _ in os.walk(reference.path.resolve()):
        folders[:] = sorted(f for f in folders if f not in _NOT_BUILT and not f.startswith("."))
        if _may_hold_operators(Path(parent)) and (folder := Folder(Path(parent))).op_types:
            found += (Layout(folder, op_type) for op_type in folder.op_types)
            folders.clear()
    return found
