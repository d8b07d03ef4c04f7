"""A kernel that has its own copy of the tiling's struct must lay it out as the host does."""

import json
import os
import re
from collections.abc import Collection
from pathlib import Path

from aicore_emu.cpp.builds import cached_build, digest_of_modules
from aicore_emu.cpp.diagnostics import explaining
from aicore_emu.cpp.host_side import layouts
from aicore_emu.cpp.libraries import BARE
from aicore_emu.cpp.source import DIALECT, Preprocessed
from aicore_emu.cpp.toolchain import run
from aicore_emu.errors import Fault, FaultKind, KernelFault, Severity
from aicore_emu.machine.faults import site_of
from aicore_emu.tiling import Field, Layout


def require_same_struct(
    source: Preprocessed, launched: Layout, default: str | None, host_files: Collection[str]
) -> None:
    """Fields are paired by name. `default` is the struct of `GET_TILING_DATA`."""
    is_named = re.search(rf"\b{re.escape(launched.name)}\b", source.user_text)
    name = launched.name if is_named or not default else layouts.own_name(default)
    found = re.search(rf"\b(?:struct|class)\s+{re.escape(name)}\s*[{{:]", source.user_text)
    if not found:
        return
    site = source.site_at(found.start())
    file = os.path.realpath(site.rpartition(":")[0])
    if name == launched.name and file in map(os.path.realpath, host_files):
        return
    differences = [_difference(own, launched) for own in _layouts_named(source, name)]
    if differences and all(differences):
        fault = Fault(
            kind=FaultKind.TILING_MISMATCH,
            severity=Severity.ERROR,
            message=f"the kernel's {name} is not the host's {launched.name}: {differences[0]}",
            site=site_of(site),
            repair="define the struct once, in a header that both include",
            fatal=True,
        )
        raise KernelFault([fault])


def _layouts_named(source: Preprocessed, name: str) -> list[Layout]:
    flags = (*DIALECT, *BARE, *layouts.DUMP_FLAGS, "-fsyntax-only", "-xc++-cpp-output", "-")

    def build(target: Path) -> None:
        with explaining(source):
            dumped = run([*source.toolchain.compiler, *flags], source.text)
        target.write_text(json.dumps(layouts.plain_records(dumped)))

    text, _ = source.text_without_paths()
    inputs = [source.toolchain.identity, digest_of_modules(layouts.__file__), *flags, text]
    records = json.loads(cached_build(inputs, ".layouts", build).read_text())
    structs = layouts.PlainStructs(records)
    found = (structs.named(each) for each in records if layouts.own_name(each) == name)
    return [layout for layout in found if layout]


def _difference(own: Layout, launched: Layout) -> str | None:
    sent = {field.name: field for field in launched.leaves()}
    for field in own.leaves():
        if field.name in sent and _meaning(field) != _meaning(sent[field.name]):
            return f"it reads {field.name} as {_place(field)}, which is {_place(sent[field.name])}"
    return None


def _meaning(field: Field) -> tuple[int, int, bool]:
    """A sign changes no value that both types hold, and a shorter array reads the same bytes."""
    return field.offset, field.type.size, field.type.name.startswith("float")


def _place(field: Field) -> str:
    return f"{field.type.name} at byte {field.offset}"
