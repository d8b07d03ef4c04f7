"""Machine code for a function: from this process, from disk, or from the compiler."""

import ctypes
import fcntl
import hashlib
import importlib.util
import logging
import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np
import platformdirs

from aicore_emu.errors import EmulatorError
from aicore_emu.files.atomic import atomic_write, remove_quietly
from aicore_emu.jit import compiler_thread, host
from aicore_emu.jit.fingerprint import Fingerprint
from aicore_emu.jit.structs import Struct

Entry = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_void_p)
"""Every compiled function takes one struct. It returns null, or why it stopped: see `Halt`."""

_log = logging.getLogger("aicore_emu")
_addresses: dict[str, int] = {}
_CHECKSUM_SIZE = 16
_LOCK_TIMEOUT_SECONDS = 30


class Native:
    """A function of one struct, compiled. Calling it releases the GIL."""

    def __init__(
        self,
        function: Callable[[Any], None],
        state: type[Struct],
        label: str,
        source: Any = None,
        skip_debugging: bool = False,
        each_iteration: Callable[[Any], None] | None = None,
    ) -> None:
        """`label` is shown while compiling. `source` is the user's function that this one wraps.

        Calls of `print` and the debugger are refused, or with `skip_debugging` left out.
        `each_iteration` is called with the struct at every iteration of every loop, and may raise.
        Passing it also marks the function as a kernel: its arithmetic follows `jit.scalars`, and
        it stores its line in `state.site` when a helper of the emulator's raises.
        """
        self.fingerprint = Fingerprint(
            (function, state, skip_debugging, each_iteration, _toolchain())
        )
        symbol = f"aicore_{self.fingerprint.digest}"

        def compile_and_store() -> bytes:
            with compile_lock(symbol):
                if code := _read_cached(symbol):
                    return code
                _log.info("compiling %s; later runs will find it in the cache", label)
                from aicore_emu.jit.compiler.linking import compile_object

                source_function = source or function
                code = compile_object(
                    function,
                    state,
                    symbol,
                    self.fingerprint,
                    source_function,
                    skip_debugging,
                    each_iteration,
                )
                # If a global changed meanwhile, the digest does not describe this code.
                if self.fingerprint.is_current():
                    _write_cached(symbol, code)
                return code

        if symbol not in _addresses:
            _load(symbol, _read_cached(symbol) or compiler_thread.run(compile_and_store))
        self.address = _addresses[symbol]
        self.call = Entry(self.address)


def cache_folder() -> Path:
    return Path(os.environ.get("AICORE_EMU_CACHE") or platformdirs.user_cache_dir("aicore_emu"))


@cache
def _toolchain() -> str:
    """The compiler's sources, the versions of its libraries and the CPU, for the cache key."""
    numba = importlib.util.find_spec("numba")
    if numba is None or numba.origin is None:
        raise EmulatorError("Numba is not installed")
    here = Path(__file__).parent
    files = [Path(numba.origin).with_name("_version.py"), *here.rglob("*.py")]
    files.append(here.with_name("machine") / "compiled_call.py")  # it extends the compiler
    sources = _checksum(b"".join(path.read_bytes() for path in sorted(files))).hex()
    versions = sys.version, llvmlite.__version__, np.__version__
    return repr((sources, versions, llvm.get_process_triple(), host.cpu()))


def _checksum(code: bytes) -> bytes:
    return hashlib.blake2b(code, digest_size=_CHECKSUM_SIZE).digest()


def _read_cached(symbol: str) -> bytes | None:
    try:
        stored = (cache_folder() / f"{symbol}.o").read_bytes()
    except OSError:
        return None
    code, checksum = stored[:-_CHECKSUM_SIZE], stored[-_CHECKSUM_SIZE:]
    return code if checksum == _checksum(code) else None


def compile_lock(symbol: str) -> ExitStack:
    """Processes that miss the same code wait for the first, and then read what it compiled.

    `filelock` would deadlock: it cannot release during a fork, and a fork waits for the compiler.
    """
    path, deadline = cache_folder() / f"{symbol}.lock", time.monotonic() + _LOCK_TIMEOUT_SECONDS
    # Without the lock, each compiles for itself.
    with ExitStack() as held, suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
        file = held.enter_context(path.open("ab"))
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                held.callback(remove_quietly, path)
                return held.pop_all()
            compiler_thread.stop_if_cancelled()
            time.sleep(compiler_thread.POLL_SECONDS)
    return ExitStack()


def _write_cached(symbol: str, code: bytes) -> None:
    # A cache that cannot be written costs only time.
    with suppress(OSError, EmulatorError):
        cache_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
        with atomic_write(cache_folder() / f"{symbol}.o") as stream:
            stream.write(code + _checksum(code))


@cache
def _engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), host.target_machine())


def _load(symbol: str, code: bytes) -> None:
    with compiler_thread.load_lock:
        if symbol not in _addresses:
            engine = _engine()
            engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            engine.finalize_object()
            _addresses[symbol] = int(engine.get_function_address(symbol))
