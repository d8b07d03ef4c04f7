"""The host's memory: whether there is enough, and arrays that start on a cache line."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from aicore_emu.errors import EmulatorError

LINE = 64
"""Bytes in a line of the host's cache."""
_ALWAYS_FITS = 64 << 20
_MANY_LINES = 1 << 16


def new_bytes(size: int, make: Callable[..., np.ndarray] = np.empty) -> np.ndarray:
    """NumPy starts a large array 16 bytes into a line, so every vector store would touch two."""
    if size < _MANY_LINES:
        return make(size, np.uint8)
    room = make(size + LINE, np.uint8)
    return room[-room.ctypes.data % LINE :][:size]


def format_bytes(count: int) -> str:
    for power, unit in ((50, "PiB"), (40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")):
        if count >= 1 << power:
            return f"{count / (1 << power):,.1f} {unit}"
    return f"{count} B"


def require_memory(nbytes: int, purpose: str, advice: str = "") -> None:
    """Refuse what cannot fit. Allocation is lazy, so the system would kill the process instead."""
    if nbytes > _ALWAYS_FITS and nbytes > (free := available_memory()):
        raise EmulatorError(
            f"not enough memory for {purpose}: {format_bytes(nbytes)} needed, "
            f"{format_bytes(free)} available{advice and '; '}{advice}"
        )


def available_memory() -> int:
    import psutil

    free = psutil.virtual_memory().available
    container = Path("/sys/fs/cgroup/memory.max")
    if container.exists() and (limit := container.read_text().strip()).isdigit():
        free = min(free, max(0, int(limit) - psutil.Process().memory_info().rss))
    return free
