"""Shared objects: the runtime library, and instrumented builds of the user's code."""

import ctypes
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from aicore_emu.cpp import instrument, plain_pointers
from aicore_emu.cpp.builds import cached_build, digest_of_modules
from aicore_emu.cpp.diagnostics import CompileError, explaining, require_definitions
from aicore_emu.cpp.source import DIALECT, INCLUDE, Preprocessed
from aicore_emu.cpp.toolchain import Toolchain, run

_RUNTIME = Path(__file__).with_name("runtime")
_REWRITERS = (
    __file__,
    instrument.__file__,
    plain_pointers.__file__,
    Path(__file__).with_name("gm_globals.py"),
    Path(__file__).with_name("polling_loops.py"),
)
_CHECKED = "signed-integer-overflow,integer-divide-by-zero,array-bounds,null,return,unreachable"
CHECKS = (
    f"-fsanitize={_CHECKED}",
    "-fno-sanitize-recover=all",
    "-fno-finite-loops",
    "-fstack-clash-protection",
)
TO_IR = ("-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm")
_FRONT_END = (
    *CHECKS,
    "-ftrivial-auto-var-init=pattern",  # so that an unset variable gives the same in every run
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    "-fvisibility=hidden",
    "-fPIC",
    *TO_IR,
)
BARE = ("-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-c++-static-destructors")
"""For code that is linked without the C++ standard library."""


class Place(ctypes.Structure):
    _fields_ = (
        ("chain", ctypes.c_char_p),
        ("callees", ctypes.c_void_p),
        ("frame", ctypes.c_void_p),
    )


class Module(ctypes.Structure):
    """As in `include/aicore/task.h`."""

    _fields_ = (("run", ctypes.c_void_p), ("visit_globals", ctypes.c_void_p), ("root", Place))


def debugging() -> bool:
    return os.environ.get("AICORE_EMU_DEBUG", "0") not in ("", "0")


_loaded_runtime: list[ctypes.CDLL] = []


def runtime(toolchain: Toolchain) -> ctypes.CDLL:
    """A process has one, whichever compiler built it, since it holds the signal handlers."""
    if not _loaded_runtime:
        library = ctypes.CDLL(str(_build_runtime(toolchain)), os.RTLD_GLOBAL | os.RTLD_NOW)
        library.aicore_run.argtypes = ctypes.c_void_p, ctypes.c_void_p
        library.aicore_run.restype = ctypes.c_char_p
        _loaded_runtime.append(library)
    return _loaded_runtime[0]


def _build_runtime(toolchain: Toolchain) -> Path:
    sources = sorted(_RUNTIME.glob("*.cpp"))

    def build(target: Path) -> None:
        whole, code = "".join(f'#include "{s.name}"\n' for s in sources), target.with_suffix(".o")
        flags = ("-xc++", "-std=c++17", "-O2", "-fPIC", "-fvisibility=hidden", *BARE)
        run(
            [*toolchain.compiler, *flags, "-I", INCLUDE, "-I", _RUNTIME, "-c", "-", "-o", code],
            whole,
        )
        run([*toolchain.bare_linker, code, "-o", target])

    files = (*sources, _RUNTIME / "runtime.h", INCLUDE / "aicore" / "task.h")
    return cached_build([toolchain.identity, *map(Path.read_text, files)], ".so", build)


def prepare_for_cores(source: Preprocessed, module: instrument.Module) -> None:
    """What a kernel's code needs, and host code does not."""
    instrument.isolate_cores(module)
    require_definitions(module, source)
    from aicore_emu.cpp import gm_globals, polling_loops  # here, since they load the machine

    gm_globals.export_globals(module)
    polling_loops.export_polling_lines(module, source.user_files)
    plain_pointers.check_plain_pointers(module, source.user_files)
    instrument.enclose_vector_functions(module)


def build_library(
    source: Preprocessed,
    flags: Sequence[str],
    linker: Sequence[str],
    prepare: Callable[[instrument.Module], None],
    label: str,
) -> Path:
    """Compile to IR, let `prepare` change that, add the hooks, optimise and link."""
    toolchain = source.toolchain
    optimise = ("-O0", "-g") if debugging() else ("-O1", "-gline-tables-only")

    def build(target: Path) -> None:
        front_end = [*toolchain.compiler, *DIALECT, *_FRONT_END, *optimise, *flags]
        with explaining(source):
            code = run([*front_end, "-xc++-cpp-output", "-", "-o", "-"], source.text)
        module = instrument.Module.parse(code)
        prepare(module)
        instrument.add_hooks(module, source.user_files)
        compiled = target.with_suffix(".o")
        back_end = (optimise[0], "-w", "-fPIC", "-ffp-contract=off", "-c", "-xir", "-")
        run([*toolchain.compiler, *back_end, "-o", compiled], str(module))
        run([*linker, compiled, "-o", target])

    rewriters = digest_of_modules(*_REWRITERS)
    inputs = [toolchain.identity, rewriters, *DIALECT, *optimise, *flags, source.text]
    inputs += linker[1:]  # the identity stands for the program
    return cached_build(inputs, ".so", build, label)


def load_library(path: Path, source: Preprocessed) -> ctypes.CDLL:
    """It is never unloaded, since reports point into it."""
    runtime(source.toolchain)
    try:
        return ctypes.CDLL(str(path), os.RTLD_LOCAL | os.RTLD_NOW)
    except OSError as error:
        missing = re.search(r"undefined symbol: (\S+)", str(error))
        if not missing:
            raise CompileError(f"cannot load the build of {source.path}: {error}") from None
        message = f"{source.path} uses {missing[1]}, which is declared but never defined"
        raise CompileError(message) from None
