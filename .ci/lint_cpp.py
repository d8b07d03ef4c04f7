"""Runs clang-format and clang-tidy on the C++ files named, or else on all of the project's.

A file that needs flags, as a kernel may need -DDTYPE_X=half, has them in a line `// lint: FLAGS`.
One that does not compile by itself says `// lint: format only`.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from aicore_emu.chips import Family
from aicore_emu.cpp import bindings, host, targets
from aicore_emu.cpp.diagnostics import DEFAULT_STRUCT
from aicore_emu.cpp.host_side.headers import HOST_INCLUDE, include_folders
from aicore_emu.cpp.source import DIALECT, INCLUDE
from aicore_emu.headers.generate import declaration
from aicore_emu.headers.header import parse_tiling_header
from aicore_emu.machine.hardware import CoreKind

ROOT = Path(__file__).resolve().parents[1]
TOOLS = Path(sys.executable).parent
RUNTIME = INCLUDE.with_name("runtime")
HOST_LIBRARY = INCLUDE.with_name("host_side") / "library"
LAUNCH = re.compile(r"[\w:]+(<[^<>]*>)?<<<.*?>>>")
PATTERNS = "*.h", "*.cpp", "*.asc"
Flags = list[str | Path]


def kernel_flags(
    ours: str = "-isystem", family: Family = Family.A2, kind: CoreKind = CoreKind.VECTOR
) -> Flags:
    macros = targets.chip_macros(family, kind) | {"TILING_KEY_VAR": "0UL"}
    folders = ours, INCLUDE, "-isystem", bindings.include_folder()
    defines = [f"-D{name}={value}" for name, value in macros.items()]
    return [*folders, *defines, "-include", "aicore/prelude.h"]


def host_flags(ours: str = "-isystem") -> Flags:
    first, *others = include_folders()
    folders = [ours, first, *(word for folder in others for word in ("-isystem", folder))]
    return [*folders, "-include", "aicore_host/precompiled.h"]


def is_host_code(file: Path) -> bool:
    return bool({"op_host", "hosts"}.intersection(file.relative_to(ROOT).parts))


def host_struct_flags(kernel: Path, scratch: str) -> Iterator[str | Path]:
    """A folder's kernel reads a struct that its build makes from the host side's macros."""
    for header in kernel.parents[1].glob("op_host/*_tiling.h"):
        for name, layout in parse_tiling_header(header).items():
            declared = Path(scratch, f"{name}.h")
            declared.write_text(declaration(layout, None))
            yield from ("-include", declared, f"-D{DEFAULT_STRUCT}={name}")


def jobs(files: Sequence[Path], scratch: str) -> Iterator[tuple[Path, Flags]]:
    """Each file for clang-tidy, with its flags. A header is checked where it is included."""
    if any(file.is_relative_to(INCLUDE) for file in files):
        for family, kind in (Family.A2, CoreKind.VECTOR), (Family.A950, CoreKind.CUBE):
            yield INCLUDE / "kernel_operator.h", kernel_flags("-I", family, kind)
        for_host = [*kernel_flags("-I"), "-include", "aicore/launch.h", *host.FLAGS]
        yield INCLUDE / "acl" / "acl.h", for_host
        every_header = Path(scratch, "host_headers.cpp")
        included = (f'#include "{each}"\n' for each in sorted(HOST_INCLUDE.rglob("*.h")))
        every_header.write_text("".join(included))
        yield every_header, host_flags("-I")
    for file in files:
        text = file.read_text()
        own = " ".join(re.findall(r"^// lint: (.*)", text, re.MULTILINE))
        if file.suffix == ".h" or own == "format only":
            continue
        if file.is_relative_to(RUNTIME):
            yield file, ["-I", INCLUDE, *own.split()]
            continue
        if file.is_relative_to(HOST_LIBRARY) or is_host_code(file):
            yield file, [*host_flags(), *own.split()]
            continue
        of_host = [*host_struct_flags(file, scratch)] if file.parent.name == "op_kernel" else []
        if "<<<" in text:  # a launch is not C++, so a call that takes anything stands in
            copy = Path(tempfile.mkdtemp(dir=scratch), file.name)
            copy.write_text(LAUNCH.sub("[](auto...) {}", text))
            file, own = copy, f"{own} -I{file.parent}"
        if struct := re.search(r"REGISTER_TILING_DEFAULT\((.*)\)", text):
            own += f" -D{DEFAULT_STRUCT}={struct[1]}"
        yield file, [*kernel_flags(), *of_host, *own.split()]


def tidy(job: tuple[Path, Flags]) -> int:
    file, flags = job
    command = [TOOLS / "clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", file]
    command += ["--", "-xc++", *DIALECT, *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        print(done.stdout or done.stderr, end="")
    return done.returncode


def main(names: Sequence[str]) -> bool:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *PATTERNS]
    listed = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    files = [Path(name).resolve() for name in names] or [ROOT / name for name in listed]
    formatted = subprocess.run([TOOLS / "clang-format", "--dry-run", "--Werror", *files])
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        return any([formatted.returncode, *pool.map(tidy, jobs(files, scratch))])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
