"""Reads a chip from one of the vendor's platform files, `<SoC_version>.ini`."""

import re
from pathlib import Path

from aicore_emu.chips.chip import MIB, Chip, Family
from aicore_emu.chips.names import EMULATED
from aicore_emu.chips.parts import DEFAULT_PARTS, HELD_BACK_ON_A2, PARTS
from aicore_emu.errors import EmulatorError

MAX_FILE_SIZE = MIB

_BY_ARCH = {"2201": Family.A2, "2002": Family.P310, "3510": Family.A950}
_BY_SHORT_NAME = {
    "ascend910b": Family.A2,
    "ascend910_93": Family.A2,
    "ascend310p": Family.P310,
    "ascend950": Family.A950,
    "ascend910_95": Family.A950,
    "ascend350": Family.A950,
}


class _Settings:
    """A file's values. `configparser` would let the last of two equal keys win, not the first."""

    def __init__(self, text: str) -> None:
        self._sections: dict[str, dict[str, tuple[int, str]]] = {}
        section: dict[str, tuple[int, str]] = {}
        for number, line in enumerate(text.splitlines(), 1):
            line = re.split("[#;]", line, maxsplit=1)[0].strip()
            key, _, value = line.partition("=")
            if line.startswith("[") and line.endswith("]"):
                section = {}
                self._sections.setdefault(line[1:-1].strip().lower(), section)
            elif value := value.strip().strip("\"'"):
                section.setdefault(key.strip().lower(), (number, value))

    def _entry(self, section: str, key: str) -> tuple[int, str]:
        return self._sections.get(section.lower(), {}).get(key.lower(), (0, ""))

    def text(self, section: str, key: str) -> str:
        return self._entry(section, key)[1]

    def number(self, section: str, key: str, default: int | None = None) -> int:
        line, value = self._entry(section, key)
        if re.fullmatch("[0-9]{1,20}", value):
            return int(value)
        if value:
            raise EmulatorError(f"line {line}: {key} must be plain digits, not {value[:40]!r}")
        if default is None:
            raise EmulatorError(f"[{section}] has no {key}")
        return default


def read_platform_file(path: Path) -> Chip:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_SIZE + 1)
        if len(data) > MAX_FILE_SIZE:
            raise EmulatorError(f"a platform file may hold at most {MAX_FILE_SIZE} bytes")
        # Only comments hold anything but ASCII, so their encoding does not matter.
        return _chip(_Settings(data.decode("utf-8-sig", errors="replace")))
    except OSError as error:
        raise EmulatorError(f"cannot read the platform file {path}: {error.strerror}") from None
    except EmulatorError as error:
        raise EmulatorError(f"{path}: {error}") from None


def _chip(settings: _Settings) -> Chip:
    name = settings.text("version", "SoC_version")
    if not name:
        raise EmulatorError("[version] has no SoC_version; is this a platform .ini, in UTF-8?")
    short_name = settings.text("version", "Short_SoC_version")
    arch = settings.text("version", "NpuArch")
    named_family = _BY_SHORT_NAME.get(short_name.lower())
    family = _BY_ARCH.get(arch) if arch else named_family
    if family is None:
        raise EmulatorError(
            f"{name} (Short_SoC_version {short_name or 'absent'}, NpuArch {arch or 'absent'}) "
            f"is not emulated; {EMULATED}"
        )
    core_types = settings.text("SoCInfo", "core_type_list").replace(" ", "").lower()
    split = core_types == "cubecore,vectorcore"
    held_back = HELD_BACK_ON_A2 if named_family is Family.A2 else 0
    # The file's rates are the same for parts whose memories differ, so they are not used.
    like = PARTS.get(name, DEFAULT_PARTS[family])
    return Chip(
        name=name,
        family=family,
        cores=settings.number("SoCInfo", "vector_core_cnt" if split else "ai_core_cnt"),
        cube_cores=settings.number("SoCInfo", "cube_core_cnt" if split else "ai_core_cnt"),
        ub_size=settings.number("AICoreSpec", "ub_size") - held_back,
        l1_size=settings.number("AICoreSpec", "l1_size") - held_back,
        l0a_size=settings.number("AICoreSpec", "l0_a_size"),
        l0b_size=settings.number("AICoreSpec", "l0_b_size"),
        l0c_size=settings.number("AICoreSpec", "l0_c_size"),
        bt_size=settings.number("AICoreSpec", "bt_size", 0),
        fb_size=settings.number("AICoreSpec", "fb0_size", 0),
        held_back=held_back,
        frequency_mhz=settings.number("AICoreSpec", "cube_freq"),
        l2_size=settings.number("SoCInfo", "l2_size", 0),
        memory_size=settings.number("SoCInfo", "memory_size", 0),
        memory_bandwidth=like.memory_bandwidth,
        l2_bandwidth=like.l2_bandwidth,
    )
