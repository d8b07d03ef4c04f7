"""DynamicQuant's kernels for the 910B and 910_93.

Each template is a function that makes a kernel, and takes another share rule if you have one:
`multi_row(share=my_rule)`.
"""

import aicore_emu.lang as asc
from aicore_emu import Family
from aicore_kernels.dynamic_quant.b910.chunked import large_shape, moe_large_shape
from aicore_kernels.dynamic_quant.b910.row_by_row import double_buffer, moe, single_buffer
from aicore_kernels.dynamic_quant.b910.whole_load import multi_row, single_row
from aicore_tilings.dynamic_quant import TEMPLATES

__all__ = [
    "double_buffer",
    "kernel_for",
    "large_shape",
    "moe",
    "moe_large_shape",
    "multi_row",
    "single_buffer",
    "single_row",
]

_KERNELS = {
    kernel.name: kernel
    for kernel in (
        single_buffer(),
        double_buffer(),
        large_shape(),
        moe(),
        moe_large_shape(),
        multi_row(),
        single_row(),
    )
}


def kernel_for(tiling_key: int) -> asc.Kernel:
    return _KERNELS[TEMPLATES[Family.A2][tiling_key]]
