"""A tiling struct as a kernel sees it: each field is read from the bytes when it is used."""

import math
from functools import cache
from typing import Any

import numpy as np

from aicore_emu.errors import FaultKind
from aicore_emu.jit.primitives import peek, poke
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Cost, Variant
from aicore_emu.machine.instruction import Instruction, routine
from aicore_emu.machine.state import Core
from aicore_emu.tiling.layout import Layout
from aicore_emu.tiling.scalars import Scalar


@value_class
class _View:
    _address: int
    _marks: int
    """A byte for each byte of the struct, set at the start of every field that is read."""


@cache
def view_class(layout: Layout) -> type:
    properties = {f.name: _property(_reader(f.type, f.shape), f.offset) for f in layout.fields}
    return value_class(type(layout.name, (_View,), properties))


def _property(read: Any, offset: int) -> property:
    def field(view: _View) -> Any:
        return read(view._address + offset, view._marks + offset)

    return property(field)


@cache
def _reader(kind: Scalar | Layout, shape: tuple[int, ...]) -> Any:
    """Makes the value, or the view, that lies at an address."""
    if shape:
        return _array_class(_reader(kind, shape[1:]), shape[0], kind.size * math.prod(shape[1:]))
    if isinstance(kind, Layout):
        return view_class(kind)
    stored = np.uint8 if kind.name == "bool" else kind.dtype.type

    def read(address: int, mark: int) -> Any:
        if not peek(mark, np.uint8):  # cores share the marks, so most only read them
            poke(mark, np.uint8, 1)
        return peek(address, stored)

    return read


def _array_class(read: Any, length: int, stride: int) -> type:
    @value_class
    class TilingArray(_View):
        def __len__(self) -> int:
            return length

        @routine
        def __getitem__(self, index: int) -> Any:
            _check_index(index, length)
            return read(self._address + index * stride, self._marks + index * stride)

    return TilingArray


@value_class
class Subscript:
    index: int
    length: int

    def plan(self, core: Core) -> None:
        if self.index < 0 or self.index >= self.length:
            core.fail(OUTSIDE_ARRAY, self.index, self.length)


_check_index: Instruction[None] = Instruction(
    "a tiling array", "", "", Subscript, decode=lambda _: Variant(cost=Cost.NONE)
)


OUTSIDE_ARRAY = Check(FaultKind.GM_OVERRUN, "element {a} is read of a tiling array of {b}")
