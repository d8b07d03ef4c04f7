"""What the checker does with a use of GM, beyond the races within its core."""

from aicore_emu.checks import cross_core, fills, gm_accesses, scalar_cache
from aicore_emu.checks.state import Checker, Use
from aicore_emu.checks.strided_ranges import Patch
from aicore_emu.jit.primitives import cold
from aicore_emu.machine.hardware import PipeID
from aicore_emu.machine.state import Access, Core, Poll


@cold
def note(checker: Checker, core: Core, access: Access, use: int, patch: Patch) -> None:
    tensor, pipe, site, form = access.buffer, access.pipe, core.site, core.form
    view = cross_core.known_to(checker, core, pipe)
    fill = fills.written(checker, core, access) if use == Use.WRITE else 0
    if core.poll:  # which is meant to be in no order with the write that it waits for
        if pipe == PipeID.PIPE_S and core.poll == Poll.CACHED:
            gm_accesses.add(
                checker, core, tensor, Use.CACHED_READ, pipe, patch, site, form, view, 0
            )
        cross_core.poll(checker, core, tensor, patch)
        view = cross_core.known_to(checker, core, pipe)
    else:
        gm_accesses.add(checker, core, tensor, use, pipe, patch, site, form, view, fill)
    if pipe == PipeID.PIPE_S:
        scalar_cache.use_scalar(checker, core, access, patch, view, fill)
        return
    if checker.cached[tensor]:
        scalar_cache.bypass(checker, core, access, patch)
    if core.may_poll and access.write:
        cross_core.post(checker, core, tensor, pipe, patch)
