"""Loads and stores at any element.

A store holds back the bytes of its last, partial block, as the chip does. A load reads UB afresh,
once it has checked that its unaligned register holds the block in which it starts.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY

from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.common import rules
from aicore_emu.isa.registers import transfers
from aicore_emu.isa.registers.loads import load_step, whole
from aicore_emu.isa.registers.operands import (
    Field,
    MaskRegister,
    UnalignRegister,
    VectorRegister,
)
from aicore_emu.isa.registers.steps import register_instruction
from aicore_emu.isa.registers.stores import bits_of_mask
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import move_bytes
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, form_class, not_on_chip
from aicore_emu.machine.hardware import BLOCK, Operand
from aicore_emu.machine.registers import MIXED, Register, Step, Work, file_of
from aicore_emu.machine.state import Core

WHOLE_REGISTER = -1


@form_class
class Prime:
    ureg: UnalignRegister
    src: Operand


def _prime(core: Core) -> None:
    src = transfers.pointer_at(core, 1)
    transfers.require_in_ub(core, src, src.start >> 3)
    Register.at(core.operands[0]).address = src.start >> 3


def _decode_prime(call: Call) -> Step:
    rules.require_ub(call, "src", call.op.src)
    return Step(_prime, Work(plain=1))


load_unalign_pre = register_instruction(
    "load_unalign_pre",
    "LoadUnAlignPre",
    "Prepare ureg for unaligned loads that start at src",
    Prime,
    decode=_decode_prime,
)


@form_class
class LoadAnywhere:
    dst: VectorRegister
    src: Operand


@form_class
class LoadOn:
    dst: VectorRegister
    ureg: UnalignRegister
    src: Operand
    stride: int = WHOLE_REGISTER


def _decode_load(call: Call) -> Step:
    size, length = call.op.src.dtype.sizeof(), Field.of(call, "dst").size
    plain = load_step(call, whole(length, size), "dst")
    if isinstance(call.op, LoadAnywhere):
        return plain._replace(work=Work(plain=2))
    load = plain.run
    ureg_word, src_word, stride_word = (Field.of(call, n).word for n in ("ureg", "src", "stride"))

    def run(core: Core) -> None:
        ureg, stride = Register.at(core.operands[ureg_word]), core.operands[stride_word]
        start = transfers.pointer_at(core, src_word).start >> 3
        if start % BLOCK and start // BLOCK != ureg.address // BLOCK:
            core.fail(NOT_PRIMED, start)
        ureg.address = start + (length if stride == WHOLE_REGISTER else stride * size)
        load(core)

    return plain._replace(run=run)


load = register_instruction(
    "load", "Load", "Load a register from any element", LoadAnywhere, decode=_decode_load
)
load_unalign = register_instruction(
    "load_unalign",
    "LoadUnAlign",
    "Load from any element, and prepare ureg for a load `stride` elements on",
    LoadOn,
    decode=_decode_load,
)


@form_class
class StoreAnywhere:
    dst: Operand
    src: VectorRegister


@form_class
class StoreFirst(StoreAnywhere):
    count: int


@form_class
class StoreOn:
    dst: Operand
    src: VectorRegister
    ureg: UnalignRegister
    count: int


@form_class
class StoreSqueezed:
    dst: Operand
    src: VectorRegister
    ureg: UnalignRegister
    _: KW_ONLY
    advance: bool = True


@form_class
class StoreMaskOn:
    dst: Operand
    src: MaskRegister
    ureg: UnalignRegister


def _stager(call: Call) -> tuple[Callable[[Core], None], int]:
    """What puts the source's bytes one block into the staging area; and how many they are."""
    rules.require_ub(call, "dst", call.op.dst)
    src, size = Field.of(call, "src").as_bytes(), call.op.dst.dtype.sizeof()
    if src.is_mask and size not in (2, 4):
        raise not_on_chip(call, f"run {call.name} for a mask with dst as {call.op.dst.dtype}")
    packing = bits_of_mask(size) if src.is_mask else None
    arrange, arrange_codes = (packing.arrange, packing.arrange_codes) if packing else (None, None)

    @traced
    def stage_values(record: Lanes, address: Lanes) -> None:
        lanes.store(address, arrange(src.values(record)) if arrange else src.values(record))

    @traced
    def stage_codes(record: Lanes, address: Lanes) -> None:
        codes = src.codes(record)
        lanes.store(address, arrange_codes(codes) if arrange_codes else codes)

    def stage(core: Core) -> None:
        staging, record = file_of(core).staging, address_of(core.operands)
        stage_values(record, address_of(staging.data) + BLOCK)
        if file_of(core).follows:
            stage_codes(record, address_of(staging.codes) + BLOCK)

    return stage, packing.number if packing else src.size


