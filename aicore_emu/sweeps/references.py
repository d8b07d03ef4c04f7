"""How rows name a user's files: from the sweep file's folder, so that a checkout may move."""

import os
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aicore_emu.files.lines import JSON_SUFFIXES
from aicore_emu.files.paths import user_path
from aicore_emu.files.python import split_reference
from aicore_emu.operators.definition import Operator
from aicore_emu.operators.registry import OperatorLike, Strategy, find_operator, find_strategy

_loading = threading.RLock()
"""A Dask worker's threads must not run a user's file twice at once."""


def file_of(reference: str) -> tuple[Path, str] | None:
    """The file in a reference and what follows it, or None for an installed name."""
    if found := split_reference(reference):
        return found[0], f":{found[1]}" if found[1] else ""
    is_recording = reference.lower().endswith(JSON_SUFFIXES)
    return (user_path(reference), "") if is_recording else None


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

    def __reduce__(self) -> tuple[Any, ...]:
        return References, (self.folder, self.files)  # another process loads them for itself

    def name_operator(self, op: OperatorLike) -> str:
        found = find_operator(op)
        name = (None if isinstance(op, Operator) else self._name_file(os.fspath(op))) or found.name
        self._operators[name] = found
        return name

    def name_strategy(self, op: str, strategy: str | Strategy | os.PathLike[str]) -> str:
        given = strategy if callable(strategy) else os.fspath(strategy)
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
        name = self._name_file(name) or name
        while callable(given) and self._strategies.get((op, name), function) is not function:
            name += "'"  # two lambdas, say
        self._strategies[op, name] = function
        return name

    def _name_file(self, reference: str) -> str | None:
        if (found := file_of(reference)) is None:
            return None
        name = _relative(found[0], self.folder) + found[1]
        self.files[name] = os.path.realpath(found[0]) + found[1]
        return name

    def locate(self, name: str) -> str:
        if name not in self.files and (found := file_of(name)):
            self.files[name] = os.path.realpath(self.folder / found[0]) + found[1]
        return self.files.get(name, name)

    def as_typed(self, name: str) -> str:
        """The reference as a command in the current folder takes it."""
        found = file_of(self.locate(name))
        return _relative(found[0], Path.cwd()) + found[1] if found else name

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

    def loaded_files(self) -> list[Path]:
        """The files behind all that has been loaded, the modules beside a user's file included."""
        named = {found[0] for each in self.files.values() if (found := file_of(each))}
        folders = {path.parent for path in named if path.suffix.lower() == ".py"}
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if hasattr(module, "__dict__") else None
            if not isinstance(file, str) or name.startswith(("aicore_", "__m")):
                continue
            path = Path(file)
            depth = name.count(".") + (path.stem == "__init__")
            if depth < len(path.parents) and path.parents[depth] in folders and path.is_file():
                named.add(path)
        return sorted(named)
