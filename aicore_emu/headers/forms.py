"""The forms in which tiling bytes travel: raw, hex, the words of unit tests, a static header."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal, cast, get_args

from aicore_emu.errors import EmulatorError
from aicore_emu.files.small import read_small, to_text
from aicore_emu.tiling.layout import Layout

Form = Literal["bin", "hex", "int64", "int32", "header"]
FORMS = get_args(Form)
MAX_DATA_BYTES = 4 << 20
WORD_SIZES = {"int64": 8, "int32": 4}

_SUFFIXES: dict[str, Form] = {".bin": "bin", ".hex": "hex", ".h": "header", ".hpp": "header"}
_NOT_TEXT = re.compile(rb"[\0-\x08\x0e-\x1f]")
_RUN_INFO = re.compile(r"""["']tiling_data["']\s*:\s*["'](\w*)["']""")
_CPP = re.compile(r"\b(class|struct)\b[^;]{0,200}\{|#ifndef")
_HEX = re.compile(r"(?:[0-9a-f]{2})++")
_WORD = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,19})|0x[0-9a-f]{1,16}")


@dataclass(frozen=True, kw_only=True)
class Decoded:
    layout: Layout
    form: Form
    data: bytes
    """All that was given, which may be more or less than the struct."""
    fields: dict[str, Any]
    """Nested as the struct is. A number whose bytes are missing is None."""

    @property
    def missing(self) -> int:
        return max(0, self.layout.size - len(self.data))

    @property
    def surplus(self) -> bytes:
        return self.data[self.layout.size :]


def decode(layout: Layout, data: bytes, form: Form) -> Decoded:
    return Decoded(layout=layout, form=form, data=data, fields=layout.read(data))


def encode(data: bytes, form: Form) -> bytes | str:
    """Words are spelt as the vendor's unit tests expect them, which lose a last partial one."""
    if check_form(form) == "bin":
        return data
    if form == "hex":
        return data.hex()
    size = WORD_SIZES[form]
    words = (data[at : at + size] for at in range(0, len(data) - size + 1, size))
    return "".join(f"{int.from_bytes(word, 'little', signed=True)} " for word in words)


def check_form(form: str) -> Form:
    if form not in FORMS:
        raise EmulatorError(f"a form is one of {', '.join(FORMS)}, not {form!r}")
    return cast(Form, form)


def form_by_suffix(path: Path) -> Form | None:
    return _SUFFIXES.get(path.suffix.lower())


def read_form(
    data: bytes | str | os.PathLike[str] | BinaryIO, form: Form | None, sizes: Collection[int]
) -> tuple[bytes, Form]:
    """The bytes and their form. `sizes`, those of the structs expected, tell int32 from int64."""
    form = None if form is None else check_form(form)
    path = Path("the data")
    if isinstance(data, os.PathLike):
        path = Path(data)
        data, form = read_small(path, MAX_DATA_BYTES), form or form_by_suffix(path)
    elif hasattr(data, "read"):
        data = read_small(cast(BinaryIO, data), MAX_DATA_BYTES)
    elif not isinstance(data, str):
        data, form = bytes(memoryview(data)), form or "bin"
    if form is None and isinstance(data, bytes) and (_is_binary(data) or not data):
        form = "bin"
    if len(data) > MAX_DATA_BYTES:
        raise EmulatorError(f"{path} is too large: the limit is {MAX_DATA_BYTES:,} bytes")
    if form == "bin":
        if isinstance(data, str):
            raise EmulatorError("the form bin takes bytes or a file, not text")
        return data, form
    text = data if isinstance(data, str) else to_text(data, path)
    if form == "header" or (form is None and _CPP.search(text)):
        from aicore_emu.headers.initialisers import compiled_in_bytes

        return compiled_in_bytes(text, path), "header"
    words = _words(text, path)
    form = form or _find_form(words, sizes, path)
    return (_hex_bytes(words, path) if form == "hex" else _word_bytes(words, form, path)), form


def _is_binary(data: bytes) -> bool:
    """UTF-16 counts as text, so that it is refused and not decoded as a struct."""
    return bool(_NOT_TEXT.search(data)) and not data.startswith((b"\xff\xfe", b"\xfe\xff"))


def _words(text: str, path: Path) -> list[str]:
    """The numbers, from among the quotes, brackets and comments that are pasted with them."""
    if run_info := _RUN_INFO.search(text):
        return [run_info[1].lower()]
    text = re.sub(r"(?:#|//).*", "", text)
    if quoted := re.findall(r'"([^"\n]*)"', text):
        # C++ joins the literals that follow each other, even in the middle of a number.
        text = (" " if re.search(r'"\s*[,;]\s*"', text) else "").join(quoted)
    words = re.findall(r"[^\s,;'\[\]{}()]+", text.lower())
    for word in words:
        if not re.fullmatch(r"[-+]?[0-9]+|(?:0x)?[0-9a-f]+", word):
            raise EmulatorError(f"{path} holds {word[:40]!r}, which is neither hex nor an integer")
    if not words:
        raise EmulatorError(f"{path} holds no numbers")
    return words


def _find_form(words: list[str], sizes: Collection[int], path: Path) -> Form:
    possible: dict[Form, int] = {}
    if all(re.fullmatch(r"0x..?", word) for word in words) or all(map(_HEX.fullmatch, words)):
        possible["hex"] = len(_hex_bytes(words, path))
    if all(map(_WORD.fullmatch, words)):
        if all(-(2**31) <= int(word, 0) < 2**32 and len(word) < 18 for word in words):
            possible["int32"] = 4 * len(words)
        possible["int64"] = 8 * len(words)
    if len(possible) < 2:
        is_decimal = len(words) > 1 and all(word.lstrip("+-").isdigit() for word in words)
        return next(iter(possible), "int64" if is_decimal else "hex")
    fitting = [
        form
        for form, length in possible.items()
        if any(length == size - size % WORD_SIZES.get(form, 1) for size in sizes)
    ]
    if len(fitting) != 1:
        readings = " or ".join(f"{form} ({length} bytes)" for form, length in possible.items())
        raise EmulatorError(
            f"{path} may be {readings}, for a struct of {' or '.join(map(str, sizes))} bytes; "
            "name its form"
        )
    return fitting[0]


def _hex_bytes(words: list[str], path: Path) -> bytes:
    if len(words) > 1 and any(word.startswith("0x") and len(word) > 4 for word in words):
        raise EmulatorError(f"{path} holds words, not bytes; its form is int64 or int32")
    digits = [word[2:].zfill(2) if word.startswith("0x") else word for word in words]
    for word in digits:
        if not _HEX.fullmatch(word):
            raise EmulatorError(f"{path} holds {word[:40]!r}, which is not pairs of hex digits")
    return bytes.fromhex("".join(digits))


def _word_bytes(words: list[str], form: Form, path: Path) -> bytes:
    size, data = WORD_SIZES[form], bytearray()
    for word in words:
        if not (_WORD.fullmatch(word) and -(256**size) // 2 <= int(word, 0) < 256**size):
            raise EmulatorError(f"{path} holds {word[:40]!r}, which is not an {form}")
        data += (int(word, 0) % 256**size).to_bytes(size, "little")
    return bytes(data)
