"""Machine code for a function: from this process, from disk, or from the compiler."""

import atexit
import ctypes
import hashlib
import importlib.util
import logging
import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import platformdirs

from aicore_emu.errors import EmulatorError
from aicore_emu.files.atomic import atomic_write, remove_quietly
from aicore_emu.native import host
from aicore_emu.native.fingerprint import Fingerprint
from aicore_emu.native.structs import Struct

Entry = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_void_p)
"""Every compiled function takes one struct. It returns null, or why it stopped: see `Halt`."""

_log = logging.getLogger("aicore_emu")
_lock = threading.RLock()
_addresses: dict[str, int] = {}
_CHECKSUM_SIZE = 16
_SECONDS_TO_WAIT = 30
# After Ctrl-C another thread may be inside LLVM, which must not be torn down under it.
atexit.register(_lock.acquire, timeout=10)


class Native:
    """A function of one struct, compiled. Calling it releases the GIL."""

    def __init__(
        self,
        function: Callable[[Any], None],
        state: type[Struct],
        label: str,
        source: Any = None,
        skip_debugging: bool = False,
        each_turn: Callable[[Any], None] | None = None,
    ) -> None:
        """`label` is shown while compiling. `source` is the user's function that this one wraps.

        Calls of `print` and the debugger are refused, or with `skip_debugging` left out.
        `each_turn` is called with the struct at every turn of every loop, and so can end it.
        """
        self.fingerprint = Fingerprint((function, state, skip_debugging, each_turn, _toolchain()))
        symbol = f"aicore_{self.fingerprint.digest}"
        with _lock:
            if symbol not in _addresses:
                code = _fetch(symbol)
                if code is None:
                    with _sole_compiler(symbol):
                        code = _fetch(symbol)
                        if code is None:
                            _log.info("compiling %s; later runs will find it in the cache", label)
                            from aicore_emu.native.compiler.linking import compile_object

                            code = compile_object(
                                function,
                                state,
                                symbol,
                                self.fingerprint,
                                source or function,
                                skip_debugging,
                                each_turn,
                            )
                            _store(symbol, code)
                _addresses[symbol] = _load(symbol, code)
        self.address = _addresses[symbol]
        self.call = Entry(self.address)


def cache_folder() -> Path:
    return Path(os.environ.get("AICORE_EMU_CACHE") or platformdirs.user_cache_dir("aicore_emu"))


@cache
def _toolchain() -> str:
    """All that shapes the code besides the function itself."""
    numba = importlib.util.find_spec("numba")
    if numba is None or numba.origin is None:
        raise EmulatorError("Numba is not installed")
    files = [Path(numba.origin).with_name("_version.py"), *Path(__file__).parent.rglob("*.py")]
    sources = _checksum(b"".join(path.read_bytes() for path in sorted(files))).hex()
    return repr((sources, sys.version, llvmlite.__version__, llvm.get_process_triple(), host.cpu()))


def _checksum(code: bytes) -> bytes:
    return hashlib.blake2b(code, digest_size=_CHECKSUM_SIZE).digest()


def _fetch(symbol: str) -> bytes | None:
    try:
        stored = (cache_folder() / f"{symbol}.o").read_bytes()
    except OSError:
        return None
    code, checksum = stored[:-_CHECKSUM_SIZE], stored[-_CHECKSUM_SIZE:]
    return code if checksum == _checksum(code) else None


def _sole_compiler(symbol: str) -> ExitStack:
    """Processes that miss the same code wait for the first, and then read what it compiled."""
    from filelock import FileLock

    held, path = ExitStack(), cache_folder() / f"{symbol}.lock"
    with suppress(OSError, NotImplementedError):  # without the lock, each compiles for itself
        cache_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
        held.enter_context(FileLock(path, timeout=_SECONDS_TO_WAIT))
        held.callback(remove_quietly, path)
    return held


def _store(symbol: str, code: bytes) -> None:
    # A cache that cannot be written costs only time.
    with suppress(OSError, EmulatorError):
        cache_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
        with atomic_write(cache_folder() / f"{symbol}.o") as stream:
            stream.write(code + _checksum(code))


@cache
def _engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), host.target_machine())


def _load(symbol: str, code: bytes) -> int:
    engine = _engine()
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return int(engine.get_function_address(symbol))
