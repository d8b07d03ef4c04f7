"""Mmad's arithmetic, blocked as a BLAS would do it.

Both operands are first rewritten as 32-bit *words*, each holding as many neighbours along k as the
CPU multiplies at once. B is also turned, so that one vector has a word of each of 16 columns. A few
rows times a few strips of sums then stay in registers for the whole of k.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.cube.fractals import FRACTAL, L0C_ROW, SIDE, columns, padded, scratch
from aicore_emu.jit import host, lanes
from aicore_emu.jit.lanes import Lanes, traced, where
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import FAMILIES
from aicore_emu.numerics import formats

FROM_ZERO, FROM_L0C, FROM_BIAS = range(3)

_VECTOR = 4 * SIDE
_ROWS = 4
_PACKED_A_BYTES = 1 << 16
_DROPPED_BY_A2, _DROPPED_BY_950, _THE_950 = 12, 13, FAMILIES.index(Family.A950)
"""The bits of a float32's mantissa that HF32 lacks."""
_SIGN_BITS = 0x80808080 - (1 << 32)


def step_stride(a_steps: int, m: int) -> int:
    """The bytes from one block of a row of A to the next."""
    return BLOCK if a_steps == 0 else padded(m) * BLOCK if a_steps == 1 else FRACTAL


class _Method(NamedTuple):
    element: type
    """What a word is made of."""
    add_products: Callable[[Lanes, Lanes, Lanes], Lanes]
    """Sums, a word of A in every lane, and words of B. All are int32 lanes."""
    unsigned_a: bool = False
    """A is taken as 128 more than it is, so 128 times the sums of B's columns must come off."""


def _byte_products(sums: Lanes, a: Lanes, b: Lanes) -> Lanes:
    count = SIDE if host.has_feature("avx512vnni") else SIDE // 2
    name = f"llvm.x86.avx512.vpdpbusd.{32 * count}"
    parts = ([each[at : at + count] for each in (sums, a, b)] for at in range(0, SIDE, count))
    return lanes.concatenate([lanes.call(name, np.int32, count, *part) for part in parts])


def _pair_products(sums: Lanes, a: Lanes, b: Lanes) -> Lanes:
    products = a.view(np.int16).astype(np.int32) * b.view(np.int16).astype(np.int32)
    return sums + (products[0::2] + products[1::2])


def _float_products(exact: type) -> Callable[[Lanes, Lanes, Lanes], Lanes]:
    def add_products(*operands: Lanes) -> Lanes:
        sums, a, b = (each.view(np.float32).astype(exact) for each in operands)
        return (sums + a * b).astype(np.float32).view(np.int32)

    return add_products


def _method(dtype: DType) -> _Method:
    if dtype.is_float:
        exact = np.float64 if dtype == DType.float32 else np.float32
        return _Method(np.float32, _float_products(exact))
    if host.has_feature("avx512vnni") or host.has_feature("avxvnni"):
        return _Method(np.int8, _byte_products, unsigned_a=True)
    return _Method(np.int16, _pair_products)


@traced
def _round_vector(address: Lanes, dropped: Lanes, ties_away: Lanes) -> None:
    values, dropped = lanes.load(address, np.float32, SIDE), dropped.astype(np.int32)
    bits, unit = values.view(np.int32), (dropped * 0 + 1) << dropped
    up_at_tie = (bits >> dropped | ties_away.astype(np.int32)) & 1
    rounded = (bits + (unit >> 1) - 1 + up_at_tie) & -unit
    lanes.store(address, where(values == values, rounded, bits))


def _round_to_hf32(core: Core, address: int, length: int) -> None:
    dropped = _DROPPED_BY_950 if core.family == _THE_950 else _DROPPED_BY_A2
    for at in range(address, address + length, _VECTOR):
        _round_vector(at, dropped, int(core.hf32_ties_away))


