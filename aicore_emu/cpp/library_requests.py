"""Answers what C++ host code asks of `aicore_emu.library`. See `aicore_host/ask.h`."""

import ctypes
import importlib
import inspect
import json
import struct
from enum import Enum
from functools import lru_cache
from operator import attrgetter
from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import TilingData


def answer(words: Any, soc: Chip) -> tuple[int, bool]:
    """Where the answer's bytes lie, and whether they are instead the text of a refusal."""
    reply, refused = _answer(ctypes.string_at(words[0]), soc)
    return ctypes.addressof(reply), refused


@lru_cache(maxsize=4096)
def _answer(question: bytes, soc: Chip) -> tuple[ctypes.Array[ctypes.c_char], bool]:
    """A sweep asks the same again and again. The cache also keeps the reply alive."""
    path, *given = json.loads(question)
    topic, _, name = path.partition(".")
    function = attrgetter(name)(importlib.import_module(f"aicore_emu.library.{topic}"))
    parameters = dict(inspect.signature(function, eval_str=True).parameters)
    arguments: dict[str, Any] = {"soc": soc} if parameters.pop("soc", None) else {}
    try:
        for parameter, value in zip(parameters.values(), given, strict=False):
            arguments[parameter.name] = _converted(value, parameter.annotation)
        return ctypes.create_string_buffer(_packed(function(**arguments))), False
    except (EmulatorError, ArithmeticError, ValueError) as error:
        return ctypes.create_string_buffer(f"{path} refuses {given}: {error}".encode()), True


def _converted(value: Any, wanted: Any) -> Any:
    if isinstance(wanted, type) and issubclass(wanted, bool | Enum):
        return wanted(value)
    return tuple(value) if isinstance(value, list) else value


def _packed(result: Any) -> bytes:
    if isinstance(result, TilingData):
        return result.to_bytes()
    if isinstance(result, tuple):
        return b"".join(map(_packed, result))
    return struct.pack("q", result)
