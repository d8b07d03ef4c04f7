"""An object file that holds no path: its bytes on disk, and how it is loaded.

Reports name lines by texts such as `FILE:LINE`. The code refers to each by a symbol, which loading
binds to the text for the place where the file lies now.
"""

import ctypes
import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import llvmlite.binding as llvm

from aicore_emu.files.atomic import atomic_write
from aicore_emu.jit import host
from aicore_emu.jit.words import WORD, text_address

TEXT_PREFIX = "aicore_text_"
_CHECKSUM_SIZE = 16


def text_symbol(number: int) -> str:
    return f"{TEXT_PREFIX}{number}"


class Loaded(NamedTuple):
    address: int
    places: Sequence[str]
    """What each of `counts` counts, as `compiler/counting.py` spells it."""
    counts: ctypes.Array[ctypes.c_int64]


class ObjectFile(NamedTuple):
    code: bytes
    texts: Sequence[tuple[int, str]]
    """For each text symbol: an index into `Fingerprint.paths`, and what follows that path."""
    counters: Sequence[tuple[int, str]]
    """Likewise the place of each counter, in code for coverage. Their symbols follow the texts'."""

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if the file is absent or damaged."""
        with suppress(OSError):
            stored = path.read_bytes()
            content, checksum = stored[:-_CHECKSUM_SIZE], stored[-_CHECKSUM_SIZE:]
            if checksum == _checksum(content):
                texts, _, code = content.partition(b"\n")
                return cls(code, *json.loads(texts))
        return None

    def write(self, path: Path) -> None:
        content = json.dumps([self.texts, self.counters]).encode() + b"\n" + self.code
        with atomic_write(path) as stream:
            stream.write(content + _checksum(content))

    def load(self, symbol: str, paths: Sequence[str]) -> Loaded:
        """A new copy of the code. The caller holds `load_lock`."""
        engine = _engine()
        for number, (path, rest) in enumerate(self.texts):
            llvm.add_symbol(text_symbol(number), text_address(paths[path] + rest))
        counts = (ctypes.c_int64 * len(self.counters))()
        for index in range(len(counts)):
            address = ctypes.addressof(counts) + index * WORD
            llvm.add_symbol(text_symbol(len(self.texts) + index), address)
        engine.add_object_file(llvm.ObjectFileRef.from_data(self.code))
        engine.finalize_object()
        places = [paths[path] + rest for path, rest in self.counters]
        return Loaded(int(engine.get_function_address(symbol)), places, counts)


def _checksum(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=_CHECKSUM_SIZE).digest()


@cache
def _engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), host.target_machine())
