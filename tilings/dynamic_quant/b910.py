"""The vendor's tiling for the 910B and 910_93."""

from aicore_emu.chips import Chip
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import Tiling, align_down, align_up, ceil_div
from aicore_tilings.dynamic_quant.params import Params
from aicore_tilings.dynamic_quant.rows import cut_row, split_rows
from aicore_tilings.dynamic_quant.templates import key_for, make_tiling

Choice = tuple[str, dict[str, int]]


def tile(soc: Chip, params: Params) -> Tiling:
    template, fields = _special(soc, params) or _general(soc, params)
    return make_tiling(
        soc,
        key_for(template, params),
        workspace=soc.system_workspace,
        rowLen=params.row_length,
        hasSmooth=params.smooth,
        **fields,
    )


def _special(soc: Chip, params: Params) -> Choice | None:
    """The two templates that treat a whole load as one vector. Only V1 has them."""
    if not params.symmetric or params.groups:
        return None
    rows, length = params.rows, params.row_length
    if params.dst_dtype is DType.int8 and length in (4096, 5120, 10240) and 4 <= rows <= 384:
        return _single_row(soc, rows, 16384 // length)
    bytes_per_element = 15 if params.smooth else 11
    capacity = min(16320, align_down((soc.ub_size - 4416) // bytes_per_element, 64))
    if 128 <= length <= capacity and length % 8 == 0:
        return _multi_row(soc, rows, min(capacity // length, rows))
    return None


def _single_row(soc: Chip, rows: int, rows_per_load: int) -> Choice:
    """Whole loads are dealt out, and the last core, the only tail core, takes what remains."""
    loads = ceil_div(rows, rows_per_load)
    cores = ceil_div(loads, ceil_div(loads, soc.cores))
    head = ceil_div(loads, cores) * rows_per_load
    return "b910_single_row", {
        "coreNum": cores,
        "headCoreNum": cores - 1,
        "rowPerHeadCore": head,
        "rowPerTailCore": rows - (cores - 1) * head,
        "multiRowNumHeadCore": rows_per_load,
        "multiRowNumTailCore": rows_per_load,
    }


def _multi_row(soc: Chip, rows: int, rows_per_load: int) -> Choice:
    """UB is filled before cores are added. A tail core takes `rowPerHeadCore - 1` rows."""
    cores = min(soc.cores, rows // rows_per_load) if rows else 1
    return "b910_multi_row", {
        "coreNum": cores,
        "headCoreNum": rows % cores,
        "rowPerHeadCore": rows // cores + 1,
        "multiRowNumHeadCore": rows_per_load,
        "multiRowNumTailCore": rows_per_load,
        "ubSize": soc.ub_size,
    }


def _general(soc: Chip, params: Params) -> Choice:
    room = soc.ub_size - 1024
    pitch = align_up(params.row_length, 16)
    groups = params.groups if params.moe else 0
    one_buffer = (17 if params.smooth else 11) * pitch + 4 * align_up(groups, 8)
    two_buffers = one_buffer + 2 * pitch
    if two_buffers >= 2**32:
        raise EmulatorError(
            f"a last dim of {params.row_length} is too long: the vendor's tiling counts "
            "a row's bytes in 32 bits, and would wrap"
        )
    cores = max(1, min(soc.cores, params.rows))
    fields = {
        "coreNum": cores,
        "ubSize": soc.ub_size,
        "groupNum": groups,
        "alignGroupNum": align_up(groups, 8),
    }
    if one_buffer > room:
        template, rows_per_load = "b910_moe_large_shape" if groups else "b910_large_shape", 1
        fields |= cut_row(soc, params.row_length, align_down(room // 19, 128))
    elif groups:
        template, rows_per_load = "b910_moe", room // one_buffer
    elif two_buffers < room:
        # The vendor divides by the cost of one buffer here too.
        template, rows_per_load = "b910_double_buffer", room // one_buffer
    else:
        template, rows_per_load = "b910_single_buffer", 1
    return template, fields | split_rows(params.rows, cores, rows_per_load)
