"""LoadData with LoadData3DParamsV2: a part of the matrix that unrolls a feature map's windows.

The map lies in L1 as strips of C0 channels, each with a block for every pixel. The matrix has a
row for each window. Along k it has the strips in turn, with a block for each tap of the filter.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, log2_bits
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.cube.fractals import FRACTAL, SIDE, block_filler, padded, scratch, touch_at
from aicore_emu.jit.primitives import fill_bytes, move_bytes, peek, poke
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import BLOCK, U8, U16, Memory, Operand, PipeID, Range
from aicore_emu.machine.propagation import copies
from aicore_emu.machine.state import POISON, Core
from aicore_emu.machine.variants import constant

Position = Annotated[int, Range(0, 32767)]
Step = Annotated[int, Range(0, 63)]
_PLAIN, _TRANSPOSED, _AS_B = range(3)
"""How the part lies in dst, which is the variant's constant."""
_PADDING, _OUTSIDE = -1, -2
_NARROW = (DType.int4, DType.int8, DType.uint8, DType.float16)
_DTYPES = {
    Family.A2: (*_NARROW, DType.bfloat16, DType.int32, DType.uint32, DType.float32),
    Family.P310: _NARROW,
}


@value_class
class LoadData3DParamsV2:
    """Of the unrolled matrix, `m_extension` rows from `m_start_pt` and `k_extension` columns from
    `k_start_pt`. With `en_transpose` L0A gets the transpose. L0B gets it as B, with k its rows."""

    l1_h: Position = 0
    l1_w: Position = 0
    channel_size: U16 = 0
    k_extension: U16 = 0
    m_extension: U16 = 0
    k_start_pt: U16 = 0
    m_start_pt: Position = 0
    stride_w: Step = 1
    stride_h: Step = 1
    filter_w: U8 = 1
    filter_h: U8 = 1
    dilation_filter_w: U8 = 1
    dilation_filter_h: U8 = 1
    en_transpose: bool = False
    pad_value: float = 0.0
    pad_left: U8 = 0
    pad_right: U8 = 0
    pad_top: U8 = 0
    pad_bottom: U8 = 0


