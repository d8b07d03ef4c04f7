"""What C++ kernels print. A core keeps its text, and the launch writes it out in core order."""

import ctypes
import math
import re
import struct
from collections.abc import Iterator, Sequence
from enum import IntEnum

import numpy as np

from aicore_emu.dtypes import DType, bytes_of
from aicore_emu.jit import words
from aicore_emu.jit.structs import address_of
from aicore_emu.jit.words import text_at, value_class
from aicore_emu.machine.hardware import Memory, Operand
from aicore_emu.machine.state import Core, Request

_MOST_CHARACTERS = 1 << 20
"""Of one core, so that a loop which never ends cannot fill the host's memory."""
_CONVERSION = re.compile(
    r"%(?P<flags>[-+ #0]*\d{0,4}(?:\.\d{0,4})?)[hljztL]*(?P<letter>[diuoxXcspfFeEgG%])"
)


class PrintedType(IntEnum):
    """As in `cpp/include/ascendc/debugging.h`."""

    SIGNED = 0
    UNSIGNED = 1
    FLOAT = 2
    TEXT = 3


@value_class
class Message:
    format: int
    """The address of a format for printf."""
    values: int
    """The address of `count` triples of words: a `PrintedType`, a size and the bits."""
    count: int

    def text(self) -> str:
        """As C's printf, but each value keeps its own type, so no conversion can misread one."""
        pending = struct.iter_unpack("3q", ctypes.string_at(self.values, 24 * self.count))

        def convert(conversion: re.Match[str]) -> str:
            flags, letter = conversion.groups()
            if letter == "%":
                return letter
            value = next(pending, None)
            return _converted(flags, letter, *value) if value else conversion[0]

        text = _CONVERSION.sub(convert, text_at(self.format))
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


@value_class
class Dump:
    tensor: Operand
    label: int
    count: int
    shape: int
    """The address of `rank` words."""
    rank: int

    def text(self, host_address: int) -> str:
        dtype, memory = DType(self.tensor.dtype), Memory(self.tensor.memory)
        shape = struct.unpack(f"{self.rank}q", ctypes.string_at(self.shape, 8 * self.rank))
        return (
            f"DumpTensor: desc={self.label}, addr={self.tensor.start >> 3:#x}, data_type={dtype}, "
            f"position={memory}, dump_size={self.count}\n"
            f"{_elements(host_address, dtype, max(self.count, 0), shape)}\n"
        )


class Printed:
    """The output of one core."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.room = _MOST_CHARACTERS

    def serve(self, core: Core) -> None:
        """Meets `Request.PRINT` and `Request.DUMP`."""
        if not self.room:
            return
        if core.request == Request.PRINT:
            text = words.read(Message, address_of(core.operands)).text()
        else:
            text = words.read(Dump, address_of(core.operands)).text(core.request_value)
        self.parts.append(text[: self.room])
        self.room = max(self.room - len(text), 0)
        if not self.room:
            self.parts.append(
                f"\n(the rest is left out: a core prints {_MOST_CHARACTERS} characters)\n"
            )


def failed_assertion(core: Core) -> str:
    """The message of `Request.FAIL`."""
    said = words.read(Message, address_of(core.operands)).text().strip()
    return f"the assertion {text_at(core.request_value)} failed" + (f": {said}" if said else "")


def _converted(flags: str, letter: str, kind: int, size: int, bits: int) -> str:
    if kind == PrintedType.TEXT and letter != "p":
        return f"%{flags}s" % (text_at(bits) if bits else "(null)")
    if kind == PrintedType.FLOAT:
        (real,) = struct.unpack("d", struct.pack("q", bits))
        return f"%{flags}{letter if letter in 'fFeEgG' else 'f'}" % real
    if kind != PrintedType.SIGNED or letter in "uoxXp":
        bits %= 1 << 8 * max(size, 4)  # as after C's promotion to int
    if letter == "c":
        return f"%{flags}c" % (bits & 0xFF)
    if letter == "p":
        return f"%#{flags}x" % bits
    return f"%{flags}{'d' if letter == 's' else letter}" % bits


def _elements(address: int, dtype: DType, count: int, shape: Sequence[int]) -> str:
    """The elements at a host address. Where `shape` holds more than `count`, they are dashes."""
    data = np.frombuffer(ctypes.string_at(address, bytes_of(count, dtype)), dtype.storage)
    if dtype is DType.int4:
        halves = np.stack([data << 4, data], axis=-1).view(np.int8) >> 4
        data = halves.reshape(-1)[:count]
    is_real = dtype.is_float and dtype is not DType.hifloat8
    texts = [f"{v:f}" for v in data.astype(float)] if is_real else list(map(str, data.tolist()))
    if not shape or min(shape) < 1 or math.prod(shape) > _MOST_CHARACTERS:
        return f"[{', '.join(texts)}]"
    return _nested(iter(texts), shape)


def _nested(texts: Iterator[str], shape: Sequence[int]) -> str:
    if not shape:
        return next(texts, "-")
    separator = ",\n" if len(shape) > 1 else ","
    return f"[{separator.join(_nested(texts, shape[1:]) for _ in range(shape[0]))}]"
