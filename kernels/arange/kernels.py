"""Arange's kernels, one for each strategy."""

import aicore_emu.lang as asc
from aicore_kernels.arange.tiles import (
    Output,
    Tiles,
    fill_progression,
    narrow,
    new_output,
    new_table,
)
from aicore_kernels.common.buffers import BLOCK, new_queue
from aicore_kernels.common.ordering import barrier, hand_over, read_result
from aicore_kernels.common.spans import core_span
from aicore_tilings.arange import (
    ArangeFormerTailTilingData,
    ArangeTilingData,
    RangeTilingDataFloat,
    RangeTilingDataInt,
)


@asc.kernel(auto_sync=False)
def single_core(
    start: asc.GlobalTensor,
    step: asc.GlobalTensor,
    out: asc.GlobalTensor,
    tiling: ArangeTilingData,
    whole_blocks: bool,
) -> None:
    """The strategy `vendor`. Each tile is the first plus a table of offsets, which accumulates."""
    unit, casts = tiling.unitNum, out.dtype != asc.float32
    tiles = Tiles(0, unit, tiling.unitLoops, tiling.tailNum or unit)

    pipe = asc.TPipe()
    scalars = new_queue(pipe, asc.TPosition.VECIN, "scalars", BLOCK if casts else 0, 2)
    output = new_output(pipe, out, unit, whole_blocks)
    first = new_table(pipe, "first tile", unit)
    growth = new_table(pipe, "growth", unit)
    offset = new_table(pipe, "offset", unit)
    wide = new_table(pipe, "float32 tile", unit) if casts else first
    scratch = new_table(pipe, "scalar", 1) if casts else first

    if casts and not whole_blocks:
        origin, stride = _cast_scalar(start, scalars, scratch), _cast_scalar(step, scalars, scratch)
    else:  # the chip that copies whole blocks also lacks CAST_ROUND from integers
        origin, stride = _read_scalar(start), _read_scalar(step)
    fill_progression(first, origin, stride, unit)
    asc.duplicate(growth, asc.f32(asc.f32(unit) * stride), unit)
    asc.duplicate(offset, 0, unit)

    for index in range(tiles.count):
        count, tile = output.padded(tiles.length(index)), output.alloc()
        barrier()
        asc.add(wide if casts else tile, first, offset, count)
        if casts:
            narrow(tile, wide, count)
        output.send(tile, tiles.start(index), count)
        barrier()
        asc.add(offset, offset, growth, unit)


