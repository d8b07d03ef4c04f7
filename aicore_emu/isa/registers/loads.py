"""Aligned loads of vector and mask registers, in their distributions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aicore_emu.dtypes import Named
from aicore_emu.isa.common import rules
from aicore_emu.isa.registers import transfers
from aicore_emu.isa.registers.operands import (
    Field,
    MaskRegister,
    VectorRegister,
    stretch,
    unsigned,
)
from aicore_emu.isa.registers.steps import register_instruction
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import inlined
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.forms import Call, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import BLOCK, Operand
from aicore_emu.machine.registers import MIXED, WIDTH, Step, Work, file_of, register_at
from aicore_emu.machine.state import Core


class LoadDist(Named):
    DIST_NORM = 0
    DIST_BRC_B8 = 1
    DIST_BRC_B16 = 2
    DIST_BRC_B32 = 3
    DIST_US_B8 = 6
    DIST_US_B16 = 7
    DIST_DS_B8 = 8
    DIST_DS_B16 = 9
    DIST_BDINTLV = 10
    DIST_DINTLV_B8 = 11
    DIST_DINTLV_B16 = 12
    DIST_UNPACK_B8 = 13
    DIST_UNPACK_B16 = 14
    DIST_BLK = 15
    DIST_E2B_B16 = 16
    DIST_E2B_B32 = 17
    DIST_UNPACK_B32 = 18
    DIST_DINTLV_B32 = 19
    DIST_UNPACK4_B8 = 20
    DIST_SPLT4CHN_B8 = 21
    DIST_SPLT2CHN_B8 = 22
    DIST_SPLT2CHN_B16 = 23


class MaskDist(Named):
    DIST_NORM = 0
    DIST_US = 1
    DIST_DS = 2
    DIST_PACK = 3


class Spread(NamedTuple):
    """How `length` bytes of UB fill the registers."""

    length: int
    alignment: int
    arrange: Callable[[Lanes], tuple[Lanes, ...]]
    arrange_codes: Callable[[Lanes], tuple[Lanes, ...]] | None = None
    """Where it is not the same."""


def whole(size: int, alignment: int = BLOCK) -> Spread:
    return Spread(size, alignment, lambda data: (data,))


def _repeating(size: int, length: int, alignment: int) -> Spread:
    return Spread(
        length, alignment, lambda data: (stretch(data.view(unsigned(size)), WIDTH // size),)
    )


def _widening(size: int, factor: int) -> Spread:
    narrow, wide = unsigned(size), unsigned(size * factor)
    return Spread(WIDTH // factor, BLOCK, lambda data: (data.view(narrow).astype(wide),))


def _alternating(size: int, results: int) -> Spread:
    def arrange(data: Lanes) -> tuple[Lanes, ...]:
        return tuple(data.view(unsigned(size))[first::2] for first in range(results))

    return Spread(2 * WIDTH, BLOCK, arrange)


_TO_ONE = {
    LoadDist.DIST_NORM: whole(WIDTH),
    LoadDist.DIST_BRC_B8: _repeating(1, 1, 1),
    LoadDist.DIST_BRC_B16: _repeating(2, 2, 2),
    LoadDist.DIST_BRC_B32: _repeating(4, 4, 4),
    LoadDist.DIST_US_B8: _repeating(1, WIDTH // 2, BLOCK),
    LoadDist.DIST_US_B16: _repeating(2, WIDTH // 2, BLOCK),
    LoadDist.DIST_E2B_B16: _repeating(2, 16, 16),
    LoadDist.DIST_E2B_B32: _repeating(4, 32, 32),
    LoadDist.DIST_DS_B8: _alternating(1, 1),
    LoadDist.DIST_DS_B16: _alternating(2, 1),
    LoadDist.DIST_UNPACK_B8: _widening(1, 2),
    LoadDist.DIST_UNPACK_B16: _widening(2, 2),
    LoadDist.DIST_UNPACK_B32: _widening(4, 2),
    LoadDist.DIST_UNPACK4_B8: _widening(1, 4),
    LoadDist.DIST_BLK: Spread(BLOCK, BLOCK, lambda data: (lanes.concatenate([data] * 8),)),
}
_TO_TWO = {
    LoadDist.DIST_DINTLV_B8: _alternating(1, 2),
    LoadDist.DIST_DINTLV_B16: _alternating(2, 2),
    LoadDist.DIST_DINTLV_B32: _alternating(4, 2),
}


def _of_bits(length: int) -> Spread:
    return Spread(
        length,
        min(length, BLOCK),
        lambda data: (stretch(data.view(np.bool_), WIDTH).astype(np.uint8),),
        lambda codes: (stretch(codes, WIDTH),),
    )


_TO_MASK = {
    MaskDist.DIST_NORM: _of_bits(32),
    MaskDist.DIST_US: _of_bits(16),
    MaskDist.DIST_DS: _of_bits(64),
}


def load_step(call: Call, spread: Spread, *names: str) -> Step:
    """From the field `src` to the registers named."""
    rules.require_ub(call, "src", call.op.src)
    results = tuple(Field.of(call, name).as_bytes() for name in names)
    word = Field.of(call, "src").word
    length, alignment, arrange, arrange_codes = spread
    places = tuple(place for result in results for place in result.places)

    @traced
    def load(record: Lanes, address: Lanes) -> None:
        arranged = arrange(lanes.load(address, np.uint8, length))
        for result, values in zip(results, arranged, strict=True):
            result.write(record, values)

    @traced
    def take_codes(record: Lanes, transfer: Lanes) -> None:
        codes = (arrange_codes or arrange)(transfers.loaded_codes(transfer, length))
        for result, own in zip(results, codes, strict=True):
            result.write_codes(record, own)

    @inlined
    def run(core: Core) -> None:
        src, file = transfers.pointer_at(core, word), file_of(core)
        start, record = src.start >> 3, address_of(core.operands)
        transfers.require_aligned(core, src, alignment)
        transfers.require_in_ub(core, src, start)
        transfer = transfers.reach(core, src, start, start + length, False)
        load(record, transfers.in_ub(core, start))
        if file.follows:
            transfers.follow(core, core.operands[0], 0)
            for place in places:
                result = register_at(core, place)
                result.code, result.after = transfer.code, file.transfers
            if transfer.code == MIXED:
                take_codes(record, address_of(transfer))

    return Step(run, Work(plain=1 + (length > WIDTH)))


@form_class
class Load:
    dst: VectorRegister
    src: Operand
    dist: LoadDist = LoadDist.DIST_NORM


@form_class
class LoadTwo:
    dst0: VectorRegister
    dst1: VectorRegister
    src: Operand
    dist: LoadDist


@form_class
class LoadMask:
    dst: MaskRegister
    src: Operand
    dist: MaskDist = MaskDist.DIST_NORM


def decode_load(call: Call) -> Step:
    op = call.op
    names = ("dst0", "dst1") if isinstance(op, LoadTwo) else ("dst",)
    table = (
        _TO_TWO if isinstance(op, LoadTwo) else _TO_MASK if isinstance(op, LoadMask) else _TO_ONE
    )
    if any(Field.of(call, name).pair for name in names):
        table = {LoadDist.DIST_NORM: whole(2 * WIDTH)} if len(names) == 1 else {}
    if op.dist in table:
        return load_step(call, table[op.dist], *names)
    if "CHN" in op.dist.name or op.dist.name == "DIST_BDINTLV":
        raise not_emulated(f"{call.name} with {op.dist}")
    raise not_on_chip(call, f"run {call.name} with {op.dist} on these registers")


load_align = register_instruction(
    "load_align",
    "LoadAlign",
    "Load from an aligned address",
    Load,
    LoadTwo,
    LoadMask,
    decode=decode_load,
)
