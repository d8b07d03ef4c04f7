"""The text that names an operator's folder, with what the user adds to its build."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from weakref import WeakKeyDictionary

from aicore_emu.errors import EmulatorError
from aicore_emu.files.paths import user_path

BUILD_FLAGS = {
    "include": ("DIR", "Also search this folder for headers."),
    "define": ("NAME=VALUE", "Define a macro for the host side and the kernel."),
    "source": ("FILE", "Also build this file into the host side."),
    "mutable": ("INPUT", "Let the kernel update this input, and treat it as an output too."),
}
PATH_FLAGS = "include", "source"
PATH_STARTS = ("/", "./", "../")
_ADDITION = re.compile(f" --({'|'.join(BUILD_FLAGS)})=")
_WITH_TYPE = re.compile(r"(.+):([A-Za-z_]\w*)", re.DOTALL)


@dataclass(frozen=True)
class FolderReference:
    """`DIR[:OpType]`, and then ` --include=DIR` and the like. The rows of a sweep hold this."""

    path: Path
    op_type: str | None = None
    additions: tuple[tuple[str, str], ...] = ()
    """Their paths start from the folder, so that a checkout may move."""

    @classmethod
    def parse(cls, text: str) -> Self:
        head, *rest = _ADDITION.split(text)
        typed = None if os.path.isdir(user_path(head)) else _WITH_TYPE.fullmatch(head)
        additions = tuple(zip(rest[::2], rest[1::2], strict=True))
        return cls(user_path(typed[1] if typed else head), typed[2] if typed else None, additions)

    @property
    def tail(self) -> str:
        """All that follows the path."""
        added = "".join(f" --{flag}={value}" for flag, value in self.additions)
        return f":{self.op_type}{added}" if self.op_type else added

    def __str__(self) -> str:
        """It starts as only a path does, so that it is never taken for an installed name."""
        path = str(self.path)
        return (path if path.startswith(PATH_STARTS) else f"./{path}") + self.tail

    def adding(self, flag: str, values: Iterable[str | os.PathLike[str]]) -> Self:
        """With more of one of the `BUILD_FLAGS`, as typed in the current folder."""
        added = []
        for value in values:
            if flag == "mutable":
                if not re.fullmatch(r"\w+", str(value)):
                    raise EmulatorError(f"mutable takes the name of one input, not {value!r}")
            elif flag in PATH_FLAGS:
                path = user_path(value)
                if not (os.path.isdir(path) if flag == "include" else os.path.isfile(path)):
                    raise EmulatorError(
                        f"{flag}: there is no {BUILD_FLAGS[flag][0].lower()} {path}"
                    )
                value = os.path.relpath(path.resolve(), self.path.resolve())
            elif not re.match(r"[A-Za-z_]\w*(=|$)", str(value)):
                raise EmulatorError(f"define takes NAME or NAME=VALUE, not {value!r}")
            added.append((flag, str(value)))
        return replace(self, additions=(*self.additions, *added))

    def paths(self, flag: str) -> list[Path]:
        root = self.path.resolve()
        return [Path(os.path.realpath(root / v)) for each, v in self.additions if each == flag]

    @property
    def defines(self) -> dict[str, str]:
        parts = (value.partition("=") for flag, value in self.additions if flag == "define")
        return {name: value if equals else "1" for name, equals, value in parts}

    @property
    def mutable(self) -> set[str]:
        return {value for flag, value in self.additions if flag == "mutable"}

    def words(self) -> list[str]:
        """As a command in the current folder takes it."""
        words = [str(replace(self, additions=()))]
        for flag, value in self.additions:
            typed = os.path.relpath(self.path.resolve() / value) if flag in PATH_FLAGS else value
            words += [f"--{flag}", typed]
        return words


FOLDERS: WeakKeyDictionary[object, FolderReference] = WeakKeyDictionary()
"""Where each `Operator` came from that a folder gave."""


def folder_reference(text: str) -> FolderReference | None:
    """None unless the text names a folder that exists."""
    if not text or "\0" in text:
        return None
    found = FolderReference.parse(text)
    return found if os.path.isdir(found.path) else None