@cache
def product_loop(dtype: DType) -> Callable[[Core], None]:
    element, add_products, unsigned_a = _method(dtype)
    is_float, per_block = dtype.is_float, 8 * BLOCK // dtype.bits
    per_word = 4 // np.dtype(element).itemsize
    block_words, per_vector = per_block // per_word, SIDE * per_word
    may_round = dtype == DType.float32
    panel = 4 if host.has_feature("avx512f") else 1

    def load(address: Lanes, count: int) -> Lanes:
        return formats.widen(formats.load_raw(address, dtype, count), dtype).astype(element)

    @traced
    def pack_block(target: Lanes, source: Lanes) -> None:
        packed = load(source, per_block).view(np.int32)
        lanes.store(target, packed ^ _SIGN_BITS if unsigned_a else packed)

    @traced
    def zeros() -> Lanes:
        return lanes.constant([0] * SIDE, np.int32)

    @traced
    def pack_fractal(target: Lanes, source: Lanes, valid: Lanes, excess: Lanes) -> Lanes:
        """Elements from `valid` on along k become 0. Float sums stop short of them instead."""
        vectors = []
        for first in range(0, SIDE * per_block, per_vector):
            values = load(source + first * dtype.bits // 8, per_vector)
            if not is_float:
                along_k = lanes.constant((first + np.arange(per_vector)) % per_block, element)
                values = where(along_k < valid.astype(element), values, 0)
            vectors.append(values.view(np.int32))
        for word, vector in enumerate(columns(vectors)):
            lanes.store(target + word * _VECTOR, vector)
            if unsigned_a:
                excess = add_products(excess, zeros() + _SIGN_BITS, vector)
        return excess

    @traced
    def store_negated(target: Lanes, excess: Lanes) -> None:
        lanes.store(target, -excess)

    def pack_strip(target: int, source: int, k: int, step_stride: int) -> None:
        """One vector for the integer sums to start from, then one for each word along k."""
        excess, at = zeros(), target + _VECTOR
        for first in range(0, k, per_block):
            excess = pack_fractal(at, source, min(k - first, per_block), excess)
            at, source = at + block_words * _VECTOR, source + step_stride
        store_negated(target, excess)

    def tile(strips: int) -> Callable[..., None]:
        places = [(row, strip) for row in range(_ROWS) for strip in range(strips)]

        def starts(start: Lanes, row_stride: Lanes, strip_stride: Lanes) -> list[Lanes]:
            addresses = (start + row * row_stride + strip * strip_stride for row, strip in places)
            return [lanes.load(address, np.int32, SIDE) for address in addresses]

        @traced
        def begin(b: Lanes, b_stride: Lanes, start: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
            return tuple(starts(*start) if is_float else starts(b, b * 0, b_stride))

        @traced
        def step(
            sums: tuple[Lanes, ...], a: Lanes, a_stride: Lanes, b: Lanes, b_stride: Lanes
        ) -> tuple[Lanes, ...]:
            left = [lanes.load(a + row * a_stride, np.int32) for row in range(_ROWS)]
            right = [lanes.load(b + strip * b_stride, np.int32, SIDE) for strip in range(strips)]
            return tuple(
                add_products(total, lanes.splat(left[row], SIDE), right[strip])
                for total, (row, strip) in zip(sums, places, strict=True)
            )

        @traced
        def finish(
            sums: tuple[Lanes, ...], c: Lanes, c_stride: Lanes, start: tuple[Lanes, ...]
        ) -> None:
            for total, first, (row, strip) in zip(sums, starts(*start), places, strict=True):
                result = total if is_float else total.intrinsic("sadd.sat", first)
                lanes.store(c + row * L0C_ROW + strip * c_stride, result)

        def multiply(
            c: int,
            c_stride: int,
            a: int,
            a_stride: int,
            b: int,
            b_stride: int,
            rows: int,
            count: int,
            start: tuple[int, int, int],
        ) -> None:
            for row in range(0, rows, _ROWS):
                own = start[0] + row * start[1], start[1], start[2]
                sums, left = begin(b, b_stride, own), a + row * a_stride
                for word in range(count):
                    sums = step(sums, left + 4 * word, a_stride, b + (word + 1) * _VECTOR, b_stride)
                finish(sums, c + row * L0C_ROW, c_stride, own)

        return multiply

    multiply_panel, multiply_strip = tile(panel), tile(1)

    def loop(core: Core) -> None:
        figures = core.figures.mmad
        m, k, strips = figures.m, figures.k, (figures.n + SIDE - 1) // SIDE
        a, b = core.accesses[figures.a_access].host, core.accesses[figures.b_access].host
        c, c_stride = core.accesses[0].host, padded(m) * L0C_ROW
        steps, count = (k + per_block - 1) // per_block, (k + per_word - 1) // per_word
        a_stride, b_stride = 4 * steps * block_words, (1 + steps * block_words) * _VECTOR
        band = min(_PACKED_A_BYTES // a_stride, m + _ROWS - 1) & -_ROWS
        packed_a, packed_b = scratch(band * a_stride), scratch(panel * b_stride)

        start, start_row, start_strip = scratch(_VECTOR), 0, 0
        store_negated(start, zeros())
        if figures.start == FROM_L0C:
            start, start_row, start_strip = c, L0C_ROW, c_stride
        elif figures.start == FROM_BIAS:
            start, start_strip = core.accesses[figures.start_access].host, L0C_ROW

        a_step = step_stride(figures.a_steps, m)
        for top in range(0, m, band):
            rows = min(band, m - top)
            for row in range(rows + _ROWS - 1 & -_ROWS):
                real = min(top + row, m - 1)
                source = a + real // SIDE * figures.a_steps * FRACTAL + real % SIDE * BLOCK
                target = packed_a + row * a_stride
                for step in range(steps):
                    pack_block(target + 4 * step * block_words, source + step * a_step)
            if may_round and core.hf32:
                _round_to_hf32(core, packed_a, band * a_stride)
            strip = 0
            while strip < strips:
                width = panel if strips - strip >= panel else 1
                for at in range(width):
                    source = b + (strip + at) * FRACTAL
                    pack_strip(packed_b + at * b_stride, source, k, strips * FRACTAL)
                if may_round and core.hf32:
                    _round_to_hf32(core, packed_b, width * b_stride)
                to = c + strip * c_stride + top * L0C_ROW
                own = start + top * start_row + strip * start_strip, start_row, start_strip
                if panel > 1 and width > 1:
                    multiply_panel(
                        to, c_stride, packed_a, a_stride, packed_b, b_stride, rows, count, own
                    )
                else:
                    multiply_strip(
                        to, c_stride, packed_a, a_stride, packed_b, b_stride, rows, count, own
                    )
                strip += width

    return loop
