"""A short way through the checks for the commonest instruction: one on the vector pipe, whose
operands are each one run of UB, race with nothing and hold nothing undefined.

`applies` changes nothing, so whatever it doubts gets the whole of `step`.
"""

from aicore_emu.checks import access_history, defined_runs, fills, overlap, races, undefined
from aicore_emu.checks.access_history import AccessHistory
from aicore_emu.checks.footprints import is_one_run
from aicore_emu.checks.state import Checker
from aicore_emu.checks.strided_ranges import contiguous
from aicore_emu.jit.primitives import inlined
from aicore_emu.machine.hardware import Memory, PipeID
from aicore_emu.machine.state import Core

_V = int(PipeID.PIPE_V)


@inlined
def applies(checker: Checker, core: Core) -> bool:
    if (core.sync_count != 0) | (checker.phase != core.phase) | checker.compare_mask_tainted:
        return False
    for index in range(core.access_count):
        access = core.accesses[index]
        history = checker.history_of[access.buffer]
        if not (history and access.pipe == _V and access.memory == Memory.UB):
            return False
        if not is_one_run(access):
            return False
        if access.write:
            if access.undefined_head | access.undefined_tail:
                return False
        elif not (defined_runs.hold(checker, access) or core.dry):
            return False
        whole = contiguous(access.address, access.address + access.extent)
        if races.may_race(checker, AccessHistory.at(history), _V, int(access.write), whole):
            return False
    return True


@inlined
def take(checker: Checker, core: Core) -> None:
    stamp = checker.clocks.now = checker.clocks.now + 1
    for index in range(core.access_count):
        access = core.accesses[index]
        whole = contiguous(access.address, access.address + access.extent)
        access_history.record(checker, core, access, int(access.write), whole, stamp)
        if access.write:
            fills.follow(checker, core, access)
            if not (defined_runs.hold(checker, access) or core.dry):
                undefined.define_run(checker, access)
    overlap.check(checker, core)
    if not core.dry:
        undefined.note_registers(checker, core)
