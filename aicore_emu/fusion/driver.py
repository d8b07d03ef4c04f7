"""Whether a launch fuses. One that does not loads no more of this folder."""

import os
from functools import lru_cache
from typing import TYPE_CHECKING

from aicore_emu.errors import EmulatorError
from aicore_emu.fusion.accounts import Account
from aicore_emu.machine.state import Core

if TYPE_CHECKING:
    from aicore_emu.fusion.schedules import Fusion

SWITCH = "AICORE_EMU_FUSION"


@lru_cache(maxsize=1024)
def account_of(kernel: str) -> Account:
    """Kernels of one name share it, which changes only when they start to fuse."""
    return Account()


def begin(kernel: str, core: Core, as_python: bool) -> "Fusion | None":
    setting, account = os.environ.get(SWITCH) or "auto", account_of(kernel)
    if setting not in ("auto", "always", "never"):
        raise EmulatorError(f"{SWITCH} is {setting!r}; set it to auto, always or never")
    if setting == "never" or (setting == "auto" and (as_python or not account.is_hot)):
        return None
    if account.needs_compiler:  # what it queued without its loops says nothing of the gain
        account.needs_compiler, account.savings.loops, account.savings.bytes = False, 0, 0
    from aicore_emu.fusion.schedules import Fusion, NotCached

    try:
        return Fusion(account, core, forced=setting == "always")
    except NotCached:
        account.needs_compiler = True
        return None
