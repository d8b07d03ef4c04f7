"""How a job shares out the cube's memories, which it takes from after the kernel's own buffers."""

from aicore_emu.dtypes import DType, log2_bits
from aicore_emu.errors import FaultKind
from aicore_emu.isa.cube.fractals import SIDE, padded
from aicore_emu.isa.library.matmul.state import MOST_PANELS, Cube, Held, Job, Matrix, Panels
from aicore_emu.isa.library.matmul.steps import take_turn
from aicore_emu.isa.memory.placed import pop_stack_buffer
from aicore_emu.isa.sync.ordering import order_pipes
from aicore_emu.jit.primitives import cold
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import BLOCK, HardEvent, Memory, TPosition
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.tiling.arithmetic import align_down, align_up

L0_FLAG = 7
_DEEPEST_PANEL = 8192
"""Elements along k that one copy to NZ can take."""
_ALIGNMENT = 1024


def per_block(dtype: int) -> int:
    return 8 * BLOCK >> log2_bits(dtype)


def square(dtype: int) -> int:
    """The side of the squares in which a load transposes."""
    return max(per_block(dtype), SIDE)


def rows_in_l0(job: Job, m: int) -> int:
    return align_up(m, square(job.a.tensor.dtype)) if job.a.transposed else padded(m)


def columns_in_l0(job: Job, n: int) -> int:
    """Those that Mmad is given: the transposed squares of B fix the layout of L0B."""
    side, n = square(job.b.tensor.dtype), align_up(n, job.column_unit)
    return n if job.b.transposed or side == SIDE else align_up(n, side)


@cold
def _shape(panels: Panels, matrix: Matrix, k_is_outer: bool, width: int, depth: int) -> None:
    dtype = matrix.tensor.dtype
    panels.depth, panels.pitch = depth, depth if k_is_outer else width
    in_l1 = matrix.tensor.memory == Memory.L1
    panels.size = 0 if in_l1 else width * depth << log2_bits(dtype) >> 3


