"""Squeeze, and the register AR, which lets unaligned stores follow it."""

import numpy as np

from aicore_emu.dtypes import Named
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.registers.operands import (
    Field,
    MaskRegister,
    VectorRegister,
    mask_codes,
    worst,
)
from aicore_emu.isa.registers.steps import passes_over, register_instruction, shared_dtype
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import fill_bytes, move_bytes, peek
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Variant, form_class
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.registers import WIDTH, Register, Step, Work, file_of
from aicore_emu.machine.state import Core


class GatherMaskMode(Named):
    NO_STORE_REG = 0
    STORE_REG = 1


@form_class
class Squeeze:
    dst: VectorRegister
    src: VectorRegister
    mask: MaskRegister
    store: GatherMaskMode = GatherMaskMode.NO_STORE_REG


_SQUEEZED = (*rules.BYTES, *rules.WORDS)


def _decode_squeeze(call: Call) -> Step:
    size, stores = shared_dtype(call, _SQUEEZED).sizeof(), bool(call.op.store)
    dst, src, mask = (Field.of(call, name).as_bytes() for name in ("dst", "src", "mask"))
    mask_word, count = mask.word, WIDTH // size

    @traced
    def stage(record: Lanes, data: Lanes, codes: Lanes) -> Lanes:
        """Returns the worst code of the mask."""
        lanes.store(data, src.values(record))
        lanes.store(codes, src.codes(record))
        return worst(mask_codes(mask.codes(record), count), 1)[0].astype(np.int64)

    @traced
    def finish(record: Lanes, data: Lanes, codes: Lanes, doubt: Lanes) -> None:
        dst.write(record, lanes.load(data, np.uint8, WIDTH))
        own = lanes.load(codes, np.uint8, WIDTH)
        dst.write_codes(record, lanes.larger(own, doubt.astype(np.uint8)))

    def run(core: Core) -> None:
        file, record, kept = file_of(core), address_of(core.operands), 0
        data, codes = address_of(file.staging.data), address_of(file.staging.codes)
        doubt = stage(record, data, codes) * file.follows
        for place in range(0, WIDTH, size):
            move_bytes(data + kept, data + place, size)
            move_bytes(codes + kept, codes + place, size)
            kept += size * (peek(core.operands[mask_word] + place, np.uint8) & 1)
        fill_bytes(data + kept, 0, WIDTH - kept)
        fill_bytes(codes + kept, 0, WIDTH - kept)
        finish(record, data, codes, doubt)
        Register.at(core.operands[0]).after = file.transfers
        if stores:
            file.squeezed, file.squeezed_code = kept, max(file.squeezed_code, doubt)

    return Step(run, Work(plain=1, divisions=1))


squeeze = register_instruction(
    "squeeze",
    "Squeeze",
    "Move the enabled elements to the front, and clear the rest",
    Squeeze,
    decode=_decode_squeeze,
    dtypes=_SQUEEZED,
)


def _on_scalar_pipe(call: Call) -> Variant:
    return Variant(ignored=passes_over(call))


@form_class
class ClearTotal:
    def plan(self, core: Core) -> None:
        if core.registers:
            file_of(core).squeezed_total = file_of(core).squeezed_code = 0


@form_class
class GetTotal:
    def plan(self, core: Core) -> None:
        core.result[0] = file_of(core).squeezed_total if core.registers else 0
        if core.registers and file_of(core).squeezed_code:
            if core.dry:
                core.fail(TOTAL_UNKNOWN)
            core.report(TOTAL_UNDEFINED)


clear_spr: Instruction[None] = Instruction(
    "reg.clear_spr", "Reg::ClearSpr", "Set AR to 0", ClearTotal, decode=_on_scalar_pipe
)
get_spr: Instruction[int] = Instruction(
    "reg.get_spr",
    "Reg::GetSpr",
    "AR: the bytes that have been squeezed and stored since `clear_spr`",
    GetTotal,
    decode=_on_scalar_pipe,
    returns=int,
)

TOTAL_UNKNOWN = Check(
    FaultKind.DATA_NEEDED,
    "AR counts elements that were chosen by data, which a dry run does not have",
    "run with data",
)
TOTAL_UNDEFINED = Check(
    FaultKind.UNDEFINED_DATA,
    "AR counts elements that were chosen by a mask with undefined bits",
    "turn off the lanes past the data in the mask of reg.squeeze",
)
