"""Masks from packed bits: those of a vector register, or those of the older vector mask."""

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.rules import WORDS
from aicore_emu.isa.registers.operands import Field, MaskRegister, VectorRegister, stretch
from aicore_emu.isa.registers.steps import operation, register_instruction, shared_dtype
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, form_class
from aicore_emu.machine.registers import WIDTH, Step, Work
from aicore_emu.machine.state import Core


def _spread(words: Lanes) -> Lanes:
    """Each bit fills all the mask bits of one element."""
    return stretch(words.view(bool).astype(np.uint8), WIDTH)


@form_class
class MaskFromRegister:
    dst: MaskRegister
    src: VectorRegister
    offset: int


def _decode_from_register(call: Call) -> Step:
    words = 32 // shared_dtype(call, WORDS).bits
    parts, offset_word = WIDTH // 8 // words, Field.of(call, "offset").word

    def part(src: Lanes, offset: Lanes) -> Lanes:
        chosen = lanes.constant(range(words), np.int64) + offset * words
        return lanes.take(src.view(np.uint64), chosen & (parts * words - 1))

    step = operation(
        call,
        lambda src, offset: _spread(part(src, offset)),
        ("src", "offset"),
        follow=lambda codes, values: part(codes[0], values[1]),
        work=Work(plain=4),
    )
    unchecked = step.run

    def run(core: Core) -> None:
        if not 0 <= core.operands[offset_word] < parts:
            core.fail(OFFSET_RANGE, core.operands[offset_word], parts - 1)
        unchecked(core)

    return step._replace(run=run)


mask_gen_with_reg_tensor = register_instruction(
    "mask_gen_with_reg_tensor",
    "MaskGenWithRegTensor",
    "A mask from part number `offset` of src, which holds a bit for each element",
    MaskFromRegister,
    decode=_decode_from_register,
    dtypes=WORDS,
)


@form_class
class MoveMask:
    dst: MaskRegister
    dtype: DType


def _decode_move_mask(call: Call) -> Step:
    words = 32 // rules.require_dtype(call, call.op.dtype, {Family.A950: WORDS}).bits
    dst = Field.of(call, "dst")

    @traced
    def write(record: Lanes, low: Lanes, high: Lanes) -> None:
        dst.write(record, _spread(lanes.stack([low, high][:words])))

    def run(core: Core) -> None:
        write(address_of(core.operands), core.mask_low, core.mask_high)

    return Step(run, writes=dst.places)


move_mask = register_instruction(
    "move_mask",
    "MoveMask",
    "A mask from the bits that `set_vector_mask` set",
    MoveMask,
    decode=_decode_move_mask,
    dtypes=WORDS,
)

OFFSET_RANGE = Check(FaultKind.FIELD_RANGE, "offset is {a}, and must be from 0 to {b}")
