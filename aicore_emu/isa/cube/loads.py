"""LoadData and LoadDataWithTranspose, which bring fractals into L0A, L0B or L1."""

from collections.abc import Callable
from functools import cache
from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, bits_of
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.cube import block_loads, image_to_column
from aicore_emu.isa.cube.fractals import (
    FRACTAL,
    SIDE,
    columns,
    overlaps,
    touch_at,
)
from aicore_emu.isa.dma import transfers
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import move_bytes
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import (
    BLOCK,
    U8,
    U16,
    Memory,
    Operand,
    PipeID,
    Range,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Propagation, depends
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant
from aicore_emu.numerics import formats

Zero = Annotated[int, Range(0, 0)]
_BACKWARDS = 0
"""Which constant of the variant says so."""
_AS_BITS = {4: DType.int4, 8: DType.uint8, 16: DType.uint16, 32: DType.uint32}


@value_class
class LoadData2DParams:
    """Repeat r copies fractal `start_index + r * src_stride` to fractal `r * (1 + dst_gap)`.
    With `addr_mode`, from GM to L1, the source steps backwards."""

    start_index: U16 = 0
    repeat_times: U8 = 1
    src_stride: U16 = 0
    sid: Zero = 0
    dst_gap: U16 = 0
    if_transpose: bool = False
    addr_mode: bool = False


@value_class
class LoadData2dTransposeParams:
    """Repeat r transposes square `start_index + r * src_stride`. Part p of the result goes to
    fractal `r * (1 + dst_gap) + p * (1 + dst_frac_gap)`. With `addr_mode` the source steps
    backwards."""

    start_index: U16 = 0
    repeat_times: U8 = 1
    src_stride: U16 = 0
    dst_gap: U16 = 0
    dst_frac_gap: U16 = 0
    addr_mode: bool = False


def _touch_source(
    core: Core, src: Operand, params: LoadData2DParams | LoadData2dTransposeParams, size: int
) -> None:
    """Its rows ascend, even where the repeats take them backwards."""
    back = (params.repeat_times - 1) * params.src_stride if params.addr_mode else 0
    alignment = src.dtype.sizeof() if src.memory == Memory.GM else BLOCK
    access = touch_at(core, src, False, (params.start_index - back) * size, size, alignment)
    access.in_rows(params.repeat_times, params.src_stride * size)


def _source_offset(core: Core, repeat: int) -> int:
    src = core.accesses[1]
    return (src.rows - 1 - repeat if constant(core, _BACKWARDS) else repeat) * src.row_stride


@form_class
class LoadFractals:
    dst: Operand
    src: Operand
    params: LoadData2DParams

    def plan(self, core: Core) -> None:
        params, count = self.params, self.params.repeat_times
        if count:
            dst = core.touch(
                self.dst, True, FRACTAL, BLOCK if self.dst.memory == Memory.L1 else FRACTAL
            )
            dst.in_rows(count, (1 + params.dst_gap) * FRACTAL)
            _touch_source(core, self.src, params, FRACTAL)


def _move_backwards(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    for repeat in range(dst.rows):
        source = src.host + _source_offset(core, repeat)
        move_bytes(dst.host + repeat * dst.row_stride, source, FRACTAL)


def _backwards_propagation(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    size = src.element_size
    for repeat in range(dst.rows):
        target, source = repeat * dst.row_stride, _source_offset(core, repeat)
        for at in range(0, FRACTAL, size):
            depends(core, dst, target + at, size, src, source + at, size)


def _parts(bits: int) -> int:
    """The fractals of a square."""
    return 2 if bits == 32 else 16 // bits


@form_class
class LoadSquares:
    dst: Operand
    src: Operand
    params: LoadData2dTransposeParams

    def plan(self, core: Core) -> None:
        params, count, parts = self.params, self.params.repeat_times, _parts(self.src.dtype.bits)
        if count == 0:
            return
        if overlaps(1, count, 1 + params.dst_gap, parts, 1 + params.dst_frac_gap):
            core.fail(COLLISION, parts, parts - 1, buffer=self.dst.buffer)
        dst = core.touch(self.dst, True, FRACTAL, FRACTAL)
        dst.in_rows(count, (1 + params.dst_gap) * FRACTAL)
        dst.in_planes(parts, (1 + params.dst_frac_gap) * FRACTAL)
        _touch_source(core, self.src, params, parts * FRACTAL)


@cache
def _transposing(bits: int) -> Callable[[Core], None]:
    dtype, per_block = _AS_BITS[bits], 8 * BLOCK // bits
    side = max(per_block, SIDE)
    # A square of 32-bit elements is two fractals side by side. The others are stacked.
    beside = side // per_block

    @traced
    def turn(target: Lanes, part_stride: Lanes, source: Lanes) -> None:
        def row(index: int) -> Lanes:
            blocks = (source + part * FRACTAL + index * BLOCK for part in range(beside))
            return lanes.concatenate([formats.load_raw(at, dtype, per_block) for at in blocks])

        for index, column in enumerate(columns([row(index) for index in range(side)])):
            for part in range(beside):
                at = target + (index // SIDE + part) * part_stride + index % SIDE * BLOCK
                formats.store_raw(at, column[part * per_block : (part + 1) * per_block], dtype)

    def loop(core: Core) -> None:
        dst, src = core.accesses[0], core.accesses[1]
        for repeat in range(dst.rows):
            source = src.host + _source_offset(core, repeat)
            turn(dst.host + repeat * dst.row_stride, dst.plane_stride, source)

    return loop


def _place(row: int, column: int, bits: int, part_stride: int) -> int:
    """The byte of a square that holds an element."""
    byte = column * bits >> 3
    return (row // SIDE + byte // BLOCK) * part_stride + row % SIDE * BLOCK + byte % BLOCK


def _transposed_propagation(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    bits = bits_of(src.dtype)
    side, size = max(8 * BLOCK // bits, SIDE), (bits + 7) >> 3
    for repeat in range(dst.rows):
        for column in range(side):
            for row in range(side):
                target = repeat * dst.row_stride + _place(column, row, bits, dst.plane_stride)
                source = _source_offset(core, repeat) + _place(row, column, bits, FRACTAL)
                depends(core, dst, target, size, src, source, size)


def _decode_fractals(call: Call) -> Variant:
    if isinstance(call.op, image_to_column.LoadWindows):
        return image_to_column.decode(call)
    if isinstance(call.op, block_loads.LoadRectangle):
        return block_loads.decode(call)
    params, on_950 = call.op.params, call.family == Family.A950
    target = rules.require_memory(call, "dst", Memory.L0A, Memory.L0B, Memory.L1)
    sources = [Memory.GM] if target == Memory.L1 else [Memory.L1, Memory.GM]
    source, dtype = rules.require_memory(call, "src", *sources), rules.common_dtype(call)
    if rules.lacks_cube_unit(call):
        return Variant(ignored=True)
    if source == Memory.GM and on_950:
        if target == Memory.L1:  # the page and the library disagree on the strides
            raise not_emulated("the 950's load_data from GM to L1", "use data_copy")
        raise not_on_chip(call, f"load from GM to {target}", "copy to L1 first, with data_copy")
    if dtype.bits not in _AS_BITS or (dtype == DType.int4 and (on_950 or source == Memory.GM)):
        raise not_on_chip(call, f"load {dtype} from {source}", "reinterpret_cast both to int8")
    if params.addr_mode and target != Memory.L1:
        raise not_on_chip(call, f"step backwards on the way to {target}; only from GM to L1")
    if params.if_transpose:
        if dtype.bits != 16 or source != Memory.L1:
            what = f"transpose {dtype} from {source} in load_data; only 16-bit types from L1"
            raise not_on_chip(call, what, "use load_data_with_transpose")
        return _transposing_variant(dtype, backwards=False)
    pipe = PipeID.PIPE_MTE1 if source == Memory.L1 else PipeID.PIPE_MTE2
    if params.addr_mode:
        return Variant(
            pipe, _move_backwards, Cost.TRANSFER, constants=(1,), propagation=_backwards_propagation
        )
    return Variant(pipe, transfers.move, Cost.TRANSFER, propagation=Propagation.BYTES)


def _decode_squares(call: Call) -> Variant:
    target = rules.require_memory(call, "dst", Memory.L0A, Memory.L0B)
    rules.require_memory(call, "src", Memory.L1)
    dtype, on_950 = rules.common_dtype(call), call.family == Family.A950
    if rules.lacks_cube_unit(call):
        return Variant(ignored=True)
    if call.family == Family.P310:
        raise not_on_chip(call, f"run {call.name}", "use load_data with if_transpose")
    if dtype.bits not in _AS_BITS or (dtype == DType.int4 and on_950):
        raise not_on_chip(call, f"run {call.name} on {dtype}")
    if target == Memory.L0A and (on_950 or dtype == DType.int4):
        raise not_on_chip(call, f"transpose squares of {dtype} into L0A; only into L0B")
    if call.op.params.addr_mode and on_950:  # the page has it, and the library drops it
        raise not_emulated("the 950's addr_mode", "load each square with a call of its own")
    return _transposing_variant(dtype, call.op.params.addr_mode)


def _transposing_variant(dtype: DType, backwards: bool) -> Variant:
    loop = _transposing(dtype.bits)
    return Variant(
        PipeID.PIPE_MTE1,
        loop,
        Cost.TRANSFER,
        constants=(backwards,),
        propagation=_transposed_propagation,
    )


load_data: Instruction[None] = Instruction(
    "load_data",
    "LoadData",
    "Copy fractals, or the windows of a feature map, to L0A or L0B; or fractals from GM to L1",
    LoadFractals,
    block_loads.LoadRectangle,
    image_to_column.LoadWindows,
    decode=_decode_fractals,
)
load_data_with_transpose: Instruction[None] = Instruction(
    "load_data_with_transpose",
    "LoadDataWithTranspose",
    "Transpose squares of fractals from L1 into L0A or L0B",
    LoadSquares,
    decode=_decode_squares,
)

COLLISION = Check(
    FaultKind.OPERAND_OVERLAP,
    "two parts land on one fractal of {buffer}, which the chip leaves undefined",
    "a square has {a} parts, so to keep them together make dst_gap {b}",
)
