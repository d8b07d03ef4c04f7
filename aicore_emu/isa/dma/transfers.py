"""The loops that move bursts of bytes: plainly, with padding, or combining atomically with GM."""

from collections.abc import Callable

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.isa.common.look_ahead import expect_more, is_scattered, move_scattered
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import cold, exchange, fill_bytes, move_bytes, peek, poke
from aicore_emu.machine.hardware import Atomic, Memory
from aicore_emu.machine.propagation import copies
from aicore_emu.machine.queueing import Queueing, queueable
from aicore_emu.machine.state import POISON, Access, Core, Request
from aicore_emu.numerics import formats

_STEP = 16


def move(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    length = min(dst.length, src.length)
    if dst.memory == Memory.GM or src.memory == Memory.GM:
        in_gm = dst if dst.memory == Memory.GM else src
        if in_gm.last_length < in_gm.length:
            _move_cut(dst, src, in_gm.last_length)
            return
        if is_scattered(in_gm) and length == in_gm.length:
            move_scattered(dst, src, in_gm)
            return
        expect_more(core, in_gm)
    if dst.row_stride == length and src.row_stride == length:
        move_bytes(dst.host, src.host, dst.rows * length)
        return
    for row in range(dst.rows):
        move_bytes(dst.host + row * dst.row_stride, src.host + row * src.row_stride, length)


@cold
def _move_cut(dst: Access, src: Access, last_length: int) -> None:
    """The last burst runs past the end of its tensor, where the host has no memory."""
    last = dst.rows - 1
    for row in range(last):
        move_bytes(dst.host + row * dst.row_stride, src.host + row * src.row_stride, dst.length)
    target = dst.host + last * dst.row_stride
    move_bytes(target, src.host + last * src.row_stride, last_length)
    fill_bytes(target + last_length, POISON, dst.last_length - last_length)


queueable(move, Queueing.COPY)


def padding_propagation(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    for row in range(dst.rows):
        slot, burst = row * dst.row_stride + core.figures.padding.left, row * src.row_stride
        copies(core, dst, slot, src, burst, src.length)


def padding_loop(dtype: DType) -> Callable[[Core], None]:
    size = dtype.sizeof()
    element = np.dtype(f"i{size}").type

    @traced
    def encode(real: Lanes, whole: Lanes) -> Lanes:
        return formats.encode(real, whole, dtype).view(element).astype(np.int64)

    def fill(start: int, stop: int, bits: int) -> None:
        for address in range(start, stop, size):
            poke(address, element, bits)

    def loop(core: Core) -> None:
        dst, src = core.accesses[0], core.accesses[1]
        left, padded = core.figures.padding.left, core.figures.padding.gives_value
        if core.figures.padding.sets_register:
            core.pad = (
                core.scalar_int
                if core.figures.padding.from_bits
                else encode(core.scalar_float, core.scalar_int)
            )
        if dst.length == src.length:
            move(core)
            return
        if src.memory == Memory.GM:
            expect_more(core, src)
        for row in range(dst.rows):
            slot = dst.host + row * dst.row_stride
            if padded and not core.pad_set:
                fill_bytes(slot, POISON, dst.length)
            move_bytes(slot + left, src.host + row * src.row_stride, src.length)
            if core.pad_set or not padded:
                bits = core.pad if padded else peek(slot, element)
                fill(slot, slot + left, bits)
                fill(slot + left + src.length, slot + dst.length, bits)

    return queueable(loop, Queueing.PADDED_COPY)


def combining(operation: Atomic, dtype: DType, saturate: bool, count: int) -> lanes.Traced:
    compute = {
        Atomic.ADD: Lanes.__add__,
        Atomic.MAX: formats.maximum,
        Atomic.MIN: formats.minimum,
    }[operation]

    @traced
    def combine(target: Lanes, source: Lanes) -> None:
        raws = (formats.load_raw(address, dtype, count) for address in (target, source))
        wide = compute(*(formats.widen(raw, dtype) for raw in raws))
        formats.store_raw(target, formats.narrow(wide, dtype, saturate=saturate), dtype)

    return combine


def begin_atomic(core: Core, order_shows: bool) -> None:
    """The cores take turns only where their order shows, as in a float sum."""
    if order_shows and not core.has_turn:
        core.ask_host(Request.ATOMIC_ORDER)
    while exchange(core.atomic_lock, 1):
        pass


def end_atomic(core: Core) -> None:
    exchange(core.atomic_lock, 0)


def atomic_loop(operation: Atomic, dtype: DType, saturate: bool) -> Callable[[Core], None]:
    size = dtype.sizeof()
    adds_floats = operation == Atomic.ADD and dtype.is_float
    combine_many, combine_one = (combining(operation, dtype, saturate, n) for n in (_STEP, 1))

    def loop(core: Core) -> None:
        dst, src = core.accesses[0], core.accesses[1]
        begin_atomic(core, adds_floats)
        for row in range(dst.rows):
            target, source = dst.host + row * dst.row_stride, src.host + row * src.row_stride
            length = dst.last_length if row == dst.rows - 1 else dst.length
            bulk = length - length % (_STEP * size)
            for offset in range(0, bulk, _STEP * size):
                combine_many(target + offset, source + offset)
            for offset in range(bulk, length - size + 1, size):
                combine_one(target + offset, source + offset)
        end_atomic(core)

    return loop