@cold
def _follow_tiling(
    panels: Panels, matrix: Matrix, k_is_outer: bool, width: int, step_k: int, step: int, depth: int
) -> None:
    """A panel has `step` blocks, of the `depth` that L1 holds at once."""
    most = 1 if matrix.copier else max(_DEEPEST_PANEL // step_k, 1)
    step = min(max(step, 1, depth // MOST_PANELS), most)
    panels.count = min(max(depth // step, 1), MOST_PANELS)
    _shape(panels, matrix, k_is_outer, width, step * step_k)


def _total(cube: Cube) -> int:
    tables = cube.bias.count * cube.bias.size + cube.scales.count * cube.scales.size
    return cube.a.count * cube.a.size + cube.b.count * cube.b.size + tables


def _share_l1(core: Core, cube: Cube, job: Job, m: int, n: int) -> None:
    """A valid tiling may leave no room for our padding, and then the panels give way."""
    blocks, room, step_k = job.blocks, cube.l1.tensor.get_size(), cube.step_k
    _follow_tiling(cube.a, job.a, job.a.transposed, m, step_k, blocks.step_ka, blocks.depth_a1)
    _follow_tiling(cube.b, job.b, not job.b.transposed, n, step_k, blocks.step_kb, blocks.depth_b1)
    asked = blocks.depth_a1 * blocks.base_m if cube.a.size else 0
    asked += blocks.depth_b1 * blocks.base_n if cube.b.size else 0
    asked = asked * blocks.base_k << log2_bits(job.a.tensor.dtype) >> 3
    if asked > core.capacity[Memory.L1]:
        core.fail(TOO_DEEP, asked, core.capacity[Memory.L1])
    cube.bias.count, cube.bias.size = 2 if job.bias.given else 0, align_up(4 * n, 4 * BLOCK)
    cube.scales.count, cube.scales.size = 2 if job.scales.given else 0, 8 * n
    while _total(cube) > room:
        a_is_larger = cube.a.count * cube.a.size > cube.b.count * cube.b.size
        larger = cube.a if a_is_larger else cube.b
        if larger.depth > step_k and larger.count <= 2:
            depth = larger.depth - step_k
            if a_is_larger:
                _shape(larger, job.a, job.a.transposed, m, depth)
            else:
                _shape(larger, job.b, not job.b.transposed, n, depth)
        elif larger.count > 1:
            larger.count -= 1
        else:
            core.fail(NO_ROOM, _total(cube), room, Memory.L1)
    start = _lay(cube.b, _lay(cube.a, 0, 7), 6)
    _lay(cube.scales, _lay(cube.bias, start, 5), 7)


def _lay(panels: Panels, start: int, flag: int) -> int:
    panels.start, panels.flag = start, flag
    panels.next %= max(panels.count, 1)
    return start + panels.count * panels.size


@cold
def _other_half(core: Core, memory: Held, size: int, buffers: int) -> int:
    room, half = memory.tensor.get_size(), align_up(size, _ALIGNMENT)
    if size > room:
        core.fail(NO_ROOM, size, room, memory.tensor.memory)
    return half if buffers != 1 and half + size <= room else 0


def _signature(cube: Cube) -> int:
    """Equal for two jobs that use the memories alike."""
    starts = cube.l1.tensor.start, cube.l0a.tensor.start, cube.l0b.tensor.start
    counts = cube.a.count, cube.b.count, cube.bias.count, cube.scales.count
    sizes = cube.a.size, cube.b.size, cube.bias.size, cube.a_half, cube.b_half, cube.c_half
    signature = cube.l0c.tensor.start
    for number in starts + counts + sizes:
        signature = signature * 1000003 + number
    return signature


@cold
def _forget(panels: Panels, now: int, moved: bool) -> None:
    for slot in range(MOST_PANELS):
        panels.tags[slot] = -1
        panels.used[slot] = now if moved else panels.used[slot]


@routine
def share_out(core: Core, cube: Cube, job: Job) -> None:
    """The panels of earlier tiles stay, unless the job starts a product or is another object's."""
    blocks, dtype = job.blocks, job.a.tensor.dtype
    cube.l1.hold(pop_stack_buffer(DType.uint8, TPosition.A1))
    cube.l0a.hold(pop_stack_buffer(DType.uint8, TPosition.A2))
    cube.l0b.hold(pop_stack_buffer(DType.uint8, TPosition.B2))
    cube.l0c.hold(
        job.sums.tensor.reinterpret_cast(DType.uint8)
        if job.sums.given
        else pop_stack_buffer(DType.uint8, TPosition.CO1)
    )
    unit = square(dtype) if job.a.transposed or not job.b.transposed else per_block(dtype)
    cube.step_k = max(align_down(blocks.base_k, unit), unit)
    shows_blocks = job.config.is_partial_output or job.a.copier != 0 or job.b.copier != 0
    if shows_blocks and cube.step_k != blocks.base_k:
        core.fail(RAGGED_BASE_K, blocks.base_k, unit)
    m, n = rows_in_l0(job, blocks.base_m), padded(columns_in_l0(job, blocks.base_n))
    length = cube.step_k << log2_bits(dtype) >> 3
    cube.a_half = _other_half(core, cube.l0a, m * length, blocks.db_l0a)
    cube.b_half = _other_half(core, cube.l0b, n * length, blocks.db_l0b)
    cube.c_half = 0
    if not job.sums.given:
        cube.c_half = _other_half(core, cube.l0c, 4 * padded(blocks.base_m) * n, blocks.db_l0c)
    _share_l1(core, cube, job, m, n)

    moved, cube.signature = cube.signature != _signature(cube), _signature(cube)
    if moved:
        order_pipes(HardEvent.MTE1_MTE2)
        take_turn(HardEvent.M_MTE1, L0_FLAG, 1)
        take_turn(HardEvent.FIX_M, L0_FLAG, 1)
        if cube.has_scaled:
            order_pipes(HardEvent.FIX_MTE2)
    if moved or job.first == 0 or job.owner != cube.owner:
        for panels in (cube.a, cube.b, cube.bias, cube.scales):
            _forget(panels, cube.now, moved)


@cold
def find(cube: Cube, panels: Panels, tag: int) -> int:
    """Where in L1 that panel starts, or -1. It then counts as read by the next Mmad."""
    for slot in range(panels.count):
        if panels.tags[slot] == tag:
            panels.used[slot] = cube.now + 1
            return panels.start + slot * panels.size
    return -1


@routine
def vacate(cube: Cube, panels: Panels, tag: int, event: HardEvent) -> int:
    """A place for that panel, which MTE2 may fill once the reader in `event` has left it."""
    slot = panels.next
    take_turn(event, panels.flag, int(panels.used[slot] > panels.marked))
    panels.next, panels.marked = (slot + 1) % panels.count, cube.now
    panels.tags[slot], panels.used[slot] = tag, cube.now + 1
    return panels.start + slot * panels.size


TOO_DEEP = Check(
    FaultKind.CAPACITY,
    "the tiling keeps {a} B of A and B in an L1 of {b} B",
    "lower depthA1 and depthB1, with their steps",
)
NO_ROOM = Check(
    FaultKind.CAPACITY,
    "the tiling's base blocks need {a} B of {c:memory}, and the kernel leaves {b} B",
    "lower baseM, baseN or baseK",
)
RAGGED_BASE_K = Check(FaultKind.FIELD_RANGE, "baseK is {a}, and must be a multiple of {b}")
