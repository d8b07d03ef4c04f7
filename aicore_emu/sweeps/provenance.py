"""The files behind an unfinished sweep's rows. The rows are kept only while none has changed."""

import json
from collections.abc import Mapping
from pathlib import Path

from aicore_emu.errors import EmulatorError
from aicore_emu.files.atomic import atomic_write
from aicore_emu.files.sources import stamp

_CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".cce", ".asc", ".h", ".hpp", ".inc")


class Provenance:
    """Grows as the sweep goes, since a strategy may import or read a file at any case."""

    def __init__(self, journal: Path, stamps: Mapping[str, str]) -> None:
        self.path = journal.with_name(f"{journal.name}.sources")
        self.stamps = dict(stamps)

    def adopt_earlier(self) -> bool:
        """Whether the earlier try ran the code that there is now. If so, its files count on."""
        try:
            earlier = dict(json.loads(self.path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return False
        same = self.stamps.items() <= earlier.items()
        if same and all(stamp(file) == then for file, then in earlier.items()):
            self.stamps = earlier
            return True
        return False

    def add(self, stamps: Mapping[str, str]) -> None:
        """What a worker has loaded. Call this before its rows are written."""
        for file, loaded in stamps.items():
            # A worker loads Python once, but builds C++ again whenever that has changed.
            is_cpp = file.lower().endswith(_CPP_SUFFIXES)
            versions = {self.stamps.get(file, loaded), stamp(file) if is_cpp else loaded, loaded}
            if len(versions) > 1 and (is_cpp or file.lower().endswith(".py")):
                raise EmulatorError(f"{file} was edited while the sweep ran; run it again")
        if stamps.keys() - self.stamps.keys():
            self.stamps = {**stamps, **self.stamps}
            self.save()

    def save(self) -> None:
        with atomic_write(self.path) as stream:
            stream.write(json.dumps(self.stamps).encode())
