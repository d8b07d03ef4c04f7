"""The operators that `check` and `test` are pointed at."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from aicore_emu.chips import Chip
from aicore_emu.errors import EmulatorError
from aicore_emu.operators.folders.layout import HOST, Layout, code_of, find_layouts, sources_under
from aicore_emu.operators.folders.references import FolderReference
from aicore_emu.operators.folders.units import compute_units

_CONFIG = re.compile(r'\bAddConfig\s*\(\s*("?)(\w+)')


class Found(NamedTuple):
    layout: Layout
    reference: str
    """What `load_folder` takes, as text."""
    shown: str


def find_operators(folders: Sequence[str], additions: Mapping[str, Iterable[str]]) -> list[Found]:
    """`additions` has the values of each of the `BUILD_FLAGS`."""
    found = {}
    for folder in folders:
        if not (layouts := find_layouts(folder)):
            raise EmulatorError(f"{folder} holds no operator: no {HOST} in it calls OP_ADD")
        for layout in layouts:
            reference = FolderReference.parse(layout.reference)
            for flag, values in additions.items():
                reference = reference.adding(flag, values)
            found[layout.reference] = Found(layout, str(reference), shown(layout.reference))
    return list(found.values())


def shown(path: str | os.PathLike[str]) -> str:
    return min(os.path.relpath(path), os.fspath(path), key=len)


def why_not_for(layout: Layout, chip: Chip) -> str | None:
    """What shows without a build. Most of a repository may be for other chips."""
    configs = _CONFIG.findall(code_of(layout.folder.op_types[layout.op_type]))
    units = dict.fromkeys(unit.lower() for _, unit in configs)
    are_plain = configs and all(quote for quote, _ in configs)
    if are_plain and units.keys().isdisjoint(compute_units(chip)):
        return f"it is for {', '.join(units)}"
    if not configs and not sources_under(layout.folder.kernel):
        return "it has no kernel"
    return None
