"""`soc`: the one way to ask for a chip."""

import os
from dataclasses import replace
from functools import lru_cache
from numbers import Integral
from pathlib import Path

from aicore_emu.chips.chip import LIMITS, Chip
from aicore_emu.chips.names import find_part
from aicore_emu.chips.platform_file import read_platform_file
from aicore_emu.errors import EmulatorError

DEFAULT_SOC = "Ascend910B1"

SocLike = Chip | str | os.PathLike[str]


def soc(name: SocLike | None = None, **overrides: int | None) -> Chip:
    """The chip for a name as people spell it, or for the path of a platform .ini.

    Keywords change its figures: `soc("910B3", cores=32, ub_size=131072)`. `ub_size` and `l1_size`
    are the usable sizes, and the physical ones move with them. Given one of `cores` and
    `cube_cores`, the other keeps the chip's ratio. None changes nothing.
    """
    chip = _find_part(DEFAULT_SOC) if name is None else _resolve(name)
    changes = {key: value for key, value in overrides.items() if value is not None}
    if not changes:
        return chip
    for key, value in changes.items():
        if key not in LIMITS:
            raise EmulatorError(f"a chip has no {key} to change; it has {', '.join(LIMITS)}")
        if not isinstance(value, Integral):
            raise EmulatorError(f"{key} must be a whole number, not {value!r}")
    return _what_if(chip, chip.note, **changes)


def _resolve(name: SocLike) -> Chip:
    if isinstance(name, Chip):
        return name
    if isinstance(name, os.PathLike):
        return read_platform_file(Path(name))
    if not isinstance(name, str):
        raise EmulatorError(f"a chip is a name or the path of a platform .ini, not {name!r}")
    if not name.lower().endswith(".ini"):
        try:
            return _find_part(name)
        except EmulatorError:
            if not os.path.isfile(name):
                raise
    return read_platform_file(Path(os.path.expanduser(name)))


_find_part = lru_cache(maxsize=256)(find_part)


# The note is an argument because chips that differ only in it are equal.
@lru_cache(maxsize=256, typed=True)
def _what_if(chip: Chip, note: str, /, **changes: int) -> Chip:
    changed = replace(chip, note=note, **changes)  # type: ignore[arg-type]
    ratio = 2 if chip.split_cores else 1
    if "cube_cores" not in changes and changed.cores != chip.cores:
        return replace(changed, cube_cores=max(1, changed.cores // ratio))
    if "cores" not in changes and changed.cube_cores != chip.cube_cores:
        return replace(changed, cores=changed.cube_cores * ratio)
    return changed
