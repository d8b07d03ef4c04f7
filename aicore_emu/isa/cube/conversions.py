"""Fixpipe's loop: each row of a strip of L0C is converted, and stored where the layout says."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from aicore_emu.dtypes import DType, Named
from aicore_emu.errors import FaultKind
from aicore_emu.isa.cube.fractals import L0C_ROW, SIDE, scratch
from aicore_emu.isa.cube.quantisation import QuantModes, has_legal_scale
from aicore_emu.isa.dma import transfers
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, larger, smaller, traced, where
from aicore_emu.jit.primitives import move_bytes, peek, poke
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import BLOCK, Atomic
from aicore_emu.machine.propagation import depends
from aicore_emu.machine.state import Access, Core
from aicore_emu.numerics import formats
from aicore_emu.numerics.formats import RoundMode
from aicore_emu.numerics.quantisation_words import (
    OFFSET_AT,
    SCALE_MASK,
    SHIFT_AT,
    SHIFTS_AT,
    SIGNED_AT,
)

_BAND = 8
_NEVER_WRITTEN = -1
"""A word of the bytes that fresh memory holds."""


class Layout(Named):
    ND = 0
    NZ = 1
    SPLIT = 2
    """Strips of 8 float32 columns."""
    MERGED = 3
    """Strips of 32 8-bit columns. An odd last group of 16 stays as narrow as it is."""


class Conversion(NamedTuple):
    source: DType
    target: DType
    scaled: bool
    saturate: bool
    atomic: Atomic
    saturate_sums: bool = False
    """Of the atomic operation, which is arithmetic and not a conversion."""

    @classmethod
    def of(
        cls, mode: QuantModes, source: DType, target: DType, saturate: bool, atomic: Atomic
    ) -> "Conversion":
        """Whatever makes no difference is left out, so that more instructions share a loop."""
        if target == DType.uint8:  # the word says which, not the dtype
            target = DType.int8
        saturate = saturate and target.bits == 16
        return cls(source, target, mode >= QuantModes.DEQF16, saturate, atomic)


def _place(core: Core, dst: Access, size: int, strip: int) -> tuple[int, int]:
    """Where a strip of L0C starts in dst, and the bytes from one of its rows to the next."""
    layout = core.figures.fixpipe.layout
    if layout == Layout.ND:
        return strip * SIDE * size, dst.row_stride
    if layout == Layout.NZ:
        return strip * dst.row_stride, SIDE * size
    if layout == Layout.SPLIT:
        return 2 * strip * dst.row_stride, BLOCK
    alone = (strip & -2) * SIDE + SIDE == core.figures.fixpipe.columns
    return strip // 2 * dst.row_stride + (strip & 1) * SIDE, SIDE if alone else BLOCK


def _field(high: Lanes, at: int, width: int = 1) -> Lanes:
    return high >> (at - 32) & ((1 << width) - 1)


@traced
def read_words(address: Lanes, shifts: Lanes) -> tuple[Lanes, ...]:
    """For 16 columns: the scale, the shift and its limits, the offset, and the least result."""
    halves = lanes.load(address, np.int32, 2 * SIDE)
    low, high = halves[0::2], halves[1::2]
    scale = (low & (SCALE_MASK - (1 << 32))).view(np.float32)
    shifted = _field(high, SHIFTS_AT) & shifts.astype(np.int32)
    shift = shifted * (_field(high, SHIFT_AT, 4) + 1)
    most = (2**31 - 1) >> (16 * shifted)
    offset = (_field(high, OFFSET_AT, 9) ^ 256) - 256
    return scale, shift, most, offset, -128 * _field(high, SIGNED_AT)


def convert_values(how: Conversion, values: Lanes, words: tuple[Lanes, ...], relu: Lanes) -> Lanes:
    scale, shift, most, offset, least = words
    dropped = (values < 0) & (relu != 0)
    if how.scaled:
        if not how.source.is_float:
            values = smaller(larger(values >> shift, ~most), most).astype(np.float32)
        values = values * scale
    values = where(dropped, 0, values)
    if how.target.bits > 8:
        return formats.narrow(values, how.target, saturate=how.saturate)
    rounded = formats.integral(where(values == values, values, 0), RoundMode.CAST_RINT)
    whole = smaller(larger(rounded, -256), 255).astype(np.int32) + offset
    return smaller(larger(whole, least), least + 255).astype(np.int8)


def _check_scales(core: Core, words: Access) -> None:
    """A word that was never written is left to the full checks, since its column may be padding."""
    for column in range(core.figures.fixpipe.columns):
        word = peek(words.host + 8 * column, np.int64)
        if not has_legal_scale(word) and word != _NEVER_WRITTEN:
            core.fail(ILLEGAL_COLUMN_SCALE, column, word & SCALE_MASK, buffer=words.buffer)


@cache
def conversion_loop(how: Conversion) -> Callable[[Core], None]:
    size, source_type = how.target.sizeof(), formats.raw_type(how.source)
    atomic = how.atomic != Atomic.NONE
    adds_floats = how.atomic == Atomic.ADD and how.target.is_float

    @traced
    def convert(target: Lanes, source: Lanes, words: tuple[Lanes, ...], relu: Lanes) -> None:
        values = lanes.load(source, source_type, SIDE)
        lanes.store(target, convert_values(how, values, words, relu))

    if atomic:
        combine = transfers.combining(how.atomic, how.target, how.saturate_sums, 1)

        def put(target: int, source: int, length: int) -> None:
            for at in range(0, length, size):
                combine(target + at, source + at)

    else:

        def put(target: int, source: int, length: int) -> None:
            move_bytes(target, source, length)

    def convert_band(
        core: Core, to: int, source: int, top: int, words: int, word_stride: int, spare: int
    ) -> None:
        figures = core.figures.fixpipe
        dst, n, relu = core.accesses[figures.dst_access], figures.columns, figures.relu
        # Row-major output is written a few rows at a time, to stay in the CPU's cache.
        bottom = min(top + _BAND, figures.rows) if figures.layout == Layout.ND else figures.rows
        piece = BLOCK if figures.layout == Layout.SPLIT else SIDE * size
        for strip in range((n + SIDE - 1) // SIDE):
            decoded = read_words(words + strip * word_stride, figures.shifts)
            offset, step = _place(core, dst, size, strip)
            target, first = to + offset, source + strip * figures.pitch
            length = min(n - strip * SIDE, SIDE) * size
            if length == SIDE * size and piece == length and not atomic:
                for row in range(top, bottom):
                    convert(target + row * step, first + row * L0C_ROW, decoded, relu)
                continue
            for row in range(top, bottom):
                convert(spare, first + row * L0C_ROW, decoded, relu)
                put(target + row * step, spare, min(length, piece))
                if length > piece:
                    put(target + row * step + dst.row_stride, spare + piece, piece)

    def loop(core: Core) -> None:
        figures = core.figures.fixpipe
        dst, src = core.accesses[figures.dst_access], core.accesses[figures.dst_access + 1]
        spare, words, word_stride = scratch(L0C_ROW), scratch(8 * SIDE), 0
        for column in range(SIDE):
            poke(words + 8 * column, np.int64, core.scalar_int)
        if figures.dst_access:
            _check_scales(core, core.accesses[0])
            words, word_stride = core.accesses[0].host, 8 * SIDE
        if atomic:
            transfers.begin_atomic(core, adds_floats)
        for matrix in range(dst.planes):
            to, source = dst.host + matrix * dst.plane_stride, src.host + matrix * src.plane_stride
            for top in range(0, figures.rows if figures.layout == Layout.ND else 1, _BAND):
                convert_band(core, to, source, top, words, word_stride, spare)
        if atomic:
            transfers.end_atomic(core)

    return loop


def propagation(core: Core) -> None:
    """Each result depends on its own element of L0C, and on its column's word."""
    figures = core.figures.fixpipe
    dst, whole_strips = core.accesses[figures.dst_access], figures.columns // SIDE
    size = dst.element_size
    for column in range(figures.columns):
        strip, lane = column // SIDE, column % SIDE
        offset, step = _place(core, dst, size, strip)
        offset += lane * size
        if figures.layout == Layout.SPLIT and lane >= SIDE // 2:
            offset += dst.row_stride - BLOCK
        in_whole = strip < whole_strips
        src = core.accesses[figures.dst_access + 1 if in_whole else core.access_count - 1]
        first = 4 * lane + (strip * figures.pitch if in_whole else 0)
        for matrix in range(dst.planes):
            for row in range(figures.rows):
                target = matrix * dst.plane_stride + offset + row * step
                source = matrix * src.plane_stride + first + row * L0C_ROW
                depends(core, dst, target, size, src, source, 4)
                if figures.dst_access:
                    depends(core, dst, target, size, core.accesses[0], 8 * column, 8)


ILLEGAL_COLUMN_SCALE = Check(
    FaultKind.FIELD_RANGE,
    "the scale of column {a} in {buffer} has the bits {b:#010x}, which are infinite, NaN or "
    "subnormal",
    "pack float32 scales with trans_quant_param, and give columns of padding a word of 0",
)