def _cast_scalar(source: asc.GlobalTensor, queue: asc.TQue, scratch: asc.LocalTensor) -> float:
    """The first element as float32, by way of the vector unit."""
    block = queue.alloc_tensor(source.dtype)
    asc.data_copy(block, source, BLOCK // source.dtype.sizeof())
    queue.enque(block)
    block = queue.deque(source.dtype)
    mode = asc.RoundMode.CAST_NONE if source.dtype.is_float else asc.RoundMode.CAST_ROUND
    asc.cast(scratch, block, mode, 1)
    queue.free_tensor(block)
    return read_result(scratch)


def _read_scalar(source: asc.GlobalTensor) -> float:
    """The same value as `_cast_scalar` gives, from the scalar unit alone."""
    if source.dtype.is_float:
        return source.get_value(0, steers=False)
    return to_float32(source.get_int(0))


def to_float32(value: int) -> float:
    """With ties away from zero, as CAST_ROUND has it."""
    dropped = 0  # the low bits that float32 has no room for
    while not -(2**24) <= value >> dropped < 2**24:
        dropped += 1
    kept, rest = value >> dropped, value & ((1 << dropped) - 1)
    rounds_up = 2 * rest > 1 << dropped or (2 * rest == 1 << dropped and value > 0)
    return float(kept + 1 if rounds_up else kept) * float(1 << dropped)


@asc.kernel(auto_sync=False)
def former_tail(
    start: asc.GlobalTensor,
    step: asc.GlobalTensor,
    out: asc.GlobalTensor,
    tiling: ArangeFormerTailTilingData,
    whole_blocks: bool,
) -> None:
    """Each core starts afresh from its first element, and accumulates from there."""
    tiles = _former_tail_tiles(tiling, asc.get_block_idx())
    if tiles.count <= 0:
        return
    pipe = asc.TPipe()
    output = new_output(pipe, out, tiles.size, whole_blocks)
    if tiles.count > 1 and output.padded(tiles.size) != tiles.size:
        raise ValueError("this chip copies whole blocks only, and unitNum elements are not")
    if out.dtype == asc.int32:
        _exact_tiles(pipe, output, tiles, start.get_int(0), step.get_int(0))
        return

    casts, size = out.dtype != asc.float32, output.padded(tiles.size)
    first = new_table(pipe, "first tile", size)
    wide = new_table(pipe, "float32 tile", size) if casts else first
    stride = _read_scalar(step)
    origin = asc.f32(_read_scalar(start) + asc.f32(asc.f32(tiles.first) * stride))
    fill_progression(first, origin, stride, output.padded(tiles.length(0)))

    offset, growth = 0.0, asc.f32(asc.f32(tiles.size) * stride)
    for index in range(tiles.count):
        count, tile = output.padded(tiles.length(index)), output.alloc()
        asc.adds(wide if casts else tile, first, offset, count)
        if casts:
            narrow(tile, wide, count)
            barrier()
        output.send(tile, tiles.start(index), count)
        offset = asc.f32(offset + growth)


def _former_tail_tiles(tiling: ArangeFormerTailTilingData, core: int) -> Tiles:
    unit, former = tiling.unitNum, core < tiling.formerNum
    share = core_span(core, tiling.formerNum, tiling.formerLength, tiling.tailLength)
    if core >= tiling.coreNum:
        return Tiles(share.start, unit, 0, 0)
    if unit == 0:
        raise ValueError("unitNum is 0, so a tile has no elements")
    count = tiling.formerUnitLoops if former else tiling.tailUnitLoops
    last = (tiling.formerTailNum if former else tiling.tailTailNum) or unit
    # Shares are whole blocks, so the last one is trimmed, perhaps by all of its last tile.
    length = min((count - 1) * unit + last, tiling.totalNum - share.start)
    count = asc.ceil_div(length, unit)
    return Tiles(share.start, unit, count, length - (count - 1) * unit)


@asc.kernel(auto_sync=False)
def equal_cores(
    out: asc.GlobalTensor,
    tiling: RangeTilingDataFloat | RangeTilingDataInt,
    whole_blocks: bool,
    vector_int64: bool,
) -> None:
    """The strategy `range`, which accumulates nothing and computes integers as integers."""
    core = asc.get_block_idx()
    first = core * tiling.numOfPerCore
    if core == tiling.usedCoreNum - 1:
        tiles = Tiles(first, tiling.perOfTailCore, tiling.loopOfTailCore, tiling.tailOfTailCore)
    else:
        tiles = Tiles(first, tiling.perOfPerCore, tiling.loopOfPerCore, tiling.tailOfPerCore)
    if core >= tiling.usedCoreNum or tiles.count <= 0:
        return
    pipe = asc.TPipe()
    output = new_output(pipe, out, tiles.size, whole_blocks)
    if out.dtype.is_float:
        _scaled_tiles(pipe, output, tiles, float(tiling.start), float(tiling.delta))
    elif out.dtype == asc.int32 or vector_int64:
        _exact_tiles(pipe, output, tiles, int(tiling.start), int(tiling.delta))
    else:
        _scalar_tiles(output, tiles, int(tiling.start), int(tiling.delta))


def _scaled_tiles(pipe: asc.TPipe, output: Output, tiles: Tiles, start: float, step: float) -> None:
    dtype, size = output.target.dtype, output.padded(tiles.size)
    casts = dtype != asc.float32
    indices, positions = new_table(pipe, "index", size), new_table(pipe, "position", size)
    wide = new_table(pipe, "float32 tile", size) if casts else indices
    # For float16 the two modes agree, and the 310P has only the first.
    mode = asc.RoundMode.CAST_NONE if dtype == asc.half else asc.RoundMode.CAST_RINT
    asc.create_vec_index(indices, 0, size)
    for index in range(tiles.count):
        count, tile = output.padded(tiles.length(index)), output.alloc()
        values = wide if casts else tile
        barrier()
        asc.adds(positions, indices, asc.f32(tiles.start(index)), count)
        asc.duplicate(values, start, count)
        barrier()
        asc.axpy(values, positions, step, count)
        if casts:
            barrier()
            asc.cast(tile, values, mode, count)
        output.send(tile, tiles.start(index), count)


def _exact_tiles(pipe: asc.TPipe, output: Output, tiles: Tiles, start: int, step: int) -> None:
    """In the output's own integer type, which wraps."""
    dtype, size = output.target.dtype, output.padded(tiles.length(0))
    steps = new_table(pipe, "steps", size, dtype)
    indices = steps if dtype == asc.int32 else new_table(pipe, "index", size, asc.int32)
    asc.create_vec_index(indices, 0, size)
    barrier()
    if dtype != asc.int32:
        asc.cast(steps, indices, asc.RoundMode.CAST_NONE, size)
        barrier()
    asc.muls(steps, steps, step, size)
    barrier()
    for index in range(tiles.count):
        count, tile = output.padded(tiles.length(index)), output.alloc()
        asc.adds(tile, steps, start + tiles.start(index) * step, count)
        output.send(tile, tiles.start(index), count)


def _scalar_tiles(output: Output, tiles: Tiles, start: int, step: int) -> None:
    """int64 on a chip whose vector unit has no such arithmetic."""
    for index in range(tiles.count):
        count, tile = output.padded(tiles.length(index)), output.alloc()
        hand_over(asc.HardEvent.MTE3_S)  # the queue orders only the vector unit
        for element in range(count):
            tile.set_value(element, start + (tiles.start(index) + element) * step)
        hand_over(asc.HardEvent.S_MTE3)
        output.send(tile, tiles.start(index), count)
