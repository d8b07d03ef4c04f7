"""LoadData and LoadDataWithTranspose, which bring fractals into L0A and L0B."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa import numerics, rules, transfers
from aicore_emu.isa.cube.fractals import (
    FRACTAL,
    SIDE,
    columns,
    overlaps,
    touch_at,
)
from aicore_emu.machine.faults import Check
from aicore_emu.machine.flow import Flow, depends
from aicore_emu.machine.hardware import BLOCK, U8, U16, Memory, Operand, PipeID, Range
from aicore_emu.machine.instruction import Call, Cost, Instruction, Variant, not_on_chip
from aicore_emu.machine.state import Core
from aicore_emu.native import lanes
from aicore_emu.native.lanes import Lanes, traced

Zero = Annotated[int, Range(0, 0)]
_AS_BITS = {4: DType.int4, 8: DType.uint8, 16: DType.uint16, 32: DType.uint32}


@dataclass(frozen=True)
class LoadData2DParams:
    """Repeat r copies fractal `start_index + r * src_stride` to fractal `r * (1 + dst_gap)`."""

    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    sid: Zero = 0
    dst_gap: U16 = 0
    if_transpose: bool = False
    addr_mode: Zero = 0


@dataclass(frozen=True)
class LoadData2dTransposeParams:
    """Repeat r transposes square `start_index + r * src_stride`. Part p of the result goes to
    fractal `r * (1 + dst_gap) + p * (1 + dst_frac_gap)`."""

    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    dst_gap: U16 = 0
    dst_frac_gap: U16 = 0
    addr_mode: Zero = 0


@dataclass(frozen=True)
class LoadFractals:
    dst: Operand
    src: Operand
    params: LoadData2DParams

    def plan(self, core: Core) -> None:
        params, count = self.params, self.params.repeat_times
        if count:
            core.touch(self.dst, True, FRACTAL, FRACTAL).in_rows(
                count, (1 + params.dst_gap) * FRACTAL
            )
            alignment = self.src.dtype.sizeof() if self.src.memory == Memory.GM else BLOCK
            src = touch_at(core, self.src, False, params.start_index * FRACTAL, FRACTAL, alignment)
            src.in_rows(count, params.src_stride * FRACTAL)


def _parts(bits: int) -> int:
    """The fractals of a square."""
    return 2 if bits == 32 else 16 // bits


@dataclass(frozen=True)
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
        square = parts * FRACTAL
        src = touch_at(core, self.src, False, params.start_index * square, square, BLOCK)
        src.in_rows(count, params.src_stride * square)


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
            return lanes.concatenate([numerics.load_raw(at, dtype, per_block) for at in blocks])

        for index, column in enumerate(columns([row(index) for index in range(side)])):
            for part in range(beside):
                at = target + (index // SIDE + part) * part_stride + index % SIDE * BLOCK
                numerics.store_raw(at, column[part * per_block : (part + 1) * per_block], dtype)

    def loop(core: Core) -> None:
        dst, src = core.accesses[0], core.accesses[1]
        for repeat in range(dst.rows):
            target, source = dst.host + repeat * dst.row_stride, src.host + repeat * src.row_stride
            turn(target, dst.plane_stride, source)

    return loop


def _place(row: int, column: int, bits: int, part_stride: int) -> int:
    """The byte of a square that holds an element."""
    byte = column * bits >> 3
    return (row // SIDE + byte // BLOCK) * part_stride + row % SIDE * BLOCK + byte % BLOCK


def _transposed_flow(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    bits = 1 << (src.dtype & 7)
    side, size = max(8 * BLOCK // bits, SIDE), (bits + 7) >> 3
    for repeat in range(dst.rows):
        for column in range(side):
            for row in range(side):
                target = repeat * dst.row_stride + _place(column, row, bits, dst.plane_stride)
                source = repeat * src.row_stride + _place(row, column, bits, FRACTAL)
                depends(core, dst, target, size, src, source, size)


def _decode(call: Call) -> Variant:
    op, squares = call.op, isinstance(call.op, LoadSquares)
    target = rules.require_memory(call, "dst", Memory.L0A, Memory.L0B)
    source = rules.require_memory(
        call, "src", *([Memory.L1] if squares else [Memory.L1, Memory.GM])
    )
    dtype = rules.common_dtype(call)
    if rules.lacks_cube_unit(call):
        return Variant(ignored=True)
    if dtype.bits not in _AS_BITS:
        raise not_on_chip(call, f"run {call.name} on {dtype}")
    pipe = PipeID.PIPE_MTE1 if source == Memory.L1 else PipeID.PIPE_MTE2
    if squares:
        if call.family == Family.P310:
            raise not_on_chip(call, f"run {call.name}", "use load_data with if_transpose")
        if dtype == DType.int4 and target == Memory.L0A:
            raise not_on_chip(call, "transpose int4 into L0A; only into L0B")
    elif not op.params.if_transpose:
        return Variant(pipe, transfers.move, Cost.TRANSFER, flow=Flow.BYTES)
    elif dtype.bits != 16 or source != Memory.L1:
        what = f"transpose {dtype} from {source} in load_data; only 16-bit types from L1"
        raise not_on_chip(call, what, "use load_data_with_transpose")
    return Variant(pipe, _transposing(dtype.bits), Cost.TRANSFER, flow=_transposed_flow)


load_data: Instruction[None] = Instruction(
    "load_data", "LoadData", "Copy fractals to L0A or L0B", LoadFractals, decode=_decode
)
load_data_with_transpose: Instruction[None] = Instruction(
    "load_data_with_transpose",
    "LoadDataWithTranspose",
    "Transpose squares of fractals from L1 into L0A or L0B",
    LoadSquares,
    decode=_decode,
)

COLLISION = Check(
    FaultKind.OPERAND_OVERLAP,
    "two parts land on one fractal of {buffer}, which the chip leaves undefined",
    "a square has {a} parts, so to keep them together make dst_gap {b}",
)
