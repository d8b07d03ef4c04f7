"""What to say when a kernel names something that the language lacks."""

import difflib
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from aicore_emu.errors import EmulatorError
from aicore_emu.machine.instruction import not_emulated

NOT_EMULATED = {
    "add_relu_cast": "add_relu, then cast",
    "sub_relu_cast": "sub_relu, then cast",
    "mul_cast": "mul, then cast",
    "cast_deq": "cast, muls and adds",
    "repeat_reduce_sum": "whole_reduce_sum",
    "get_reduce_max_min_count": "reduce_max or reduce_min with cal_index",
    "get_cmp_mask": "compare into a tensor",
    "set_cmp_mask": "select with sel_mask",
    "gatherb": "gather",
    "scatter": "set_value",
    "bilinear_interpolation": "gather and mul_add_dst",
    "sort32": "",
    "mrg_sort": "",
    "mrg_sort4": "",
    "rp_sort16": "",
    "proposal_concat": "",
    "proposal_extract": "",
}
"""Calls of Ascend C's basic API that a chip has, each with what can stand in for it."""


class NotEmulatedError(EmulatorError, AttributeError):
    """An AttributeError too, so that `hasattr` keeps working on the language's module."""


def refuse_missing(namespace: Mapping[str, Any]) -> Callable[[str], NoReturn]:
    """A module's `__getattr__`, which also knows `DataCopy` for `data_copy`."""

    def letters(name: str) -> str:
        return name.lower().replace("_", "")

    def missing(name: str) -> NoReturn:
        if name in NOT_EMULATED:
            instead = f"; use {NOT_EMULATED[name]}" if NOT_EMULATED[name] else ""
            raise NotEmulatedError(not_emulated(name).message + instead)
        message = f"module {namespace['__name__']!r} has no attribute {name!r}"
        if not name.startswith("_"):
            known = {letters(each): each for each in namespace if not each.startswith("_")}
            if close := difflib.get_close_matches(letters(name), known, 1, 0.8):
                message += f"; did you mean {known[close[0]]}?"
        raise AttributeError(message)

    return missing
