"""Aligned stores of vector and mask registers, in their distributions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aicore_emu.dtypes import Named
from aicore_emu.isa.common import rules
from aicore_emu.isa.registers import transfers
from aicore_emu.isa.registers.loads import MaskDist
from aicore_emu.isa.registers.operands import (
    Field,
    MaskRegister,
    VectorRegister,
    enabled,
    interleave,
    mask_codes,
    stretch,
    unsigned,
    worst,
)
from aicore_emu.isa.registers.steps import register_instruction
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import cold
from aicore_emu.jit.structs import address_of
from aicore_emu.machine import dry_run
from aicore_emu.machine.forms import Call, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import BLOCK, Operand
from aicore_emu.machine.registers import WIDTH, Step, Work, file_of, register_at
from aicore_emu.machine.state import Core


class StoreDist(Named):
    DIST_NORM_B8 = 0
    DIST_NORM_B16 = 1
    DIST_NORM_B32 = 2
    DIST_FIRST_ELEMENT_B8 = 3
    DIST_FIRST_ELEMENT_B16 = 4
    DIST_FIRST_ELEMENT_B32 = 5
    DIST_PACK_B16 = 6
    DIST_PACK_B32 = 7
    DIST_INTLV_B8 = 8
    DIST_INTLV_B16 = 9
    DIST_PACK_B64 = 10
    DIST_INTLV_B32 = 11
    DIST_PACK4_B32 = 12
    DIST_MRG4CHN_B8 = 13
    DIST_MRG2CHN_B8 = 14
    DIST_MRG2CHN_B16 = 15
    DIST_NORM = 16


class Packing(NamedTuple):
    """How registers become `number` adjacent elements of UB, each of `size` bytes."""

    number: int
    size: int
    alignment: int
    heeds_mask: bool
    arrange: Callable[..., Lanes]
    arrange_codes: Callable[..., Lanes] | None = None
    """Where it is not the same."""


def _low_parts(total: int, size: int, kept: int) -> Packing:
    wide, narrow = unsigned(size), unsigned(kept)
    return Packing(total // size, kept, BLOCK, True, lambda src: src.view(wide).astype(narrow))


def _first(size: int) -> Packing:
    return Packing(1, size, size, False, lambda src: src.view(unsigned(size))[:1])


def _alternating(size: int) -> Packing:
    def arrange(*sources: Lanes) -> Lanes:
        return interleave(*(source.view(unsigned(size)) for source in sources))

    return Packing(2 * WIDTH // size, size, BLOCK, False, arrange)


def bits_of_mask(step: int) -> Packing:
    """Every `step`-th bit."""
    length = WIDTH // 8 // step
    return Packing(
        length,
        1,
        length,
        False,
        lambda mask: enabled(mask, 8 * length).view(np.uint8),
        lambda codes: worst(mask_codes(codes, 8 * length), length),
    )


def _packing(call: Call) -> Packing | None:
    op = call.op
    if isinstance(op, StoreMask):
        steps = {MaskDist.DIST_NORM: 1, MaskDist.DIST_PACK: 2}
        return bits_of_mask(steps[op.dist]) if op.dist in steps else None
    kind, _, bits = op.dist.name.removeprefix("DIST_").partition("_B")
    size = int(bits) // 8 if bits else op.dst.dtype.sizeof()
    if "CHN" in kind:
        raise not_emulated(f"{call.name} with {op.dist}")
    if isinstance(op, StoreTwo):
        return _alternating(size) if kind == "INTLV" and not op.src0.pair | op.src1.pair else None
    total = Field.of(call, "src").size
    if op.src.pair and size != op.src.dtype.sizeof():
        return None
    if kind == "FIRST_ELEMENT":
        return _first(size)
    shrinks = {"NORM": 1, "PACK": 2, "PACK4": 4}
    return _low_parts(total, size, size // shrinks[kind]) if kind in shrinks else None


def store_step(call: Call, packing: Packing, *names: str) -> Step:
    """From the registers named to the field `dst`."""
    rules.require_ub(call, "dst", call.op.dst)
    sources = tuple(Field.of(call, name).as_bytes() for name in names)
    count, size, alignment, heeds_mask, arrange, arrange_codes = packing
    mask = Field.of(call, "mask") if heeds_mask else None
    places = tuple(place for field in (*sources, mask) if field for place in field.places)
    length, first = count * size, sources[0].word

    def chosen(record: Lanes, dry: Lanes) -> Lanes:
        """A dry run leaves out the lanes of a mask that it does not know."""
        if mask is None:
            return lanes.constant([1] * count, np.uint8) != 0
        on = enabled(mask.values(record), count)
        known = lambda: on & (mask_codes(mask.codes(record), count) == 0)  # noqa: E731
        return lanes.branch(dry, known, lambda: on)

    @traced
    def span(record: Lanes, dry: Lanes) -> tuple[Lanes, Lanes]:
        return transfers.span_of(chosen(record, dry), size)

    @traced
    def store(record: Lanes, address: Lanes, dry: Lanes) -> None:
        values = arrange(*(source.values(record) for source in sources))
        transfers.store_where(address, chosen(record, dry), values)

    @traced
    def note_codes(record: Lanes, transfer: Lanes, dry: Lanes) -> None:
        on = chosen(record, dry)
        codes = (arrange_codes or arrange)(*(source.codes(record) for source in sources))
        codes = codes.view(np.uint8)
        if mask:
            doubts = mask_codes(mask.codes(record), count)
            on, codes = on | (doubts != 0), lanes.larger(codes, stretch(doubts, length))
        transfers.note_stored(transfer, stretch(on, length), codes)

    @cold
    def follow(core: Core, start: int) -> None:
        transfer, after = file_of(core).transfer, 0
        for place in places:
            after = max(after, register_at(core, place).after)
        note_codes(address_of(core.operands), address_of(transfer), core.dry)
        transfer.start, transfer.stop = start, start + length
        transfers.follow(core, core.operands[first], after)

    def run(core: Core) -> None:
        dst, record = transfers.pointer_at(core, 0), address_of(core.operands)
        low, high = span(record, core.dry)
        start = dst.start >> 3
        if low < high:
            transfers.require_aligned(core, dst, alignment)
            transfers.reach(core, dst, start + low, start + high, True)
            transfers.require_in_ub(core, dst, start)
            store(record, transfers.in_ub(core, start), core.dry)
            if file_of(core).follows:
                follow(core, start)
        elif core.known_count:
            dry_run.forget(core, start, start + length)

    return Step(run, Work(stores=1 + (length > WIDTH)))


@form_class
class Store:
    dst: Operand
    src: VectorRegister
    mask: MaskRegister
    dist: StoreDist = StoreDist.DIST_NORM


@form_class
class StoreTwo:
    dst: Operand
    src0: VectorRegister
    src1: VectorRegister
    mask: MaskRegister
    dist: StoreDist


@form_class
class StoreMask:
    dst: Operand
    src: MaskRegister
    dist: MaskDist = MaskDist.DIST_NORM


def decode_store(call: Call) -> Step:
    if packing := _packing(call):
        names = ("src0", "src1") if isinstance(call.op, StoreTwo) else ("src",)
        return store_step(call, packing, *names)
    raise not_on_chip(call, f"run {call.name} with {call.op.dist} on these registers")


store_align = register_instruction(
    "store_align",
    "StoreAlign",
    "Store the enabled elements at an aligned address",
    Store,
    StoreTwo,
    StoreMask,
    decode=decode_store,
)
