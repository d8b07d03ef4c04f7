"""The parameters that a dump implies. Only its template's fields count; others may be stale."""

from dataclasses import replace
from typing import Any, cast

from aicore_emu.chips import Chip, Family
from aicore_emu.tiling import Tiling, TilingData
from aicore_tilings.dynamic_quant import arch35
from aicore_tilings.dynamic_quant.defects import dump_warnings, kernel_warnings
from aicore_tilings.dynamic_quant.params import Params
from aicore_tilings.dynamic_quant.structs import DynamicQuantTilingDataArch35
from aicore_tilings.dynamic_quant.templates import (
    EMPTY_KEY,
    SMOOTH_BIT,
    SYMMETRIC_BIT,
    TEMPLATES,
    struct_for,
)
from aicore_tilings.validation import check_key

Fields = DynamicQuantTilingDataArch35


def struct_of_key(soc: Chip, tiling_key: int) -> type[TilingData]:
    check_key("dynamic_quant", soc, tiling_key, TEMPLATES[soc.family])
    return struct_for(soc, tiling_key)


def implied_params(soc: Chip, tiling: Tiling) -> dict[str, Any]:
    """Leading dims are merged, since no tiling tells them apart."""
    key, data = tiling.tiling_key, cast(Fields, tiling.data)
    template = TEMPLATES[soc.family][key]
    if soc.family is Family.P310:
        patches = _total_units(data.coreNum, data.numHeadCore, data.numHeadTimes, data.numTailTimes)
        return {"shape": (patches * data.numCopyRow + data.numLastTailRow, data.sizeH)}
    if key == EMPTY_KEY:
        return {"shape": (0, 0)}
    implied = {"shape": _shape(template, data), "groups": data.groupNum * ("_moe" in template)}
    if soc.family is Family.A2:
        implied |= {"mode": "pertoken", "smooth": bool(data.hasSmooth)}
        if template in ("b910_single_buffer", "b910_double_buffer"):
            implied["dtype"] = "float16" if key % 2 else "bfloat16"
        if template in ("b910_single_row", "b910_multi_row"):
            implied["symmetric"] = True
        if template == "b910_single_row":
            implied["dst_dtype"] = "int8"
        return implied
    return implied | {
        "mode": next((m for m in ("pertensor", "perchannel") if m in template), "pertoken"),
        "symmetric": bool(key & SYMMETRIC_BIT),
        "smooth": bool(key & SMOOTH_BIT),
        "dst_type_max": 0.0 if data.dstTypeMax == 32768 else data.dstTypeMax,
    }


def _total_units(cores: int, head_cores: int, head: int, tail: int) -> int:
    head_cores = min(head_cores, cores)
    return head_cores * head + (cores - head_cores) * tail


def _shape(template: str, data: Fields) -> tuple[int, ...]:
    if "perchannel" in template:
        batches = () if data.totalBatchLen == 1 else (data.totalBatchLen,)
        return (*batches, data.mLen, data.nLen)
    if template == "arch35_large_multicore":  # headCoreNum is the slices of a row
        return data.coreNum // max(1, data.headCoreNum), data.rowLen
    tail = max(0, data.rowPerHeadCore - 1) if template == "b910_multi_row" else data.rowPerTailCore
    return _total_units(data.coreNum, data.headCoreNum, data.rowPerHeadCore, tail), data.rowLen


def complete(soc: Chip, params: Params, tiling: Tiling) -> Tiling:
    """With the template names, the vendor's workspace, and the defects that the device met."""
    tiling = replace(tiling, templates=TEMPLATES[soc.family])
    warnings = dump_warnings(soc, tiling) + kernel_warnings(soc, params, tiling)
    tiling = replace(tiling, warnings=warnings)
    if soc.family is Family.P310:
        return tiling
    if soc.family is Family.A2 or tiling.tiling_key == EMPTY_KEY:
        return replace(tiling, workspace=soc.system_workspace)
    cores = max(tiling.block_dim, min(soc.cores, cast(Fields, tiling.data).coreNum))
    return replace(tiling, workspace=arch35.workspace(soc, params, tiling.template, cores))
