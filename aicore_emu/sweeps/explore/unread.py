"""An offset that wraps on its way into an input is no fault, since it lands inside the tensor.

Without data its only trace is that the input's far end is never read.
"""

from collections.abc import Sequence

from aicore_emu.sweeps.explore.learning import is_about
from aicore_emu.sweeps.explore.outcomes import Outcome, Problem

_SHORTFALL, _LEEWAY = 0.1, 0.03
"""Parts of a tensor: what an input must fall short by, and what an output may."""


def unread_input(huge: Outcome, smaller: Outcome, outputs: Sequence[str]) -> Problem | None:
    """An input into which the huge case goes less far, though it goes as far into each output."""
    are_alike = (huge.key, huge.cut_short) == (smaller.key, smaller.cut_short)
    if not (are_alike and huge.sound and smaller.sound) or huge.lacked_data or huge.with_data:
        return None
    falls = {name: smaller.reached.get(name, 0) - part for name, part in huge.reached.items()}
    written = [name for name in falls if any(is_about(name, each) for each in outputs)]
    if any(falls[name] > _LEEWAY or huge.reached[name] < 0.5 for name in written):
        return None
    name = max(falls, key=lambda each: falls[each])
    if falls[name] < _SHORTFALL:
        return None
    message = (
        f"nothing is read beyond the first {huge.reached[name]:.0%} of {name}, where a smaller "
        f"case reaches {smaller.reached[name]:.0%}"
    )
    return Problem("input-unread", message, message, name, name)
