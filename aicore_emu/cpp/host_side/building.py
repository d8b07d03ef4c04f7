"""Compiling a host side's files one by one, and linking them with the host library."""

import copy
import json
import os
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from aicore_emu.cpp import instrument, libraries, plain_pointers
from aicore_emu.cpp.builds import cached_build, digest_of_modules
from aicore_emu.cpp.diagnostics import CompileError, explaining
from aicore_emu.cpp.host import REFUSED_CALLS
from aicore_emu.cpp.host_side import layouts, rewriting, variable_arrays
from aicore_emu.cpp.host_side.dependencies import Built, files_read, listing_flags, tracked_build
from aicore_emu.cpp.host_side.headers import HOST_INCLUDE, include_folders
from aicore_emu.cpp.source import DIALECT, Preprocessed
from aicore_emu.cpp.toolchain import Toolchain, ToolError, run
from aicore_emu.jit.store import announce_compiling

_REWRITERS = (
    __file__,
    rewriting.__file__,
    layouts.__file__,
    instrument.__file__,
    plain_pointers.__file__,
)

_LIBRARY = Path(__file__).with_name("library")
_COMMON = (
    *DIALECT,
    "-D_GLIBCXX_ASSERTIONS",  # a container's bad index then stops before it does harm
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    # A crash runs no destructor, so it would leave a guard locked.
    "-fno-threadsafe-statics",
)
_GUARDED = (
    *libraries.CHECKS,
    "-ftrivial-auto-var-init=zero",
    "-O0",
)
_KEEP_TABLES = "-Wl,--no-gc-sections"
"""No code names the tables of constructors and globals, but only their sections."""
_REPORTER = "declare void @aicore_host_undefined(ptr)"
_OWN_SYMBOL = (
    r"@(_Z(?:T[VIS]|T[hv](?:n?\d+_)+)?(?!N?K?(?:S[a-z]|9__gnu_cxx|10__cxxabiv1)|[a-z]|T|P)\w+)"
)
"""A mangled name that is not the standard library's."""
_DECLARED_FUNCTION = re.compile(rf"^declare [^@\n]*{_OWN_SYMBOL}\(", re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    """One file, compiled."""

    source: str
    code: Path
    files: tuple[str, ...]
    """The user's, the source among them."""
    defined: frozenset[str]
    called: frozenset[str]
    """The functions that it leaves to other files."""
    records: Mapping[str, str]
    """The compiler's layout of each struct that holds only numbers, by its full name."""


class Builder:
    def __init__(
        self, toolchain: Toolchain, include: Sequence[str], defines: Mapping[str, str]
    ) -> None:
        self._toolchain, self._include = toolchain, tuple(include)
        self._defines = tuple(f"-D{name}={value}" for name, value in defines.items())
        self._ours = tuple(map(str, include_folders()))
        self._compiler = (*toolchain.compiler, *_COMMON)
        self._guarded = (*_GUARDED, "-g" if libraries.debugging() else "-gline-tables-only")
        self.is_counted = False

    def counted(self) -> Self:
        """One whose builds have the counters of coverage."""
        builder = copy.copy(self)
        builder.is_counted = True
        return builder

    def compile_all(self, sources: Sequence[str]) -> list[Unit]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            header = self._precompiled_header()
            return list(pool.map(lambda source: self._compile(source, header), sources))

    def link(self, units: Sequence[Unit]) -> Path:
        """A function that no file defines is a fault only once it is called."""
        objects = [*(unit.code for unit in units), self._library]
        called = frozenset().union(*(unit.called for unit in units))
        undefined = sorted(called.difference(*(unit.defined for unit in units)))

        def build(target: Path) -> None:
            stubs = target.with_suffix(".o")
            run([*self._back_end, stubs], "\n".join([_REPORTER, *map(_stub, undefined)]))
            try:
                run([*self._toolchain.linker, _KEEP_TABLES, *objects, stubs, "-o", target])
            except ToolError as error:
                raise CompileError(f"cannot link {units[0].source}:\n{error}") from None

        return cached_build([self._toolchain.identity, *map(str, objects)], ".so", build)

    @property
    def _back_end(self) -> tuple[str, ...]:
        flags = ("-O0", "-w", "-fPIC", "-ffp-contract=off", "-c", "-xir", "-", "-o")
        return (*self._toolchain.compiler, *flags)

    def _build_ours(self, flags: Sequence[str], name: str, text: str = "") -> Path:
        command = [*self._compiler, *(f"-I{folder}" for folder in self._ours), *flags]

        def build(folder: Path) -> None:
            announce_compiling(f"the host {name}")
            run([*command, *listing_flags(folder), "-o", folder / name], text)

        return tracked_build([self._toolchain.identity, *command, text], (), build).folder / name

    def _precompiled_header(self) -> Path:
        header = str(HOST_INCLUDE / "aicore_host" / "precompiled.h")
        flags = ("-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp")
        return self._build_ours([*self._guarded, *flags, "-xc++-header", header], "headers.pch")

    @cached_property
    def _library(self) -> Path:
        whole = "".join(f'#include "{file.name}"\n' for file in sorted(_LIBRARY.glob("*.cpp")))
        flags = (
            "-O1",
            "-fno-c++-static-destructors",
            "-ffunction-sections",
            f"-I{_LIBRARY}",
            "-c",
            "-xc++",
            "-",
        )
        return self._build_ours(flags, "library.o", whole)

    def _compile(self, source: str, header: Path) -> Unit:
        reader = [
            *(*self._compiler, *self._guarded, *self._defines),
            *(f"-I{folder}" for folder in (*self._include, *self._ours)),
            *("-include-pch", str(header), "-xc++", source),
        ]
        command = [*reader, *layouts.DUMP_FLAGS, *libraries.TO_IR]
        inputs = [self._toolchain.identity, digest_of_modules(*_REWRITERS), *command]
        if self.is_counted:
            from aicore_emu.coverage import conditionals
            from aicore_emu.cpp import counting

            inputs.append(counting.own_digest())

        def build(folder: Path) -> None:
            announce_compiling(os.path.basename(source))
            written = folder / "code.ll"
            with explaining(Preprocessed(source, self._toolchain)):
                dumped = _run_like_gcc([*command, *listing_flags(folder), "-o", written], folder)
            code = os.fsdecode(written.read_bytes())
            written.unlink()
            _refuse_unemulated(source, code)
            module = rewriting.rewrite(code, files := frozenset(self._users(files_read(folder))))
            if self.is_counted:
                marks = conditionals.marks("tiling", files, run([*reader, "-E"]))
                counting.add_counters(module, "tiling", files, source, marks)
            run([*self._back_end, folder / "code.o"], str(module))
            facts = {
                "defined": [name[1:] for name in (*module.functions, *module.globals)],
                "called": _DECLARED_FUNCTION.findall(code),
                "records": layouts.plain_records(dumped),
            }
            facts["defined"] = [n for n in facts["defined"] if re.match(_OWN_SYMBOL, f"@{n}")]
            (folder / "facts.json").write_text(json.dumps(facts))

        return self._unit(source, tracked_build(inputs, self._include, build))

    def _users(self, files: Sequence[str]) -> tuple[str, ...]:
        ours = tuple(folder + os.sep for folder in self._ours)
        return tuple(file for file in map(os.path.normpath, files) if not file.startswith(ours))

    def _unit(self, source: str, built: Built) -> Unit:
        facts = json.loads((built.folder / "facts.json").read_text())
        symbols = frozenset(facts["defined"]), frozenset(facts["called"])
        files = self._users(built.files)
        return Unit(source, built.folder / "code.o", files, *symbols, facts["records"])


def _run_like_gcc(command: Sequence[str | Path], folder: Path) -> str:
    """The vendor builds host code with g++, which takes more."""
    try:
        return run(command)
    except ToolError as error:
        if flags := variable_arrays.flags_for_copies(str(error), folder):
            return run([*command, *flags])
        raise


def _stub(symbol: str) -> str:
    """It is weak, so that the host library's function of that name comes first."""
    return (
        f'@name.{symbol} = private constant [{len(symbol) + 1} x i8] c"{symbol}\\00"\n'
        f"define weak hidden void @{symbol}() {{\n"
        f"  call void @aicore_host_undefined(ptr @name.{symbol})\n  unreachable\n}}"
    )


def _refuse_unemulated(source: str, code: str) -> None:
    for pattern, deed in REFUSED_CALLS.items():
        if re.search(rf"{pattern}\(", code):
            raise CompileError(f"{source} {deed}, which is not emulated")
