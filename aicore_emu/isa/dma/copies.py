"""DataCopy and DataCopyPad. Their strides are gaps, from the end of a burst to the next."""

from dataclasses import replace
from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.dtypes import log2_bits
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.dma import nd2nz, nz2nd, tables, transfers
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import (
    Call,
    Cost,
    Variant,
    When,
    form_class,
    not_emulated,
    not_on_chip,
)
from aicore_emu.machine.hardware import (
    BLOCK,
    U8,
    U16,
    U32,
    Atomic,
    Memory,
    Operand,
    PipeID,
    Range,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.machine.state import Access, Core
from aicore_emu.machine.variants import FAMILIES

Bursts = Annotated[int, Range(0, 4095)]
_LONGEST_BURST = 2**21 - 1
_ROUTES = {
    (Memory.GM, Memory.UB): PipeID.PIPE_MTE2,
    (Memory.UB, Memory.GM): PipeID.PIPE_MTE3,
    (Memory.UB, Memory.UB): PipeID.PIPE_V,
    (Memory.GM, Memory.L1): PipeID.PIPE_MTE2,
    (Memory.L1, Memory.GM): PipeID.PIPE_MTE3,
    (Memory.L1, Memory.BT): PipeID.PIPE_MTE1,
    (Memory.L1, Memory.FB): PipeID.PIPE_FIX,
}
_BESIDE_L1 = {(Memory.UB, Memory.L1), (Memory.L1, Memory.UB)}
_ROUTES_NOT_EMULATED = {
    Family.A2: {(Memory.UB, Memory.L1), (Memory.L0C, Memory.GM), (Memory.L0C, Memory.L1)},
    Family.P310: {*_BESIDE_L1, (Memory.L0C, Memory.UB), (Memory.UB, Memory.L0C)},
    Family.A950: {*_BESIDE_L1, (Memory.L0C, Memory.GM), (Memory.L0C, Memory.L1)},
}
_PADDED_ROUTES_NOT_EMULATED = {
    Family.A2: {(Memory.UB, Memory.L1)},
    Family.A950: {(Memory.UB, Memory.L1), (Memory.GM, Memory.L1)},
}


@value_class
class DataCopyParams:
    """The strides are gaps. For `data_copy` all but the first count 32-byte blocks. For
    `data_copy_pad` the units are those of `DataCopyExtParams`."""

    block_count: Bursts = 1
    block_len: U16 = 0
    src_stride: U16 = 0
    dst_stride: U16 = 0


@value_class
class DataCopyExtParams:
    """The strides are gaps: bytes on the GM side, blocks on the UB side. `block_len` is bytes."""

    block_count: Bursts = 1
    block_len: Annotated[int, Range(0, _LONGEST_BURST)] = 0
    src_stride: U32 = 0
    dst_stride: U32 = 0
    rsv: U32 = 0


@value_class
class DataCopyPadExtParams:
    """The paddings are elements, at most 32 bytes each."""

    is_pad: bool = False
    left_padding: U8 = 0
    right_padding: U8 = 0
    padding_value: float = 0.0


@value_class
class DataCopyPadParams:
    """Here `padding_value` is a bit pattern."""

    is_pad: bool = False
    left_padding: U8 = 0
    right_padding: U8 = 0
    padding_value: int = 0


def _touch_bursts(
    core: Core, tensor: Operand, write: bool, count: int, length: int, pitch: int
) -> Access:
    alignment = tensor.dtype.sizeof() if tensor.memory == Memory.GM else BLOCK
    return core.touch(tensor, write, length, alignment).in_rows(count, pitch)


@form_class
class CopyCount:
    dst: Operand
    src: Operand
    count: U32

    def plan(self, core: Core) -> None:
        to_table = self.dst.memory >= Memory.BT
        per_block = 8 * (tables.unit(core) if to_table else BLOCK) >> log2_bits(self.src.dtype)
        dropped = self.count & (per_block - 1)
        if dropped:
            core.report(ROUNDED_DOWN, self.count, dropped, per_block)
        length = (self.count - dropped) * self.src.dtype.bits >> 3
        if to_table:
            tables.plan(core, self.dst, self.src, 1, length // tables.unit(core), 0, 0)
        elif length:
            _touch_bursts(core, self.dst, True, 1, length, length)
            _touch_bursts(core, self.src, False, 1, length, length)


@form_class
class CopyBursts:
    dst: Operand
    src: Operand
    params: DataCopyParams

    def plan(self, core: Core) -> None:
        count, length = self.params.block_count, self.params.block_len * BLOCK
        if self.dst.memory >= Memory.BT:
            gaps = self.params.src_stride, self.params.dst_stride
            tables.plan(core, self.dst, self.src, count, self.params.block_len, *gaps)
        elif count and length:
            _touch_bursts(
                core, self.dst, True, count, length, length + self.params.dst_stride * BLOCK
            )
            _touch_bursts(
                core, self.src, False, count, length, length + self.params.src_stride * BLOCK
            )


_A950 = FAMILIES.index(Family.A950)
"""There `is_pad` gives the filler its value even with no padding."""


def _plan_padded(
    core: Core, dst: Operand, src: Operand, params: DataCopyExtParams, pad: DataCopyPadExtParams
) -> None:
    size, count, length = src.dtype.sizeof(), params.block_count, params.block_len
    left, right = pad.left_padding * size, pad.right_padding * size
    if length & (size - 1):
        core.fail(SPLIT_ELEMENT, length, size)
    if max(left, right) > BLOCK:
        core.fail(LONG_PADDING, max(left, right))
    if size == 8 and pad.padding_value != 0:
        core.fail(WIDE_PADDING)
    if length + params.src_stride < 0:
        core.fail(BACKWARDS, params.src_stride, length)
    if count == 0 or length == 0:
        return
    if dst.memory == Memory.GM:
        pitch = (length + BLOCK - 1 & -BLOCK) + params.src_stride * BLOCK
        _touch_bursts(core, dst, True, count, length, length + params.dst_stride)
        _touch_bursts(core, src, False, count, length, pitch)
        return
    slot = left + length + right + BLOCK - 1 & -BLOCK
    slots = _touch_bursts(core, dst, True, count, slot, slot + params.dst_stride * BLOCK)
    _touch_bursts(core, src, False, count, length, length + params.src_stride)
    core.figures.padding.left = left
    core.figures.padding.sets_register = pad.is_pad
    core.pad_set |= pad.is_pad
    core.figures.padding.gives_value = left + right > 0 or (pad.is_pad and core.family == _A950)
    if not (core.pad_set and core.figures.padding.gives_value):
        slots.with_undefined_ends(left, slot - left - length)


_NO_PADDING = DataCopyPadExtParams()
_NO_BIT_PADDING = DataCopyPadParams()


@form_class
class CopyPadded:
    dst: Operand
    src: Operand
    params: DataCopyExtParams
    pad_params: DataCopyPadExtParams = _NO_PADDING

    def plan(self, core: Core) -> None:
        value = Number.from_float(self.pad_params.padding_value)
        core.scalar_float, core.scalar_int = value.real, value.whole
        core.figures.padding.from_bits = False
        _plan_padded(core, self.dst, self.src, self.params, self.pad_params)


@form_class
class CopyPaddedShort:
    dst: Operand
    src: Operand
    params: DataCopyParams
    pad_params: DataCopyPadParams = _NO_BIT_PADDING

    def plan(self, core: Core) -> None:
        short, pad = self.params, self.pad_params
        core.scalar_int = pad.padding_value
        core.figures.padding.from_bits = True
        _plan_padded(
            core,
            self.dst,
            self.src,
            DataCopyExtParams(
                short.block_count, short.block_len, short.src_stride, short.dst_stride
            ),
            DataCopyPadExtParams(
                pad.is_pad, pad.left_padding, pad.right_padding, pad.padding_value
            ),
        )


def _decode_copy(call: Call) -> Variant:
    if isinstance(call.op, nd2nz.CopyToNz):
        return nd2nz.decode(call)
    if isinstance(call.op, nz2nd.CopyFromNz):
        return nz2nd.decode(call)
    route = call.op.src.memory, call.op.dst.memory
    if route in _ROUTES_NOT_EMULATED[call.family]:
        repair = "use fixpipe" if route[0] == Memory.L0C and call.family != Family.P310 else None
        raise not_emulated(f"data_copy from {route[0]} to {route[1]}", repair)
    if route not in _ROUTES:
        known = ", ".join(f"{source} to {target}" for source, target in _ROUTES)
        raise not_on_chip(call, f"copy from {route[0]} to {route[1]}; it copies {known}")
    if route == (Memory.L1, Memory.GM) and call.family != Family.A2:
        raise not_on_chip(call, "copy from L1 to GM", "in a test, look at L1 with read_back")
    if (rules.lacks_cube_unit if Memory.L1 in route else rules.lacks_vector_unit)(call):
        return Variant(ignored=True)
    pipe = _ROUTES[route]
    if route[1] in (Memory.BT, Memory.FB):
        return tables.variant(call, pipe)
    rules.common_dtype(call)
    if route[1] == Memory.GM and call.atomic != Atomic.NONE:
        saturate = rules.saturates(call, call.atomic_dtype)
        loop = transfers.atomic_loop(call.atomic, call.atomic_dtype, saturate)
        return Variant(pipe, loop, Cost.TRANSFER, propagation=Propagation.BYTES, cuts_tail=True)
    return Variant(
        pipe,
        transfers.move,
        Cost.TRANSFER,
        When.STEERING,
        propagation=Propagation.BYTES,
        overlap=Overlap.IN_PLACE,
        cuts_tail=True,
    )


def gaps_on_950(call: Call) -> dict[str, Range]:
    inward = call.op.src.memory == Memory.GM
    in_ub, in_gm = Range(0, 2**16 - 1), Range(-_LONGEST_BURST if inward else 0, 2**40 - 1)
    source, target = (in_gm, in_ub) if inward else (in_ub, in_gm)
    return {"src_stride": source, "dst_stride": target}


def decode_padded(call: Call) -> Variant:
    if call.family == Family.P310:
        raise not_on_chip(call, "run data_copy_pad", "copy whole 32-byte blocks with data_copy")
    route = call.op.src.memory, call.op.dst.memory
    if route in _PADDED_ROUTES_NOT_EMULATED[call.family]:
        what = f"data_copy_pad from {route[0]} to {route[1]}"
        raise not_emulated(what, "copy whole blocks from GM with data_copy")
    if route not in ((Memory.GM, Memory.UB), (Memory.UB, Memory.GM)):
        raise not_on_chip(call, f"pad a copy from {route[0]} to {route[1]}; only between GM and UB")
    variant, inward = _decode_copy(call), route[0] == Memory.GM
    if inward and not variant.ignored:
        loop = transfers.padding_loop(call.op.src.dtype)
        variant = replace(variant, loop=loop, propagation=transfers.padding_propagation)
    if call.family == Family.A950 and isinstance(call.op, CopyPadded):
        variant = replace(variant, ranges=gaps_on_950(call))
    return variant


data_copy: Instruction[None] = Instruction(
    "data_copy",
    "DataCopy",
    "Copy whole 32-byte blocks, or matrices between ND and NZ",
    CopyCount,
    CopyBursts,
    nd2nz.CopyToNz,
    nz2nd.CopyFromNz,
    decode=_decode_copy,
)
data_copy_pad: Instruction[None] = Instruction(
    "data_copy_pad",
    "DataCopyPad",
    "Copy exact bytes between GM and UB, where each burst fills whole blocks",
    CopyPadded,
    CopyPaddedShort,
    decode=decode_padded,
)

ROUNDED_DOWN = Check(
    FaultKind.COPY_ROUNDED_DOWN,
    "data_copy moves whole blocks of {c} elements, so the last {b} of {a} were dropped",
    "use data_copy_pad for an exact length",
    severity=Severity.WARNING,
)
SPLIT_ELEMENT = Check(
    FaultKind.FIELD_RANGE,
    "block_len is {a} B, which is not a whole number of {b} B elements",
    "block_len counts bytes",
)
LONG_PADDING = Check(FaultKind.FIELD_RANGE, "a padding is {a} B, and the most is 32 B")
WIDE_PADDING = Check(FaultKind.FIELD_RANGE, "padding_value must be 0 for 64-bit elements")
BACKWARDS = Check(FaultKind.FIELD_RANGE, "src_stride is {a}, and the least is -block_len, -{b}")
