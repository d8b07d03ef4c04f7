"""Calls of Ascend C's basic API that a chip has and that are not emulated."""

from aicore_emu.errors import EmulatorError
from aicore_emu.machine.instruction import not_emulated

ABSENT = {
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
"""Each with what can stand in for it."""


class NotEmulatedError(EmulatorError, AttributeError):
    """An AttributeError too, so that `hasattr` keeps working on the language's module."""


def refuse_if_absent(name: str) -> None:
    if name in ABSENT:
        instead = f"; use {ABSENT[name]}" if ABSENT[name] else ""
        raise NotEmulatedError(not_emulated(name).message + instead)
