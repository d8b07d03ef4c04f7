"""LayerNormGradBeta as an operator: all in one core's UB, or split by columns."""

from aicore_emu.chips import DEFAULT_SOC, Chip, Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import Tiling, align_down, ceil_div, vendor_differs
from aicore_tilings.layernorm_grad_beta.params import Params
from aicore_tilings.layernorm_grad_beta.routine import routine_obstacle, routine_tiling, tmp_size
from aicore_tilings.layernorm_grad_beta.structs import SplitHTilingData

IN_UB_KEY, SPLIT_H_KEY = 0, 1
TEMPLATES = {IN_UB_KEY: "in_ub", SPLIT_H_KEY: "split_h"}

LANES = 64  # float32 elements in one repeat
# With these, one repeated add can walk down a load: its count and its stride are one byte each.
MAX_ROWS_PER_LOAD = 255
MAX_COLUMNS_PER_LOAD = 1024


def default_strategy(soc: Chip, params: Params) -> str:
    """`vendor` where the four tensors and the temporary buffer fit one UB."""
    fits = _stack_bytes(soc, params) <= _room_beside_tensors(soc, params)
    return "vendor" if fits and not routine_obstacle(params) else "split_h"


def vendor(soc: Chip, params: Params) -> Tiling:
    """The library routine's tiling, for one core that holds all four tensors."""
    data = routine_tiling(params, _stack_bytes(soc, params))
    most = tmp_size(params).max
    wraps = f"the vendor's size query wraps its maximum to {most % 2**32}; here it is {most}"
    warnings = (vendor_differs(wraps),) if most >= 2**32 else ()
    return Tiling(data, block_dim=1, tiling_key=IN_UB_KEY, templates=TEMPLATES, warnings=warnings)


def _room_beside_tensors(soc: Chip, params: Params) -> int:
    return soc.ub_size - 2 * (params.rows + 1) * params.row_length * params.dtype.sizeof()


def _stack_bytes(soc: Chip, params: Params) -> int:
    if params.stack_buffer_size is not None:
        return params.stack_buffer_size
    size = tmp_size(params)
    return max(size.min, min(size.one_chunk, align_down(_room_beside_tensors(soc, params), 32)))


def split_h(soc: Chip, params: Params) -> Tiling:
    """Columns over head and tail cores. Rows are never split, so the sums keep their order.

    The plan for UB: two buffers for each input, of a load each; float32 scratch of a load, twice
    for float16; and for each output a float32 sum and a buffer, of one row each.
    """
    length, size = params.row_length, params.dtype.sizeof()
    if soc.family is Family.P310 and length * size % 32:
        raise EmulatorError(
            f"{soc.name} copies whole blocks only, so H must be a multiple of {32 // size} in "
            f"{params.dtype}, not {length}; {DEFAULT_SOC} takes any"
        )
    if length * size >= 2**32:
        raise EmulatorError(f"H = {length} is too long: a copy's stride is 32 bits of bytes")
    runs = max(1, ceil_div(length, LANES))
    cores = min(soc.cores, runs)
    head, tail = ceil_div(runs, cores) * LANES, runs // cores * LANES

    per_element = 4 * size + (8 if params.dtype is DType.float16 else 4)
    per_column = 2 * (4 + size)
    widest = min(MAX_COLUMNS_PER_LOAD, align_down(soc.ub_size // (per_element + per_column), LANES))
    if not widest:
        raise EmulatorError(f"a UB of {soc.ub_size} bytes is too small for {LANES} columns")
    # Strips of about equal width, so that the last is not a sliver.
    columns = ceil_div(head // LANES, ceil_div(head, widest)) * LANES
    rows_that_fit = (soc.ub_size // columns - per_column) // per_element
    data = SplitHTilingData(
        bsLength=params.rows,
        hLength=length,
        coreNum=cores,
        headCoreNum=runs % cores,
        colsPerHeadCore=head,
        colsPerTailCore=tail,
        colsPerLoad=columns,
        rowsPerLoad=min(MAX_ROWS_PER_LOAD, rows_that_fit, max(1, params.rows)),
    )
    return Tiling(data, block_dim=cores, tiling_key=SPLIT_H_KEY, templates=TEMPLATES)
