"""GetAccVal, which reads the sum that `reduce_sum` leaves in a register."""

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.jit import words
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Variant, form_class, not_on_chip
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Propagation
from aicore_emu.machine.state import Core


@form_class
class LastSum:
    steers: bool = True
    """As for `get_value`."""

    def plan(self, core: Core) -> None:
        if not core.accumulator_set:
            core.fail(NO_SUM)
        if core.dry and self.steers:
            core.report(NAN_FOR_SUM)
        words.write(core.result_address, np.nan if core.dry else core.accumulator)


def _decode_last_sum(call: Call) -> Variant:
    if call.family == Family.P310:
        raise not_on_chip(call, f"run {call.name}", "read the sum from the dst of reduce_sum")
    return Variant(propagation=Propagation.FROM_ACCUMULATOR)


get_acc_val: Instruction[float] = Instruction(
    "get_acc_val",
    "GetAccVal",
    "The result of the last `reduce_sum` in count form",
    LastSum,
    decode=_decode_last_sum,
    returns=float,
)

NAN_FOR_SUM = Check(
    FaultKind.DATA_NEEDED,
    "the kernel reads a sum, which a dry run does not have; it went on with NaN, so whatever the "
    "sum decides is not checked",
    "run with data; if the sum decides no branch, count or address, say so with "
    "get_acc_val(steers=False)",
    severity=Severity.WARNING,
)

NO_SUM = Check(
    FaultKind.UNSET_REGISTER,
    "no reduce_sum in count form has left a sum in the accumulator",
    "call reduce_sum with a count first, or read the result from its dst",
)
