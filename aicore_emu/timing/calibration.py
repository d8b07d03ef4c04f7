"""A set of constants with a name, the errors that it was found to have, and its file."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from aicore_emu.chips import Family
from aicore_emu.errors import EmulatorError, suggest
from aicore_emu.files.atomic import atomic_write
from aicore_emu.files.paths import user_path
from aicore_emu.files.small import read_small, to_text
from aicore_emu.timing.constants import CONSTANTS

FORMAT, VERSION = "aicore-emu calibration", 1
MODEL = 1
"""Part of every digest. Raise it when the same constants come to give other times."""
SMALLEST, LARGEST = 1e-3, 1e9
_LIMIT = 1 << 20
_BUILT_IN = Path(__file__).with_name("built_in.json")


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    """How far one operator's predictions lay from the measurements on one chip."""

    op: str
    soc: str
    family: str
    l2: str
    rows: int
    median: float
    p90: float
    """With `median`, of the relative error on the rows that were fitted."""
    held_out_median: float | None
    held_out_p90: float | None
    """The same, with each row predicted by a fit that had not seen its shape."""
    options: Mapping[str, list[Any]]
    """For each parameter but the shape, the values that were measured."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Calibration:
    name: str
    changes: Mapping[Family, Mapping[str, float]] = field(default_factory=dict)
    accuracy: tuple[Accuracy, ...] = ()
    fresh: bool = False
    """Whether the other constants are the unfitted ones of `CONSTANTS`, not the built-in ones."""

    def inherited(self, family: Family) -> Mapping[str, float]:
        return {} if self.fresh else _built_in().changes.get(family, {})

    def values(self, family: Family) -> dict[str, float]:
        usual = {name: float(constant.value) for name, constant in CONSTANTS[family].items()}
        return {**usual, **self.inherited(family), **self.changes.get(family, {})}

    @cached_property
    def digest(self) -> str:
        """Equal digests give equal times."""
        values = json.dumps([MODEL, *(self.values(family) for family in Family)], sort_keys=True)
        return hashlib.sha256(values.encode()).hexdigest()[:12]

    def __str__(self) -> str:
        return f"{self.name}@{self.digest}"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": VERSION,
            "name": self.name,
            "fresh": self.fresh,
            "constants": {str(family): dict(values) for family, values in self.changes.items()},
            "accuracy": [asdict(entry) for entry in self.accuracy],
        }

    @classmethod
    def from_json(cls, document: Any) -> "Calibration":
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise EmulatorError(f'this is no calibration: it lacks "format": "{FORMAT}"')
        if (version := document.get("version")) != VERSION:
            raise EmulatorError(f"it has version {version!r}, and this release reads {VERSION}")
        known = ("format", "version", "name", "fresh", "constants", "accuracy")
        for key in document.keys() - set(known):
            raise EmulatorError(f"a calibration has no {key!r}; {suggest(key, known)}")
        if not isinstance(name := document.get("name"), str) or not name.isprintable():
            raise EmulatorError('its "name" must be one line of text')
        families = [_read_family(*item) for item in _items(document.get("constants", {}))]
        if len(changes := dict(families)) < len(families):
            raise EmulatorError('"constants" names one chip family twice')
        accuracy = _read_accuracy(document.get("accuracy", []))
        # The fits of release 0.1.0 lack this key, and list all that differs from `CONSTANTS`.
        if not isinstance(fresh := document.get("fresh", bool(accuracy)), bool):
            raise EmulatorError('"fresh" must be true or false')
        if not fresh:
            own = {*filter(changes.get, changes), *(entry.family for entry in accuracy)}
            accuracy += tuple(entry for entry in _built_in().accuracy if entry.family not in own)
        return cls(name=name, changes=changes, accuracy=accuracy, fresh=fresh)

    def save(self, path: str | os.PathLike[str]) -> None:
        with atomic_write(user_path(path)) as stream:
            stream.write(json.dumps(self.to_json(), indent=1).encode() + b"\n")


CalibrationLike = Calibration | str | os.PathLike[str] | None


def find_calibration(given: CalibrationLike = None) -> Calibration:
    """The built-in one, or that in a file."""
    if given is None:
        return _built_in()
    if isinstance(given, Calibration):
        return given
    if not isinstance(given, str | os.PathLike):
        raise EmulatorError(f"calibration must be the path of a file, not {given!r:.60}")
    path = user_path(given)
    text = to_text(read_small(path, _LIMIT), path)
    try:
        return Calibration.from_json(json.loads(text))
    except (ValueError, RecursionError, EmulatorError) as error:
        raise EmulatorError(f"cannot read the calibration {path}: {error}") from None


@cache
def _built_in() -> Calibration:
    return replace(find_calibration(_BUILT_IN), fresh=False)


def _items(value: Any) -> Any:
    if not isinstance(value, dict):
        raise EmulatorError('"constants" must map chip families to names and numbers')
    return value.items()


def _read_family(name: str, values: Any) -> tuple[Family, dict[str, float]]:
    if name.upper() not in list(Family):
        raise EmulatorError(f"there is no chip family {name!r}; known: {', '.join(Family)}")
    family = Family(name.upper())
    for key, value in _items(values):
        if key not in CONSTANTS[family]:
            raise EmulatorError(f"there is no constant {key}; {suggest(key, CONSTANTS[family])}")
        least = (
            SMALLEST if key.endswith(("_rate", "_rate_32", "_efficiency")) else int(key == "line")
        )
        if type(value) not in (int, float) or not least <= value <= LARGEST:
            raise EmulatorError(
                f"{key} must be a number from {least} to {LARGEST:g}: {value!r:.40}"
            )
    return family, {key: float(value) for key, value in values.items()}


def _read_accuracy(entries: Any) -> tuple[Accuracy, ...]:
    try:
        read = tuple(Accuracy(**entry) for entry in entries)
        for entry in read:
            figures = entry.median, entry.p90, entry.held_out_median or 0, entry.held_out_p90 or 0
            lists = (isinstance(values, list) for values in entry.options.values())
            if min(figures) < 0 or not all(lists):
                raise TypeError
    except (TypeError, AttributeError):
        raise EmulatorError(
            '"accuracy" is not as `calibrate` wrote it; it may be removed'
        ) from None
    return read
