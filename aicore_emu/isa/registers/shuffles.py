"""Moving elements within and between registers, and bits within and between masks."""

from collections.abc import Callable

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.rules import BYTES, LONGS, SIGNED, UNSIGNED
from aicore_emu.isa.registers import operands
from aicore_emu.isa.registers.fills import HighLowPart
from aicore_emu.isa.registers.logic import UnaryOnMasks, on_masks
from aicore_emu.isa.registers.operands import (
    Field,
    MaskMergeMode,
    MaskRegister,
    VectorRegister,
    stretch,
    unsigned,
    worst,
)
from aicore_emu.isa.registers.steps import (
    Follow,
    operation,
    register_instruction,
    shared_dtype,
)
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes
from aicore_emu.machine.forms import Call, form_class, not_on_chip
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.registers import Step, Work

Shuffle = Callable[[Lanes, Lanes], tuple[Lanes, Lanes]]
_UP_TO_32_BITS = tuple(dtype for dtype in DType if dtype.bits <= 32)


@form_class
class Move:
    dst: VectorRegister
    src: VectorRegister


@form_class
class MaskedMove(Move):
    mask: MaskRegister
    mode: MaskMergeMode = MaskMergeMode.MERGING


@form_class
class MoveOnMasks:
    dst: MaskRegister
    src: MaskRegister


def _decode_move(call: Call) -> Step:
    mode = getattr(call.op, "mode", None)
    if mode == MaskMergeMode.ZEROING:
        raise not_on_chip(call, f"run {call.name} with ZEROING", "use reg.select")
    if hasattr(call.op, "mask"):
        mode = MaskMergeMode.MERGING
    if on_masks(call) and mode:
        mode = MaskMergeMode.ZEROING
    return operation(call, lambda src: src, ["src"], masked=mode, follow=Follow.MOVES)


move = register_instruction(
    "move",
    "Move",
    "Copy. Outside the mask a vector register keeps its elements, and a mask is cleared",
    Move,
    MaskedMove,
    MoveOnMasks,
    UnaryOnMasks,
    decode=_decode_move,
)


@form_class
class Repack(Move):
    part: HighLowPart = HighLowPart.LOWEST


@form_class
class RepackMask(MoveOnMasks):
    part: HighLowPart = HighLowPart.LOWEST


def _is_pair(call: Call, wide: str) -> bool:
    """The elements of a pair fill all of the narrower register."""
    pair = Field.of(call, wide).pair
    if pair and call.op.part == HighLowPart.HIGHEST:
        raise not_on_chip(call, f"run {call.name} on a pair of registers with HIGHEST")
    return pair


def _decode_pack(call: Call) -> Step:
    size = 2
    if isinstance(call.op, Repack):
        size = shared_dtype(call, (*SIGNED, *UNSIGNED, *LONGS), "src").sizeof()
        rules.require_operand(call, "dst", DType[f"uint{4 * size}"])
    whole, high = _is_pair(call, "src"), call.op.part == HighLowPart.HIGHEST

    def compute(src: Lanes) -> Lanes:
        low_bits = src.view(unsigned(size)).astype(unsigned(size // 2))
        zeros = lanes.constant([0] * low_bits.count, low_bits.dtype)
        if whole:
            return low_bits
        return lanes.concatenate([zeros, low_bits] if high else [low_bits, zeros])

    return operation(call, compute, ["src"], follow=Follow.MOVES)


def _decode_unpack(call: Call) -> Step:
    dtype = DType.uint8
    if isinstance(call.op, Repack):
        dtype = shared_dtype(call, (*BYTES, *SIGNED, *UNSIGNED), "src")
    target = DType(dtype + 1)  # twice as wide
    if isinstance(call.op, Repack):
        rules.require_operand(call, "dst", target)
    count = Field.of(call, "src").lane_count // (1 if _is_pair(call, "dst") else 2)
    start = count if call.op.part == HighLowPart.HIGHEST else 0

    def compute(src: Lanes) -> Lanes:
        return src[start : start + count].astype(target.storage)

    def with_sign(codes: list[Lanes], _: list[Lanes]) -> Lanes:
        return worst(codes[0][start : start + count], count)

    follow = with_sign if dtype.storage.kind == "i" else Follow.MOVES
    return operation(call, compute, ["src"], follow=follow)


pack = register_instruction(
    "pack",
    "Pack",
    "The low half of each element, or the even bits of a mask, into one half of dst",
    Repack,
    RepackMask,
    decode=_decode_pack,
)
unpack = register_instruction(
    "unpack",
    "UnPack",
    "Widen one half of src to elements, or mask bits, of twice the size",
    Repack,
    RepackMask,
    decode=_decode_unpack,
)


@form_class
class TwoToTwo:
    dst0: VectorRegister
    dst1: VectorRegister
    src0: VectorRegister
    src1: VectorRegister


@form_class
class TwoToTwoMasks:
    dst0: MaskRegister
    dst1: MaskRegister
    src0: MaskRegister
    src1: MaskRegister
    dtype: DType


def _interleaved(first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    both = operands.interleave(first, second)
    return both[: first.count], both[first.count :]


def _separated(first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    both = lanes.concatenate([first, second])
    return both[0::2], both[1::2]


def _two_to_two(name: str, ascend_c: str, summary: str, shuffle: Shuffle) -> Instruction[None]:
    def decode(call: Call) -> Step:
        dtype = call.op.dtype if on_masks(call) else call.op.dst0.dtype
        if dtype.bits == 64 and not Field.of(call, "dst0").pair:
            raise not_on_chip(call, f"run {call.name} on {dtype}, except in pairs of registers")
        size = dtype.sizeof()

        def compute(first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
            return shuffle(first.view(unsigned(size)), second.view(unsigned(size)))

        return operation(call, compute, ("src0", "src1"), ("dst0", "dst1"), follow=Follow.MOVES)

    return register_instruction(name, ascend_c, summary, TwoToTwo, TwoToTwoMasks, decode=decode)


interleave = _two_to_two(
    "interleave", "Interleave", "Elements of src0 and src1 by turns", _interleaved
)
de_interleave = _two_to_two(
    "de_interleave", "DeInterleave", "Even elements to dst0, and odd ones to dst1", _separated
)


@form_class
class Permute(Move):
    index: VectorRegister


def _permuted(src: Lanes, index: Lanes) -> Lanes:
    return lanes.take(src, index & (src.count - 1))


def _follow_permuted(codes: list[Lanes], values: list[Lanes]) -> Lanes:
    moved = _permuted(codes[0], values[1]).view(np.uint8)
    return lanes.larger(moved, stretch(worst(codes[1], codes[1].count), moved.count))


def _decode_permute(call: Call) -> Step:
    dtype = shared_dtype(call, _UP_TO_32_BITS, "dst", "src")
    rules.require_operand(call, "index", DType[f"uint{8 * dtype.sizeof()}"])
    return operation(call, _permuted, ("src", "index"), follow=_follow_permuted, work=Work(plain=4))


permute = register_instruction(
    "permute",
    "Gather",
    "`src[index]` within a register, where an index wraps round",
    Permute,
    decode=_decode_permute,
)
