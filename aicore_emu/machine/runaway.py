"""Telling a core that will never end from one that has much to do.

A core counts its work, and asks the host for more after every slice. That is when it hears of a
cancelled launch or of Ctrl-C, and when it is held to a limit that grows with the GM it has reached.
"""

from aicore_emu.errors import FaultKind
from aicore_emu.jit.primitives import call_native, inlined
from aicore_emu.machine.hardware import PipeID
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Access, Buffer, Core, Request

# Units of work, roughly in step with the time and the memory that each takes. A turn of a loop is
# one unit, and so are 256 bytes of an operand.
INSTRUCTION = 4
GM_COPY = 28
WAIT = 2048
SLICE = 1 << 20
_BASE_LIMIT = 1 << 26
_BASE_LIMIT_AS_PYTHON = 1 << 21
_FOR_EACH_BYTE = 32
RECORD_BYTES = 120 << 20
"""What the observers may hold for a core that is going over the same GM again and again."""
_PASSES = 3
_WORK_IN_A_STEP = 256

KIND = FaultKind.RUNAWAY
MESSAGE = "the core is still running after {} units of work, far more than its tensors call for"
REPAIR = (
    "check the loop bounds in the tiling, and that every loop moves on; if the work is meant, "
    "raise work_limit"
)


def limit(core: Core, as_python: bool, record_bytes: int) -> int:
    reached = (buffer.touched for buffer in core.buffers[: core.tensor_count])
    span = sum(touched.stop - touched.start for touched in reached)
    if record_bytes > RECORD_BYTES and core.gm_bytes > _PASSES * span:
        return core.work - 1
    return (_BASE_LIMIT_AS_PYTHON if as_python else _BASE_LIMIT) + _FOR_EACH_BYTE * span


def dry_steps(core: Core) -> int:
    """In step with the time of a dry run, to which the length of a copy makes no difference."""
    return core.total_accesses + (core.work - (core.gm_bytes >> 4)) // _WORK_IN_A_STEP


@inlined
def spend(core: Core, work: int) -> None:
    """Before the work is done, so that no one instruction can outlast the limit either."""
    core.work += work
    if core.work > core.work_limit:
        core.ask_host(Request.MORE_WORK)


@inlined
def note_gm_access(core: Core, buffer: Buffer, access: Access) -> None:
    touched = buffer.touched
    touched.start = min(touched.start, access.address) if touched.stop else access.address
    touched.stop = max(touched.stop, access.address + access.extent)
    size = access.length * access.rows * access.planes
    core.gm_bytes += size
    if access.pipe != PipeID.PIPE_S:
        core.work += GM_COPY + (size >> 4)


@routine
@inlined
def count_iteration(core: Core) -> None:
    """Every loop of a compiled kernel calls this, since one that issues nothing must end too."""
    core.work += 1
    if core.work > core.work_limit:
        core.form, core.request = 0, Request.MORE_WORK  # no instruction is to blame
        call_native(core.host, core)
