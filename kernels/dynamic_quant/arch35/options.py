"""What the tiling and its key say besides the template."""

from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_emu import Family
from aicore_kernels.dynamic_quant.copies import new_layout
from aicore_kernels.dynamic_quant.ports import Layout
from aicore_kernels.dynamic_quant.recipes import Target, target_of
from aicore_tilings.dynamic_quant import DynamicQuantTilingDataArch35 as Tiling
from aicore_tilings.dynamic_quant.templates import (
    DOUBLE_BUFFER_BIT,
    SMOOTH_BIT,
    SYMMETRIC_BIT,
    TEMPLATES,
)

_MOE_KEYS = tuple(key for key, name in TEMPLATES[Family.A950].items() if "_moe_" in name)


@dataclass(frozen=True)
class Options:
    layout: Layout
    """Every queue has one buffer, or every queue two."""
    smooth: bool
    moe: bool


def read_options() -> Options:
    key = asc.get_tiling_key()
    return Options(
        new_layout(2 if key & DOUBLE_BUFFER_BIT else 1, asymmetric=key & SYMMETRIC_BIT == 0),
        smooth=key & SMOOTH_BIT != 0,
        moe=key in _MOE_KEYS,
    )


def read_target(dtype: asc.DType, tiling: Tiling) -> Target:
    """Only hifloat8 reads `dstTypeMax`, so the others also run on a dump that lacks it."""
    return target_of(dtype, tiling.dstTypeMax if dtype == asc.hifloat8 else 0.0)
