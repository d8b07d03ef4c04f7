"""What the cube core does for a job: the Mmads of each tile, and the Fixpipe that writes it."""

from aicore_emu.dtypes import DType, bytes_of
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.cube.fill import InitConstValueParams, fill
from aicore_emu.isa.cube.fixpipe import FixpipeConfig, FixpipeParamsV220, fixpipe
from aicore_emu.isa.cube.fractals import L0C_ROW, SIDE, padded
from aicore_emu.isa.cube.mmad import SELF_ORDERING_FRACTALS, MmadParams, mmad
from aicore_emu.isa.cube.quantisation import QuantModes
from aicore_emu.isa.dma.copies import DataCopyParams, data_copy
from aicore_emu.isa.library.calls import LibraryForm
from aicore_emu.isa.library.matmul import loading, memories, tiles
from aicore_emu.isa.library.matmul.loading import at
from aicore_emu.isa.library.matmul.memories import L0_FLAG
from aicore_emu.isa.library.matmul.state import Cube, Job, workshop
from aicore_emu.isa.library.matmul.steps import always, ring, take_turn
from aicore_emu.isa.library.matmul.tiles import Tile
from aicore_emu.isa.memory.placed import pop_stack_buffer
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.sync.ordering import order_pipes
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import form_class
from aicore_emu.machine.hardware import BLOCK, Atomic, HardEvent, PipeID, TPosition
from aicore_emu.machine.instruction import Instruction, routine
from aicore_emu.machine.letters import NOBODY
from aicore_emu.machine.state import Core
from aicore_emu.tiling.arithmetic import ceil_div


def _sums(cube: Cube, job: Job) -> Tensor:
    dtype = DType.float32 if job.a.tensor.dtype.bits > 8 else DType.int32
    return at(cube.l0c.tensor, cube.c_start, dtype)


def _rows(tile: Tile) -> int:
    """With one row, Mmad would expect A in another layout."""
    return max(tile.m, 2)


@routine
def _load_bias(cube: Cube, job: Job, tile: Tile, n: int, dtype: DType) -> Tensor:
    row = loading.row_to_l1(cube, cube.bias, job.bias, tile.column, tile.n, HardEvent.MTE1_MTE2)
    order_pipes(HardEvent.MTE2_MTE1)
    table = pop_stack_buffer(dtype, TPosition.C2)
    data_copy(table, row, DataCopyParams(1, ceil_div(bytes_of(n, row.dtype), L0C_ROW)))
    return table


@routine
def _start_from_bias(cube: Cube, sums: Tensor, table: Tensor, m: int, n: int) -> None:
    """An Mmad of int4 takes no bias, so one of int8 zeros goes before it."""
    a, b = at(cube.l0a.tensor, 0, DType.int16), at(cube.l0b.tensor, 0, DType.int16)
    fill(a, InitConstValueParams(1, ceil_div(m, SIDE)))
    fill(b, InitConstValueParams(1, ceil_div(n, SIDE)))
    order_pipes(HardEvent.MTE1_M)
    params = MmadParams(m, n, 1, 0, True, False)
    mmad(sums, a.reinterpret_cast(DType.int8), b.reinterpret_cast(DType.int8), table, params)
    pipe_barrier(PipeID.PIPE_M)


