"""Finding a clang, and running it."""

import hashlib
import importlib.util
import math
import os
import platform
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from aicore_emu.cpp.builds import cached_build
from aicore_emu.errors import EmulatorError

OLDEST_CLANG = 17
"""The first whose `__bf16` is an arithmetic type."""
_IDENTIFYING_BYTES = 1 << 20
_SECONDS_TO_BUILD = 600
_PROBE = f"""
#include <cstdint>
#include <type_traits>
static_assert(__clang_major__ >= {OLDEST_CLANG}, "this clang is too old");
extern "C" float probe(_Float16 half, __bf16 brain) {{ return float(half) + float(brain); }}
"""


class ToolError(EmulatorError):
    """The compiler or the linker failed. The message is all that it printed."""


@dataclass(frozen=True)
class Toolchain:
    identity: str
    """Changes when the compiler does."""
    compiler: tuple[str, ...]
    """Clang's driver, with the flags that find the standard headers."""
    bare_linker: tuple[str, ...]
    """Links a shared object whose undefined symbols come from the process that loads it."""
    linker: tuple[str, ...]
    """Links a shared object with the C++ standard library."""


class OutOfTime(BaseException):
    """No `Exception`, so that nothing takes it for a fault of the code that was being built."""


_deadline = ContextVar("deadline", default=math.inf)


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """A tool that still runs at this `time.time()` is stopped, and `OutOfTime` is raised."""
    before = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(before)


def run(command: Sequence[str | Path], source: str = "") -> str:
    """What a tool prints, given `source` as its input."""
    seconds = min(_SECONDS_TO_BUILD, _deadline.get() - time.time())
    try:
        done = subprocess.run(
            command,
            input=source,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        if seconds < _SECONDS_TO_BUILD:
            raise OutOfTime from None
        raise ToolError(f"{command[0]} did not end within {_SECONDS_TO_BUILD} s") from None
    except OSError as error:
        raise ToolError(f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode:
        raise ToolError(done.stderr.strip() or f"{command[0]} ended with {done.returncode}")
    return done.stdout + done.stderr if "-###" in command else done.stdout


def find_toolchain() -> Toolchain:
    """The one that AICORE_EMU_CLANG names; else the machine's newest clang; else ziglang's."""
    return _find(os.environ.get("AICORE_EMU_CLANG", ""), os.environ.get("PATH", ""))


@cache
def _find(chosen: str, search_path: str) -> Toolchain:
    problems = []
    for program in _candidates(chosen, search_path):
        try:
            toolchain = _zig(program) if program.name == "zig" else _clang(program)
            _probe(toolchain)
            return toolchain
        except (ToolError, OSError) as error:
            problems.append(f"\n  {program}: {_first_error(str(error))}")
    if chosen:
        raise EmulatorError(f"AICORE_EMU_CLANG names no suitable compiler{''.join(problems)}")
    raise EmulatorError(
        f"C++ needs clang {OLDEST_CLANG} or later. Install one, or the extra `cpp`, which brings "
        f'its own: pip install ".[cpp]" in a clone, or pip install ziglang{"".join(problems)}'
    )


def _first_error(printed: str) -> str:
    return next((line for line in printed.splitlines() if "error" in line), printed)


def _candidates(chosen: str, search_path: str) -> Iterator[Path]:
    if chosen not in ("", "ziglang"):
        yield Path(shutil.which(chosen, path=search_path) or chosen)
        return
    if not chosen:
        names = [f"clang++-{major}" for major in range(OLDEST_CLANG + 13, OLDEST_CLANG - 1, -1)]
        found = (shutil.which(name, path=search_path) for name in (*names, "clang++"))
        yield from (Path(program) for program in found if program)
    ziglang = importlib.util.find_spec("ziglang")
    if ziglang and ziglang.origin:
        yield Path(ziglang.origin).with_name("zig")


def _identity(program: Path) -> str:
    """The same wherever and whenever it is installed. Its start holds its headers and build id."""
    with program.open("rb") as stream:
        start = hashlib.blake2b(stream.read(_IDENTIFYING_BYTES), digest_size=16).hexdigest()
    return f"{program.resolve().name} {program.stat().st_size} {start}"


def _clang(program: Path) -> Toolchain:
    linker = (str(program), "--driver-mode=g++", "-shared", "-Wl,--gc-sections")
    return Toolchain(_identity(program), linker[:2], (*linker, "-nostdlib"), linker)


def _zig(program: Path) -> Toolchain:
    """`zig c++` rewrites flags and keeps a copy of every output, so it only links."""
    wrapper = (str(program), "c++", "-target", f"{platform.machine()}-linux-gnu")

    def ask_for_flags(target: Path) -> None:
        source = target.with_name("empty.cpp")
        source.touch()
        done = subprocess.run([*wrapper, "-v", "-E", source], capture_output=True, text=True)
        words = shlex.split(next((s for s in done.stderr.splitlines() if " -cc1 " in s), ""))
        kept = [pair for pair in pairwise(words) if re.match("-isystem |-D _", " ".join(pair))]
        target.write_text("\n".join(word for pair in kept for word in pair))

    identity = _identity(program)
    listed = cached_build([identity, str(program)], ".flags", ask_for_flags)  # they hold paths
    flags = listed.read_text().splitlines()
    compiler = (str(program), "clang", *wrapper[2:], "-nostdinc", *flags)
    bare_linker = (str(program), "ld.lld", "-shared", "--gc-sections")
    return Toolchain(identity, compiler, bare_linker, (*wrapper, "-shared"))


def _probe(toolchain: Toolchain) -> None:
    def build(target: Path) -> None:
        code = target.with_suffix(".o")
        run([*toolchain.compiler, "-xc++", "-std=c++17", "-fPIC", "-c", "-", "-o", code], _PROBE)
        run([*toolchain.bare_linker, code, "-o", target])

    cached_build([toolchain.identity, _PROBE], ".so", build)
