"""From a name as people spell it to a known part."""

import difflib
import re
from dataclasses import replace

from aicore_emu.chips.chip import Chip
from aicore_emu.chips.parts import PARTS
from aicore_emu.errors import EmulatorError

EMULATED = "the 910B, 910_93, 310P, 950 and 350 are"

# Names of a family or a product, under the part that they get.
_LOOSE_NAMES = {
    "Ascend910B1": "910B, A2, Atlas A2, Atlas 800I A2, Atlas 800T A2, Atlas 800 A2, dav-2201, "
    "dav-c220, dav-c220-vec, dav-c220-cube, V220",
    "Ascend910B2": "376T, Atlas 800 A2 376T",
    "Ascend910B3": "313T, Atlas 800 A2 313T",
    "Ascend910B4": "280T, Atlas 800 A2 280T",
    "Ascend910_9391": "910_93, A3, Atlas A3, 910C",
    "Ascend310P3": "310P, Atlas inference series, Atlas 300I Duo, dav-2002, dav-m200",
    "Ascend950PR_9589": "950, 950PR, A5, arch35, regbase, dav-3510, dav-c310, dav-c310-vec, "
    "dav-c310-cube, 910_95",
    "Ascend950DT_9581": "950DT",
    "Ascend350_355e": "350",
}
_NOT_EMULATED = {
    r"310b\d?|atlas(200i|500|200i500)a2": "a 310B",
    r"910(a|proa|prob|premiuma)?|atlastrainingseries": "a first-generation 910",
}


def _key(name: str) -> str:
    return re.sub(r"[\s_/-]", "", name.casefold()).removeprefix("huawei").removeprefix("ascend")


_EXACT = {_key(name): chip for name, chip in PARTS.items()}
# The 950 was first called 910_95, and its suffixes carried over.
_EXACT |= {
    stem + key[len("950pr") :]: chip
    for key, chip in _EXACT.items()
    for stem in ("910", "950")
    if key.startswith("950")
}
_LOOSE = {
    _key(name): PARTS[part] for part, names in _LOOSE_NAMES.items() for name in names.split(",")
}


def find_part(name: str) -> Chip:
    key = _key(name)
    if key in _EXACT:
        return _EXACT[key]
    if key in _LOOSE:
        chip = _LOOSE[key]
        return replace(chip, note=f"{name.strip()} does not name one part; using {chip.name}")
    for pattern, what in _NOT_EMULATED.items():
        if re.fullmatch(pattern, key):
            raise EmulatorError(f"{name} is {what}, which is not emulated; {EMULATED}")
    close = dict.fromkeys(_EXACT[k].name for k in difflib.get_close_matches(key[:40], _EXACT))
    hint = f" (did you mean {' or '.join(close)}?)" if close else ""
    raise EmulatorError(
        f"unknown chip {name!r}{hint}; give a name that `aicore-emu socs` lists, "
        "or the path of a platform .ini"
    )