@routine
def _compute(core: Core, cube: Cube, job: Job, tile: Tile) -> None:
    dtype, m, n = job.a.tensor.dtype, _rows(tile), memories.columns_in_l0(job, tile.n)
    if job.sums.given or not job.accumulates:
        cube.c_start = 0 if cube.c_start else cube.c_half
    if not job.sums.given:
        take_turn(HardEvent.FIX_M, L0_FLAG, int(job.accumulates or not cube.c_half))
    sums, is_empty = _sums(cube, job), not job.accumulates
    is_biased = job.bias.given and is_empty and tile.k_first == 0
    table, in_halves = sums, cube.a_half > 0 and cube.b_half > 0
    for k in range(tile.k_first, tile.k_stop, cube.step_k):
        depth, odd = min(cube.step_k, tile.k_stop - k), cube.now & 1
        a_outer, b_outer = job.a.transposed, not job.b.transposed
        a, a_pitch = loading.to_l1(core, cube, job, cube.a, job.a, a_outer, tile.row, tile.m, k)
        b, b_pitch = loading.to_l1(core, cube, job, cube.b, job.b, b_outer, tile.column, tile.n, k)
        take_turn(HardEvent.M_MTE1, L0_FLAG, int(is_biased or not in_halves))
        if is_biased:
            table = _load_bias(cube, job, tile, n, sums.dtype)
            if dtype == DType.int4:
                _start_from_bias(cube, sums, table, m, n)
                take_turn(HardEvent.M_MTE1, L0_FLAG, 1)
                is_biased = is_empty = False
        left = at(cube.l0a.tensor, odd * cube.a_half, dtype)
        right = at(cube.l0b.tensor, odd * cube.b_half, dtype)
        loading.to_l0(core, left, a, a_pitch, a_outer, tile.m, depth)
        loading.to_l0(core, right, b, b_pitch, b_outer, n, depth)
        order_pipes(HardEvent.MTE1_M)
        from_zero, padded_k = is_empty and not is_biased, a_outer and dtype == DType.float32
        params = MmadParams(m, n, depth, 0, is_biased, from_zero, False, padded_k)
        if is_biased:
            mmad(sums, left, right, table, params)
        else:
            mmad(sums, left, right, params)
        if (m // SIDE) * (n // SIDE) < SELF_ORDERING_FRACTALS:
            pipe_barrier(PipeID.PIPE_M)
        is_biased = is_empty = False
        cube.now += 1


def _conversion(core: Core, job: Job, sums: DType) -> QuantModes:
    dtype, by_column = job.c.tensor.dtype, job.scales.given
    if dtype.bits == 32 or (sums == DType.float32 and dtype.bits == 16):
        if by_column or job.has_scale:
            core.report(SCALE_IGNORED)
        if dtype == DType.float16:
            return QuantModes.F322F16
        return QuantModes.F322BF16 if dtype == DType.bfloat16 else QuantModes.NoQuant
    if not (by_column or job.has_scale):
        core.fail(NO_SCALE)
    if dtype.bits == 16:
        return QuantModes.VDEQF16 if by_column else QuantModes.DEQF16
    if sums == DType.float32:
        return QuantModes.VQF322B8_PRE if by_column else QuantModes.QF322B8_PRE
    return QuantModes.VREQ8 if by_column else QuantModes.REQ8


@routine
def _write(core: Core, cube: Cube, job: Job, tile: Tile, written: int) -> int:
    """Returns how many elements the tiles so far take, if they follow each other."""
    sums, place = (
        _sums(cube, job),
        tiles.place(job, tile.row, tile.column, tile.m, tile.n, job.sequential),
    )
    dst, mode = job.c.tensor[written + place.offset :], _conversion(core, job, sums.dtype)
    n = ceil_div(tile.n, job.column_unit) * job.column_unit
    stride = bytes_of(place.pitch, dst.dtype) // BLOCK if job.strip else place.pitch
    layout = FixpipeConfig.CFG_NZ if job.strip else FixpipeConfig.CFG_ROW_MAJOR
    params = FixpipeParamsV220(
        n,
        tile.m,
        padded(_rows(tile)),
        stride,
        job.config.enable_relu,
        mode,
        job.scale,
        is_channel_split=job.strip == SIDE // 2,
    )
    order_pipes(HardEvent.M_FIX)
    if mode.per_column:
        if not cube.scales.count:
            core.fail(NO_SCALE)
        event, cube.has_scaled = HardEvent.FIX_MTE2, True
        words = loading.row_to_l1(cube, cube.scales, job.scales, tile.column, tile.n, event)
        order_pipes(HardEvent.MTE2_FIX)
        fixpipe(dst, sums, words, params, layout)
    else:
        fixpipe(dst, sums, params, layout)
    return written + place.runs * place.pitch if job.sequential else 0


@form_class
class Work(LibraryForm):
    job: int
    """Its address."""


@routine
def _work(core: Core) -> None:
    job, cube, written = Job.at(core.operands[0]), workshop(core).cube, 0
    needs_tile = not job.computes or (job.accumulates and not job.sums.given)
    if needs_tile and cube.owner not in (0, job.owner):
        core.fail(TILE_LOST)
    modes = core.atomic, core.atomic_dtype, core.hf32, core.hf32_ties_away
    if job.atomic != Atomic.NONE:
        core.atomic, core.atomic_dtype = job.atomic, job.c.tensor.dtype
        core.rekey()
    if job.hf32:
        core.hf32, core.hf32_ties_away = True, job.hf32 == 2
    if job.computes:
        memories.share_out(core, cube, job)
        cube.owner = job.owner
    if job.writes:
        pipe_barrier(PipeID.PIPE_FIX)  # an earlier job may have written the same place
    for number in range(job.first, job.stop):
        tile = tiles.numbered(job, number)
        if tile.is_wanted and job.computes:
            _compute(core, cube, job, tile)
        if tile.is_wanted and job.writes:
            written = _write(core, cube, job, tile, written)
        if job.answers_each_tile and job.sender != NOBODY:
            ring(PipeID.PIPE_FIX, job.sender)
    core.atomic, core.atomic_dtype, core.hf32, core.hf32_ties_away = modes
    core.rekey()


work: Instruction[None] = Instruction(
    "work",
    "",
    "An instruction, so that all of Matmul's calls share its code",
    Work,
    decode=always(_work),
)

NO_SCALE = Check(
    FaultKind.FIELD_RANGE,
    "C is quantised or dequantised, and there is no scale",
    "call set_quant_scalar or set_quant_vector before the tile is computed",
)
SCALE_IGNORED = Check(
    FaultKind.UNREAD_FIELD,
    "the scale is not applied: only a C of 8 bits, or of float16 from integers, takes one",
    "scale C on a vector core, or set no scale",
    severity=Severity.WARNING,
)
TILE_LOST = Check(
    FaultKind.QUEUE_MISUSE,
    "another Matmul object has used L0C since this one's tile was computed",
    "take each tile with get_tensor_c, and call end, before the next object starts",
)
