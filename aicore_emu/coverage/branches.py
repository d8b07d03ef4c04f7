"""The places in an operator's source that are counted."""

from collections.abc import Collection
from typing import Literal, NamedTuple, Self

Role = Literal["tiling", "kernel"]

# The ids of places that are never counted, and only tell the report what it should expect to run.
FUNCTION = "function"
"""A Python function that the tiling or the kernel can reach."""
FILE = "file"
"""A C++ file of a build."""
FOLDER = "folder"
"""An operator's folder. Files outside it are shared with other operators."""
KEPT = "kept"
"""An `#if`, `#elif` or `#else` whose text a build has kept."""

KEY = "key "
"""Starts the id of a tiling key that a C++ kernel handles or declares."""


class Branch(NamedTuple):
    """It is the same in every process, and `Branch(*json.loads(json.dumps(branch)))` equals it."""

    role: Role
    file: str
    line: int
    id: str
    """In its line: a number for a block, and `NUMBER:1` and `NUMBER:0` for a condition's ways."""
    span: int = 0
    """For a block, bit `n` is set if it has code on `line + n`."""

    @classmethod
    def block(cls, role: Role, file: str, lines: Collection[int], number: int = 0) -> Self:
        """`number` tells apart the blocks of one function that have the same lines."""
        first = min(lines)
        return cls(role, file, first, str(number), sum({1 << line - first for line in lines}))

    @property
    def lines(self) -> list[int]:
        """Those that run with it."""
        return [self.line + n for n in range(self.span.bit_length()) if self.span >> n & 1]

    @property
    def tiling_key(self) -> int | None:
        return int(self.id.split()[1]) if self.id.startswith(KEY) else None

    @property
    def is_way(self) -> bool:
        return self.id.endswith((":0", ":1"))
