"""Limits on the size and complexity of a header, and the error that points at one of its lines."""

from aicore_emu.errors import EmulatorError

MAX_FILE_BYTES = 1 << 20
MAX_TOTAL_BYTES = 4 << 20
MAX_INCLUDES = 2000
MAX_NESTING = 32
"""Of includes, of structs, and of template instances."""
MAX_DEPTH = 100
"""Of brackets, of macros within macros, and of an expression."""
MAX_EXPANSION = 1_000_000
"""Characters that macros read and write, in all."""
MAX_STEPS = 50_000
"""Operations in constant expressions, and members of template instances, in all."""
MAX_FIELDS = 65536
"""In a struct, those of nested structs included."""
MAX_RANK = 8


class HeaderError(EmulatorError):
    """Something that cannot be laid out. It matters only to the structs that depend on it."""

    def __init__(self, place: str, reason: str) -> None:
        super().__init__(place, reason)
        self.place, self.reason = place, reason

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"
