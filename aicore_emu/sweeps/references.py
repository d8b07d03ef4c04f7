"""How rows name a user's files: from the sweep file's folder, so that a checkout may move."""

import os
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aicore_emu.cases.request import find_strategy
from aicore_emu.files import sources
from aicore_emu.files.checkouts import Checkout
from aicore_emu.files.lines import JSON_SUFFIXES
from aicore_emu.files.paths import user_path
from aicore_emu.files.python import split_reference
from aicore_emu.files.suppressions import NO_SUPPRESSIONS, Suppressions, read_suppressions
from aicore_emu.operators.definition import Operator, Strategy
from aicore_emu.operators.folders.references import PATH_STARTS, FolderReference, folder_reference
from aicore_emu.operators.registry import (
    OperatorLike,
    as_folder,
    find_operator,
    installed_modules,
    is_built_in,
    strategy_names,
)

_loading = threading.RLock()
"""A Dask worker's threads must not run a user's file twice at once."""


def file_of(reference: str) -> tuple[Path, str] | None:
    """The file or folder in a reference and what follows it, or None for an installed name."""
    is_file = split_reference(reference) or reference.lower().endswith(JSON_SUFFIXES)
    if reference.startswith(PATH_STARTS):
        folder = FolderReference.parse(reference)
        if folder.additions or not is_file:
            return folder.path, folder.tail
    if found := split_reference(reference):
        return found[0], f":{found[1]}" if found[1] else ""
    return (user_path(reference), "") if is_file else None


def _named_from(start: Path, path: Path, tail: str) -> str:
    relative = _relative(path, start)
    return (str(FolderReference(Path(relative))) if path.is_dir() else relative) + tail


def _relative(path: Path, folder: Path) -> str:
    return os.path.relpath(os.path.realpath(path), os.path.realpath(folder))


@dataclass
class References:
    """Turns operators and strategies into the names that rows hold, and back."""

    folder: Path
    files: dict[str, str] = field(default_factory=dict)
    """For each name that stands for a file, the reference with its full path."""
    _operators: dict[str, Operator[Any]] = field(default_factory=dict)
    _strategies: dict[tuple[str, str], Strategy] = field(default_factory=dict)
    _objects: set[tuple[str, str | None]] = field(default_factory=set)
    """The operators and strategies that were handed in, and so cannot be loaded again."""
    _suppressions: dict[str, Suppressions] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process loads code for itself, but gets the very rules that this one has read.
        return References, (self.folder, self.files), {"_suppressions": self._suppressions}

    def name_operator(self, op: OperatorLike) -> str:
        found = find_operator(op)
        op = str(as_folder(op) or "") or op
        name = (None if isinstance(op, Operator) else self._name_file(os.fspath(op))) or found.name
        self._operators[name] = found
        if isinstance(op, Operator) and not is_built_in(op):
            self._objects.add((name, None))
        return name

    def name_strategy(self, op: str, strategy: str | Strategy | os.PathLike[str]) -> str:
        given = os.fspath(strategy) if isinstance(strategy, os.PathLike) else strategy
        name, function = find_strategy(self.operator(op), given)
        if callable(given):
            source = getattr(getattr(function, "__code__", None), "co_filename", "")
            installed = [key for key, f in self.operator(op).strategies.items() if f is function]
            if installed:
                name = installed[0]
            elif getattr(function, "__qualname__", "").isidentifier() and os.path.isfile(source):
                name = f"{source}:{name}"
            else:  # a repr holds an address
                name = getattr(function, "__name__", type(function).__name__)
        elif name not in strategy_names(self.operator(op)):
            name = str(folder_reference(name) or name)
        name = self._name_file(name) or name
        while callable(given) and self._strategies.get((op, name), function) is not function:
            name += "'"  # two lambdas, say
        self._strategies[op, name] = function
        if callable(given):
            self._objects.add((op, name))
        return name

    def _name_file(self, reference: str) -> str | None:
        if (found := file_of(reference)) is None:
            return None
        name = _named_from(self.folder, *found)
        self.files[name] = os.path.realpath(found[0]) + found[1]
        return name

    def name_suppressions(self, file: str | os.PathLike[str]) -> str:
        rules = read_suppressions(file)
        name = _relative(user_path(file), self.folder)
        self._suppressions[name] = rules
        return name

    def suppressions(self, name: str | None) -> Suppressions:
        if name is None:
            return NO_SUPPRESSIONS
        if name not in self._suppressions:
            self._suppressions[name] = read_suppressions(self.path_of(name))
        return self._suppressions[name]

    def path_of(self, name: str) -> str:
        return os.path.normpath(os.path.join(os.path.realpath(self.folder), name))

    def locate(self, name: str) -> str:
        if name not in self.files and (found := file_of(name)):
            self.files[name] = os.path.realpath(self.folder / found[0]) + found[1]
        return self.files.get(name, name)

    def as_typed(self, name: str) -> str:
        """The reference as a command in the current folder takes it."""
        found = file_of(self.locate(name))
        typed = _named_from(Path.cwd(), *found) if found else name
        # Or it would be taken for an option, or for a home folder.
        return f"./{typed}" if found and typed.startswith(("-", "~")) else typed

    def operator(self, name: str) -> Operator[Any]:
        if name not in self._operators:
            with _loading:
                self._operators[name] = find_operator(self.locate(name))
        return self._operators[name]

    def strategy(self, op: str, name: str | None) -> Strategy | None:
        if name is None:
            return None
        if (op, name) not in self._strategies:
            with _loading:
                self._strategies[op, name] = find_strategy(self.operator(op), self.locate(name))[1]
        return self._strategies[op, name]

    def is_users_code(self, op: str, strategy: str | None) -> bool:
        operator = self.operator(op)
        if strategy and strategy.lower().endswith(JSON_SUFFIXES):
            return False
        return not (is_built_in(operator) and strategy in (None, *operator.strategies))

    def unloaded(self) -> "References":
        """The same references, to be loaded again where they can be."""
        if any(strategy is None for _, strategy in self._objects):
            return self  # a new copy of a strategy would not know that operator's classes
        kept = {key: each for key, each in self._strategies.items() if key in self._objects}
        return References(
            self.folder, self.files, _strategies=kept, _suppressions=self._suppressions
        )

    def moved(self, folder: Path, files: dict[str, str]) -> "References":
        """For a host that has copies of the files in other places."""
        return References(folder, files, _suppressions=self._suppressions)

    def _named_files(self) -> list[str]:
        return [str(found[0]) for each in self.files.values() if (found := file_of(each))]

    def loaded_stamps(self) -> dict[str, str]:
        """Of the code that this process has run for the references, and of what that has read."""
        names = [*((op, None) for op in [*self._operators]), *self._strategies]
        modules = [module for each in names for module in installed_modules(*each)]
        return sources.reached([*self._named_files(), *map(sources.label_of, modules)])

    def stamps(self) -> dict[str, str]:
        """Also of recorded tilings, and of the modules that functions have yet to import."""
        files = {
            each for file in self._named_files() for each in Checkout.of(file).imported_files()
        }
        files |= set(map(self.path_of, self._suppressions))
        return {file: sources.stamp(file) for file in files} | self.loaded_stamps()

    def edited_since_loading(self) -> bool:
        return any(sources.stamp(file) != then for file, then in self.loaded_stamps().items())
