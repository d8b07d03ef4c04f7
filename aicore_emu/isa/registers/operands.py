"""Registers as kernels hold them, and as a step reads and writes them."""

import ctypes
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from aicore_emu.dtypes import DType, Named
from aicore_emu.isa.common.addressing import Number
from aicore_emu.jit import lanes, words
from aicore_emu.jit.lanes import Lanes, where
from aicore_emu.machine.forms import Call
from aicore_emu.machine.registers import MIXED, REGISTER_SIZE, WIDTH, Register, place_of
from aicore_emu.numerics import formats

_CODE, _CODES = Register.code.offset, Register.codes.offset  # type: ignore[attr-defined]


class MaskMergeMode(Named):
    UNKNOWN = 0
    MERGING = 1
    ZEROING = 2


@dataclass(frozen=True)
class VectorRegister:
    address: int
    dtype: DType
    pair: bool

    def reinterpret_cast(self, dtype: DType) -> "VectorRegister":
        """The same register as another dtype. Of a pair, the first."""
        return VectorRegister(self.address, dtype, False)

    def high_halves(self, dtype: DType) -> "VectorRegister":
        """The second register of a pair."""
        if not self.pair:
            raise TypeError("only a pair of registers has a second one")
        return VectorRegister(self.address + REGISTER_SIZE, dtype, False)

    def numpy(self) -> np.ndarray:
        """A copy of the contents, for looking at. Only where the kernel runs as Python."""
        starts = (self.address + index * REGISTER_SIZE for index in range(1 + self.pair))
        parts = [np.frombuffer(ctypes.string_at(start, WIDTH), np.uint32) for start in starts]
        return np.stack(parts, axis=1).ravel().view(self.dtype.storage)


@dataclass(frozen=True)
class MaskRegister:
    address: int

    def numpy(self) -> np.ndarray:
        """A copy of its 256 bits, for looking at. Only where the kernel runs as Python."""
        return np.frombuffer(ctypes.string_at(self.address, WIDTH), np.uint8) & 1 != 0


@dataclass(frozen=True)
class UnalignRegister:
    address: int


def unsigned(size: int) -> np.dtype:
    return np.dtype(f"u{size}")


def interleave(first: Lanes, second: Lanes) -> Lanes:
    count = first.count
    order = [lane // 2 + lane % 2 * count for lane in range(2 * count)]
    return lanes.concatenate([first, second])[order]


def stretch(values: Lanes, count: int) -> Lanes:
    """Each lane is repeated, until there are `count`."""
    return values[[lane * values.count // count for lane in range(count)]]


def enabled(mask: Lanes, count: int) -> Lanes:
    """From the 256 bytes of a mask, a bool for each of `count` elements."""
    return mask.view(unsigned(WIDTH // count)) & 1 != 0


def mask_codes(codes: Lanes, count: int) -> Lanes:
    """From the codes of a mask, those of the bits that `enabled` looks at."""
    return codes[:: WIDTH // count]


def worst(codes: Lanes, count: int) -> Lanes:
    """One uint8 code for each of `count` equal parts: the highest in that part."""
    codes = codes.view(np.uint8)
    while codes.count > count:
        codes = lanes.larger(codes[0::2], codes[1::2])
    return stretch(codes, count)


def codes_at(code: Lanes, address: Lanes, count: int) -> Lanes:
    """The codes of `count` bytes, from a `Register.code` and the address of its `codes`."""
    uniform = lanes.splat(code.astype(np.uint8), count)
    return where(code == MIXED, lanes.load(address, np.uint8, count), uniform)


def code_of(codes: Lanes) -> Lanes:
    """The `Register.code` that goes with these."""
    return where((codes.view(np.uint8) != 0).any(), lanes.constant(MIXED, np.int64), 0)


class Field(NamedTuple):
    """A field of a form, as traced code finds it. `record` is the address of the operands."""

    kind: str
    """The name of its class."""
    word: int
    dtype: DType = DType.uint8
    pair: bool = False

    @classmethod
    def of(cls, call: Call, name: str, scalar: DType = DType.uint8) -> "Field":
        """A `Number` is converted to `scalar`."""
        layout, value = words.words(call.op.__class__), getattr(call.op, name)
        word = next(index for index, each in enumerate(layout) if each.path[0] == name)
        if isinstance(value, VectorRegister):
            return cls("VectorRegister", word, value.dtype, value.pair)
        kind = type(value).__name__
        return cls(kind, word, scalar) if isinstance(value, Number) else cls(kind, word)

    @property
    def is_mask(self) -> bool:
        return self.kind == "MaskRegister"

    @property
    def places(self) -> tuple[int, ...]:
        if self.kind not in ("VectorRegister", "MaskRegister"):
            return ()
        return tuple(place_of(self.word, second) for second in (False, True)[: 1 + self.pair])

    @property
    def size(self) -> int:
        return WIDTH * (1 + self.pair)

    @property
    def lane_count(self) -> int:
        return self.size // self.dtype.sizeof()

    def as_bytes(self) -> "Field":
        """For a step that only moves bytes, so that all dtypes share its code."""
        return self._replace(dtype=DType[f"uint{self.dtype.bits}"] if self.pair else DType.uint8)

    def number(self, record: Lanes, later: int = 0, dtype: Any = np.int64) -> Lanes:
        return lanes.load(record + words.WORD * (self.word + later), dtype)

    def values(self, record: Lanes) -> Lanes:
        """Raw lanes; for a mask, 256 bytes; for a number, a scalar."""
        if self.kind == "Number":
            real, whole = self.number(record, 0, np.float64), self.number(record, 1)
            return formats.encode(real, whole, self.dtype)
        if not self.places:
            return self.number(record)
        parts = [lanes.load(address, np.uint8, WIDTH) for address in self._addresses(record)]
        return self._joined(parts).view(formats.raw_type(self.dtype))

    def codes(self, record: Lanes) -> Lanes:
        """A code in each byte, in unsigned lanes as wide as those of `values`."""
        parts = [
            codes_at(lanes.load(address + _CODE, np.int64), address + _CODES, WIDTH)
            for address in self._addresses(record)
        ]
        return self._joined(parts).view(unsigned(self.dtype.sizeof()))

    def write(self, record: Lanes, values: Lanes) -> None:
        for address, part in zip(self._addresses(record), self._split(values), strict=True):
            lanes.store(address, part)

    def write_codes(self, record: Lanes, codes: Lanes) -> None:
        """Fewer codes than bytes are stretched."""
        parts = self._split(stretch(codes.view(np.uint8), self.size))
        for address, part in zip(self._addresses(record), parts, strict=True):
            lanes.store(address + _CODES, part)
            lanes.store(address + _CODE, code_of(part))

    def _addresses(self, record: Lanes) -> list[Lanes]:
        return [self.number(record) + index * REGISTER_SIZE for index in range(1 + self.pair)]

    def _joined(self, parts: list[Lanes]) -> Lanes:
        if not self.pair:
            return parts[0]
        return interleave(*(part.view(unsigned(self.dtype.sizeof() // 2)) for part in parts))

    def _split(self, values: Lanes) -> list[Lanes]:
        if values.count * values.dtype.itemsize != self.size:
            raise TypeError(f"{values.count} lanes of {values.dtype} do not fill {self.size} B")
        if not self.pair:
            return [values]
        halves = values.view(unsigned(self.dtype.sizeof() // 2))
        return [halves[0::2], halves[1::2]]