def _windows(length: int, taps: int, dilation: int, stride: int) -> int:
    return max((length - dilation * (taps - 1) - 1) // stride + 1, 0)


def _source(core: Core, row: int, block: int) -> int:
    """The byte of src where a block of the part starts, or else _PADDING or _OUTSIDE."""
    map_ = core.figures.feature_map
    window, along = map_.first_row + row, map_.first_block + block
    if window >= map_.windows or along >= map_.all_blocks:
        return _OUTSIDE
    strip, tap = along // map_.taps, along % map_.taps
    y = window // map_.across * map_.stride_h + tap // map_.filter_w * map_.dilation_h - map_.top
    x = window % map_.across * map_.stride_w + tap % map_.filter_w * map_.dilation_w - map_.left
    if y < 0 or y >= map_.height or x < 0 or x >= map_.width:
        return _PADDING
    return ((strip * map_.height + y) * map_.width + x) * BLOCK


def _describe(core: Core, params: LoadData3DParamsV2, per_block: int) -> None:
    map_ = core.figures.feature_map
    map_.height, map_.width = params.l1_h, params.l1_w
    map_.top, map_.left = params.pad_top, params.pad_left
    map_.stride_h, map_.stride_w = params.stride_h, params.stride_w
    map_.dilation_h, map_.dilation_w = params.dilation_filter_h, params.dilation_filter_w
    map_.filter_w, map_.taps = params.filter_w, params.filter_w * params.filter_h
    width = params.pad_left + params.l1_w + params.pad_right
    height = params.pad_top + params.l1_h + params.pad_bottom
    map_.across = _windows(width, params.filter_w, map_.dilation_w, map_.stride_w)
    map_.windows = map_.across * _windows(height, params.filter_h, map_.dilation_h, map_.stride_h)
    map_.all_blocks = params.channel_size // per_block * map_.taps
    map_.first_row, map_.first_block = params.m_start_pt, params.k_start_pt // per_block
    map_.rows, map_.blocks = params.m_extension, (params.k_extension + per_block - 1) // per_block


def _touch_map(core: Core, src: Operand) -> None:
    """In each strip that the part draws on, from the first pixel that it takes to the last."""
    map_ = core.figures.feature_map
    strip_bytes = map_.height * map_.width * BLOCK
    blocks = min(map_.blocks, map_.all_blocks - map_.first_block)
    low, high = strip_bytes, 0
    for block in range(min(blocks, map_.taps)):
        for row in range(map_.rows):
            at = _source(core, row, block)
            if at >= 0:
                low, high = min(low, at % strip_bytes), max(high, at % strip_bytes + BLOCK)
    if low < high:
        first, last = map_.first_block // map_.taps, (map_.first_block + blocks - 1) // map_.taps
        map_.offset = first * strip_bytes + low
        access = touch_at(core, src, False, map_.offset, high - low, BLOCK)
        access.in_rows(last - first + 1, strip_bytes)


@form_class
class LoadWindows:
    dst: Operand
    src: Operand
    params: LoadData3DParamsV2

    def plan(self, core: Core) -> None:
        params, per_block = self.params, 8 * BLOCK >> log2_bits(self.src.dtype)
        sizes = min(params.l1_h, params.l1_w, params.channel_size, params.filter_w, params.filter_h)
        if min(sizes, params.k_extension, params.m_extension) == 0:
            return
        if params.channel_size % per_block:
            core.fail(PART_BLOCK, params.channel_size, per_block)
        if params.k_start_pt % per_block:
            core.fail(START_OFF_BLOCK, params.k_start_pt, per_block)
        if params.stride_w == 0 or params.stride_h == 0:
            core.fail(NO_STRIDE)
        _describe(core, params, per_block)
        map_, value = core.figures.feature_map, Number.from_float(params.pad_value)
        core.scalar_float, core.scalar_int = value.real, value.whole
        if constant(core, 0) == _PLAIN:
            fractals = padded(map_.rows) // SIDE * map_.blocks
        else:
            rows = map_.rows if constant(core, 0) == _AS_B else padded(map_.rows)
            steps, groups = (rows + per_block - 1) // per_block, padded(params.k_extension) // SIDE
            fractals = steps * groups
            map_.step_stride = groups * FRACTAL if constant(core, 0) == _AS_B else FRACTAL
            map_.group_stride = FRACTAL if constant(core, 0) == _AS_B else steps * FRACTAL
        core.touch(self.dst, True, fractals * FRACTAL, FRACTAL)
        _touch_map(core, self.src)


def _target(core: Core, row: int, block: int, size: int) -> int:
    """The byte of dst where a block of the part starts. Transposed, it goes on a block apart."""
    map_ = core.figures.feature_map
    if constant(core, 0) == _PLAIN:
        return (row // SIDE * map_.blocks + block) * FRACTAL + row % SIDE * BLOCK
    column, byte = block * BLOCK // size, row * size
    fractal = column // SIDE * map_.group_stride + byte // BLOCK * map_.step_stride
    return fractal + column % SIDE * BLOCK + byte % BLOCK


@cache
def _loop(dtype: DType) -> Callable[[Core], None]:
    size = dtype.sizeof()
    fill_block, element = block_filler(dtype), np.dtype(f"i{size}").type

    def loop(core: Core) -> None:
        dst, map_, padding = core.accesses[0], core.figures.feature_map, scratch(BLOCK)
        fill_block(padding, core.scalar_float, core.scalar_int)
        # What the chip leaves in the rest of the fractals is not documented.
        fill_bytes(dst.host, POISON, dst.length)
        for block in range(map_.blocks):
            for row in range(map_.rows):
                at, target = _source(core, row, block), dst.host + _target(core, row, block, size)
                if at == _OUTSIDE:
                    continue
                source = padding if at == _PADDING else core.accesses[1].host + at - map_.offset
                if constant(core, 0) == _PLAIN:
                    move_bytes(target, source, BLOCK)
                else:
                    for index in range(BLOCK // size):
                        poke(target + index * BLOCK, element, peek(source + index * size, element))

    return loop


def _propagation(core: Core) -> None:
    dst, src, map_ = core.accesses[0], core.accesses[1], core.figures.feature_map
    piece = BLOCK if constant(core, 0) == _PLAIN else src.element_size
    for block in range(map_.blocks):
        for row in range(map_.rows):
            at, target = _source(core, row, block), _target(core, row, block, src.element_size)
            for index in range(BLOCK // piece if at >= 0 else 0):
                source = at - map_.offset + index * piece
                copies(core, dst, target + index * BLOCK, src, source, piece)


def decode(call: Call) -> Variant:
    target = rules.require_memory(call, "dst", Memory.L0A, Memory.L0B)
    rules.require_memory(call, "src", Memory.L1)
    if rules.lacks_cube_unit(call):
        return Variant(ignored=True)
    if call.family == Family.A950:
        raise not_emulated("the 950's LoadData3DParamsV2", "use LoadData2DParams")
    dtype = rules.require_dtype(call, rules.common_dtype(call), _DTYPES)
    layout = _AS_B if target == Memory.L0B else int(call.op.params.en_transpose)
    if layout != _PLAIN and dtype.bits < 16:
        raise not_on_chip(call, f"transpose {dtype} with LoadData3DParamsV2, as L0B also needs")
    if dtype == DType.int4:
        raise not_emulated("LoadData3DParamsV2 on int4", "reinterpret_cast both to int8")
    return Variant(
        PipeID.PIPE_MTE1, _loop(dtype), Cost.TRANSFER, constants=(layout,), propagation=_propagation
    )


PART_BLOCK = Check(
    FaultKind.NOT_EMULATED,
    "a channel_size of {a}, which is no multiple of {b}, is not emulated",
    "pad the channels to whole blocks",
)
START_OFF_BLOCK = Check(FaultKind.FIELD_RANGE, "k_start_pt is {a}, and must be a multiple of {b}")
NO_STRIDE = Check(FaultKind.NOT_EMULATED, "a filter with a stride of 0 is not emulated")
