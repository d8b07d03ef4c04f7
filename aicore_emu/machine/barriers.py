"""A short way through `issue` for a barrier that the core has issued before.

On most chips one follows nearly every vector instruction. With no observer it matters only during
a stall. Observers learn of such a barrier with the next instruction, from `Core.after_barrier`.
"""

from aicore_emu.jit.primitives import inlined
from aicore_emu.machine.hardware import PipeID
from aicore_emu.machine.state import Core


@inlined
def remember(core: Core) -> None:
    """The present instruction is a barrier. If the core has observers, it has been planned."""
    if not core.observer_count or (
        core.syncs[0].subject == PipeID.PIPE_V and not core.shows_every_barrier
    ):
        core.skips_barrier, core.barrier_key = True, core.key


@inlined
def skip(core: Core) -> bool:
    """True if the record is that barrier again, and nothing remains to be done for it."""
    if not core.skips_barrier or core.key != core.barrier_key or core.when_stalled:
        return False
    if not core.observer_count:
        return True
    follows_vector_work = core.access_count and core.pipe == PipeID.PIPE_V and not core.sync_count
    if core.after_barrier or not follows_vector_work:
        return False
    core.after_barrier = True
    return True
