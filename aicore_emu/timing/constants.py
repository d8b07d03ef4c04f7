"""The clock's constants for each chip family, and where each comes from."""

from collections.abc import Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import NamedTuple

from aicore_emu.chips import Family


class Origin(StrEnum):
    DOCUMENTED = "documented"
    """Stated in the vendor's documents or cost models."""
    MEASURED = "measured"
    """Worked out from published microbenchmarks."""
    FITTED = "fitted"
    """`calibrate` moves it. The value here is where it starts, and is drawn back to."""
    GUESSED = "guessed"


class Constant(NamedTuple):
    value: float
    origin: Origin
    meaning: str


D, M, F, G = Origin

# Name: meaning, the A2's value and origin, the 950's. Times are core cycles unless named `_us`.
_TABLE: dict[str, tuple[str, float, Origin, float, Origin]] = {
    "cold_launch_us": ("Dispatch, start and completion, with cold caches", 7, F, 2, F),
    "warm_launch_us": ("The same inside a running model", 1, M, 1, G),
    "launch_per_core_us": ("Added for each core that starts", 0.01, F, 0.01, G),
    "call": ("Scalar work to issue one instruction", 2.2, M, 2.2, G),
    "queue_call": ("Added where a queue sets or awaits a flag", 8, G, 8, G),
    "scalar_access": ("`get_value` or `set_value`, with its share of the loop", 11.3, M, 10, M),
    "sync_all": ("From the last core's arrival until all go on", 1000, G, 1000, G),
    "cross_flag": ("From a cross-core set until the waiter sees it", 200, G, 200, G),
    # The vector pipe.
    "vector_least": ("The least that an instruction holds the pipe", 3, M, 3, G),
    "vector_drain": ("From its last repeat to its result", 22, M, 35, M),
    "long_drain": ("The same for Cast, Div, Exp, Ln and block reductions", 32, D, 35, G),
    "reduce_drain": ("The same for whole-repeat reductions", 46, D, 50, G),
    "partial_drain": ("Added for two sources and a partial last repeat", 16, D, 0, G),
    "unary_repeat": ("A repeat with one source", 1, D, 1, G),
    "binary_repeat": ("A repeat with two sources", 1, D, 2, M),
    "cast_repeat": ("A repeat of Cast, whose bank conflicts are not known", 1, F, 1, D),
    "divide_repeat": ("A repeat of Div, float32", 4, M, 4, D),
    "divide_repeat_16": ("The same, 16-bit", 4, M, 8, D),
    "transcendental_repeat": ("A repeat of Exp, Ln or Sqrt, float32", 2, D, 4, D),
    "transcendental_repeat_16": ("The same, 16-bit", 4, D, 8, D),
    "multiply_add_repeat": ("A repeat of a multiply-add", 6, M, 2, G),
    "block_reduce_repeat": ("A repeat of a block reduction, float32", 1, D, 1, G),
    "block_reduce_repeat_16": ("The same, 16-bit", 7, D, 1, G),
    "whole_reduce_repeat": ("A repeat of a whole-repeat reduction", 7, D, 1, D),
    "gather_repeat": ("A repeat of Gather, float32", 12, M, 8, G),
    "gather_repeat_16": ("The same, 16-bit", 24, M, 16, G),
    "gather_mask_repeat": ("A repeat of GatherMask", 2, D, 2, G),
    "sources_clash": ("A repeat whose sources share bank groups", 2, M, 1, M),
    "alternate_clash": ("The same, where they do in every second repeat", 1.67, M, 1, M),
    "write_clash": ("A repeat whose write shares a bank with a read", 1.77, M, 1, M),
    # Vector functions, which only the 950 has.
    "function_start": ("Starting a vector function", 0, G, 23, D),
    "function_drain": ("From its last step to its result", 0, G, 12, D),
    "register_op": ("Issuing a load, a cast or arithmetic on 64 lanes", 0, G, 0.5, F),
    "slow_cast": ("A cast between float32 and an integer or 8-bit float", 0, G, 2, D),
    "register_store": ("Issuing a store of 64 lanes", 0, G, 1, D),
    "fold_step": ("The least that a step of a reduction takes", 0, G, 3, F),
    "line_op": ("An operation at the start or end of a row", 0, G, 1, F),
    # The cube.
    "mmad_head": ("Added to each Mmad, whose fractals take a cycle each", 9, M, 9, M),
    "mmad_drain": ("From its last fractal to its result", 14, M, 14, G),
    "mmad_float32": ("A fractal of float32", 2, D, 8, D),
    "fixpipe_rate": ("Elements a cycle", 64, D, 64, D),
    "fixpipe_rate_32": ("The same, to a 32-bit type", 64, G, 32, D),
    "l0a_rate": ("Bytes a cycle into L0A", 256, M, 256, D),
    "l0b_rate": ("Bytes a cycle into L0B", 128, M, 256, D),
    "table_rate": ("Bytes a cycle into BT and FB", 32, M, 32, G),
    "local_rate": ("Bytes a cycle into L1 or UB from another local memory", 128, G, 128, D),
    "local_latency": ("From the last byte of such a copy to its end", 2, M, 2, M),
    # One core and GM.
    "copy_least": ("The least that a copy holds its pipe", 21, M, 39, M),
    "hit_latency": ("A read from L2", 192, M, 173, M),
    "miss_latency": ("A read from memory", 367, M, 516, G),
    "write_latency": ("A write", 189, M, 234, M),
    "ub_hit_rate": ("Bytes a cycle from L2 into UB", 126, M, 114, M),
    "l1_hit_rate": ("Bytes a cycle from L2 into L1", 166, M, 273, M),
    "convert_piece": ("The least for a row, or 512 bytes of one, from ND to NZ", 4, F, 2, F),
    "miss_rate": ("Bytes a cycle from memory", 49, G, 57, G),
    "ub_write_rate": ("Bytes a cycle from UB", 77, M, 79, M),
    "fixpipe_write_rate": ("Bytes a cycle from L0C", 131, M, 154, M),
    "ragged_run": ("A run to or from the cube that starts inside a 32-byte block", 8, F, 4, F),
    # All cores and GM.
    "line": ("Bytes, 512 at most; a run pays for each extra line it straddles", 512, D, 32, M),
    "memory_efficiency": ("The share of memory's peak rate that is reached", 0.84, M, 1, M),
    "l2_efficiency": ("The same for L2", 1.15, M, 1.04, M),
    "fixpipe_shared_rate": ("Bytes a cycle from L0C, of all cores together", 450, F, 5000, G),
    "same_line_ub": ("Slowdown where cores read one address past L2, to UB", 2.36, M, 1.02, M),
    "same_line_l1": ("The same, to L1", 2.4, M, 2.2, M),
    "lockstep": ("The share of cores that copy at the same moment", 0.7, F, 0.7, F),
}

_A2 = {name: Constant(row[1], row[2], row[0]) for name, row in _TABLE.items()}
CONSTANTS: Mapping[Family, Mapping[str, Constant]] = MappingProxyType(
    {
        Family.A2: _A2,
        Family.A950: {name: Constant(row[3], row[4], row[0]) for name, row in _TABLE.items()},
        # No time has been published for the 310P, so it borrows from its nearest relative.
        Family.P310: {
            name: constant if constant.origin is F else constant._replace(origin=G)
            for name, constant in _A2.items()
        },
    }
)
