"""Machine code for a function: from this process, from the cache, from the wheel, or compiled."""

import ctypes
import hashlib
import importlib.util
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np

from aicore_emu.errors import EmulatorError
from aicore_emu.jit import compiler_thread, host, store
from aicore_emu.jit.fingerprint import Fingerprint
from aicore_emu.jit.objects import Loaded, ObjectFile
from aicore_emu.jit.structs import Struct

Entry = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_void_p)
"""Every compiled function takes one struct. It returns null, or why it stopped: see `Halt`."""
SHIPPED = Path(__file__).with_name("shipped")
"""In a release wheel, this holds a folder of objects for each of `host.LEVELS`."""

_loaded: dict[tuple[str, tuple[str, ...]], Loaded] = {}
_recordings: list[dict[str, "Unit"]] = []


class Unit:
    """A function of one struct, and all that it reaches. It becomes one object file."""

    def __init__(
        self,
        function: Callable[[Any], None],
        state: type[Struct],
        source: Any = None,
        skip_debugging: bool = False,
        each_iteration: Callable[[Any], None] | None = None,
        counted: bool = False,
    ) -> None:
        """The arguments are those of `Native`."""
        self._function, self._state = function, state
        self._options = source or function, skip_debugging, each_iteration, counted
        self.fingerprint = Fingerprint(
            (function, state, skip_debugging, each_iteration, counted, _toolchain())
        )
        self.symbol = f"aicore_{self.fingerprint.digest}"

    def _cache_path(self) -> Path:
        key = hashlib.blake2b(repr((self.symbol, host.cpu())).encode(), digest_size=16)
        return store.cache_folder() / f"aicore_{key.hexdigest()}.o"

    def shipped_path(self, root: Path, level: str) -> Path:
        return root / level / f"{self.symbol}.o"

    def find(self) -> ObjectFile | None:
        """The code, if it need not be compiled."""
        path = self._cache_path()
        if store.use(path) and (found := ObjectFile.read(path)):
            return found
        level = host.level()
        return ObjectFile.read(self.shipped_path(SHIPPED, level)) if level else None

    def compile(self) -> ObjectFile:
        from aicore_emu.jit.compiler.linking import compile_object

        return compile_object(
            self._function, self._state, self.symbol, self.fingerprint, *self._options
        )

    def compile_and_store(self, label: str) -> ObjectFile:
        path = self._cache_path()
        with store.compile_lock(path.stem):
            if found := self.find():
                return found
            store.announce_compiling(label)
            code = self.compile()
            # If a global changed meanwhile, the digest does not describe this code.
            if self.fingerprint.is_current():
                with suppress(OSError, EmulatorError):  # an unwritable cache costs only time
                    code.write(path)
            return code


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
        counted: bool = False,
    ) -> None:
        """`label` is shown while compiling. `source` is the user's function that this one wraps.

        Calls of `print` and the debugger are refused, or with `skip_debugging` left out.
        `each_iteration` is called with the struct at every iteration of every loop, and may raise.
        Passing it also marks the function as a kernel: its arithmetic follows `jit.scalars`, and
        it stores its line in `state.site` when a helper of the emulator's raises.
        With `counted`, a kernel counts its own blocks and branches in `counts`.
        """
        unit = Unit(function, state, source, skip_debugging, each_iteration, counted)
        self.fingerprint = unit.fingerprint
        key = unit.symbol, self.fingerprint.paths
        if key not in _loaded:
            code = unit.find() or compiler_thread.run(lambda: unit.compile_and_store(label))
            with compiler_thread.load_lock:
                if key not in _loaded:
                    _loaded[key] = code.load(*key)
        for recording in _recordings:
            recording[unit.symbol] = unit
        self.address, self.counted_places, self.counts = _loaded[key]
        self.call = Entry(self.address)


@contextmanager
def recording_units() -> Iterator[dict[str, Unit]]:
    """The unit of each `Native` that is made within the block, by its symbol."""
    _recordings.append({})
    try:
        yield _recordings[-1]
    finally:
        _recordings.pop()


@cache
def _toolchain() -> str:
    """The compiler's sources and the versions of its libraries, for the cache key."""
    numba = importlib.util.find_spec("numba")
    if numba is None or numba.origin is None:
        raise EmulatorError("Numba is not installed")
    here = Path(__file__).parent
    files = [Path(numba.origin).with_name("_version.py"), *sorted(here.rglob("*.py"))]
    files.append(here.with_name("machine") / "compiled_call.py")  # it extends the compiler
    sources = hashlib.blake2b(b"".join(path.read_bytes() for path in files)).hexdigest()
    # Bytecode and NumPy's tables are digested where they are used.
    versions = sys.implementation.cache_tag, llvmlite.__version__, np.__version__.partition(".")[0]
    return repr((sources, versions, llvm.get_process_triple()))