def _append(core: Core, dst: Operand, ureg: Register, start: int, length: int, src: int) -> None:
    """Store what ureg holds and what has been staged, as far as they fill blocks."""
    file, stop = file_of(core), start + length
    data, codes = address_of(file.staging.data), address_of(file.staging.codes)
    held = ureg.held
    if held and ureg.address != start:
        core.report(BYTES_LOST, held, other_site=ureg.site)
        held = 0
    if length:
        transfers.reach(core, dst, start, stop, True)
    first = start - held
    stored = max(stop // BLOCK * BLOCK - first, 0)
    move_bytes(data + BLOCK - held, address_of(ureg.data), held)
    move_bytes(codes + BLOCK - held, address_of(ureg.codes), held)
    if stored:
        transfers.store_staged(core, dst, first, stored, BLOCK - held, src)
    left = stop - first - stored
    move_bytes(address_of(ureg.data), data + BLOCK + length - left, left)
    move_bytes(address_of(ureg.codes), codes + BLOCK + length - left, left)
    file.open_stores += (left > 0) - (ureg.held > 0)
    ureg.address, ureg.held, ureg.site, ureg.code = stop, left, core.site, MIXED
    ureg.after, ureg.source = Register.at(src).after, src
    if left:
        file.open_site = core.site


def _decode_store(call: Call) -> Step:
    (stage, most), size = _stager(call), call.op.dst.dtype.sizeof()
    src_word = Field.of(call, "src").word
    ureg_word, count_word = (
        Field.of(call, name).word if hasattr(call.op, name) else 0 for name in ("ureg", "count")
    )
    squeezed, advances = isinstance(call.op, StoreSqueezed), getattr(call.op, "advance", False)

    def run(core: Core) -> None:
        dst, file, src = transfers.pointer_at(core, 0), file_of(core), core.operands[src_word]
        start, length = dst.start >> 3, most
        transfers.require_aligned(core, dst, size)
        if count_word:
            length = core.operands[count_word] * size
            if not 0 <= core.operands[count_word] <= most // size:
                core.fail(TOO_MANY_ELEMENTS, core.operands[count_word], most // size)
        if squeezed:
            if core.dry and file.squeezed_code:
                transfers.forget_from(core, start)
                return
            start, length = start + file.squeezed_total, min(file.squeezed, most)
            file.squeezed_total += length * advances
        stage(core)
        if ureg_word:
            _append(core, dst, Register.at(core.operands[ureg_word]), start, length, src)
        elif length:
            transfers.store_staged(core, dst, start, length, BLOCK, src)

    return Step(run, Work(stores=1 if ureg_word else 2))


store = register_instruction(
    "store",
    "Store",
    "Store the first elements at any element",
    StoreAnywhere,
    StoreFirst,
    decode=_decode_store,
)
store_unalign = register_instruction(
    "store_unalign",
    "StoreUnAlign",
    "Store `count` elements, or a mask's bit for each element, where the last store with ureg "
    "ended. With no count, store what `squeeze` kept, AR bytes into dst",
    StoreMaskOn,
    StoreSqueezed,
    StoreOn,
    decode=_decode_store,
)


@form_class
class Flush:
    dst: Operand
    ureg: UnalignRegister
    squeezed: bool = False


def _decode_flush(call: Call) -> Step:
    rules.require_ub(call, "dst", call.op.dst)
    word, squeezed = Field.of(call, "ureg").word, call.op.squeezed

    def run(core: Core) -> None:
        dst, ureg = transfers.pointer_at(core, 0), Register.at(core.operands[word])
        file, held = file_of(core), ureg.held
        if not held:
            return
        if not squeezed and dst.start >> 3 != ureg.address:
            core.report(FLUSHED_ELSEWHERE, dst.start >> 3, ureg.address, other_site=ureg.site)
        move_bytes(address_of(file.staging.data), address_of(ureg.data), BLOCK)
        move_bytes(address_of(file.staging.codes), address_of(ureg.codes), BLOCK)
        transfers.reach(core, dst, ureg.address - held, ureg.address, True)
        transfers.write_staged(core, ureg.address - held, held, 0, ureg.source, ureg.after)
        ureg.held, file.open_stores = 0, file.open_stores - 1

    return Step(run, Work(stores=1))


store_unalign_post = register_instruction(
    "store_unalign_post",
    "StoreUnAlignPost",
    "Store the bytes that ureg still holds. dst is where they end, or with `squeezed`, the base",
    Flush,
    decode=_decode_flush,
)


NOT_PRIMED = Check(
    FaultKind.UNSET_REGISTER,
    "the load starts at byte {a} of UB, in a block that its unaligned register does not hold",
    "call reg.load_unalign_pre with this address first",
)
TOO_MANY_ELEMENTS = Check(
    FaultKind.FIELD_RANGE,
    "the store is of {a} elements, and the register holds {b}",
    "store at most one register at a time",
)
BYTES_LOST = Check(
    FaultKind.UNSET_REGISTER,
    "this store does not start where the last one ended, so the {a} B that its unaligned register "
    "still held are lost",
    "call reg.store_unalign_post before moving on",
    severity=Severity.WARNING,
)
FLUSHED_ELSEWHERE = Check(
    FaultKind.UNSET_REGISTER,
    "this names byte {a} of UB, but the last store with its unaligned register ended at byte {b}",
    "pass the address at which that store ended",
    severity=Severity.WARNING,
)
