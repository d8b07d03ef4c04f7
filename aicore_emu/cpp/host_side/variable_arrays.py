"""Arrays of variable length that are cleared as they are declared, which only g++ takes."""

import os
import re
from pathlib import Path

_REFUSED = re.compile(
    r"^(.+?):(\d+):\d+: error: variable-sized object may not be initialized", re.MULTILINE
)
_CLEARED = re.compile(rb"\b(\w+)(\s*(?:\[[^=;]*\])+)\s*=?\s*\{\s*0?\s*\}\s*;")


def flags_for_copies(printed: str, folder: Path) -> list[str]:
    """Copies the files that the compiler complains of into `folder`, with memsets in those lines.

    The flags make it read the copies under the names of the originals.
    """
    numbers: dict[str, set[int]] = {}
    for file, number in _REFUSED.findall(printed):
        numbers.setdefault(file, set()).add(int(number) - 1)
    flags: list[str] = []
    for index, (file, refused) in enumerate(numbers.items()):
        if not os.path.isfile(file):
            continue
        lines = Path(file).read_bytes().split(b"\n")
        for place in refused.intersection(range(len(lines))):
            lines[place] = _CLEARED.sub(rb"\1\2; __builtin_memset(\1, 0, sizeof \1);", lines[place])
        (copy := folder / f"copy{index}").write_bytes(b"\n".join(lines))
        flags += ("-Xclang", "-remap-file", "-Xclang", f"{file};{copy}")
    return flags
