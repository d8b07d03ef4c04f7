"""Writing headers, and asking g++ about them."""

import shutil
import subprocess

import pytest

import aicore_emu as ae

needs_gxx = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")


def parse(folder, text, **options):
    path = folder / "tiling.h"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return ae.parse_tiling_header(path, **options)


def macro_struct(name, *fields):
    """A field is `type, name`, or starts with the end of its macro's name, as `_ARR(...)`."""
    lines = [f"TILING_DATA_FIELD_DEF{f if f[0] == '_' else f'({f})'};" for f in fields]
    return "\n".join([f"BEGIN_TILING_DATA_DEF({name})", *lines, "END_TILING_DATA_DEF;\n"])


def run_cpp(folder, source, *flags):
    """What the program prints, as lines."""
    (folder / "kernel_tiling").mkdir(exist_ok=True)
    (folder / "kernel_tiling/kernel_tiling.h").touch()
    includes = "".join(
        f"#include <{name}>\n" for name in ("algorithm", "array", "cstdint", "cstdio")
    )
    (folder / "main.cpp").write_text(includes + source)
    command = ["g++", "-std=c++17", "-D__aicore__=", "-I.", *flags, "main.cpp", "-o", "main"]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    ran = subprocess.run([folder / "main"], capture_output=True, text=True, check=True)
    return ran.stdout.splitlines()


def layout_checks(name, layout):
    """C++ that compiles only if the struct has this layout."""
    checks = [f"sizeof({name}) == {layout.size}"]
    for field in layout.fields:
        checks.append(f"__builtin_offsetof({name}, {field.name}) == {field.offset}")
        checks.append(f"sizeof({name}::{field.name}) == {field.size}")
    return "".join(f"static_assert({check});\n" for check in checks)
