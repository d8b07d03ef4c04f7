"""Fixpipe: from NZ in L0C, converted, to GM or L1. Both of its structs come to the same plan."""

from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, Named
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.common import rules
from aicore_emu.isa.cube import conversions, unit_flags
from aicore_emu.isa.cube.conversions import Conversion, Layout
from aicore_emu.isa.cube.fractals import (
    L0C_FRACTAL,
    L0C_ROW,
    SIDE,
    overlaps,
    padded,
    read_l0c,
)
from aicore_emu.isa.cube.quantisation import CONVERSIONS, SCALE_MASK, QuantModes, has_legal_scale
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import (
    Call,
    Cost,
    Refusal,
    Variant,
    form_class,
    not_emulated,
    not_on_chip,
)
from aicore_emu.machine.hardware import (
    BLOCK,
    U16,
    U32,
    Atomic,
    Memory,
    Operand,
    PipeID,
    Range,
    Template,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core, SyncKind
from aicore_emu.machine.variants import constant

UnitFlag = Annotated[int, Range(0, 3)]
SrcNdStride = Annotated[int, Range(0, 512)]
_MOST_COLUMNS, _MOST_ND_ROWS, _MOST_MERGED_WORDS = 4095, 8192, 256
_LAYOUT, _HEEDS_SHIFTS = range(2)
"""The variant's constants."""


class FixpipeConfig(Named):
    CFG_ROW_MAJOR = 0
    CFG_NZ = 1


@value_class
class FixpipeParamsV220:
    """Strides run start to start. `src_stride` is rows of L0C. `dst_stride` is blocks between the
    strips of NZ, or elements between the rows of ND. `src_nd_stride` counts 1024 B."""

    n_size: Annotated[int, Range(0, _MOST_COLUMNS)] = 0
    m_size: U16 = 0
    src_stride: U16 = 0
    dst_stride: U32 = 0
    relu_en: bool = False
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: int = 0
    nd_num: U16 = 1
    src_nd_stride: SrcNdStride = 0
    dst_nd_stride: U16 = 0
    unit_flag: UnitFlag = 0
    is_channel_split: bool = False


@value_class
class QuantParams:
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: int = 0


@value_class
class Nz2NdParams:
    nz2nd_en: bool = False
    nd_num: U16 = 1
    src_nd_stride: SrcNdStride = 0
    dst_nd_stride: U16 = 0
    original_n_size: U16 = 0


_NO_QUANT, _STAY_NZ = QuantParams(), Nz2NdParams()


@value_class
class FixpipeParams:
    """The older struct. A burst is a strip, and `burst_len` its blocks in L0C, two to a row.

    The strides are gaps: `src_stride` in fractals of 1024 B, and for NZ `dst_stride` in blocks.
    For ND, `dst_stride` is the elements of a row.
    """

    cburst_num: U16 = 0
    burst_len: U16 = 0
    src_stride: U16 = 0
    dst_stride: U32 = 0
    quant_params: QuantParams = _NO_QUANT
    relu_en: bool = False
    nz2nd_params: Nz2NdParams = _STAY_NZ
    unit_flag: UnitFlag = 0


def _modernised(core: Core, old: FixpipeParams, dtype: DType) -> FixpipeParamsV220:
    nd, m = old.nz2nd_params, old.burst_len // 2
    if nd.nz2nd_en:
        n, dst_stride, count = nd.original_n_size, old.dst_stride, nd.nd_num
        if n == 0:
            core.fail(NO_ORIGINAL_SIZE)
    else:
        n, count = SIDE * old.cburst_num, 1
        dst_stride = (old.dst_stride + old.burst_len * dtype.sizeof() // 4) & (2**32 - 1)
    return FixpipeParamsV220(
        n,
        m,
        padded(m) + SIDE * old.src_stride,
        dst_stride,
        old.relu_en,
        old.quant_params.quant_pre,
        old.quant_params.deq_scalar,
        count,
        nd.src_nd_stride,
        nd.dst_nd_stride,
        old.unit_flag,
    )


def _write_rows(core: Core, dst: Operand, params: FixpipeParamsV220) -> None:
    m, size = params.m_size, dst.dtype.sizeof()
    if m > _MOST_ND_ROWS:
        core.fail(TOO_MANY_ROWS, m, _MOST_ND_ROWS)
    length, pitch = params.n_size * size, params.dst_stride * size
    if overlaps(length, m, pitch, params.nd_num, params.dst_nd_stride * size):
        core.fail(ROWS_OVERLAP, length, pitch, buffer=dst.buffer)
    rows = core.touch(dst, True, length, size).in_rows(m, pitch)
    rows.in_planes(params.nd_num, params.dst_nd_stride * size)


def _write_strips(core: Core, dst: Operand, params: FixpipeParamsV220, layout: int) -> None:
    m, n, pitch = params.m_size, params.n_size, params.dst_stride * BLOCK
    unit = SIDE // 2 if layout == Layout.SPLIT else SIDE
    if n % unit:
        core.fail(PART_STRIP, n, unit)
    width = 2 * SIDE if layout == Layout.MERGED and n > SIDE else unit
    strips, length = (n + width - 1) // width, m * width * dst.dtype.sizeof()
    if overlaps(length, strips, pitch):
        core.fail(STRIPS_OVERLAP, length, pitch, buffer=dst.buffer)
    access = core.touch(dst, True, length).in_rows(strips, pitch)
    if n % width:
        access.last_length = length // 2
        access.extent -= length // 2


def _check_scale(core: Core, word: int) -> None:
    if not (core.dry or has_legal_scale(word)):  # a dry run may not know the word
        core.fail(ILLEGAL_SCALE, word & SCALE_MASK)


def _plan(
    core: Core, dst: Operand, src: Operand, words: Operand, params: FixpipeParamsV220
) -> None:
    m, n, layout, figures = (
        params.m_size,
        params.n_size,
        constant(core, _LAYOUT),
        core.figures.fixpipe,
    )
    count, stride = params.nd_num, params.src_nd_stride * L0C_FRACTAL
    if count > 1 and layout != Layout.ND:
        core.report(MANY_NZ, count)
        count = 1
    figures.elements = m * n * count
    if figures.elements == 0:
        return
    if n > _MOST_COLUMNS:
        core.fail(TOO_MANY_COLUMNS, n, _MOST_COLUMNS)
    if params.dst_stride == 0:
        core.fail(NO_STRIDE)
    if params.unit_flag:
        unit_flags.before_read(core, src, m, n, params.src_stride, count, stride, params.unit_flag)
    if params.quant_pre.per_column:
        if layout == Layout.MERGED and n > _MOST_MERGED_WORDS:
            core.fail(TOO_MANY_MERGED, n, _MOST_MERGED_WORDS)
        core.touch(words, False, 8 * padded(n))
        core.sync(SyncKind.BARRIER, PipeID.PIPE_FIX)
    elif params.quant_pre >= QuantModes.DEQF16:
        _check_scale(core, params.deq_scalar)
    figures.rows, figures.columns = m, n
    figures.pitch, figures.layout = params.src_stride * L0C_ROW, layout
    figures.dst_access, figures.relu = core.access_count, params.relu_en
    figures.shifts, core.scalar_int = constant(core, _HEEDS_SHIFTS), params.deq_scalar
    if layout == Layout.ND:
        _write_rows(core, dst, params)
    else:
        _write_strips(core, dst, params, layout)
    read_l0c(core, src, m, n, params.src_stride, count, stride)


@form_class
class Fix:
    dst: Operand
    src: Operand
    params: FixpipeParamsV220
    config: Template[FixpipeConfig] = FixpipeConfig.CFG_ROW_MAJOR

    def plan(self, core: Core) -> None:
        _plan(core, self.dst, self.src, self.src, self.params)


@form_class
class FixByColumn:
    dst: Operand
    src: Operand
    cbuf_workspace: Operand
    params: FixpipeParamsV220
    config: Template[FixpipeConfig] = FixpipeConfig.CFG_ROW_MAJOR

    def plan(self, core: Core) -> None:
        _plan(core, self.dst, self.src, self.cbuf_workspace, self.params)


@form_class
class OlderFix:
    dst: Operand
    src: Operand
    params: FixpipeParams

    def plan(self, core: Core) -> None:
        _plan(core, self.dst, self.src, self.src, _modernised(core, self.params, self.dst.dtype))


@form_class
class OlderFixByColumn:
    dst: Operand
    src: Operand
    cbuf_workspace: Operand
    params: FixpipeParams

    def plan(self, core: Core) -> None:
        params = _modernised(core, self.params, self.dst.dtype)
        _plan(core, self.dst, self.src, self.cbuf_workspace, params)


def _mode(call: Call) -> QuantModes:
    op, params = call.op, call.op.params
    mode: QuantModes = getattr(params, "quant_params", params).quant_pre
    pair = op.src.dtype, op.dst.dtype
    if pair not in CONVERSIONS[mode]:
        fitting = [str(other) for other, pairs in CONVERSIONS.items() if pair in pairs]
        if not fitting and call.family == Family.A950 and op.dst.dtype.is_float:
            raise not_emulated(f"Fixpipe from {pair[0]} to {pair[1]}", "convert on a vector core")
        repair = f"use {' or '.join(fitting)}" if fitting else "convert on a vector core"
        raise not_on_chip(call, f"convert {pair[0]} to {pair[1]} in the mode {mode}", repair)
    if mode.per_column != hasattr(op, "cbuf_workspace"):
        needs = "needs a" if mode.per_column else "takes no"
        message = f"the mode {mode} {needs} cbuf_workspace, with a word for each column"
        raise Refusal(FaultKind.NOT_ON_CHIP, message)
    if mode.per_column:
        rules.require_memory(call, "cbuf_workspace", Memory.L1, Memory.FB)
        if op.cbuf_workspace.dtype.bits != 64:
            what = f"take words of {op.cbuf_workspace.dtype}; they are uint64"
            raise not_on_chip(call, what, "pack the scales with trans_quant_param")
    return mode


def _layout(call: Call, mode: QuantModes) -> Layout:
    op, params, on_950 = call.op, call.op.params, call.family == Family.A950
    if op.dst.memory == Memory.UB and on_950:
        raise not_emulated("Fixpipe to UB", "pass the data through GM")
    to_l1 = rules.require_memory(call, "dst", Memory.GM, Memory.L1) == Memory.L1
    if isinstance(params, FixpipeParams):
        row_major, split = params.nz2nd_params.nz2nd_en, False
    else:  # to L1 the config makes no difference
        row_major = op.config == FixpipeConfig.CFG_ROW_MAJOR and not to_l1
        split = params.is_channel_split
    if to_l1 and (row_major or mode == QuantModes.NoQuant):
        what = f"Fixpipe to L1 {'in ND' if row_major else 'without a conversion'}"
        raise not_emulated(what) if on_950 else not_on_chip(call, f"run {what}")
    if split and (row_major or op.dst.dtype != DType.float32):
        raise not_on_chip(call, "split channels, except of float32 written to GM as NZ")
    if row_major:
        return Layout.ND
    return Layout.SPLIT if split else Layout.MERGED if op.dst.dtype.bits == 8 else Layout.NZ


def _decode(call: Call) -> Variant:
    if call.family == Family.P310:
        raise not_on_chip(call, "run fixpipe, as it has no Fixpipe unit")
    if rules.lacks_cube_unit(call):
        return Variant(ignored=True)
    rules.require_memory(call, "src", Memory.L0C)
    mode, dst = _mode(call), call.op.dst
    constants = _layout(call, mode), call.family != Family.A950
    atomic = call.atomic if dst.memory == Memory.GM else Atomic.NONE
    if atomic != Atomic.NONE and call.atomic_dtype != dst.dtype:
        raise not_emulated(f"Fixpipe to {dst.dtype} while atomics combine {call.atomic_dtype}")
    how = Conversion.of(mode, call.op.src.dtype, dst.dtype, call.saturate, atomic)
    if atomic != Atomic.NONE:
        how = how._replace(saturate_sums=rules.saturates(call, dst.dtype))
    loop = conversions.conversion_loop(how)
    return Variant(
        PipeID.PIPE_FIX,
        loop,
        Cost.FIXPIPE,
        constants=constants,
        propagation=conversions.propagation,
    )


fixpipe: Instruction[None] = Instruction(
    "fixpipe",
    "Fixpipe",
    "Convert a matrix in L0C, and write it to GM or L1",
    Fix,
    FixByColumn,
    OlderFix,
    OlderFixByColumn,
    decode=_decode,
)

_UNDEFINED = "so they overlap in {buffer}, which the chip leaves undefined"
ROWS_OVERLAP = Check(
    FaultKind.OPERAND_OVERLAP,
    "rows of {a} B are written {b} B apart, or matrices too close, " + _UNDEFINED,
    "raise dst_stride or dst_nd_stride",
)
STRIPS_OVERLAP = Check(
    FaultKind.OPERAND_OVERLAP,
    "strips of {a} B are written {b} B apart, " + _UNDEFINED,
    "give the destination a pitch of at least the rows that are written",
)
ILLEGAL_SCALE = Check(
    FaultKind.FIELD_RANGE,
    "the scale in deq_scalar has the bits {a:#010x}, which are infinite, NaN or subnormal",
    "pack a float32 with trans_quant_param",
)
NO_STRIDE = Check(FaultKind.FIELD_RANGE, "dst_stride comes to 0, which the chip does not allow")
NO_ORIGINAL_SIZE = Check(FaultKind.FIELD_RANGE, "original_n_size is 0 although nz2nd_en is set")
TOO_MANY_COLUMNS = Check(FaultKind.FIELD_RANGE, "there are {a} columns, and the most is {b}")
TOO_MANY_ROWS = Check(FaultKind.FIELD_RANGE, "there are {a} rows, and the most for ND is {b}")
PART_STRIP = Check(
    FaultKind.FIELD_RANGE, "n_size is {a}, and for NZ it must be a multiple of {b}", "round it up"
)
MANY_NZ = Check(
    FaultKind.FIELD_RANGE,
    "nd_num is {a}, but only ND takes more than one matrix, so just the first is moved",
    severity=Severity.WARNING,
)
TOO_MANY_MERGED = Check(
    FaultKind.FIELD_RANGE,
    "{a} columns of 8-bit NZ have a word each, and past {b} the vendor's code misplaces them",
    "convert at most {b} columns a call",
)
