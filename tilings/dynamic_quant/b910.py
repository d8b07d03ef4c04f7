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
    return finish(soc, params, _whole_load(soc, params) or _general(soc, params))


def finish(soc: Chip, params: Params, choice: Choice) -> Tiling:
    template, fields = choice
    return make_tiling(
        soc,
        key_for(template, params),
        workspace=soc.system_workspace,
        rowLen=params.row_length,
        hasSmooth=params.smooth,
        **fields,
    )


def whole_load_templates(params: Params) -> list[str]:
    """Those that treat a whole load as one vector, as far as they are written for this request."""
    length = params.row_length
    if not params.symmetric or params.groups or length < 128 or length % 8:
        return []
    if params.dst_dtype is DType.int8 and length in (4096, 5120, 10240):
        return ["b910_multi_row", "b910_single_row"]
    return ["b910_multi_row"]


def _whole_load(soc: Chip, params: Params) -> Choice | None:
    rows, length, templates = params.rows, params.row_length, whole_load_templates(params)
    if "b910_single_row" in templates and 4 <= rows <= 384:
        return _single_row(soc, rows, 16384 // length)
    bytes_per_element = 15 if params.smooth else 11
    capacity = min(16320, align_down((soc.ub_size - 4416) // bytes_per_element, 64))
    if "b910_multi_row" in templates and length <= capacity:
        return _multi_row(soc, rows, min(capacity // length, rows))
    return None


def _single_row(soc: Chip, rows: int, rows_per_load: int) -> Choice:
    """Whole loads are distributed, and the last core, the only tail core, takes what remains."""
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
    one_buffer = (17 if params.smooth else 11) * pitch + 4 * align_up(params.experts, 8)
    two_buffers = one_buffer + 2 * pitch
    if two_buffers >= 2**32:
        raise EmulatorError(
            f"a last dim of {params.row_length} is too long: the vendor's tiling counts "
            "a row's bytes in 32 bits, and would wrap"
        )
    cores = max(1, min(soc.cores, params.rows))
    if one_buffer > room:
        template = "b910_moe_large_shape" if params.moe else "b910_large_shape"
        return tile_rows(soc, params, template, cores, chunk=align_down(room // 19, 128))
    if params.moe:
        return tile_rows(soc, params, "b910_moe", cores, room // one_buffer)
    if two_buffers < room:
        # The vendor divides by the cost of one buffer here too.
        return tile_rows(soc, params, "b910_double_buffer", cores, room // one_buffer)
    return tile_rows(soc, params, "b910_single_buffer", cores)


def tile_rows(
    soc: Chip, params: Params, template: str, cores: int, load: int = 1, chunk: int | None = None
) -> Choice:
    """Head and tail cores, which take `load` rows at a time, or else a `chunk` of one."""
    fields = split_rows(params.rows, cores, load) | {
        "coreNum": cores,
        "ubSize": soc.ub_size,
        "groupNum": params.experts,
        "alignGroupNum": align_up(params.experts, 8),
    }
    return template, fields if chunk is None else fields | cut_row(soc, params.row_length, chunk)
