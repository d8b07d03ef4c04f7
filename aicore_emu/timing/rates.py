"""A calibration's constants for one chip, laid out for compiled code."""

from collections.abc import Mapping
from typing import Annotated

from aicore_emu.chips import Chip
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.forms import Cost
from aicore_emu.machine.hardware import Memory
from aicore_emu.timing.banks import BankConflict
from aicore_emu.timing.trace import MOST_ALIGNMENT, NARROW

_COSTS = 32


def repeat_index(cost: int, narrow: int) -> int:
    """`narrow` is `trace.NARROW` or 0."""
    return 2 * cost + narrow


@struct
class Rates(Struct):
    """Cycles, or with `_pace` cycles for each byte or element."""

    # These have the names, and the values, of constants.
    call: float
    queue_call: float
    scalar_access: float
    sync_all: float
    cross_flag: float
    vector_least: float
    partial_drain: float
    function_start: float
    function_drain: float
    register_op: float
    slow_cast: float
    register_store: float
    fold_step: float
    line_op: float
    mmad_head: float
    mmad_drain: float
    mmad_float32: float
    local_latency: float
    copy_least: float
    hit_latency: float
    miss_latency: float
    write_latency: float
    ragged_run: float
    convert_piece: float
    same_line_ub: float
    same_line_l1: float
    lockstep: float

    repeat: Annotated[list[float], 2 * _COSTS]
    """Cycles of one repeat, by `repeat_index`."""
    drain: Annotated[list[float], _COSTS]
    bank_conflict: Annotated[list[float], len(BankConflict)]
    local_pace: Annotated[list[float], 8]
    """By the memory written."""
    fixpipe_pace: Annotated[list[float], 2]
    ub_hit_pace: float
    l1_hit_pace: float
    miss_pace: float
    ub_write_pace: float
    fixpipe_write_pace: float
    fixpipe_shared_pace: float
    memory_pace: float
    l2_pace: float
    """Like `fixpipe_shared_pace` and `memory_pace`, it holds for all cores together."""
    line_bytes: int
    l2_size: int


_VECTOR = {
    Cost.UNARY: ("unary_repeat", "vector_drain"),
    Cost.BINARY: ("binary_repeat", "vector_drain"),
    Cost.CAST: ("cast_repeat", "long_drain"),
    Cost.DIVIDE: ("divide_repeat", "long_drain"),
    Cost.TRANSCENDENTAL: ("transcendental_repeat", "long_drain"),
    Cost.MULTIPLY_ADD: ("multiply_add_repeat", "vector_drain"),
    Cost.BLOCK_REDUCE: ("block_reduce_repeat", "long_drain"),
    Cost.WHOLE_REDUCE: ("whole_reduce_repeat", "reduce_drain"),
    Cost.FULL_REDUCE: ("whole_reduce_repeat", "reduce_drain"),
    Cost.GATHER: ("gather_repeat", "vector_drain"),
    Cost.GATHER_MASK: ("gather_mask_repeat", "vector_drain"),
}


def make_rates(soc: Chip, values: Mapping[str, float]) -> Rates:
    rates = Rates(**{name: values[name] for name in Rates.__annotations__ if name in values})
    for cost, (repeat, drain) in _VECTOR.items():
        rates.repeat[repeat_index(cost, 0)] = values[repeat]
        rates.repeat[repeat_index(cost, NARROW)] = values.get(f"{repeat}_16", values[repeat])
        rates.drain[cost] = values[drain]
    rates.bank_conflict[:] = [
        1,
        values["alternate_clash"],
        values["write_clash"],
        values["sources_clash"],
    ]
    rates.local_pace[:] = [1 / values["local_rate"]] * len(Memory)
    rates.local_pace[Memory.L0A] = 1 / values["l0a_rate"]
    rates.local_pace[Memory.L0B] = 1 / values["l0b_rate"]
    rates.local_pace[Memory.BT] = rates.local_pace[Memory.FB] = 1 / values["table_rate"]
    rates.fixpipe_pace[:] = [1 / values["fixpipe_rate"], 1 / values["fixpipe_rate_32"]]
    for route in ("ub_hit", "l1_hit", "miss", "ub_write", "fixpipe_write", "fixpipe_shared"):
        setattr(rates, f"{route}_pace", 1 / values[f"{route}_rate"])
    hertz = soc.frequency_mhz * 1e6
    rates.memory_pace = hertz / (soc.memory_bandwidth * values["memory_efficiency"])
    rates.l2_pace = hertz / (soc.l2_bandwidth * values["l2_efficiency"])
    rates.line_bytes = min(1 << round(values["line"]).bit_length() >> 1, MOST_ALIGNMENT)
    rates.l2_size = soc.l2_size
    return rates
