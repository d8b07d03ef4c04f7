"""GetReduceMaxMinCount, which reads the winner that a reduction leaves in a register."""

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.common import rules
from aicore_emu.jit import words
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Variant, When, form_class
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core

NO_INDEX = -1
"""After a reduction whose index the chip does not keep."""
_DTYPES = dict.fromkeys((Family.A2, Family.P310), rules.FLOATS)


@value_class
class Winner:
    value: float
    index: int


@form_class
class LastExtreme:
    steers: bool = True
    """As for `get_value`."""

    def plan(self, core: Core) -> None:
        if not core.extreme_set:
            core.fail(NO_EXTREME)
        if core.dry and self.steers:
            core.report(NAN_FOR_EXTREME)


def _read(core: Core) -> None:
    found = Winner(np.nan, NO_INDEX) if core.dry else Winner(core.extreme.value, core.extreme.index)
    words.write(core.result_address, found)


def _decode(call: Call) -> Variant:
    rules.require_dtype(call, rules.FLOATS[0], _DTYPES)
    return Variant(loop=_read, when=When.ALWAYS)


get_reduce_max_min_count: Instruction[Winner] = Instruction(
    "get_reduce_max_min_count",
    "GetReduceMaxMinCount",
    "The `.value` and `.index` that won all repeats of the last `whole_reduce_max` or "
    "`whole_reduce_min`. After `reduce_max` or `reduce_min` the index is -1",
    LastExtreme,
    decode=_decode,
    returns=Winner,
    dtypes=_DTYPES,
)

NO_EXTREME = Check(
    FaultKind.UNSET_REGISTER,
    "no reduction has left a maximum or a minimum",
    "call whole_reduce_max or whole_reduce_min first",
)
NAN_FOR_EXTREME = Check(
    FaultKind.DATA_NEEDED,
    "the kernel reads a maximum or a minimum, which a dry run does not have; it went on with NaN "
    "and the index -1, so whatever they decide is not checked",
    "run with data; if they decide no branch, count or address, say so with steers=False",
    severity=Severity.WARNING,
)
