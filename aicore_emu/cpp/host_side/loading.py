"""A built host side in this process, with globals of its own."""

import ctypes
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from aicore_emu.cpp import libraries, library_requests
from aicore_emu.cpp.diagnostics import CompileError, demangled
from aicore_emu.cpp.host import SERVE
from aicore_emu.cpp.host_side.platform import Platform
from aicore_emu.cpp.toolchain import Toolchain

_loaded: set[Path] = set()


class UndefinedSymbol(CompileError):
    def __init__(self, symbol: str, where: str = "") -> None:
        super().__init__(
            f"the host code uses {demangled(symbol)}, which is declared but never defined; "
            f"add its file to the sources{where}"
        )
        self.symbol = symbol


class _Reply(ctypes.Structure):
    """As in `library/calls.cpp`."""

    _fields_ = (
        ("bytes", ctypes.POINTER(ctypes.c_char)),
        ("length", ctypes.c_int64),
        ("log", ctypes.c_char_p),
        ("serve", SERVE),
    )


class LogEntry(NamedTuple):
    is_error: bool
    site: str
    text: str


class LoadedHost:
    def __init__(self, path: Path, toolchain: Toolchain) -> None:
        libraries.runtime(toolchain)
        self.library = _load_anew(path)
        self._call = self.library.aicore_host_call
        self._call.restype = ctypes.c_char_p
        self._call.argtypes = (
            *(ctypes.c_char_p, ctypes.c_int64, ctypes.c_char_p),
            *(ctypes.c_uint8, ctypes.c_double, ctypes.c_void_p),
        )
        self.has_leftovers = self.library.aicore_host_has_leftovers
        """Whether earlier calls have changed globals that can be put back."""
        self._reply = _Reply(serve=SERVE(self._serve))
        self._error: BaseException | None = None
        self._address = ctypes.addressof(self._reply)

    def call(
        self, request: bytes, platform: Platform, unset_byte: int, seconds: float
    ) -> tuple[bytes | None, bytes]:
        """Why the code was stopped, if it was, and the reply."""
        self._chip, packed = platform
        stopped = self._call(request, len(request), packed, unset_byte, seconds, self._address)
        if self._error:
            error, self._error = self._error, None
            raise error
        return stopped, self._reply.bytes[: self._reply.length]

    def _serve(self, request: bytes, words: Any, chain: bytes) -> bool:
        """A folder's host asks only about the library."""
        try:
            words[0], words[1] = library_requests.answer(words, self._chip)
        except BaseException as error:  # it cannot pass through C++
            self._error = error
        return self._error is None

    def log(self) -> list[LogEntry]:
        """Of the last call."""
        entries = self._reply.log.decode(errors="replace").split("\x1e")[:-1]
        parts = (entry.partition("\n") for entry in entries)
        return [LogEntry(head[:1] == "E", head[1:], text.strip()) for head, _, text in parts]


def _load_anew(path: Path) -> ctypes.CDLL:
    """A file is loaded only once, so a second load is of a copy.

    It holds the interpreter's lock through each call, since its state is in globals.
    """
    try:
        if path not in _loaded:
            library = ctypes.PyDLL(str(path), os.RTLD_LOCAL | os.RTLD_NOW)
            _loaded.add(path)
            return library
        with tempfile.TemporaryDirectory() as folder:
            return ctypes.PyDLL(shutil.copy(path, folder), os.RTLD_LOCAL | os.RTLD_NOW)
    except OSError as error:
        if missing := re.search(r"undefined symbol: (\S+)", str(error)):
            raise UndefinedSymbol(missing[1]) from None
        raise CompileError(f"cannot load the build of the host code: {error}") from None
