"""Tiling keys and the templates that they select. A key means something else on each family."""

from collections.abc import Mapping
from typing import Any

from aicore_emu.chips import Chip, Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import Tiling, TilingData
from aicore_tilings.dynamic_quant.params import Params
from aicore_tilings.dynamic_quant.structs import (
    DynamicQuantEmptyTilingData,
    DynamicQuantTilingData,
    DynamicQuantTilingDataArch35,
)

# On the 950 a key packs useDb, quantMode, hasSmooth and isSymmetrical, lowest bit first.
DOUBLE_BUFFER_BIT, SMOOTH_BIT, SYMMETRIC_BIT = 1, 32, 64
EMPTY_KEY = 12

_QUANT_MODES = {
    "arch35_full_load": 0,
    "arch35_large_shape": 1,
    "arch35_moe_full_load": 2,
    "arch35_moe_large_shape": 3,
    "arch35_pertensor_full_load": 4,
    "arch35_pertensor_large_shape": 5,
    "arch35_perchannel_full_load": 7,
    "arch35_perchannel_recompute": 8,
    "arch35_perchannel_split_m": 9,
    "arch35_moe_pertensor_full_load": 10,
    "arch35_moe_pertensor_large_shape": 11,
    "arch35_large_multicore": 12,
}
_MAY_BUFFER_ONCE = (0, 2, 4, 10)
_WITH_BARRIERS = {name for name, mode in _QUANT_MODES.items() if mode in (4, 5, 9, 10, 11, 12)}

TEMPLATES: Mapping[Family, Mapping[int, str]] = {
    Family.A2: {
        0: "b910_single_buffer",  # bfloat16
        1: "b910_single_buffer",  # float16
        2: "b910_double_buffer",  # bfloat16
        3: "b910_double_buffer",  # float16
        6: "b910_large_shape",
        7: "b910_moe",
        8: "b910_moe_large_shape",
        10: "b910_multi_row",
        100: "b910_single_row",
    },
    Family.P310: {10100: "p310_aligned", 11000: "p310_unaligned", 11001: "p310_large"},
    Family.A950: {EMPTY_KEY: "arch35_empty"}
    | {
        double_buffer + 2 * quant_mode + smooth + symmetric: template
        for template, quant_mode in _QUANT_MODES.items()
        for double_buffer in ((0, 1) if quant_mode in _MAY_BUFFER_ONCE else (1,))
        for smooth in ((SMOOTH_BIT,) if "_moe_" in template else (0, SMOOTH_BIT))
        for symmetric in (0, SYMMETRIC_BIT)
    },
}
"""For each family, the template of every key that has a kernel."""

_FIRST_KEYS = {
    template: key for table in TEMPLATES.values() for key, template in reversed([*table.items()])
}


def key_for(template: str, params: Params, *, double_buffer: bool = True) -> int:
    """The key that runs `template` on these parameters. Only the 950's hold `double_buffer`."""
    if template in _QUANT_MODES:
        return (
            DOUBLE_BUFFER_BIT * double_buffer
            + 2 * _QUANT_MODES[template]
            + SMOOTH_BIT * params.smooth
            + SYMMETRIC_BIT * params.symmetric
        )
    if template not in _FIRST_KEYS:
        raise EmulatorError(f"no template is named {template}; there are {', '.join(_FIRST_KEYS)}")
    by_dtype = template in ("b910_single_buffer", "b910_double_buffer")
    return _FIRST_KEYS[template] + (by_dtype and params.dtype is DType.float16)


def struct_for(soc: Chip, tiling_key: int) -> type[TilingData]:
    if soc.family is not Family.A950:
        return DynamicQuantTilingData
    return DynamicQuantEmptyTilingData if tiling_key == EMPTY_KEY else DynamicQuantTilingDataArch35


def make_tiling(soc: Chip, tiling_key: int, *, workspace: int = 0, **fields: Any) -> Tiling:
    """A tiling with the chip's struct and template names, launched on `coreNum` cores."""
    return Tiling(
        struct_for(soc, tiling_key)(**fields),
        block_dim=fields.get("coreNum", 1),
        tiling_key=tiling_key,
        workspace=workspace,
        schedule_mode=int(TEMPLATES[soc.family].get(tiling_key) in _WITH_BARRIERS),
        templates=TEMPLATES[soc.family],
    )
